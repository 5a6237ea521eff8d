"""Find the new samples, and the new tables, that a model cannot predict."""

import numpy as np

from aimarkerfinder.analysis.shift import MIN_COHORT_SIZE, TrainingDistribution, compute_log_levels
from aimarkerfinder.preprocessing.data_kinds import LOG_BASES, MAX_LOG_VALUE
from aimarkerfinder.preprocessing.imputation import compute_row_medians
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

# Missing values are part of the signal if a class had them at least this often in training.
MIN_ORDINARY_MISSING_RATE = 0.05
# Fewer markers may all be extreme, or move by one factor, for a biological reason.
MIN_MARKERS_FOR_AGREEMENT = 3
MIN_SAMPLES_FOR_SCALE = 3
MIN_AGREEING_FRACTION = 0.75
# Other units are assumed if the median marker is off by the first factor, and most markers by the second.
MIN_UNIT_FACTOR, MIN_MARKER_FACTOR = 7, 3
# The level of a rarely detected marker also follows the detection limit, so that it takes a larger factor.
MIN_SPARSE_UNIT_FACTOR = 40
# A transform is assumed if the values' distance from training reaches the minimum, and inverting the transform
# reduces that distance to `MAX_RESTORED_DISTANCE_RATIO` of it. The distance is the mean absolute difference in log
# level for a logarithm, and the divergence in nats for a logit.
MIN_LOGGED_DISTANCE, MIN_DIVERGENCE, MAX_RESTORED_DISTANCE_RATIO = 0.4, 0.5, 0.2
MIN_PROPORTION, MIN_VARIANCE_RATIO = 1e-6, 1e-4
LOGGED_TABLE_CAUSE = "they look like logarithms, and the model was trained on values that were not logged"


def find_unmeasured_samples(is_missing: BoolArray, missing_rates: Float64Array) -> BoolArray:
    """Flag the samples that lack all markers, or most of those that training hardly ever lacked.

    Parameters
    ----------
    is_missing : (sample_count, marker_count)
    missing_rates : (group_count, marker_count)
        Those of the training groups; NaN if unknown. Lacking all markers is no fault if one group often did.
    """
    is_unexpected = is_missing & (missing_rates.max(axis=0) < MIN_ORDINARY_MISSING_RATE)
    is_absence_ordinary = missing_rates.prod(axis=1).max() >= MIN_ORDINARY_MISSING_RATE
    return np.asarray((is_unexpected.mean(axis=1) > 0.5) | (is_missing.all(axis=1) & ~is_absence_ordinary))


def find_out_of_range_samples(values: Float64Array, scaler: Scaler) -> BoolArray:
    """Flag the rows of the normalized `values` (sample_count, marker_count) whose measured markers are all extreme."""
    extreme_counts = scaler.find_extremes(values).sum(axis=1)
    return np.asarray(
        (extreme_counts == (~np.isnan(values)).sum(axis=1)) & (extreme_counts >= MIN_MARKERS_FOR_AGREEMENT)
    )


def explain_other_scale(values: Float64Array, scaler: Scaler, training: TrainingDistribution) -> str | None:
    """Return the likely cause if `values` (sample_count, marker_count) are on another scale than in `training`."""
    values = values[~np.isnan(values).all(axis=1)]
    if len(values) < MIN_SAMPLES_FOR_SCALE:
        return None
    is_extreme = scaler.find_extremes(values)
    medians, measured_counts = compute_row_medians(values.T), (~np.isnan(values)).sum(axis=0)
    is_off_scale = scaler.find_extremes(medians) & (is_extreme.sum(axis=0) >= MIN_AGREEING_FRACTION * measured_counts)
    factor, log_level_ranges = None, training.log_level_ranges
    if cause := _explain_logit_scale(values, scaler, training):
        return cause
    if scaler.is_logged.all() and _are_levels_restored_by_power(values, log_level_ranges):
        return LOGGED_TABLE_CAUSE
    positive_counts = (values > 0).sum(axis=0)
    is_common = positive_counts >= max(MIN_COHORT_SIZE, MIN_AGREEING_FRACTION * len(values))
    for is_used, min_factor in ((is_common, MIN_UNIT_FACTOR), (positive_counts > 1, MIN_SPARSE_UNIT_FACTOR)):
        factor = factor or _estimate_unit_factor(values[:, is_used], log_level_ranges[:, is_used], min_factor)
    # Logarithms may fall within the range of the least abundant markers, so that half the markers suffice.
    if is_off_scale.mean() >= 0.5 or factor:
        if scaler.is_logged.all() or scaler.inverse_transform(np.zeros(len(medians))).max() > MAX_LOG_VALUE:
            restored = [base ** medians.clip(max=MAX_LOG_VALUE) for base in LOG_BASES]
            if np.nanmax(np.abs(medians)) <= MAX_LOG_VALUE and _is_any_in_range(restored, scaler):
                return LOGGED_TABLE_CAUSE
        elif _is_any_in_range([np.log(np.where(medians > 0, medians, np.nan)) / np.log(b) for b in LOG_BASES], scaler):
            return "they look like amounts, and the model was trained on logarithms"
    if factor:
        ratio = f"{float(f'{max(factor, 1 / factor):.2g}'):,.0f}"
        size = f"{ratio} times" if factor > 1 else f"1/{ratio} of"
        return f"they are about {size} the training values, probably in other units"
    if is_off_scale.mean() >= MIN_AGREEING_FRACTION:
        return "nearly all are far outside the training range, probably in other units or otherwise transformed"
    return None


