"""The negative log-likelihood of each outcome type, as a function of a model's scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


class Loss(Protocol):
    """A convex loss of `scores` (sample_count, output_count)."""

    @property
    def weights(self) -> Float64Array:
        """The (sample_count,) sample weights."""

    @property
    def effective_sample_count(self) -> float:
        """The sample size that BIC uses."""

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Flag the identifiable coefficients: (1 + column_count, output_count), with the intercepts first."""

    def compute_value(self, scores: Float64Array) -> float:
        """Return the loss."""

    def compute_derivatives(
        self, scores: Float64Array, columns: Float64Array, outputs: IntArray
    ) -> tuple[Float64Array, Float64Array]:
        """Return the gradient and the Hessian in the coefficients j that add `columns[:, j]` to score `outputs[j]`."""


@dataclass(frozen=True, eq=False)
class CrossEntropyLoss:
    """The loss of softmax regression. `labels` and `weights` are (sample_count,)."""

    labels: IntArray
    weights: Float64Array
    positive_index: int = 1

    @property
    def effective_sample_count(self) -> float:
        """The total weight."""
        return float(self.weights.sum())

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Fix one class's intercept at 0. Of two classes fix its whole score, so that the other is the log odds."""
        is_free = np.ones((column_count + 1, self.labels.max() + 1), dtype=bool)
        is_free[: len(is_free) if is_free.shape[1] == 2 else 1, int(self.positive_index == 0)] = False
        return is_free

    def compute_value(self, scores: Float64Array) -> float:
        """Return the weighted cross-entropy."""
        return compute_cross_entropy(compute_softmax(scores), self.labels, self.weights)

    def compute_derivatives(
        self, scores: Float64Array, columns: Float64Array, outputs: IntArray
    ) -> tuple[Float64Array, Float64Array]:
        """Return the gradient and the Hessian; see `Loss`."""
        expected = columns * compute_softmax(scores)[:, outputs]
        gradient = self.weights @ (expected - columns * (self.labels[:, None] == outputs))
        weighted = expected.T * self.weights
        return gradient, np.where(outputs[:, None] == outputs, weighted @ columns, 0) - weighted @ expected


@dataclass(frozen=True, eq=False)
class SquaredLoss:
    """The Gaussian loss. `targets` and `weights` are (sample_count,), and `variance` is that of the residuals."""

    targets: Float64Array
    weights: Float64Array
    variance: float = 1.0

    @property
    def effective_sample_count(self) -> float:
        """The total weight."""
        return float(self.weights.sum())

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Leave every coefficient free."""
        return np.ones((column_count + 1, 1), dtype=bool)

    def compute_value(self, scores: Float64Array) -> float:
        """Return the weighted squared error over twice the variance."""
        return float(self.weights @ (scores[:, 0] - self.targets) ** 2 / (2 * self.variance))

    def compute_derivatives(
        self, scores: Float64Array, columns: Float64Array, outputs: IntArray
    ) -> tuple[Float64Array, Float64Array]:
        """Return the gradient and the Hessian; see `Loss`."""
        weighted = columns.T * (self.weights / self.variance)
        return weighted @ (scores[:, 0] - self.targets), weighted @ columns


@dataclass(frozen=True, eq=False)
class CoxLoss:
    """Cox's partial likelihood, with Breslow's method for ties. Each array is (sample_count,)."""

    times: Float64Array
    events: BoolArray
    weights: Float64Array

    @property
    def effective_sample_count(self) -> float:
        """The total weight of the events."""
        return float(self.weights @ self.events)

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Fix the intercept at 0: the baseline hazard absorbs it."""
        return np.arange(column_count + 1)[:, None] > 0

    def compute_value(self, scores: Float64Array) -> float:
        """Return the negative log partial likelihood."""
        log_hazards = scores[:, 0] - scores.max()
        risk_sums = self._sum_risk_sets(self.weights * np.exp(log_hazards))
        return float((self.weights * self.events) @ (np.log(risk_sums + 1e-300) - log_hazards))

    def compute_derivatives(
        self, scores: Float64Array, columns: Float64Array, outputs: IntArray
    ) -> tuple[Float64Array, Float64Array]:
        """Return the gradient and the Hessian; see `Loss`."""
        hazards, event_weights = self.weights * np.exp(scores[:, 0] - scores.max()), self.weights * self.events
        risk_sums = self._sum_risk_sets(hazards) + 1e-300
        risk_means = self._sum_risk_sets(hazards[:, None] * columns) / risk_sums[:, None]
        increments = np.bincount(self._time_ranks, event_weights / risk_sums)
        expected_events = hazards * increments.cumsum()[self._time_ranks]
        hessian = (columns.T * expected_events) @ columns - (risk_means.T * event_weights) @ risk_means
        return (expected_events - event_weights) @ columns, hessian

    @cached_property
    def _time_ranks(self) -> IntArray:
        return np.unique(self.times, return_inverse=True)[1]

    @cached_property
    def _risk_set_index(self) -> tuple[IntArray, IntArray]:
        """The rows by descending time, and for each sample the last index in that order that is still at risk."""
        order = np.argsort(-self.times, kind="stable")
        return order, np.searchsorted(-self.times[order], -self.times, side="right") - 1

    def _sum_risk_sets(self, values: Float64Array) -> Float64Array:
        order, last_indices = self._risk_set_index
        return values[order].cumsum(axis=0)[last_indices]


def compute_cross_entropy(probabilities: Float64Array, labels: IntArray, weights: Float64Array) -> float:
    """Sum the weighted -ln p of the true `labels` (sample_count,) in `probabilities` (sample_count, class_count)."""
    return float(-weights @ np.log(probabilities[np.arange(len(labels)), labels] + 1e-300))
