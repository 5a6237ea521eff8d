"""Pivot a long table to a matrix."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells import TEXT, check_limits
from aimarkerfinder.io.readers.cells.columns import Columns, Encoded
from aimarkerfinder.io.readers.cells.limits import check_table_size
from aimarkerfinder.io.readers.formats.base import PLAIN, Fields, LongFormat
from aimarkerfinder.io.readers.headings import (
    SUMMARY_PATTERN,
    find_matches,
    find_worded,
    matches_pattern,
    select_worded,
)
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.long_columns import LongColumns
from aimarkerfinder.io.readers.table.matrix import (
    MAX_ANNOTATION_COUNT,
    MAX_ANNOTATION_LENGTH,
    Matrix,
    Request,
    add_field,
)
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

# A column with more labels than this many for each sample and feature describes single measurements.
MAX_LABELS_PER_KEY = 2


@dataclass(frozen=True)
class Key:
    """The samples or the features. `codes` has each row's index into their `first_rows` and `names`."""

    codes: IntArray
    first_rows: IntArray
    names: list[str]

    @classmethod
    def from_columns(cls, columns: list[Encoded], rows: IntArray) -> "Key":
        """Create a key for each combination of labels in the encoded `columns`, in the order of `rows`."""
        codes = columns[0][0][rows]
        for other_codes, labels in columns[1:]:
            codes = np.unique(codes.astype(np.int64) * len(labels) + other_codes[rows], return_inverse=True)[1]
        first_rows = np.full(codes.max() + 1, len(rows))
        np.minimum.at(first_rows, codes, np.arange(len(rows)))
        order = np.argsort(first_rows)
        indices, first_rows = np.argsort(order).astype(np.int32), first_rows[order][: np.sum(first_rows < len(rows))]
        parts = [[labels[code] for code in codes[rows[first_rows]].tolist()] for codes, labels in columns]
        # The later columns are part of a name only where the first repeats.
        counts = Counter(parts[0])
        return cls(
            indices[codes],
            first_rows,
            [" ".join(cells) if counts[cells[0]] > 1 else cells[0] for cells in zip(*parts, strict=True)],
        )

    def summarize_column(self, codes: IntArray, labels: list[str]) -> tuple[list[str], BoolArray]:
        """Return each key's first label, and whether another of its rows differs in more than letter case."""
        folded = np.unique([label.casefold() for label in labels], return_inverse=True)[1].astype(np.int32)[codes]
        is_inconsistent = np.zeros(len(self.names), bool)
        is_inconsistent[self.codes[folded != folded[self.first_rows][self.codes]]] = True
        return [labels[code] for code in codes[self.first_rows].tolist()], is_inconsistent


def read_long_table(table: Table, keys: LongColumns, request: Request) -> Matrix:
    """Pivot `table`. A column that is constant within each sample is a field; within each feature, an annotation."""
    header, log = table.header, request.log
    found = table.format if isinstance(table.format, LongFormat) else LongFormat(name=PLAIN.name, kind=PLAIN.kind)
    columns = Columns(table.rows, len(header))
    if not len(columns.lines):
        raise InputError("there are no rows below the header. Export the table again.")
    key_columns = (keys.sample, keys.feature, *find_matches(found.qualifiers, header))
    sample_column, *feature_columns = filter(None, map(columns.encode_column, key_columns))
    numbers = columns.parse_column(keys.value, request.options.decimal)
    rows = _find_data_rows(table, keys, [sample_column, feature_columns[0]], numbers)
    if not rows.size:
        raise InputError("no row has both a sample and a feature. Export the table again.")
    log.leave_out("lines of text", map(str, np.delete(columns.lines, rows)[:1000]))
    samples, features, lines = (
        Key.from_columns([sample_column], rows),
        Key.from_columns(feature_columns, rows),
        columns.lines[rows],
    )
    check_limits(samples=len(samples.names), features=len(features.names))
    check_table_size(len(samples.names) * len(features.names), request.options.memory_limit)

    fields, annotations, is_control = _read_other_columns(table, keys, columns, rows, samples, features, request)
    log.decide("sample names", f"column '{header[keys.sample]}'", setting="sample_column")
    log.decide("feature names", f"column '{header[keys.feature]}'", setting="feature_column")
    log.decide("values", f"column '{header[keys.value]}'")

    is_summed = matches_pattern(found.parts[0], header[keys.value]) and bool(find_matches(found.parts[1], header))
    values = _pivot_values(numbers[rows], samples, features, lines, is_control, is_summed, found.zero_is_missing)
    # The text is needed of the cells that are no numbers, and of the first ones, which show the decimal mark.
    held = np.flatnonzero((numbers[rows] == TEXT) | (np.arange(len(rows)) < len(table.first_rows)))
    texts = {
        (int(samples.codes[index]), int(features.codes[index])): (f"line {lines[index]}", text)
        for index, text in zip(held, columns.get_cells(keys.value, rows[held]), strict=True)
        if text
    }
    return Matrix(
        sample_ids=samples.names,
        sample_locations=[f"line {line}" for line in lines[samples.first_rows]],
        sample_fields=fields,
        feature_ids=[
            name or f"line {line}" for name, line in zip(features.names, lines[features.first_rows], strict=True)
        ],
        feature_id_header=header[keys.feature],
        annotations=annotations,
        values=values,
        get_cell=lambda sample, feature: texts.get((sample, feature), ("no line", "")),
        format=table.format,
    )


