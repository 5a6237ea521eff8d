"""Read one file of any supported format as a `Matrix`."""

import itertools
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.exclusions import drop_non_features, find_control_types
from aimarkerfinder.io.readers.fields import SAMPLE_PATTERN
from aimarkerfinder.io.readers.grid import build_grid, find_worksheet, read_worksheets, skip_blank_rows
from aimarkerfinder.io.readers.header import find_header
from aimarkerfinder.io.readers.layouts import PLAIN
from aimarkerfinder.io.readers.limits import MAX_NAME_LENGTH, check_name_length
from aimarkerfinder.io.readers.long_columns import find_long_columns
from aimarkerfinder.io.readers.long_table import read_long_table
from aimarkerfinder.io.readers.matrix import KnownNames, Matrix
from aimarkerfinder.io.readers.names import find_heading, make_unique, normalize_sample_name
from aimarkerfinder.io.readers.numerals import NumberParser
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.orientation import has_samples_in_columns
from aimarkerfinder.io.readers.patterns import find_matches, find_preferred, matches_pattern
from aimarkerfinder.io.readers.programs import LAYOUTS
from aimarkerfinder.io.readers.samples_in_columns import read_samples_in_columns
from aimarkerfinder.io.readers.samples_in_rows import read_samples_in_rows
from aimarkerfinder.io.readers.summaries import drop_summaries
from aimarkerfinder.io.readers.text import Row, TextRows, clean_text
from aimarkerfinder.io.readers.value_conventions import fill_above_range, infer_scale, require_unambiguous_points
from aimarkerfinder.utils.formatting import format_names

# A worksheet is the table if it has this many times the numbers of any other.
MIN_NUMBER_COUNT_RATIO = 4
LONG_PREVIEW_ROW_COUNT = 5000
VALUE_WORKSHEETS = [pattern for layout in LAYOUTS for pattern in layout.worksheets]


def read_matrix(
    path: Path,
    options: ReaderOptions,
    known_samples: Collection[str],
    required_features: Collection[str],
    log: DecisionLog,
) -> tuple[Matrix, dict[str, Iterable[Row]]]:
    """Read the measurements in `path`.

    Parameters
    ----------
    path
        A text file, gzipped or not, or a workbook.
    options
        What the user states about the file.
    known_samples
        The cells of the sample sheets, after `normalize_sample_name`.
    required_features
        Names that must be read as features.
    log
        Receives the decisions, and the names that are left out.

    Returns
    -------
    matrix
        With unique feature ids.
    other_worksheets
        The rows of the workbook's other worksheets, which may describe the samples or the features.
    """
    worksheets = read_worksheets(path)
    rows = worksheets.pop(_choose_worksheet(worksheets, options.worksheet, log))
    known = KnownNames(known_samples, required_features)
    matrix = _read_rows(rows, options, known, log)
    if isinstance(rows, TextRows) and not options.decimal:
        require_unambiguous_points(matrix, rows.delimiter)
    if matrix.layout.control_samples:
        fill_above_range(matrix, log)

    kept_names = {clean_text(name) for name in (*options.keep, *required_features)}
    matrix = drop_non_features(_limit_name_lengths(matrix), options.rank, kept_names, log)
    matrix = drop_summaries(matrix, known_samples, kept_names, log)
    matrix = replace(
        infer_scale(matrix, options.zeros, log),
        feature_ids=make_unique(matrix.feature_ids),
        sample_ids=[path.stem] if matrix.is_single_sample else matrix.sample_ids,
        control_types=find_control_types(matrix.layout, matrix.sample_ids, matrix.sample_fields),
    )
    value_worksheets = "|".join(matrix.layout.worksheets)
    others = {name: rows for name, rows in worksheets.items() if not matches_pattern(value_worksheets, name)}
    return _choose_sample_ids(matrix, options.sample_column, known_samples, log), others


