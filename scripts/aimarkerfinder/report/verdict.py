"""The first page's statements: the answer, the key decisions and the cautions."""

from collections.abc import Callable
from dataclasses import dataclass
from textwrap import TextWrapper
from typing import Any

from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.report.data import Evaluation, ReportData
from aimarkerfinder.report.outcomes.base import OutcomeSections
from aimarkerfinder.report.phrases import (
    capitalize_first,
    describe_outcome,
    format_count,
    format_decimal,
    format_interval,
    join_phrases,
)
from aimarkerfinder.report.preprocessing import list_measured_layers, list_normalization_decisions
from aimarkerfinder.report.summary import describe_signal, explain_paper_stop, list_adjustments
from aimarkerfinder.utils.formatting import format_names

# Galaxy's dataset viewer clips longer lines.
TEXT_WIDTH = 76
BASELINE_PHRASES = {
    "lasso": "lasso",
    "forest_all_features": "a forest on all features",
    "best_single_feature": "the best single feature",
    "covariates_only": "batch and covariates alone",
}
MIN_STABLE_FREQUENCY = 0.5
CALIBRATED_SLOPES = (0.8, 1.25)
MAX_NAMED_MARKERS = 3
MAX_DESCRIBED_COLUMNS = 3


@dataclass(frozen=True)
class Verdict:
    """The first page's paragraphs. One that does not apply is empty. They may hold option placeholders."""

    headline: str
    study: str
    performance: str
    comparison: str
    decisions: list[str]
    cautions: list[str]

    @property
    def paragraphs(self) -> list[str]:
        """The paragraphs between the headline and the cautions."""
        texts = (self.study, f"{self.performance} {self.comparison}".strip(), " ".join(self.decisions))
        return [text for text in texts if text]

    def map_texts(self, convert: Callable[[str], str]) -> "Verdict":
        """Return the verdict with `convert` applied to each text."""
        headline, study, performance, comparison = map(
            convert, (self.headline, self.study, self.performance, self.comparison)
        )
        return Verdict(
            headline, study, performance, comparison, [*map(convert, self.decisions)], [*map(convert, self.cautions)]
        )


def build_verdict(data: ReportData, sections: OutcomeSections[Any]) -> Verdict:
    """Word the results in `data`."""
    evaluation = data.evaluation if data.fitted.markers else None
    decisions = [
        *map(str, data.description.log.key_decisions if data.description else []),
        *list_normalization_decisions(data.training_set),
        *(sections.list_decisions() if data.fitted.markers else []),
    ]
    confirmations, warnings = _describe_column_adjustments(data)
    return Verdict(
        headline=_format_headline(data),
        study=_describe_study(data),
        performance=_describe_performance(data, sections),
        comparison=" ".join([*_compare_baselines(evaluation, sections), *_compare_layers(data)]) if evaluation else "",
        decisions=[*map(_end_sentence, decisions), *confirmations],
        cautions=[*warnings, *_list_cautions(data, sections)],
    )


