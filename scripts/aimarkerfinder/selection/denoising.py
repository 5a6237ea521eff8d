"""A denoised outcome as the target of the search: preconditioning (Paul, Bair, Hastie and Tibshirani 2008).

Where the scores are a noisy measure of the outcome, a dense model of the best features predicts better than a few
features that are fitted to the scores. A panel that approximates this teacher keeps most of that advantage.
"""

import numpy as np

from aimarkerfinder.stats.forward import predict_by_ridge, screen_for_paths
from aimarkerfinder.stats.screening import AdjustedFeatures
from aimarkerfinder.utils.arrays import Float32Array

TEACHER_FEATURE_COUNT = 300
# The prior ratio of the scores' noise variance to the variance that the teacher's features explain.
NOISE_TO_SIGNAL_RATIO = 8
# The search keeps the scores as its target if its held-out correlation exceeds the teacher's by this many standard
# errors. The signal is then in a few features, which the teacher would dilute.
MIN_SPARSE_LEAD = 3.0


def predict_teacher(features: AdjustedFeatures, weights: Float32Array) -> Float32Array:
    """Screen and fit a teacher under each row of `weights` (fit_count, sample_count), which sums to 1.

    Returns
    -------
    (fit_count, sample_count, score_count)
        Its predictions. A sample with weight 0 has no influence on them.
    """
    columns = screen_for_paths(features.values, features.scores, weights, features.penalties, TEACHER_FEATURE_COUNT)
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
    return bool((sparse_correlation - teacher_correlation) * np.sqrt(features.group_count) > MIN_SPARSE_LEAD)
