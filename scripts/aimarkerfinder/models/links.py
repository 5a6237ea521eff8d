"""The interface of a link: from a predictor's scores to a prediction, and to the formula's text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.data import Outcome, OutcomeKind
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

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
    cutoffs : (sample_count, class_count)
        Classes only: each class's probability where the decision between the classes is tied.
    """

    values: Float64Array
    labels: IntArray | None = None
    intervals: Float64Array | None = None
    survival_probabilities: Float64Array | None = None
    cutoffs: Float64Array | None = None


class Link(ABC):
    """The fitted part of a model that depends on the outcome's type. Implementations are frozen dataclasses."""

    kind: ClassVar[OutcomeKind]

    @abstractmethod
    def predict(self, scores: Float64Array, is_balanced: bool = True) -> Prediction:
        """Convert `scores` (sample_count, output_count) of a fit that gave the classes equal weight or not."""

    @abstractmethod
    def to_columns(self, prediction: Prediction) -> dict[str, Any]:
        """Return the (sample_count,) columns of `prediction` in a table, by heading."""

    @abstractmethod
    def format_score_lines(self, expressions: list[str]) -> list[str]:
        """Return the lines that define each score by its one of `expressions`, and say how the scores are read."""

    @abstractmethod
    def format_link_lines(self) -> list[str]:
        """Return the lines that derive the rest of a prediction from the scores."""

    @abstractmethod
    def format_leaf(self, prediction: Prediction) -> str:
        """Return the consequence of a tree's rule, from its one-row `prediction`."""

    @property
    def output_count(self) -> int:
        """The number of scores per sample."""
        return 1

    def get_class_names(self) -> list[str]:
        """Return the names of the classes that are predicted; none for an outcome without classes."""
        return []

    def get_fixed_settings(self) -> dict[str, Any]:
        """Return the settings under which a fold's link predicts the same quantity as this one."""
        return {}

    def get_reference_group(self) -> int:
        """Return the index in `Outcome.balance_groups` of a reference sample whose outcome is not given."""
        return 0

    def predict_without_markers(self, sample_count: int) -> Prediction:
        """Give every sample the prediction for the training set's mean."""
        return self.predict(np.zeros((sample_count, 1)))

    def with_threshold(self, threshold: float, positive_class: str = "") -> Self:
        """Return a link that predicts `positive_class`, or its own, from the probability `threshold` on."""
        raise InputError(
            f"{mark_option('threshold')} applies to classes, and this model's outcome is {self.kind}. Leave it out."
        )

    def choose_threshold(
        self,
        outcome: Outcome,
        prediction: Prediction,
        inner_predictions: Sequence[Prediction],
        test_masks: BoolArray,
        settings: ClassifySettings,
    ) -> float:
        """Return the threshold that meets the target in `settings` on the held-out samples of inner folds.

        Parameters
        ----------
        prediction
            This model's, for the training samples.
        inner_predictions
            For the same samples, by the models fitted without each row of `test_masks` (fold_count, sample_count).
        """
        raise NotImplementedError(f"a {self.kind} outcome has no threshold")
