"""Pivot a long table, which has a row per sample and feature, to a matrix."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.data.structure import factorize
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.columns import Columns, Encoded, read_columns
from aimarkerfinder.io.readers.cells.limits import check_limits, check_table_size
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.formats.base import PLAIN, Fields
from aimarkerfinder.io.readers.headings import SUMMARY_PATTERN, find_matches, find_words, match_pattern
from aimarkerfinder.io.readers.names import find_headings
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import Matrix, Request, add_field
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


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
        np.minimum.at(first_rows := np.full(codes.max() + 1, len(rows)), codes, np.arange(len(rows)))
        order = np.argsort(first_rows)
        indices, first_rows = np.argsort(order).astype(np.int32), first_rows[order][: np.sum(first_rows < len(rows))]
        parts = [[labels[code] for code in codes[rows[first_rows]].tolist()] for codes, labels in columns]
        # The later columns are part of a name only where the first repeats.
        counts = Counter(parts[0])
        names = [" ".join(cells) if counts[cells[0]] > 1 else cells[0] for cells in zip(*parts, strict=True)]
        return cls(indices[codes], first_rows, names)

    def summarize_column(self, codes: IntArray, labels: list[str]) -> tuple[list[str], BoolArray]:
        """Return each key's first label, and whether another of its rows differs in more than letter case."""
        folded, varies = factorize(map(str.casefold, labels)).astype(np.int32)[codes], np.zeros(len(self.names), bool)
        varies[self.codes[folded != folded[self.first_rows][self.codes]]] = True
        return [labels[code] for code in codes[self.first_rows].tolist()], varies


def read_long_table(table: Table, keys: tuple[int, int, int], request: Request) -> Matrix:
    """Pivot `table`, whose samples, features and values are in the columns `keys`."""
    header, found, log = table.header, table.format, request.log
    key_columns = [*keys[:2], *find_matches(found.qualifiers, header)]
    first_cells = (cell for _, text in table.first_rows for cell in text.split("\t")[keys[2] : keys[2] + 1])
    columns = read_columns(
        table.rows, len(header), key_columns, keys[2], NumberParser(first_cells, request.options.decimal)
    )
    if not len(numbers := columns.numbers):
        raise InputError("there are no rows below the header. Export the table again.")
    encoded = [columns.encoded[column] for column in key_columns]
    if not (rows := np.flatnonzero(is_data := _mark_data_rows(table, keys, encoded, numbers))).size:
        raise InputError("no row has both a sample and a feature. Export the table again.")
    log.leave_out("lines of text", map(str, columns.lines[~is_data][:1000]))
    samples, features = Key.from_columns(encoded[:1], rows), Key.from_columns(encoded[1:], rows)
    check_limits(samples=len(samples.names), features=len(features.names))
    check_table_size(len(samples.names) * len(features.names), request.options.memory_limit)
    others = [column for column, heading in enumerate(header) if heading and column not in keys]
    fields, annotations, is_control = _read_other_columns(table, others, columns, rows, (samples, features), request)
    log.decide("sample names", f"column '{header[keys[0]]}'", setting="sample_column")
    log.decide("feature names", f"column '{header[keys[1]]}'", setting="feature_column")
    log.decide("values", f"column '{header[keys[2]]}'")
    lines, numbers = columns.lines[rows], numbers[rows]
    held = np.flatnonzero(np.isin(rows, list(columns.texts))).tolist()
    texts = {(samples.codes[i], features.codes[i]): (f"line {lines[i]}", columns.texts[int(rows[i])]) for i in held}
    is_summed = match_pattern(found.parts[0], header[keys[2]]) and find_matches(found.parts[1], header)
    is_checked = ~is_control[samples.codes] & ((numbers != 0) | (not found.zero_is_missing))
    return Matrix(
        sample_ids=samples.names,
        sample_locations=[f"line {line}" for line in lines[samples.first_rows]],
        sample_fields=fields,
        feature_ids=[name or f"line {lines[i]}" for name, i in zip(features.names, features.first_rows, strict=True)],
        feature_id_header=header[keys[1]],
        annotations=annotations,
        values=_pivot_values(numbers, samples, features, lines, None if is_summed else is_checked),
        get_cell=lambda sample, feature: texts.get((sample, feature), ("no line", "")),
        format=found,
    )


