"""Forward selection for linear regression on inputs with Gaussian noise, for several weightings of the rows at once.

Training on infinitely many noisy rows is ridge regression with the noise variance as its penalty (Bishop 1995), so
each step has a closed form.
"""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float32Array, IntArray

# A near-copy correlates this strongly with a selected column, both overall and given the outcome.
MIN_COPY_CORRELATION = 0.95
MIN_VARIANCE = 1e-5


class Paths(NamedTuple):
    """The `columns` in order of entry, and their `gains`: the proportion of the scores' variance that each explains.

    Both are (path_count, step_count). Once no column is left to add, the gains are NaN.
    """

    columns: IntArray
    gains: Float32Array


def trace_paths(
    values: Float32Array,
    scores: Float32Array,
    weights: Float32Array,
    noise_variances: Float32Array,
    constraints: Float32Array,
    step_count: int,
    is_eligible: BoolArray | bool = True,
) -> Paths:
    """Add, one at a time, the column that most reduces the weighted squared error under noise.

    Parameters
    ----------
    values : (sample_count, feature_count)
        Standardized features.
    scores : (sample_count, score_count) or (path_count, sample_count, score_count)
        Whitened targets, shared or for each path.
    weights : (path_count, sample_count)
        A path is traced for each row, which sums to 1.
    noise_variances : (feature_count,)
        Positive.
    constraints : (constraint_count, feature_count)
        The squared norm of `constraints @ coefficients` is added to the error. The first column is chosen without it.
    step_count
        The length of each path.
    is_eligible : (path_count, feature_count), optional
        The columns that each path may add.
    """
    paths, score_count = np.arange(len(weights)), scores.shape[-1]
    means = weights @ values
    variances = weights @ values**2 - means**2
    covariances = _compute_covariances(values, scores, weights)
    unexplained = (variances - _sum_squares(covariances)).clip(0)
    residual_covariances = covariances.copy()
    residual_variances = variances + noise_variances + (constraints**2).sum(axis=0)
    is_available = is_eligible & (variances > MIN_VARIANCE)
    # The rows of the Cholesky factor of the selected columns' covariance, extended to all columns.
    factor = np.zeros((len(weights), step_count, values.shape[1]), dtype=np.float32)
    result = Paths(np.zeros(factor.shape[:2], dtype=np.int64), np.zeros(factor.shape[:2], dtype=np.float32))
    for step in range(step_count):
        denominators = residual_variances if step else variances + noise_variances
        gains = np.where(is_available, _sum_squares(residual_covariances) / denominators, -1)
        best = gains.argmax(axis=1)
        result.columns[:, step], result.gains[:, step] = best, gains[paths, best] / score_count

        row = (weights * (values[:, best].T - means[paths, best, None])) @ values
        partial_row = row - (covariances[paths, None, :, best] @ covariances)[:, 0]
        is_available &= (row**2 <= MIN_COPY_CORRELATION**2 * variances * variances[paths, best, None]) | (
            partial_row**2 <= MIN_COPY_CORRELATION**2 * unexplained * unexplained[paths, best, None]
        )
        is_available[paths, best] = False

        pivots = np.sqrt(residual_variances[paths, best, None])
        row += constraints[:, best].T @ constraints - (factor[paths, None, :step, best] @ factor[:, :step])[:, 0]
        factor[:, step] = row = row / pivots
        residual_covariances -= (residual_covariances[paths, :, best] / pivots)[:, :, None] * row[:, None]
        residual_variances = np.maximum(residual_variances - row**2, noise_variances)
    result.gains[result.gains < 0] = np.nan
    return result


def screen_for_paths(
    values: Float32Array, scores: Float32Array, weights: Float32Array, penalties: Float32Array, count: int
) -> IntArray:
    """Return the (path_count, count) indices of the columns with the largest R² under each row of `weights`.

    `penalties` (feature_count,) are subtracted from the R². The other shapes are those of `trace_paths`.
    """
    if values.shape[1] <= count:
        return np.tile(np.arange(values.shape[1]), (len(weights), 1))
    statistics = np.tile(-penalties, (len(weights), 1))
    for score in scores.T:
        statistics += _compute_covariances(values, score[:, None], weights)[:, 0] ** 2
    return np.argpartition(statistics, -count)[:, -count:]


def predict_by_ridge(
    values: Float32Array, scores: Float32Array, weights: Float32Array, columns: IntArray, penalty: float
) -> Float32Array:
    """Fit a ridge regression under each row of `weights` to that row of `columns`, and predict every sample.

    `penalty` is the variance of the noise in each column. The other shapes are those of `trace_paths`.

    Returns
    -------
    (path_count, sample_count, score_count)
        With a weighted mean of 0.
    """
    predictions = np.empty((len(weights), *scores.shape), dtype=np.float32)
    for index, (path_weights, path_columns) in enumerate(zip(weights, columns, strict=True)):
        centered, roots = values.take(path_columns, axis=1), np.sqrt(path_weights)[:, None]
        centered -= path_weights @ centered
        weighted = centered * roots
        gram = weighted.T @ weighted + penalty * np.eye(len(path_columns), dtype=np.float32)
        predictions[index] = centered @ np.linalg.solve(gram, weighted.T @ (scores * roots))
    return predictions


def compute_held_out_correlations(
    values: Float32Array,
    scores: Float32Array,
    training_weights: Float32Array,
    test_weights: Float32Array,
    noise_variances: Float32Array,
    constraints: Float32Array,
    columns: IntArray,
) -> Float32Array:
    """Fit the first 1, 2, ... `columns` of each fold, and correlate the pooled held-out predictions with `scores`.

    Parameters
    ----------
    values, scores, noise_variances, constraints
        As in `trace_paths`.
    training_weights : (fold_count, sample_count)
        Each row sums to 1.
    test_weights : (fold_count, sample_count)
        All cells together sum to 1.
    columns : (fold_count, step_count)
        Each fold's path.

    Returns
    -------
    (step_count,)
    """
    selected, selected_constraints = values.T[columns], constraints.T[columns]
    selected -= selected @ training_weights[:, :, None]
    gram = (selected * training_weights[:, None]) @ selected.mT + selected_constraints @ selected_constraints.mT
    gram += noise_variances[columns, None] * np.eye(columns.shape[1], dtype=np.float32)
    # In this basis a further column leaves the coefficients of the earlier ones unchanged.
    orthogonal = np.linalg.inv(np.linalg.cholesky(gram)) @ selected
    coefficients = (orthogonal * training_weights[:, None]) @ scores
    held_out = orthogonal * test_weights[:, None]
    covariances = ((held_out @ scores) * coefficients).sum(axis=(0, 2)).cumsum()
    products = ((held_out @ orthogonal.mT) * (coefficients @ coefficients.mT)).sum(axis=0)
    variances = products.cumsum(axis=0).cumsum(axis=1).diagonal()
    return covariances / np.sqrt(np.maximum(variances * scores.shape[1], np.finfo(np.float32).tiny))


def _compute_covariances(values: Float32Array, scores: Float32Array, weights: Float32Array) -> Float32Array:
    """Return the weighted covariances, of shape (path_count, score_count, feature_count)."""
    weighted = weights[:, None] * (scores - weights[:, None] @ scores).mT
    return (weighted.reshape(-1, len(values)) @ values).reshape(len(weights), scores.shape[-1], values.shape[1])


def _sum_squares(covariances: Float32Array) -> Float32Array:
    return np.einsum("pkf,pkf->pf", covariances, covariances)
