"""Each sample's size factor: the depth or dilution by which its values are divided."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.preprocessing.data_kinds import (
    MAX_LOG_VALUE,
    MIN_PROFILE_FEATURES,
    detect_count_log_base,
    is_log_scale,
    subsample_columns,
)
from aimarkerfinder.preprocessing.imputation import compute_row_medians
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, round_to_digits, split_rows
from aimarkerfinder.utils.formatting import format_names, round_significant

NormalizationMethod = Literal["total", "clr", "pqn", "ratios"]
SIZE_FACTOR_COLUMN, TOTAL_COLUMN = "size_factor", "total"
# Undetected values bias a ratio, so reference features are those that nearly all samples have.
REFERENCE_DETECTION_RATE, MIN_REFERENCE_DETECTION_RATE = 0.9, 0.5
# The proportion of the profile's weight that a new table may lack. A median tolerates more than a sum.
MAX_ABSENT_WEIGHT = {"total": 0.01, "clr": 0.01, "pqn": 0.1, "ratios": 0.0}
# A new sample must cover this proportion of what the emptiest training sample covers.
COVERAGE_MARGIN = {"total": 0.8, "clr": 0.8, "pqn": 0.6}
# Features that fewer samples have share one weight, which then describes no single sample.
MIN_SAMPLES_PER_WEIGHT = 3
MAX_FLATTENED_RATIO = 0.4


@dataclass(frozen=True, eq=False)
class Normalizer:
    """Computes size factors from the profile, which is the features `feature_ids`.

    Attributes
    ----------
    method
        `total`: the sum over `median_total`. `clr`: the geometric mean. `pqn`: the median ratio to `reference`.
        `ratios`: the geometric mean of the ratios to `reference`. The last two skip values that are not positive.
    reference : (feature_count,)
        For `pqn` and `ratios` each feature's typical value, for `clr` the proportion that replaces 0; else empty.
    is_additive
        The values are logarithms: differences replace ratios, and the size factor is subtracted.
    weights : (feature_count,)
        Each feature's part in the size factor; empty for `ratios`, or if unknown. The whole profile is then required.
    min_coverage
        The least proportion of `weights` that a sample's measured cells, and its non-zero cells, must hold.
    """

    method: NormalizationMethod
    feature_ids: list[str]
    median_total: float
    reference: Float64Array
    is_additive: bool
    weights: Float64Array
    min_coverage: tuple[float, float]

    def __post_init__(self) -> None:
        """Reject values that would give wrong size factors."""
        count = len(self.feature_ids)
        expected_shape = (0 if self.method == "total" else count,)
        if not count or self.reference.shape != expected_shape or not np.isfinite(self.reference).all():
            raise ValueError(f"normalizer.reference needs {expected_shape[0]} finite values for {count} features")
        if not self.is_additive and ((self.reference < 0).any() or not 0 < self.median_total < np.inf):
            raise ValueError("normalizer.reference must not be negative, and normalizer.median_total must be positive")
        if self.weights.shape not in ((0,), (count,)) or not ((self.weights >= 0) & (self.weights <= 1)).all():
            raise ValueError(f"normalizer.weights needs {count} proportions")

    def apply(self, values: Float64Array, size_factors: Float64Array) -> Float64Array:
        """Normalize `values` (sample_count, column_count) by `size_factors` (sample_count,)."""
        return values - size_factors[:, None] if self.is_additive else values / size_factors[:, None]

    def invert(self, normalized: Float64Array, size_factors: Float64Array) -> Float64Array:
        """Restore the raw values of `normalized` (sample_count, column_count), given `size_factors` (sample_count,)."""
        return normalized + size_factors[:, None] if self.is_additive else normalized * size_factors[:, None]

    def compute_size_factors(self, dataset: Dataset) -> Float64Array:
        """Return a factor per sample, from the profile or else from a `size_factor` or `total` column.

        It is NaN for a sample that has no positive value in the profile.
        """
        is_present = self._find_present(dataset)
        column = None if is_present.all() else self._find_factor_column(dataset)
        if column:
            factors = dataset.values[:, dataset.feature_ids.index(column)]
            factors = factors / self.median_total if column == TOTAL_COLUMN else factors
        else:
            self._require_enough_features(is_present)
            profiles = self._get_profiles(dataset, is_present)
            blocks = (profiles[rows].astype(np.float64, copy=False) for rows in split_rows(*profiles.shape))
            factors = np.concatenate([np.empty(0), *map(self.compute_from_profiles, blocks)])
        return factors if self.is_additive else np.where(factors > 0, factors, np.nan)

    def compute_from_profiles(self, profiles: Float64Array) -> Float64Array:
        """Return the (sample_count,) size factors of `profiles` (sample_count, feature_count)."""
        if self.method == "total":
            return _sum_rows(profiles) / self.median_total
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.method == "clr":
                totals = _sum_rows(profiles)
                return totals * np.exp(np.log(np.fmax(profiles / totals[:, None], self.reference)).mean(axis=1))
            if self.is_additive:
                deviations = profiles - self.reference
            else:
                deviations = np.where((profiles > 0) & (self.reference > 0), profiles / self.reference, np.nan)
        if self.method == "pqn":
            return compute_row_medians(deviations)
        # A sample without any detected marker gets the neutral factor: its zeros are zeros at every scale.
        counts = np.maximum((~np.isnan(deviations)).sum(axis=1), 1)
        return _sum_rows(deviations) / counts if self.is_additive else np.exp(_sum_rows(np.log(deviations)) / counts)

    def find_incomplete_profiles(self, dataset: Dataset) -> BoolArray:
        """Flag the samples whose profile is much emptier than any training sample's."""
        is_present = self._find_present(dataset)
        if not len(self.weights) or (not is_present.all() and self._find_factor_column(dataset)):
            return np.zeros(len(dataset.sample_ids), dtype=bool)
        coverage = _compute_coverage(self._get_profiles(dataset, is_present), self.weights)
        return np.asarray((coverage < self.min_coverage).any(axis=1))

    def has_logged_profiles(self, dataset: Dataset) -> bool:
        """Return whether the profiles are logged counts, or are far smaller and more even than in training."""
        is_present = self._find_present(dataset)
        if self.is_additive or not len(self.weights) or is_present.sum() < MIN_PROFILE_FEATURES:
            return False
        typical_values = self.reference if self.method == "pqn" else self.weights * self.median_total
        profiles = self._get_profiles(dataset, is_present)
        if not is_log_scale(profiles):
            return False
        if (profiles % 1 > 0).any() and detect_count_log_base(profiles):
            return True
        # Amounts in larger units are as small, but as uneven across the features as in training.
        means = np.abs(np.nan_to_num(profiles)).mean(axis=0)
        unevenness, expected_unevenness = (levels.max() / levels.mean() - 1 for levels in (means, typical_values))
        return bool(typical_values.max() > MAX_LOG_VALUE and unevenness < MAX_FLATTENED_RATIO * expected_unevenness)

    def _find_present(self, dataset: Dataset) -> BoolArray:
        if dataset.feature_ids == self.feature_ids:
            return np.ones(len(self.feature_ids), dtype=bool)
        available = set(dataset.feature_ids)
        return np.array([name in available for name in self.feature_ids])

    def _get_profiles(self, dataset: Dataset, is_present: BoolArray) -> Float64Array:
        if dataset.feature_ids == self.feature_ids:
            return dataset.values
        values = dataset.values.take(dataset.get_columns(list(itertools.compress(self.feature_ids, is_present))), 1)
        if is_present.all():
            return values
        profiles = np.full((len(values), len(is_present)), np.nan)
        profiles[:, is_present] = values
        return profiles

    def _list_factor_columns(self) -> list[str]:
        return [SIZE_FACTOR_COLUMN, TOTAL_COLUMN] if self.method == "total" else [SIZE_FACTOR_COLUMN]

    def _find_factor_column(self, dataset: Dataset) -> str | None:
        names = self._list_factor_columns()
        return next((name for name in names if name in dataset.feature_ids and name not in self.feature_ids), None)

    def _require_enough_features(self, is_present: BoolArray) -> None:
        absent_weight = self.weights[~is_present].sum() / self.weights.sum() if len(self.weights) else 1
        if not is_present.all() and absent_weight > MAX_ABSENT_WEIGHT[self.method]:
            absent = list(itertools.compress(self.feature_ids, ~is_present))
            raise InputError(
                f"this model normalises each sample by its profile, and the table lacks {len(absent)} of those "
                f"{len(self.feature_ids)} features: {format_names(absent, 4)}. Give the full profile, or add each "
                f"sample's {' or '.join(map(repr, self._list_factor_columns()))} under that name."
            )


