"""The calibration slope: a regression of the outcome on the prediction."""

import numpy as np

from aimarkerfinder.analysis.intervals import Estimate, compute_wald_interval
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.validation.scoring import ScoredPredictions

MIN_PREDICTION_RANGE = 1e-9
# Too small to move the slope; it keeps the Newton steps finite.
SLOPE_PENALTY = 1e-8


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
