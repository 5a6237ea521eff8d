"""Combine several tables: stack those with the same features, and align those with the same samples as layers."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from aimarkerfinder.data.dataset import UNNAMED_LAYER
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.fields import Fields, add_field
from aimarkerfinder.io.readers.identities import require_same_identities
from aimarkerfinder.io.readers.limits import check_limits
from aimarkerfinder.io.readers.matrix import Matrix
from aimarkerfinder.io.readers.names import fold_case, make_unique, match_names, strip_decoration
from aimarkerfinder.utils.formatting import format_names

# The field that says which of several stacked tables a sample came from.
TABLE_FIELD = "input table"
MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class Table:
    """The matrix of one file, with the name by which the user knows the file."""

    name: str
    matrix: Matrix


@dataclass(frozen=True)
class Layer:
    """A matrix whose feature ids lack the layer's prefix. `rows` has each study sample's row in it, or None."""

    name: str
    matrix: Matrix
    rows: list[int | None]

    @property
    def feature_ids(self) -> list[str]:
        """The feature ids with the layer's prefix."""
        prefix = self.name + LAYER_SEPARATOR if self.name else ""
        return [prefix + name for name in self.matrix.feature_ids]


def group_tables(tables: Sequence[Table]) -> list[list[Table]]:
    """Group the tables that have the same features and other samples. Each group is a layer."""
    groups: list[list[Table]] = []
    for table in tables:
        for group in groups:
            first, matrix = group[0].matrix, table.matrix
            if first.is_single_sample and matrix.is_single_sample and first.layout.name == matrix.layout.name:
                break
            sample_ids = [name for member in group for name in member.matrix.sample_ids]
            has_same_features = _compute_overlap(first.feature_ids, matrix.feature_ids) >= MIN_OVERLAP
            if has_same_features and _compute_overlap(sample_ids, matrix.sample_ids) < MIN_OVERLAP:
                break
        else:
            groups.append(group := [])
        group.append(table)
    return groups


def name_layers(tables: Sequence[Table], groups: list[list[Table]], given_names: Sequence[str]) -> list[str]:
    """Return a layer name per group. `given_names` has one per group or one per table; the default is the file's."""
    if len(given_names) == len(tables) > len(groups):
        by_table = {id(table): name for table, name in zip(tables, given_names, strict=True)}
        given_names = list(dict.fromkeys(by_table[id(table)] for group in groups for table in group))
    if not given_names:
        stems = (
            strip_decoration(group[0].name).removesuffix(".xlsx").replace(LAYER_SEPARATOR, " ") for group in groups
        )
        return make_unique(stem.strip() or "layer" for stem in stems) if len(groups) > 1 else [UNNAMED_LAYER]
    if len(set(given_names)) != len(groups) or len(given_names) != len(groups):
        raise InputError(
            f"the tables form {len(groups)} layer(s), but the layer names are {format_names(given_names)}. Give one "
            f"distinct name per layer ({mark_option('layer_names')}). Tables with the same features and other "
            "samples are one layer."
        )
    if invalid_names := [name for name in given_names if LAYER_SEPARATOR in name]:
        raise InputError(
            f"the layer name {format_names(invalid_names)} holds '{LAYER_SEPARATOR}', which separates a layer's name "
            f"from a feature's. Choose another ({mark_option('layer_names')})."
        )
    return list(given_names)


