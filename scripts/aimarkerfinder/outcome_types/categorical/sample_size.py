"""The number of subjects that a validation study needs for a 95 % interval of a given half-width."""

from bisect import bisect_left
from math import ceil

from aimarkerfinder.analysis.intervals import Z_95, compute_auc_variance

MAX_SAMPLE_SIZE = 10**9


def compute_proportion_sample_size(proportion: float, class_fraction: float, half_width: float) -> int:
    """Return Buderer's (1996) size for a sensitivity or specificity, whose class is `class_fraction` of all."""
    return ceil(proportion * (1 - proportion) / class_fraction * (Z_95 / half_width) ** 2)


def compute_auc_sample_size(auc: float, prevalence: float, half_width: float) -> int:
    """Return the smallest size at which Newcombe's variance of `auc` gives `half_width` (Riley et al. 2021)."""

    def is_sufficient(size: int) -> bool:
        return bool(compute_auc_variance(auc, size * prevalence, size * (1 - prevalence)) <= (half_width / Z_95) ** 2)

    return bisect_left(range(MAX_SAMPLE_SIZE), True, lo=2, key=is_sufficient)
