"""Read one file of any supported format, or a table in memory, as a `Matrix`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.files import find_worksheet, read_worksheets
from aimarkerfinder.io.readers.cells.limits import MAX_NAME_LENGTH, check_limits, check_name_length
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.rows import TableSource, Worksheet, clean_text, format_column
from aimarkerfinder.io.readers.cells.text import open_content
from aimarkerfinder.io.readers.formats.base import PLAIN, UNASSIGNED_REASON, Container
from aimarkerfinder.io.readers.formats.registry import collect_entries
from aimarkerfinder.io.readers.headings import SAMPLE_PATTERN, find_matches, match_pattern
from aimarkerfinder.io.readers.names import find_headings, make_unique
from aimarkerfinder.io.readers.options import RANKS
from aimarkerfinder.io.readers.table.conventions import apply_conventions
from aimarkerfinder.io.readers.table.descriptors import move_descriptors
from aimarkerfinder.io.readers.table.header import find_table
from aimarkerfinder.io.readers.table.long_columns import find_long_columns
from aimarkerfinder.io.readers.table.matrix import MAX_ANNOTATION_COUNT, MAX_ANNOTATION_LENGTH, Matrix, Request
from aimarkerfinder.io.readers.table.orientation import has_samples_in_columns
from aimarkerfinder.io.readers.table.samples_in_columns import read_samples_in_columns
from aimarkerfinder.io.readers.table.samples_in_rows import read_samples_in_rows
from aimarkerfinder.io.readers.table.summaries import find_group_summaries, find_summaries
from aimarkerfinder.io.readers.table.wide import parse_table
from aimarkerfinder.utils.formatting import format_names

# A worksheet is the table if it has this many times the numbers of any other.
MIN_NUMBER_COUNT_RATIO = 4
SUMMARY_REASON = "totals, means and other summaries"
FLAG_REASON = "features flagged as contaminants, decoys or controls"
# Rows that count what a program could not assign to any feature. This pattern is case-sensitive.
UNASSIGNED_PATTERN = re.compile(
    r"(READS_)?UN(MAPPED|CLASSIFIED|INTEGRATED|GROUPED)(\|.*)?|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)


def read_matrix(source: TableSource, request: Request) -> tuple[Matrix, dict[str, Worksheet]]:
    """Return the measurements in `source`, with unique feature ids, and the other worksheets of a workbook."""
    options, log, worksheets, delimiter = request.options, request.log, {}, ""
    if matrix := _read_container(source, request):
        shape = "the samples in rows"
    else:
        worksheets = read_worksheets(source, options.memory_limit)
        worksheet = worksheets.pop(_choose_worksheet(worksheets, options.worksheet, log))
        (matrix, shape), delimiter = _read_worksheet(worksheet, request), worksheet.delimiter
    log.decide("layout", f"{matrix.format.name}, with {shape}", setting="samples_in")
    matrix = _drop_summary_samples(_limit_name_lengths(matrix), request)
    matrix = move_descriptors(matrix, shape.endswith("columns"), request)
    matrix = _drop_non_features(matrix, request)
    annotations = list(matrix.annotations.items())[:MAX_ANNOTATION_COUNT]
    return replace(
        matrix,
        sample_ids=_choose_sample_ids(matrix, request),
        sample_fields=matrix.format.clean_fields(matrix.sample_fields),
        feature_ids=make_unique(matrix.feature_ids),
        annotations={heading: [cell[:MAX_ANNOTATION_LENGTH] for cell in cells] for heading, cells in annotations},
        format=apply_conventions(matrix, delimiter, request),
    ), {name: rows for name, rows in worksheets.items() if not find_matches(matrix.format.worksheets, [name])}


def harmonize_matrices(matrices: Sequence[Matrix], request: Request) -> list[Matrix]:
    """Choose one quantity, such as STAR's strand, and one taxonomic rank for all files."""
    options = request.options
    log = request.log
    all_ranks = [matrix.format.get_ranks(matrix.feature_ids) for matrix in matrices]
    present, harmonized, dropped = set[str]().union(*all_ranks), list[Matrix](), dict[str, None]()
    if options.rank and options.rank not in present:
        remedy = f"Choose another, or none ({mark_option('rank')})."
        raise InputError(f"there is no clade of the rank '{options.rank}'. {remedy}")
    # Strains are used only on request.
    if rank := next((rank for rank in (options.rank, *RANKS[-2::-1]) if rank in present), None):
        log.decide("rank", rank, setting="rank")
    if several := [matrix for matrix in matrices if matrix.is_single_sample and len(matrix.sample_ids) > 1]:
        column = several[0].format.choose_quantity(np.array([np.nansum(other.values, axis=1) for other in several]))
        log.decide("values", f"{several[0].sample_locations[column]} of each file", "it fits the reads of all files")
    for matrix, ranks in zip(matrices, all_ranks, strict=True):
        names, quantities = matrix.feature_ids, range(len(matrix.sample_ids) if matrix.is_single_sample else 0)
        others = [
            i for i, other in enumerate(ranks if rank else ()) if other != rank and names[i] not in request.kept_names
        ]
        dropped.update(dict.fromkeys(names[index] for index in others))
        harmonized.append(matrix.drop(set(quantities) - {column} if len(quantities) > 1 else (), others))
    log.leave_out("clades of other ranks", dropped)
    return harmonized


