"""Imputation and the logarithm."""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


class FillValues(NamedTuple):
    """Each feature's candidates for a missing value, in raw units. `low` is just under its smallest value."""

    low: Float64Array
    median: Float64Array


def compute_fill_values(values: Float64Array, is_logged: BoolArray) -> FillValues:
    """Compute both candidates for `values` (sample_count, feature_count), given `is_logged` (feature_count,)."""
    low, median = compute_low_fill(values, is_logged), compute_row_medians(values.T)
    return FillValues(low, np.where(is_logged, np.maximum(median, low), median))


def compute_low_fill(values: Float64Array, is_logged: BoolArray) -> Float64Array:
    """Return half the smallest positive value of each column that `is_logged`; else the minimum less half an SD.

    `values` is (sample_count, feature_count); `is_logged` and the result are (feature_count,).
    """
    low = np.fmin.reduce(values)
    if (has_zeros := is_logged & (low <= 0)).any():
        block = values if has_zeros.all() else values[:, has_zeros]
        low[has_zeros] = np.where(block > 0, block, np.inf).min(axis=0)
    low[is_logged] /= 2
    if not is_logged.all():
        block, minimum = values[:, ~is_logged] if is_logged.any() else values, low[~is_logged]
        # `fmax` turns NaN into 0, which is five times as fast as `nanstd`.
        excess, counts = np.fmax(block - minimum, 0), len(block) - np.count_nonzero(np.isnan(block), axis=0)
        variances = np.einsum("ij,ij->j", excess, excess) / counts - (excess.sum(axis=0) / counts) ** 2
        low[~is_logged] -= np.where(variances > 0, np.sqrt(np.abs(variances)), np.abs(minimum)) / 2
    return np.asarray(low)


def impute_and_log(values: Float64Array, fill: Float64Array, floor: Float64Array, is_logged: BoolArray) -> Float64Array:
    """Replace NaN in `values` (sample_count, feature_count) by `fill`; take ln(max(x, `floor`)) where `is_logged`.

    `fill`, `floor` and `is_logged` have the shape (feature_count,).
    """
    return impute_and_log_in_place(np.maximum(values, np.where(is_logged, floor, -np.inf)), fill, floor, is_logged)


def impute_and_log_in_place(
    floored: Float64Array, fill: Float64Array, floor: Float64Array, is_logged: BoolArray
) -> Float64Array:
    """Do `impute_and_log` in the memory of `floored`, whose logged columns are already at least `floor`."""
    if (is_missing := np.isnan(floored)).any():
        np.copyto(floored, np.where(is_logged, np.maximum(fill, floor), fill), where=is_missing)
    if is_logged.any():
        np.log(floored, out=floored, where=True if is_logged.all() else is_logged)
    return floored


def standardize_both_fills(values: Float64Array, is_logged: BoolArray) -> tuple[FillValues, list[Float64Array]]:
    """Return the candidates for `values` (sample_count, feature_count), and its z-scores under each of them."""
    candidates = compute_fill_values(values, is_logged)
    low, median = impute_and_log(np.array(candidates), candidates.low, candidates.low, is_logged)
    median_filled = impute_and_log(values, candidates.median, candidates.low, is_logged)
    low_filled = np.isnan(values) * (low - median)
    low_filled += median_filled
    return candidates, [standardize(low_filled), standardize(median_filled)]


def compute_row_medians(values: Float64Array) -> Float64Array:
    """Return the median of each row of `values` (row_count, column_count), skipping NaN; NaN for an empty row.

    Equals `np.nanmedian(values, axis=1)`, which takes a slow path per row and warns about empty ones.
    """
    ordered = np.array(values, order="C")
    ordered.sort(axis=1)
    counts, rows = values.shape[1] - np.count_nonzero(np.isnan(ordered), axis=1), np.arange(len(values))
    return np.asarray(ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
