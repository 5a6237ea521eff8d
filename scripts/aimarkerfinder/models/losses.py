"""The interface of a negative log-likelihood, through which Newton's method, the lasso and the KAN fit any outcome."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any, Self

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


class Loss(ABC):
    """A convex function of a model's scores.

    Attributes
    ----------
    weights : (sample_count,)
    output_count
        The number of scores per sample.
    dispersion
        The loss is inversely proportional to it: the residual variance of a Gaussian loss, and else 1.
    """

    weights: Float64Array
    output_count: int = 1
    dispersion: float = 1.0

    @abstractmethod
    def evaluate(self, scores: Any, weights: Any, xp: ModuleType = np) -> tuple[Any, Any]:
        """Return the loss of each model in a batch, and its gradient in the scores.

        Parameters
        ----------
        scores : (output_count, model_count, sample_count)
        weights : (model_count, sample_count) or (1, sample_count)
        xp
            NumPy or torch: the library of `scores`, `weights` and the loss's own array attributes.

        Returns
        -------
        values : (model_count,)
        gradient : (output_count, model_count, sample_count)
        """

    @abstractmethod
    def compute_hessian(self, scores: Float64Array, columns: Float64Array, outputs: IntArray) -> Float64Array:
        """Return the Hessian in the coefficients j that add `columns[:, j]` to `scores[:, outputs[j]]`."""

    @abstractmethod
    def take(self, rows: IntArray) -> Self:
        """Return the loss of the samples at the indices `rows`, which may repeat."""

    @property
    def effective_sample_count(self) -> float:
        """The sample size that BIC and the ridge penalty use."""
        return float(self.weights.sum())

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Flag the identifiable coefficients: (1 + column_count, output_count), with the intercepts first."""
        return np.ones((column_count + 1, self.output_count), dtype=bool)

    def compute_value(self, scores: Float64Array) -> float:
        """Return the loss of one model's `scores` (sample_count, output_count)."""
        return float(self.evaluate(scores.T[:, None], self.weights[None])[0][0])

    def compute_score_gradient(self, scores: Float64Array) -> Float64Array:
        """Return the gradient in one model's `scores`; both are (sample_count, output_count)."""
        return self.evaluate(scores.T[:, None], self.weights[None])[1][:, 0].T

    def compute_derivatives(
        self, scores: Float64Array, columns: Float64Array, outputs: IntArray
    ) -> tuple[Float64Array, Float64Array]:
        """Return the gradient and the Hessian in the coefficients that `compute_hessian` describes."""
        gradient = np.einsum("sc,sc->c", self.compute_score_gradient(scores)[:, outputs], columns)
        return gradient, self.compute_hessian(scores, columns, outputs)
