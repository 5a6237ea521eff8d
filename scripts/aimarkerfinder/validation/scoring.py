"""One model's predictions beside the true outcome: the input of every metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.intervals import CROSS_VALIDATION_VARIANCE_FACTOR
from aimarkerfinder.data import Outcome
from aimarkerfinder.models.links import Link, Prediction
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


@dataclass(frozen=True, eq=False)
class ScoredPredictions:
    """A row per held-out sample and repeat.

    Attributes
    ----------
    link
        That of the final model. It gives the class names, the positive class and the horizon.
    subjects, folds : (row_count,)
        An index shared by the rows of one subject, and one shared by the rows that one fit predicted.
    prevalence
        The positive class's proportion at which metrics of probabilities are computed; 0 takes the rows' own.
    samples : (row_count,)
        An index shared by the repeats of one sample; None if each sample has one row.
    strata : (row_count,)
        If given, the primary metric compares only rows that share an index in it.
    """

    prediction: Prediction
    outcome: Outcome
    link: Link
    subjects: IntArray
    folds: IntArray
    prevalence: float = 0.0
    samples: IntArray | None = None
    strata: IntArray | None = None

    @property
    def is_cross_validated(self) -> bool:
        """Whether several fits made the predictions."""
        return bool(np.ptp(self.folds))

    @property
    def variance_factor(self) -> float:
        """The factor by which a metric's variance exceeds that on a separate test set."""
        return CROSS_VALIDATION_VARIANCE_FACTOR if self.is_cross_validated else 1.0

    @cached_property
    def labels(self) -> IntArray:
        """Each row's true class, as an index into the link's classes. The rows may lack some of those."""
        indices = np.array([self.link.get_class_names().index(name) for name in self.outcome.class_names])
        return indices[self.outcome.levels]

    @cached_property
    def sample_indices(self) -> IntArray:
        """Each row's sample, numbered from 0."""
        return np.arange(len(self.folds)) if self.samples is None else np.unique(self.samples, return_inverse=True)[1]

    @property
    def predicted_labels(self) -> IntArray:
        """Each row's predicted class or risk group."""
        assert self.prediction.labels is not None
        return self.prediction.labels

    @cached_property
    def weights(self) -> Float64Array:
        """A weight per row, with a mean of 1, that gives the positive class `prevalence`."""
        compute_weights = get_outcome_type(self.outcome.kind).metrics.compute_weights
        return np.asarray(compute_weights(self) if self.prevalence and compute_weights else np.ones(len(self.folds)))

    @cached_property
    def subject_count(self) -> float:
        """The effective number of subjects of all rows."""
        return self.count_subjects(np.ones(len(self.subjects)))

    def count_subjects(self, weights: Float64Array | BoolArray) -> float:
        """Return Kish's effective number of subjects, for the row `weights` (row_count,)."""
        totals = np.bincount(self.subjects, weights)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0

    def compute_variance(self, influences: Float64Array) -> float:
        """Return the cluster-robust variance of a metric whose error is the sum of `influences` (row_count,)."""
        totals = np.bincount(self.subjects, influences)
        return float(totals @ totals * self.subject_count / max(self.subject_count - 1, 1))

    def take(self, rows: IntArray) -> "ScoredPredictions":
        """Return the rows at the indices `rows`."""
        return replace(
            self,
            prediction=take_prediction(self.prediction, rows),
            outcome=self.outcome.take(rows),
            subjects=self.subjects[rows],
            folds=self.folds[rows],
            samples=None if self.samples is None else self.samples[rows],
            strata=None if self.strata is None else self.strata[rows],
        )


def take_prediction(prediction: Prediction, rows: IntArray) -> Prediction:
    """Return the rows of `prediction` at the indices `rows`."""
    return replace(prediction, **{name: array[rows] for name, array in vars(prediction).items() if array is not None})


def concatenate_predictions(predictions: Sequence[Prediction]) -> Prediction:
    """Join the rows of `predictions`."""
    names = [name for name, array in vars(predictions[0]).items() if array is not None]
    return replace(
        predictions[0], **{name: np.concatenate([getattr(item, name) for item in predictions]) for name in names}
    )
