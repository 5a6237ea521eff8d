"""The default search: forward selection under noise, weighted by attention and sized by inner cross-validation."""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.models.weighting import compute_overlap_weights
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.forward import compute_held_out_correlations, screen_for_paths, trace_paths
from aimarkerfinder.stats.screening import (
    AdjustedFeatures,
    compute_layer_penalties,
    linearize_features,
    whiten_scores,
)
from aimarkerfinder.stats.splitting import draw_fold_weights
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray
from aimarkerfinder.utils.random import create_rng

# Of a standardized feature in the widest layer whose attention is the mean of the `REFERENCE_FEATURE_COUNT` largest.
NOISE_VARIANCE = 1.6
REFERENCE_FEATURE_COUNT = 10
MIN_RELATIVE_ATTENTION = 1e-4
# Below this held-out correlation the noise grows in inverse proportion, which brings the ranking nearer to that of
# the single features: under a weak signal, what a feature seems to add to others is mostly chance.
WEAK_CORRELATION = 0.4
MAX_WEAK_NOISE_FACTOR = 4
INNER_FOLD_COUNT = 8
INNER_REPEAT_COUNT = 3
SCREENED_FEATURES_PER_FOLD = 150
# The weight of the zero-sum constraint on a feature of median scale; its square is far above a feature's variance.
ZERO_SUM_WEIGHT = 10.0


class Ranking(NamedTuple):
    """Column indices in order of entry, with the proportion of the outcome's variance that each adds."""

    columns: IntArray
    gains: Float64Array


class InnerFolds(NamedTuple):
    """The weights of `draw_fold_weights`, and each fold's own path: (fold_count, step_count) column indices."""

    training_weights: Float32Array
    test_weights: Float32Array
    columns: IntArray


def rank_features(
    data: ScaledData,
    features: AdjustedFeatures,
    columns: IntArray,
    attention: Float64Array,
    correlation: float,
    count: int,
) -> Ranking:
    """Trace the path on all samples.

    Parameters
    ----------
    data, features
        The table, before and after adjustment.
    columns, attention : (column_count,)
        The features that the autoencoders saw, and their attention. One with less attention gets more noise.
    correlation
        The best inner held-out correlation. A weak signal gets more noise.
    count
        The maximum length of the ranking. It is shorter if only near-copies are left.
    """
    reference = np.sort(attention)[-REFERENCE_FEATURE_COUNT:].mean() or 1.0
    noise_factors = 1 / np.sqrt(np.maximum(attention / reference, MIN_RELATIVE_ATTENTION))
    noise_factors *= WEAK_CORRELATION / np.clip(correlation, WEAK_CORRELATION / MAX_WEAK_NOISE_FACTOR, WEAK_CORRELATION)
    weights = data.structure.weights / data.structure.weights.sum()
    (path,), (gains,) = trace_paths(
        features.values[:, columns],
        features.scores,
        weights[None].astype(np.float32),
        _compute_noise_variances(data)[columns] * noise_factors.astype(np.float32),
        _build_constraints(data, features)[:, columns],
        min(count, len(columns)),
    )
    is_valid = ~np.isnan(gains)
    return Ranking(columns[path[is_valid]], gains[is_valid].astype(float))


def trace_inner_folds(data: ScaledData, features: AdjustedFeatures, step_count: int, seed: int) -> InnerFolds:
    """Screen all features and trace a path in each inner fold. Attention has seen the test rows, so it is not used."""
    training_weights, test_weights = draw_fold_weights(
        data.outcome.strata, data.structure, INNER_FOLD_COUNT, INNER_REPEAT_COUNT, create_rng(seed, "panel size")
    )
    penalties = compute_layer_penalties(data.layer_indices, len(features.group_values))
    columns = screen_for_paths(
        features.values, features.scores, training_weights, penalties, max(SCREENED_FEATURES_PER_FOLD, step_count)
    )
    paths = trace_paths(
        features.values[:, columns],
        features.scores,
        training_weights,
        _compute_noise_variances(data)[columns],
        _build_constraints(data, features)[:, columns],
        step_count,
    )
    return InnerFolds(training_weights, test_weights, columns[paths.columns])


def score_panel_sizes(data: ScaledData, features: AdjustedFeatures, folds: InnerFolds) -> Float32Array:
    """Return the (step_count,) held-out correlations of panels of 1, 2, ... markers, after adjustment."""
    noise_variances, constraints = _compute_noise_variances(data), _build_constraints(data, features)
    return compute_held_out_correlations(
        features.values, features.scores, folds.training_weights, folds.test_weights, noise_variances, constraints,
        folds.columns,
    )  # fmt: skip


def score_unadjusted_panel(data: ScaledData, features: AdjustedFeatures, folds: InnerFolds) -> float:
    """Return the held-out correlation of the folds' whole paths on the values and weights that a model is fitted to."""
    columns, indices = np.unique(folds.columns, return_inverse=True)
    values, overlap_weights = data.values[:, columns], compute_overlap_weights(data.outcome, data.structure)
    training_weights, test_weights = folds.training_weights * overlap_weights, folds.test_weights * overlap_weights
    correlations = compute_held_out_correlations(
        linearize_features(values, values, features.is_u_shaped[columns]),
        whiten_scores(data.outcome.scores, data.structure.weights * overlap_weights),
        (training_weights / training_weights.sum(axis=1, keepdims=True)).astype(np.float32),
        (test_weights / test_weights.sum()).astype(np.float32),
        _compute_noise_variances(data)[columns],
        _build_constraints(data, features)[:, columns],
        indices,
    )
    return float(correlations[-1])


def _compute_noise_variances(data: ScaledData) -> Float32Array:
    """Scale the noise with the log of the layer's width, as the largest R² among that many null features scales."""
    log_widths = np.log1p(np.bincount(data.layer_indices))[data.layer_indices]
    return (NOISE_VARIANCE * log_widths / log_widths.max()).astype(np.float32)


def _build_constraints(data: ScaledData, features: AdjustedFeatures) -> Float32Array:
    """Return a row per layer of log-ratios, whose product with a panel's coefficients must be 0."""
    if data.ratio_scales is None:
        return np.zeros((0, len(data.feature_ids)), dtype=np.float32)
    is_ratio = np.isfinite(data.ratio_scales) & ~features.is_u_shaped
    in_layer = np.unique(data.layer_indices[is_ratio])[:, None] == data.layer_indices
    weights = ZERO_SUM_WEIGHT * np.median(data.ratio_scales[np.isfinite(data.ratio_scales)]) / data.ratio_scales
    return np.where(in_layer & is_ratio, weights, 0).astype(np.float32)
