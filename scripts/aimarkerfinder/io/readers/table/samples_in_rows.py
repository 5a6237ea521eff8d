"""Read a wide table that has a row per sample."""

import numpy as np

from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.numbers import TEXT, is_integer_valued
from aimarkerfinder.io.readers.cells.rows import split_row
from aimarkerfinder.io.readers.headings import CLASS_PATTERN, SAMPLE_PATTERN, find_matches, find_words, match_pattern
from aimarkerfinder.io.readers.names import find_heading, find_headings
from aimarkerfinder.io.readers.table.header import Table, find_label_index
from aimarkerfinder.io.readers.table.matrix import Matrix, Request, describe_column, list_others, require_column
from aimarkerfinder.io.readers.table.orientation import find_id_candidates
from aimarkerfinder.io.readers.table.wide import Labels, build_matrix, find_remarks, holds_words

MAX_LABEL_COLUMN = 100


def read_samples_in_rows(table: Table, grid: Grid, request: Request) -> Matrix:
    """Split the columns of `grid` into sample ids, sample fields and features."""
    header, is_program, log = table.header, table.format.shape == "rows", request.log
    description_rows, leading_count = _find_description_rows(table, grid)
    empty_rows = (row for row, cell in enumerate(grid.first_column) if not cell and np.isnan(grid.values[row]).all())
    skipped_rows = {*description_rows, *empty_rows, *find_remarks(grid, request)}
    rows, counts = list_others(len(grid.lines), skipped_rows), grid.count_cells(skipped_rows)
    role_columns = set(find_headings(request.options.role_columns, header))
    text_columns = np.flatnonzero((counts[1] > 0) & (counts[0] == 0)).tolist()
    fields = {*range(leading_count), *(column for column in text_columns if holds_words(grid, column, skipped_rows))}
    fields = role_columns | {column for column in fields if header[column] not in request.kept_names}
    unnamed_columns = [column for column, heading in enumerate(header) if not heading]
    # Olink's plate ids and QC warnings follow the assays, and have a name in a description row only.
    fields.update(unnamed_columns if is_program else ())
    ignored = {column for column in unnamed_columns if not counts[:, column].any()}
    ignored.update(find_matches(table.format.annotations, header) if is_program else ())
    sample_ids = [f"row {number}" for number in range(1, len(rows) + 1)]
    if (id_column := _find_id_column(table, grid, rows, role_columns, request)) is not None:
        sample_ids = list(map(grid.get_column(id_column).__getitem__, rows))
        ignored |= {id_column} - role_columns
        log.decide("sample names", describe_column(header[id_column]), setting="sample_column")
    stack = [header, *map(split_row, table.above[::-1] if is_program else ())]
    headings = {
        column: next((cells[column] for cells in stack if any(cells[column : column + 1])), f"column {column + 1}")
        for column in sorted(fields - ignored)
    }
    features = {
        column: header[column] or f"column {column + 1}" for column in list_others(len(header), ignored | fields)
    }
    ids = dict(zip(rows, sample_ids, strict=True)), features
    matrix = build_matrix(table, grid, 0, ids, (description_rows, headings), log)
    log.leave_out("rows that describe the features", matrix.annotations)
    return matrix


def _find_description_rows(table: Table, grid: Grid) -> tuple[Labels, int]:
    """Return the labels of the rows that describe features, by row; and how many columns precede the features."""
    labels, leading_count = dict[int, str](), table.leading_count
    columns = range(min(len(table.header), MAX_LABEL_COLUMN))
    first_filled = (find_label_index(grid.get_row(row, columns)) for row in range(len(grid.lines)))
    label_column = next(first_filled, 0)
    # A row of a description block is empty up to a label, in a column where the samples' fields end.
    is_indented = label_column > 1 and any(column < label_column - 1 for column in first_filled)
    for row in range(len(grid.lines)):
        cells = grid.get_row(row, columns)
        if is_indented and find_label_index(cells) == label_column and grid.values[row, label_column] == TEXT:
            labels[row], leading_count = cells[label_column], label_column + 1
        elif row in grid.text_rows and len(grid.text_rows) < len(grid.lines):
            labels[row] = cells[0] or f"line {grid.lines[row]}"
        else:
            break
    pattern = table.format.annotations if table.format.shape == "rows" else ""
    return labels | {row: grid.first_column[row] for row in find_matches(pattern, grid.first_column)}, leading_count


def _find_id_column(table: Table, grid: Grid, rows: list[int], role_columns: set[int], request: Request) -> int | None:
    header, name = table.header, request.options.sample_column

    def list_names(column: int) -> set[str]:
        return set(map(grid.get_column(column).__getitem__, rows))

    # With a sample sheet, the option may name a column of the sheet.
    if name and (not request.known_samples or find_heading(name, header) is not None):
        return require_column(name, header, "sample_column")
    if candidates := find_matches(table.format.sample_ids, header):
        usable = (column for column in candidates if all(names := list_names(column)) and 2 * len(names) > len(rows))
        return next(usable, candidates[-1])
    if match_pattern(SAMPLE_PATTERN, header[0]) and not request.known_samples:
        return 0
    headed_columns, scores = find_words(SAMPLE_PATTERN, header), {}
    for column in dict.fromkeys([0, *find_id_candidates(grid), *headed_columns]):
        is_reserved = header[column] in request.kept_names or match_pattern(CLASS_PATTERN, header[column])
        if is_reserved or not is_integer_valued(values := grid.values[rows, column]):
            continue
        names, has_text, is_headed = list_names(column), bool((values == TEXT).any()), column in headed_columns
        if ((is_unique := len(names) == len(rows)) or column not in role_columns) and any(names):
            is_label, is_first = is_unique and has_text, column == 0 and (has_text or 2 * len(names) > len(rows))
            hints = (is_unique and is_headed) or (is_label and is_first), is_headed, is_label and column < 3, is_first
            scores[column] = sum(map(request.is_known_sample, names)), *hints, is_label
    return max((column for column in scores if any(scores[column])), key=scores.__getitem__, default=None)
