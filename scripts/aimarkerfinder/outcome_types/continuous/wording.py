"""The wording for a continuous outcome."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.continuous.link import PREDICTION_INTERVAL_LEVEL, ContinuousLink
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.report.phrases import Metric, format_decimal, format_exact_percent, format_rounded
from aimarkerfinder.report.wording import OutcomeWording, blank_cells
from aimarkerfinder.utils.arrays import BoolArray
from aimarkerfinder.utils.formatting import round_significant

if TYPE_CHECKING:
    from aimarkerfinder.analysis.intervals import Estimate
    from aimarkerfinder.report.evaluation import Evaluation

MIN_SUBJECTS = 30
INTERVAL_NAME = f"{format_exact_percent(PREDICTION_INTERVAL_LEVEL)} prediction interval"
# The largest rounding error of a prediction, as a proportion of its interval's width.
ROUNDING_TOLERANCE = 1e-3


class ValueWording(OutcomeWording[ContinuousLink]):
    """The outcome's range, its logarithm, and the prediction interval."""

    metrics: ClassVar[dict[str, Metric]] = {
        "r2": Metric("R²", is_printed=True),
        "r2_log": Metric("R² on the log scale"),
        "rmse": Metric("RMSE", is_printed=True, has_units=True),
        "interval_coverage": Metric("interval coverage"),
    }
    chance_value = 0.0
    batch_metrics = ("r2", "rmse")
    signal_clause = "the features are associated with the outcome"

    @staticmethod
    def describe_outcome(outcome: ContinuousOutcome) -> str:
        """Give the range."""
        lowest, highest = (format_rounded(value) for value in np.nanquantile(outcome.values, [0, 1]))
        return f"outcome from {lowest} to {highest}"

    def describe_small_size(self, dataset: Dataset) -> str:
        """Give a subject count under `MIN_SUBJECTS`."""
        subject_count = dataset.structure.subject_count
        return f"Few subjects: there are {subject_count}." if subject_count < MIN_SUBJECTS else ""

    def describe_performance(self, evaluation: "Evaluation") -> str:
        """Give the error, and R² on the log scale."""
        error, log_r_squared = evaluation.estimates[evaluation.model_name, "rmse"], evaluation.get_estimate("r2_log")
        suffix = f"; on the log scale, R² was {format_decimal(log_r_squared.value)}" if log_r_squared else ""
        return f"Its typical error (RMSE) was {format_rounded(error.value)}{suffix}."

    def get_decisive_estimate(self, evaluation: "Evaluation", metric: str) -> "Estimate | None":
        """Prefer the log scale, since a few extreme values can dominate a skewed outcome's R²."""
        is_pooled = metric == self.primary_metric and not evaluation.holds_out_batches
        return (evaluation.get_estimate("r2_log") if is_pooled else None) or evaluation.get_estimate(metric)

    def tabulate_predictions(self, prediction: Prediction, is_predicted: BoolArray) -> dict[str, list[Any]]:
        """Give the predicted value with its interval."""
        columns = self.link.to_columns(prediction)
        tolerances = (ROUNDING_TOLERANCE * (columns["high"] - columns["low"])).tolist()
        return {
            heading: blank_cells(list(map(round_significant, values.tolist(), tolerances)), is_predicted)
            for heading, values in columns.items()
        }

    def explain_predictions(self) -> list[str]:
        """Name the interval."""
        return [f"The columns low and high are the {INTERVAL_NAME}."]

    def list_decisions(self) -> list[Decision]:
        """State that the outcome is logged."""
        evidence = "the outcome is skewed; predictions are in its own units"
        return [Decision("outcome scale", "logarithmic", evidence)] if self.link.transform.is_logged else []


WORDING = ValueWording