def fit_total_normalizer(table: DatasetView, method: Literal["total", "clr"]) -> Normalizer:
    """Fit a method that rests on the sums of the rows of `table`."""
    weights, detected_counts = np.zeros((2, len(table.columns)))
    positive_totals, smallest_proportion = [], np.inf
    for values in table.iter_row_blocks():
        if np.fmin.reduce(values, axis=None) < 0:
            raise InputError(
                f"the table has negative values, so it can't be normalised by {method!r}. Set "
                f"{mark_option('normalise')} to 'auto' or 'none'."
            )
        totals, is_detected = _sum_rows(values), values > 0
        inverse_totals = 1 / np.where(totals > 0, totals, np.inf)
        weights += inverse_totals @ (np.fmax(values, 0) if np.isnan(values.sum()) else values) / len(table.rows)
        detected_counts += is_detected.sum(axis=0)
        positive_totals += totals[totals > 0].tolist()
        if method == "clr":
            smallest = np.min(values, axis=1, where=is_detected, initial=np.inf)[totals > 0] / totals[totals > 0]
            smallest_proportion = smallest.min(initial=smallest_proportion)
    if (is_rare := detected_counts < MIN_SAMPLES_PER_WEIGHT).any():
        weights[is_rare] = weights[is_rare].mean()
    weights = round_to_digits(weights, 2)
    reference = round_to_digits(np.full(len(weights) if method == "clr" else 0, smallest_proportion / 2), 2)
    median_total = float(round_to_digits(np.median(positive_totals, keepdims=True), 2)[0])
    min_coverage = _compute_min_coverage(table.iter_row_blocks(), weights, method)
    return Normalizer(method, table.feature_ids, median_total, reference, False, weights, min_coverage)


