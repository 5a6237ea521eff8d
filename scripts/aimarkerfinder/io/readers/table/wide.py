"""What wide tables share, whichever way they are oriented: parsing, description rows, remarks and row numbers."""

from collections.abc import Sequence

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.grid import Grid, parse_frame, parse_rows
from aimarkerfinder.io.readers.cells.limits import check_table_size
from aimarkerfinder.io.readers.cells.numbers import TEXT
from aimarkerfinder.io.readers.cells.worksheet import Frame, split_row
from aimarkerfinder.io.readers.formats.base import PLAIN, Fields
from aimarkerfinder.io.readers.headings import NUMBER_LIKE_PATTERN, find_matches
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.table.descriptors import classify_headings
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import MAX_ANNOTATION_LENGTH, Request, add_field
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

MIN_ROW_INDEX_LENGTH = 6


def parse_table(table: Table, request: Request) -> Grid:
    """Parse the body. The text is held for the columns that may describe the rows, so that `007` stays as typed."""
    header, options = table.header, request.options
    names = filter(None, (*options.role_columns, options.sample_column, options.feature_column))
    text_columns = {0, *range(count_leading_columns(table)), *classify_headings(header)}
    text_columns.update(column for name in names if (column := find_heading(name, header)) is not None)
    if isinstance(table.rows, Frame):
        check_table_size(table.rows.row_count * len(header), options.memory_limit)
        grid = parse_frame(table.rows, text_columns, options.decimal)
    else:
        grid = parse_rows(table.rows, len(header), text_columns, options.decimal)
    if not grid.lines and not table.format.absent_is_zero:
        raise InputError("there are no rows below the header. Export the table again.")
    return grid


def is_row_index(values: Float64Array) -> bool:
    """Return whether `values`, of shape (n_rows,), number the rows from 0 or 1, in any order. NaN is ignored."""
    numbers = np.sort(values[~np.isnan(values)])
    if len(numbers) < max(MIN_ROW_INDEX_LENGTH, len(values) / 2) or numbers[0] not in (0, 1):
        return False
    return bool((numbers == numbers[0] + np.arange(len(numbers))).all())


def count_leading_columns(table: Table) -> int:
    """Return how many columns precede the values, as far as the format or a description block says."""
    if table.label_column is not None:
        return table.label_column + 1
    return max(find_matches(table.format.last_annotation, table.header), default=-1) + 1


def holds_words(grid: Grid, column: int, is_data: BoolArray) -> bool:
    """Return whether `column` has text other than numbers in an unknown notation, which must be reported."""
    rows = np.flatnonzero((grid.values[:, column] == TEXT) & is_data).tolist()
    return not all(NUMBER_LIKE_PATTERN.fullmatch(grid.texts.get_cell(row, column)) for row in rows)


def find_remarks(grid: Grid, request: Request) -> range:
    """Return and log the last rows that have only a first cell."""
    start, width = grid.values.shape
    while width > 2 and start > 1 and np.isnan(grid.values[start - 1, 1:]).all():
        first, *others = grid.get_row(start - 1, range(width))
        if any(others) or first in request.kept_names:
            break
        request.log.leave_out("lines of text", [first[:MAX_ANNOTATION_LENGTH]])
        start -= 1
    return range(start, len(grid.lines))


def read_rows_above(table: Table, columns: Sequence[int], log: DecisionLog) -> Fields:
    """Return the cells in `columns` of each row above the header that describes them, by the row's label."""
    fields: Fields = {}
    column_set = set(columns if table.above else ())
    for row in table.above:
        cells = split_row(row)
        selected = [cells[column] if column < len(cells) else "" for column in columns]
        label = next((cell for column, cell in enumerate(cells) if cell and column not in column_set), "")
        is_in_block = table.label_column is not None and label and not any(cells[: table.label_column])
        is_filled = 2 * sum(map(bool, selected)) > len(selected) and (len(selected) > 1 or table.format is not PLAIN)
        if is_in_block or (is_filled and len(set(cells) - {""}) > 1):
            add_field(fields, label or f"line {row[0]}", selected)
        else:
            log.leave_out("lines of text", [" ".join(dict.fromkeys(cells)).strip()[:MAX_ANNOTATION_LENGTH]])
    return fields
