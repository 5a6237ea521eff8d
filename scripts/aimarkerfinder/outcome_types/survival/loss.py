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
        ascending = np.argsort(times, kind="stable")
        self.descending = ascending[::-1].copy()
        # The events in order of time, after the earliest sample, so that every sample has a last row up to its time.
        self.event_rows = np.r_[ascending[:1], ascending[1:][events[ascending[1:]]]]
        self.last_event_indices = np.searchsorted(times[self.event_rows], times, side="right") - 1
        # For each of `event_rows`, the last index of `descending` that is at risk.
        self.last_risk_indices = len(times) - 1 - np.searchsorted(times[ascending], times[self.event_rows])

    def evaluate(self, scores: Any, weights: Any, xp: ModuleType = np) -> tuple[Any, Any]:
        """Return the losses and their gradient; see `Loss`."""
        log_hazards, row_weights = scores[0] - xp.amax(scores[0], axis=1, keepdims=True), weights * self.events
        hazards, event_weights = weights * xp.exp(log_hazards), _take_columns(row_weights, self.event_rows)
        # The square root of the smallest float keeps the sum of the reciprocals finite.
        risk_sums = self._sum_risk_sets(hazards) + xp.finfo(scores.dtype).tiny ** 0.5
        values = (event_weights * (xp.log(risk_sums) - _take_columns(log_hazards, self.event_rows))).sum(axis=1)
        hazards *= _take_columns((event_weights / risk_sums).cumsum(axis=1), self.last_event_indices)
        hazards -= row_weights
        return values, hazards[None]

    def compute_hessian(self, scores: Float64Array, columns: Float64Array, outputs: IntArray) -> Float64Array:
        """Return the Hessian; see `Loss`."""
        hazards, row_weights = self.weights * np.exp(scores.T - scores.max()), self.weights * self.events
        risk_means = self._sum_risk_sets(hazards * columns.T) / (self._sum_risk_sets(hazards) + np.finfo(float).tiny)
        expected_events = self.compute_score_gradient(scores)[:, 0] + row_weights
        return (columns.T * expected_events) @ columns - (risk_means * row_weights[self.event_rows]) @ risk_means.T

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
        """Sum each row of `values` (row_count, sample_count) over the samples at risk at each of `event_rows`."""
        return _take_columns(_take_columns(values, self.descending).cumsum(axis=1), self.last_risk_indices)


def _take_columns(values: Any, columns: Any) -> Any:
    # NumPy's indexing would return the transposed layout, on which the sums are several times slower.
    return values.take(columns, axis=1) if isinstance(values, np.ndarray) else values[:, columns]
