"""Tell from a table's values what kind of data it holds, and whether they are amounts or logarithms."""

from collections.abc import Iterable

import numpy as np

from aimarkerfinder.preprocessing.filtering import MAX_MAGNITUDE
from aimarkerfinder.utils.arrays import Float64Array

# The total of fewer features reflects those features more than the sample.
MIN_PROFILE_FEATURES = 20
# Genotypes and scores stay under MAX_SCORE, and intensities stay over MAX_SMALL_COUNT.
MAX_SCORE, MAX_SMALL_COUNT = 30, 100
# A table of whole numbers without zeros or ones needs this many features to pass for counts, not for concentrations.
MIN_FILTERED_COUNT_FEATURES = 200
# Estimated counts (Salmon, RSEM) are whole wherever no read is ambiguous; one printed decimal gives a tenth.
MIN_WHOLE_FRACTION = 0.3
TOTAL_RTOL = SMALL_COUNT_QUANTILE = 0.01
MIN_SKEWNESS_FOR_LOG = 0.5
# Logarithms of real measurements stay under MAX_LOG_VALUE, and under MAX_LOG_TO_MEDIAN_RATIO times their median.
MAX_LOG_VALUE = 40
MAX_LOG_TO_MEDIAN_RATIO = 15
MAX_INSPECTED_FEATURES = 500
LOG_BASES = (2, np.e, 10)
# Logarithms with two decimals restore a count up to MAX_RESTORED_COUNT to within RESTORED_COUNT_ATOL.
MAX_RESTORED_COUNT, RESTORED_COUNT_ATOL = 5, 0.05


def subsample_columns[Array: np.ndarray](values: Array) -> Array:
    """Return a view of at most `MAX_INSPECTED_FEATURES` evenly spaced columns of `values` (..., feature_count)."""
    return values[..., :: -(-values.shape[-1] // MAX_INSPECTED_FEATURES) or 1]


def detect_data_kind(values: Float64Array, row_blocks: Iterable[Float64Array] | None = None) -> str:
    """Return `counts`, `proportions` or `other` for `values` (sample_count, feature_count).

    If `values` are a sample of a table's columns, `row_blocks` are that table's whole rows.
    """
    if values.shape[1] < MIN_PROFILE_FEATURES or np.fmin.reduce(values, axis=None) < 0:
        return "other"
    expected_totals = [1, 100]
    for totals in (np.nansum(block, axis=1) for block in row_blocks or [values]):
        if not (expected_totals := [total for total in expected_totals if abs(totals / total - 1).max() <= TOTAL_RTOL]):
            break
    else:
        return "proportions"
    inspected = subsample_columns(values)
    small = inspected[(inspected > 0) & (inspected <= MAX_SMALL_COUNT)]
    if len(small) <= SMALL_COUNT_QUANTILE * np.count_nonzero(inspected > 0):
        return "other"
    whole_fraction = np.mean(small == small.round())
    is_sampled = whole_fraction >= MIN_WHOLE_FRACTION and (small == 1).any()
    is_filtered = whole_fraction == 1 and values.shape[1] >= MIN_FILTERED_COUNT_FEATURES
    return "counts" if (is_sampled or is_filtered) and np.fmax.reduce(values, axis=None) > MAX_SCORE else "other"


def detect_count_log_base(values: Float64Array) -> float | None:
    """Return the base if `values` (sample_count, feature_count) are the logarithms of counts plus 1."""
    if abs(np.fmin.reduce(values, axis=None)) > RESTORED_COUNT_ATOL:
        return None
    for base in LOG_BASES:
        counts = base ** values.clip(max=MAX_LOG_VALUE) - 1
        small = counts[(counts > 0.5) & (counts < MAX_RESTORED_COUNT + 0.5)]
        if len(small) and np.mean(abs(small - small.round()) < RESTORED_COUNT_ATOL) >= 2 * MIN_WHOLE_FRACTION:
            return base
    return None


def is_log_scale(values: Float64Array) -> bool:
    """Return whether `values` (sample_count, feature_count) have the range of logarithms or scores."""
    minimum, maximum = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if max(-minimum, maximum) > MAX_LOG_VALUE or (minimum >= 0 and maximum <= 1):
        return False
    inspected = subsample_columns(values)
    positive = inspected[inspected > 0]
    return bool(minimum < 0 or (len(positive) and maximum <= MAX_LOG_TO_MEDIAN_RATIO * np.median(positive)))


def is_linear_scale(values: Float64Array) -> bool:
    """Return whether `values` (sample_count, feature_count) are non-negative amounts, not logarithms or scores."""
    return not (values.size and (np.fmin.reduce(values, axis=None) < 0 or is_log_scale(values)))


def is_skewed(values: Float64Array) -> bool:
    """Return whether the median column of `values` (sample_count, feature_count) has a right skew."""
    inspected = subsample_columns(values)
    counts = len(values) - np.isnan(inspected).sum(axis=0)
    centered = inspected - np.nansum(inspected, axis=0) / counts
    np.copyto(centered, 0, where=np.isnan(centered))
    squares = centered * centered
    cubed_sds = np.maximum(squares.sum(axis=0) / counts, MAX_MAGNITUDE**-2) ** 1.5
    return bool(np.median(np.einsum("ij,ij->j", squares, centered) / counts / cubed_sds) > MIN_SKEWNESS_FOR_LOG)
