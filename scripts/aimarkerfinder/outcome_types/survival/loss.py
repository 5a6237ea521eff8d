"""The loss of Cox regression."""

from types import ModuleType
from typing import Any

import numpy as np

from aimarkerfinder.models.losses import Loss
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


class CoxLoss(Loss):
    """The negative log partial likelihood, with Breslow's method for ties. Each array is (sample_count,)."""

    def __init__(self, times: Float64Array, events: BoolArray, weights: Float64Array) -> None:
        self.times, self.events, self.weights = times, events, weights
        self.ascending = np.argsort(times, kind="stable")
        self.descending = self.ascending[::-1].copy()
        # For each sample, the last index of each order that has the sample's time.
        self.last_ascending = np.searchsorted(times[self.ascending], times, side="right") - 1
        self.last_descending = len(times) - 1 - np.searchsorted(times[self.ascending], times)

    def evaluate(self, scores: Any, weights: Any, xp: ModuleType = np) -> tuple[Any, Any]:
        """Return the losses and their gradient; see `Loss`."""
        log_hazards, event_weights = scores[0] - xp.amax(scores[0], axis=1, keepdims=True), weights * self.events
        hazards = weights * xp.exp(log_hazards)
        # The square root of the smallest float keeps the sum of the reciprocals finite.
        risk_sums = self._sum_risk_sets(hazards) + xp.finfo(scores.dtype).tiny ** 0.5
        values = (event_weights * (xp.log(risk_sums) - log_hazards)).sum(axis=1)
        cumulative_hazards = _accumulate(event_weights / risk_sums, self.ascending, self.last_ascending)
        return values, (hazards * cumulative_hazards - event_weights)[None]

    def compute_hessian(self, scores: Float64Array, columns: Float64Array, outputs: IntArray) -> Float64Array:
        """Return the Hessian; see `Loss`."""
        hazards, event_weights = self.weights * np.exp(scores.T - scores.max()), self.weights * self.events
        risk_means = self._sum_risk_sets(hazards * columns.T) / (self._sum_risk_sets(hazards) + np.finfo(float).tiny)
        expected_events = self.compute_score_gradient(scores)[:, 0] + event_weights
        return (columns.T * expected_events) @ columns - (risk_means * event_weights) @ risk_means.T

    def take(self, rows: IntArray) -> "CoxLoss":
        """Return the loss of the samples at `rows`."""
        return CoxLoss(self.times[rows], self.events[rows], self.weights[rows])

    @property
    def effective_sample_count(self) -> float:
        """The total weight of the events."""
        return float(self.weights @ self.events)

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Fix the intercept at 0: the baseline hazard absorbs it."""
        return np.arange(column_count + 1)[:, None] > 0

    def _sum_risk_sets(self, values: Any) -> Any:
        """Sum each row of `values` (row_count, sample_count) over the samples at risk at each sample's time."""
        return _accumulate(values, self.descending, self.last_descending)


def _accumulate(values: Any, order: Any, last_indices: Any) -> Any:
    """Return the cumulative sums of the columns of `values` in `order`, at `last_indices`."""
    if isinstance(values, np.ndarray):
        # Indexing would return the transposed layout, on which the sums are several times slower.
        return values.take(order, axis=1).cumsum(axis=1).take(last_indices, axis=1)
    return values[:, order].cumsum(axis=1)[:, last_indices]
