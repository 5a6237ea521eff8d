"""Read a wide table that has a column per sample."""

import re

import numpy as np

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells import TEXT, check_limits
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.numbers import is_integer_valued
from aimarkerfinder.io.readers.formats.base import PLAIN, Fields
from aimarkerfinder.io.readers.headings import (
    ANNOTATION_PATTERN,
    FEATURE_PATTERN,
    SUMMARY_PATTERN,
    VALUE_PATTERNS,
    find_matches,
    find_preferred,
    is_missing,
    match_heading,
    matches_pattern,
)
from aimarkerfinder.io.readers.names import find_heading, make_unique
from aimarkerfinder.io.readers.table.affixes import find_affix_pattern
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import (
    MAX_ANNOTATION_COUNT,
    MAX_ANNOTATION_LENGTH,
    Matrix,
    Request,
    add_field,
    describe_column,
    list_others,
    require_column,
    take_block,
)
from aimarkerfinder.io.readers.table.wide import (
    count_leading_columns,
    find_remarks,
    holds_words,
    is_row_index,
    read_rows_above,
)

# Rows that the user names for a role are sought among this many first rows here, and later among the features.
MAX_FIELD_ROW_COUNT = 200


def read_samples_in_columns(table: Table, grid: Grid, request: Request) -> Matrix:
    """Split the rows of `grid` into sample fields and features, and its columns into samples and annotations."""
    header, log = table.header, request.log
    id_column = _find_id_column(table, grid, request)
    names, fields = _find_sample_columns(table, grid, id_column, request)
    columns = list(names)
    check_limits(samples=len(columns), features=len(grid.lines))
    other_columns = [column for column in list_others(len(header), columns) if header[column]]
    log.leave_out(
        "columns that hold no sample's values", (header[column] for column in other_columns if column != id_column)
    )
    log.decide("feature names", describe_column(header[id_column]), setting="feature_column")

    id_cells = grid.first_column if id_column == 0 else grid.get_column(id_column)
    is_named_by_format = table.format is not PLAIN and not request.options.feature_column
    labels = table.format.name_features(header, grid, id_column) if is_named_by_format else id_cells
    # A program that decorates its headings writes no rows of classes, and may fill a feature's row with words.
    field_rows = set() if table.format.values else set(np.flatnonzero(grid.is_text_row).tolist())
    first_cells = grid.first_column[:MAX_FIELD_ROW_COUNT]
    field_rows.update(
        row for name in request.options.role_columns if (row := find_heading(name, first_cells)) is not None
    )
    fields = read_rows_above(table, columns, log) | fields
    for row in sorted(field_rows):
        add_field(
            fields, grid.first_column[row] or labels[row] or f"line {grid.lines[row]}", grid.get_row(row, columns)
        )
    empty_rows = [row for row, label in enumerate(labels) if not label and np.isnan(grid.values[row, columns]).all()]
    log.leave_out("lines with neither a name nor values", (str(grid.lines[row]) for row in empty_rows))
    rows = list_others(len(labels), [*field_rows, *empty_rows, *find_remarks(grid, request)])

    # If a format composed the ids, their column is an annotation too.
    has_own_ids = any(label == cell for label, cell in zip(labels, id_cells, strict=True)) or not labels
    other_columns = [column for column in other_columns if column != id_column or not has_own_ids]
    # `get_cell` refers to these, not to `grid`, whose values can then be freed.
    lines, texts, sample_ids = grid.lines, grid.texts, list(names.values())
    return Matrix(
        sample_ids=sample_ids,
        sample_locations=[f"column {column + 1}" for column in columns],
        sample_fields=fields,
        feature_ids=[labels[row] or _name_unlabelled_row(grid, row) for row in rows],
        feature_id_header=header[id_column] if has_own_ids else "feature",
        annotations=_read_annotations(table, grid, rows, other_columns, names),
        values=take_block(grid.values, rows, columns).T,
        get_cell=lambda sample, feature: (
            f"line {lines[rows[feature]]}",
            texts.get_cell(rows[feature], columns[sample]),
        ),
        format=table.format,
        is_single_sample=len(columns) == 1 or (bool(table.format.values) and not any(sample_ids)),
    )