def _read_other_columns(
    table: Table, keys: LongColumns, columns: Columns, rows: IntArray, samples: Key, features: Key, request: Request
) -> tuple[Fields, Fields, BoolArray]:
    """Return the sample fields, the annotations, and which samples the format marks as controls."""
    header, by_sample, annotations = table.header, dict[int, tuple[list[str], BoolArray]](), dict[str, list[str]]()
    other_columns = [column for column, heading in enumerate(header) if heading and column not in keys]
    max_label_count = MAX_LABELS_PER_KEY * (len(samples.names) + len(features.names))
    for column in other_columns:
        if encoded := columns.encode_column(column, max_label_count):
            codes, labels = encoded[0][rows], encoded[1]
            by_sample[column] = samples.summarize_column(codes, labels)
            cells, is_inconsistent = features.summarize_column(codes, labels)
            if not is_inconsistent.any() and len(annotations) < MAX_ANNOTATION_COUNT:
                add_field(annotations, header[column], [cell[:MAX_ANNOTATION_LENGTH] for cell in cells])
    # A control that is on every plate has several values in some columns.
    constant_fields = {header[column]: cells for column, (cells, varies) in by_sample.items() if not varies.any()}
    is_control = np.array(table.format.find_control_types(samples.names, constant_fields)) != ""
    role_columns = [find_heading(name, header) for name in request.options.role_columns or ["class"]]
    fields: Fields = {}
    for column, (cells, is_inconsistent) in by_sample.items():
        if not (is_inconsistent := is_inconsistent & ~is_control).any():
            add_field(fields, header[column], cells)
        elif column in role_columns and not request.known_samples:
            raise InputError(
                f"column '{header[column]}' differs between the rows of sample "
                f"'{samples.names[is_inconsistent.argmax()]}'. Correct it, or name the column that identifies the "
                f"samples ({mark_option('sample_column')})."
            )
    unused_headings = (header[column] for column in other_columns if header[column] not in fields | annotations)
    request.log.leave_out("columns that describe single measurements", unused_headings)
    return fields, annotations, is_control


def _find_data_rows(table: Table, keys: LongColumns, encoded: list[Encoded], numbers: Float64Array) -> IntArray:
    """Return the rows other than titles, units, totals, and the headers that concatenated exports repeat.

    `encoded` has the columns of the samples and of the features.
    """
    lacks_key, is_total, is_header = np.zeros(len(numbers), bool), *np.ones((2, len(numbers)), bool)
    for (codes, labels), column in zip(encoded, keys, strict=False):
        is_empty = np.array([not label for label in labels])
        lacks_key |= is_empty[codes]
        is_total &= is_empty[codes] | np.isin(codes, find_worded(SUMMARY_PATTERN, select_worded(labels)))
        is_header &= np.array([label == table.header[column] for label in labels])[codes]
    # A program leaves the feature empty in a row that it could not assign.
    is_remark = lacks_key & (np.isnan(numbers) | is_total | (table.format is not PLAIN))
    return np.flatnonzero(~is_remark & ~is_header)


def _pivot_values(
    numbers: Float64Array,
    samples: Key,
    features: Key,
    lines: IntArray,
    is_control: BoolArray,
    is_summed: bool,
    zero_is_missing: bool,
) -> Float64Array:
    """Return the values in the shape (n_samples, n_features). Text replaces a number, so that it is reported."""
    shape = len(samples.names), len(features.names)
    cells = samples.codes.astype(np.int64) * shape[1] + features.codes
    values = np.full(shape[0] * shape[1], np.nan, choose_dtype(shape[0] * shape[1]))
    numbers = numbers.astype(values.dtype, copy=False)
    np.fmax.at(values, cells, numbers)
    if is_summed:
        sums = np.bincount(cells, np.where(np.isnan(numbers), 0, numbers), len(values))
        return np.where(np.isnan(values), values, sums).reshape(shape)
    is_conflict = (numbers < values[cells]) & (values[cells] != TEXT) & ~is_control[samples.codes]
    for row in np.flatnonzero(is_conflict & ((numbers != 0) | (not zero_is_missing)))[:1]:
        first, second = sorted((row, np.argmax((cells == cells[row]) & (numbers > numbers[row]))))
        raise InputError(
            f"line {lines[first]} and line {lines[second]} give different values for sample "
            f"'{samples.names[samples.codes[row]]}' and feature '{features.names[features.codes[row]]}'. Keep one, or "
            f"name the columns that tell them apart ({mark_option('sample_column')}, {mark_option('feature_column')})."
        )
    return values.reshape(shape)
