"""What each outcome type contributes to the console, the verdict and the tables. No plotting library is imported."""

from abc import ABC, abstractmethod
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, cast

from aimarkerfinder.data import Dataset, Outcome, OutcomeKind
from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.models.links import Link, Prediction
from aimarkerfinder.models.outcome_type import get_outcome_type, list_outcome_types
from aimarkerfinder.report.phrases import Metric, format_decimal
from aimarkerfinder.utils.arrays import BoolArray

if TYPE_CHECKING:
    from aimarkerfinder.analysis.intervals import Estimate
    from aimarkerfinder.pipeline.fitted import FittedPipeline
    from aimarkerfinder.report.evaluation import Evaluation

COMMON_METRICS = {
    "brier": Metric("Brier score"),
    "calibration_slope": Metric("calibration slope"),
    "calibration_intercept": Metric("calibration intercept"),
    "features": Metric("features", is_printed=True),
}
PROBABILITY_DECIMALS = 4


class OutcomeWording[LinkType: Link](ABC):
    """The wording for a predictor of `fitted`. Each outcome type's module `wording` has a subclass as `WORDING`.

    Attributes
    ----------
    metrics
        The type's own metrics by name, the primary one first.
    chance_value
        The primary metric's value for a useless model.
    batch_metrics
        The metrics that are given for each held-out batch.
    signal_clause
        What the signal test shows, as a clause.
    """

    metrics: ClassVar[dict[str, Metric]]
    chance_value: ClassVar[float]
    batch_metrics: ClassVar[tuple[str, ...]]
    signal_clause: ClassVar[str]

    def __init__(self, fitted: "FittedPipeline", predictor_name: str = "formula") -> None:
        self.predictor_name = predictor_name
        self.fitted, self.link, self.settings = fitted, cast("LinkType", fitted.model.link), fitted.settings.classify
        self.primary_metric = next(iter(self.metrics))
        self.primary_label = self.metrics[self.primary_metric].label

    @staticmethod
    @abstractmethod
    def describe_outcome(outcome: Any) -> str:
        """Return a short phrase on the distribution of `outcome`."""

    @abstractmethod
    def describe_small_size(self, dataset: Dataset) -> str:
        """Return what `dataset` has too few of for a reliable result; empty if it is large enough."""

    @abstractmethod
    def describe_performance(self, evaluation: "Evaluation") -> str:
        """Return the verdict's sentence on the secondary metrics; it may be empty."""

    @abstractmethod
    def tabulate_predictions(self, prediction: Prediction, is_predicted: BoolArray) -> dict[str, list[Any]]:
        """Return the rounded columns of the table of predictions, with an empty cell for what can't be stated."""

    @abstractmethod
    def explain_predictions(self) -> list[str]:
        """Return sentences on how those columns are read."""

    def list_decisions(self) -> list[Decision]:
        """Return the choices about the outcome that the model embodies."""
        return []

    def split_samples(self, outcome: Any) -> list[tuple[str, BoolArray]]:
        """Return the groups of the participant table, each with its mask of the samples."""
        return []

    def summarize_outcome(self, outcome: Any) -> dict[str, Any]:
        """Return the type's own entries of summary.json."""
        return {}

    def get_decisive_estimate(self, evaluation: "Evaluation", metric: str) -> "Estimate | None":
        """Return the estimate whose interval decides whether the model beats chance; by default that of `metric`."""
        return evaluation.get_estimate(metric)

    def describe_primary(self, evaluation: "Evaluation") -> str:
        """Return the primary metric with its interval and its scale, as the object of 'reached'."""
        if (estimate := evaluation.get_estimate(self.primary_metric)) is None:
            return f"no {self.primary_label}, since the outcomes don't differ enough"
        value, low, high = map(format_decimal, estimate)
        scope = " for a new site" if evaluation.holds_out_batches else ""
        return (
            f"{'an' if self.primary_label[0].isupper() else 'a'} {self.primary_label} of {value} (95% interval{scope} "
            f"{low} to {high}; {self.chance_value:g} is chance, 1 is perfect)"
        )


def get_wording_class(kind: OutcomeKind) -> type[OutcomeWording[Any]]:
    """Return the wording of the outcome type `kind`."""
    wording: type[OutcomeWording[Any]] = get_outcome_type(kind).load_module("wording").WORDING
    return wording


def create_wording(fitted: "FittedPipeline", predictor_name: str = "formula") -> OutcomeWording[Any]:
    """Return the wording for the outcome that `fitted` predicts."""
    return get_wording_class(fitted.model.outcome_kind)(fitted, predictor_name)


def describe_outcome(outcome: Outcome) -> str:
    """Return a short phrase on the distribution of `outcome`."""
    return get_wording_class(outcome.kind).describe_outcome(outcome)


@cache
def get_metric_styles() -> dict[str, Metric]:
    """Return the metrics of all outcome types, by name."""
    wordings = (get_wording_class(outcome_type.kind) for outcome_type in list_outcome_types())
    return {name: metric for wording in wordings for name, metric in wording.metrics.items()} | COMMON_METRICS


def blank_cells(cells: list[Any], is_shown: BoolArray) -> list[Any]:
    """Return `cells` with empty text where `is_shown` is false."""
    return [cell if is_cell_shown else "" for cell, is_cell_shown in zip(cells, is_shown.tolist(), strict=True)]
