"""The wording for survival."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.survival.link import SurvivalLink
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.report.phrases import Metric, format_count, format_interval, format_rounded
from aimarkerfinder.report.wording import PROBABILITY_DECIMALS, OutcomeWording, blank_cells
from aimarkerfinder.utils.arrays import BoolArray
from aimarkerfinder.utils.formatting import format_number

if TYPE_CHECKING:
    from aimarkerfinder.report.evaluation import Evaluation

MIN_EVENTS = 20


class SurvivalWording(OutcomeWording[SurvivalLink]):
    """Events, the horizon, and the risk groups."""

    metrics: ClassVar[dict[str, Metric]] = {
        "concordance": Metric("concordance", is_printed=True),
        "auc_at_horizon": Metric("AUC at the horizon", is_printed=True),
    }
    chance_value = 0.5
    batch_metrics = ("concordance", "auc_at_horizon")
    signal_clause = "the features are associated with survival"

    @property
    def horizon_text(self) -> str:
        """The horizon in a sentence, with all its digits."""
        horizon, unit = format_number(self.link.horizon), self.fitted.provenance.time_unit
        return f"{horizon} {unit}" if unit else f"time {horizon}"

    @staticmethod
    def describe_outcome(outcome: SurvivalOutcome) -> str:
        """Give the number of events and the longest time."""
        events = format_count(int(outcome.events.sum()), "event")
        return f"{events}; times up to {format_rounded(np.nanmax(outcome.times))}"

    def describe_small_size(self, dataset: Dataset) -> str:
        """Give an event count under `MIN_EVENTS`."""
        outcome = dataset.get_outcome()
        assert isinstance(outcome, SurvivalOutcome)
        event_count = np.count_nonzero(outcome.events[dataset.structure.first_replicates])
        return f"Few events: there are {event_count}." if event_count < MIN_EVENTS else ""

    def describe_performance(self, evaluation: "Evaluation") -> str:
        """Give the hazard ratio of the highest risk group against the lowest."""
        lowest, *others = evaluation.diagnostics["risk_groups"].itertuples()
        if not others or np.isnan((highest := others[-1]).hazard_ratio):
            return ""
        ratio = format_interval(highest.hazard_ratio, highest.low, highest.high, is_unbounded=True)
        return f"The {highest.group}-risk group's hazard was {ratio} times the {lowest.group}-risk group's."

    def tabulate_predictions(self, prediction: Prediction, is_predicted: BoolArray) -> dict[str, list[Any]]:
        """Give the risk score, the risk group and the survival probability."""
        scores, groups, probabilities = self.link.to_columns(prediction).values()
        columns = {
            "risk_score": scores.round(PROBABILITY_DECIMALS),
            "risk_group": groups,
            f"survival_at_{format_number(self.link.horizon)}": probabilities.round(PROBABILITY_DECIMALS),
        }
        return {heading: blank_cells(cells.tolist(), is_predicted) for heading, cells in columns.items()}

    def explain_predictions(self) -> list[str]:
        """Give the groups' limits and the horizon."""
        limits = " and ".join(map(format_number, self.link.risk_cutoffs))
        return [
            f"The risk score is the logarithm of a hazard ratio; {limits} separate the risk groups. The survival "
            f"probability holds at {self.horizon_text}."
        ]

    def list_decisions(self) -> list[Decision]:
        """State a horizon that the user did not choose."""
        decision = Decision("horizon", self.horizon_text, "the median observed time", "horizon")
        return [] if self.settings.horizon else [decision]

    def split_samples(self, outcome: SurvivalOutcome) -> list[tuple[str, BoolArray]]:
        """Group into events and censored samples."""
        return [("event", outcome.events), ("censored", ~outcome.events)]

    def summarize_outcome(self, outcome: SurvivalOutcome) -> dict[str, Any]:
        """Give the number of events and the horizon."""
        return {"events": int(outcome.events.sum()), "horizon": self.link.horizon}


WORDING = SurvivalWording
