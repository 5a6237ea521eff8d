"""Read a wide table that has a column per sample."""

import re
from dataclasses import replace

import numpy as np

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers import headings
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.numbers import TEXT, is_integer_valued
from aimarkerfinder.io.readers.formats.base import PLAIN, Fields
from aimarkerfinder.io.readers.headings import ANNOTATION_PATTERN, find_matches, is_missing, match_pattern
from aimarkerfinder.io.readers.names import find_headings
from aimarkerfinder.io.readers.table.affixes import find_affix_pattern
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import (
    MAX_ANNOTATION_COUNT,
    Matrix,
    Request,
    describe_column,
    list_others,
    require_column,
)
from aimarkerfinder.io.readers.table.wide import Labels, build_matrix, find_remarks, holds_words
from aimarkerfinder.utils.arrays import Float64Array

# Rows that the user names for a role are sought among this many first rows here, and later among the features.
MAX_FIELD_ROW_COUNT = 200
MIN_ROW_INDEX_LENGTH = 6


def read_samples_in_columns(table: Table, grid: Grid, request: Request) -> Matrix:
    """Split the rows of `grid` into sample fields and features, and its columns into samples and annotations."""
    header, found, log = table.header, table.format, request.log
    id_column = _find_id_column(table, grid, request)
    names, heading_fields = _find_sample_columns(table, grid, id_column, request)
    others = [column for column in list_others(len(header), names) if header[column]]
    log.leave_out("columns that hold no sample's values", (header[column] for column in others if column != id_column))
    log.decide("feature names", describe_column(header[id_column]), setting="feature_column")
    labels = id_cells = grid.get_column(id_column) if id_column else grid.first_column
    if found is not PLAIN and not request.options.feature_column:
        labels = found.name_features(header, grid, id_column)
    # If a format composed the ids, their column is an annotation too.
    has_own_ids = any(map(str.__eq__, labels, id_cells)) or not labels
    others = [column for column in others if column != id_column or not has_own_ids]
    annotations = {column: header[column] for column in _choose_annotations(table, grid, others, names)}

    # A program that decorates its headings writes no rows of classes, and may fill a feature's row with words.
    role_rows = find_headings(request.options.role_columns, grid.first_column[:MAX_FIELD_ROW_COUNT])
    field_rows = sorted({*role_rows, *(() if found.values else grid.text_rows)})
    fields = {row: grid.first_column[row] or labels[row] or f"line {grid.lines[row]}" for row in field_rows}
    empty_rows = [row for row, label in enumerate(labels) if not label and np.isnan(grid.values[row, [*names]]).all()]
    log.leave_out("lines with neither a name nor values", (str(grid.lines[row]) for row in empty_rows))
    rows = list_others(len(labels), [*field_rows, *empty_rows, *find_remarks(grid, request)])
    features = {row: labels[row] or _name_unlabelled_row(grid, row) for row in rows}
    matrix = build_matrix(table, grid, 1, (features, names), (fields, annotations), log)
    return replace(
        matrix,
        sample_fields=matrix.sample_fields | heading_fields,
        feature_id_header=header[id_column] if has_own_ids else "feature",
        is_single_sample=len(names) == 1 or (bool(found.values) and not any(names.values())),
    )


