"""A denoised outcome as the target of the search: preconditioning (Paul, Bair, Hastie and Tibshirani 2008).

Where the scores are a noisy measure of the outcome, a dense model of the best features predicts better than a few
features that are fitted to the scores. A panel that approximates this teacher keeps most of that advantage.
"""

import math

import numpy as np

from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.forward import predict_by_ridge, screen_for_paths
from aimarkerfinder.stats.screening import AdjustedFeatures
from aimarkerfinder.utils.arrays import Float32Array

TEACHER_FEATURE_COUNT = 300
# A large table's screen has seen the inner folds' test rows. It hardly affects which of its features rank this high.
MAX_SCREENED_PROPORTION = 0.1
# The prior ratio of the scores' noise variance to the variance that the teacher's features explain.
NOISE_TO_SIGNAL_RATIO = 8
# The search keeps the scores as its target if its held-out chi-squared statistic, the subject count times the squared
# correlation, exceeds the teacher's by this much. The signal is then in a few features, which the teacher would dilute.
MIN_SPARSE_CHI_SQUARED_GAIN = 16


def count_teacher_features(data: ScaledData) -> int:
    """Return the maximum number of features in a teacher for `data`."""
    if data.omitted:
        return min(TEACHER_FEATURE_COUNT, math.ceil(MAX_SCREENED_PROPORTION * len(data.feature_ids)))
    return TEACHER_FEATURE_COUNT


def predict_teacher(features: AdjustedFeatures, weights: Float32Array, feature_count: int) -> Float32Array:
    """Fit a teacher to the best `feature_count` features under each row of `weights` (fit_count, sample_count).

    Returns
    -------
    (fit_count, sample_count, score_count)
        Its predictions. A sample with weight 0 has no influence on them.
    """
    columns = screen_for_paths(features.values, features.scores, weights, features.penalties, feature_count)
    penalty = NOISE_TO_SIGNAL_RATIO * columns.shape[1] / features.group_count
    return predict_by_ridge(features.values, features.scores, weights, columns, penalty)


def standardize_targets(predictions: Float32Array, weights: Float32Array) -> Float32Array:
    """Scale the result of `predict_teacher` to unit variance under each row of its `weights`."""
    variances = weights[:, None] @ predictions**2
    return predictions / np.sqrt(np.maximum(variances, np.finfo(np.float32).tiny))


def is_signal_sparse(
    features: AdjustedFeatures, predictions: Float32Array, test_weights: Float32Array, sparse_correlation: float
) -> bool:
    """Return whether `sparse_correlation` clearly exceeds the held-out correlation of the teachers' `predictions`.

    `test_weights` (fit_count, sample_count) are those of the inner folds, and sum to 1.
    """
    weighted = test_weights[:, :, None] * predictions
    scale = np.sqrt(np.vdot(weighted, predictions) * features.scores.shape[1])
    teacher_correlation = (weighted * features.scores).sum() / (scale or 1.0)
    gain = max(sparse_correlation, 0) ** 2 - max(teacher_correlation, 0) ** 2
    return bool(features.group_count * gain > MIN_SPARSE_CHI_SQUARED_GAIN)
