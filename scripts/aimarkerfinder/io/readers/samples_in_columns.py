"""Read a wide table that has a column per sample."""

import re

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.readers.fields import (
    BATCH_PATTERN,
    CLASS_PATTERN,
    LEADING_PATTERN,
    SUBJECT_PATTERN,
    TECHNICAL_PATTERN,
    Fields,
    add_field,
)
from aimarkerfinder.io.readers.grid import Grid
from aimarkerfinder.io.readers.layouts import ANNOTATION_PATTERN, FEATURE_PATTERN
from aimarkerfinder.io.readers.limits import check_limits
from aimarkerfinder.io.readers.matrix import (
    MAX_ANNOTATION_COUNT,
    MAX_ANNOTATION_LENGTH,
    KnownNames,
    Matrix,
    describe_column,
    take_block,
)
from aimarkerfinder.io.readers.names import find_heading, make_unique
from aimarkerfinder.io.readers.numerals import is_integer_valued
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.patterns import find_matches, find_preferred, matches_pattern
from aimarkerfinder.io.readers.programs import GALAXY_FEATURE_COUNTS
from aimarkerfinder.io.readers.sample_columns import SampleColumns, find_sample_columns
from aimarkerfinder.io.readers.summaries import SUMMARY_PATTERN
from aimarkerfinder.io.readers.text import clean_text
from aimarkerfinder.io.readers.wide_table import count_trailing_remarks, is_row_index, read_rows_above, require_column

UNNAMED_CELLS = frozenset({"", "null", "na", "unknown"})
FIELD_LABEL_PATTERN = f"{CLASS_PATTERN}|{SUBJECT_PATTERN}|{BATCH_PATTERN}|{TECHNICAL_PATTERN}|{LEADING_PATTERN}"
# The heading of the only value column names the quantity, not the sample.
QUANTITY_PATTERN = r"(raw|read|gene)?[ _.]?counts?|reads|tpm|fpkm|value|(relative.)?abundance"


def read_samples_in_columns(grid: Grid, options: ReaderOptions, known: KnownNames, log: DecisionLog) -> Matrix:
    """Split the rows of `grid` into sample fields and features, and its columns into samples and annotations."""
    header, layout = grid.header, grid.layout
    kept_names = {clean_text(name) for name in (*options.keep, *known.features)}
    id_column = _find_id_column(grid, options)
    samples = find_sample_columns(grid, id_column, known.samples, kept_names, log)
    columns = list(samples.names)
    check_limits(samples=len(columns), features=len(grid.rows))
    other_columns = [
        column
        for column, heading in enumerate(header)
        if heading and column not in samples.names and column != id_column
    ]
    log.leave_out("columns that hold no sample's values", (header[column] for column in other_columns))

    labels = grid.get_column(id_column)
    first_cells = grid.first_column
    field_rows = _find_field_rows(grid, first_cells, columns, options, kept_names)
    fields = read_rows_above(grid, columns, log) | samples.fields
    for row in sorted(field_rows):
        add_field(fields, first_cells[row] or labels[row] or f"line {grid.rows[row].line}", grid.get_row(row, columns))
    for name, cells in grid.directives.items():
        if name not in ("", "Type", "Description"):
            add_field(fields, name, [cells[column] for column in columns])
    for name, cells_by_heading in grid.section.sample_fields.items():
        add_field(fields, name, [cells_by_heading.get(header[column], "") for column in columns])

    id_heading = header[id_column]
    id_parts = [] if options.feature_column else find_preferred(layout.feature_id_parts, header)
    if id_parts and (id_column in id_parts or not all(labels)):
        labels = _compose_ids(grid, [""] * len(labels) if id_column in id_parts else labels)
        if id_column in id_parts:
            id_heading, other_columns = "feature", [id_column, *other_columns]
    log.decide("reading", f"Feature names: {describe_column(header[id_column])}")
    rows = _find_feature_rows(grid, field_rows, labels, columns, kept_names, log)
    if header[0] == "Geneid" and len(header) == 2:
        layout = GALAXY_FEATURE_COUNTS
    is_count_file = layout.kind == "counts"
    # `get_cell` refers to these, not to `grid`, whose arrays can then be freed.
    feature_rows = [grid.rows[row] for row in rows]
    return Matrix(
        sample_ids=list(samples.names.values()),
        sample_locations=[f"column {column + 1}" for column in columns],
        sample_fields=fields,
        feature_ids=[labels[row] or _name_unlabelled_row(grid, row) for row in rows],
        feature_id_header=id_heading,
        annotations=_read_annotations(grid, rows, other_columns, samples),
        values=take_block(grid.values, rows, columns).T,
        get_cell=lambda sample, feature: feature_rows[feature].locate_cell(columns[sample]),
        layout=layout,
        is_single_sample=len(columns) == 1 and (is_count_file or matches_pattern(QUANTITY_PATTERN, header[columns[0]])),
    )