def _is_row_index(values: Float64Array) -> bool:
    """Return whether `values`, of shape (n_rows,), number the rows from 0 or 1, in any order. NaN is ignored."""
    numbers = np.sort(values[np.isfinite(values)])
    is_complete = len(numbers) >= max(MIN_ROW_INDEX_LENGTH, len(values) / 2)
    return is_complete and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _find_id_column(table: Table, grid: Grid, request: Request) -> int:
    header, first_values = table.header, np.delete(grid.values[:, 0], grid.text_rows)
    if request.options.feature_column:
        return require_column(request.options.feature_column, header, "feature_column")
    if len(candidates := find_matches(table.format.feature_ids, header)) > 1:
        # A few rows without a name don't disqualify a column, and neither do rows without values.
        rows = [row for row in list_others(len(grid.lines), grid.text_rows) if np.isfinite(grid.values[row, 1:]).any()]
        unnamed_counts = [sum(is_missing(cells[row]) for row in rows) for cells in map(grid.get_column, candidates)]
        return candidates[int(np.argmin(np.array(unnamed_counts) // max(2, len(rows) // 100)))]
    if candidates:
        return candidates[0]
    if is_integer_valued(first_values) and not np.isnan(first_values).all() and not _is_row_index(first_values):
        left = header[: table.label_column + 1] if TEXT not in first_values else []
        return next(iter(find_matches(f"{headings.FEATURE_PATTERN}|name", left)), 0)
    number_counts, text_counts = grid.count_cells(grid.text_rows)
    text_columns = np.flatnonzero((2 * text_counts > len(first_values)) & (number_counts == 0)).tolist()
    column = next((column for column in text_columns if 2 * len(set(grid.get_column(column))) > len(grid.lines)), 0)
    # Features may be numbered, or named by their m/z.
    return (
        0 if column != 1 and (_is_row_index(first_values) or match_pattern(ANNOTATION_PATTERN, header[0])) else column
    )


def _find_sample_columns(table: Table, grid: Grid, id_column: int, request: Request) -> tuple[Labels, Fields]:
    """Return the sample ids by column, and the fields that the headings hold besides."""
    header, found = table.header, table.format
    excluded = _find_annotation_columns(table, grid, id_column, request)
    excluded = {column for column in excluded if header[column] not in request.kept_names}
    names = {column: header[column] for column in list_others(len(header), {id_column, *excluded})}
    if blocks := [block for pattern in found.values if (block := _match_headings(names, pattern))[0]]:
        # A program writes zeros for a quantity that it was not asked to compute.
        return next((block for block in blocks if (grid.values[:, [*block[0]]] > 0).any()), blocks[0])
    if not (texts := list(names.values())):
        raise InputError("no column holds measurements. Give a numeric column per sample, and a row per feature.")
    if len(names) == 1 and not request.is_known_sample(texts[0]):
        is_quantity = found.kind == "counts" or find_matches((*headings.VALUE_PATTERNS, ".*_Analysis"), texts)
        return dict.fromkeys(names, "") if is_quantity else names, {}
    if found is PLAIN and (pattern := find_affix_pattern(texts, request.known_samples)):
        column = min(names := _match_headings(names, pattern)[0])
        request.log.decide("sample names", f"'{names[column]}' for '{header[column]}', and so on", "the sheet has them")
    return names, {}


def _match_headings(candidates: Labels, pattern: str) -> tuple[Labels, Fields]:
    names, fields = dict[int, str](), dict[str, list[str]]()
    for column, heading in candidates.items():
        if match := match_pattern(pattern, heading):
            parts = {key: heading[slice(*match.span(key))] for key in match.groupdict()}
            names[column] = "_".join(filter(None, (parts.pop("sample", ""), parts.pop("channel", ""))))
            for key, cell in parts.items():
                fields.setdefault(key, []).append(cell)
    return names, {key: cells for key, cells in fields.items() if any(cells)}


def _find_annotation_columns(table: Table, grid: Grid, id_column: int, request: Request) -> set[int]:
    header, (number_counts, text_counts) = table.header, grid.count_cells(grid.text_rows)
    columns = set(find_matches(ANNOTATION_PATTERN, header))
    if columns and grid.text_rows:
        # A sample may be named `RT` or `Chr`, and then has a class as the other samples do.
        cells = grid.get_row(grid.text_rows[0], range(len(header)))
        labels = {cell for column, cell in enumerate(cells) if column not in columns} - {""}
        columns = {column for column in columns if cells[column] not in labels}
    text_columns = np.flatnonzero(text_counts > number_counts).tolist()
    columns.update(column for column in text_columns if holds_words(grid, column, grid.text_rows))
    if not table.format.values:
        columns.update(column for column, values in enumerate(grid.values[:, :3].T) if _is_row_index(values))
        # An empty column among the samples is one of them, unless a sheet lists the samples.
        first_sample = min(set(np.flatnonzero(number_counts).tolist()) - columns - {id_column}, default=0)
        empty_columns = np.flatnonzero(text_counts + number_counts == 0).tolist() if grid.lines else []
        columns.update(i for i in empty_columns if request.known_samples or i < first_sample or not header[i])
    columns = {column for column in columns if not request.is_known_sample(header[column])}
    return columns.union(range(table.leading_count), table.format.find_annotation_columns(header, table.above, grid))


def _name_unlabelled_row(grid: Grid, row: int) -> str:
    """Return the row's location, or its first cell if a spreadsheet's `Total` stands there."""
    first_cell = grid.first_column[row]
    return first_cell if match_pattern(headings.SUMMARY_PATTERN, first_cell) else f"line {grid.lines[row]}"


def _choose_annotations(table: Table, grid: Grid, columns: list[int], names: Labels) -> list[int]:
    """Return those `columns` that come first, flag features or hold text. Other per-sample blocks are skipped."""
    header, text_counts = table.header, grid.count_cells(())[1]
    if decorated := [name for column, name in names.items() if name and name != header[column]]:
        per_sample_pattern = re.compile(f"(^|[ :._])({'|'.join(map(re.escape, decorated))})($|[ :._])")
        columns = [column for column in columns if not per_sample_pattern.search(header[column])]
    flags = find_matches([heading for heading, _ in table.format.flagged_features], header)
    # Scores for each run would displace the gene names that follow them.
    first_columns = {*columns[: MAX_ANNOTATION_COUNT // 2], *flags}
    ranked = sorted(columns, key=lambda column: (column not in first_columns, not text_counts[column]))
    return sorted(ranked[:MAX_ANNOTATION_COUNT])
