"""What wide tables share, whichever way they are oriented: parsing, remarks, and assembling the matrix."""

from collections.abc import Collection

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.grid import Grid, parse_frame, parse_rows
from aimarkerfinder.io.readers.cells.limits import check_limits, check_table_size
from aimarkerfinder.io.readers.cells.numbers import TEXT
from aimarkerfinder.io.readers.cells.rows import Frame, split_row
from aimarkerfinder.io.readers.formats.base import PLAIN, Fields
from aimarkerfinder.io.readers.headings import is_number
from aimarkerfinder.io.readers.names import find_headings
from aimarkerfinder.io.readers.table.descriptors import classify_headings
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import MAX_ANNOTATION_LENGTH, Matrix, Request, add_field, take_block

# Names by the index of a row or of a column.
type Labels = dict[int, str]


def parse_table(table: Table, request: Request) -> Grid:
    """Parse the body. The text is held for the columns that may describe the rows, so that `007` stays as typed."""
    header, options = table.header, request.options
    named_columns = find_headings((*options.role_columns, options.sample_column, options.feature_column), header)
    text_columns = {0, *range(table.leading_count), *classify_headings(header), *named_columns}
    if isinstance(table.rows, Frame):
        check_table_size(table.rows.row_count * len(header), options.memory_limit)
        grid = parse_frame(table.rows, text_columns, options.decimal)
    else:
        grid = parse_rows(table.rows, len(header), text_columns, options.decimal)
    if not grid.lines and not table.format.absent_is_zero:
        raise InputError("there are no rows below the header. Export the table again.")
    return grid


def holds_words(grid: Grid, column: int, skipped_rows: Collection[int]) -> bool:
    """Return whether `column` has text other than numbers in an unknown notation, which must be reported."""
    rows = np.flatnonzero(grid.values[:, column] == TEXT).tolist()
    return not all(is_number(grid.texts.get_cell(row, column)) for row in rows if row not in skipped_rows)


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


def build_matrix(
    table: Table, grid: Grid, axis: int, ids: tuple[Labels, Labels], labels: tuple[Labels, Labels], log: DecisionLog
) -> Matrix:
    """Return the matrix whose samples lie along `axis` of `grid`: 0 for rows, or 1 for columns.

    `ids` has the rows and the columns that hold values, and `labels` the rows and the columns that describe those.
    """
    rows, columns = map(list, ids)
    check_limits(samples=len(ids[axis]), features=len(ids[1 - axis]))
    fields: tuple[Fields, Fields] = {}, _read_rows_above(table, columns, log)
    for row, label in labels[0].items():
        add_field(fields[1], label, grid.get_row(row, columns))
    for column, label in labels[1].items():
        add_field(fields[0], label, list(map(grid.get_column(column).__getitem__, rows)))
    # `get_cell` refers to these, not to `grid`, whose values can then be freed.
    lines, texts, values = grid.lines, grid.texts, take_block(grid.values, rows, columns)

    def get_cell(sample: int, feature: int) -> tuple[str, str]:
        row, column = (rows[feature], columns[sample]) if axis else (rows[sample], columns[feature])
        return f"line {lines[row]}", texts.get_cell(row, column)

    return Matrix(
        sample_ids=list(ids[axis].values()),
        sample_locations=[f"column {index + 1}" if axis else f"line {lines[index]}" for index in ids[axis]],
        sample_fields=fields[axis],
        feature_ids=list(ids[1 - axis].values()),
        annotations=fields[1 - axis],
        values=values.T if axis else values,
        get_cell=get_cell,
        format=table.format,
    )


def _read_rows_above(table: Table, columns: list[int], log: DecisionLog) -> Fields:
    """Return the cells in `columns` of each row above the header that describes them, by the row's label."""
    fields: Fields = {}
    column_set = set(columns if table.above else ())
    for row in table.above:
        cells = split_row(row)
        selected = [cells[column] if column < len(cells) else "" for column in columns]
        label = next((cell for column, cell in enumerate(cells) if cell and column not in column_set), "")
        is_in_block = table.label_column and label and not any(cells[: table.label_column])
        is_filled = 2 * sum(map(bool, selected)) > len(selected) and (len(selected) > 1 or table.format is not PLAIN)
        if is_in_block or (is_filled and len(set(cells) - {""}) > 1):
            add_field(fields, label or f"line {row[0]}", selected)
        else:
            log.leave_out("lines of text", [" ".join(dict.fromkeys(cells)).strip()[:MAX_ANNOTATION_LENGTH]])
    return fields
