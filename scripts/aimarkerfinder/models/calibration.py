"""The ridge penalty and the scale of a model's scores.

A strong penalty ranks samples best, but its scores are too flat; those of a weak one are too extreme, because the
markers were selected on the same samples. So the scores are rescaled to the SD that a calibrated model with the
observed held-out correlation would have.
"""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.models.linear import create_loss, fit_linear_model
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.arrays import Float64Array

MIN_CORRELATION = 0.03


class Rescaling(NamedTuple):
    """Calibrated scores are `factor` * scores + `offsets` (output_count,)."""

    factor: float
    offsets: Float64Array


def choose_penalty(outcome: Outcome, loss: Loss) -> float:
    """Return the ridge penalty for a formula that fits `outcome` with `loss`."""
    return get_outcome_type(outcome.kind).ridge_penalty * loss.effective_sample_count / loss.dispersion


def center_class_scores(scores: Float64Array) -> Float64Array:
    """Centre `scores` (..., output_count) over the classes, to which softmax is invariant; one output is unchanged."""
    return scores - scores.mean(axis=-1, keepdims=True) if scores.shape[-1] > 1 else scores


def fit_rescaling(scores: Float64Array, outcome: Outcome, loss: Loss, correlation: float) -> Rescaling:
    """Calibrate the training `scores` (sample_count, output_count), given their held-out `correlation`."""
    centered = _center(scores, loss.weights)
    score_sd = np.sqrt(np.average((centered**2).sum(axis=1), weights=loss.weights))
    target_sd = get_outcome_type(outcome.kind).compute_score_sd(outcome, loss, correlation)
    factor = float(target_sd / score_sd) if score_sd > 0 else 1.0
    # Without the means, the intercepts' Newton steps start near their solution.
    means, is_fixed = factor * np.average(scores, axis=0, weights=loss.weights), ~loss.create_free_mask(0)[0]
    if is_fixed.all():
        return Rescaling(factor, -means)
    intercepts = fit_linear_model(scores[:, :0], loss, offsets=factor * scores - means).coefficients[0] - means
    return Rescaling(factor, intercepts - intercepts[is_fixed].sum())


def cross_validate_correlation(
    columns: Float64Array, outcome: Outcome, structure: SampleStructure, weights: Float64Array, seed: int
) -> float:
    """Correlate the outcome's scores with held-out ridge predictions from `columns` (sample_count, column_count).

    It serves markers whose selection gave no held-out correlation of its own. `weights` is (sample_count,).
    """
    predictions = np.zeros_like(outcome.scores)
    for is_test in split_inner_folds(outcome.strata, structure, seed):
        loss = create_loss(outcome, np.where(is_test, 0, weights), columns)
        scores = fit_linear_model(columns, loss, choose_penalty(outcome, loss)).compute_scores(columns)
        predictions[is_test] = _center(scores, loss.weights)[is_test]
    targets = _center(outcome.scores, weights)
    covariance, *variances = (
        weights @ (first * second).sum(axis=1)
        for first, second in ((predictions, targets), (predictions, predictions), (targets, targets))
    )
    return max(MIN_CORRELATION, float(covariance / (np.sqrt(np.prod(variances)) or 1.0)))


def _center(scores: Float64Array, weights: Float64Array) -> Float64Array:
    return center_class_scores(scores - np.average(scores, axis=0, weights=weights))
