"""Metrics of a predicted risk for right-censored times."""

import numpy as np

from aimarkerfinder.analysis.intervals import Estimate, compute_auc_limits, compute_wilson_interval
from aimarkerfinder.outcome_types.survival.kaplan_meier import compute_kaplan_meier
from aimarkerfinder.outcome_types.survival.link import SurvivalLink
from aimarkerfinder.outcome_types.survival.loss import CoxLoss
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.validation.calibration import compute_information_weights, estimate_slope
from aimarkerfinder.validation.metrics import MetricSet, NamedEstimates, PrimaryScore, estimate_mean_error
from aimarkerfinder.validation.ranking import compute_ranking
from aimarkerfinder.validation.scoring import ScoredPredictions

MIN_EVENTS_FOR_SLOPE = 3


def get_survival_outcome(scored: ScoredPredictions) -> SurvivalOutcome:
    """Return the true times and events."""
    assert isinstance(scored.outcome, SurvivalOutcome)
    return scored.outcome


def get_horizon(scored: ScoredPredictions) -> float:
    """Return the time at which the model gives probabilities."""
    assert isinstance(scored.link, SurvivalLink)
    return scored.link.horizon


def compute_event_probabilities(scored: ScoredPredictions) -> Float64Array:
    """Return the (row_count,) predicted probabilities of an event by the horizon."""
    assert scored.prediction.survival_probabilities is not None
    return 1 - scored.prediction.survival_probabilities


def compute_concordance(scored: ScoredPredictions) -> PrimaryScore | None:
    """Return Harrell's concordance index, averaged over the folds. A time censored at an event's time is later."""
    outcome = get_survival_outcome(scored)
    # The number of event times that a row is known to outlast.
    event_times = np.unique(outcome.times[outcome.events])
    order = np.searchsorted(event_times, outcome.times, side="right") - outcome.events
    risks = scored.prediction.values[:, 0]
    ranking = compute_ranking(risks, order, outcome.events, scored.folds, np.zeros_like(order), scored.strata)
    if np.isnan(value := ranking.values.item()):
        return None
    # Wilson's interval, for the number of trials that has the same variance. At an index of 1, that of the events.
    event_count = scored.count_subjects(outcome.events)
    variance = scored.compute_variance(ranking.influences) + 1 / event_count**2
    trial_count = (value * (1 - value) + 1 / event_count) / variance
    return PrimaryScore(compute_wilson_interval(value, trial_count / scored.variance_factor), ranking.influences)


def compute_secondary_metrics(scored: ScoredPredictions) -> NamedEstimates:
    """Yield the Brier score and the AUC at the horizon, and the calibration slope."""
    outcome = get_survival_outcome(scored)
    has_event, weights = compute_status_at_horizon(scored)
    errors = weights * (compute_event_probabilities(scored) - has_event) ** 2
    yield "brier", estimate_mean_error(scored, errors) if weights.any() else None
    yield "auc_at_horizon", _estimate_auc_at_horizon(scored, has_event * weights)
    if scored.count_subjects(outcome.events) >= MIN_EVENTS_FOR_SLOPE:
        loss = CoxLoss(outcome.times, outcome.events, compute_information_weights(scored))
        yield "calibration_slope", estimate_slope(scored.prediction.values[:, 0], loss)


def compute_status_at_horizon(scored: ScoredPredictions) -> tuple[BoolArray, Float64Array]:
    """Return whether each row had the event by the horizon, and its inverse probability of censoring weight.

    A row that was censored before the horizon has the weight 0. If the follow-up ends before it, all rows have.
    """
    outcome, horizon = get_survival_outcome(scored), get_horizon(scored)
    curve = compute_kaplan_meier(outcome.times, outcome.events, np.ones(len(outcome.times)))
    has_event = outcome.events & (outcome.times <= horizon)
    is_known = has_event | (outcome.times >= horizon)
    # The probability of remaining uncensored until just before the event or the horizon.
    previous_steps = np.searchsorted(curve.times, np.minimum(outcome.times, horizon)) - 1
    uncensored = curve.censoring_survival[previous_steps.clip(0)]
    if outcome.times.max() < horizon and curve.survival[-1] > 0:
        return has_event, np.zeros(len(has_event))
    return has_event, np.where(is_known, 1 / np.maximum(uncensored, 1e-300), 0)


def _estimate_auc_at_horizon(scored: ScoredPredictions, case_weights: Float64Array) -> Estimate | None:
    """Return the cumulative/dynamic AUC, averaged over the folds: the events by the horizon against later times."""
    risks, is_control = scored.prediction.values[:, 0], get_survival_outcome(scored).times > get_horizon(scored)
    values = []
    for fold in np.unique(scored.folds):
        is_in_fold = scored.folds == fold
        controls, is_case = np.sort(risks[is_in_fold & is_control]), is_in_fold & (case_weights > 0)
        if len(controls) and is_case.any():
            ranks = np.searchsorted(controls, risks[is_case]) + np.searchsorted(controls, risks[is_case], side="right")
            values.append(np.average(ranks, weights=case_weights[is_case]) / (2 * len(controls)))
    if not values:
        return None
    value = np.mean(values, keepdims=True).clip(0, 1)
    counts = (np.array([[scored.count_subjects(side)]]) for side in (case_weights, is_control))
    low, high = compute_auc_limits(value, next(counts), next(counts), scored.is_cross_validated)
    return Estimate(value.item(), low.item(), high.item())


METRICS = MetricSet("concordance", 0.5, compute_concordance, compute_secondary_metrics)
