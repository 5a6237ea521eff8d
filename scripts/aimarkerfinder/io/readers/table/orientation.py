"""Decide whether a wide table has its samples in rows or in columns."""

from collections.abc import Sequence

import numpy as np

from aimarkerfinder.design.hints import get_heading_hint
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.io.readers import headings
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.rows import split_row
from aimarkerfinder.io.readers.formats.base import PLAIN
from aimarkerfinder.io.readers.headings import CLASS_PATTERN, SAMPLE_PATTERN, find_matches, match_pattern
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.table.affixes import find_affix_pattern
from aimarkerfinder.io.readers.table.header import Table, find_label_index
from aimarkerfinder.io.readers.table.matrix import Request, list_others

MAX_ID_COLUMN_COUNT, MAX_COMPARED_NAME_COUNT = 12, 500
# By how much the proportion of known sample names must differ between the header and the columns.
MIN_PROPORTION_DIFFERENCE = 0.25


def find_id_candidates(grid: Grid) -> list[int]:
    """Return the first columns that hold text, and those of the very first that hold mostly distinct integers."""
    integer_columns = (
        column
        for column, cells in enumerate(grid.values[:, :MAX_ID_COLUMN_COUNT].T)
        if (cells == cells.round()).all() and 2 * len(np.unique(cells)) > len(cells)
    )
    text_columns = np.flatnonzero(grid.count_cells(grid.text_rows)[1])[:MAX_ID_COLUMN_COUNT].tolist()
    return sorted({*integer_columns, *text_columns, *[0] * bool(grid.text_rows)})


def has_samples_in_columns(table: Table, grid: Grid, request: Request) -> bool:
    """Decide by the options, the format, the known names or the position of the classes, in that order."""
    header, options = table.header, request.options
    if options.samples_in or options.feature_column or table.format is not PLAIN:
        return (options.samples_in or table.format.shape) == "columns"
    if features := {name.casefold() for name in request.required_features}:
        lines = (header, *map(grid.get_column, find_id_candidates(grid)))
        header_count, *counts = (len(features.intersection(map(str.casefold, cells))) for cells in lines)
        if header_count != max(counts, default=0):
            return header_count < max(counts, default=0)
    if request.known_samples:
        # Counts would mislead, since row numbers match a sheet's small numbers by chance.
        rows, candidates = _subsample(range(len(grid.lines))), find_id_candidates(grid)
        columns = zip(*(grid.get_row(row, candidates) for row in rows), strict=True)
        proportion = max((_compute_known_proportion(cells, request) for cells in columns), default=0)
        difference = _compute_known_proportion(_subsample(header), request) - proportion
        if abs(difference) > MIN_PROPORTION_DIFFERENCE:
            return difference > 0
        # Without any of the sheet's names, one column of numbers is the sample that the file is named after.
        is_list = not proportion and np.count_nonzero(grid.count_cells(())[0][1:]) == 1
        if not match_pattern(SAMPLE_PATTERN, header[0]) and (
            is_list or find_affix_pattern(header, request.known_samples)
        ):
            return True
    above = [cells for cells in map(split_row, table.above) if table.label_column or len(cells) == len(header)]
    labels_above = [cells[find_label_index(cells) if table.label_column else 0] for cells in above]
    for name in options.outcome_columns:
        in_header, in_rows = (find_heading(name, cells) for cells in (header, labels_above + grid.first_column))
        if (in_header is None) != (in_rows is None):
            return in_header is None
    if table.label_column:
        left = header[: table.leading_count]
        return not find_matches(SAMPLE_PATTERN, left) and "subject" not in map(get_heading_hint, left)
    return _has_classes_in_a_row(header, grid, labels_above, request)


def _subsample[T](items: Sequence[T]) -> Sequence[T]:
    return items[:: 1 + len(items) // MAX_COMPARED_NAME_COUNT]


def _compute_known_proportion(cells: Sequence[str], request: Request) -> float:
    return sum(map(request.is_known_sample, names := set(cells) - {""})) / max(1, len(names))


def _has_classes_in_a_row(header: list[str], grid: Grid, labels_above: list[str], request: Request) -> bool:
    text_labels, first_headings = [grid.first_column[row] for row in grid.text_rows], header[:MAX_COMPARED_NAME_COUNT]
    labels = [*labels_above, *grid.first_column[:MAX_ID_COLUMN_COUNT], *text_labels]
    if match_pattern(headings.FEATURE_PATTERN, header[0]) or find_matches(CLASS_PATTERN, labels):
        return True
    class_rows = [label for label in text_labels if not match_pattern("units?|", label)]
    class_columns, rows = find_matches(CLASS_PATTERN, first_headings), list_others(len(grid.lines), grid.text_rows)
    for column in (np.flatnonzero(grid.count_cells(grid.text_rows)[1][1:])[:MAX_ID_COLUMN_COUNT] + 1).tolist():
        if 2 <= len(set(map(grid.get_column(column).__getitem__, rows)) - {""}) <= max(2, len(rows) / 2):
            class_columns.append(column)
    if class_rows and class_columns:
        question = f"Are the classes in the row '{class_rows[0]}' or in the column '{header[class_columns[0]]}'?"
        answers = f"Set {mark_option('samples_in')} to 'columns' for the first, or to 'rows' for the second."
        request.log.ask_now("layout", f"{question} {answers}", "samples_in")
    has_feature_annotations = find_matches(r"m/?z|mzmed|retention[ _]?time", first_headings)
    return bool(class_rows or has_feature_annotations or (not class_columns and (text_labels or labels_above)))
