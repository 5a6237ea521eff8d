"""The report's sections for classes."""

from collections.abc import Sequence

import numpy as np

from aimarkerfinder.analysis.markers import Evidence
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.outcome_types.categorical.link import ClassLink
from aimarkerfinder.outcome_types.categorical.plots import draw_confusion, draw_roc_and_calibration
from aimarkerfinder.outcome_types.categorical.wording import ClassWording
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.report.blocks import Block, create_figure, create_row_table, create_table
from aimarkerfinder.report.calculator import Heading, Row, Variable
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.labels import shorten_name
from aimarkerfinder.report.phrases import (
    MISSING_CELL,
    capitalize_first,
    format_decimal,
    format_estimates,
    format_exact_percent,
    format_interval,
    format_rounded,
)
from aimarkerfinder.report.plots.groups import SampleGroups
from aimarkerfinder.report.plots.models import LeafLabel
from aimarkerfinder.report.sections import EffectColumn, OutcomeSections, ScoreCurves
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import format_number

MAX_LISTED_PAIRS = 45
CLASS_METRICS = ("sensitivity", "specificity", "ppv", "npv")
PAIR_METRIC_PREFIX = "auc:"


class ClassSections(ClassWording, OutcomeSections[ClassLink]):
    """AUC, ROC curve, confusion matrix and cut-offs."""

    model_metrics = ("balanced_accuracy", "brier")
    metric_definitions = (
        "The AUC is the area under the ROC curve. Balanced accuracy is the mean of the classes' proportions of correct "
        "predictions. The Brier score is the squared error of the probabilities."
    )
    values_caption = "by class. The bar is the median."
    ratio_name = "Odds ratio"
    prediction_noun = "Class"
    effect_method = "a linear model of its values, logged if they are amounts, on the class"
    regression_name = "logistic regression"
    tree_name = "an entropy tree"
    pooling_method = "The AUC and the ROC curve were averaged over the folds; the other metrics pool all predictions."
    interval_method = (
        "The 95% intervals take the subject as the unit: Newcombe's score interval for the AUC, Wilson's for "
        "proportions, and cluster-robust ones otherwise."
    )

    @property
    def output_names(self) -> list[str]:
        """The class names."""
        return self.link.class_names

    @property
    def score_curves(self) -> ScoreCurves:
        """The log odds of the positive class, or each class's score."""
        indicators = dict(zip(self.link.class_names, np.eye(self.link.output_count), strict=True))
        if not self.is_binary:
            return ScoreCurves({name: indicators[name] for name in self.group_names}, 0, "Score")
        negative, positive = self.group_names
        axis_label = f"Log odds of {shorten_name(positive, 24)}"
        return ScoreCurves({positive: indicators[positive] - indicators[negative]}, 1, axis_label)

    @property
    def target_phrase(self) -> str:
        """The positive class."""
        return f"'{self.link.positive_class}'"

    def group_samples(self, outcome: CategoricalOutcome) -> SampleGroups:
        """Group by class."""
        return SampleGroups.from_cells(outcome.classes, self.group_names)

    def describe_leaf(self, prediction: Prediction) -> LeafLabel:
        """Give the predicted class with its probability and, of two classes, its cut-off."""
        assert prediction.labels is not None
        label = prediction.labels[0]
        name = self.link.class_names[label]
        cutoff = f" ≥ {prediction.cutoffs[0, label]:.2f}" if self.is_binary and prediction.cutoffs is not None else ""
        return LeafLabel(name, (f"p = {prediction.values[0, label]:.2f}{cutoff}",), self.group_names.index(name))

    def get_effect_label(self, is_logged: BoolArray) -> str:
        """Name the log2 fold change, the difference, or both."""
        names = ["log2 fold change"] * bool(is_logged.any()) + ["difference of means"] * (not is_logged.all())
        return f"{capitalize_first(' or '.join(names))}, {self._describe_comparison()}"

    def build_effect_column(self, effects: Float64Array, is_logged: BoolArray) -> EffectColumn:
        """Give the fold changes of amounts, and else the differences."""
        rows = np.where(is_logged[:, None], np.exp2(np.where(is_logged[:, None], effects, 0)), effects)
        cells = format_estimates(rows.tolist())
        comparison = (
            self._describe_comparison() if self.is_binary else "of the two classes that differ most in training"
        )
        return _describe_column(cells, is_logged, f"{comparison}, with its 95% interval")

    def build_marker_effects(
        self, effects: Float64Array, is_logged: BoolArray, evidence: Sequence[Evidence]
    ) -> EffectColumn:
        """Of more than two classes, compare the highest with the lowest."""
        if self.is_binary:
            return self.build_effect_column(effects, is_logged)
        keys = np.where(is_logged, "fold_change", "difference")
        cells = [format_rounded(item.statistics[key]) for item, key in zip(evidence, keys, strict=True)]
        return _describe_column(cells, is_logged, "the highest class against the lowest, before any adjustment")

    def build_main_plot(self, evaluation: Evaluation) -> list[Block]:
        """Return the ROC and calibration curves."""
        target = self.target_phrase if self.is_binary else "each class against the rest"
        averaging = ", averaged over the held-out folds" if evaluation.is_cross_validated else ""
        caption = (
            f"Left: the ROC curve for {target}{averaging}; the area under it is the AUC. Right: samples grouped by "
            "their predicted probability; a calibrated model lies on the diagonal."
        )
        figure = create_figure("roc", caption, draw_roc_and_calibration, evaluation, self.group_names)
        return [figure] if "roc" in evaluation.diagnostics else []

    def build_performance_blocks(self, evaluation: Evaluation) -> list[Block]:
        """Return the metrics by class."""
        return [self._build_class_table(evaluation)]

    def build_appendix_blocks(self, evaluation: Evaluation) -> list[Block]:
        """Return the confusion matrix and the pairs of classes; and, for a known class to detect, its cut-offs."""
        averaging = ", averaged over the repeats," if evaluation.repeat_count > 1 else ""
        caption = (
            f"Samples by true and predicted class: their number{averaging} and their proportion of the true class. "
            + self._describe_evaluated_rule(evaluation)
        )
        blocks = [
            create_figure("confusion", caption, draw_confusion, evaluation, self.group_names),
            self._build_pair_table(evaluation),
        ]
        if "cutoffs" not in evaluation.diagnostics or (self.link.is_positive_guessed and not self.is_binary):
            return blocks
        return [*blocks, self._build_cutoff_table(evaluation), *super().build_appendix_blocks(evaluation)]

    def build_calculator_rows(self, scores: list[str]) -> tuple[dict[str, str], list[Row]]:
        """Give each class's probability, and the predicted class."""
        link = self.link
        count = link.output_count
        rows: list[Row] = [list(map(Heading, ("Class", "Score", "Probability", "Weight", "Rank key")))]
        for number, (name, score, prevalence) in enumerate(
            zip(link.class_names, scores, link.prevalence, strict=True), 1
        ):
            key = f"score{number}"
            if link.threshold and name == link.positive_class:
                key = f"IF(probability{number}>={format_number(link.threshold)},1E+300,-1E+300)"
            rows.append(
                [
                    Variable(f"class{number}", constant=name),
                    Variable(f"score{number}", score),
                    Variable(f"probability{number}", f"weight{number}/SUM(weight1:weight{count})"),
                    Variable(
                        f"weight{number}", f"{format_number(prevalence)}*EXP(score{number}-MAX(score1:score{count}))"
                    ),
                    Variable(f"key{number}", key),
                ]
            )
        predicted = f"INDEX(class1:class{count},MATCH(MAX(key1:key{count}),key1:key{count},0))"
        return {"Class by the formula": predicted}, [*rows, [self.describe_rule()]]

    def describe_link(self) -> list[str]:
        """Give the prevalences and the decision rule."""
        if not self.settings.has_target:
            return self.explain_predictions()
        origin = f"That cut-off gave {self.describe_target()} in an inner cross-validation of the whole pipeline."
        return [*self.explain_predictions(), origin]

    def _describe_comparison(self) -> str:
        return f"{self.target_phrase} against {repr(self.group_names[0]) if self.is_binary else 'the other classes'}"

    def _describe_evaluated_rule(self, evaluation: Evaluation) -> str:
        is_refitted = evaluation.is_cross_validated and self.cutoff and not self.settings.threshold
        return self.describe_rule() + " Each fold set its own cut-off in the same way." * bool(is_refitted)

    def _describe_prevalence(self) -> str:
        prevalence = self.settings.prevalence
        return f"a prevalence of {format_exact_percent(prevalence)}" if prevalence else "this cohort's prevalence"

    def _build_class_table(self, evaluation: Evaluation) -> Block:
        suffixes = {self.link.positive_class: ""} if self.is_binary else {name: f":{name}" for name in self.group_names}
        return create_row_table(
            ["Class", *(capitalize_first(self.metrics[metric].label) for metric in CLASS_METRICS)],
            (
                [name, *(evaluation.format_metric(metric + suffix) for metric in CLASS_METRICS)]
                for name, suffix in suffixes.items()
            ),
            f"Each class against the rest. {self._describe_evaluated_rule(evaluation)} A predictive value is the "
            f"proportion of positive or of negative predictions that are correct, at {self._describe_prevalence()}.",
        )

    def _build_pair_table(self, evaluation: Evaluation) -> Block:
        intervals = {
            metric.removeprefix(PAIR_METRIC_PREFIX): interval
            for (model_name, metric), interval in evaluation.estimates.items()
            if model_name == evaluation.model_name and metric.startswith(PAIR_METRIC_PREFIX)
        }
        pairs = sorted(intervals, key=intervals.__getitem__)[:MAX_LISTED_PAIRS]
        columns = {"Classes": pairs, "AUC": [format_interval(*intervals[pair]) for pair in pairs]}
        return create_table(columns, "Pairs of classes, the hardest to separate first.")

    def _build_cutoff_table(self, evaluation: Evaluation) -> Block:
        rows = (
            [
                format_number(row.threshold),
                format_interval(row.sensitivity, row.sensitivity_low, row.sensitivity_high),
                format_interval(row.specificity, row.specificity_low, row.specificity_high),
                format_decimal(row.ppv),
                format_decimal(row.npv),
            ]
            for row in evaluation.diagnostics["cutoffs"].itertuples()
        )
        return create_row_table(
            ["Cut-off", *(capitalize_first(self.metrics[metric].label) for metric in CLASS_METRICS)],
            rows,
            f"'{self.link.positive_class}' is predicted from each cut-off probability on; predictive values are at "
            f"{self._describe_prevalence()}. A cut-off chosen from this table needs new samples to confirm it.",
        )


def _describe_column(cells: list[str], is_logged: BoolArray, comparison: str) -> EffectColumn:
    if is_logged.all():
        return EffectColumn("Fold change", cells, f"The fold change is the ratio of the geometric means, {comparison}.")
    if not is_logged.any():
        return EffectColumn("Difference", cells, f"The difference is that of the means, {comparison}.")
    cells = [
        f"× {cell}" if is_ratio and cell != MISSING_CELL else cell
        for cell, is_ratio in zip(cells, is_logged, strict=True)
    ]
    definition = (
        f"The effect is the ratio of the geometric means (×), or else the difference of the means, {comparison}."
    )
    return EffectColumn("Effect", cells, definition)


SECTIONS = ClassSections
