"""The dependence between samples, as arrays."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data.outcome import Outcome
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


@dataclass(frozen=True, eq=False)
class SampleStructure:
    """What numerical functions need to know about the samples. Each array has a row per sample.

    Attributes
    ----------
    subjects
        An index shared by samples that must stay in one fold: those of one subject, and identical rows.
    replicates
        An index shared by the samples of one subject that have the same outcome.
    batches
        The batch index; 0 throughout if there are no batches.
    confounders : (sample_count, column_count)
        The encoded batches and covariates.
    weights
        The outcome's sample weights. A group of replicates counts once.
    """

    subjects: IntArray
    replicates: IntArray
    batches: IntArray
    confounders: Float64Array
    weights: Float64Array

    @classmethod
    def from_outcome(
        cls, outcome: Outcome, subjects: IntArray, batches: IntArray, confounders: Float64Array
    ) -> "SampleStructure":
        """Derive the replicates and weights from `outcome`."""
        replicates = factorize(zip(subjects.tolist(), outcome.levels.tolist(), strict=True))
        return cls(factorize(subjects.tolist()), replicates, batches, confounders, outcome.compute_weights(replicates))

    def take(self, rows: IntArray, outcome: Outcome) -> "SampleStructure":
        """Return the structure of the samples at the indices `rows`, whose outcome is `outcome`."""
        return self.from_outcome(outcome, self.subjects[rows], self.batches[rows], self.confounders[rows])

    @cached_property
    def first_replicates(self) -> IntArray:
        """The row index of the first sample in each group of replicates."""
        return np.unique(self.replicates, return_index=True)[1]

    @cached_property
    def has_partner(self) -> BoolArray:
        """Whether each sample's subject has samples with different outcomes."""
        return np.bincount(self.subjects[self.first_replicates])[self.subjects] > 1

    @cached_property
    def is_paired(self) -> bool:
        """Whether most subjects have samples with different outcomes."""
        return bool((np.bincount(self.subjects[self.first_replicates]) > 1).mean() > 0.5)

    @property
    def subject_count(self) -> int:
        """The number of independent subjects."""
        return int(self.subjects.max()) + 1

    def count_subjects(self, strata: IntArray) -> IntArray:
        """Count the groups of replicates in each stratum, given a stratum index per sample."""
        return np.bincount(strata[self.first_replicates])


def factorize(keys: Iterable[Hashable]) -> IntArray:
    """Return an index per key, numbered in order of first appearance."""
    indices: dict[Hashable, int] = {}
    return np.array([indices.setdefault(key, len(indices)) for key in keys], dtype=np.int64)


def find_identical_rows(values: Float64Array) -> list[list[int]]:
    """Return groups of row indices of `values` (sample_count, feature_count) that are identical beyond chance."""
    rows_by_hash: dict[int, list[int]] = {}
    # Hashing is slow, so it is done only for the rows whose bit patterns have the same sum as another row's.
    checksums = values.view(f"u{values.itemsize}").sum(axis=1, dtype=np.uint64)
    _, indices, counts = np.unique(checksums, return_inverse=True, return_counts=True)
    for row in np.flatnonzero(counts[indices] > 1).tolist():
        rows_by_hash.setdefault(hash(values[row].tobytes()), []).append(row)
    groups = []
    for rows in rows_by_hash.values():
        if len(rows) > 1:
            # With few discrete features, distinct samples match by chance: require under one expected matching pair.
            first = values[rows[0]]
            match_rates = sum((row_values == first for row_values in values), np.zeros(len(first)))[
                ~np.isnan(first)
            ] / len(values)
            if -np.log(match_rates).sum() > np.log(len(values) ** 2 / 2):
                groups.append(rows)
    return groups
