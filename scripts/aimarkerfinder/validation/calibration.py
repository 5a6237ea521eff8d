"""The calibration slope and intercept: a regression of the outcome on the prediction."""

import numpy as np
from scipy.special import expit, logit

from aimarkerfinder.analysis.intervals import Estimate, compute_wald_interval
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.losses import CrossEntropyLoss, Loss
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.validation.scoring import ScoredPredictions

MIN_PROBABILITY = 1e-12
MIN_PREDICTION_RANGE = 1e-9
# Too small to move the slope; it keeps the Newton steps finite.
SLOPE_PENALTY = 1e-8
MAX_INTERCEPT = 60.0


def compute_information_weights(scored: ScoredPredictions) -> Float64Array:
    """Scale the row weights so that a likelihood has the information of the subjects, and not that of the rows."""
    return scored.weights * scored.count_subjects(scored.weights) / len(scored.weights) / scored.variance_factor


def estimate_slope(scores: Float64Array, loss: Loss) -> Estimate | None:
    """Return the coefficient of `scores` (row_count,) under `loss`; None if they are constant."""
    if np.ptp(scores) <= MIN_PREDICTION_RANGE * np.abs(scores).max():
        return None
    scale = scores.std()
    fit = fit_linear_model(((scores - scores.mean()) / scale)[:, None], loss, SLOPE_PENALTY)
    return compute_wald_interval(fit.coefficients[1, -1] / scale, fit.variances[1, -1] / scale**2)


def estimate_logistic_slope(
    probabilities: Float64Array, is_member: BoolArray, weights: Float64Array
) -> Estimate | None:
    """Regress `is_member` on the log odds. Arrays are (row_count,). Under complete separation there is no slope."""
    log_odds = _compute_log_odds(probabilities)
    members, others = log_odds[is_member], log_odds[~is_member]
    if members.min() >= others.max() or others.min() >= members.max():
        return None
    return estimate_slope(log_odds, CrossEntropyLoss(is_member.astype(np.int64), weights))


def estimate_logistic_intercept(probabilities: Float64Array, is_member: BoolArray, weights: Float64Array) -> Estimate:
    """Return the shift of the log odds that makes the mean probability the observed proportion."""
    from scipy.optimize import brentq

    log_odds = _compute_log_odds(probabilities)
    intercept = brentq(lambda shift: weights @ (expit(log_odds + shift) - is_member), -MAX_INTERCEPT, MAX_INTERCEPT)
    shifted = expit(log_odds + intercept)
    return compute_wald_interval(intercept, 1 / (weights @ (shifted * (1 - shifted))))


def _compute_log_odds(probabilities: Float64Array) -> Float64Array:
    return logit(probabilities.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
