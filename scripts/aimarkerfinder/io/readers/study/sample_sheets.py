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
from aimarkerfinder.io.readers.cells.numbers import TEXT, parse_numbers
from aimarkerfinder.io.readers.cells.rows import TableSource
from aimarkerfinder.io.readers.headings import STATUS_PATTERN, STRONG_CLASS_PATTERN, match_words
from aimarkerfinder.io.readers.names import find_headings, normalize_sample_name
from aimarkerfinder.io.readers.options import COLUMN_OPTIONS, ReaderOptions
from aimarkerfinder.io.readers.study.sheets import Join, Sheet, find_best_join, read_sheets
from aimarkerfinder.io.readers.table.matrix import Request
from aimarkerfinder.io.readers.table.reader import read_matrix
from aimarkerfinder.utils.formatting import format_names

# A file of more bytes is not tested for being a sample sheet.
MAX_SWAPPED_SIZE = 2 * 10**7
# A table of measurements has at least this many features for each column that describes its samples.
MIN_FEATURES_PER_FIELD = 10


def correct_swap(
    tables: Sequence[TableSource], options: ReaderOptions, features: Collection[str], log: DecisionLog
) -> tuple[Sequence[TableSource], ReaderOptions]:
    """Exchange the table and the sample sheet if the first has the outcome and the second the measurements."""
    sources = *tables, *options.sheet_paths
    sizes = [source.stat().st_size if isinstance(source, Path) else prod(source.shape) for source in sources]
    if len(tables) != 1 or len(sizes) != 2 or sizes[0] >= min(sizes[1], MAX_SWAPPED_SIZE):
        return tables, options
    try:
        sheet = read_sheets(tables[0])[0]
        if not {*sheet.header, *sheet.columns[0]}.isdisjoint(features) or not _describes_samples(sheet, options):
            return tables, options
        request = Request(options, sheet.normalized_names, (), options.keep, DecisionLog())
        matrix = read_matrix(options.sheet_paths[0], request)[0]
    except InputError:
        return tables, options
    number_count = sum(np.isfinite(parse_numbers(cells)).sum() for cells in sheet.columns[1:])
    headings = [*matrix.sample_fields]
    is_clinical = number_count and len(matrix.feature_ids) < MIN_FEATURES_PER_FIELD * (1 + len(headings))
    has_roles = find_headings((*options.role_columns, *options.include), headings) or _has_outcome(headings, options)
    if is_clinical or has_roles or matrix.values.size <= number_count:
        return tables, options
    evidence = f"{sheet.source} describes the samples, and the sheet has {len(matrix.feature_ids)} features"
    if number_count and not options.allow_swap:
        log.ask(
            "files",
            f"Are the table and the sample sheet swapped? {evidence}. If so, exchange them ({mark_option('samples')}), "
            f"or set {mark_option('allow_swap')}; if the table does have the measurements, give no sheet.",
            "samples",
        )
    log.decide("study", "the table and the sample sheet are exchanged", evidence, "samples")
    return options.sheet_paths, replace(options, samples=tables, file_names=())


def read_sample_sheets(
    tables: Sequence[TableSource], options: ReaderOptions
) -> tuple[list[list[Sheet]], ReaderOptions]:
    """Return the sheets of each file, and `options` with the first one's headings in place of column numbers."""
    groups, paths = [], [table for table in tables if isinstance(table, Path)]
    for source in options.sheet_paths or tables[: bool(options.samples_worksheet)]:
        groups.append(sheets := read_sheets(source, options.samples_worksheet))
        is_repeated = isinstance(source, Path) and any(filecmp.cmp(source, path, shallow=False) for path in paths)
        if is_repeated and len(sheets) == 1 and not options.samples_worksheet:
            remedies = [
                f"If it describes the samples, choose your measurements as the table ({mark_option('table')}).",
                f"If it has the measurements, choose another sheet, or none ({mark_option('samples')}).",
            ][:: 1 if _describes_samples(sheets[0], options) else -1]
            raise InputError(f"{source}: this file is both the table and the sample sheet. {' '.join(remedies)}")
    if not groups or len(groups[0]) > 1:
        return groups, options
    resolve, picked = groups[0][0].resolve_column, options.picked_columns
    changes: dict[str, Any] = {"covariates": [resolve(name, "covariates") for name in options.covariates]}
    for option in COLUMN_OPTIONS:
        if name := picked.get(option) or getattr(options, option):
            changes[option] = resolve(name, option, getattr(options, option) if option in picked else None)
    return groups, replace(options, **changes)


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
        columns = [] if join and join.match_count >= best.match_count else list(best.fields.values())
        names = set[str]().union(*(sheet.normalized_names for sheet in group))
        keys = [cells for cells in columns if len(names.intersection(map(normalize_sample_name, set(cells)))) > 2]
        if not (candidates := list(filter(None, [join, *(find_best_join(group, cells) for cells in keys)]))):
            raise InputError(
                f"{group[0].source}: this sample sheet shares no names with the table or with {best.sheet.source}. It "
                f"may be another study's sheet ({mark_option('samples')})."
            )
        if join is not best:
            joins.append(max(candidates, key=lambda join: (len(set(join.matches)), join.match_count)))
    return joins


def _has_outcome(headings: list[str], options: ReaderOptions) -> bool:
    if options.outcome_columns:
        return bool(find_headings(options.outcome_columns, headings))
    return any(match_words(f"{STRONG_CLASS_PATTERN}|{STATUS_PATTERN}", heading) for heading in headings)


def _describes_samples(sheet: Sheet, options: ReaderOptions) -> bool:
    """Return whether `sheet` has the outcome's heading, or a column of words that repeat."""
    return _has_outcome(sheet.header, options) or any(
        1 < len(values := list(set(cells))) <= len(cells) / 2 and (parse_numbers(values) == TEXT).all()
        for cells in sheet.columns
    )
