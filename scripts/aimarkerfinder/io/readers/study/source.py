"""The user's files as layers of values and fields of text, with the sample sheets joined to them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.cells.rows import TableSource
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import sample_sheets
from aimarkerfinder.io.readers.study.layers import Layer, build_layers
from aimarkerfinder.io.readers.study.matching import parse_barcode
from aimarkerfinder.io.readers.study.sheets import Join, Sheet, find_best_join, read_sheets
from aimarkerfinder.io.readers.study.stacking import summarize_sources
from aimarkerfinder.io.readers.study.tables import read_tables
from aimarkerfinder.io.readers.table.matrix import add_field, describe_column, take_rows
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names


@dataclass(frozen=True, kw_only=True)
class Source:
    """What the files hold, before any sample or feature is left out.

    Attributes
    ----------
    field_source
        The paths of the files that supply the fields, as the prefix of error messages.
    fields, numeric_fields, conflicts
        The columns of the tables and sheets that describe samples; those that were found among the features; and an
        error message for each that has contradicting cells for one sample.
    join, other_sheets
        The sheet that has the most samples, and the other worksheets of the tables' workbooks.
    options
        The user's options, with headings in place of Galaxy's column numbers.
    """

    field_source: str
    table_names: list[str]
    sample_ids: list[str]
    layers: list[Layer]
    fields: Fields
    numeric_fields: set[str]
    conflicts: dict[str, str]
    join: Join | None
    other_sheets: list[Sheet]
    options: ReaderOptions
    log: DecisionLog

    @cached_property
    def feature_ids(self) -> list[str]:
        """The features of all layers, in order."""
        return list(chain.from_iterable(layer.feature_ids for layer in self.layers))

    @cached_property
    def control_types(self) -> list[str]:
        """Each sample's control type according to its table's format; empty for a study sample."""
        matrices = [(layer.matrix, layer.rows) for layer in self.layers]
        found = [
            (matrix.format.find_controls(matrix.sample_ids, matrix.sample_fields), rows) for matrix, rows in matrices
        ]
        return [max(types.get(rows[index], "") for types, rows in found) for index in range(len(self.sample_ids))]

    def get_names(self, rows: IntArray) -> list[str]:
        """Return the ids of the samples at `rows`."""
        return [self.sample_ids[row] for row in rows.tolist()]

    def require_unique_names(self, rows: IntArray) -> None:
        """Raise `InputError` if one of the samples at `rows` has no name, or shares it within a layer."""
        names = set(self.get_names(rows))
        for layer in self.layers:
            matrix, locations = layer.matrix, dict[str, str]()
            # A repeated name is not matched between layers, so its rows may not be among `rows`.
            named_rows = (row for row, name in enumerate(matrix.sample_ids) if name in names)
            for row in named_rows if len(self.layers) > 1 else rows.tolist():
                name, location = matrix.sample_ids[row], matrix.sample_locations[row]
                if not name:
                    raise InputError(f"{layer.source}: {location} has no sample name. Name the sample, or remove it.")
                if locations.setdefault(name, location) != location:
                    raise InputError(
                        f"{layer.source}: the sample name '{name}' is in {locations[name]} and in {location}. Give "
                        f"each sample its own name, or name the column that has them ({mark_option('sample_column')})."
                    )

    def read_annotations(self) -> tuple[str, list[Fields]]:
        """Return the heading of the feature ids, and each layer's annotations: its own, and those of a joined table."""
        path = self.options.annotations
        sheets = self.other_sheets if path is None else read_sheets(path)
        id_heading, by_layer, joined_count = self.layers[0].matrix.feature_id_header, [], 0
        for layer in self.layers:
            by_layer.append(columns := dict(layer.matrix.annotations))
            if (join := find_best_join(sheets, layer.matrix.feature_ids)) and (path is not None or all(join.matches)):
                id_heading, joined_count = join.heading, joined_count + join.match_count
                columns |= {f"{name} [2]" if name in columns else name: cells for name, cells in join.fields.items()}
        if joined_count:
            self.log.decide("annotations", f"for {joined_count} features, from a table of their own", "", "annotations")
        elif path is not None:
            raise InputError(
                f"{sheets[0].source}: the annotations have none of the features {format_names(self.feature_ids, 4)}. "
                f"Use the same names in both ({mark_option('annotations')})."
            )
        return id_heading if len(self.layers) == 1 else "feature", by_layer


