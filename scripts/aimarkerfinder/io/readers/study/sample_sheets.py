"""Read the sample sheets that the options name, and join them to the samples."""

import filecmp
from collections.abc import Collection, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells import TEXT, TableSource, parse_numbers
from aimarkerfinder.io.readers.headings import STATUS_PATTERN, STRONG_CLASS_PATTERN, matches_words
from aimarkerfinder.io.readers.names import find_heading, normalize_sample_name
from aimarkerfinder.io.readers.options import COLUMN_OPTIONS, ReaderOptions
from aimarkerfinder.io.readers.study.layers import Table
from aimarkerfinder.io.readers.study.sheets import Join, Sheet, find_best_join, read_sheets
from aimarkerfinder.io.readers.table import read_matrix
from aimarkerfinder.utils.formatting import format_names

# A file of more bytes is not tested for being a sample sheet.
MAX_SWAPPED_SIZE = 2 * 10**7
# A table of measurements has at least this many features for each column that describes its samples.
MIN_FEATURES_PER_FIELD = 10


def correct_swap(
    tables: Sequence[TableSource], options: ReaderOptions, required_features: Collection[str], log: DecisionLog
) -> tuple[Sequence[TableSource], ReaderOptions]:
    """Exchange the table and the sample sheet if the first has the outcome and the second the measurements."""
    if len(tables) != 1 or len(options.sheet_paths) != 1:
        return tables, options
    table, sheet = tables[0], options.sheet_paths[0]
    if _get_size(table) >= min(_get_size(sheet), MAX_SWAPPED_SIZE):
        return tables, options
    try:
        as_sheet = read_sheets(table)[0]
        has_markers = not {*as_sheet.header, *as_sheet.columns[0]}.isdisjoint(required_features)
        if has_markers or not _describes_samples(as_sheet, options):
            return tables, options
        matrix = read_matrix(sheet, options, as_sheet.normalized_names, (), DecisionLog())[0]
    except InputError:
        return tables, options
    number_count = sum(np.isfinite(parse_numbers(cells)).sum() for cells in as_sheet.columns[1:])
    headings = list(matrix.sample_fields)
    is_clinical = number_count and len(matrix.feature_ids) < MIN_FEATURES_PER_FIELD * (1 + len(headings))
    is_named = any(find_heading(name, headings) is not None for name in (*options.role_columns, *options.include))
    if is_clinical or is_named or _has_outcome(headings, options) or matrix.values.size <= number_count:
        return tables, options
    evidence = f"{as_sheet.source} describes the samples, and the sheet has {len(matrix.feature_ids)} features"
    if number_count and not options.allow_swap:
        log.ask(
            "files",
            f"Are the table and the sample sheet swapped? {evidence}. If so, exchange them ({mark_option('samples')}), "
            f"or set {mark_option('allow_swap')}; if the table does have the measurements, give no sheet.",
            "samples",
        )
    log.decide("study", "the table and the sample sheet are exchanged", evidence, "samples")
    return [sheet], replace(options, samples=[table], file_names=())


def read_sample_sheets(tables: Sequence[TableSource], options: ReaderOptions) -> list[list[Sheet]]:
    """Return the sheets of each file in `options.samples`, or the named worksheet of the first table."""
    groups = []
    for source in options.sheet_paths or tables[: bool(options.samples_worksheet)]:
        groups.append(sheets := read_sheets(source, options.samples_worksheet))
        paths = [table for table in tables if isinstance(table, Path)]
        is_repeated = isinstance(source, Path) and any(filecmp.cmp(source, path, shallow=False) for path in paths)
        if is_repeated and len(sheets) == 1 and not options.samples_worksheet:
            remedies = [
                f"If it describes the samples, choose your measurements as the table ({mark_option('table')}).",
                f"If it has the measurements, choose another sheet, or none ({mark_option('samples')}).",
            ][:: 1 if _describes_samples(sheets[0], options) else -1]
            raise InputError(f"{source}: this file is both the table and the sample sheet. {' '.join(remedies)}")
    return groups