def _find_id_column(grid: Grid, options: ReaderOptions) -> int:
    header = grid.header
    if options.feature_column:
        return require_column(options.feature_column, header, "feature_column")
    data_rows = np.flatnonzero(~grid.is_text_row & grid.is_number[:, 1:].any(axis=1))
    if candidates := find_preferred(grid.layout.feature_ids, header):
        unnamed_counts = [
            sum(cells[row].casefold() in UNNAMED_CELLS for row in data_rows) for cells in grid.get_columns(candidates)
        ]
        # A few rows without a name don't disqualify a column.
        return candidates[int(np.argmin(np.array(unnamed_counts) // max(2, len(data_rows) // 100)))]
    if grid.layout.feature_id_parts and (candidates := find_matches(grid.layout.feature_id_parts[0], header)):
        return candidates[0]
    first_values = grid.values[data_rows, 0]
    if is_integer_valued(first_values) and not np.isnan(first_values).all() and not is_row_index(first_values):
        if grid.is_text[data_rows, 0].any() or not grid.label_column:
            return 0
        return next(iter(find_matches(f"{FEATURE_PATTERN}|name", header[: grid.label_column + 1])), 0)
    text_columns = np.flatnonzero(grid.is_text[data_rows].all(axis=0)).tolist()
    name_columns = [
        column
        for column, cells in zip(text_columns, grid.get_columns(text_columns), strict=True)
        if 2 * len(set(cells)) > len(cells)
    ]
    # Features may be numbered, or named by their m/z.
    if is_row_index(first_values) or matches_pattern(ANNOTATION_PATTERN, header[0]):
        return 1 if name_columns[:1] == [1] else 0
    return name_columns[0] if name_columns else 0


def _name_unlabelled_row(grid: Grid, row: int) -> str:
    """Return the row's location, or its first cell if a spreadsheet's `Total` stands there."""
    first_cell = grid.first_column[row]
    return first_cell if matches_pattern(SUMMARY_PATTERN, first_cell) else f"line {grid.rows[row].line}"


def _compose_ids(grid: Grid, labels: list[str]) -> list[str]:
    """Name each row without a label by its m/z and retention time, as in `150.0583@3.21`."""
    matches = (find_matches(pattern, grid.header) for pattern in grid.layout.feature_id_parts)
    parts = grid.values[:, [columns[0] for columns in matches if columns]].tolist()
    return [
        label or "@".join(f"{number:.{digits}f}" for number, digits in zip(numbers, (4, 2), strict=False))
        for label, numbers in zip(labels, parts, strict=True)
    ]


def _find_field_rows(
    grid: Grid, first_cells: list[str], columns: list[int], options: ReaderOptions, kept_names: set[str]
) -> set[int]:
    """Return the rows that describe the samples."""
    # A program that decorates its headings writes no such rows, and may fill a feature's row with words.
    rows = set() if grid.layout.sample_headings else set(np.flatnonzero(grid.is_text_row).tolist())
    rows.update(row for name in options.role_columns if (row := find_heading(name, first_cells)) is not None)
    for row, label in enumerate(first_cells):
        # A feature may be called `class` too, so only the rows before the first feature count.
        is_coded = matches_pattern(FIELD_LABEL_PATTERN, label) and is_integer_valued(grid.values[row, columns])
        if row not in rows and (not is_coded or label in kept_names):
            break
        rows.add(row)
    return rows


def _find_feature_rows(
    grid: Grid, field_rows: set[int], labels: list[str], columns: list[int], kept_names: set[str], log: DecisionLog
) -> list[int]:
    remark_count = 0 if labels[-1] in kept_names else count_trailing_remarks(grid, log)
    rows = []
    for row, label in enumerate(labels[: len(labels) - remark_count]):
        if row in field_rows:
            continue
        is_optional = not label or (grid.layout.lists_unmeasured and label not in kept_names)
        if not is_optional or not np.isnan(grid.values[row, columns]).all():
            rows.append(row)
        elif label:
            log.leave_out("features without values", [label])
        else:
            log.leave_out("lines with neither a name nor values", [str(grid.rows[row].line)])
    return rows


def _read_annotations(grid: Grid, rows: list[int], columns: list[int], samples: SampleColumns) -> Fields:
    """Return the first annotation columns, and those that flag features. Other per-sample blocks are skipped."""
    header = grid.header
    if samples.has_decorated_headings:
        names = "|".join(map(re.escape, samples.names.values()))
        per_sample_pattern = re.compile(f"(^|[ :._])({names})($|[ :._])")
        columns = [column for column in columns if not per_sample_pattern.search(header[column])]
    flag_columns = find_preferred([heading for heading, _ in grid.layout.excluded_features], header)
    # Scores for each run would displace the gene names that follow them.
    ranked = [
        column
        for index, column in enumerate(columns)
        if 2 * index < MAX_ANNOTATION_COUNT or grid.is_text[:, column].any()
    ]
    ranked = list(dict.fromkeys(ranked + columns))
    columns = sorted({*ranked[:MAX_ANNOTATION_COUNT], *set(flag_columns).intersection(columns)})
    return {
        heading: [cells[row][:MAX_ANNOTATION_LENGTH] for row in rows]
        for heading, cells in zip(
            make_unique(header[column] for column in columns), grid.get_columns(columns), strict=True
        )
    }
