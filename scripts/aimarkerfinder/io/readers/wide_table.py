"""What wide tables share, whichever way they are oriented: description rows, remarks and row numbers."""

from collections.abc import Sequence

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.fields import Fields, add_field
from aimarkerfinder.io.readers.grid import Grid
from aimarkerfinder.io.readers.layouts import Layout
from aimarkerfinder.io.readers.matrix import MAX_ANNOTATION_LENGTH
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.patterns import find_matches
from aimarkerfinder.io.readers.text import clean_text
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names

MIN_ROW_INDEX_LENGTH = 6


def is_row_index(values: Float64Array) -> bool:
    """Return whether `values`, of shape (n_rows,), number the rows from 0 or 1, in any order. NaN is ignored."""
    numbers = np.sort(values[~np.isnan(values)])
    if len(numbers) < max(MIN_ROW_INDEX_LENGTH, len(values) / 2) or numbers[0] not in (0, 1):
        return False
    return bool((numbers == numbers[0] + np.arange(len(numbers))).all())


def require_column(name: str, header: Sequence[str], option: str) -> int:
    """Return the index of the heading `name`, which the user gave for `option`."""
    if (column := find_heading(name, header)) is None:
        raise InputError(f"there is no column '{name}' ({mark_option(option)}). Use one of: {format_names(header)}.")
    return column


def count_leading_annotations(header: Sequence[str], layout: Layout, label_column: int | None) -> int:
    """Return how many columns precede the values, as far as the layout or a description block says."""
    last_columns = find_matches(layout.last_annotation, header) if label_column is None else [label_column]
    return max(last_columns, default=-1) + 1


def count_trailing_remarks(grid: Grid, log: DecisionLog) -> int:
    """Count and log the last rows that have only a first cell."""
    count = 0
    while len(grid.header) > 2 and count < len(grid.rows) - 1:
        first, *others = grid.rows[-1 - count].cells
        if any(map(str.strip, others)):
            break
        log.leave_out("lines of text", [clean_text(first)[:MAX_ANNOTATION_LENGTH]])
        count += 1
    return count


def read_rows_above(grid: Grid, columns: Sequence[int], log: DecisionLog) -> Fields:
    """Return the cells in `columns` of each row above the header that describes them, by the row's label."""
    fields: Fields = {}
    prefix, column_set = grid.layout.field_prefix, set(columns)
    preamble_length = len(grid.section.preamble)
    for index, row in enumerate(grid.above):
        if index < preamble_length and not (prefix and row.packed.startswith(prefix)):
            continue
        cells = [clean_text(cell) for cell in row.cells]
        selected = [cells[column] if column < len(cells) else "" for column in columns]
        label = next((cell for column, cell in enumerate(cells) if cell and column not in column_set), "")
        is_in_block = grid.label_column is not None and label and not any(cells[: grid.label_column])
        is_filled = 2 * sum(map(bool, selected)) > len(selected) and (len(selected) > 1 or grid.layout.shape == "rows")
        if is_in_block or (is_filled and len(set(cells) - {""}) > 1):
            add_field(fields, label.removeprefix(prefix) or f"line {row.line}", selected)
        elif index >= preamble_length:
            log.leave_out("lines of text", [" ".join(dict.fromkeys(cells)).strip()[:MAX_ANNOTATION_LENGTH]])
    return fields
