"""The Kaplan-Meier estimator and the log-rank test."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from aimarkerfinder.analysis.intervals import Z_95
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    """A right-continuous step function. Each array has an entry for time 0, then one per distinct follow-up time.

    `low` and `high` are the 95 % limits, by Greenwood's variance on the log-log scale. `censoring_survival` is the
    probability of remaining uncensored; at tied times, the events come first.
    """

    times: Float64Array
    survival: Float64Array
    low: Float64Array
    high: Float64Array
    at_risk: Float64Array
    censoring_survival: Float64Array

    def find_indices(self, times: ArrayLike) -> IntArray:
        """Return the index of the step that holds at each of `times`."""
        return np.asarray(np.searchsorted(self.times, times, side="right") - 1)


def compute_kaplan_meier(times: Float64Array, events: BoolArray, weights: Float64Array) -> SurvivalCurve:
    """Estimate the survival curve from `times`, `events` and frequency `weights`, each (sample_count,)."""
    distinct_times, indices = np.unique(times, return_inverse=True)
    exits, event_counts = (np.r_[0, np.bincount(indices, counts)] for counts in (weights, weights * events))
    at_risk = exits[::-1].cumsum()[::-1]
    survivors = np.maximum(at_risk - event_counts, 0)
    divisors = np.where(survivors > 0, survivors, np.inf)
    survival = np.cumprod(survivors / at_risk)
    log_sd = np.sqrt(np.cumsum(event_counts / (at_risk * divisors)))
    is_inner = (survival > 0) & (survival < 1)
    exponents = np.exp(Z_95 * log_sd / -np.log(np.where(is_inner, survival, 0.5)))
    censoring_survival = np.cumprod((1 - (exits - event_counts) / divisors).clip(0))
    low, high = survival**exponents, survival ** (1 / exponents)
    return SurvivalCurve(np.r_[0, distinct_times], survival, low, high, at_risk, censoring_survival)


def compute_log_rank_p(times: Float64Array, events: BoolArray, weights: Float64Array, groups: IntArray) -> float:
    """Test whether the `groups`, numbered from 0, have one survival curve. Each array is (sample_count,)."""
    indices = np.unique(times, return_inverse=True)[1]
    exits, event_counts = np.zeros((2, indices.max() + 1, groups.max() + 1))
    np.add.at(exits, (indices, groups), weights)
    np.add.at(event_counts, (indices, groups), weights * events)
    at_risk = exits[::-1].cumsum(axis=0)[::-1]
    totals, total_events = at_risk.sum(axis=1), event_counts.sum(axis=1)
    proportions = at_risk / totals[:, None]
    factors = total_events * (totals - total_events) / np.maximum(totals - 1, 1)
    differences = event_counts.sum(axis=0) - total_events @ proportions
    covariance = (np.diag(factors @ proportions) - (proportions.T * factors) @ proportions)[1:, 1:]
    statistic = differences[1:] @ np.linalg.pinv(covariance, hermitian=True) @ differences[1:]
    return float(chdtrc(np.linalg.matrix_rank(covariance), statistic))
