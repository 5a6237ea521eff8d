"""What each outcome type contributes to the report's pages and to the workbook."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from aimarkerfinder.analysis.markers import Evidence
from aimarkerfinder.models.links import Link, Prediction
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.report.blocks import Block, create_figure
from aimarkerfinder.report.calculator import Row
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.plots.groups import SampleGroups
from aimarkerfinder.report.plots.models import LeafLabel
from aimarkerfinder.report.plots.performance import draw_decision_curve
from aimarkerfinder.report.wording import OutcomeWording
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


class EffectColumn(NamedTuple):
    """A table's column of effect sizes, with the `definition` for its caption."""

    heading: str
    cells: list[str]
    definition: str


class ScoreCurves(NamedTuple):
    """The curves of a partial dependence plot: each one's (output_count,) weights of the scores, by name."""

    contrasts: dict[str, Float64Array]
    style_offset: int
    axis_label: str


class OutcomeSections[LinkType: Link](OutcomeWording[LinkType]):
    """The tables and plots of a model. Each outcome type's module `sections` has a subclass as `SECTIONS`.

    Attributes
    ----------
    model_metrics, metric_definitions
        The columns of the table of models after the primary metric, and the caption that explains them.
    values_caption
        How the plot of the markers' values arranges the samples.
    ratio_name, assumption_name
        The exponential of a coefficient, and the assumption that a refit tests; empty if there is none.
    prediction_noun
        What the calculator calls a prediction.
    regression_name, tree_name, effect_method
        The formula's fit, the tree, and the estimation of a feature's effect, as the methods text calls them.
    pooling_method, interval_method
        The methods text on how the folds are combined, and on the metrics' intervals.
    """

    model_metrics: ClassVar[tuple[str, ...]]
    metric_definitions: ClassVar[str]
    values_caption: ClassVar[str]
    ratio_name: ClassVar[str] = ""
    assumption_name: ClassVar[str] = ""
    prediction_noun: ClassVar[str]
    regression_name: ClassVar[str]
    tree_name: ClassVar[str]
    effect_method: ClassVar[str]
    pooling_method: ClassVar[str]
    interval_method: ClassVar[str]

    @property
    @abstractmethod
    def output_names(self) -> list[str]:
        """The name of each of the model's scores."""

    @property
    def score_curves(self) -> ScoreCurves:
        """What the partial dependence plot shows."""
        return ScoreCurves({"": np.ones(1)}, 0, self.output_names[0])

    @property
    def target_phrase(self) -> str:
        """What the predicted probabilities are of."""
        return "the outcome"

    @abstractmethod
    def group_samples(self, outcome: Any) -> SampleGroups:
        """Return the groups by which the plots colour the training samples."""

    @abstractmethod
    def describe_leaf(self, prediction: Prediction) -> LeafLabel:
        """Return the label of a tree's leaf, given its one-row `prediction`."""

    @abstractmethod
    def get_effect_label(self, is_logged: BoolArray) -> str:
        """Return what the column `effect` of features.tsv is, given whether each feature is logged."""

    @abstractmethod
    def build_effect_column(self, effects: Float64Array, is_logged: BoolArray) -> EffectColumn:
        """Present `effects` (feature_count, 3), each an estimate with its 95 % limits."""

    def build_marker_effects(
        self, effects: Float64Array, is_logged: BoolArray, evidence: Sequence[Evidence]
    ) -> EffectColumn:
        """Return the effect sizes of the first page's table; by default those of `build_effect_column`."""
        return self.build_effect_column(effects, is_logged)

    @abstractmethod
    def build_main_plot(self, evaluation: Evaluation) -> list[Block]:
        """Return the first page's plot of the predictions, named `roc`, if the samples allow it."""

    def build_performance_blocks(self, evaluation: Evaluation) -> list[Block]:
        """Return the main part's further tables of the predictions."""
        return []

    def build_appendix_blocks(self, evaluation: Evaluation) -> list[Block]:
        """Return the appendix's tables and plots of the predictions: by default the decision curve, if there is one."""
        caption = (
            f"Decision curve for {self.target_phrase}. Net benefit is the true positives per sample, minus the false "
            "positives weighted by the odds of the threshold. The model helps at thresholds where its curve is above "
            "both others."
        )
        has_curve = "decision_curve" in evaluation.diagnostics
        return [create_figure("decision_curve", caption, draw_decision_curve, evaluation)] if has_curve else []

    @abstractmethod
    def build_calculator_rows(self, scores: list[str]) -> tuple[dict[str, str], list[Row]]:
        """Return the calculator's results by label, and the rows that derive them from the expressions `scores`."""

    @abstractmethod
    def describe_link(self) -> list[str]:
        """Return the methods text on how scores become predictions."""


def create_sections(fitted: FittedPipeline, predictor_name: str = "formula") -> OutcomeSections[Any]:
    """Return the sections for the outcome that `fitted` predicts."""
    sections: OutcomeSections[Any] = get_outcome_type(fitted.model.outcome_kind).sections(fitted, predictor_name)
    return sections
