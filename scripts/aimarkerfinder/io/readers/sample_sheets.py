"""Read the sample sheets that the options name, and join them to the samples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.fields import count_levels
from aimarkerfinder.io.readers.matrix import describe_column
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.options import COLUMN_OPTIONS, ReaderOptions
from aimarkerfinder.io.readers.sheets import Join, Sheet, find_best_join, read_sheets
from aimarkerfinder.io.readers.tables import (
    Layer,
)
from aimarkerfinder.utils.formatting import format_names

# A sheet of numbers is taken for the measurements if it has this many columns, and more numbers than the table.
MIN_SWAPPED_COLUMN_COUNT = 10
SWAP_REMEDY = "Give your measurements as the table, and the sample sheet as the sheet"


def read_sample_sheets(paths: Sequence[Path], options: ReaderOptions) -> list[Sheet]:
    """Return the sheets of the files in `options.samples`, or the named worksheet of the first table."""
    if not options.sheet_paths:
        return read_sheets(paths[0], options.samples_worksheet) if options.samples_worksheet else []
    sheets = []
    for sheet_path in options.sheet_paths:
        file_sheets = read_sheets(sheet_path, options.samples_worksheet)
        is_text_file = len(file_sheets) == 1 and not options.samples_worksheet
        if is_text_file and any(sheet_path.samefile(path) for path in paths):
            raise InputError(
                f"{sheet_path}: this file is both the table and the sample sheet. {SWAP_REMEDY} "
                f"({mark_option('samples')}); a table that has its own classes needs no sheet."
            )
        sheets += file_sheets
    return sheets


def resolve_column_numbers(options: ReaderOptions, sheets: list[Sheet]) -> ReaderOptions:
    """Return `options` with the first sheet's headings in place of Galaxy's column numbers."""
    if not sheets or (len(sheets) > 1 and len(options.sheet_paths) < 2):
        return options
    changes: dict[str, Any] = {
        "covariates": [sheets[0].resolve_column(name, "covariates") for name in options.covariates]
    }
    for option in COLUMN_OPTIONS:
        if option in options.picked_columns:
            changes[option] = sheets[0].resolve_column(options.picked_columns[option], option, getattr(options, option))
        elif name := getattr(options, option):
            changes[option] = sheets[0].resolve_column(name, option)
    return replace(options, **changes)


def require_not_swapped(source_name: str, layers: list[Layer], sheets: list[Sheet], options: ReaderOptions) -> None:
    """Raise `InputError` if a sheet holds the measurements, and the table describes the samples."""
    value_count = sum(layer.matrix.values.size for layer in layers)
    for sheet in sheets:
        header = sheet.rows[0]
        has_outcome = any(find_heading(name, header) is not None for name in options.outcome_columns or ["class"])
        has_text_fields = any(
            count_levels(cells) > 1 for layer in layers for cells in layer.matrix.sample_fields.values()
        )
        is_larger = len(header) > MIN_SWAPPED_COLUMN_COUNT and sheet.count_measurements() > value_count
        if is_larger and has_text_fields and not has_outcome:
            raise InputError(
                f"{sheet.source}: this sample sheet holds more measurements than the table, {source_name}. "
                f"{SWAP_REMEDY} ({mark_option('samples')}); they seem to be swapped."
            )


def join_sheets(sheets: list[Sheet], sample_ids: list[str], options: ReaderOptions) -> list[Join]:
    """Join each sheet file to the samples: by their names, or else through a column of a sheet that was joined."""
    groups = [[sheet] for sheet in sheets] if len(options.sheet_paths) > 1 else [sheets]
    direct_joins = [find_best_join(group, sample_ids, options.sample_column) for group in groups]
    best = max(direct_joins, key=lambda join: len(join.pairs) if join else 0)
    if best is None:
        raise InputError(
            f"{sheets[0].source}: the sample sheet has none of the samples. The table has "
            f"{format_names(sample_ids, 4)}; the sheet has {format_names(sheets[0].get_sample_names(), 4)}. It may be "
            "another study's sheet. If not, use the same names in both, or say whether the table has its samples in "
            f"rows or in columns ({mark_option('samples_in')})."
        )
    joins = [best]
    for group, join in zip(groups, direct_joins, strict=True):
        if join is not best:
            is_complete = join and len(join.pairs) == len(best.pairs)
            candidates = [join] if is_complete else [join, *_join_through_fields(group, best, len(sample_ids))]
            if not any(candidates):
                raise InputError(
                    f"{group[0].source}: this sample sheet shares no names with the table or with {best.source}. It "
                    "may be another study's sheet."
                )
            joins.append(
                max(filter(None, candidates), key=lambda join: (len(join.pairs), len(set(join.pairs.values()))))
            )
    return joins


def log_join(join: Join, sample_ids: list[str], log: DecisionLog) -> None:
    """Record the column of `join`, and those of `sample_ids` that the sheet spells differently."""
    log.decide("reading", f"Sample sheet: joined by name on {describe_column(join.heading)}")
    pairs = ((name, join.names[join.pairs[row]]) for row, name in enumerate(sample_ids) if row in join.pairs)
    if loose_pairs := [f"{name} = {sheet_name}" for name, sheet_name in pairs if name != sheet_name]:
        log.decide("reading", f"Matched despite another spelling ({len(loose_pairs)}): {format_names(loose_pairs)}")


def _join_through_fields(sheets: list[Sheet], first: Join, sample_count: int) -> list[Join]:
    joins = []
    for cells in first.align_fields(sample_count).values():
        indices = {key: index for index, key in enumerate(dict.fromkeys(filter(None, cells)))}
        if len(indices) > 2 and (join := find_best_join(sheets, list(indices))):
            pairs = {row: join.pairs[indices[key]] for row, key in enumerate(cells) if indices.get(key) in join.pairs}
            joins.append(replace(join, pairs=pairs))
    return joins
