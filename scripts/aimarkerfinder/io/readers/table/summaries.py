"""Find the totals, means and other statistics that were added to a table as rows or columns."""

import warnings
from collections.abc import Sequence

import numpy as np

from aimarkerfinder.io.readers.headings import STATISTIC_PATTERN, SUMMARY_PATTERN, find_words, match_pattern
from aimarkerfinder.io.readers.table.matrix import Matrix, Request
from aimarkerfinder.utils.arrays import Float64Array

# These also name genes (MAX, sd, cv) and samples (initials), so the name alone is not enough.
ABBREVIATION_PATTERN = r"(sd|std|sem?|%? ?(cv|rsd)|min(imum)?|max(imum)?|count|n)( ?\(?%\)?)?[:.]?"
# A statistic of a group, such as `Mean_control` or `control SD`; or a sample, such as `SD_1`.
GROUP_STATISTIC = rf"(?:{STATISTIC_PATTERN}|sd|std|sem|cv|rsd)"
GROUP_PATTERN = rf"{SUMMARY_PATTERN}|{GROUP_STATISTIC}[ _(](?P<after>.*?)\)?|(?P<before>.*)[ _]{GROUP_STATISTIC}"
MAX_COMPARED_VALUE_COUNT, MAX_UNLABELLED_COUNT, MIN_SUMMARIZED_COUNT = 12, 3, 5
# Relative tolerances for a row that is named like a statistic, and for any other.
LABELLED_RTOL, UNLABELLED_RTOL = 1e-2, 1e-4


def find_summaries(values: Float64Array, names: Sequence[str]) -> set[int]:
    """Return the rows of `values` that summarize the others.

    A row that is named like a statistic must also be one, or stand with the summaries at an end of the table. Under
    any other name, only an exact sum or mean at either end is recognized.
    """
    named, sampled = find_words(f"{SUMMARY_PATTERN}|{ABBREVIATION_PATTERN}", names), _sample_columns(values)
    base = np.delete(np.arange(len(names)), named)
    summaries = {index for index in named if _is_statistic(sampled[index], sampled[base])}
    summaries.update(i for i in named if i in (0, len(names) - 1) and match_pattern(SUMMARY_PATTERN, names[i]))
    for count in (-1, *range(1, MAX_UNLABELLED_COUNT + 1)):
        suspects, others = (base[:1], base[1:]) if count < 0 else (base[-count:], base[:-count])
        rows = sampled[others]
        totals, counts = np.nansum(rows, axis=0), np.isfinite(rows).sum(axis=0)
        for statistic in (totals, totals / np.maximum(counts, 1)) if len(others) >= MIN_SUMMARIZED_COUNT else ():
            close = [index for index in suspects.tolist() if _is_close(sampled[index], statistic, UNLABELLED_RTOL)]
            summaries.update(close if close and np.ptp(np.nan_to_num(rows), axis=0).any() else ())
    for index in (*named, *reversed(named)):
        summaries.update([index] if {index - 1, index + 1} & summaries else ())
    return summaries


def find_group_summaries(matrix: Matrix, request: Request) -> set[int]:
    """Return the samples with a name such as `Mean_control` that lack fields, or are a group's statistic."""
    names, fields = [name.casefold() for name in matrix.sample_ids], list(matrix.sample_fields.values())
    if not (indices := find_words(GROUP_PATTERN, names)) or any(map(request.is_known_sample, names)):
        # If the sheet has such a name, it is the study's way of naming samples.
        return set() if any(request.is_known_sample(names[index]) for index in indices) else set(indices)
    sampled, is_base, summaries = _sample_columns(matrix.values), ~np.isin(np.arange(len(names)), indices), set()
    for index in indices:
        group = (match := match_pattern(GROUP_PATTERN, names[index])) and (match["after"] or match["before"] or "")
        members = [[True] * len(names), [str(group) in name for name in names]]
        members += [[cell.casefold() in (cells[index].casefold(), group) for cell in cells] for cells in fields]
        lacks_fields = any(map(any, fields)) and not any(cells[index] for cells in fields)
        if lacks_fields or any(_is_statistic(sampled[index], sampled[is_base & flags]) for flags in members):
            summaries.add(index)
    return summaries


def _sample_columns(values: Float64Array) -> Float64Array:
    """Return a few evenly spaced columns of `values`, with NaN for text."""
    columns = values[:, :: 1 + values.shape[1] // MAX_COMPARED_VALUE_COUNT].astype(float)
    return np.where(np.abs(columns) < 1e100, columns, np.nan)


def _is_statistic(row: Float64Array, rows: Float64Array) -> bool:
    """Return whether `row`, of shape (n_columns,), is a common statistic of `rows`, of shape (n_rows, n_columns)."""
    if len(rows) < 2:
        return False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means, deviations = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0, ddof=1)
        statistics = [function(rows, axis=0) for function in (np.nansum, np.nanmedian, np.nanmin, np.nanmax, np.nanstd)]
        statistics += [means, deviations, deviations / np.sqrt(len(rows)), deviations / means, 100 * deviations / means]
    return any(_is_close(row, statistic, LABELLED_RTOL) for statistic in statistics)


def _is_close(row: Float64Array, statistic: Float64Array, rtol: float) -> bool:
    """Compare two arrays of shape (n_columns,) where both are informative; at least three values must be."""
    is_informative = np.isfinite(row) & np.isfinite(statistic) & ((row != 0) | (statistic != 0))
    return bool(is_informative.sum() >= 3 and np.allclose(row[is_informative], statistic[is_informative], rtol, 0))