@contextmanager
def collect_questions(caller_log: DecisionLog | None) -> Iterator[DecisionLog]:
    """Yield the log to read with, and raise its questions at the end, unless the caller will with `caller_log`.

    They also replace an `InputError`, which may be the consequence of a provisional answer.
    """
    try:
        yield (log := DecisionLog() if caller_log is None else caller_log)
    except InputError:
        log.require_answers()
        raise
    if caller_log is None:
        log.require_answers()


def read_source(
    sources: Sequence[TableSource], options: ReaderOptions, log: DecisionLog, features: Collection[str] = ()
) -> Source:
    """Read the tables in `sources` and the sheets in `options`. A model's `features` must be read as features."""
    sources, options = sample_sheets.correct_swap(sources, options, features, log)
    sheet_groups, options = sample_sheets.read_sample_sheets(sources, options)
    tables, others = read_tables(sources, options, list(chain.from_iterable(sheet_groups)), features, log)
    sample_ids, layers = build_layers(tables, options, log)
    table_fields, conflicts = _merge_fields(layers, sample_ids)
    numeric_fields = set[str]().union(*(table.matrix.numeric_fields for table in tables))
    joins = sample_sheets.join_sheets(sheet_groups, sample_ids, options) if sheet_groups else []
    if not joins and table_fields.keys() <= numeric_fields:
        # Without fields of its own, the table may have them in another worksheet.
        joins = list(filter(None, [find_best_join(others, sample_ids, options.sample_column)]))
    for join in joins:
        matches = zip(sample_ids, join.matches, strict=True) if join is joins[0] else ()
        loose_pairs = format_names((f"{name} = {match}" for name, match in matches if match not in ("", name)), 3)
        evidence = loose_pairs and f"despite other spellings: {loose_pairs}"
        log.decide("sample sheet", f"joined by name on {describe_column(join.heading)}", evidence, "sample_column")
        for heading, names in join.conflicts.items():
            cause = f"the sample sheet has several rows for {format_names(names)} that differ in '{heading}'"
            conflicts[heading] = f"{cause}. Give each sample one value."
    fields: Fields = {}
    for heading, cells in chain(*(join.fields.items() for join in joins), table_fields.items()):
        add_field(fields, heading, cells)
    if all(patients := [parse_barcode(name)[0] for name in sample_ids]) and len(set(patients)) < len(patients):
        fields.setdefault("patient", patients)
    paths = [summarize_sources(tables)] * bool(table_fields or not joins) + [join.sheet.source for join in joins]
    return Source(
        field_source=", ".join(paths),
        table_names=[table.name for table in tables],
        sample_ids=sample_ids,
        layers=[layer for layer in layers if layer.feature_ids],
        fields=fields,
        numeric_fields=numeric_fields,
        conflicts=conflicts,
        join=next(iter(joins), None),
        other_sheets=others,
        options=options,
        log=log,
    )


def _merge_fields(layers: Sequence[Layer], sample_ids: list[str]) -> tuple[Fields, dict[str, str]]:
    """Return the layers' fields and their conflicts. A column that contradicts an earlier one is `layer:heading`."""
    fields, conflicts = dict[str, list[str]](), dict[str, str]()
    for layer in layers:
        for heading, cells in take_rows(layer.matrix.sample_fields, layer.rows).items():
            if fields.setdefault(heading, cells) == cells:
                continue
            triples = list(zip(sample_ids, fields[heading], cells, strict=True))
            if names := [name for name, old, new in triples if old and new and fold_case(old) != fold_case(new)]:
                remedy = "Correct it, or give samples that differ their own names."
                conflicts[heading] = f"the tables disagree on '{heading}' for {format_names(names)}. {remedy}"
                fields[layer.name + LAYER_SEPARATOR + heading] = cells
            else:
                fields[heading] = [old or new for _, old, new in triples]
    return fields, conflicts
