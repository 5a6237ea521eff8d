"""The first page's answer, within a fixed number of words."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from textwrap import TextWrapper
from typing import Any, NamedTuple

from aimarkerfinder.data.decisions import Decision
from aimarkerfinder.exceptions import render_options
from aimarkerfinder.report.cautions import BASELINE_PHRASES, get_comparison_metric, list_cautions
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.phrases import capitalize_first, format_count, format_decimal, join_phrases
from aimarkerfinder.report.preprocessing import count_layer_features
from aimarkerfinder.report.summary import describe_signal, explain_paper_stop, list_adjustments
from aimarkerfinder.report.wording import OutcomeWording, describe_outcome, get_metric_styles
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.validation.results import LAYER_PREFIX
from aimarkerfinder.validation.tables import ValidationResults

MAX_WORD_COUNT = 120
# Galaxy's dataset viewer clips longer lines.
TEXT_WIDTH = 76
FILTER_TOPIC = "feature filter"


class Priority(IntEnum):
    """The order in which statements get the verdict's words."""

    REQUIRED, ESSENTIAL, HIGH, LOW = range(4)


class Statement(NamedTuple):
    """A sentence with its priority."""

    text: str
    priority: Priority = Priority.ESSENTIAL


@dataclass(frozen=True)
class Verdict:
    """`headline` and `paragraphs` have at most `MAX_WORD_COUNT` words; `notes` are the statements that follow them.

    The texts may hold option placeholders.
    """

    headline: str
    paragraphs: list[str]
    cautions: list[str]
    notes: list[str]


def build_verdict(data: ResultData) -> Verdict:
    """Word the results in `data`."""
    headline = _format_headline(data)
    paragraphs = [list(describe(data)) for describe in (_describe_study, _describe_performance, _describe_decisions)]
    statements = [statement for paragraph in paragraphs for statement in paragraph if statement.text]
    word_count, shown = len(headline.split()), set()
    for statement in sorted(statements, key=lambda statement: statement.priority):
        if word_count + len(statement.text.split()) <= MAX_WORD_COUNT:
            word_count += len(statement.text.split())
            shown.add(statement)
    texts = (" ".join(statement.text for statement in paragraph if statement in shown) for paragraph in paragraphs)
    notes = [statement.text for statement in statements if statement not in shown]
    return Verdict(headline, list(filter(None, texts)), [caution.text for caution in list_cautions(data)], notes)


