"""The findings that should change a decision. Their texts may hold option placeholders."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.pipeline.dilution import check_dilution
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.phrases import capitalize_first, format_interval, join_phrases
from aimarkerfinder.report.wording import OutcomeWording
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.validation.tables import WITHIN_BATCHES_SUFFIX

BASELINE_PHRASES = {
    "lasso": "lasso",
    "forest_all_features": "a forest on all features",
    "best_single_feature": "the best single feature",
    "covariates_only": "batch and covariates alone",
    "best_single_marker": "the best single marker",
    "included_only": "the included variables alone",
}
CALIBRATED_SLOPES = (0.8, 1.25)
MAX_NAMED_MARKERS = 3


class Caution(NamedTuple):
    """A `text` of one or two sentences, on a `topic` that programs can test for."""

    topic: str
    text: str


def list_cautions(data: ResultData) -> list[Caution]:
    """Return the cautions of the analysis, the readers and the solvers."""
    fitted, cautions = data.fitted, list(_iter_confounding_cautions(data))
    cautions += _iter_dilution_cautions(data)
    if shortage := data.wording.describe_small_size(data.training_set.dataset):
        cautions.append(Caution("sample size", f"{shortage} Any result is tentative, and needs a larger study."))
    has_selected = len(fitted.markers) > len(data.training_set.included_features)
    if has_selected and fitted.panel and fitted.panel.verdict == "no signal":
        cautions.append(Caution("signal", "The signal test was not passed, so the selected markers may be chance."))
    if data.evaluation and fitted.markers:
        cautions += iter_performance_cautions(data.evaluation, data.wording)
    solver_texts = [*fitted.model.cautions, *(data.results.validation.cautions if data.results else ())]
    cautions += [Caution("study", text) for text in data.log.cautions]
    return cautions + [Caution("solver", text) for text in dict.fromkeys(solver_texts)]


def get_comparison_metric(evaluation: Evaluation, wording: OutcomeWording[Any]) -> str:
    """Return the metric by which models are compared: within the batches, if the outcome differs between them."""
    stratified = wording.primary_metric + WITHIN_BATCHES_SUFFIX
    return stratified if evaluation.get_estimate(stratified) else wording.primary_metric


def iter_performance_cautions(evaluation: Evaluation, wording: OutcomeWording[Any]) -> Iterator[Caution]:
    """Yield the cautions about a model that may not beat chance, is miscalibrated, or is beaten by a baseline."""
    metric, slope = get_comparison_metric(evaluation, wording), evaluation.get_estimate("calibration_slope")
    primary = wording.get_decisive_estimate(evaluation, metric)
    # Limits are judged as they are printed.
    if primary and round(primary.low, 2) <= wording.chance_value:
        scope = " at a new site" if evaluation.holds_out_batches else ""
        scope = " within batches" if metric != wording.primary_metric else scope
        yield Caution(
            "chance",
            f"These samples don't show that the model beats chance{scope}: the interval of the {wording.primary_label} "
            f"includes {wording.chance_value:g} or less.",
        )
    elif slope and (slope.high < CALIBRATED_SLOPES[0] or slope.low > CALIBRATED_SLOPES[1]):
        yield Caution(
            "calibration",
            f"The predictions are too {'extreme' if slope.value < 1 else 'moderate'}: the calibration slope is "
            f"{format_interval(*slope)}, and should be 1.",
        )
    differences = {name: evaluation.get_estimate(f"{metric}_difference", name) for name in BASELINE_PHRASES}
    if better := [BASELINE_PHRASES[name] for name, item in differences.items() if item and round(item.low, 2) > 0]:
        yield Caution("baseline", f"{capitalize_first(join_phrases(better))} predicted clearly better than this model.")


def _iter_dilution_cautions(data: ResultData) -> Iterator[Caution]:
    """Yield a caution for each layer whose markers don't all hold after normalization."""
    for check in check_dilution(data.training_set, data.fitted.markers):
        if check.dependent_markers:
            dependent, robust = (
                format_names(map(data.labels.get_short_label, names), len(names))
                for names in (check.dependent_markers, check.robust_markers)
            )
            yield Caution(
                "dilution",
                f"A common factor, such as dilution, explains {check.explained_variance:.0%} of a typical feature's "
                f"variance. Not significant after normalising (PQN): {dependent}. Significant both ways: "
                f"{robust or 'none'}. If the samples differ in dilution, set {mark_option('normalise')} to 'pqn'.",
            )


def _iter_confounding_cautions(data: ResultData) -> Iterator[Caution]:
    """Yield one caution on the unused columns that may explain the signal, or a confirmed marker."""
    inseparable, explaining, lost_markers = [], [], dict[str, list[str]]()
    for item in data.column_adjustments:
        if item.is_inseparable:
            inseparable.append(item.column)
        elif not item.has_signal:
            explaining.append(item.column)
        elif confirmed := list(filter(data.marker_table.is_confirmed, item.lost_markers)):
            lost_markers[item.column] = confirmed
    sentences = []
    if inseparable:
        sentences.append(f"The outcome's effect can't be told apart from that of {format_names(inseparable, 3)}.")
    if explaining:
        sentences.append(f"The signal does not survive adjusting for {format_names(explaining, 3)}.")
    if lost_markers:
        labels = dict.fromkeys(data.labels.get_short_label(name) for names in lost_markers.values() for name in names)
        sentences.append(
            f"After adjusting for {format_names(lost_markers, 3)}, the signal remains, but "
            f"{format_names(labels, MAX_NAMED_MARKERS)} {'is' if len(labels) == 1 else 'are'} no longer significant."
        )
    if sentences:
        remedy = f" If that is a confounder, name it in {mark_option('covariates')}." * bool(explaining or lost_markers)
        yield Caution("confounding", " ".join(sentences) + remedy)
