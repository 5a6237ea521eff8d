"""From class logits to probabilities and a class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.data import Outcome, OutcomeKind
from aimarkerfinder.data.decisions import OpenQuestionsError
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.models.expressions import quote_name
from aimarkerfinder.models.links import Link, Prediction
from aimarkerfinder.outcome_types.categorical.positive_class import create_question, match_class
from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import format_names, format_number, round_significant

MIN_PROBABILITY = 1e-12
RELATIVE_ROUNDING_TOLERANCE = 1e-3


@dataclass(frozen=True)
class ClassLink(Link):
    """Probabilities at `prevalence`, and the decision rule. A `threshold` of 0 predicts the largest score.

    `class_proportions` are those of the training samples. `is_positive_guessed` is set if neither the user nor the
    class names settled `positive_index`.
    """

    kind: ClassVar[OutcomeKind] = "categorical"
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
        factors = np.divide(self.prevalence, 1 if is_balanced else self.class_proportions)
        odds, cutoffs = compute_softmax(scores) * factors, factors / factors.sum()
        probabilities, labels = odds / odds.sum(axis=1, keepdims=True), scores.argmax(axis=1)
        if self.threshold:
            others = np.delete(np.arange(self.output_count), self.positive_index)
            is_positive = probabilities[:, self.positive_index] >= self.threshold
            labels = np.where(is_positive, self.positive_index, others[scores[:, others].argmax(axis=1)])
            cutoffs = apply_prevalence(cutoffs, self.positive_index, self.threshold)
        return Prediction(probabilities, labels, cutoffs=np.tile(cutoffs, (len(scores), 1)))

    def predict_without_markers(self, sample_count: int) -> Prediction:
        """Give every sample the prevalences."""
        return self.predict(np.tile(np.log(self.class_proportions), (sample_count, 1)), is_balanced=False)

    def to_columns(self, prediction: Prediction) -> dict[str, Any]:
        """Return the predicted class, and each class's probability."""
        probabilities = {f"p_{name}": prediction.values[:, index] for index, name in enumerate(self.class_names)}
        return {"predicted": np.array(self.class_names, dtype=object)[prediction.labels], **probabilities}

    def get_class_names(self) -> list[str]:
        """Return `class_names`."""
        return self.class_names

    def get_fixed_settings(self) -> dict[str, Any]:
        """Return the positive class."""
        return {"positive_class": self.positive_class}

    def get_reference_group(self) -> int:
        """Return the negative one of two classes. With more classes, the user must name it."""
        if self.output_count > 2:
            raise InputError(
                f"a reference sample needs one of the classes {format_names(self.class_names)} "
                f"({mark_option('class_column')})."
            )
        return 1 - self.positive_index

    def with_threshold(self, threshold: float, positive_class: str = "") -> "ClassLink":
        """Return a link that predicts `positive_class`, or its own, from the probability `threshold` on."""
        if not 0 < threshold < 1:
            raise InputError(f"{mark_option('threshold')} is {threshold:g}. Give a probability between 0 and 1.")
        if self.is_positive_guessed and not positive_class:
            raise OpenQuestionsError([create_question(self.class_names, "threshold")])
        index = self.class_names.index(match_class(self.class_names, positive_class or self.positive_class))
        return replace(self, threshold=threshold, positive_index=index, is_positive_guessed=False)

    def choose_threshold(
        self,
        outcome: Outcome,
        prediction: Prediction,
        inner_predictions: Sequence[Prediction],
        test_masks: BoolArray,
        settings: ClassifySettings,
    ) -> float:
        """Return the threshold for the target specificity or sensitivity; see `Link`.

        A model's own training samples are better separated than new ones, so they can't set the threshold. Each inner
        model has a scale of its own, so the threshold is carried over in SDs of a model's training log odds.
        """
        held_out = np.empty(test_masks.shape[1])
        for log_odds, is_test in zip(map(self._compute_log_odds, inner_predictions), test_masks, strict=True):
            held_out[is_test] = (log_odds[is_test] - log_odds[~is_test].mean()) / (log_odds[~is_test].std() or 1.0)
        is_positive = outcome.levels == self.positive_index
        # Weibull's plotting positions make the expected rate on new samples equal to the quantile.
        if settings.target_specificity:
            cutoff = np.quantile(held_out[~is_positive], settings.target_specificity, method="weibull")
        else:
            cutoff = np.quantile(held_out[is_positive], 1 - settings.target_sensitivity, method="weibull")
        log_odds = self._compute_log_odds(prediction)
        threshold_log_odds = log_odds.mean() + cutoff * log_odds.std()
        threshold = float(np.clip((1 + np.tanh(threshold_log_odds / 2)) / 2, MIN_PROBABILITY, 1 - MIN_PROBABILITY))
        tolerance = RELATIVE_ROUNDING_TOLERANCE * min(log_odds.std(), 1) * threshold * (1 - threshold)
        return round_significant(threshold, tolerance)

    def format_score_lines(self, expressions: list[str]) -> list[str]:
        """Define each class's score, and state the decision rule."""
        pairs = zip(self.class_names, expressions, strict=True)
        lines = [f"score({quote_name(name)}) = {text}" for name, text in pairs]
        if not self.threshold:
            cutoff = self.prevalence[self.positive_index] / sum(self.prevalence)
            detail = f": {quote_name(self.positive_class)} from a probability of {cutoff:.4g} on"
            return [*lines, f"# The class with the largest score is predicted{detail if len(lines) == 2 else ''}."]
        return [
            *lines,
            f"# {quote_name(self.positive_class)} is predicted if its probability is at least "
            f"{format_number(self.threshold)}, and else the other class with the largest score.",
        ]

    def format_link_lines(self) -> list[str]:
        """Define the probabilities."""
        pairs = zip(self.class_names, self.prevalence, strict=True)
        return [
            "# A class's probability is its prevalence * exp(its score), over the sum of that for all classes.",
            *(f"prevalence({quote_name(name)}) = {format_number(prevalence)}" for name, prevalence in pairs),
        ]

    def format_leaf(self, prediction: Prediction) -> str:
        """Return the class with its probability and its cut-off."""
        assert prediction.labels is not None
        assert prediction.cutoffs is not None
        label = prediction.labels[0]
        probability, cutoff = prediction.values[0, label], prediction.cutoffs[0, label]
        return f"{quote_name(self.class_names[label])} (probability {probability:.2f}, cut-off {cutoff:.4g})"

    def _compute_log_odds(self, prediction: Prediction) -> Float64Array:
        probabilities = prediction.values.clip(np.finfo(float).tiny)
        others = np.delete(probabilities, self.positive_index, axis=1).sum(axis=1)
        return np.log(probabilities[:, self.positive_index]) - np.log(others)


def apply_prevalence(proportions: Float64Array, positive_index: int, prevalence: float) -> Float64Array:
    """Set the positive class's entry of `proportions` (class_count,) to `prevalence`, unless that is 0."""
    if not prevalence:
        return proportions
    rescaled = proportions * (1 - prevalence) / (1 - proportions[positive_index])
    return np.where(np.arange(len(proportions)) == positive_index, prevalence, rescaled)