def _find_id_column(table: Table, grid: Grid, request: Request) -> int:
    header = table.header
    if request.options.feature_column:
        return require_column(request.options.feature_column, header, "feature_column")
    first_values = grid.values[~grid.is_text_row, 0]
    if candidates := find_preferred(table.format.feature_ids, header):
        if len(candidates) == 1:
            return candidates[0]
        # A few rows without a name don't disqualify a column, and neither do rows without values.
        rows = [row for row in np.flatnonzero(~grid.is_text_row) if np.isfinite(grid.values[row, 1:]).any()]
        unnamed_counts = [sum(is_missing(cells[row]) for row in rows) for cells in map(grid.get_column, candidates)]
        return candidates[int(np.argmin(np.array(unnamed_counts) // max(2, len(rows) // 100)))]
    if is_integer_valued(first_values) and not np.isnan(first_values).all() and not is_row_index(first_values):
        if (first_values == TEXT).any() or not table.label_column:
            return 0
        return next(iter(find_matches(f"{FEATURE_PATTERN}|name", header[: table.label_column + 1])), 0)
    number_counts, text_counts = grid.count_cells(~grid.is_text_row)
    text_columns = np.flatnonzero((2 * text_counts > len(first_values)) & (number_counts == 0)).tolist()
    name_column = next(
        (column for column in text_columns if 2 * len(set(grid.get_column(column))) > len(grid.lines)), 0
    )
    # Features may be numbered, or named by their m/z.
    is_first_an_id = is_row_index(first_values) or matches_pattern(ANNOTATION_PATTERN, header[0])
    return 0 if is_first_an_id and name_column != 1 else name_column


def _find_sample_columns(table: Table, grid: Grid, id_column: int, request: Request) -> tuple[dict[int, str], Fields]:
    """Return the sample ids by column, and the fields that the headings hold besides."""
    header, found = table.header, table.format
    excluded = _find_annotation_columns(table, grid, id_column, request)
    candidates = [
        column
        for column, name in enumerate(header)
        if column != id_column and (column not in excluded or name in request.kept_names)
    ]
    blocks = [block for pattern in found.values if (block := _match_headings(header, candidates, pattern))[0]]
    if blocks:
        # A program writes zeros for a quantity that it was not asked to compute.
        return next(
            (block for block in blocks if any((grid.values[:, column] > 0).any() for column in block[0])), blocks[0]
        )
    if not candidates:
        raise InputError("no column holds measurements. Give a numeric column per sample, and a row per feature.")
    names = {column: header[column] for column in candidates}
    if len(names) == 1 and not request.is_known_sample(name := header[candidates[0]]):
        is_quantity = found.kind == "counts" or find_preferred((*VALUE_PATTERNS, ".*_Analysis"), [name])
        return {candidates[0]: "" if is_quantity else name}, {}
    if (
        found is PLAIN
        and request.known_samples
        and (pattern := find_affix_pattern(list(names.values()), request.known_samples))
    ):
        names = _match_headings(header, candidates, pattern)[0]
        column = min(names)
        request.log.decide("sample names", f"'{names[column]}' for '{header[column]}', and so on", "the sheet has them")
    return names, {}


def _match_headings(header: list[str], columns: list[int], pattern: str) -> tuple[dict[int, str], Fields]:
    groups = {
        column: {key: header[column][slice(*match.span(key))] for key in match.groupdict()}
        for column in columns
        if (match := match_heading(pattern, header[column]))
    }
    names = {
        column: "_".join(filter(None, (parts.pop("sample", ""), parts.pop("channel", ""))))
        for column, parts in groups.items()
    }
    fields = {key: [parts[key] for parts in groups.values()] for key in next(iter(groups.values()), {})}
    return names, {key: cells for key, cells in fields.items() if any(cells)}


def _find_annotation_columns(table: Table, grid: Grid, id_column: int, request: Request) -> set[int]:
    header, is_data = table.header, ~grid.is_text_row
    number_counts, text_counts = grid.count_cells(is_data)
    columns = set(find_matches(ANNOTATION_PATTERN, header))
    for row in np.flatnonzero(grid.is_text_row)[:1].tolist() if columns else ():
        # A sample may be named `RT` or `Chr`, and then has a class as the other samples do.
        cells = grid.get_row(row, range(len(header)))
        labels = {cell for column, cell in enumerate(cells) if column not in columns} - {""}
        columns = {column for column in columns if cells[column] not in labels}
    columns.update(
        column for column in np.flatnonzero(text_counts > number_counts).tolist() if holds_words(grid, column, is_data)
    )
    if not table.format.values:
        columns.update(column for column in range(min(3, len(header))) if is_row_index(grid.values[is_data, column]))
        # An empty column among the samples is one of them, unless a sheet lists the samples.
        first_sample = min(set(np.flatnonzero(number_counts).tolist()) - columns - {id_column}, default=0)
        empty_columns = np.flatnonzero(text_counts + number_counts == 0).tolist() if grid.lines else []
        columns.update(
            column for column in empty_columns if request.known_samples or column < first_sample or not header[column]
        )
    columns = {column for column in columns if not header[column] or not request.is_known_sample(header[column])}
    return columns.union(
        range(count_leading_columns(table)), table.format.find_annotation_columns(header, table.above, grid)
    )


def _name_unlabelled_row(grid: Grid, row: int) -> str:
    """Return the row's location, or its first cell if a spreadsheet's `Total` stands there."""
    first_cell = grid.first_column[row]
    return first_cell if matches_pattern(SUMMARY_PATTERN, first_cell) else f"line {grid.lines[row]}"


def _read_annotations(table: Table, grid: Grid, rows: list[int], columns: list[int], names: dict[int, str]) -> Fields:
    """Return the first annotation columns, and those that flag features. Other per-sample blocks are skipped."""
    header = table.header
    if decorated := [name for column, name in names.items() if name and name != header[column]]:
        per_sample_pattern = re.compile(f"(^|[ :._])({'|'.join(map(re.escape, decorated))})($|[ :._])")
        columns = [column for column in columns if not per_sample_pattern.search(header[column])]
    flag_columns = find_preferred([heading for heading, _ in table.format.flagged_features], header)
    # Scores for each run would displace the gene names that follow them.
    text_counts, first_count = grid.count_cells(np.ones(len(grid.lines), bool))[1], MAX_ANNOTATION_COUNT // 2
    ranked = columns[:first_count] + sorted(columns[first_count:], key=lambda column: not text_counts[column])
    columns = sorted({*ranked[:MAX_ANNOTATION_COUNT], *set(flag_columns).intersection(columns)})
    return {
        heading: [cells[row][:MAX_ANNOTATION_LENGTH] for row in rows]
        for heading, cells in zip(
            make_unique(header[column] for column in columns), map(grid.get_column, columns), strict=True
        )
    }
