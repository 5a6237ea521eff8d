"""A right-censored survival time per sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.data import Outcome, OutcomeKind
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

MIN_EVENTS = 5
# Smaller residuals are round-off.
MIN_RESIDUAL_SD = 1e-6
MIN_CENSORED_FOR_STRATUM = 5


@dataclass(frozen=True, eq=False)
class SurvivalOutcome(Outcome):
    """`times` has each sample's follow-up time, and `events` whether that ended in the event or was censored."""

    kind: ClassVar[OutcomeKind] = "survival"
    times: Float64Array
    events: BoolArray

    @property
    def is_known(self) -> BoolArray:
        """Whether each time is a number of 0 or more."""
        return np.isfinite(self.times) & (self.times >= 0)

    @cached_property
    def scores(self) -> Float64Array:
        """The martingale residuals of the model without features, scaled to unit variance, as one column."""
        sample_count = len(self.times)
        event_times, hazards = self.compute_cumulative_hazard(np.zeros(sample_count), np.ones(sample_count))
        residuals = self.events - np.r_[0, hazards][np.searchsorted(event_times, self.times, side="right")]
        return (residuals / max(residuals.std(), MIN_RESIDUAL_SD))[:, None]

    @cached_property
    def strata(self) -> IntArray:
        """Events and censored samples; one stratum if few samples are censored."""
        if self.events.any() and np.count_nonzero(~self.events) >= MIN_CENSORED_FOR_STRATUM:
            return self.events.astype(np.int64)
        return np.zeros(len(self.events), dtype=np.int64)

    @cached_property
    def levels(self) -> IntArray:
        """The dense rank of each pair of time and event."""
        time_ranks = np.unique(self.times, return_inverse=True)[1]
        return np.unique(2 * time_ranks + self.events, return_inverse=True)[1]

    def compute_cumulative_hazard(
        self, log_hazards: Float64Array, weights: Float64Array
    ) -> tuple[Float64Array, Float64Array]:
        """Compute Breslow's estimate of the baseline cumulative hazard.

        Parameters
        ----------
        log_hazards, weights : (sample_count,)
            Each sample's log hazard ratio and weight.

        Returns
        -------
        event_times, cumulative_hazards : (event_time_count,)
        """
        times, indices = np.unique(self.times, return_inverse=True)
        at_risk = np.bincount(indices, weights * np.exp(log_hazards))[::-1].cumsum()[::-1]
        event_counts = np.bincount(indices, weights * self.events)
        has_event = event_counts > 0
        return times[has_event], (event_counts[has_event] / at_risk[has_event]).cumsum()

    def take(self, rows: IntArray) -> "SurvivalOutcome":
        """Return the outcome of the samples at `rows`."""
        return SurvivalOutcome(self.times[rows], self.events[rows])

    def to_columns(self) -> dict[str, list[Any]]:
        """Return the `time` and `event` (1 or 0) columns."""
        return {"time": self.times.tolist(), "event": self.events.astype(int).tolist()}

    def count_informative(self, rows: IntArray) -> tuple[int, str]:
        """Count the events at `rows`."""
        return int(np.count_nonzero(self.events[rows])), "events"

    def require_enough_subjects(self, rows: IntArray) -> None:
        """Require `MIN_EVENTS` events among the samples at `rows`."""
        if not self.is_known.all():
            raise InputError("a survival time is missing or negative. Give a time of 0 or more for every sample.")
        if (event_count := np.count_nonzero(self.events[rows])) < MIN_EVENTS:
            raise InputError(
                f"{event_count} independent subject(s) had the event, and at least {MIN_EVENTS} are needed. Check "
                f"the coding of the events ({mark_option('event_column')})."
            )
        if np.allclose(self.scores, 0):
            raise InputError(
                "no subject is known to have outlived another, so the times order nobody. Check the column of the "
                f"times ({mark_option('time_column')})."
            )
