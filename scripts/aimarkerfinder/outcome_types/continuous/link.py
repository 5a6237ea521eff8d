"""From a standardized score to the outcome's units, with a prediction interval."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.data import OutcomeKind
from aimarkerfinder.models.expressions import format_sum
from aimarkerfinder.models.links import MAX_LOG_SCALE_SCORE, Link, Prediction
from aimarkerfinder.outcomes.continuous import OutcomeTransform
from aimarkerfinder.utils.arrays import Float64Array

PREDICTION_INTERVAL_LEVEL = 0.95


@dataclass(frozen=True)
class ContinuousLink(Link):
    """Scores are on the scale of `transform`, and the prediction interval is the score plus `interval_offsets`.

    A logged outcome is thus predicted by its conditional median.
    """

    kind: ClassVar[OutcomeKind] = "continuous"
    transform: OutcomeTransform
    interval_offsets: tuple[float, float]

    def __post_init__(self) -> None:
        """Reject values that would give wrong predictions."""
        numbers = [self.transform.offset, self.transform.center, *self.interval_offsets]
        if not (np.isfinite(numbers).all() and 0 < self.transform.scale < np.inf):
            raise ValueError("the outcome's transform must be finite, with a positive scale")

    def predict(self, scores: Float64Array, is_balanced: bool = True) -> Prediction:
        """Convert `scores` (sample_count, 1) to the outcome's units."""
        bounded = scores.clip(-MAX_LOG_SCALE_SCORE, MAX_LOG_SCALE_SCORE) if self.transform.is_logged else scores
        convert = self.transform.inverse_transform
        return Prediction(convert(bounded), intervals=convert(bounded + self.interval_offsets))

    def to_columns(self, prediction: Prediction) -> dict[str, Any]:
        """Return the predicted value and the interval's limits, which are NaN for a baseline."""
        low, high = (np.nan, np.nan) if prediction.intervals is None else prediction.intervals.T
        return {"predicted": prediction.values[:, 0], "low": low, "high": high}

    def format_outcome(self, offset: float = 0.0, score: str = "score") -> str:
        """Return the expression that converts `score` plus `offset` to the outcome's units."""
        transform, shifted = self.transform, f"({format_sum([(1, score), (offset, '')])})" if offset else score
        value = format_sum([(transform.center, ""), (transform.scale, shifted)])
        return format_sum([(1, f"exp({value})"), (-transform.offset, "")]) if transform.is_logged else value

    def format_score_lines(self, expressions: list[str]) -> list[str]:
        """Define the score and the predicted value."""
        return [f"score = {expressions[0]}", f"predicted = {self.format_outcome()}"]

    def format_link_lines(self) -> list[str]:
        """Define the prediction interval."""
        low, high = map(self.format_outcome, self.interval_offsets)
        return [f"# The {100 * PREDICTION_INTERVAL_LEVEL:g} % prediction interval", f"low = {low}", f"high = {high}"]

    def format_leaf(self, prediction: Prediction) -> str:
        """Return the predicted value."""
        return f"predicted = {prediction.values[0, 0]:.4g}"
