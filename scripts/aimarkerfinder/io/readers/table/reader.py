"""Read one file of any supported format, or a table in memory, as a `Matrix`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells import (
    MAX_NAME_LENGTH,
    TableSource,
    Worksheet,
    check_limits,
    check_name_length,
    clean_text,
    find_worksheet,
    read_worksheets,
)
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.worksheet import format_column
from aimarkerfinder.io.readers.formats.base import PLAIN, UNASSIGNED_REASON, Container
from aimarkerfinder.io.readers.formats.registry import find_container, list_formats
from aimarkerfinder.io.readers.headings import SAMPLE_PATTERN, find_matches, find_preferred, matches_pattern
from aimarkerfinder.io.readers.names import find_heading, make_unique
from aimarkerfinder.io.readers.options import RANKS, ReaderOptions
from aimarkerfinder.io.readers.table.conventions import apply_conventions
from aimarkerfinder.io.readers.table.descriptors import move_descriptors
from aimarkerfinder.io.readers.table.header import find_table
from aimarkerfinder.io.readers.table.long_columns import find_long_columns
from aimarkerfinder.io.readers.table.matrix import MAX_ANNOTATION_COUNT, Matrix, Request, list_others
from aimarkerfinder.io.readers.table.orientation import has_samples_in_columns
from aimarkerfinder.io.readers.table.samples_in_columns import read_samples_in_columns
from aimarkerfinder.io.readers.table.samples_in_rows import read_samples_in_rows
from aimarkerfinder.io.readers.table.summaries import find_group_summaries, find_summaries
from aimarkerfinder.io.readers.table.wide import parse_table
from aimarkerfinder.utils.formatting import format_names

# A worksheet is the table if it has this many times the numbers of any other.
MIN_NUMBER_COUNT_RATIO = 4
SUMMARY_REASON = "totals, means and other summaries"
# Rows that count what a program could not assign to any feature. This pattern is case-sensitive.
UNASSIGNED_PATTERN = re.compile(
    r"(READS_)?UN(MAPPED|CLASSIFIED|INTEGRATED|GROUPED)(\|.*)?|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)


def read_matrix(
    source: TableSource,
    options: ReaderOptions,
    known_samples: Collection[str],
    required_features: Collection[str],
    log: DecisionLog,
) -> tuple[Matrix, dict[str, Worksheet]]:
    """Return the measurements in `source`, with unique feature ids, and the other worksheets of a workbook.

    The other parameters are the attributes of `Request`. Pass the matrices of all files to `harmonize_matrices`.
    """
    kept_names = {clean_text(name) for name in (*options.keep, *required_features)}
    request, worksheets, delimiter = Request(options, known_samples, required_features, kept_names, log), {}, ""
    if container := find_container(source, options, log):
        matrix, shape = _convert_container(container), "the samples in rows"
        del container
    else:
        worksheets = read_worksheets(source, options.memory_limit)
        worksheet = worksheets.pop(_choose_worksheet(worksheets, options.worksheet, log))
        (matrix, shape), delimiter = _read_worksheet(worksheet, request), worksheet.delimiter
    log.decide("layout", f"{matrix.format.name}, with {shape}", setting="samples_in")
    matrix = _limit_name_lengths(matrix)
    matrix = _drop_summary_samples(matrix, request)
    matrix = move_descriptors(matrix, shape.endswith("columns"), request)
    matrix = _drop_non_features(matrix, request)
    matrix = apply_conventions(matrix, delimiter, request)
    matrix = replace(
        matrix,
        feature_ids=make_unique(matrix.feature_ids),
        sample_fields=matrix.format.clean_fields(matrix.sample_fields),
        control_types=matrix.format.find_control_types(matrix.sample_ids, matrix.sample_fields),
    )
    others = {name: rows for name, rows in worksheets.items() if not find_preferred(matrix.format.worksheets, [name])}
    return _choose_sample_ids(matrix, request), others


def harmonize_matrices(matrices: Sequence[Matrix], options: ReaderOptions, log: DecisionLog) -> list[Matrix]:
    """Choose one quantity, such as STAR's strand, and one taxonomic rank for all files of each format."""
    harmonized, groups = list(matrices), defaultdict[str, list[int]](list)
    for index, matrix in enumerate(matrices):
        groups[matrix.format.name].append(index)
    ranks_by_index = {index: matrix.format.get_ranks(matrix.feature_ids) for index, matrix in enumerate(matrices)}
    if options.rank and not any(options.rank in (ranks or ()) for ranks in ranks_by_index.values()):
        raise InputError(
            f"there is no clade of the rank '{options.rank}'. Choose another, or none ({mark_option('rank')})."
        )
    for indices in groups.values():
        single = [index for index in indices if matrices[index].is_single_sample]
        if several := [matrices[index] for index in single if len(matrices[index].sample_ids) > 1]:
            column = several[0].format.choose_quantity(
                np.array([np.nansum(matrix.values, axis=1) for matrix in several])
            )
            log.decide(
                "values", f"{several[0].sample_locations[column]} of each file", "it fits the reads of all files"
            )
            for index in single:
                harmonized[index] = matrices[index].take_samples([column])
        # A heading that several files share, such as StringTie's `sample1`, names no sample.
        if len({harmonized[index].sample_ids[0] for index in single} - {""}) < len(single):
            for index in single:
                harmonized[index] = replace(harmonized[index], sample_ids=[""])
        present = {rank for index in indices for rank in ranks_by_index[index] or ()}
        # Strains are used only on request.
        if rank := next((rank for rank in (options.rank, *RANKS[-2::-1]) if rank in present), None):
            log.decide("rank", rank, setting="rank")
            kept_names, dropped = set(options.keep), dict[str, None]()
            for index in indices:
                names, ranks = matrices[index].feature_ids, ranks_by_index[index] or []
                others = [row for row, other in enumerate(ranks) if other != rank and names[row] not in kept_names]
                harmonized[index] = harmonized[index].drop_features(others)
                dropped.update(dict.fromkeys(names[row] for row in others))
            log.leave_out("clades of other ranks", dropped)
    return harmonized