def _choose_worksheet(worksheets: dict[str, Iterable[Row]], requested_name: str | None, log: DecisionLog) -> str:
    names = list(worksheets)
    if requested_name:
        name = find_worksheet(requested_name, names, "worksheet")
    elif len(names) == 1:
        name = names[0]
    elif preferred := find_preferred(VALUE_WORKSHEETS, names):
        name = names[preferred[0]]
    else:
        parser = NumberParser([])
        counts = {
            name: sum(np.isfinite(parser.parse_row(row.packed)).sum() for row in rows)
            for name, rows in worksheets.items()
        }
        name = max(counts, key=counts.__getitem__)
        rivals = [other for other, count in counts.items() if count * MIN_NUMBER_COUNT_RATIO > counts[name]]
        if len(rivals) > 1:
            raise InputError(
                f"the table could be in the worksheets {format_names(rivals)}. Choose one ({mark_option('worksheet')})."
            )
    if len(names) > 1:
        log.decide("reading", f"Worksheet: '{name}', of {format_names(names)}")
    return name


def _read_rows(all_rows: Iterable[Row], options: ReaderOptions, known: KnownNames, log: DecisionLog) -> Matrix:
    """Read the table in the shape that its first rows show."""
    rows = skip_blank_rows(all_rows)
    preview = list(itertools.islice(rows, LONG_PREVIEW_ROW_COUNT))
    if preview:
        header = find_header(preview)
        headings, body = header.headings, preview[header.end :]
        if header.layout.shape == "long" or header.layout is PLAIN:
            headings = [""] * any(row.cell_count == len(headings) + 1 for row in body[:1]) + headings
        is_complete = len(preview) < LONG_PREVIEW_ROW_COUNT
        if keys := find_long_columns(headings, header.layout, body, is_complete, options, known):
            log.decide("layout", f"{header.layout.name}, with a row per sample and feature")
            return read_long_table(headings, header.layout, keys, itertools.chain(body, rows), options, log)
    grid = build_grid(itertools.chain(preview, rows), options.decimal)
    is_in_columns = has_samples_in_columns(grid, options, known)
    log.decide("layout", f"{grid.layout.name}, with the samples in {'columns' if is_in_columns else 'rows'}")
    return (read_samples_in_columns if is_in_columns else read_samples_in_rows)(grid, options, known, log)


def _limit_name_lengths(matrix: Matrix) -> Matrix:
    """Refuse an overlong id. A protein group keeps the accessions that fit, and free text is truncated."""
    feature_ids = [
        name[: name.rfind(";", 0, MAX_NAME_LENGTH)]
        if len(name) > MAX_NAME_LENGTH and ";" in name[1:MAX_NAME_LENGTH]
        else name
        for name in matrix.feature_ids
    ]
    check_name_length(
        max((*feature_ids, *matrix.sample_ids, *matrix.sample_fields, *matrix.annotations), key=len, default="")
    )
    fields, annotations = (
        {heading: [cell[:MAX_NAME_LENGTH] for cell in cells] for heading, cells in columns.items()}
        for columns in (matrix.sample_fields, matrix.annotations)
    )
    return replace(matrix, feature_ids=feature_ids, sample_fields=fields, annotations=annotations)


def _choose_sample_ids(
    matrix: Matrix, requested_heading: str | None, known_samples: Collection[str], log: DecisionLog
) -> Matrix:
    """Name the samples by another of a program's id fields, if the user names it or the sheet uses it."""
    fields = matrix.sample_fields
    unique_fields = [heading for heading, cells in fields.items() if len(set(cells)) == len(cells) > 1]
    if requested_heading and (index := find_heading(requested_heading, unique_fields)) is not None:
        heading = unique_fields[index]
    elif known_samples and matrix.layout.name != PLAIN.name:
        # Other integers, such as the injection order, would match a sheet's numbers by chance.
        id_indices = find_matches("|".join((SAMPLE_PATTERN, *matrix.layout.sample_ids)), unique_fields)
        candidates = {"": matrix.sample_ids} | {
            heading: fields[heading]
            for index, heading in enumerate(unique_fields)
            if index in id_indices or not any(map(str.isdecimal, fields[heading]))
        }
        heading = max(
            candidates, key=lambda key: sum(normalize_sample_name(cell) in known_samples for cell in candidates[key])
        )
    else:
        heading = ""
    if not heading:
        return matrix
    log.decide("reading", f"Sample names: '{heading}'")
    return replace(matrix, sample_ids=fields[heading])