def _mark_data_rows(table: Table, keys: tuple[int, ...], encoded: list[Encoded], numbers: Float64Array) -> BoolArray:
    """Mark the rows other than titles, units, totals, and the headers that concatenated exports repeat."""
    lacks_key, is_total, is_header = np.zeros(len(numbers), bool), *np.ones((2, len(numbers)), bool)
    for (codes, labels), column in zip(encoded[:2], keys, strict=False):
        is_empty = np.array([not label for label in labels])
        lacks_key |= is_empty[codes]
        is_total &= (is_empty | np.isin(np.arange(len(labels)), find_words(SUMMARY_PATTERN, labels)))[codes]
        is_header &= np.array([label == table.header[column] for label in labels])[codes]
    # A program leaves the feature empty in a row that it could not assign.
    return ~(lacks_key & (np.isnan(numbers) | is_total | (table.format is not PLAIN))) & ~is_header


def _read_other_columns(
    table: Table, indices: list[int], columns: Columns, rows: IntArray, keys: tuple[Key, Key], request: Request
) -> tuple[Fields, Fields, BoolArray]:
    """Return the columns that are constant within each sample, those within each feature, and the control samples."""
    header, samples, by_sample = table.header, keys[0], dict[int, tuple[list[str], BoolArray]]()
    fields, annotations = dict[str, list[str]](), dict[str, list[str]]()
    for column in indices:
        if encoded := columns.encoded.get(column):
            by_sample[column], (cells, varies) = (key.summarize_column(encoded[0][rows], encoded[1]) for key in keys)
            if not varies.any():
                add_field(annotations, header[column], cells)
    # A control that is on every plate has several values in some columns.
    constant_fields = {header[column]: cells for column, (cells, varies) in by_sample.items() if not varies.any()}
    is_control = np.isin(np.arange(len(samples.names)), [*table.format.find_controls(samples.names, constant_fields)])
    for column, (cells, varies) in by_sample.items():
        if not (varies := varies & ~is_control).any():
            add_field(fields, header[column], cells)
        elif column in find_headings(request.options.role_columns or ["class"], header) and not request.known_samples:
            raise InputError(
                f"column '{header[column]}' differs between the rows of sample '{samples.names[varies.argmax()]}'. "
                f"Correct it, or name the column that identifies the samples ({mark_option('sample_column')})."
            )
    unused_headings = (header[column] for column in indices if header[column] not in fields | annotations)
    request.log.leave_out("columns that describe single measurements", unused_headings)
    return fields, annotations, is_control


def _pivot_values(
    numbers: Float64Array, samples: Key, features: Key, lines: IntArray, is_checked: BoolArray | None
) -> Float64Array:
    """Return each cell's highest number, which its rows with `is_checked` must have; without that, their sum."""
    shape = len(samples.names), len(features.names)
    cells = samples.codes.astype(np.int64) * shape[1] + features.codes
    values = np.full(shape[0] * shape[1], np.nan, choose_dtype(shape[0] * shape[1]))
    np.fmax.at(values, cells, numbers := numbers.astype(values.dtype, copy=False))
    if is_checked is None:
        sums = np.bincount(cells, np.where(np.isnan(numbers), 0, numbers), len(values))
        return np.where(np.isnan(values), values, sums).reshape(shape)
    for row in np.flatnonzero(is_checked & (numbers < values[cells]) & (values[cells] != TEXT))[:1]:
        first, second = sorted((row, np.argmax((cells == cells[row]) & (numbers > numbers[row]))))
        raise InputError(
            f"line {lines[first]} and line {lines[second]} give different values for sample "
            f"'{samples.names[samples.codes[row]]}' and feature '{features.names[features.codes[row]]}'. Keep one, or "
            f"name the columns that tell them apart ({mark_option('sample_column')}, {mark_option('feature_column')})."
        )
    return values.reshape(shape)
