"""What the metrics of every outcome type provide. Intervals are at 95 %, with the subject as the unit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from aimarkerfinder.analysis.intervals import Estimate, compute_wald_interval
from aimarkerfinder.data import Outcome
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.validation.scoring import ScoredPredictions

NamedEstimates = Iterator[tuple[str, Estimate | None]]


@dataclass(frozen=True, eq=False)
class PrimaryScore:
    """The primary metric. `influences` (row_count,) are the rows' contributions to its error."""

    estimate: Estimate
    influences: Float64Array


@dataclass(frozen=True)
class MetricSet:
    """The metrics of one outcome type. A metric that the rows don't allow is None.

    Attributes
    ----------
    primary_name, chance_value
        The metric by which models are compared, for which higher is better, and its value without a signal.
    compute_secondary
        Yields the other metrics by name. The first is also given for each panel size.
    is_proportion
        Whether the primary metric is at least 0. It is always at most 1.
    compute_weights
        Gives `ScoredPredictions.weights`, for a type that has a prevalence.
    """

    primary_name: str
    chance_value: float
    compute_primary: Callable[[ScoredPredictions], PrimaryScore | None]
    compute_secondary: Callable[[ScoredPredictions], NamedEstimates]
    is_proportion: bool = True
    compute_weights: Callable[[ScoredPredictions], Float64Array] | None = None


def get_metrics(outcome: Outcome) -> MetricSet:
    """Return the metrics of the type of `outcome`."""
    metrics: MetricSet = get_outcome_type(outcome.kind).metrics
    return metrics


def estimate_for_new_batch(overall: Estimate, batch_values: Sequence[float], is_proportion: bool) -> Estimate:
    """Widen the interval of the primary metric `overall` to Student's prediction interval for one more batch.

    The spread of `batch_values` around it is taken on the arcsine scale for a proportion, and else as ln(1 - value).
    """
    if (count := len(batch_values)) < 2:
        return overall
    values = np.array([overall.value, *batch_values])
    scaled = np.arcsin(np.sqrt(values)) if is_proportion else -np.log(np.maximum(1 - values, 1e-12))
    variance = np.sum((scaled[1:] - scaled[0]) ** 2) / (count - 1) * (1 + 1 / count)
    limits = scaled[0] + stdtrit(count - 1, 0.975) * np.sqrt(variance) * np.array([-1, 1])
    low, high = np.sin(limits.clip(0, np.pi / 2)) ** 2 if is_proportion else 1 - np.exp(-limits)
    return Estimate(overall.value, min(float(low), overall.low), max(float(high), overall.high))


def estimate_difference(scored: ScoredPredictions, first: PrimaryScore, second: PrimaryScore) -> Estimate:
    """Return `first` minus `second`, which were both computed on the rows of `scored`."""
    # The variance of one further subject on which the models differ keeps the interval open where none did.
    variance = scored.compute_variance(first.influences - second.influences) + 0.25 / scored.subject_count**2
    estimate = compute_wald_interval(first.estimate.value - second.estimate.value, variance * scored.variance_factor)
    return Estimate(*np.clip(estimate, -1, 1).tolist()) if get_metrics(scored.outcome).is_proportion else estimate


def estimate_mean_error(scored: ScoredPredictions, errors: Float64Array) -> Estimate:
    """Return the weighted mean of `errors` (row_count,), as a value from 0 to 1."""
    value = float(np.mean(errors * scored.weights))
    # One further subject with the largest error keeps the interval open where no subject had an error.
    variance = scored.compute_variance((errors - value) * scored.weights / len(errors))
    variance += ((1 - value) / scored.subject_count) ** 2
    return Estimate(*np.clip(compute_wald_interval(value, variance * scored.variance_factor), 0, 1).tolist())
