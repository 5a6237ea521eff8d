"""Compare a new cohort's markers with the training cohort's."""

from dataclasses import dataclass, replace

import numpy as np

from aimarkerfinder.analysis.membership import TrainingMembers
from aimarkerfinder.preprocessing.imputation import impute_and_log
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

MIN_SHIFT_SD, MIN_SHIFT_STANDARD_ERRORS = 0.5, 3
# Flagging every row takes more, since selection exaggerates the training classes' separation.
MIN_FLAGGED_STANDARD_ERRORS = 4
# Fewer samples say something about themselves, and nothing about their cohort.
MIN_COHORT_SIZE = 5
MIN_MISSING_RATE_INCREASE = 0.2
MIN_WITHIN_GROUP_SD = 0.01
STORED_DECIMALS, STORED_LOG_DECIMALS = 3, 1
UNKNOWN_GROUP = -1
OPTIONAL_STATISTICS = ("missing_rates", "log_level_ranges")


@dataclass(frozen=True, eq=False)
class TrainingDistribution:
    """The markers in training. The groups are the classes; other outcomes have one group.

    Attributes
    ----------
    group_proportions : (group_count,)
    group_means : (group_count, marker_count)
        Of the scaled values.
    within_group_sds : (marker_count,)
    missing_rates : (group_count, marker_count)
        NaN if unknown.
    log_level_ranges : (2, marker_count)
        The lowest and the highest group's mean logarithm of the positive values; NaN if unknown.
    """

    sample_count: int
    group_proportions: Float64Array
    group_means: Float64Array
    within_group_sds: Float64Array
    missing_rates: Float64Array
    log_level_ranges: Float64Array
    members: TrainingMembers

    def take(self, columns: IntArray) -> "TrainingDistribution":
        """Return the distribution of the markers at the indices `columns`."""
        names = ("group_means", "within_group_sds", *OPTIONAL_STATISTICS)
        return replace(self, **{name: getattr(self, name)[..., columns] for name in names})

    def compute_residuals(self, scaled: Float64Array) -> Float64Array:
        """Subtract from each row of `scaled` (sample_count, marker_count) the mean of the group that is nearest."""
        distances = [(((scaled - mean) / self.within_group_sds) ** 2).sum(axis=1) for mean in self.group_means]
        return scaled - self.group_means[np.argmin(distances, axis=0)]

    def require_consistent(self, group_count: int, marker_count: int) -> None:
        """Raise `ValueError` unless the arrays are finite and have the shapes that these counts imply."""
        shapes = {
            "group_proportions": (group_count,),
            "group_means": (group_count, marker_count),
            "within_group_sds": (marker_count,),
            "missing_rates": (group_count, marker_count),
            "log_level_ranges": (2, marker_count),
        }
        for name, shape in shapes.items():
            array = getattr(self, name)
            is_invalid = np.isinf(array) if name in OPTIONAL_STATISTICS else ~np.isfinite(array)
            if array.shape != shape or is_invalid.any():
                raise ValueError(f"distribution.{name} needs finite values in the shape {shape}")
        if self.sample_count < 1 or (self.within_group_sds <= 0).any():
            raise ValueError("distribution.sample_count and distribution.within_group_sds must be positive")


@dataclass(frozen=True, eq=False)
class Shift:
    """How a new cohort differs from the training cohort. Each array has the shape (marker_count,).

    Attributes
    ----------
    sizes
        In within-class SDs. Unless `is_by_class`, another mix of classes adds to them.
    is_beyond_class_mix
        Significant, and not explained by any mix of the classes.
    training_missing_rates
        NaN if unknown.
    is_missing_more
        The marker is missing significantly more often than in training.
    """

    sizes: Float64Array
    is_significant: BoolArray
    is_by_class: bool
    is_beyond_class_mix: BoolArray
    missing_rates: Float64Array
    training_missing_rates: Float64Array
    is_missing_more: BoolArray


def fit_distribution(
    values: Float64Array,
    is_absent: BoolArray,
    scaler: Scaler,
    groups: IntArray,
    sample_ids: list[str],
    subjects: list[str] | None = None,
    salt: str = "",
) -> TrainingDistribution:
    """Summarize the normalized `values` (sample_count, marker_count) by `groups` (sample_count,).

    The cells that `is_absent` flags are NaN, and are left out. Without `sample_ids` no sample is digested, which
    saves a fold most of the time.
    """
    scaled, group_masks = scaler.transform(values), groups == np.arange(groups.max() + 1)[:, None]

    def compute_group_means(cells: Float64Array | BoolArray) -> Float64Array:
        return np.array([_compute_means(cells, mask[:, None] & ~is_absent) for mask in group_masks])

    means = compute_group_means(scaled)
    sds = np.sqrt(_compute_means((scaled - means[groups]) ** 2, ~is_absent))
    log_levels = np.array([compute_log_levels(values[groups == group]) for group in range(len(means))])
    log_level_ranges = np.nan_to_num([np.fmin.reduce(log_levels), np.fmax.reduce(log_levels)])
    return TrainingDistribution(
        sample_count=len(values),
        group_proportions=np.bincount(groups) / len(groups),
        group_means=means.round(STORED_DECIMALS),
        within_group_sds=np.maximum(sds, MIN_WITHIN_GROUP_SD).round(STORED_DECIMALS),
        missing_rates=compute_group_means(np.isnan(values)).round(STORED_DECIMALS),
        log_level_ranges=log_level_ranges.round(STORED_LOG_DECIMALS),
        members=TrainingMembers.fit(values, sample_ids, subjects, salt),
    )


