"""The report's sections for survival."""

import numpy as np

from aimarkerfinder.models.links import MAX_LOG_SCALE_SCORE, Prediction
from aimarkerfinder.outcome_types.survival.link import RISK_GROUP_NAMES, SurvivalLink
from aimarkerfinder.outcome_types.survival.plots import draw_survival
from aimarkerfinder.outcome_types.survival.wording import SurvivalWording
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.report.blocks import Block, create_figure, create_row_table
from aimarkerfinder.report.calculator import Heading, Row, Variable
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.phrases import (
    MISSING_CELL,
    describe_p_value,
    format_decimal,
    format_estimates,
    format_interval,
    join_phrases,
)
from aimarkerfinder.report.plots.groups import SampleGroups
from aimarkerfinder.report.plots.models import LeafLabel
from aimarkerfinder.report.sections import EffectColumn, OutcomeSections
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import format_number

SIGNIFICANCE = 0.05


class SurvivalSections(SurvivalWording, OutcomeSections[SurvivalLink]):
    """Concordance, hazard ratios, Kaplan-Meier curves by risk group, and calibration at the horizon."""

    model_metrics = ("auc_at_horizon", "brier")
    metric_definitions = (
        "Concordance is the proportion of comparable pairs in which the higher risk has the earlier event. The AUC is "
        "the same for an event by the horizon against none. The Brier score is the squared error of the probabilities."
    )
    values_caption = "against the time of its event or censoring."
    ratio_name = "Hazard ratio"
    assumption_name = "proportional hazards"
    prediction_noun = "Risk score"
    effect_method = "a Cox regression on its standardised values (Efron's method for ties, and a stratum per batch)"
    regression_name = "Cox regression"
    tree_name = "a regression tree (both on the martingale residuals)"
    pooling_method = (
        "The concordance and the AUC at the horizon were averaged over the folds; the rest pools all predictions."
    )
    interval_method = (
        "The AUC, the Brier score and the net benefit use inverse probability of censoring weights. The 95% intervals "
        "take the subject as the unit."
    )

    @property
    def output_names(self) -> list[str]:
        """The one score."""
        return ["Risk score"]

    @property
    def time_label(self) -> str:
        """The label of a time axis."""
        unit = self.fitted.provenance.time_unit
        return f"Time ({unit})" if unit else "Time"

    @property
    def target_phrase(self) -> str:
        """The event by the horizon."""
        return f"the event by {self.horizon_text}"

    def group_samples(self, outcome: SurvivalOutcome) -> SampleGroups:
        """Group into censored samples and events."""
        return SampleGroups(["Censored", "Event"], outcome.events.astype(np.int64), outcome.times, self.time_label)

    def describe_leaf(self, prediction: Prediction) -> LeafLabel:
        """Give the risk score."""
        return LeafLabel(f"risk score {format_decimal(prediction.values[0, 0])}")

    def get_effect_label(self, is_logged: BoolArray) -> str:
        """Name the log hazard ratio."""
        return "Log hazard ratio per SD"

    def build_effect_column(self, effects: Float64Array, is_logged: BoolArray) -> EffectColumn:
        """Give hazard ratios."""
        cells = format_estimates(np.exp(effects.clip(max=MAX_LOG_SCALE_SCORE)).tolist())
        feature = "logged feature" if is_logged.all() else "feature"
        definition = f"The hazard ratio is per SD of the {feature}, without the other markers, with its 95% interval."
        return EffectColumn("Hazard ratio", cells, definition)

    def build_main_plot(self, evaluation: Evaluation) -> list[Block]:
        """Return the Kaplan-Meier and calibration curves."""
        caption = (
            f"Left: survival by {'held-out ' * evaluation.is_cross_validated}risk group (the training samples' "
            "tertiles), with 95% intervals. Right: samples grouped by their predicted probability of "
            f"{self.target_phrase}; a calibrated model lies on the diagonal."
        )
        arguments = evaluation, self.link.horizon, self.horizon_text, self.time_label
        return [create_figure("roc", caption, draw_survival, *arguments)]

    def build_performance_blocks(self, evaluation: Evaluation) -> list[Block]:
        """Return the risk groups, with the log-rank test and the test of proportional hazards."""
        diagnostics, rows = evaluation.diagnostics, []
        for index, group in enumerate(diagnostics["risk_groups"].itertuples()):
            curve = diagnostics["kaplan_meier"][diagnostics["kaplan_meier"].group == group.group]
            step, is_followed = curve[curve.time <= self.link.horizon].iloc[-1], curve.time.max() >= self.link.horizon
            survival = (
                format_interval(step.survival, step.low, step.high)
                if is_followed or not step.survival
                else MISSING_CELL
            )
            ratio = format_interval(group.hazard_ratio, group.low, group.high, is_unbounded=True) if index else "1"
            rows.append([group.group.capitalize(), f"{group.subjects:,.0f}", f"{group.events:,.0f}", survival, ratio])
        p_values = dict(diagnostics["tests"].to_numpy()) if "tests" in diagnostics else {}
        sentences = ["The risk groups, with 95% intervals."]
        if "log_rank" in p_values:
            sentences.append(f"Log-rank test: {describe_p_value(p_values['log_rank'])}.")
            sentences += [
                "It and the intervals are approximate, as folds share training samples."
            ] * evaluation.is_cross_validated
        if (p_value := p_values.get("proportional_hazards")) is not None:
            finding = (
                "changes with time, so it is an average"
                if p_value <= SIGNIFICANCE
                else "shows no clear change with time"
            )
            sentences.append(
                f"Proportional hazards: the risk score's hazard ratio {finding} ({describe_p_value(p_value)})."
            )
        header = ["Risk group", "Subjects", "Events", f"Without the event at {self.horizon_text}", "Hazard ratio"]
        return [create_row_table(header, rows, " ".join(sentences))]

    def build_calculator_rows(self, scores: list[str]) -> tuple[dict[str, str], list[Row]]:
        """Give the risk score, the risk group and the survival probability."""
        link = self.link
        group_number = "+".join(["1", *(f"IF(risk_score>{format_number(limit)},1,0)" for limit in link.risk_cutoffs)])
        results = {
            "Risk score by the formula": "risk_score",
            "Risk group": f"INDEX(group1:group{len(RISK_GROUP_NAMES)},{group_number})",
            f"Probability of no event until {format_number(link.horizon)}": link.format_survival_probability(),
        }
        groups: Row = [Variable(f"group{number}", constant=name) for number, name in enumerate(RISK_GROUP_NAMES, 1)]
        return results, [[Heading("Risk score"), Variable("risk_score", scores[0])], [Heading("Risk groups"), *groups]]

    def describe_link(self) -> list[str]:
        """Give the baseline hazard and the risk groups."""
        return [
            f"Survival probabilities at {self.horizon_text} came from Breslow's baseline hazard, and the "
            f"{join_phrases(RISK_GROUP_NAMES)} risk groups from the tertiles of the training samples' scores."
        ]


SECTIONS = SurvivalSections