def format_verdict_text(verdict: Verdict, data: ReportData) -> str:
    """Return the content of verdict.txt."""
    labels = [data.labels.get_full_label(name) for name in data.fitted.markers]
    markers = [f"Markers: {format_names(labels, len(labels))}"] if labels else []
    wrapper = TextWrapper(TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join(map(wrapper.fill, [verdict.headline, *markers, *verdict.paragraphs, *verdict.cautions])) + "\n"


def list_performance_cautions(evaluation: Evaluation, sections: OutcomeSections[Any]) -> list[str]:
    """Return the cautions about a model that may not beat chance, or that is miscalibrated."""
    primary, slope = evaluation.get_estimate(sections.primary_metric), evaluation.get_estimate("calibration_slope")
    # A few extreme values can dominate a skewed outcome's R², so its log scale decides.
    primary = evaluation.get_estimate("r2_log") or primary
    # The limit is judged as it is printed.
    if primary and round(primary.low, 2) <= sections.chance_value:
        return [
            f"The interval of the {sections.primary_label} reaches down to {sections.chance_value:g}: these samples "
            "don't show that the model beats chance."
        ]
    if slope and (slope.high < CALIBRATED_SLOPES[0] or slope.low > CALIBRATED_SLOPES[1]):
        fault = "too extreme" if slope.value < 1 else "too moderate"
        return [f"The predictions are {fault}: the calibration slope is {format_interval(*slope)}, and should be 1."]
    return []


def _end_sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def _format_headline(data: ReportData) -> str:
    count = len(data.fitted.markers)
    if not data.fitted.panel:
        return f"A model on your {format_count(count, 'feature')}"
    included_count = len(data.training_set.included_features)
    if not (selected_count := count - included_count):
        return f"No marker adds to your {format_count(count, 'feature')}" if count else "No markers were found"
    suffix = f", beside your {format_count(included_count, 'feature')}" if included_count else ""
    return f"{format_count(selected_count, 'marker')} {'was' if selected_count == 1 else 'were'} selected{suffix}"


def _describe_study(data: ReportData) -> str:
    dataset, fitted = data.training_set.dataset, data.fitted
    sample_count, subject_count = len(dataset.sample_ids), dataset.structure.subject_count
    subjects = f" from {subject_count} subjects" if subject_count < sample_count else ""
    layers = list_measured_layers(data.training_set)
    features = format_count(sum(len(layer.feature_ids) for layer in layers), "usable feature")
    sentences = [
        f"The study has {sample_count} samples ({describe_outcome(dataset.get_outcome())}){subjects}, and "
        f"{features}{f' in {len(layers)} layers' if len(layers) > 1 else ''}."
    ]
    if not fitted.panel:
        return f"{sentences[0]} The model's features are your own list, so they were not selected here."
    included = [data.labels.get_short_label(name) for name in data.training_set.included_features]
    sentences.append(describe_signal(fitted.panel, fitted.model.outcome_kind, included))
    if adjustments := list_adjustments(data.training_set):
        sentences.append(f"The test adjusts for {join_phrases(adjustments)}.")
    if len(fitted.markers) > len(included):
        sentences.append(_describe_tiers(data))
    return " ".join(sentences)


def _describe_tiers(data: ReportData) -> str:
    marker_count = len(data.fitted.markers)
    confirmed_count = sum(map(data.marker_table.is_confirmed, data.fitted.markers))
    if marker_count == 1:
        negation = "" if confirmed_count else " not"
        return f"The marker is{negation} confirmed: it is{negation} significant on its own."
    if not confirmed_count:
        return "No marker is confirmed, that is significant on its own; they only support the prediction together."
    if confirmed_count == marker_count:
        return "All markers are confirmed: each is significant on its own."
    return (
        f"{confirmed_count} of the markers {'is' if confirmed_count == 1 else 'are'} confirmed, that is significant "
        f"alone; the {'other only supports' if marker_count - confirmed_count == 1 else 'others only support'} the "
        "prediction."
    )


def _describe_performance(data: ReportData, sections: OutcomeSections[Any]) -> str:
    if not data.fitted.markers:
        return " ".join(explain_paper_stop(data.marker_table.panel)) or (
            "So there is no panel and no formula. That does not prove that there is no association: a weak marker "
            "needs more subjects to stand out among this many features. The candidates below are the top of a ranking "
            "that noise alone could give."
        )
    if not (data.evaluation and data.results):
        return "The model was not validated, so nothing here says how well it will do on new samples."
    design = "On samples that were held out from every step"
    if data.holds_out_batches:
        design = (
            f"On whole batches (sites) that were held out from every step, each of {data.results.fold_count} in turn"
        )
    text = (
        f"{design}, the formula reached {sections.describe_performance(data.evaluation)} Brackets give 95 % intervals."
    )
    if test := data.evaluation.get_estimate("permutation_p"):
        text += f" A permutation test of the whole pipeline gave p = {test.value:.3g}."
    return text


def _compare_baselines(evaluation: Evaluation, sections: OutcomeSections[Any]) -> list[str]:
    values, equals = [], []
    for name, phrase in BASELINE_PHRASES.items():
        if interval := evaluation.get_estimate(sections.primary_metric, name):
            values.append(f"{phrase} {format_decimal(interval.value)}")
        difference = evaluation.get_estimate(f"{sections.primary_metric}_difference", name)
        if difference and difference.low <= 0 <= difference.high:
            equals.append(phrase)
    if not values:
        return []
    sentences = [f"The {sections.primary_label} of other methods on the same folds: {'; '.join(values)}."]
    if equals:
        subject = "each" if len(equals) == len(values) > 1 else join_phrases(equals)
        sentences.append(f"Within the uncertainty, {subject} may be as good as the formula.")
    return sentences


def _compare_layers(data: ReportData) -> list[str]:
    if not data.results or data.results.layers.empty:
        return []
    layers = data.results.layers
    best = layers[layers.is_best].iloc[0]
    gaining = [f"'{name}'" for name in layers.layer[layers.gain_low > 0]]
    gain = f"adding {' or '.join(gaining)} improves on it" if gaining else "no other layer is shown to add to it"
    return [f"The best layer alone is '{best.layer}' ({format_decimal(best.value)}); {gain}."]


def _describe_column_adjustments(data: ReportData) -> tuple[list[str], list[str]]:
    """Return a sentence on the columns whose adjustment changes nothing, and a caution for each of the others."""
    harmless, cautions = [], []
    for item in data.column_adjustments:
        if item.is_inseparable:
            finding = "so closely that their effects can't be told apart"
        elif not item.has_signal:
            finding = f"and the signal does not survive adjusting for it (p = {item.signal_p_value:.2f})"
        elif item.lost_markers:
            labels = map(data.labels.get_short_label, item.lost_markers)
            finding = f"and adjusting for it leaves the signal, but not {format_names(labels, MAX_NAMED_MARKERS)}"
        else:
            harmless.append(item.column)
            continue
        cautions.append(f"'{item.column}' is associated with the outcome, {finding}.")
    if len(cautions) > MAX_DESCRIBED_COLUMNS:
        cautions[MAX_DESCRIBED_COLUMNS:] = ["The section on the samples has more such columns."]
    if cautions:
        cautions = [f"{' '.join(cautions)} Name a confounder in {mark_option('covariates')} to select beyond it."]
    if not harmless:
        return [], cautions
    verb, pronoun = ("is", "it") if len(harmless) == 1 else ("are", "each")
    return [
        f"{format_names(harmless)} {verb} associated with the outcome, but the signal survives adjusting for "
        f"{pronoun}, and no marker loses its significance."
    ], cautions


def _list_cautions(data: ReportData, sections: OutcomeSections[Any]) -> list[str]:
    fitted, cautions = data.fitted, []
    if shortage := sections.describe_small_size(data.training_set.dataset):
        cautions.append(f"{shortage} Any result is tentative, and needs a larger study.")
    has_selected = len(fitted.markers) > len(data.training_set.included_features)
    if has_selected and fitted.panel and fitted.panel.verdict == "no signal":
        cautions.append("The signal test was not passed, so the selected markers may be chance.")
    if data.evaluation and data.results and fitted.markers:
        cautions += list_performance_cautions(data.evaluation, sections)
        metric = f"{sections.primary_metric}_difference"
        differences = {phrase: data.evaluation.get_estimate(metric, name) for name, phrase in BASELINE_PHRASES.items()}
        if better := [phrase for phrase, difference in differences.items() if difference and difference.low > 0]:
            cautions.append(f"{capitalize_first(join_phrases(better))} did better than the formula, beyond chance.")
        frequencies = data.marker_table.frequencies
        unstable = [
            data.labels.get_short_label(name)
            for name in fitted.markers
            if frequencies.get(name, 0) < MIN_STABLE_FREQUENCY
        ]
        if unstable and fitted.panel:
            cautions.append(
                "The panel is unstable: fewer than half of the folds chose "
                f"{format_names(unstable, MAX_NAMED_MARKERS)}. Another cohort would likely give other markers."
            )
        notes = data.results.batches.dropna(subset="note").drop_duplicates("batch")
        if remarks := [f"'{row.batch}' has {row.note}" for row in notes.itertuples() if row.note]:
            cautions.append(f"Of the batches, {join_phrases(remarks)}.")
    return cautions + (data.description.log.cautions if data.description else [])