def fit_reference_normalizer(
    profiles: Float64Array, feature_ids: list[str], method: Literal["pqn", "ratios"], is_additive: bool
) -> Normalizer:
    """Fit a method that compares `profiles` (sample_count, feature_count) with each feature's geometric mean."""
    means = compute_column_means(compute_logs(profiles, is_additive))
    reference = means.round(2) if is_additive else round_to_digits(np.exp(means), 3)
    if method == "ratios":
        return Normalizer(method, feature_ids, 1.0, reference, is_additive, np.empty(0), (0.0, 0.0))
    weights = np.full(len(feature_ids), round_significant(1 / len(feature_ids)))
    return Normalizer(
        method, feature_ids, 1.0, reference, is_additive, weights, _compute_min_coverage([profiles], weights, method)
    )


def select_reference_features(values: Float64Array, is_additive: bool) -> IntArray:
    """Return the indices of evenly spaced, commonly detected columns of `values` (sample_count, feature_count)."""
    rates = ((values > 0) | (values < 0) if is_additive else values > 0).mean(axis=0)
    columns = np.flatnonzero(rates >= REFERENCE_DETECTION_RATE)
    if len(columns) < MIN_PROFILE_FEATURES:
        columns = np.sort(np.argsort(-rates, kind="stable")[:MIN_PROFILE_FEATURES])
        columns = columns[rates[columns] >= min(MIN_REFERENCE_DETECTION_RATE, rates.max())]
    return subsample_columns(columns)


def compute_logs(values: Float64Array, is_additive: bool) -> Float64Array:
    """Return ln(`values`), with NaN where they are not positive; or `values` themselves if `is_additive`."""
    return values if is_additive else np.log(np.where(values > 0, values, np.nan))


def compute_column_means(values: Float64Array) -> Float64Array:
    """Return the mean of each column of `values` (sample_count, column_count), skipping NaN; 0 for an empty one."""
    if np.isnan(means := values.mean(axis=0)).any():
        return np.asarray(np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1))
    return np.asarray(means)


def _sum_rows(values: Float64Array) -> Float64Array:
    totals = values.sum(axis=1)
    is_incomplete = np.isnan(totals)
    totals[is_incomplete] = np.nansum(values[is_incomplete], axis=1)
    return np.asarray(totals)


def _compute_coverage(profiles: Float64Array, weights: Float64Array) -> Float64Array:
    """Return the (sample_count, 2) proportions of `weights` in the measured and in the non-zero cells."""
    is_measured = ~np.isnan(profiles)
    masks = (is_measured, is_measured & (profiles != 0))
    return np.asarray(np.column_stack([np.einsum("ij,j->i", mask, weights) for mask in masks]) / weights.sum())


def _compute_min_coverage(blocks: Iterable[Float64Array], weights: Float64Array, method: str) -> tuple[float, float]:
    lowest = np.min([_compute_coverage(profiles, weights).min(axis=0) for profiles in blocks], axis=0)
    measured, detected = np.floor(20 * COVERAGE_MARGIN[method] * lowest) / 20
    return float(measured), float(detected)