def _choose_worksheet(worksheets: dict[str, Worksheet], requested_name: str | None, log: DecisionLog) -> str:
    names = list(worksheets)
    if requested_name:
        name, evidence = find_worksheet(requested_name, names, "worksheet"), "as requested"
    elif len(names) == 1:
        return names[0]
    elif preferred := find_preferred([pattern for entry in list_formats() for pattern in entry.worksheets], names):
        name, evidence = names[preferred[0]], "the program keeps its values there"
    else:
        parser = NumberParser([])
        counts = {
            name: sum(np.isfinite(parser.parse_cells(text)).sum() for _, text in worksheet.rows)
            for name, worksheet in worksheets.items()
        }
        name, evidence = max(counts, key=counts.__getitem__), "it has by far the most numbers"
        if len(rivals := [other for other in names if counts[other] * MIN_NUMBER_COUNT_RATIO > counts[name]]) > 1:
            text = f"Which of the worksheets {format_names(rivals)} has the measurements?"
            log.ask("worksheet", f"{text} Name it in {mark_option('worksheet')}.", "worksheet")
            log.require_answers()
    if len(names) > 1:
        log.decide("worksheet", f"'{name}', of {format_names(names)}", evidence, "worksheet")
    return name


def _read_worksheet(worksheet: Worksheet, request: Request) -> tuple[Matrix, str]:
    """Return the matrix, and its shape in words."""
    table = find_table(worksheet)
    if keys := find_long_columns(table, request):
        # This imports Arrow, which a small wide table doesn't need.
        from aimarkerfinder.io.readers.table.long import read_long_table

        return read_long_table(table, keys, request), "a row per sample and feature"
    grid = parse_table(table, request)
    if has_samples_in_columns(table, grid, request):
        return read_samples_in_columns(table, grid, request), "the samples in columns"
    return read_samples_in_rows(table, grid, request), "the samples in rows"