def compute_log_levels(values: Float64Array) -> Float64Array:
    """Return the mean logarithm of the positive cells in each column of `values` (sample_count, marker_count)."""
    counts = (values > 0).sum(axis=0)
    return np.asarray(np.log(np.where(values > 0, values, 1)).sum(axis=0) / np.where(counts > 0, counts, np.nan))


def measure_shift(
    training: TrainingDistribution, values: Float64Array, is_absent: BoolArray, scaler: Scaler, groups: IntArray
) -> Shift:
    """Compare the normalized `values` (sample_count, marker_count) with `training`, except where `is_absent`.

    If any of `groups` (sample_count,) is known, those samples are compared with their own group.
    """
    scaled = scaler.transform(scaler.fill_absent(values, is_absent))
    is_known, is_present, sds = groups != UNKNOWN_GROUP, ~is_absent, training.within_group_sds

    def find_significant(
        differences: Float64Array, is_used: BoolArray, expected_sds: Float64Array, min_standard_errors: float
    ) -> BoolArray:
        counts = is_used.sum(axis=0)
        errors = expected_sds * np.sqrt(1 / counts.clip(1) + 1 / training.sample_count)
        limits = np.maximum(MIN_SHIFT_SD * sds, min_standard_errors * errors)
        return np.asarray((np.abs(_compute_means(differences, is_used)) > limits) & (counts >= MIN_COHORT_SIZE))

    if is_known.any():
        differences, is_used, expected_sds = scaled - training.group_means[groups], is_present & is_known[:, None], sds
    else:
        expected = training.group_proportions @ training.group_means
        differences, is_used = scaled - expected, is_present
        expected_sds = np.sqrt(sds**2 + training.group_proportions @ (training.group_means - expected) ** 2)
    is_significant = find_significant(differences, is_used, expected_sds, MIN_SHIFT_STANDARD_ERRORS)
    residuals = training.compute_residuals(scaled)
    return Shift(
        _compute_means(differences, is_used) / sds,
        is_significant,
        bool(is_known.any()),
        is_significant & find_significant(residuals, is_present, sds, MIN_FLAGGED_STANDARD_ERRORS),
        *_compare_missing_rates(training, np.isnan(values), is_present, groups),
    )


def recenter(
    values: Float64Array, scaler: Scaler, reference_values: Float64Array, expected: Float64Array
) -> Float64Array:
    """Shift each marker of `values` so that the mean z-score of `reference_values` is that of `expected`.

    Each array has a column per marker; `reference_values` and `expected` have a row per reference sample. A marker
    that no reference sample has stays as it is.
    """
    # Not clipped: a large shift would carry the references past the limits.
    floored = np.where(scaler.is_logged & (reference_values <= 0), scaler.low, reference_values)
    references = impute_and_log(floored, scaler.fill, np.zeros_like(scaler.low), scaler.is_logged)
    is_measured = ~np.isnan(reference_values)
    differences = np.where(is_measured, references - scaler.center - scaler.scale * expected, 0)
    offsets = differences.sum(axis=0) / np.maximum(is_measured.sum(axis=0), 1)
    return np.where(scaler.is_logged, values * np.exp(-np.where(scaler.is_logged, offsets, 0)), values - offsets)


def _compare_missing_rates(
    training: TrainingDistribution, is_missing: BoolArray, is_present: BoolArray, groups: IntArray
) -> tuple[Float64Array, Float64Array, BoolArray]:
    """Return the new and the training rates, and whether the cohort or one of its classes exceeds its expected rate."""
    is_higher = np.zeros(is_missing.shape[1], dtype=bool)
    by_group = [(is_present & (groups == group)[:, None], rates) for group, rates in enumerate(training.missing_rates)]
    for is_used, expected in [(is_present, training.missing_rates.max(axis=0)), *by_group]:
        observed, counts = _compute_means(is_missing, is_used), is_used.sum(axis=0)
        pooled = (counts * observed + training.sample_count * expected) / (counts + training.sample_count)
        errors = np.sqrt(pooled * (1 - pooled) * (1 / counts.clip(1) + 1 / training.sample_count))
        limits = np.maximum(MIN_MISSING_RATE_INCREASE, MIN_SHIFT_STANDARD_ERRORS * errors)
        is_higher |= (observed - expected > limits) & (counts >= MIN_COHORT_SIZE)
    return _compute_means(is_missing, is_present), training.group_proportions @ training.missing_rates, is_higher


def _compute_means(values: Float64Array | BoolArray, is_used: BoolArray) -> Float64Array:
    """Return the mean of each column of `values` over the cells that `is_used` flags; 0 if there are none."""
    return np.asarray(values.sum(axis=0, where=is_used) / is_used.sum(axis=0).clip(1))
