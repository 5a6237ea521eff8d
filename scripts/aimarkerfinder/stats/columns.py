"""Elementary operations on the columns of a matrix."""

from typing import TYPE_CHECKING

import numpy as np

from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def encode_one_hot(labels: IntArray) -> Float64Array:
    """Return the (sample_count, class_count) indicator matrix of `labels` (sample_count,)."""
    return np.eye(labels.max() + 1)[labels]


def encode_sparse(groups: IntArray) -> "csr_array":
    """Return the (group_count, row_count) matrix that sums rows by `groups` (row_count,)."""
    # Imported here, so that prediction needs no SciPy.
    from scipy.sparse import csr_array

    row_starts = np.r_[0, np.bincount(groups).cumsum()]
    return csr_array((np.ones(len(groups)), np.argsort(groups, kind="stable"), row_starts))


def compute_group_means(values: Float32Array | Float64Array, groups: IntArray) -> Float64Array:
    """Average the rows of `values` (sample_count, column_count) by `groups` (sample_count,), numbered from 0."""
    counts = np.bincount(groups)
    if len(counts) == 1:
        return values.mean(axis=0, dtype=float, keepdims=True)
    sums = values[np.argsort(groups)] if len(counts) == len(groups) else encode_sparse(groups) @ values
    return sums / counts[:, None]


def standardize[Values: (Float32Array, Float64Array)](values: Values) -> Values:
    """Scale each column of `values` (sample_count, column_count) to mean 0 and SD 1; a constant one becomes 0."""
    # Subtracting the first row makes a constant column exactly 0, whatever the round-off in its mean.
    centered = values - values[0]
    centered -= np.full(len(values), 1 / len(values), dtype=values.dtype) @ centered
    scales = np.sqrt(np.einsum("i...,i...->...", centered, centered) / len(values))
    centered *= 1 / np.where(scales > 0, scales, np.inf)
    return centered


def compute_absolute_deviation(values: Float64Array) -> Float64Array:
    """Return each cell's distance from its column's median, for `values` (sample_count, column_count)."""
    return np.abs(values - np.median(values, axis=0))


def compute_softmax[Scores: (Float32Array, Float64Array)](scores: Scores) -> Scores:
    """Convert `scores` (sample_count, class_count) to probabilities. Importing SciPy's would slow `predict`."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