def _choose_worksheet(worksheets: dict[str, Worksheet], requested_name: str | None, log: DecisionLog) -> str:
    names = list(worksheets)
    if requested_name:
        name, evidence = find_worksheet(requested_name, names, "worksheet"), "as requested"
    elif len(names) == 1:
        return names[0]
    elif preferred := find_matches([key for entry in collect_entries("FORMATS") for key in entry.worksheets], names):
        name, evidence = names[preferred[0]], "the program keeps its values there"
    else:
        parse = NumberParser([]).parse_cells
        counts = {name: sum(np.isfinite(parse([text])).sum() for _, text in worksheets[name].rows) for name in names}
        name, evidence = max(counts, key=counts.__getitem__), "it has by far the most numbers"
        if len(rivals := [other for other in names if counts[other] * MIN_NUMBER_COUNT_RATIO > counts[name]]) > 1:
            text = f"Which of the worksheets {format_names(rivals)} has the measurements?"
            log.ask_now("worksheet", f"{text} Name it in {mark_option('worksheet')}.", "worksheet")
    if len(names) > 1:
        log.decide("worksheet", f"'{name}', of {format_names(names)}", evidence, "worksheet")
    return name


def _read_worksheet(worksheet: Worksheet, request: Request) -> tuple[Matrix, str]:
    """Return the matrix, and its shape in words."""
    if keys := find_long_columns(table := find_table(worksheet.rows), request):
        # This imports Arrow, which a small wide table doesn't need.
        from aimarkerfinder.io.readers.table.long import read_long_table

        return read_long_table(table, keys, request), "a row per sample and feature"
    if has_samples_in_columns(table, grid := parse_table(table, request), request):
        return read_samples_in_columns(table, grid, request), "the samples in columns"
    return read_samples_in_rows(table, grid, request), "the samples in rows"


def _read_container(source: TableSource, request: Request) -> Matrix | None:
    """Return the content of `source` if a container's reader recognizes it, given its first bytes."""
    head = b""
    if isinstance(source, Path):
        with open_content(source) as stream:
            head = stream.read(4096)
    results = (read(source, head, request.options, request.log) for read in collect_entries("CONTAINER_READERS"))
    container: Container | None = next(filter(None, results), None)
    if container is None:
        return None
    tables = container.samples, container.features.iloc[:, :MAX_ANNOTATION_COUNT]
    check_limits(samples=len(tables[0]), features=len(tables[1]))
    fields = [{clean_text(str(name)): format_column(cells) for name, cells in table.items()} for table in tables]
    for values in container.values:
        values[np.isinf(values)] = TEXT
    return Matrix(
        sample_ids=format_column(tables[0].index.to_series()),
        sample_locations=[f"row {row + 1}" for row in range(len(tables[0]))],
        sample_fields=fields[0],
        feature_ids=format_column(tables[1].index.to_series()),
        annotations=fields[1],
        values=container.values,
        get_cell=lambda sample, _: (f"row {sample + 1}", ""),
        format=container.format,
    )


