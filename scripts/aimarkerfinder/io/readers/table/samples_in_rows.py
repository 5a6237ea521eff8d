"""Read a wide table that has a row per sample."""

import numpy as np

from aimarkerfinder.io.readers.cells import TEXT, check_limits
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.numbers import is_integer_valued
from aimarkerfinder.io.readers.cells.worksheet import split_row
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.headings import (
    CLASS_PATTERN,
    SAMPLE_PATTERN,
    find_matches,
    find_preferred,
    find_worded,
    matches_pattern,
    select_worded,
)
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.table.header import Table, find_label_index
from aimarkerfinder.io.readers.table.matrix import (
    Matrix,
    Request,
    add_field,
    describe_column,
    list_others,
    require_column,
    take_block,
)
from aimarkerfinder.io.readers.table.orientation import find_id_candidates
from aimarkerfinder.io.readers.table.wide import count_leading_columns, find_remarks, holds_words, read_rows_above

MAX_LABEL_COLUMN = 100


def read_samples_in_rows(table: Table, grid: Grid, request: Request) -> Matrix:
    """Split the columns of `grid` into sample ids, sample fields and features."""
    header, found, log = table.header, table.format, request.log
    description_rows, leading_count = _find_description_rows(table, grid)
    empty_rows = [row for row, cell in enumerate(grid.first_column) if not cell and np.isnan(grid.values[row]).all()]
    rows = list_others(len(grid.lines), [*description_rows, *empty_rows, *find_remarks(grid, request)])
    check_limits(samples=len(rows))
    is_data = np.isin(np.arange(len(grid.lines)), rows)
    number_counts, text_counts = grid.count_cells(is_data)

    role_columns = {
        column for name in request.options.role_columns if (column := find_heading(name, header)) is not None
    }
    id_column = _find_id_column(table, grid, rows, role_columns, request)
    text_columns = np.flatnonzero((text_counts > 0) & (number_counts == 0)).tolist()
    field_columns = {*range(leading_count), *(column for column in text_columns if holds_words(grid, column, is_data))}
    field_columns = role_columns | {column for column in field_columns if header[column] not in request.kept_names}
    unnamed_columns = [column for column, heading in enumerate(header) if not heading]
    # Olink's plate ids and QC warnings follow the assays, and have a name in a description row only.
    field_columns.update(unnamed_columns if found.shape == "rows" else ())
    ignored_columns = {column for column in unnamed_columns if not number_counts[column] + text_counts[column]}
    ignored_columns.update(find_matches(found.annotations if found.shape == "rows" else "", header))
    ignored_columns.update({id_column} - role_columns if id_column is not None else ())
    columns = list_others(len(header), ignored_columns | field_columns)

    fields: Fields = {}
    above = [split_row(row) for row in table.above[::-1]] if found.shape == "rows" else []
    for column in sorted(field_columns - ignored_columns):
        headings = (header[column], *(cells[column] for cells in above if column < len(cells)), f"column {column + 1}")
        cells = grid.get_column(column)
        add_field(fields, next(filter(None, headings)), [cells[row] for row in rows])
    sample_ids = [f"row {number}" for number in range(1, len(rows) + 1)]
    if id_column is not None:
        cells = grid.get_column(id_column)
        sample_ids = [cells[row] for row in rows]
        log.decide("sample names", describe_column(header[id_column]), setting="sample_column")
    annotations = read_rows_above(table, columns, log)
    annotations |= {label: grid.get_row(row, columns) for row, label in description_rows.items()}
    log.leave_out("rows that describe the features", annotations)
    locations, texts = [f"line {grid.lines[row]}" for row in rows], grid.texts
    return Matrix(
        sample_ids=sample_ids,
        sample_locations=locations,
        sample_fields=fields,
        feature_ids=[header[column] or f"column {column + 1}" for column in columns],
        feature_id_header="feature",
        annotations=annotations,
        values=take_block(grid.values, rows, columns),
        get_cell=lambda sample, feature: (locations[sample], texts.get_cell(rows[sample], columns[feature])),
        format=found,
    )


def _find_description_rows(table: Table, grid: Grid) -> tuple[dict[int, str], int]:
    """Return the labels of the rows that describe features, by row; and how many columns precede the features."""
    labels, leading_count = dict[int, str](), count_leading_columns(table)
    columns = range(min(len(table.header), MAX_LABEL_COLUMN))
    first_filled = (find_label_index(grid.get_row(row, columns)) for row in range(len(grid.lines)))
    label_column = next(first_filled, 0)
    # A row of a description block is empty up to a label, in a column where the samples' fields end.
    is_indented = label_column > 1 and any(column < label_column - 1 for column in first_filled)
    for row in range(len(grid.lines)):
        cells = grid.get_row(row, columns)
        if is_indented and find_label_index(cells) == label_column and grid.values[row, label_column] == TEXT:
            labels[row], leading_count = cells[label_column], label_column + 1
        elif grid.is_text_row[row] and not grid.is_text_row.all():
            labels[row] = cells[0] or f"line {grid.lines[row]}"
        else:
            break
    pattern = table.format.annotations if table.format.shape == "rows" else ""
    return labels | {row: grid.first_column[row] for row in find_matches(pattern, grid.first_column)}, leading_count


def _find_id_column(table: Table, grid: Grid, rows: list[int], role_columns: set[int], request: Request) -> int | None:
    header, name = table.header, request.options.sample_column

    def list_names(column: int) -> set[str]:
        cells = grid.get_column(column)
        return {cells[row] for row in rows}

    # With a sample sheet, the option may name a column of the sheet.
    if name and (not request.known_samples or find_heading(name, header) is not None):
        return require_column(name, header, "sample_column")
    if candidates := find_preferred(table.format.sample_ids, header):
        usable = (
            column for column in candidates if "" not in (names := list_names(column)) and 2 * len(names) > len(rows)
        )
        return next(usable, candidates[-1])
    if matches_pattern(SAMPLE_PATTERN, header[0]) and not request.known_samples:
        return 0

    headed_columns, scores = find_worded(SAMPLE_PATTERN, select_worded(header)), {}
    for column in dict.fromkeys([0, *find_id_candidates(grid), *headed_columns]):
        values = grid.values[rows, column]
        if (
            header[column] in request.kept_names
            or matches_pattern(CLASS_PATTERN, header[column])
            or not is_integer_valued(values)
        ):
            continue
        names, has_text, is_headed = list_names(column), bool((values == TEXT).any()), column in headed_columns
        if ((is_unique := len(names) == len(rows)) or column not in role_columns) and names != {""}:
            scores[column] = (
                sum(map(request.is_known_sample, names)),
                is_unique and (is_headed or (has_text and column == 0)),
                is_headed,
                is_unique and has_text and column < 3,
                column == 0 and (has_text or 2 * len(names) > len(rows)),
                is_unique and has_text,
            )
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and any(scores[best]) else None
