"""The calibration slope and intercept of predicted probabilities."""

import numpy as np
from scipy.special import expit, logit

from aimarkerfinder.analysis.intervals import Estimate, compute_wald_interval
from aimarkerfinder.outcome_types.categorical.link import MIN_PROBABILITY
from aimarkerfinder.outcome_types.categorical.loss import CrossEntropyLoss
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.validation.calibration import estimate_slope

MAX_INTERCEPT = 60.0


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
