"""Leave out the totals, means and other statistics that were added to a table as rows or columns."""

import re
import warnings
from collections.abc import Collection, Sequence

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.readers.matrix import Matrix
from aimarkerfinder.io.readers.names import normalize_sample_name
from aimarkerfinder.io.readers.patterns import find_matches
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

WORD = r"totals?|sum|mean|average|avg|median|st(andard|d)?[ _.]*dev(iation|\.)?|variance"
# These also name genes (MAX, sd, cv) and samples (initials), so the name alone is not enough.
ABBREVIATION = r"sd|std|sem?|%? ?(cv|rsd)|min(imum)?|max(imum)?|count|n"
SUMMARY_PATTERN = (
    rf"((grand|overall|column|row|sample)[ _.]?)?({WORD})"
    r"([ _.](of[ _.])?(all|intensit(y|ies)|counts?|reads|areas?|signal|abundance|ion current))?( ?\(.*\))?[:.]?"
    r"|library[ _.]?size|summe|gesamt|mittelwert|moyenne|somme|promedio"
)
ABBREVIATION_PATTERN = rf"({ABBREVIATION})( ?\(?%\)?)?[:.]?"
# A statistic of a group, such as `Mean_control` or `control SD`; or a sample, such as `SD_1`.
QUALIFIED_PATTERN = re.compile(
    rf"(?P<first>{WORD}|sd|std|cv|rsd)[ _.(].*|.*[ _.](?P<last>{WORD}|sd|std|sem|cv|rsd)", re.IGNORECASE
)
MAX_COMPARED_VALUE_COUNT = 12
MAX_UNLABELLED_COUNT = 3
MIN_SUMMARIZED_COUNT = 5
# Relative tolerances for a row that is named like a statistic, and for any other.
LABELLED_RTOL, UNLABELLED_RTOL = 1e-2, 1e-4


def drop_summaries(
    matrix: Matrix, known_samples: Collection[str], kept_names: Collection[str], log: DecisionLog
) -> Matrix:
    """Leave out the features and the samples that summarize the others, except `kept_names` and `known_samples`."""
    features = _find_summaries(matrix.values.T, matrix.feature_ids)
    features = {index for index in features if matrix.feature_ids[index] not in kept_names}
    samples = _find_summaries(matrix.values, matrix.sample_ids) | _find_group_summaries(matrix, known_samples)
    samples = {
        index
        for index in samples
        if (name := matrix.sample_ids[index]) not in kept_names and normalize_sample_name(name) not in known_samples
    }
    reason = "totals, means and other summaries"
    if 0 < len(features) < len(matrix.feature_ids):
        log.leave_out(reason, (matrix.feature_ids[index] for index in sorted(features)))
        matrix = matrix.take_features([index for index in range(len(matrix.feature_ids)) if index not in features])
    if 0 < len(samples) < len(matrix.sample_ids):
        log.leave_out(reason, (matrix.sample_ids[index] for index in sorted(samples)))
        matrix = matrix.take_samples([index for index in range(len(matrix.sample_ids)) if index not in samples])
    return matrix


def _find_summaries(values: Float64Array, names: Sequence[str]) -> set[int]:
    """Return the rows of `values` that summarize the others, judged by their `names` and their values."""
    summaries, abbreviations = set(find_matches(SUMMARY_PATTERN, names)), find_matches(ABBREVIATION_PATTERN, names)
    sampled = _sample_columns(values)
    is_base = np.ones(len(names), bool)
    is_base[[*summaries, *abbreviations]] = False
    summaries.update(index for index in abbreviations if _is_statistic(sampled[index], sampled[is_base]))

    # Under any other name, only a sum or a mean at either end of the table is recognized.
    base = np.flatnonzero(is_base)
    splits = [(base[:1], base[1:]), *((base[-count:], base[:-count]) for count in range(1, MAX_UNLABELLED_COUNT + 1))]
    for suspects, others in splits:
        if len(others) >= MIN_SUMMARIZED_COUNT and np.ptp(np.nan_to_num(sampled[others]), axis=0).any():
            totals, counts = np.nansum(sampled[others], axis=0), (~np.isnan(sampled[others])).sum(axis=0)
            for statistic in (totals, totals / np.maximum(counts, 1)):
                summaries.update(
                    index for index in suspects.tolist() if _is_close(sampled[index], statistic, UNLABELLED_RTOL)
                )
    for index in (*abbreviations, *abbreviations[::-1]):
        if index - 1 in summaries or index + 1 in summaries:
            summaries.add(index)
    return summaries


def _find_group_summaries(matrix: Matrix, known_samples: Collection[str]) -> set[int]:
    """Return the samples with a name such as `Mean_control` for which the sheet, the fields or the values agree."""
    matches = {
        index: match for index, name in enumerate(matrix.sample_ids) if (match := QUALIFIED_PATTERN.fullmatch(name))
    }
    if not matches:
        return set()
    words = {index: (match["first"] or match["last"]).casefold() for index, match in matches.items()}
    is_known = [normalize_sample_name(name) in known_samples for name in matrix.sample_ids]
    if any(is_known):
        sample_words = {word for index, word in words.items() if is_known[index]}
        return {index for index, word in words.items() if word not in sample_words}

    sampled, fields = _sample_columns(matrix.values), list(matrix.sample_fields.values())
    is_base = np.ones(len(matrix.sample_ids), bool)
    is_base[list(matches)] = False
    summaries = set()
    for index in matches:
        qualifier = re.sub(re.escape(words[index]), "", matrix.sample_ids[index].casefold()).strip(" _.()")
        groups: list[BoolArray] = [is_base, is_base & [qualifier in name.casefold() for name in matrix.sample_ids]]
        groups += [
            is_base & [cell.casefold() in (cells[index].casefold(), qualifier) for cell in cells] for cells in fields
        ]
        lacks_fields = any(any(cells) for cells in fields) and not any(cells[index] for cells in fields)
        if lacks_fields or any(_is_statistic(sampled[index], sampled[is_member]) for is_member in groups):
            summaries.add(index)
    return summaries


def _sample_columns(values: Float64Array) -> Float64Array:
    """Return a few evenly spaced columns of `values`, with NaN for text."""
    columns = values[:, :: 1 + values.shape[1] // MAX_COMPARED_VALUE_COUNT]
    return np.where(np.isfinite(columns) & (np.abs(columns) < 1e100), columns, np.nan)


def _is_statistic(row: Float64Array, rows: Float64Array) -> bool:
    """Return whether `row`, of shape (n_columns,), is a common statistic of `rows`, of shape (n_rows, n_columns)."""
    if len(rows) < 2:
        return False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means, deviations = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0, ddof=1)
        statistics = (
            *(function(rows, axis=0) for function in (np.nansum, np.nanmedian, np.nanmin, np.nanmax, np.nanstd)),
            *(means, deviations, deviations / np.sqrt(len(rows)), deviations / means, 100 * deviations / means),
        )
    return any(_is_close(row, statistic, LABELLED_RTOL) for statistic in statistics)


def _is_close(row: Float64Array, statistic: Float64Array, rtol: float) -> bool:
    """Compare two arrays of shape (n_columns,) where both are informative; at least three values must be."""
    is_informative = np.isfinite(row) & np.isfinite(statistic) & ((row != 0) | (statistic != 0))
    return bool(is_informative.sum() >= 3 and np.allclose(row[is_informative], statistic[is_informative], rtol, 0))