def _convert_container(container: Container) -> Matrix:
    check_limits(samples=len(container.samples), features=len(container.features))
    sample_ids, feature_ids = (
        format_column(table.index.to_series()) for table in (container.samples, container.features)
    )
    fields, annotations = (
        {clean_text(str(heading)): format_column(cells) for heading, cells in table.items()}
        for table in (container.samples, container.features.iloc[:, :MAX_ANNOTATION_COUNT])
    )
    for values in container.values:
        values[np.isinf(values)] = TEXT
    return Matrix(
        sample_ids=sample_ids,
        sample_locations=[f"row {number}" for number in range(1, len(sample_ids) + 1)],
        sample_fields=fields,
        feature_ids=feature_ids,
        feature_id_header="feature",
        annotations=annotations,
        values=container.values,
        get_cell=lambda sample, _: (f"row {sample + 1}", ""),
        format=container.format,
    )


def _limit_name_lengths(matrix: Matrix) -> Matrix:
    """Refuse an overlong id. A protein group keeps the accessions that fit, and free text is truncated."""
    feature_ids = [
        name if len(name) <= MAX_NAME_LENGTH else name[:MAX_NAME_LENGTH].rpartition(";")[0] or name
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


def _drop_summary_samples(matrix: Matrix, request: Request) -> Matrix:
    names = matrix.sample_ids
    candidates = (
        set()
        if matrix.is_single_sample
        else find_summaries(matrix.values, names) | find_group_summaries(matrix, request)
    )
    rows = sorted(
        row for row in candidates if names[row] not in request.kept_names and not request.is_known_sample(names[row])
    )
    if not 0 < len(rows) < len(names):
        return matrix
    request.log.leave_out(SUMMARY_REASON, (names[row] for row in rows))
    return matrix.take_samples(list_others(len(names), rows))


def _drop_non_features(matrix: Matrix, request: Request) -> Matrix:
    """Leave out unassigned counts, flagged features, and rows that repeat the values of others."""
    names, found = matrix.feature_ids, matrix.format
    reasons = found.find_aggregates(names, matrix.values)
    for heading_pattern, cell_pattern in found.flagged_features:
        for heading, cells in ((matrix.feature_id_header, names), *matrix.annotations.items()):
            if matches_pattern(heading_pattern, heading):
                reasons |= dict.fromkeys(
                    find_matches(cell_pattern, cells), "features flagged as contaminants, decoys or controls"
                )
    unassigned = (index for index, match in enumerate(map(UNASSIGNED_PATTERN.fullmatch, names)) if match)
    reasons |= dict.fromkeys(unassigned, UNASSIGNED_REASON)
    if not found.absent_is_zero and len(summaries := find_summaries(matrix.values.T, names)) < len(names):
        reasons = dict.fromkeys(summaries, SUMMARY_REASON) | reasons
    reasons = {index: reason for index, reason in sorted(reasons.items()) if names[index] not in request.kept_names}
    for index, reason in reasons.items():
        request.log.leave_out(reason, [names[index]])
    return matrix.drop_features(reasons)


def _choose_sample_ids(matrix: Matrix, request: Request) -> Matrix:
    """Name the samples by another of a program's id fields, if the user names it or the sheet uses it."""
    fields, name = matrix.sample_fields, request.options.sample_column
    headings = [heading for heading, cells in fields.items() if len(set(cells)) == len(cells) > 1]
    if name and (index := find_heading(name, headings)) is not None:
        heading = headings[index]
    elif request.known_samples and matrix.format.name != PLAIN.name:
        # Other integers, such as the injection order, would match a sheet's numbers by chance.
        id_pattern = "|".join((SAMPLE_PATTERN, *matrix.format.sample_ids))
        candidates = {"": matrix.sample_ids} | {
            key: fields[key]
            for key in headings
            if matches_pattern(id_pattern, key) or not any(map(str.isdecimal, fields[key]))
        }
        heading = max(candidates, key=lambda key: sum(map(request.is_known_sample, candidates[key])))
    else:
        heading = ""
    if heading:
        request.log.decide("sample names", f"'{heading}'", setting="sample_column")
    return replace(matrix, sample_ids=fields[heading]) if heading else matrix
