"""Metrics of a predicted number, in the outcome's own units."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from aimarkerfinder.analysis.intervals import Estimate, compute_wald_interval, compute_wilson_interval
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.continuous.link import ContinuousLink
from aimarkerfinder.outcome_types.continuous.loss import SquaredLoss
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.validation.calibration import compute_information_weights, estimate_slope
from aimarkerfinder.validation.metrics import MetricSet, NamedEstimates, PrimaryScore
from aimarkerfinder.validation.scoring import ScoredPredictions

MIN_SUBJECTS = 3
# For the lower and the upper limit of a cross-validated error. One marker more or less moves the error far more than
# the choice of test samples does, and the final model, with more training samples, tends to find more than a fold.
ERROR_VARIANCE_FACTORS = (12, 3)


def get_observed_values(scored: ScoredPredictions) -> Float64Array:
    """Return the (row_count,) true values."""
    assert isinstance(scored.outcome, ContinuousOutcome)
    return scored.outcome.values


def compute_r_squared(scored: ScoredPredictions) -> PrimaryScore | None:
    """Return 1 minus the squared error over the variance of all rows. It is negative if their mean does better."""
    observed, predicted = get_observed_values(scored), scored.prediction.values[:, 0]
    if scored.strata is not None:
        strata, values = np.unique(scored.strata, return_inverse=True)[1], np.column_stack([observed, predicted])
        observed, predicted = (values - compute_group_means(values, strata)[strata]).T
    if np.ptp(observed) == 0 or scored.subject_count < MIN_SUBJECTS:
        return None
    errors, deviations = (observed - predicted) ** 2, (observed - observed.mean()) ** 2
    ratio = errors.sum() / deviations.sum()
    log_influences = _compute_proportions(errors) - _compute_proportions(deviations)
    _, low, high = _estimate_error(scored, ratio, log_influences)
    return PrimaryScore(Estimate(float(1 - ratio), 1 - high, 1 - low), -ratio * log_influences)


def compute_secondary_metrics(scored: ScoredPredictions) -> NamedEstimates:
    """Yield all metrics but R²."""
    observed, predicted = get_observed_values(scored), scored.prediction.values[:, 0]
    residuals = observed - predicted
    rmse = float(np.sqrt(np.mean(residuals**2)))
    if scored.subject_count < MIN_SUBJECTS:
        yield "rmse", Estimate(rmse)
        return
    yield "rmse", _estimate_error(scored, rmse, (_compute_proportions(residuals**2) - 1 / len(residuals)) / 2)
    if isinstance(scored.link, ContinuousLink) and scored.link.transform.is_logged:
        yield "r2_log", _estimate_log_r_squared(scored, scored.link.transform.offset)
    if (intervals := scored.prediction.intervals) is not None:
        coverage = np.mean((intervals[:, 0] <= observed) & (observed <= intervals[:, 1]))
        yield "interval_coverage", compute_wilson_interval(float(coverage), scored.subject_count)
    if residuals.std() > 0:
        loss = SquaredLoss(observed - observed.mean(), compute_information_weights(scored), float(residuals.var()))
        yield "calibration_slope", estimate_slope(predicted, loss)
    variance = scored.compute_variance((residuals - residuals.mean()) / len(residuals))
    yield "calibration_intercept", compute_wald_interval(residuals.mean(), variance)


def _estimate_log_r_squared(scored: ScoredPredictions, offset: float) -> Estimate | None:
    """Return R² of ln(value + `offset`), which a few extreme values don't dominate."""
    observed = get_observed_values(scored) + offset
    if observed.min() <= 0:
        return None
    # A fold that didn't log the outcome can predict a value that has no logarithm.
    predicted = scored.prediction.values + offset
    logs = np.log(np.where(predicted > 0, predicted, observed.min()))
    score = compute_r_squared(replace(scored, prediction=Prediction(logs), outcome=ContinuousOutcome(np.log(observed))))
    return score.estimate if score else None


def _compute_proportions(values: Float64Array) -> Float64Array:
    return values / (values.sum() or 1.0)


def _estimate_error(scored: ScoredPredictions, value: float, log_influences: Float64Array) -> Estimate:
    """Return a t interval on the log scale, on which a sum of squared errors is nearly symmetric."""
    variance_factors = np.array(ERROR_VARIANCE_FACTORS if scored.is_cross_validated else (1, 1))
    log_sds = np.sqrt(scored.compute_variance(log_influences) * variance_factors)
    lower_ratio, upper_ratio = np.exp(stdtrit(scored.subject_count - 1, 0.975) * log_sds)
    return Estimate(float(value), float(value / lower_ratio), float(value * upper_ratio))


METRICS = MetricSet("r2", 0.0, compute_r_squared, compute_secondary_metrics, is_proportion=False)
