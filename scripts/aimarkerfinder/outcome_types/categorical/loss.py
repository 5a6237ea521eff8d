"""The loss of softmax regression."""

from types import ModuleType
from typing import Any

import numpy as np

from aimarkerfinder.models.losses import Loss
from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


class CrossEntropyLoss(Loss):
    """The weighted cross-entropy of the class logits. `labels` and `weights` are (sample_count,)."""

    def __init__(self, labels: IntArray, weights: Float64Array, positive_index: int = 1, class_count: int = 0) -> None:
        self.labels, self.weights, self.positive_index = labels, weights, positive_index
        self.output_count = class_count or int(labels.max()) + 1
        self.indicators = (np.arange(self.output_count)[:, None, None] == labels).astype(float)

    def evaluate(self, scores: Any, weights: Any, xp: ModuleType = np) -> tuple[Any, Any]:
        """Return the losses and their gradient; see `Loss`."""
        shifted = scores - xp.amax(scores, axis=0)
        odds = xp.exp(shifted)
        totals = odds.sum(axis=0)
        values = (weights * (xp.log(totals) - (self.indicators * shifted).sum(axis=0))).sum(axis=1)
        return values, weights * (odds / totals - self.indicators)

    def compute_hessian(self, scores: Float64Array, columns: Float64Array, outputs: IntArray) -> Float64Array:
        """Return the Hessian; see `Loss`."""
        expected = columns * compute_softmax(scores)[:, outputs]
        weighted = expected.T * self.weights
        return np.where(outputs[:, None] == outputs, weighted @ columns, 0) - weighted @ expected

    def take(self, rows: IntArray) -> "CrossEntropyLoss":
        """Return the loss of the samples at `rows`, with all classes."""
        return CrossEntropyLoss(self.labels[rows], self.weights[rows], self.positive_index, self.output_count)

    def create_free_mask(self, column_count: int) -> BoolArray:
        """Fix one class's intercept at 0. Of two classes fix its whole score, so that the other is the log odds."""
        is_free = super().create_free_mask(column_count)
        is_free[: len(is_free) if self.output_count == 2 else 1, int(self.positive_index == 0)] = False
        return is_free
