"""A class per sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.data import Outcome, OutcomeKind
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names

MIN_SUBJECTS_PER_CLASS = 3


@dataclass(frozen=True, eq=False)
class CategoricalOutcome(Outcome):
    """`classes` has each sample's class name."""

    kind: ClassVar[OutcomeKind] = "categorical"
    classes: list[str]

    @cached_property
    def class_names(self) -> list[str]:
        """The sorted names of the classes that these samples have."""
        return sorted(set(self.classes))

    @cached_property
    def labels(self) -> IntArray:
        """Each sample's index into `class_names`."""
        indices = {name: index for index, name in enumerate(self.class_names)}
        return np.array([indices[name] for name in self.classes], dtype=np.int64)

    @cached_property
    def scores(self) -> Float64Array:
        """The centred one-hot matrix."""
        indicators = np.eye(len(self.class_names))[self.labels]
        return indicators - indicators.mean(axis=0)

    @property
    def is_known(self) -> BoolArray:
        """Whether each class name is not empty."""
        return np.array(self.classes) != ""

    @property
    def strata(self) -> IntArray:
        """The class labels."""
        return self.labels

    @property
    def levels(self) -> IntArray:
        """The class labels."""
        return self.labels

    @property
    def balance_groups(self) -> IntArray:
        """The class labels."""
        return self.labels

    def take(self, rows: IntArray) -> "CategoricalOutcome":
        """Return the outcome of the samples at `rows`. A class without samples is dropped from `class_names`."""
        return CategoricalOutcome([self.classes[row] for row in rows])

    def to_columns(self) -> dict[str, list[Any]]:
        """Return the `class` column."""
        return {"class": self.classes}

    def require_enough_subjects(self, rows: IntArray) -> None:
        """Require two classes, each with `MIN_SUBJECTS_PER_CLASS` among the samples at `rows`."""
        if len(self.class_names) < 2:
            raise InputError(f"there is only one class, {format_names(self.class_names)}. At least two are needed.")
        for name, subject_count in zip(self.class_names, np.bincount(self.labels[rows]), strict=True):
            if subject_count < MIN_SUBJECTS_PER_CLASS:
                raise InputError(
                    f"class '{name}' has {subject_count} independent subject(s), and at least "
                    f"{MIN_SUBJECTS_PER_CLASS} are needed. Check its spelling, or leave it out by naming the classes "
                    f"to compare ({mark_option('classes')})."
                )

    def count_informative(self, rows: IntArray) -> tuple[int, str]:
        """Count the samples of the class that is rarest at `rows`."""
        counts = np.bincount(self.labels[rows], minlength=len(self.class_names))
        return int(counts.min()), f"subjects of class '{self.class_names[counts.argmin()]}'"

    def compute_weights(self, replicates: IntArray) -> Float64Array:
        """Give each class the same total weight, shared equally by its groups of `replicates`."""
        group_counts = np.bincount(self.labels[np.unique(replicates, return_index=True)[1]])
        return group_counts.mean() / group_counts[self.labels] / np.bincount(replicates)[replicates]
