"""One model's performance, in cross-validation or in an external cohort, with that of its baselines."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from aimarkerfinder.analysis.intervals import Estimate
from aimarkerfinder.report.phrases import format_interval
from aimarkerfinder.report.wording import get_metric_styles
from aimarkerfinder.validation.diagnostics import Diagnostics
from aimarkerfinder.validation.external import ExternalValidation
from aimarkerfinder.validation.tables import BATCH_PREFIX, ValidationResults


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The performance of the model `model_name`. `performance` has that of the other models too."""

    model_name: str
    performance: pd.DataFrame
    source: ValidationResults | ExternalValidation

    @cached_property
    def estimates(self) -> dict[tuple[str, str], Estimate]:
        """The rows of `performance` that have a value, by model and metric."""
        rows = self.performance.dropna(subset="value").itertuples()
        return {(row.model, row.metric): Estimate(row.value, row.low, row.high) for row in rows}

    @property
    def model_names(self) -> list[str]:
        """The models in `performance`, in its order, without the rows of single batches."""
        return list(dict.fromkeys(model for model, _ in self.estimates if not model.startswith(BATCH_PREFIX)))

    @property
    def diagnostics(self) -> Diagnostics:
        """The evaluated model's curves and tables."""
        return self.source.diagnostics

    @property
    def is_cross_validated(self) -> bool:
        """Whether the predictions are those of a validation's folds."""
        return isinstance(self.source, ValidationResults)

    @property
    def holds_out_batches(self) -> bool:
        """Whether each fold is one whole batch."""
        return isinstance(self.source, ValidationResults) and bool(self.source.validation.fold_batches)

    @property
    def repeat_count(self) -> int:
        """The number of predictions per sample."""
        return self.source.validation.settings.validate.repeats if isinstance(self.source, ValidationResults) else 1

    def get_estimate(self, metric: str, model_name: str = "") -> Estimate | None:
        """Return `metric` of `model_name`, by default of the evaluated model, if it was computed."""
        return self.estimates.get((model_name or self.model_name, metric))

    def list_batch_values(self, metric: str) -> list[float]:
        """Return the evaluated model's `metric` in each held-out batch that has it."""
        estimates = self.estimates.items()
        return [item.value for (model, name), item in estimates if name == metric and model.startswith(BATCH_PREFIX)]

    def format_metric(self, metric: str, model_name: str = "") -> str:
        """Return `metric` with its interval, as a table's cell; empty if it was not computed."""
        if (estimate := self.get_estimate(metric, model_name)) is None:
            return ""
        if metric == "features":
            return f"{estimate.value:,.0f}"
        style = get_metric_styles().get(metric)
        return format_interval(*estimate, is_unbounded=bool(style and style.has_units))
