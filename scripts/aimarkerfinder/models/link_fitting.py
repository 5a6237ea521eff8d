"""Fit the link of each outcome type."""

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.data import Outcome
from aimarkerfinder.models.links import PREDICTION_INTERVAL_LEVEL, ClassLink, ContinuousLink, Link, SurvivalLink
from aimarkerfinder.models.positive_class import choose_positive_class
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import round_significant

RISK_GROUP_NAMES = ("low", "medium", "high")


def fit_link(
    outcome: Outcome, scores: Float64Array, weights: Float64Array, settings: ClassifySettings, correlation: float = 1.0
) -> Link:
    """Fit the link to a model's training `scores` (sample_count, output_count), with `weights` (sample_count,).

    The model's held-out `correlation` with the outcome, where it is known, widens the prediction interval.
    """
    if isinstance(outcome, ContinuousOutcome):
        return fit_continuous_link(outcome, scores[:, 0], weights, correlation)
    if isinstance(outcome, SurvivalOutcome):
        return fit_survival_link(outcome, scores[:, 0], weights, settings.horizon)
    assert isinstance(outcome, CategoricalOutcome)
    return fit_class_link(outcome, settings)


def fit_class_link(outcome: CategoricalOutcome, settings: ClassifySettings) -> ClassLink:
    """Choose the positive class, and record the prevalences."""
    positive_class, is_guessed = choose_positive_class(outcome, settings.positive_class)
    positive_index = outcome.class_names.index(positive_class)
    proportions = np.bincount(outcome.labels) / len(outcome.labels)
    prevalence = list(map(round_significant, apply_prevalence(proportions, positive_index, settings.prevalence)))
    return ClassLink(
        outcome.class_names, proportions.tolist(), prevalence, positive_index, is_guessed, settings.threshold
    )


def apply_prevalence(proportions: Float64Array, positive_index: int, prevalence: float) -> Float64Array:
    """Set the positive class's entry of `proportions` (class_count,) to `prevalence`, unless that is 0."""
    if not prevalence:
        return proportions
    rescaled = proportions * (1 - prevalence) / (1 - proportions[positive_index])
    return np.where(np.arange(len(proportions)) == positive_index, prevalence, rescaled)


def fit_continuous_link(
    outcome: ContinuousOutcome, scores: Float64Array, weights: Float64Array, correlation: float
) -> ContinuousLink:
    """Size the prediction interval by the residuals of `scores` (sample_count,), or by `correlation` if wider."""
    from scipy.special import stdtrit

    residuals, sample_count = outcome.transform.transform(outcome.values) - scores, max(weights.sum(), 3)
    variance = (
        max(np.average(residuals**2, weights=weights), 1 - correlation**2) * (sample_count + 1) / (sample_count - 1)
    )
    half_width = round_significant(np.sqrt(variance) * stdtrit(sample_count - 1, (1 + PREDICTION_INTERVAL_LEVEL) / 2))
    return ContinuousLink(outcome.transform, (-half_width, half_width))


def fit_survival_link(
    outcome: SurvivalOutcome, scores: Float64Array, weights: Float64Array, horizon: float
) -> SurvivalLink:
    """Estimate the baseline hazard at `horizon` for the log hazard ratios `scores` (sample_count,)."""
    horizon = horizon or choose_horizon(outcome)
    event_times, hazards = outcome.compute_cumulative_hazard(scores, weights)
    baseline_hazard = np.r_[0, hazards][np.searchsorted(event_times, horizon, side="right")]
    cutoffs = np.quantile(scores, np.arange(1, len(RISK_GROUP_NAMES)) / len(RISK_GROUP_NAMES))
    return SurvivalLink(horizon, round_significant(baseline_hazard), list(map(round_significant, cutoffs)))


def choose_horizon(outcome: SurvivalOutcome) -> float:
    """Return the median follow-up time, to two significant digits."""
    return float(f"{np.median(outcome.times):.2g}")
