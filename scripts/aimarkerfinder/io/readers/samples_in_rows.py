"""Read a wide table that has a row per sample."""

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.readers.fields import (
    BATCH_PATTERN,
    CLASS_PATTERN,
    LEADING_PATTERN,
    SAMPLE_PATTERN,
    SUBJECT_PATTERN,
    TECHNICAL_PATTERN,
    Fields,
    add_field,
)
from aimarkerfinder.io.readers.grid import Grid
from aimarkerfinder.io.readers.header import find_label_index
from aimarkerfinder.io.readers.layouts import PLAIN
from aimarkerfinder.io.readers.limits import check_limits
from aimarkerfinder.io.readers.matrix import KnownNames, Matrix, describe_column, take_block
from aimarkerfinder.io.readers.names import find_heading, normalize_sample_name
from aimarkerfinder.io.readers.numerals import NUMBER_LIKE_PATTERN, is_integer_valued
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.orientation import find_id_candidates
from aimarkerfinder.io.readers.patterns import find_matches, find_preferred, matches_pattern
from aimarkerfinder.io.readers.text import clean_text
from aimarkerfinder.io.readers.wide_table import (
    count_leading_annotations,
    count_trailing_remarks,
    is_row_index,
    read_rows_above,
    require_column,
)
from aimarkerfinder.utils.arrays import Float64Array

MAX_LABEL_COLUMN = 100


def read_samples_in_rows(grid: Grid, options: ReaderOptions, known: KnownNames, log: DecisionLog) -> Matrix:
    """Split the columns of `grid` into sample ids, sample fields and features."""
    header, layout = grid.header, grid.layout
    description_rows, label_column = _find_description_rows(grid)
    rows = [row for row in range(len(grid.rows) - count_trailing_remarks(grid, log)) if row not in description_rows]
    has_content = (grid.is_number.any(axis=1) | grid.is_text.any(axis=1)).tolist()
    rows = [row for row in rows if has_content[row] or grid.first_column[row]]
    check_limits(samples=len(rows))
    values = take_block(grid.values, rows, range(len(header)))

    kept_names = {clean_text(name) for name in (*options.keep, *known.features)}
    role_columns = {column for name in options.role_columns if (column := find_heading(name, header)) is not None}
    leading_count = count_leading_annotations(header, layout, label_column)
    id_column = _find_id_column(grid, rows, options, known, role_columns, kept_names)
    field_columns = role_columns | {column for column in range(leading_count) if header[column] not in kept_names}
    if layout.shape == "rows":
        # Olink's plate ids and QC warnings follow the assays, and have a name in a description row only.
        field_columns.update(column for column, heading in enumerate(header) if not heading)
        field_columns.update(_find_text_columns(grid, rows))
    else:
        field_columns |= _find_field_columns(grid, rows, values, {id_column, *field_columns}, kept_names)
    ignored_columns = {id_column, *find_matches(layout.annotations if layout.shape == "rows" else "", header)}
    ignored_columns.update(column for column in find_matches("^", header) if np.isnan(values[:, column]).all())
    field_columns -= ignored_columns
    feature_columns = sorted(set(range(len(header))).difference(ignored_columns, field_columns))

    fields = _read_fields(grid, rows, sorted(field_columns))
    sample_ids = [f"row {number}" for number in range(1, len(rows) + 1)]
    if id_column is not None:
        cells = grid.get_column(id_column)
        sample_ids = [cells[row] for row in rows]
        log.decide("reading", f"Sample names: {describe_column(header[id_column])}")
        if id_column in role_columns:
            add_field(fields, header[id_column], sample_ids)
    annotations = read_rows_above(grid, feature_columns, log)
    for row, label in description_rows.items():
        annotations[label] = grid.get_row(row, feature_columns)
    log.leave_out("rows that describe the features", annotations)
    sample_rows = [grid.rows[row] for row in rows]
    return Matrix(
        sample_ids=sample_ids,
        sample_locations=[f"line {row.line}" for row in sample_rows],
        sample_fields=fields,
        feature_ids=[header[column] or f"column {column + 1}" for column in feature_columns],
        feature_id_header="feature",
        annotations=annotations,
        values=take_block(values, range(len(rows)), feature_columns),
        get_cell=lambda sample, feature: sample_rows[sample].locate_cell(feature_columns[feature]),
        layout=layout,
    )


