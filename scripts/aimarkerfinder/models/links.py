"""From a predictor's scores to a prediction, for each outcome type."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.outcomes.continuous import OutcomeTransform
from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import Float64Array, IntArray

PREDICTION_INTERVAL_LEVEL = 0.95
# exp(MAX_LOG_SCALE_SCORE) is far beyond any real outcome or hazard ratio, and finite.
MAX_LOG_SCALE_SCORE = 30


@dataclass(frozen=True, eq=False)
class Prediction:
    """A row per sample.

    Attributes
    ----------
    values : (sample_count, output_count)
        Class probabilities; or one column with the outcome in its own units, or with the log hazard ratio.
    labels : (sample_count,)
        The predicted class's index; for survival, the risk group from 0 (lowest); None for a continuous outcome.
    intervals : (sample_count, 2)
        Continuous outcomes only: the prediction interval.
    survival_probabilities : (sample_count,)
        Survival only: the probability of no event until the link's `horizon`.
    """

    values: Float64Array
    labels: IntArray | None = None
    intervals: Float64Array | None = None
    survival_probabilities: Float64Array | None = None


@dataclass(frozen=True)
class ClassLink:
    """Probabilities at `prevalence`, and the decision rule. A `threshold` of 0 predicts the largest score.

    `class_proportions` are those of the training samples. `is_positive_guessed` is set if neither the user nor the
    class names settled `positive_index`.
    """

    class_names: list[str]
    class_proportions: list[float]
    prevalence: list[float]
    positive_index: int
    is_positive_guessed: bool
    threshold: float

    def __post_init__(self) -> None:
        """Reject values that would give wrong probabilities."""
        class_count = len(self.class_names)
        for name, proportions in (("class_proportions", self.class_proportions), ("prevalence", self.prevalence)):
            if len(proportions) != class_count or not all(0 < value <= 1 for value in proportions):
                raise ValueError(f"{name} needs a proportion for each of the {class_count} classes")
        if not 0 <= self.positive_index < class_count:
            raise ValueError(f"positive_index is {self.positive_index}, but there are {class_count} classes")
        if not 0 <= self.threshold < 1:
            raise ValueError(f"threshold is {self.threshold}, and must be a probability")

    @property
    def output_count(self) -> int:
        """The number of scores per sample."""
        return len(self.class_names)

    @property
    def positive_class(self) -> str:
        """The name of the class to detect."""
        return self.class_names[self.positive_index]

    def predict(self, scores: Float64Array, is_balanced: bool = True) -> Prediction:
        """Convert the logits `scores` (sample_count, class_count) of a fit with or without balanced classes."""
        odds = compute_softmax(scores) * self.prevalence / (1 if is_balanced else np.array(self.class_proportions))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        if not self.threshold:
            return Prediction(probabilities, scores.argmax(axis=1))
        others = np.delete(np.arange(self.output_count), self.positive_index)
        is_positive = probabilities[:, self.positive_index] >= self.threshold
        return Prediction(
            probabilities, np.where(is_positive, self.positive_index, others[scores[:, others].argmax(axis=1)])
        )

    def predict_without_markers(self, sample_count: int) -> Prediction:
        """Give every sample the prevalences."""
        return self.predict(np.tile(np.log(self.class_proportions), (sample_count, 1)), is_balanced=False)


@dataclass(frozen=True)
class ContinuousLink:
    """Scores are on the scale of `transform`, and the prediction interval is the score plus `interval_offsets`.

    A logged outcome is thus predicted by its conditional median.
    """

    transform: OutcomeTransform
    interval_offsets: tuple[float, float]
    output_count = 1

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

    def predict_without_markers(self, sample_count: int) -> Prediction:
        """Give every sample the training mean."""
        return self.predict(np.zeros((sample_count, 1)))


@dataclass(frozen=True)
class SurvivalLink:
    """Scores are log hazard ratios: S(`horizon`) = exp(-`baseline_hazard` * exp(score)).

    `risk_cutoffs` are the training scores' tertiles, which separate the low, medium and high risk groups.
    """

    horizon: float
    baseline_hazard: float
    risk_cutoffs: list[float]
    output_count = 1

    def __post_init__(self) -> None:
        """Reject values that would give wrong predictions."""
        if not (0 <= self.baseline_hazard < np.inf and self.risk_cutoffs == sorted(self.risk_cutoffs)):
            raise ValueError("baseline_hazard must not be negative, and risk_cutoffs must ascend")

    def predict(self, scores: Float64Array, is_balanced: bool = True) -> Prediction:
        """Add risk groups and survival probabilities to `scores` (sample_count, 1)."""
        survival = np.exp(-self.baseline_hazard * np.exp(scores[:, 0].clip(max=MAX_LOG_SCALE_SCORE)))
        return Prediction(scores, np.searchsorted(self.risk_cutoffs, scores[:, 0]), survival_probabilities=survival)

    def predict_without_markers(self, sample_count: int) -> Prediction:
        """Give every sample the baseline risk."""
        return self.predict(np.zeros((sample_count, 1)))


Link = ClassLink | ContinuousLink | SurvivalLink
