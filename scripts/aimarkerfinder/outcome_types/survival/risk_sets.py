"""The derivatives of Cox's partial likelihood with strata and Efron's method for ties, for many models at once."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.stats.columns import encode_sparse
from aimarkerfinder.utils.arrays import Float64Array, IntArray

MIN_RISK_SUM = 1e-150


class RiskSets:
    """The rows that are at risk at each event of `outcome`, within `strata` (row_count,).

    The methods are fastest if the rows are sorted by stratum and time.
    """

    def __init__(self, outcome: SurvivalOutcome, strata: IntArray) -> None:
        self.event_rows, row_count = np.flatnonzero(outcome.events), len(strata)
        # Ascending keys run through the strata, and in each from the last time to the first.
        keys = strata * row_count + np.unique(-outcome.times, return_inverse=True)[1]
        event_keys, self._event_times = np.unique(keys[self.event_rows], return_inverse=True)
        time_strata, last_times, time_count = (
            event_keys // row_count,
            np.searchsorted(event_keys, keys),
            len(event_keys),
        )
        self._stratum_starts = np.searchsorted(time_strata, time_strata)
        self._reversed_starts = time_count - np.searchsorted(time_strata, time_strata, side="right")[::-1]
        # A row's slot is its last event time if it is censored, and that plus `time_count` if it is an event. The last
        # slot is for the rows that are censored before any event.
        is_at_risk = np.r_[time_strata, -1][last_times] == strata
        self._slots = np.where(is_at_risk, last_times + time_count * outcome.events, 2 * time_count)
        self._to_slots = csr_array(
            (np.ones(row_count), (self._slots, np.arange(row_count))), (2 * time_count + 1, row_count)
        )
        self._tie_sums, self._tie_counts = encode_sparse(self._event_times), np.bincount(self._event_times)
        tie_ranks = np.argsort(np.argsort(self._event_times, kind="stable"))
        tie_ranks -= (self._tie_counts.cumsum() - self._tie_counts)[self._event_times]
        # An event's risk set is the cumulated slots of its time, less Efron's fraction of the events at that time.
        corrections = self._tie_sums * (tie_ranks / self._tie_counts[self._event_times])
        self._to_events = hstack([self._tie_sums.T, -corrections.T, csr_array((len(tie_ranks), 1))]).tocsr()
        self._from_events = self._to_events.T.tocsr()

    def sum_rows(self, values: Float64Array) -> Float64Array:
        """Sum `values` (row_count, column_count) over each event's risk set."""
        sums, time_count = self._to_slots @ values, len(self._tie_counts)
        sums[:time_count] += sums[time_count:-1]
        _cumulate_in_strata(sums[:time_count], self._stratum_starts)
        return np.asarray(self._to_events @ sums)

    def sum_events(self, values: Float64Array) -> Float64Array:
        """Sum `values` (event_count, column_count) over the events at which each row is at risk."""
        sums, time_count = self._from_events @ values, len(self._tie_counts)
        _cumulate_in_strata(sums[:time_count][::-1], self._reversed_starts)
        sums[time_count:-1] += sums[:time_count]
        return np.asarray(sums.take(self._slots, axis=0))

    def average_ties(self, values: Float64Array) -> Float64Array:
        """Replace `values` (event_count, column_count) with their means over the events at one time."""
        return np.asarray((self._tie_sums @ values / self._tie_counts[:, None])[self._event_times])


class Derivatives:
    """The derivatives of the log partial likelihood at `scores`, in the coefficients of `columns`.

    `columns` is (row_count, column_count). `scores` and `weights` (row_count, ·) and `event_weights` (event_count, ·)
    have one column for one model of all columns, or column_count columns for a model per column.
    """

    def __init__(
        self,
        risk_sets: RiskSets,
        scores: Float64Array,
        columns: Float64Array,
        weights: Float64Array | float = 1.0,
        event_weights: Float64Array | float = 1.0,
    ) -> None:
        self._risk_sets, self._columns, self._event_weights = risk_sets, columns, event_weights
        self._scores = scores - scores.max()
        self._hazards = np.exp(self._scores) * weights
        self._risk_sums = np.maximum(risk_sets.sum_rows(self._hazards), MIN_RISK_SUM)
        self._risk_means = risk_sets.sum_rows(self._hazards * columns) / self._risk_sums
        self._expected_events = self._hazards * risk_sets.sum_events(event_weights / self._risk_sums)

    @property
    def log_likelihood(self) -> float:
        """The sum over the models."""
        return float((self._event_weights * (self._scores[self._risk_sets.event_rows] - np.log(self._risk_sums))).sum())

    @property
    def gradient(self) -> Float64Array:
        """The (column_count,) first derivatives."""
        return np.asarray(
            (self._event_weights * (self._columns[self._risk_sets.event_rows] - self._risk_means)).sum(axis=0)
        )

    @property
    def information(self) -> Float64Array:
        """The (column_count,) negated second derivatives."""
        squares = np.einsum("rc,rc->c", self._expected_events * self._columns, self._columns)
        return np.asarray(squares - (self._event_weights * self._risk_means**2).sum(axis=0))

    @property
    def residuals(self) -> Float64Array:
        """The martingale residuals, which are the gradient in the scores."""
        residuals = -self._expected_events
        residuals[self._risk_sets.event_rows] += self._event_weights
        return residuals

    @cached_property
    def products(self) -> Float64Array:
        """The (row_count, column_count) product of the scores' information matrix and the columns."""
        sums = self._risk_sets.sum_events(self._event_weights * self._risk_means / self._risk_sums)
        return self._expected_events * self._columns - self._hazards * sums

    @property
    def influences(self) -> Float64Array:
        """The (row_count, column_count) score residuals, which sum to `gradient`."""
        influences, rows = -self.products, self._risk_sets.event_rows
        influences[rows] += self._event_weights * (self._columns[rows] - self._risk_sets.average_ties(self._risk_means))
        return influences


def _cumulate_in_strata(values: Float64Array, starts: IntArray) -> None:
    """Replace each row of `values` with the sum of the rows from its entry in `starts` up to itself."""
    np.cumsum(values, axis=0, out=values)
    if starts[-1]:
        values -= np.where(starts[:, None] > 0, values[starts - 1], 0)
