"""The report on a finished model's predictions for another cohort."""

from collections.abc import Iterator
from typing import Any

from aimarkerfinder import __version__
from aimarkerfinder.report import page_tables
from aimarkerfinder.report.blocks import Block, create_paragraphs, create_table
from aimarkerfinder.report.data import Evaluation, ExternalReportData
from aimarkerfinder.report.labels import FeatureLabels
from aimarkerfinder.report.methods import number_citations
from aimarkerfinder.report.outcomes.base import OutcomeSections
from aimarkerfinder.report.phrases import describe_outcome, format_count, format_percent, format_yes_no
from aimarkerfinder.report.prediction_summary import list_cautions
from aimarkerfinder.report.summary import summarize_left_out
from aimarkerfinder.report.verdict import list_performance_cautions

PREDICTOR_PHRASES = {"formula": "formula", "kan": "KAN", "forest": "random forest", "tree": "decision tree"}
MAX_LISTED_NAMES = 8


def build_external_blocks(data: ExternalReportData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    """Yield the whole report."""
    fitted, evaluation = data.fitted, data.evaluation
    if not fitted.markers:
        yield Block("title", "No markers, so no predictions")
        yield Block("text", "No markers were found in the training cohort, so the model predicts nothing.")
        return
    yield Block("title", "External validation" if evaluation else "Predictions for new samples")
    yield Block("text", _describe_cohort(data))
    if evaluation:
        predictor = PREDICTOR_PHRASES[evaluation.model_name]
        performance = f"On them, the {predictor} reached {sections.describe_performance(evaluation)}"
        yield Block("text", " ".join([performance, "Brackets give 95 % intervals.", *sections.list_decisions()]))
        yield from create_paragraphs(list_performance_cautions(evaluation, sections), "caution")
    cautions = " ".join(list_cautions(fitted, data.sample_ids, data.result))
    yield from create_paragraphs([cautions, *data.log.cautions], "caution")
    yield _build_shift_table(data)
    if evaluation:
        yield Block("heading", "Performance")
        yield page_tables.build_model_table(evaluation, sections)
        yield from sections.build_performance_blocks(evaluation)
        yield from sections.build_decision_blocks(evaluation)
        yield from page_tables.build_sample_size_table(evaluation, sections)
    if data.participants is not None:
        yield Block("heading", "The scored samples")
        yield page_tables.build_participant_table(data.participants, sections.group_names)
    yield Block("heading", "Methods")
    yield from create_paragraphs(number_citations([" ".join(_describe_methods(data, sections, evaluation))]))
    yield Block("heading", "What was read")
    lines = [
        *map(str, data.log.decisions),
        *summarize_left_out(data.log.left_out, max_names=MAX_LISTED_NAMES),
        *summarize_left_out(data.validation.left_out, "Not scored", MAX_LISTED_NAMES),
    ]
    yield Block("text", "\n".join(lines))


def _describe_cohort(data: ExternalReportData) -> str:
    fitted, validation = data.fitted, data.validation
    sentences = [
        f"A model of {format_count(len(fitted.markers), 'marker')}, fitted to {fitted.distribution.sample_count} "
        f"samples, was applied to a table of {format_count(len(data.sample_ids), 'sample')}.",
        *(f"Not scored: {len(names)}, as {reason}." for reason, names in validation.left_out.items()),
    ]
    if not validation.scored:
        sentences.append("No sample with a known outcome could be scored, so nothing here says how well it did.")
    else:
        scored_count = len(validation.scored.folds)
        share = "All were" if scored_count == len(data.sample_ids) else f"The other {scored_count} were"
        sentences.append(f"{share} scored ({describe_outcome(validation.scored.outcome)}).")
    return " ".join(sentences)


def _build_shift_table(data: ExternalReportData) -> Block:
    fitted, shift = data.fitted, data.result.shift
    labels = FeatureLabels(fitted.provenance.feature_labels)
    columns = {
        "No.": [str(number) for number in range(1, len(fitted.markers) + 1)],
        "Marker": [labels.get_full_label(name) for name in fitted.markers],
        "Shift (SD)": [f"{size:+z.1f}" for size in shift.sizes],
        "Shifted": [format_yes_no(is_shifted) for is_shifted in shift.is_significant],
        "Missing here": [format_percent(rate) for rate in shift.missing_rates],
        "Missing in training": [format_percent(rate) for rate in shift.training_missing_rates],
    }
    comparison = "within each class" if shift.is_by_class else "so another mix of outcomes shows as a shift too"
    caption = f"The markers beside the training cohort. The shift compares their means, {comparison}."
    return create_table(columns, caption)


def _describe_methods(
    data: ExternalReportData, sections: OutcomeSections[Any], evaluation: Evaluation | None
) -> Iterator[str]:
    fitted = data.fitted
    yield (
        f"The {PREDICTOR_PHRASES[data.validation.predictor_name]} of a model that had been fitted with the "
        f"AIMarkerFinder suite {fitted.versions['aimarkerfinder']} <paper> was applied with version {__version__}. Its "
        "markers, normalisation, imputed values, scaling and parameters were those of the training cohort; nothing "
        "was refitted."
    )
    if reference_count := int(data.result.is_reference.sum()):
        yield f"Each marker was recentred on {format_count(reference_count, 'reference sample')}, left unscored."
    yield from sections.describe_link()
    if evaluation:
        yield "Samples that the model recognised as those of its training subjects were not scored."
        yield sections.interval_method
