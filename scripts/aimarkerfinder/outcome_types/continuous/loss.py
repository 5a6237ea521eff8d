"""The loss of linear regression."""

from types import ModuleType
from typing import Any

import numpy as np

from aimarkerfinder.models.losses import Loss
from aimarkerfinder.utils.arrays import Float64Array, IntArray


class SquaredLoss(Loss):
    """The Gaussian loss. `targets` and `weights` are (sample_count,), and `dispersion` is the residual variance."""

    def __init__(self, targets: Float64Array, weights: Float64Array, dispersion: float = 1.0) -> None:
        self.targets, self.weights, self.dispersion = targets, weights, dispersion

    def evaluate(self, scores: Any, weights: Any, xp: ModuleType = np) -> tuple[Any, Any]:
        """Return the losses and their gradient; see `Loss`."""
        errors = scores - self.targets
        gradient = errors * (weights / self.dispersion)
        return (gradient[0] * errors[0]).sum(axis=1) / 2, gradient

    def compute_hessian(self, scores: Float64Array, columns: Float64Array, outputs: IntArray) -> Float64Array:
        """Return the Hessian; see `Loss`."""
        return (columns.T * (self.weights / self.dispersion)) @ columns

    def take(self, rows: IntArray) -> "SquaredLoss":
        """Return the loss of the samples at `rows`."""
        return SquaredLoss(self.targets[rows], self.weights[rows], self.dispersion)