def _explain_logit_scale(values: Float64Array, scaler: Scaler, training: TrainingDistribution) -> str | None:
    """Return the cause if `values` are the log2 odds of the training proportions, or the reverse.

    Both scales overlap near a proportion of one half, so that the spreads must be compared as well as the levels.
    """

    def measure_divergence(candidates: Float64Array) -> float:
        """Return the mean Kullback-Leibler divergence of the markers from the nearest group, as normal variables."""
        residuals = training.compute_residuals(scaler.transform(candidates)) / training.within_group_sds
        variances = residuals.var(axis=0).clip(MIN_VARIANCE_RATIO)
        return float(np.mean(residuals.mean(axis=0) ** 2 + variances - 1 - np.log(variances)) / 2)

    if np.nanmin(values) >= 0 and np.nanmax(values) <= 1:
        proportions = values.clip(MIN_PROPORTION, 1 - MIN_PROPORTION)
        restored = np.log2(proportions / (1 - proportions))
        cause = "they look like proportions (beta values), and the model was trained on log odds (M-values)"
    elif ((means := scaler.inverse_transform(training.group_means)) > 0).all() and (means < 1).all():
        restored = 1 / (1 + 2 ** -values.clip(-MAX_LOG_VALUE, MAX_LOG_VALUE))
        cause = "they look like log odds (M-values), and the model was trained on proportions (beta values)"
    else:
        return None
    divergence = measure_divergence(values)
    is_restored = measure_divergence(restored) < MAX_RESTORED_DISTANCE_RATIO * divergence
    return cause if is_restored and divergence >= MIN_DIVERGENCE else None


def _is_any_in_range(candidates: list[Float64Array], scaler: Scaler) -> bool:
    """Return whether any of the `candidates`, each with a value per marker, is typical of the training set."""
    return any(
        ((candidate > scaler.low) & (candidate < scaler.high)).mean() >= MIN_AGREEING_FRACTION
        for candidate in candidates
    )


def _are_levels_restored_by_power(values: Float64Array, log_level_ranges: Float64Array) -> bool:
    """Return whether the markers' levels are far from those in training, and close once a logarithm is undone."""

    def measure_distance(amounts: Float64Array) -> float:
        levels = compute_log_levels(amounts)
        distances = np.abs(levels - levels.clip(*log_level_ranges))
        return float(np.nan_to_num(distances, nan=MIN_LOGGED_DISTANCE).mean())

    if len(values) < MIN_COHORT_SIZE or values.shape[1] < MIN_MARKERS_FOR_AGREEMENT:
        return False
    if np.nanmax(np.abs(values)) > MAX_LOG_VALUE:
        return False
    # A zero stands for an undetected value.
    logs, distance = np.where(values == 0, np.nan, values), measure_distance(values)
    restored = min(measure_distance(base**logs - pseudocount) for base in LOG_BASES for pseudocount in (0, 1))
    return distance >= MIN_LOGGED_DISTANCE and restored < MAX_RESTORED_DISTANCE_RATIO * distance


def _estimate_unit_factor(values: Float64Array, log_level_ranges: Float64Array, min_factor: float) -> float | None:
    """Return the factor by which most markers lie beyond every training group, if it is `min_factor` or more."""
    if values.shape[1] < MIN_MARKERS_FOR_AGREEMENT or (values < 0).any():
        return None
    levels, (lowest, highest) = compute_log_levels(values), log_level_ranges
    offsets = levels - (lowest + highest) / 2
    offset = np.median(offsets)
    is_beyond = (np.sign(offset) * offsets > np.log(MIN_MARKER_FACTOR)) & ((levels < lowest) | (levels > highest))
    excess = np.median(np.sign(offset) * (levels - levels.clip(lowest, highest)))
    if abs(offset) < np.log(min_factor) or excess < np.log(MIN_MARKER_FACTOR):
        return None
    return float(np.exp(offset)) if is_beyond.mean() >= MIN_AGREEING_FRACTION else None