def resolve_column_numbers(options: ReaderOptions, sheet: Sheet) -> ReaderOptions:
    """Return `options` with the headings of `sheet` in place of Galaxy's column numbers."""
    changes: dict[str, Any] = {"covariates": [sheet.resolve_column(name, "covariates") for name in options.covariates]}
    for option in COLUMN_OPTIONS:
        if option in options.picked_columns:
            changes[option] = sheet.resolve_column(options.picked_columns[option], option, getattr(options, option))
        elif name := getattr(options, option):
            changes[option] = sheet.resolve_column(name, option)
    return replace(options, **changes)


def require_one_sample_each(tables: Sequence[Table], sheet_names: Collection[str]) -> None:
    """Raise `InputError` if the sheet names the files themselves, and not the samples that one was read to have."""
    for table in tables if len(tables) > 1 else ():
        names = table.matrix.sample_ids
        if normalize_sample_name(table.name) in sheet_names and not table.matrix.is_single_sample:
            is_listed = sum(normalize_sample_name(name) in sheet_names for name in names) > len(names) / 2
            if not is_listed:
                raise InputError(
                    f"{table.source}: this file's format is not recognized ({mark_option('table')}). The sample sheet "
                    f"lists the file as one sample, but it has values for {format_names(names, 4)}. Keep only the "
                    "feature names and one column of values in each file."
                )


def join_sheets(groups: list[list[Sheet]], sample_ids: list[str], options: ReaderOptions) -> list[Join]:
    """Join each file's sheets to the samples: by their names, or else through a column of the best join."""
    direct_joins = [find_best_join(group, sample_ids, options.sample_column) for group in groups]
    best = max(direct_joins, key=lambda join: (join.match_count, len(set(join.matches))) if join else (0, 0))
    if best is None:
        sheet = groups[0][0]
        raise InputError(
            f"{sheet.source}: the sample sheet has none of the samples. The table has {format_names(sample_ids, 4)}; "
            f"the sheet has {format_names(dict.fromkeys(sheet.columns[sheet.name_columns[0]]), 4)}. It may be another "
            f"study's sheet ({mark_option('samples')}). If not, use the same names in both, or say whether the table "
            f"has its samples in rows or in columns ({mark_option('samples_in')})."
        )
    joins = [best]
    for group, join in zip(groups, direct_joins, strict=True):
        candidates = [join] if join else []
        if not join or join.match_count < best.match_count:
            names = set[str]().union(*(sheet.normalized_names for sheet in group))
            keys = (
                cells
                for cells in best.fields.values()
                if len(names.intersection(map(normalize_sample_name, set(cells)))) > 2
            )
            candidates += filter(None, (find_best_join(group, cells) for cells in keys))
        if not candidates:
            raise InputError(
                f"{group[0].source}: this sample sheet shares no names with the table or with {best.sheet.source}. It "
                f"may be another study's sheet ({mark_option('samples')})."
            )
        if join is not best:
            joins.append(max(candidates, key=lambda join: (len(set(join.matches)), join.match_count)))
    return joins


def _get_size(source: TableSource) -> int:
    return source.stat().st_size if isinstance(source, Path) else prod(source.shape)


def _has_outcome(headings: Collection[str], options: ReaderOptions) -> bool:
    if options.outcome_columns:
        return any(find_heading(name, list(headings)) is not None for name in options.outcome_columns)
    return any(matches_words(f"{STRONG_CLASS_PATTERN}|{STATUS_PATTERN}", heading) for heading in headings)


def _describes_samples(sheet: Sheet, options: ReaderOptions) -> bool:
    """Return whether `sheet` has the outcome's heading, or a column of words that repeat."""
    return _has_outcome(sheet.header, options) or any(
        1 < len(values := list(set(cells))) <= len(cells) / 2 and (parse_numbers(values) == TEXT).all()
        for cells in sheet.columns
    )
