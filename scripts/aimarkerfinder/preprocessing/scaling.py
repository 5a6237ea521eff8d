"""From normalized values to scaled ones: impute, clip, take logarithms, centre and scale."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.preprocessing.filtering import MAX_MAGNITUDE
from aimarkerfinder.preprocessing.imputation import (
    compute_fill_values,
    compute_low_fill,
    impute_and_log,
    impute_and_log_in_place,
    standardize_both_fills,
)
from aimarkerfinder.stats.association import compute_r_squared
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, split_columns
from aimarkerfinder.utils.formatting import round_significant

# A value is extreme if it is outside the training range and further than this from the mean.
EXTREME_SD = 4.0
# The largest rounding error, in SDs: of a mean or an SD, and of a constant that one sample's value determines.
PRECISE_TOLERANCE, COARSE_TOLERANCE = 1e-3, 0.1
# Variation under this proportion of a feature's magnitude is round-off.
CONSTANT_RTOL = 1e-13
MAX_LOG = 2 * np.log(MAX_MAGNITUDE)


@dataclass(frozen=True, eq=False)
class Scaler:
    """z = (f(clip(x, low, high)) - center) / scale, where f is ln if `is_logged`, and a missing x is `fill`.

    Each array has the shape (feature_count,). `fill`, `low`, `high`, and the limits of the values that are not
    extreme, `minimum` and `maximum`, are in raw units. So is `absent_fill`, the value of a sample that lacks the whole
    layer: the feature's mean, which is associated with no outcome.
    """

    is_logged: BoolArray
    fill: Float64Array
    low: Float64Array
    high: Float64Array
    center: Float64Array
    scale: Float64Array
    minimum: Float64Array
    maximum: Float64Array
    absent_fill: Float64Array

    @classmethod
    def concatenate(cls, scalers: Sequence["Scaler"]) -> "Scaler":
        """Join the features of `scalers`."""
        return cls(*(np.concatenate([getattr(scaler, part.name) for scaler in scalers]) for part in fields(cls)))

    def require_consistent(self, feature_count: int) -> None:
        """Raise `ValueError` unless this maps `feature_count` features to finite numbers."""
        for name, array in vars(self).items():
            if array.shape != (feature_count,) or not np.isfinite(array).all():
                raise ValueError(f"scaler.{name} needs {feature_count} finite values")
        if not ((self.scale > 0) & (self.low <= self.high) & (~self.is_logged | (self.low > 0))).all():
            raise ValueError("scaler.scale must be positive, and scaler.low at most scaler.high and positive if logged")

    def impute(self, values: Float64Array) -> Float64Array:
        """Fill the missing cells of `values` (sample_count, feature_count)."""
        return np.where(np.isnan(values), self.fill, values)

    def fill_absent(self, values: Float64Array, is_absent: BoolArray) -> Float64Array:
        """Put `absent_fill` in the cells of `values` (sample_count, feature_count) that `is_absent` flags."""
        return np.where(is_absent, self.absent_fill, values) if is_absent.any() else values

    def transform(self, values: Float64Array) -> Float64Array:
        """Scale `values` (sample_count, feature_count)."""
        clipped = np.maximum(values, self.low)
        np.minimum(clipped, self.high, out=clipped)
        scaled = impute_and_log_in_place(clipped, np.clip(self.fill, self.low, self.high), self.low, self.is_logged)
        scaled -= self.center
        scaled /= self.scale
        return scaled

    def inverse_transform(self, scaled: Float64Array) -> Float64Array:
        """Convert `scaled` (..., feature_count) to raw units."""
        return _undo_log(scaled * self.scale + self.center, self.is_logged)

    def find_extremes(self, values: Float64Array) -> BoolArray:
        """Flag the cells of `values` (sample_count, feature_count) that are clipped and beyond the limits."""
        return (values < np.minimum(self.low, self.minimum)) | (values > np.maximum(self.high, self.maximum))

    def take(self, columns: IntArray) -> "Scaler":
        """Return the scaler of the features at the indices `columns`."""
        return Scaler(*(getattr(self, part.name)[columns] for part in fields(self)))


def fit_scaler(values: Float64Array, is_logged: BoolArray, scores: Float64Array, settings: AugmentSettings) -> Scaler:
    """Fit a scaler. A feature without missing values gets its mean as the fill, which saves sorting it.

    Parameters
    ----------
    values : (sample_count, feature_count)
    is_logged : (feature_count,)
    scores : (sample_count, score_count)
        The outcome's scores, which choose the automatic fill.
    """
    blocks = split_columns(*values.shape) or [slice(0)]
    return Scaler.concatenate([_fit_block(values[:, block], is_logged[block], scores, settings) for block in blocks])


def finalize_scaler(scaler: Scaler, values: Float64Array, settings: AugmentSettings) -> Scaler:
    """Return the scaler that a model stores: its constants are short, and none is a sample's value.

    `scaler` was fitted to `values` (sample_count, marker_count).
    """
    is_logged, candidates = scaler.is_logged, compute_fill_values(values, scaler.is_logged)
    default_fill = candidates.low if settings.fill == "low" else candidates.median
    fill = np.where(np.isnan(values).any(axis=0), scaler.fill, default_fill)
    transformed = impute_and_log(values, fill, candidates.low, is_logged)
    means, sds = transformed.mean(axis=0), transformed.std(axis=0)
    sds = np.where(sds > PRECISE_TOLERANCE * scaler.scale, sds, scaler.scale)

    def round_raw_values(raw: Float64Array) -> Float64Array:
        return _round_coarsely(raw, np.where(is_logged, np.minimum(sds, 1) * raw, sds))

    if settings.scaling == "minmax":
        center, scale = _round_coarsely(scaler.center, sds), _round_coarsely(scaler.scale, sds)
        absent_fill = round_raw_values(scaler.absent_fill)
    else:
        center, scale = (
            np.array([round_significant(*pair) for pair in zip(part, PRECISE_TOLERANCE * sds, strict=True)])
            for part in (scaler.center, scaler.scale)
        )
        absent_fill = _undo_log(center, is_logged)
    # The limits move outwards to a whole number of SDs.
    lower_sds, upper_sds = (
        np.maximum(EXTREME_SD, np.ceil(distances / sds + COARSE_TOLERANCE))
        for distances in (means - transformed.min(axis=0), transformed.max(axis=0) - means)
    )
    minimum = round_raw_values(_undo_log(means - lower_sds * sds, is_logged))
    return replace(
        scaler,
        fill=round_raw_values(fill),
        low=round_raw_values(scaler.low),
        high=round_raw_values(scaler.high),
        center=center,
        scale=scale,
        absent_fill=absent_fill,
        minimum=np.where(is_logged & (scaler.minimum <= 0), 0, minimum),
        maximum=round_raw_values(_undo_log(means + upper_sds * sds, is_logged)),
    )


def _fit_block(values: Float64Array, is_logged: BoolArray, scores: Float64Array, settings: AugmentSettings) -> Scaler:
    minimum, maximum = np.fmin.reduce(values), np.fmax.reduce(values)
    floor, fill = np.full_like(minimum, -np.inf), np.zeros_like(minimum)
    if is_logged.any():
        floor[is_logged] = compute_low_fill(values if is_logged.all() else values[:, is_logged], is_logged[is_logged])
    if (is_incomplete := np.isnan(values.sum(axis=0))).any():
        fill[is_incomplete] = _choose_fill(values[:, is_incomplete], is_logged[is_incomplete], scores, settings.fill)

    transformed = impute_and_log(values, fill, floor, is_logged)
    center = transformed.mean(axis=0)
    transformed -= center
    scale = np.sqrt(np.einsum("ij,ij->j", transformed, transformed) / len(values))
    is_constant = scale <= CONSTANT_RTOL * (np.abs(center) + is_logged)
    scale[is_constant] = 1
    means = _undo_log(center, is_logged)
    fill = np.where(is_incomplete, fill, means)
    low, high = center - settings.clip * scale, center + settings.clip * scale
    if settings.scaling == "minmax":
        center, scale = center + transformed.min(axis=0), np.where(is_constant, 1, np.ptp(transformed, axis=0))
        low, high = np.minimum(low, center), np.maximum(high, center + scale)
    low, high = np.maximum(_undo_log(low, is_logged), floor), _undo_log(high, is_logged)
    return Scaler(is_logged, fill, low, high, center, scale, minimum, maximum, means)


def _choose_fill(values: Float64Array, is_logged: BoolArray, scores: Float64Array, fill_setting: str) -> Float64Array:
    if fill_setting != "auto":
        candidates = compute_fill_values(values, is_logged)
        return candidates.low if fill_setting == "low" else candidates.median
    candidates, standardized = standardize_both_fills(values, is_logged)
    low_r2, median_r2 = (compute_r_squared(scaled, scores) for scaled in standardized)
    return np.where(low_r2 > median_r2, candidates.low, candidates.median)


def _undo_log(values: Float64Array, is_logged: BoolArray) -> Float64Array:
    return np.where(is_logged, np.exp(np.clip(values, -MAX_LOG, MAX_LOG)), values)


def _round_coarsely(values: Float64Array, sds: Float64Array) -> Float64Array:
    """Round each of `values` to the fewest significant digits that keep it within `COARSE_TOLERANCE` of its SD."""

    def round_value(value: float, tolerance: float) -> float:
        candidates = (float(f"{value:.{digit_count}g}") for digit_count in range(1, 18))
        return next(rounded for rounded in candidates if abs(rounded - value) <= tolerance)

    return np.array([round_value(*pair) for pair in zip(values, COARSE_TOLERANCE * sds, strict=True)])
