"""Pivot a long table to a matrix in one pass, keeping only the values' text and the distinct names."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.exclusions import find_control_types
from aimarkerfinder.io.readers.fields import Fields, add_field
from aimarkerfinder.io.readers.grid import is_comment, pad_rows
from aimarkerfinder.io.readers.layouts import Layout
from aimarkerfinder.io.readers.limits import check_limits
from aimarkerfinder.io.readers.long_columns import LongColumns
from aimarkerfinder.io.readers.matrix import MAX_ANNOTATION_COUNT, MAX_ANNOTATION_LENGTH, Matrix
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.numerals import NumberParser
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.patterns import find_matches, matches_pattern
from aimarkerfinder.io.readers.summaries import SUMMARY_PATTERN
from aimarkerfinder.io.readers.text import Row, clean_text
from aimarkerfinder.utils.arrays import Float64Array, IntArray

BATCH_ROW_COUNT = 8192
# A column may vary within this many samples, such as controls that are on every plate, and still describe the others.
MAX_INCONSISTENT_KEY_COUNT = 50


class KeyIndex:
    """Numbers the samples or the features, and tracks which columns have one cell for each of them."""

    def __init__(self, columns: Iterable[int]) -> None:
        self.indices: dict[str, int] = {}
        self.first_lines: list[int] = []
        self.first_cells: dict[int, dict[int, str]] = {column: {} for column in columns}
        self.inconsistent_keys: dict[int, set[int]] = defaultdict(set)
        self._indices_by_cell: dict[str, int] = {}

    def add_batch(self, keys: list[str], columns: list[list[str]], rows: list[Row]) -> list[int]:
        """Return the index of each of `keys`. `columns` has the cells of `rows` by column."""
        if not self._indices_by_cell.keys() >= set(keys):
            for key, row in zip(keys, rows, strict=True):
                if key not in self._indices_by_cell:
                    self._indices_by_cell[key] = self.indices.setdefault(clean_text(key), len(self.indices))
                    if len(self.indices) > len(self.first_lines):
                        self.first_lines.append(row.line)
        indices = list(map(self._indices_by_cell.__getitem__, keys))
        for column, first_cells in list(self.first_cells.items()):
            expected = list(map(first_cells.setdefault, indices, columns[column]))
            if expected != columns[column]:
                triples = zip(indices, expected, columns[column], strict=True)
                self.inconsistent_keys[column].update(
                    index
                    for index, first, cell in triples
                    if clean_text(first).casefold() != clean_text(cell).casefold()
                )
                if len(self.inconsistent_keys[column]) > MAX_INCONSISTENT_KEY_COUNT:
                    del self.first_cells[column]
        return indices

    def get_constant_columns(self, ignored_keys: Iterable[int] = ()) -> dict[int, list[str]]:
        """Return a cell per key for each column that varies within no key but the `ignored_keys`."""
        ignored = set(ignored_keys)
        return {
            column: [clean_text(cell) for cell in first_cells.values()]
            for column, first_cells in self.first_cells.items()
            if self.inconsistent_keys[column] <= ignored
        }


@dataclass
class Records:
    """The rows of a long table in batches: sample and feature indices, line numbers, values and their packed text."""

    samples: list[IntArray] = field(default_factory=list)
    features: list[IntArray] = field(default_factory=list)
    lines: list[IntArray] = field(default_factory=list)
    values: list[Float64Array] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def get_cell(self, record: int) -> tuple[str, str]:
        """Return the location and the text of the value at index `record`, counted across batches."""
        batch, offset = divmod(record, BATCH_ROW_COUNT)
        return f"line {self.lines[batch][offset]}", clean_text(self.texts[batch].split("\0", offset + 1)[offset])


def read_long_table(
    header: list[str], layout: Layout, keys: LongColumns, rows: Iterable[Row], options: ReaderOptions, log: DecisionLog
) -> Matrix:
    """Pivot `rows`. A column that is constant within each sample is a field; within each feature, an annotation."""
    other_columns = [
        column
        for column, heading in enumerate(header)
        if heading and column not in (keys.sample, keys.feature, keys.value)
    ]
    qualifier_columns = find_matches(layout.feature_qualifiers, header)
    samples, features = KeyIndex(other_columns), KeyIndex([keys.feature, *other_columns])
    records, parser = Records(), None
    for batch in _iterate_batches(rows, header, keys, log):
        cells = "\0".join([row.packed for row in batch]).split("\0")
        columns = [cells[column :: len(header)] for column in range(len(header))]
        feature_keys = columns[keys.feature]
        if qualifier_columns:
            key_columns = (columns[column] for column in (keys.feature, *qualifier_columns))
            feature_keys = list(map(" ".join, zip(*key_columns, strict=True)))
        parser = parser or NumberParser(columns[keys.value], options.decimal)
        records.samples.append(np.array(samples.add_batch(columns[keys.sample], columns, batch)))
        records.features.append(np.array(features.add_batch(feature_keys, columns, batch)))
        records.lines.append(np.array([row.line for row in batch]))
        records.texts.append("\0".join(columns[keys.value]))
        records.values.append(parser.parse_row(records.texts[-1]))
        sample_count, feature_count = len(samples.indices), len(features.indices)
        check_limits(samples=sample_count, features=feature_count, cells=sample_count * feature_count)
    if not records.texts:
        raise InputError("there are no rows below the header. Export the table again.")

    sample_ids = list(samples.indices)
    control_types = find_control_types(layout, sample_ids, _name_columns(samples.get_constant_columns(), header))
    controls = [index for index, control_type in enumerate(control_types) if control_type]
    field_columns = samples.get_constant_columns(controls)
    _require_constant_roles(header, samples, field_columns, options)
    annotation_columns = features.get_constant_columns()
    names = annotation_columns.pop(keys.feature, list(features.indices))
    # Qualifiers are part of an id only where the name is repeated.
    name_counts = Counter(names)
    feature_ids = [key if name_counts[name] > 1 else name for name, key in zip(names, features.indices, strict=True)]
    value_pattern, part_pattern = layout.summed_values
    is_summed = matches_pattern(value_pattern, header[keys.value]) and bool(find_matches(part_pattern, header))
    values, sources = _pivot_records(records, sample_ids, feature_ids, controls, is_summed)

    for sentence in [
        f"{role}: column '{header[column]}'"
        for role, column in (("Sample names", keys.sample), ("Feature names", keys.feature), ("Values", keys.value))
    ]:
        log.decide("reading", sentence)
    unused_columns = [column for column in other_columns if column not in field_columns | annotation_columns]
    log.leave_out("columns that describe single measurements", (header[column] for column in unused_columns))
    annotations = {
        heading: [cell[:MAX_ANNOTATION_LENGTH] for cell in cells]
        for heading, cells in itertools.islice(_name_columns(annotation_columns, header).items(), MAX_ANNOTATION_COUNT)
    }

    def get_cell(sample: int, feature: int) -> tuple[str, str]:
        record = int(sources[sample, feature])
        return records.get_cell(record) if record >= 0 else ("no line", "")

    return Matrix(
        sample_ids=sample_ids,
        sample_locations=[f"line {line}" for line in samples.first_lines],
        sample_fields=_name_columns(field_columns, header),
        feature_ids=[name or f"line {line}" for name, line in zip(feature_ids, features.first_lines, strict=True)],
        feature_id_header=header[keys.feature],
        annotations=annotations,
        values=values,
        get_cell=get_cell,
        layout=layout,
    )


def _iterate_batches(
    rows: Iterable[Row], header: list[str], keys: LongColumns, log: DecisionLog
) -> Iterator[list[Row]]:
    """Yield `BATCH_ROW_COUNT` data rows at a time, each with a cell for each heading."""
    packed_header, key_width = "\0".join(header), max(keys.sample, keys.feature) + 1

    def is_data(row: Row) -> bool:
        cells = row.packed.split("\0", key_width)
        names = (cells[keys.sample], cells[keys.feature]) if len(cells) >= key_width else ("", "")
        # Titles, units and totals lack both names, or have a word such as `Total` for one of them.
        is_remark = not all(names) and (
            not "".join(cells[1:]).strip("\0") or matches_pattern(f"|{SUMMARY_PATTERN}", max(names))
        )
        if is_remark or ("#" in cells[0] and is_comment(row, len(header))):
            log.leave_out("lines of text", [clean_text(" ".join(row.cells))[:MAX_ANNOTATION_LENGTH]])
            return False
        # Concatenated exports repeat the header.
        return row.packed != packed_header

    for batch in itertools.batched(filter(is_data, rows), BATCH_ROW_COUNT, strict=False):
        yield pad_rows(list(batch), header, allows_short_rows=False)


def _name_columns(columns: dict[int, list[str]], header: list[str]) -> Fields:
    fields: Fields = {}
    for column, cells in columns.items():
        add_field(fields, header[column], cells)
    return fields


def _require_constant_roles(
    header: list[str], samples: KeyIndex, field_columns: dict[int, list[str]], options: ReaderOptions
) -> None:
    named_columns = [find_heading(name, header) for name in options.role_columns] or find_matches("class", header)
    for column in named_columns:
        inconsistent_keys = samples.inconsistent_keys.get(column) if column is not None else None
        if column is not None and inconsistent_keys and column not in field_columns and not options.samples:
            sample_id = list(samples.indices)[min(inconsistent_keys)]
            raise InputError(
                f"column '{header[column]}' differs between the rows of sample '{sample_id}'. Correct it, or name the "
                f"column that identifies the samples ({mark_option('sample_column')})."
            )


def _pivot_records(
    records: Records, sample_ids: list[str], feature_ids: list[str], controls: list[int], is_summed: bool
) -> tuple[Float64Array, IntArray]:
    """Return the values and the index of a record for each, both of shape (n_samples, n_features); -1 for none."""
    shape = len(sample_ids), len(feature_ids)
    cells = np.concatenate(records.samples) * shape[1] + np.concatenate(records.features)
    numbers = np.concatenate(records.values)
    records.samples, records.features, records.values = [], [], []
    sources = np.full(shape[0] * shape[1], -1)
    # Later assignments win: a number replaces a missing value, and text replaces a number so that it is reported.
    for is_selected in (np.isnan, np.isfinite, np.isinf):
        selected = np.flatnonzero(is_selected(numbers))
        sources[cells[selected]] = selected
    values = np.where(sources < 0, np.nan, numbers[sources])
    if is_summed:
        sums = np.bincount(cells, np.where(np.isnan(numbers), 0, numbers), len(values))
        values = np.where(np.isnan(values), np.nan, sums)
    else:
        conflicts = np.flatnonzero(np.isfinite(numbers) & np.isfinite(values[cells]) & (numbers != values[cells]))
        for record in conflicts[~np.isin(cells[conflicts] // shape[1], controls)][:1].tolist():
            sample, feature = divmod(int(cells[record]), shape[1])
            locations = " and ".join(records.get_cell(index)[0] for index in (record, int(sources[cells[record]])))
            raise InputError(
                f"{locations} give different values for sample '{sample_ids[sample]}' and feature "
                f"'{feature_ids[feature]}'. Keep one, or name the columns that tell them apart "
                f"({mark_option('sample_column')}, {mark_option('feature_column')})."
            )
    return values.reshape(shape), sources.reshape(shape)
