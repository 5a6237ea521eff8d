"""Decide whether a wide table has its samples in rows or in columns."""

from collections.abc import Sequence

import numpy as np

from aimarkerfinder.design.hints import get_heading_hint
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.io.readers.cells import TEXT
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.worksheet import split_row
from aimarkerfinder.io.readers.formats.base import PLAIN
from aimarkerfinder.io.readers.headings import (
    CLASS_PATTERN,
    FEATURE_PATTERN,
    SAMPLE_PATTERN,
    find_matches,
    matches_pattern,
)
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.table.affixes import find_affix_pattern
from aimarkerfinder.io.readers.table.header import Table, find_label_index
from aimarkerfinder.io.readers.table.matrix import Request

MAX_ID_COLUMN_COUNT = 12
MAX_COMPARED_NAME_COUNT = 500
# By how much the proportion of known sample names must differ between the header and the columns.
MIN_PROPORTION_DIFFERENCE = 0.25


def find_id_candidates(grid: Grid) -> list[int]:
    """Return those of the first columns that hold text or mostly distinct integers, as opposed to measurements."""
    values = grid.values[:, :MAX_ID_COLUMN_COUNT]
    return [
        column
        for column, cells in enumerate(values.T)
        if (cells == TEXT).any() or ((cells == cells.round()).all() and 2 * len(np.unique(cells)) > len(cells))
    ]


def has_samples_in_columns(table: Table, grid: Grid, request: Request) -> bool:
    """Decide by the options, the format, the known names or the position of the classes, in that order."""
    header, options = table.header, request.options
    if options.samples_in:
        return options.samples_in == "columns"
    if table.format is not PLAIN or options.feature_column:
        return table.format.shape == "columns"
    if features := {name.casefold() for name in request.required_features}:
        lines = (header, *map(grid.get_column, find_id_candidates(grid)))
        header_count, *counts = (len(features.intersection(map(str.casefold, cells))) for cells in lines)
        if header_count != max(counts, default=0):
            return header_count < max(counts, default=0)
    if request.known_samples:
        # Counts would mislead, since row numbers match a sheet's small numbers by chance.
        rows = range(0, len(grid.lines), 1 + len(grid.lines) // MAX_COMPARED_NAME_COUNT)
        candidates = find_id_candidates(grid)
        columns = zip(*(grid.get_row(row, candidates) for row in rows), strict=True)
        proportion = max((_compute_known_proportion(cells, request) for cells in columns), default=0)
        difference = (
            _compute_known_proportion(header[:: 1 + len(header) // MAX_COMPARED_NAME_COUNT], request) - proportion
        )
        if abs(difference) > MIN_PROPORTION_DIFFERENCE:
            return difference > 0
        if not matches_pattern(SAMPLE_PATTERN, header[0]) and find_affix_pattern(header, request.known_samples):
            return True
    above = [cells for cells in map(split_row, table.above) if table.label_column or len(cells) == len(header)]
    labels_above = [cells[find_label_index(cells) if table.label_column else 0] for cells in above]
    for name in options.outcome_columns:
        in_header, in_rows = (find_heading(name, cells) for cells in (header, labels_above + grid.first_column))
        if (in_header is None) != (in_rows is None):
            return in_header is None
    if table.label_column:
        headings = header[: table.label_column + 1]
        return not find_matches(SAMPLE_PATTERN, headings) and "subject" not in map(get_heading_hint, headings)
    return _has_classes_in_a_row(header, grid, labels_above, request)


def _compute_known_proportion(cells: Sequence[str], request: Request) -> float:
    names = set(cells) - {""}
    return sum(map(request.is_known_sample, names)) / max(1, len(names))


def _has_classes_in_a_row(header: list[str], grid: Grid, labels_above: list[str], request: Request) -> bool:
    text_labels = [grid.first_column[row] for row in np.flatnonzero(grid.is_text_row)]
    labels = [*labels_above, *grid.first_column[:MAX_ID_COLUMN_COUNT], *text_labels]
    if matches_pattern(FEATURE_PATTERN, header[0]) or find_matches(CLASS_PATTERN, labels):
        return True
    class_rows = [label for label in text_labels if not matches_pattern("units?|", label)]
    class_columns = [header[column] for column in find_matches(CLASS_PATTERN, header[:MAX_COMPARED_NAME_COUNT])]
    for column in np.flatnonzero(grid.count_cells(~grid.is_text_row)[1][1:])[:MAX_ID_COLUMN_COUNT] + 1:
        cells = [
            cell for cell, is_text in zip(grid.get_column(int(column)), grid.is_text_row, strict=True) if not is_text
        ]
        if 2 <= len(set(cells) - {""}) <= max(2, len(cells) / 2):
            class_columns.append(header[column])
    if class_rows and class_columns:
        request.log.ask(
            "layout",
            f"Are the classes in the row '{class_rows[0]}' or in the column '{class_columns[0]}'? Set "
            f"{mark_option('samples_in')} to 'columns' for the first, or to 'rows' for the second.",
            "samples_in",
        )
        request.log.require_answers()
    has_feature_annotations = find_matches(r"m/?z|mzmed|retention[ _]?time", header[:MAX_COMPARED_NAME_COUNT])
    return bool(class_rows or has_feature_annotations or (not class_columns and (text_labels or labels_above)))
