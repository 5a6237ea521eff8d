"""The report's sections for a continuous outcome."""

import numpy as np

from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.continuous.link import ContinuousLink
from aimarkerfinder.outcome_types.continuous.plots import draw_predicted
from aimarkerfinder.outcome_types.continuous.wording import INTERVAL_NAME, ValueWording
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.report.blocks import Block, create_figure
from aimarkerfinder.report.calculator import Heading, Row, Variable
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.phrases import (
    format_estimates,
    format_percent,
    format_rounded,
)
from aimarkerfinder.report.plots.groups import SampleGroups
from aimarkerfinder.report.plots.models import LeafLabel
from aimarkerfinder.report.sections import EffectColumn, OutcomeSections
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


class ValueSections(ValueWording, OutcomeSections[ContinuousLink]):
    """R², predicted against observed, and prediction intervals."""

    model_metrics = ("rmse", "calibration_slope")
    metric_definitions = (
        "R² is the proportion of the outcome's variance that is predicted. RMSE is the root mean squared error, in the "
        "outcome's units. A calibration slope under 1 means that the predictions are too extreme."
    )
    values_caption = "against the outcome."
    prediction_noun = "Prediction"
    effect_method = "a linear regression of the outcome on its standardised values"
    regression_name = "linear regression"
    tree_name = "a regression tree"
    pooling_method = "The metrics pool all held-out predictions."
    interval_method = "The 95% intervals are cluster-robust, with the subject as the unit."

    @property
    def output_names(self) -> list[str]:
        """The one score."""
        return ["Score"]

    def group_samples(self, outcome: ContinuousOutcome) -> SampleGroups:
        """Split the samples at the median of the outcome."""
        values = outcome.values
        limit = min(np.quantile(values, 0.5, method="lower"), values[values < values.max()].max())
        names = [f"Outcome up to {format_rounded(limit)}", f"Outcome over {format_rounded(limit)}"]
        is_logged = self.link.transform.is_logged and bool(values.min() > 0)
        positions = np.log10(values) if is_logged else values
        return SampleGroups(names, (values > limit).astype(np.int64), positions, "Outcome", is_logged)

    def describe_leaf(self, prediction: Prediction) -> LeafLabel:
        """Give the predicted value."""
        return LeafLabel(f"predicted {format_rounded(prediction.values[0, 0])}")

    def get_effect_label(self, is_logged: BoolArray) -> str:
        """Name the slope."""
        return f"Slope of the outcome{'’s natural logarithm' * self.link.transform.is_logged} per SD"

    def build_effect_column(self, effects: Float64Array, is_logged: BoolArray) -> EffectColumn:
        """Give slopes."""
        cells = format_estimates(effects.tolist())
        outcome = "the outcome's natural logarithm" if self.link.transform.is_logged else "the outcome"
        feature = "logged feature" if is_logged.all() else "feature"
        definition = f"The slope is that of {outcome} per SD of the {feature}, with its 95% interval."
        return EffectColumn("Slope", cells, definition)

    def build_main_plot(self, evaluation: Evaluation) -> list[Block]:
        """Return the plot of predicted against observed values."""
        averaging = ", averaged over the repeats" if evaluation.repeat_count > 1 else ""
        coverage = evaluation.get_estimate("interval_coverage")
        caption = (
            f"Left: each sample's prediction{averaging}. Right: the prediction (line), its {INTERVAL_NAME} (band) and "
            "the observed value (red outside the interval)."
        ) + (f" The intervals held {format_percent(coverage.value)} of the observed values." if coverage else "")
        return [create_figure("roc", caption, draw_predicted, evaluation, self.link.transform.is_logged)]

    def build_calculator_rows(self, scores: list[str]) -> tuple[dict[str, str], list[Row]]:
        """Give the predicted value with its interval."""
        link = self.link
        low, high = (link.format_outcome(offset) for offset in link.interval_offsets)
        results = {
            "Prediction by the formula": link.format_outcome(),
            "Prediction interval, from": low,
            "Prediction interval, to": high,
        }
        return results, [[Heading("Score"), Variable("score", scores[0])]]

    def describe_link(self) -> list[str]:
        """Give the outcome's transform and the origin of the prediction interval."""
        transform = self.link.transform
        scaling = "The outcome was standardised."
        if transform.is_logged:
            offset = f" after adding {format_rounded(transform.offset)}" if transform.offset else ""
            scaling = (
                f"The skewed outcome was log-transformed{offset} and standardised, so that the back-transformed "
                "prediction is a median."
            )
        return [
            scaling,
            f"The {INTERVAL_NAME} is Student's, from the larger of the training and the inner held-out residual "
            "variance.",
        ]


SECTIONS = ValueSections
