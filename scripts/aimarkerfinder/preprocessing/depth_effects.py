"""Remove what dividing by a size factor leaves of depth or dilution, so that selection doesn't take it for markers."""

import numpy as np

from aimarkerfinder.data import Dataset, Outcome, SampleStructure
from aimarkerfinder.preprocessing.common_factor import MAX_P_VALUE, measure_common_factor
from aimarkerfinder.preprocessing.data_kinds import detect_count_log_base, subsample_columns
from aimarkerfinder.preprocessing.normalization import Normalizer, compute_logs
from aimarkerfinder.utils.arrays import Float64Array

MAX_THINNING_RATE = 0.99
MAX_OUTCOME_BINS, MIN_SAMPLES_PER_BIN = 8, 8
# Adding a size factor back to a logged zero leaves this much round-off.
ZERO_ATOL = 1e-9


def equalize_depths(
    values: Float64Array,
    normalizer: Normalizer,
    size_factors: Float64Array,
    samples: Dataset,
    is_counts: bool,
    rng: np.random.Generator,
) -> None:
    """Give the normalized `values` (sample_count, feature_count) of `samples` the same depths at every outcome.

    `values` are changed in place, and `size_factors` is (sample_count,).
    """
    targets = compute_target_factors(size_factors, normalizer.is_additive, samples.get_outcome(), samples.structure)
    if is_counts:
        thin_counts(values, size_factors, targets, rng)
    else:
        dilute_values(values, normalizer, size_factors, targets, rng)


def compute_target_factors(
    size_factors: Float64Array, is_additive: bool, outcome: Outcome, structure: SampleStructure
) -> Float64Array:
    """Lower `size_factors` (sample_count,) until their distribution is the same at every outcome.

    Each class is matched, quantile by quantile, to the lowest class. Another type of outcome is binned, if the size
    factors are associated with it.
    """
    groups, logs = outcome.balance_groups, compute_logs(size_factors[:, None], is_additive)
    if not groups.any():
        if measure_common_factor(logs, outcome.scores, structure, within_subjects=False).p_value > MAX_P_VALUE:
            return size_factors
        bin_count = np.clip(len(groups) // MIN_SAMPLES_PER_BIN, 2, MAX_OUTCOME_BINS)
        groups = outcome.scores[:, 0].argsort(kind="stable").argsort() * bin_count // len(groups)
    rows_by_group = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    quantiles = np.empty_like(size_factors)
    for rows in rows_by_group:
        quantiles[rows] = (size_factors[rows].argsort(kind="stable").argsort() + 0.5) / len(rows)
    targets = np.min([np.quantile(size_factors[rows], quantiles, method="hazen") for rows in rows_by_group], axis=0)
    return np.asarray(np.minimum(targets, size_factors))


def thin_counts(
    values: Float64Array, size_factors: Float64Array, targets: Float64Array, rng: np.random.Generator
) -> None:
    """Thin the normalized counts `values` (sample_count, feature_count) in place, from `size_factors` to `targets`.

    Dividing by `size_factors` (sample_count,) alone leaves shallow samples more zeros and more noise.
    """
    rates = targets / size_factors
    for row in np.flatnonzero(rates < MAX_THINNING_RATE):
        is_detected = values[row] > 0
        counts = (values[row, is_detected] * size_factors[row]).round().astype(np.int64)
        values[row, is_detected] = rng.binomial(counts, rates[row]) / targets[row]


def dilute_values(
    values: Float64Array,
    normalizer: Normalizer,
    size_factors: Float64Array,
    targets: Float64Array,
    rng: np.random.Generator,
) -> None:
    """Make the normalized `values` (sample_count, feature_count) look as if measured at `targets` (sample_count,)."""
    if normalizer.is_additive and (
        base := detect_count_log_base(normalizer.invert(subsample_columns(values), size_factors))
    ):
        _thin_logged_counts(values, size_factors, targets, base, rng)
        return
    if not normalizer.is_additive and (values < 0).any():
        _add_background_noise(values, size_factors, targets, rng)
    _censor_values(values, normalizer, size_factors, targets)


def _add_background_noise(
    values: Float64Array, size_factors: Float64Array, targets: Float64Array, rng: np.random.Generator
) -> None:
    """Give concentrated samples the relative noise of dilute ones. Negative amounts show the background's SD."""
    rows, columns = np.nonzero(values < 0)
    background_sd = np.sqrt(np.mean((values[rows, columns] * size_factors[rows]) ** 2))
    values += rng.standard_normal(values.shape) * background_sd * np.sqrt(targets**-2 - size_factors**-2)[:, None]


def _censor_values(
    values: Float64Array, normalizer: Normalizer, size_factors: Float64Array, targets: Float64Array
) -> None:
    """Censor in place what would be undetected if the samples had the size factors `targets` (sample_count,).

    Dividing by `size_factors` alone leaves dilute samples more undetected cells in `values` (sample_count,
    feature_count). A feature that has zeros or missing values has its detection limit at its lowest detected value.
    """
    raw = normalizer.invert(values, size_factors)
    is_zero, is_missing = np.abs(raw) <= ZERO_ATOL * normalizer.is_additive, np.isnan(raw)
    if np.fmin.reduce(raw, axis=None) < -ZERO_ATOL:
        is_zero[:] = False
    columns = np.flatnonzero((is_zero | is_missing).any(axis=0))
    raw, is_zero, is_missing = raw[:, columns], is_zero[:, columns], is_missing[:, columns]
    limits = np.fmin.reduce(np.where(is_zero, np.nan, raw))
    diluted = normalizer.invert(values[:, columns], targets)
    undetected = np.where(is_zero.sum(axis=0) > is_missing.sum(axis=0), 0, np.nan)
    diluted = np.where(
        is_zero, 0, np.where((diluted < limits) & (targets < size_factors)[:, None], undetected, diluted)
    )
    censored = normalizer.apply(diluted, targets)
    # A feature without any value left becomes a constant, which has a fill and no association.
    values[:, columns] = np.where(np.isnan(censored).all(axis=0), limits, censored)


def _thin_logged_counts(
    values: Float64Array, size_factors: Float64Array, targets: Float64Array, base: float, rng: np.random.Generator
) -> None:
    """Do `thin_counts` for the logarithms of counts plus 1, to `base`. Small ones don't follow the size factor."""
    depths, target_depths = base**size_factors, base**targets
    counts = (base ** (values + size_factors[:, None]) - 1).round() / depths[:, None]
    thin_counts(counts, depths, target_depths, rng)
    values[:] = np.log1p(counts * target_depths[:, None]) / np.log(base) - targets[:, None]