def stack_tables(tables: Sequence[Table], log: DecisionLog) -> Matrix:
    """Return the samples of all `tables`, with the features that all of them have."""
    matrices = [table.matrix for table in tables]
    if len(matrices) == 1:
        return matrices[0]
    first = matrices[0]
    all_ids = list(dict.fromkeys(name for matrix in matrices for name in matrix.feature_ids))
    shared_ids = set(first.feature_ids).intersection(*(matrix.feature_ids for matrix in matrices))
    # A taxonomic profile lists only the clades that were detected, so an absent clade is a zero.
    feature_ids = all_ids if first.layout.kind == "proportions" else [name for name in all_ids if name in shared_ids]
    if 2 * len(feature_ids) < len(first.feature_ids):
        table = min(tables, key=lambda table: _compute_overlap(first.feature_ids, table.matrix.feature_ids))
        raise InputError(
            f"'{table.name}' has the features {format_names(table.matrix.feature_ids, 3)}, and '{tables[0].name}' "
            f"has {format_names(first.feature_ids, 3)}. Quantify all samples against the same reference."
        )
    if len(feature_ids) < len(all_ids):
        log.leave_out("features that not all tables have", (name for name in all_ids if name not in shared_ids))
    starts = list(accumulate((len(matrix.sample_ids) for matrix in matrices), initial=0))
    check_limits(samples=starts[-1], cells=starts[-1] * len(feature_ids))
    values, columns = np.zeros((starts[-1], len(feature_ids))), {name: i for i, name in enumerate(feature_ids)}
    annotations = {heading: [""] * len(feature_ids) for heading in first.annotations}
    for table, start in reversed(list(zip(tables, starts, strict=False))):
        matrix = table.matrix
        require_same_identities(first, matrix, tables[0].name, table.name)
        sources = [column for column, name in enumerate(matrix.feature_ids) if name in columns]
        targets = [columns[matrix.feature_ids[column]] for column in sources]
        values[start : start + len(matrix.sample_ids), targets] = matrix.values[:, sources]
        if matrix is first or len(shared_ids) < len(feature_ids):
            for heading in annotations.keys() & matrix.annotations.keys():
                for source, target in zip(sources, targets, strict=True):
                    annotations[heading][target] = matrix.annotations[heading][source]

    def get_cell(row: int, column: int) -> tuple[str, str]:
        index = bisect_right(starts, row) - 1
        matrix = matrices[index]
        location, text = matrix.get_cell(row - starts[index], matrix.feature_ids.index(feature_ids[column]))
        return f"{location} of '{tables[index].name}'", text

    fields = _stack_fields(matrices)
    if not first.is_single_sample:
        table_names = make_unique(table.name for table in tables)
        cells = [name for name, matrix in zip(table_names, matrices, strict=True) for _ in matrix.sample_ids]
        add_field(fields, TABLE_FIELD, cells)
    log.decide(
        "reading", f"Tables with the same features, joined ({len(tables)}): {format_names(t.name for t in tables)}"
    )
    return replace(
        first,
        sample_ids=[name for matrix in matrices for name in matrix.sample_ids],
        sample_locations=[
            f"{location} of table {number} ('{table.name}')"
            for number, table in enumerate(tables, start=1)
            for location in table.matrix.sample_locations
        ],
        sample_fields=fields,
        feature_ids=feature_ids,
        annotations=annotations,
        values=values,
        get_cell=get_cell,
        is_single_sample=False,
        control_types=[kind for matrix in matrices for kind in matrix.control_types or [""] * len(matrix.sample_ids)],
    )


def align_layers(names: Sequence[str], matrices: Sequence[Matrix]) -> tuple[list[str], list[Layer]]:
    """Return the ids of the samples of any layer, and the layers with their rows matched to those by name."""
    sample_ids = list(matrices[0].sample_ids)
    rows_by_layer = [{row: row for row in range(len(sample_ids))}]
    for name, matrix in zip(names[1:], matrices[1:], strict=True):
        pairs = match_names(matrix.sample_ids, sample_ids)
        if not pairs:
            raise InputError(
                f"'{name}' shares neither its samples nor its features with '{names[0]}': its samples are "
                f"{format_names(matrix.sample_ids, 3)}, and the other's are {format_names(sample_ids, 3)}. Use the "
                "same sample names in all layers."
            )
        for row, sample_id in enumerate(matrix.sample_ids):
            if row not in pairs:
                pairs[row] = len(sample_ids)
                sample_ids.append(sample_id)
        rows_by_layer.append({index: row for row, index in pairs.items()})
    return sample_ids, [
        Layer(name, matrix, [rows.get(index) for index in range(len(sample_ids))])
        for name, matrix, rows in zip(names, matrices, rows_by_layer, strict=True)
    ]


def merge_layer_fields(layers: Sequence[Layer]) -> tuple[Fields, dict[str, list[str]]]:
    """Return the layers' fields, and by heading the samples for which two layers disagree.

    A column that disagrees with an earlier layer's is called `layer:heading`.
    """
    fields: Fields = {}
    conflicts: dict[str, list[str]] = {}
    for layer in layers:
        for heading, cells in layer.matrix.sample_fields.items():
            aligned = ["" if row is None else cells[row] for row in layer.rows]
            pairs = list(zip(fields.get(heading, aligned), aligned, strict=True))
            differing_ids = [
                layer.matrix.sample_ids[row]
                for row, (old, new) in zip(layer.rows, pairs, strict=True)
                if row is not None and old and new and fold_case(old) != fold_case(new)
            ]
            if differing_ids:
                conflicts[heading] = differing_ids
                fields[layer.name + LAYER_SEPARATOR + heading] = aligned
            else:
                fields[heading] = [old or new for old, new in pairs]
    return fields, conflicts


def _compute_overlap(names: Sequence[str], others: Sequence[str]) -> float:
    """Return the proportion of the shorter list that the other holds too."""
    return len(set(names).intersection(others)) / max(1, min(len(names), len(others)))


def _stack_fields(matrices: Sequence[Matrix]) -> Fields:
    headings = {fold_case(heading): heading for matrix in reversed(matrices) for heading in matrix.sample_fields}
    fields: Fields = {heading: [] for heading in headings.values()}
    for matrix in matrices:
        cells_by_key = {fold_case(heading): cells for heading, cells in matrix.sample_fields.items()}
        for key, heading in headings.items():
            fields[heading] += cells_by_key.get(key, [""] * len(matrix.sample_ids))
    return fields
