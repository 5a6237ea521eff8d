"""The interface through which screening, permutation tests, adjustment and selection see an outcome."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

# The name of a subpackage of `outcome_types`.
OutcomeKind = str


class Outcome(ABC):
    """One outcome value per sample. The implementations are in `aimarkerfinder.outcomes`."""

    kind: ClassVar[OutcomeKind]

    @property
    @abstractmethod
    def is_known(self) -> BoolArray:
        """Whether each sample has an outcome. Only new samples may lack one."""

    @property
    @abstractmethod
    def scores(self) -> Float64Array:
        """The centred score matrix, of shape (sample_count, score_count)."""

    @property
    @abstractmethod
    def strata(self) -> IntArray:
        """A stratum index per sample, numbered from 0. Folds are balanced over the strata."""

    @property
    @abstractmethod
    def levels(self) -> IntArray:
        """An index per sample, in ascending order of the outcome; equal outcome values share one."""

    @property
    def class_names(self) -> list[str]:
        """The name of each of `levels` if they are unordered classes; else none."""
        return []

    @property
    def has_classes(self) -> bool:
        """Whether `levels` are unordered classes."""
        return bool(self.class_names)

    @property
    def balance_groups(self) -> IntArray:
        """The groups that oversampling and thinning equalize: the classes, or else one group."""
        return np.zeros(len(self.strata), dtype=np.int64)

    @abstractmethod
    def take(self, rows: IntArray) -> Self:
        """Return the outcome of the samples at the indices `rows`."""

    @abstractmethod
    def to_columns(self) -> dict[str, list[Any]]:
        """Return the outcome's columns of the cohort table, by heading."""

    @abstractmethod
    def require_enough_subjects(self, rows: IntArray) -> None:
        """Raise `InputError` unless the independent samples at the indices `rows` suffice to fit a model."""

    @abstractmethod
    def count_informative(self, rows: IntArray) -> tuple[int, str]:
        """Return the count that limits a fit to the samples at the indices `rows`, and the plural of what it counts."""

    def compute_weights(self, replicates: IntArray) -> Float64Array:
        """Return a weight per sample; the samples that share an index in `replicates` count once in total."""
        return 1 / np.bincount(replicates)[replicates]
