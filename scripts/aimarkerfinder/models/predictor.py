"""The protocol that the formula, the KAN, the forest and the tree share."""

from typing import Protocol

from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import Float64Array


class Predictor(Protocol):
    """Maps marker values to scores: class logits, a standardized outcome, or a log hazard ratio."""

    @property
    def is_balanced(self) -> bool:
        """Whether the classes had equal total weight in training."""

    def predict_scores(self, values: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the (sample_count, output_count) scores of normalized `values` (sample_count, marker_count)."""

    def average_scores(self, draws: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the (sample_count, output_count) mean over scaled `draws` (draw_count, sample_count, marker_count)."""

    def is_consistent(self, marker_count: int, output_count: int) -> bool:
        """Return whether the arrays are finite and have the shapes that these counts imply."""