def _limit_name_lengths(matrix: Matrix) -> Matrix:
    """Refuse an overlong id. A protein group keeps the accessions that fit, and free text is truncated."""
    limit = MAX_NAME_LENGTH
    ids = [name if len(name) <= limit else name[:limit].rpartition(";")[0] or name for name in matrix.feature_ids]
    check_name_length(max((*ids, *matrix.sample_ids, *matrix.sample_fields, *matrix.annotations), key=len, default=""))
    fields = {heading: [cell[:limit] for cell in cells] for heading, cells in matrix.sample_fields.items()}
    return replace(matrix, feature_ids=ids, sample_fields=fields)


def _drop_summary_samples(matrix: Matrix, request: Request) -> Matrix:
    names = matrix.sample_ids
    found = (
        () if matrix.is_single_sample else find_summaries(matrix.values, names) | find_group_summaries(matrix, request)
    )
    rows = sorted(
        row for row in found if names[row] not in request.kept_names and not request.is_known_sample(names[row])
    )
    request.log.leave_out(SUMMARY_REASON, (names[row] for row in rows if len(rows) < len(names)))
    return matrix.drop(rows) if len(rows) < len(names) else matrix


def _drop_non_features(matrix: Matrix, request: Request) -> Matrix:
    """Leave out unassigned counts, flagged features, and rows that repeat the values of others."""
    names, found = matrix.feature_ids, matrix.format
    reasons = found.find_aggregates(names, matrix.values)
    for heading_pattern, cell_pattern in found.flagged_features:
        for heading, cells in ((matrix.feature_id_header, names), *matrix.annotations.items()):
            if match_pattern(heading_pattern, heading):
                reasons |= dict.fromkeys(find_matches(cell_pattern, cells), FLAG_REASON)
    reasons |= {i: UNASSIGNED_REASON for i, match in enumerate(map(UNASSIGNED_PATTERN.fullmatch, names)) if match}
    if not found.absent_is_zero and len(summaries := find_summaries(matrix.values.T, names)) < len(names):
        reasons = dict.fromkeys(summaries, SUMMARY_REASON) | reasons
    for index in (indices := [index for index in sorted(reasons) if names[index] not in request.kept_names]):
        request.log.leave_out(reasons[index], [names[index]])
    return matrix.drop(features=indices)


def _choose_sample_ids(matrix: Matrix, request: Request) -> list[str]:
    """Name the samples by another of a program's id fields, if the user names it or the sheet uses it."""
    fields = {heading: cells for heading, cells in matrix.sample_fields.items() if len(set(cells)) == len(cells) > 1}
    heading = next((list(fields)[index] for index in find_headings([request.options.sample_column], [*fields])), "")
    if not heading and request.known_samples and matrix.format is not PLAIN:
        # Other integers, such as the injection order, would match a sheet's numbers by chance.
        pattern = "|".join((SAMPLE_PATTERN, *matrix.format.sample_ids))
        keys = [key for key in fields if match_pattern(pattern, key) or not any(map(str.isdecimal, fields[key]))]
        heading = max(
            ["", *keys], key=lambda key: sum(map(request.is_known_sample, fields.get(key, matrix.sample_ids)))
        )
    if heading:
        request.log.decide("sample names", f"'{heading}'", setting="sample_column")
    return fields.get(heading, matrix.sample_ids)
