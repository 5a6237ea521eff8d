"""95 % confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aimarkerfinder.utils.arrays import Float64Array

Z_95 = 1.959964
BISECTION_STEPS = 24
# Folds share their training samples, so a cross-validated metric varies more than one from a separate test set.
CROSS_VALIDATION_VARIANCE_FACTOR = 2.0


class Estimate(NamedTuple):
    """A metric with its 95 % interval; `low` and `high` are NaN if it has none."""

    value: float
    low: float = np.nan
    high: float = np.nan


def compute_wald_interval(value: float, variance: float) -> Estimate:
    """Return the symmetric interval of a normally distributed `value`."""
    half_width = Z_95 * float(np.sqrt(variance))
    return Estimate(float(value), float(value - half_width), float(value + half_width))


def compute_wilson_limits(proportions: ArrayLike, counts: ArrayLike) -> tuple[Float64Array, Float64Array]:
    """Return the lower and upper limits of Wilson's interval, elementwise, for `proportions` of `counts` trials."""
    proportions, shrinkage = np.asarray(proportions), Z_95**2 / np.asarray(counts)
    center = (proportions + shrinkage / 2) / (1 + shrinkage)
    half_width = np.sqrt(shrinkage * (proportions * (1 - proportions) + shrinkage / 4)) / (1 + shrinkage)
    return (center - half_width).clip(0, proportions), (center + half_width).clip(proportions, 1)


def compute_wilson_interval(proportion: float, count: float) -> Estimate:
    """Return Wilson's interval for a `proportion` of `count` trials."""
    return Estimate(float(proportion), *map(float, compute_wilson_limits(proportion, count)))


def compute_auc_variance(aucs: ArrayLike, positive_counts: ArrayLike, negative_counts: ArrayLike) -> Float64Array:
    """Return Newcombe's (2006) variance of the empirical AUC, elementwise, where the true one is `aucs`."""
    aucs, positives, negatives = np.asarray(aucs), np.asarray(positive_counts), np.asarray(negative_counts)
    dependence = ((positives + negatives) / 2 - 1) * ((1 - aucs) / (2 - aucs) + aucs / (1 + aucs))
    return aucs * (1 - aucs) * (1 + dependence) / (positives * negatives)


def compute_auc_limits(
    aucs: Float64Array, positive_counts: Float64Array, negative_counts: Float64Array, is_cross_validated: bool
) -> tuple[Float64Array, Float64Array]:
    """Invert the score test: return the range of p with (p - AUC)² <= z² · variance(p).

    Parameters
    ----------
    aucs : (estimate_count,)
    positive_counts, negative_counts : (estimate_count, comparison_count)
        The subjects in each comparison that an AUC averages. The comparisons share their samples, so their variances
        are averaged, and not divided by their number.
    is_cross_validated
        Whether to inflate the variance.

    Returns
    -------
    low, high : (estimate_count,)
    """
    variance_factors = np.ones((2, len(aucs)))
    if is_cross_validated:
        # The better the folds' models separate, the less they differ, so the lower limit's inflation fades to none at
        # an AUC of 1. The upper limit keeps it all: the final model has more training samples than any fold's.
        variance_factors += (CROSS_VALIDATION_VARIANCE_FACTOR - 1) * np.stack(
            [4 * aucs * (1 - aucs), np.ones_like(aucs)]
        )
    inner, outer = np.stack([aucs, aucs]), np.stack([np.zeros_like(aucs), np.ones_like(aucs)])
    for _ in range(BISECTION_STEPS):
        middle = (inner + outer) / 2
        variances = compute_auc_variance(middle[..., None], positive_counts, negative_counts).mean(axis=-1)
        is_inside = (middle - aucs) ** 2 <= Z_95**2 * variance_factors * variances
        inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
    return inner[0], inner[1]
