"""What calling the positive class from a probability threshold achieves."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float64Array


@dataclass(frozen=True, eq=False)
class ThresholdCounts:
    """The total weight of the positive and of the negative rows, and of those at or above each of `thresholds`."""

    thresholds: Float64Array
    true_positives: Float64Array
    false_positives: Float64Array
    positives: float
    negatives: float

    @property
    def sensitivity(self) -> Float64Array:
        """The true positive rate at each threshold."""
        return (self.true_positives / self.positives).clip(0, 1)

    @property
    def specificity(self) -> Float64Array:
        """The true negative rate at each threshold."""
        return (1 - self.false_positives / self.negatives).clip(0, 1)

    @property
    def ppv(self) -> Float64Array:
        """The positive predictive value at each threshold; NaN where no row is called."""
        return _compute_proportion(self.true_positives, self.false_positives)

    @property
    def npv(self) -> Float64Array:
        """The negative predictive value at each threshold; NaN where every row is called."""
        return _compute_proportion(self.negatives - self.false_positives, self.positives - self.true_positives)

    def compute_net_benefits(self) -> tuple[Float64Array, Float64Array]:
        """Return Vickers and Elkin's (2006) net benefit at each threshold: of the model, and of treating everyone."""
        odds, total = self.thresholds / (1 - self.thresholds), self.positives + self.negatives
        return (self.true_positives - odds * self.false_positives) / total, (
            self.positives - odds * self.negatives
        ) / total


def count_at_thresholds(
    probabilities: Float64Array, is_positive: BoolArray, weights: Float64Array, thresholds: Float64Array
) -> ThresholdCounts:
    """Apply `thresholds` (threshold_count,) to `probabilities`. The other arrays are (row_count,)."""
    order = np.argsort(-probabilities)
    called_counts = np.searchsorted(-probabilities[order], -thresholds, side="right")
    positives, negatives = (
        np.r_[0, np.where(side, weights, 0)[order].cumsum()] for side in (is_positive, ~is_positive)
    )
    return ThresholdCounts(thresholds, positives[called_counts], negatives[called_counts], positives[-1], negatives[-1])


def _compute_proportion(successes: Float64Array, failures: Float64Array) -> Float64Array:
    totals = successes + failures
    return successes / np.where(totals > 0, totals, np.nan)