def format_verdict_text(verdict: Verdict, data: ResultData) -> str:
    """Return the content of verdict.txt."""
    labels = [data.labels.get_full_label(name) for name in data.fitted.markers]
    markers = [f"Markers: {format_names(labels, len(labels))}"] if labels else []
    cautions = (f"Caution: {text}" for text in verdict.cautions)
    wrapper = TextWrapper(TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return (
        "\n\n".join(
            wrapper.fill(render_options(text)) for text in [verdict.headline, *verdict.paragraphs, *cautions, *markers]
        )
        + "\n"
    )


def describe_left_out(left_out: dict[str, list[str]], prefix: str = "Left out") -> str:
    """Count the samples in `left_out` for each reason, which is a plural noun phrase."""
    counts = (
        f"{len(names):,} {reason if len(names) > 1 else reason.replace('samples', 'sample', 1)}"
        for reason, names in left_out.items()
    )
    return f"{prefix}: {'; '.join(counts)}." if left_out else ""


def describe_decision(decision: Decision) -> str:
    """Return `decision` as a sentence, without its evidence."""
    suffix = "" if decision.is_certain else " (a guess)"
    return f"{capitalize_first(decision.topic)}: {decision.value.removesuffix('.')}{suffix}."


def compare_baselines(evaluation: Evaluation, wording: OutcomeWording[Any]) -> str:
    """Return how the best baseline compares with the evaluated model, by `get_comparison_metric`."""
    metric = get_comparison_metric(evaluation, wording)
    differences = {
        name: item for name in BASELINE_PHRASES if (item := evaluation.get_estimate(f"{metric}_difference", name))
    }
    if not differences:
        return ""
    name = max(differences, key=lambda name: differences[name].value)
    value = format_decimal(evaluation.estimates[name, metric].value)
    subject = f"The best alternative, {BASELINE_PHRASES[name]}," if len(differences) > 1 else BASELINE_PHRASES[name]
    value += " within batches" * (metric != wording.primary_metric)
    return f"{capitalize_first(subject)} reached {value}, {_judge_difference(evaluation, metric, name)}."


def _judge_difference(evaluation: Evaluation, metric: str, model_name: str) -> str:
    """Word the paired difference of `model_name` to the evaluated model, by its limits as they are printed."""
    difference = evaluation.estimates[model_name, f"{metric}_difference"]
    if round(difference.low, 2) > 0:
        return "which is better"
    return "which is worse" if round(difference.high, 2) < 0 else "not clearly different"


def _format_headline(data: ResultData) -> str:
    count = len(data.fitted.markers)
    if not data.fitted.panel:
        return f"A model on your {format_count(count, 'feature')}"
    included_count = len(data.training_set.included_features)
    if not (selected_count := count - included_count):
        return f"No marker adds to your {format_count(count, 'feature')}" if count else "No markers were found"
    suffix = f", beside {format_count(included_count, 'included variable')}" if included_count else ""
    return f"{format_count(selected_count, 'marker')} {'was' if selected_count == 1 else 'were'} selected{suffix}"


def _describe_study(data: ResultData) -> Iterator[Statement]:
    training_set, fitted = data.training_set, data.fitted
    counts = count_layer_features(training_set)
    dataset, layer_count = training_set.dataset, len(counts)
    sample_count, subject_count = len(dataset.sample_ids), dataset.structure.subject_count
    subjects = f" from {subject_count:,} subjects" if subject_count < sample_count else ""
    yield Statement(
        f"The study has {sample_count:,} samples ({describe_outcome(dataset.get_outcome())}){subjects} and "
        f"{format_count(sum(counts.values()), 'usable feature')}"
        f"{f' in {layer_count} layers' if layer_count > 1 else ''}."
    )
    if not fitted.panel:
        yield Statement("The model's features are your own list.")
        return
    included = [data.labels.get_short_label(name) for name in training_set.included_features]
    yield Statement(describe_signal(fitted.panel, fitted.model.outcome_kind, included, list_adjustments(training_set)))
    if harmless := [item.column for item in data.column_adjustments if item.has_signal]:
        yield Statement(f"The signal survives adjusting for {format_names(harmless, 4)}.", Priority.HIGH)
    if selected := [name for name in fitted.markers if name not in training_set.included_features]:
        count = sum(map(data.marker_table.is_confirmed, selected))
        subject = {0: "No marker is", len(selected): "Each marker is", 1: "One marker is"}.get(
            count, f"{count} markers are"
        )
        yield Statement(f"{subject} confirmed (significant alone).", Priority.HIGH)


def _describe_decisions(data: ResultData) -> Iterator[Statement]:
    """Yield the samples that were left out, and the decisions that change the result."""
    yield Statement(describe_left_out(data.log.left_out_samples), Priority.REQUIRED)
    for decision in [*data.log.key_decisions, *data.embodied_decisions]:
        priority = Priority.REQUIRED if decision.topic == FILTER_TOPIC else Priority.LOW
        yield Statement(describe_decision(decision), priority if decision.is_certain else Priority.HIGH)


def _describe_performance(data: ResultData) -> Iterator[Statement]:
    evaluation, wording = data.evaluation, data.wording
    if not data.fitted.markers:
        yield Statement(
            " ".join(explain_paper_stop(data.marker_table.panel))
            or "So there is no formula. A weak marker may still exist, but would need more subjects to stand out among "
            "this many features. Noise alone could give the candidates below."
        )
        return
    if not evaluation:
        yield Statement("The model was not validated, so nothing here says how well it will do on new samples.")
        return
    unit = "sites" if evaluation.holds_out_batches else "samples"
    yield Statement(
        f"On held-out {unit}, the formula reached {wording.describe_primary(evaluation)}.", Priority.REQUIRED
    )
    yield Statement(_describe_batch_ranges(evaluation, wording), Priority.REQUIRED)
    yield Statement(wording.describe_performance(evaluation), Priority.HIGH)
    metric = get_comparison_metric(evaluation, wording)
    if metric != wording.primary_metric:
        value = format_decimal(evaluation.estimates[evaluation.model_name, metric].value)
        yield Statement(f"The outcome differs by batch; within batches the {wording.primary_label} was {value}.")
    yield Statement(compare_baselines(evaluation, wording), Priority.HIGH)
    yield Statement(_compare_layers(evaluation, metric))
    if test := evaluation.get_estimate("permutation_p"):
        yield Statement(f"A permutation test of the whole pipeline gave p = {test.value:.3g}.", Priority.HIGH)


def _describe_batch_ranges(evaluation: Evaluation, wording: OutcomeWording[Any]) -> str:
    ranges = [
        f"{get_metric_styles()[metric].label} from {format_decimal(min(values))} to {format_decimal(max(values))}"
        for metric in wording.batch_metrics
        if (values := evaluation.list_batch_values(metric)) and not get_metric_styles()[metric].has_units
    ]
    return f"The sites ranged in {join_phrases(ranges)}." if ranges else ""


def _compare_layers(evaluation: Evaluation, metric: str) -> str:
    """Compare the formula with the best layer alone, as the table of layers does."""
    differences = {
        name: difference.value
        for name in evaluation.model_names
        if name.startswith(LAYER_PREFIX) and (difference := evaluation.get_estimate(f"{metric}_difference", name))
    }
    if not differences:
        return ""
    name = max(differences, key=differences.__getitem__)
    is_incomplete = (
        isinstance(source := evaluation.source, ValidationResults)
        and name.removeprefix(LAYER_PREFIX) in source.layer_masks
    )
    return (
        f"The best layer alone, '{name.removeprefix(LAYER_PREFIX)}', reached "
        f"{format_decimal(evaluation.estimates[name, metric].value)}{' on its own samples' * is_incomplete}, "
        f"{_judge_difference(evaluation, metric, name)}."
    )