def _find_description_rows(grid: Grid) -> tuple[dict[int, str], int | None]:
    """Return the labels of the rows that describe features, by row; and the column of the labels, if it is shared."""
    labels: dict[int, str] = {}
    label_column = grid.label_column
    first_filled = [find_label_index(row.get_first_cells(MAX_LABEL_COLUMN)) for row in grid.rows]
    min_first_filled = min(first_filled)
    for row, column in enumerate(first_filled):
        # A row of a description block is empty up to a label, in a column where the samples' fields end.
        is_indented = column > min_first_filled + 1 and column == first_filled[0] and grid.is_text[row, column]
        if not is_indented and not (grid.is_text_row[row] and not grid.is_text_row.all()):
            break
        label_column = column if is_indented else label_column
        labels[row] = grid.get_row(row, [column if is_indented else 0])[0] or f"line {grid.rows[row].line}"
    if grid.layout.annotation_rows:
        first_cells = grid.first_column
        labels |= {row: first_cells[row] for row in find_matches(grid.layout.annotation_rows, first_cells)}
    return labels, label_column


def _read_fields(grid: Grid, rows: list[int], columns: list[int]) -> Fields:
    fields: Fields = {}
    rows_above = [row.cells for row in grid.above] if grid.layout.shape == "rows" else []
    for column, cells in zip(columns, grid.get_columns(columns), strict=True):
        heading = grid.header[column]
        if not heading:
            names_above = (clean_text(above[column]) for above in rows_above[::-1] if column < len(above))
            heading = next(filter(None, names_above), f"column {column + 1}")
        add_field(fields, heading, [cells[row] for row in rows])
    return fields


def _find_id_column(
    grid: Grid, rows: list[int], options: ReaderOptions, known: KnownNames, role_columns: set[int], kept_names: set[str]
) -> int | None:
    header = grid.header
    # With a sample sheet, the option may name a column of the sheet.
    if options.sample_column and (not known.samples or find_heading(options.sample_column, header) is not None):
        return require_column(options.sample_column, header, "sample_column")
    if grid.layout is not PLAIN and (candidates := find_preferred(grid.layout.sample_ids, header)):
        for column, cells in zip(candidates, grid.get_columns(candidates), strict=True):
            names = [cells[row] for row in rows]
            if all(names) and 2 * len(set(names)) > len(names):
                return column
        return candidates[-1]
    if matches_pattern(SAMPLE_PATTERN, header[0]) and not known.samples:
        return 0

    headed_columns = find_matches(SAMPLE_PATTERN, header)
    candidates = [
        column
        for column in dict.fromkeys(find_id_candidates(grid) + headed_columns)
        if header[column] not in kept_names
        and not matches_pattern(CLASS_PATTERN, header[column])
        and is_integer_valued(grid.values[rows, column])
    ]
    scores = {}
    for column, cells in zip(candidates, grid.get_columns(candidates), strict=True):
        distinct_names = {cells[row] for row in rows}
        is_unique, is_headed = len(distinct_names) == len(rows), column in headed_columns
        has_text = bool(grid.is_text[rows, column].any())
        if is_unique or column not in role_columns:
            scores[column] = (
                len(set(map(normalize_sample_name, distinct_names)).intersection(known.samples))
                if known.samples
                else 0,
                is_unique and (is_headed or (has_text and column == 0)),
                is_headed,
                is_unique and has_text and column < 3,
                column == 0,
            )
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and any(scores[best]) else None


def _find_field_columns(
    grid: Grid, rows: list[int], values: Float64Array, used_columns: set[int | None], kept_names: set[str]
) -> set[int]:
    """Return the columns that hold no measurements. `values` has the shape (len(rows), n_columns)."""
    header, leading = grid.header, dict[str, int]()
    for column, heading in enumerate(header):
        is_coded = ":" in heading or is_integer_valued(values[:, column])
        is_available = heading.casefold() not in leading and (
            heading not in kept_names or heading in header[column + 1 :]
        )
        if is_coded and is_available and matches_pattern(LEADING_PATTERN, heading):
            leading[heading.casefold()] = column
        elif column not in used_columns:
            break
    inferred = {
        column
        for column in find_matches(f"{CLASS_PATTERN}|{SUBJECT_PATTERN}|{BATCH_PATTERN}|{TECHNICAL_PATTERN}", header)
        if is_integer_valued(values[:, column]) and header[column].casefold() not in leading
    }
    lowest, highest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    could_be_index = np.isin(lowest, (0, 1)) & (highest == lowest + (~np.isnan(values)).sum(axis=0) - 1)
    inferred.update(column for column in np.flatnonzero(could_be_index).tolist() if is_row_index(values[:, column]))
    inferred.update(_find_text_columns(grid, rows))
    return set(leading.values()) | {column for column in inferred if header[column] not in kept_names}


def _find_text_columns(grid: Grid, rows: list[int]) -> list[int]:
    """Return the columns that hold only words. Numbers in an unknown notation stay features, and are reported."""
    columns = np.flatnonzero(grid.is_text[rows].any(axis=0) & ~grid.is_number[rows].any(axis=0)).tolist()
    return [
        column
        for column, cells in zip(columns, grid.get_columns(columns), strict=True)
        if not all(NUMBER_LIKE_PATTERN.fullmatch(cells[row]) for row in rows if grid.is_text[row, column])
    ]
