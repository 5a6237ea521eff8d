"""How much more alike the samples of a group are than other samples of their stratum.

The strata's means are removed first. What remains is independent of the differences between the classes, so a decision
taken from it tells a later validation nothing about which features are markers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aimarkerfinder.design.groupings import combine_groups
from aimarkerfinder.utils.arrays import Float64Array, IntArray

MAX_FEATURE_COUNT, MAX_CELL_COUNT = 1000, 2_000_000
# A factor common to all features is removed if it has this proportion of the ranks' variance.
MIN_FEATURES_FOR_SIZE_FACTOR, MIN_SIZE_FACTOR_VARIANCE = 20, 0.1
MAX_CORRELATION_ROW_COUNT = 1500
MIN_EXACT_Z_SCORE, MIN_NORM = 2.0, 1e-9


class GroupEffect(NamedTuple):
    """The mean excess `correlation` of the pairs within groups, and its `z_score` against random pairs."""

    correlation: float
    z_score: float


@dataclass(frozen=True, eq=False)
class SampleSimilarity:
    """The samples' profiles: unit vectors, centered within `strata`, whose dot products are correlations.

    `strata` and all groups have an index per sample.
    """

    profiles: Float64Array
    strata: IntArray

    @classmethod
    def from_values(cls, values: Float64Array, strata: IntArray) -> "SampleSimilarity":
        """Rank the most abundant of the raw `values`' features, and remove the factor that is common to all of them."""
        ranks = _compute_centered_ranks(_select_abundant_features(values))
        is_wide = ranks.shape[1] >= MIN_FEATURES_FOR_SIZE_FACTOR
        if is_wide and (sizes := ranks.mean(axis=1)).var() > MIN_SIZE_FACTOR_VARIANCE * ranks.var():
            ranks -= np.outer(sizes, sizes @ ranks / (sizes @ sizes))
        return cls(ranks, strata).adjust_for(strata)

    def adjust_for(self, groups: IntArray) -> "SampleSimilarity":
        """Remove the mean of each combination of `strata` and `groups`."""
        strata = combine_groups(self.strata, groups)
        residuals = _center_by_group(self.profiles, strata)
        for axis in (0, 1):
            norms = np.linalg.norm(residuals, axis=axis, keepdims=True)
            residuals /= np.where(norms > MIN_NORM, norms, np.inf)
        return SampleSimilarity(residuals, strata)

    @cached_property
    def correlations(self) -> Float64Array:
        """The correlation matrix of the first `MAX_CORRELATION_ROW_COUNT` samples."""
        profiles = self.profiles[:MAX_CORRELATION_ROW_COUNT]
        return profiles @ profiles.T

    def measure_groups(self, groups: IntArray, known_groups: IntArray | None = None) -> GroupEffect:
        """Compare the pairs that share an index in `groups`, but not in `known_groups`, with random pairs."""
        known_groups = np.arange(len(groups)) if known_groups is None else known_groups
        excess, pair_count = np.subtract(
            self._sum_excess_correlation(groups), self._sum_excess_correlation(combine_groups(groups, known_groups))
        )
        if not pair_count or not self.profiles.shape[1]:
            return GroupEffect(0.0, 0.0)
        # Independent features give the smallest possible deviation, and thus an upper bound of the z score.
        deviation = self.profiles.shape[1] ** -0.5
        if excess / np.sqrt(pair_count) / deviation > MIN_EXACT_Z_SCORE:
            first, second = (indices[: len(self.correlations)] for indices in (groups, known_groups))
            if (is_random_pair := (first[:, None] != first) & (second[:, None] != second)).any():
                deviation = max(deviation, float(self.correlations[is_random_pair].std()))
        return GroupEffect(float(excess / pair_count), float(excess / np.sqrt(pair_count) / deviation))

    def compute_median_r2(self, groups: IntArray, rows: IntArray) -> float:
        """Return the adjusted R² of the median feature on `groups`, among the samples at `rows`."""
        strata = np.unique(self.strata[rows], return_inverse=True)[1]
        cells, total_freedom = combine_groups(strata, groups[rows]), len(rows) - strata.max() - 1
        freedom = cells.max() - strata.max()
        total, residual = ((_center_by_group(self.profiles[rows], part) ** 2).sum(axis=0) for part in (strata, cells))
        if not 0 < freedom < total_freedom or not (is_variable := total > MIN_NORM).any():
            return 0.0
        r2, null_r2 = 1 - np.median(residual[is_variable] / total[is_variable]), freedom / total_freedom
        return float((r2 - null_r2) / (1 - null_r2))

    @cached_property
    def _stratum_correlations(self) -> Float64Array:
        """The mean correlation within each stratum, which centering makes negative."""
        sums, pair_counts = self._sum_correlations(self.strata)
        return sums / np.maximum(pair_counts, 1)

    def _sum_correlations(self, groups: IntArray) -> tuple[Float64Array, IntArray]:
        """Return the sum of the pairs' correlations and the number of pairs, per group."""
        sizes, squared_norms = np.bincount(groups), np.vecdot(self.profiles, self.profiles)
        totals = _sum_by_group(self.profiles, groups)
        return (np.vecdot(totals, totals) - np.bincount(groups, squared_norms)) / 2, sizes * (sizes - 1) // 2

    def _sum_excess_correlation(self, groups: IntArray) -> tuple[float, int]:
        if groups.max() + 1 == len(groups):
            return 0.0, 0
        sums, pair_counts = self._sum_correlations(groups)
        cells = combine_groups(groups, self.strata)
        expected = ((np.bincount(cells)[cells] - 1) * self._stratum_correlations[self.strata]).sum() / 2
        return float(sums.sum() - expected), int(pair_counts.sum())


def _sum_by_group(rows: Float64Array, groups: IntArray) -> Float64Array:
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(rows.take(order, axis=0), np.flatnonzero(np.diff(groups[order], prepend=-1)), axis=0)


def _center_by_group(rows: Float64Array, groups: IntArray) -> Float64Array:
    return rows - (_sum_by_group(rows, groups) / np.bincount(groups)[:, None])[groups]


def _select_abundant_features(values: Float64Array) -> Float64Array:
    """Return the columns that are detected most often and, among those, have the highest mean."""
    feature_count = min(MAX_FEATURE_COUNT, MAX_CELL_COUNT // len(values))
    if values.shape[1] <= feature_count:
        return values
    totals, counts = np.zeros((2, values.shape[1]))
    for block in np.array_split(values, 1 + values.size // MAX_CELL_COUNT):
        is_detected = np.abs(block) > 0
        totals += np.where(is_detected, block, 0).sum(axis=0, dtype=float)
        counts += is_detected.sum(axis=0)
    return values[:, np.lexsort((totals, counts))[-feature_count:]]


def _compute_centered_ranks(values: Float64Array) -> Float64Array:
    """Return each column's midranks around 0, with 0 for a missing value. Constant columns are dropped."""
    ranks = np.zeros(values.shape[::-1])
    for column, target in zip(np.ascontiguousarray(values.T), ranks, strict=True):
        is_measured = ~np.isnan(column)
        _, indices, counts = np.unique(column[is_measured], return_inverse=True, return_counts=True)
        target[is_measured] = (2 * counts.cumsum() - counts - len(indices))[indices]
    return ranks[ranks.any(axis=1)].T.copy()
