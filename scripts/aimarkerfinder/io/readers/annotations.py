"""The annotations of the features: from their own table, and from a table that is joined by name."""

from dataclasses import dataclass

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.fields import Fields
from aimarkerfinder.io.readers.sheets import find_best_join, read_sheets
from aimarkerfinder.io.readers.source import Source
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True)
class Annotations:
    """`by_layer` has each layer's columns. `headings` and `rows` are `Description.headings` and `.annotations`."""

    by_layer: list[Fields]
    headings: list[str]
    rows: dict[str, list[str]]


def read_annotations(source: Source) -> Annotations:
    """Join the annotation file, or else a worksheet that lists all features, to each layer of `source`."""
    path = source.options.annotations
    sheets = read_sheets(path) if path else source.other_sheets
    id_heading = source.layers[0].matrix.feature_id_header if len(source.layers) == 1 else "feature"
    by_layer, joined_count = [], 0
    for layer in source.layers:
        columns, feature_ids = dict(layer.matrix.annotations), layer.matrix.feature_ids
        join = find_best_join(sheets, feature_ids)
        if join and (path or len(join.pairs) == len(feature_ids)):
            joined_count += len(join.pairs)
            id_heading = join.heading if len(source.layers) == 1 else id_heading
            for heading, cells in join.align_fields(len(feature_ids)).items():
                columns[f"{heading} [2]" if heading in columns else heading] = cells
        by_layer.append(columns)
    if joined_count:
        source.log.decide("reading", f"Annotations: for {joined_count} features, from a table of their own")
    elif path:
        raise InputError(
            f"{path}: the annotations have none of the features {format_names(source.feature_ids, 4)}. Use the same "
            "names in both."
        )
    headings = list(dict.fromkeys(heading for columns in by_layer for heading in columns))
    rows = {
        name: [columns[heading][index] if heading in columns else "" for heading in headings]
        for layer, columns in zip(source.layers, by_layer, strict=True)
        for index, name in enumerate(layer.feature_ids)
    }
    return Annotations(by_layer, [id_heading, *headings], rows)
