"""The report on a finished model's predictions for another cohort."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from aimarkerfinder import __version__
from aimarkerfinder.report import page_tables
from aimarkerfinder.report.blocks import Block, Document, assemble_document, create_paragraphs, create_table
from aimarkerfinder.report.cautions import iter_performance_cautions
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.external_data import ExternalReportData
from aimarkerfinder.report.labels import FeatureLabels
from aimarkerfinder.report.methods import number_citations
from aimarkerfinder.report.phrases import MISSING_CELL, format_count, format_percent, format_yes_no
from aimarkerfinder.report.prediction_summary import list_cautions
from aimarkerfinder.report.sections import OutcomeSections
from aimarkerfinder.report.summary import summarize_left_out
from aimarkerfinder.report.verdict import compare_baselines, describe_left_out
from aimarkerfinder.report.wording import describe_outcome

PREDICTOR_PHRASES = {"formula": "formula", "kan": "KAN", "forest": "random forest", "tree": "decision tree"}
MAX_LISTED_NAMES = 8


def build_external_document(data: ExternalReportData, sections: OutcomeSections[Any]) -> Document:
    """Return the whole report."""
    if not data.fitted.markers:
        text = "No markers were found in the training cohort, so the model predicts nothing."
        return assemble_document([Block("title", "No markers, so no predictions"), Block("text", text)], [], [])
    evaluation, main = data.evaluation, []
    lines = [
        *map(str, data.log.decisions),
        *summarize_left_out(data.log.left_out, max_names=MAX_LISTED_NAMES),
        *summarize_left_out(data.validation.left_out, "Not scored", MAX_LISTED_NAMES),
    ]
    appendix = [
        Block("heading", "Methods"),
        *create_paragraphs(number_citations([" ".join(_describe_methods(data, sections, evaluation))]), "note"),
        Block("heading", "What was read"),
        Block("note", "\n".join(lines)),
    ]
    if evaluation:
        main = [
            Block("heading", "Performance"),
            page_tables.build_model_table(evaluation, sections, evaluation.model_names),
        ]
        if (reference := data.fitted.reference) and reference.baselines:
            best = f" The best single marker there was '{_create_labels(data).get_short_label(reference.best_marker)}'."
            main.append(
                Block(
                    "note",
                    "The simpler models were fitted in the training cohort too."
                    + best * ("best_single_marker" in reference.baselines),
                )
            )
        main += [*sections.build_performance_blocks(evaluation), Block("heading", "The scored samples")]
        main += [
            *([_build_shift_table(data)] if reference else []),
            page_tables.build_participant_table(data.participants),
        ]
        details = [
            *sections.build_appendix_blocks(evaluation),
            *page_tables.build_sample_size_table(evaluation, sections),
        ]
        appendix += [Block("heading", "More on the performance"), *details] if details else []
    return assemble_document(_build_first_page(data, sections), main, appendix)


def _build_first_page(data: ExternalReportData, sections: OutcomeSections[Any]) -> Iterator[Block]:
    fitted, evaluation = data.fitted, data.evaluation
    yield Block("title", "External validation" if evaluation else "Predictions for new samples")
    yield Block("text", _describe_cohort(data))
    if evaluation:
        sentences = [
            f"On them, the {PREDICTOR_PHRASES[evaluation.model_name]} reached {sections.describe_primary(evaluation)}.",
            sections.describe_performance(evaluation),
            compare_baselines(evaluation, sections),
        ]
        yield Block("text", " ".join(filter(None, sentences)))
        yield from create_paragraphs((item.text for item in iter_performance_cautions(evaluation, sections)), "caution")
    cautions = " ".join(list_cautions(fitted, data.dataset.sample_ids, data.result))
    yield from create_paragraphs([cautions, *data.log.cautions], "caution")
    yield _build_effect_table(data, sections) if evaluation and fitted.reference else _build_shift_table(data)
    yield from sections.build_main_plot(evaluation) if evaluation else []


def _describe_cohort(data: ExternalReportData) -> str:
    fitted, validation = data.fitted, data.validation
    samples = format_count(len(data.dataset.sample_ids), "sample")
    covariates = f" and {format_count(len(fitted.covariate_levels), 'covariate')}" if fitted.covariate_levels else ""
    sentences = [
        f"A model of {format_count(len(fitted.measured_markers), 'marker')}{covariates}, fitted to "
        f"{fitted.distribution.sample_count:,} samples, was applied to {samples}.",
        describe_left_out(data.log.left_out_samples),
        describe_left_out(validation.left_out, "Not scored"),
    ]
    if not validation.scored:
        sentences.append("No sample with a known outcome could be scored, so nothing here says how well it did.")
    else:
        subject = f"The other {len(validation.scored.folds):,} were" if validation.left_out else "All were"
        sentences.append(f"{subject} scored ({describe_outcome(validation.scored.outcome)}).")
    return " ".join(filter(None, sentences))


def _create_labels(data: ExternalReportData) -> FeatureLabels:
    return FeatureLabels(data.fitted.provenance.feature_labels, [layer.layer for layer in data.fitted.preprocessors])


def _list_marker_columns(data: ExternalReportData) -> dict[str, list[str]]:
    markers = data.fitted.markers
    numbers = [str(number) for number in range(1, len(markers) + 1)]
    return {"No.": numbers, "Marker": list(map(_create_labels(data).get_full_label, markers))}


def _build_effect_table(data: ExternalReportData, sections: OutcomeSections[Any]) -> Block:
    reference = data.fitted.reference
    assert reference is not None
    is_measured, effects = np.isin(data.fitted.markers, data.fitted.measured_markers), data.effects
    is_logged = np.where(is_measured, reference.is_logged, reference.is_logged[is_measured].all())
    training, new = (sections.build_effect_column(array, is_logged) for array in (reference.effects, effects))
    # The estimate and its limits, positive where they have the sign of the training effect.
    agreements = effects * np.sign(reference.effects[:, :1])
    verdicts = np.select(
        [np.isnan(agreements[:, 0]), (agreements > 0).all(axis=1), (agreements < 0).all(axis=1), agreements[:, 0] > 0],
        [MISSING_CELL, "yes", "no: opposite", "same direction"],
        "no",
    )
    columns = {
        f"{training.heading} in training": training.cells,
        f"{new.heading} here": new.cells,
        "Replicated": verdicts.tolist(),
    }
    caption = (
        f"{new.definition} A marker is replicated if its interval here lies wholly on the side of its training effect. "
        "Each allows for its cohort's design and covariates. Selection exaggerates the training effects."
    )
    comparisons = {"Classes": list(map(" against ".join, reference.comparisons))} if reference.comparisons else {}
    columns = _list_marker_columns(data) | comparisons | columns
    return create_table({heading: compress(cells, is_measured) for heading, cells in columns.items()}, caption)


def _build_shift_table(data: ExternalReportData) -> Block:
    shift = data.result.shift
    columns = {
        "Shift (SD)": [f"{size:+z.1f}" for size in shift.sizes],
        "Shifted": [format_yes_no(is_shifted) for is_shifted in shift.is_significant],
        "Missing here": [format_percent(rate) for rate in shift.missing_rates],
        "Missing in training": [format_percent(rate) for rate in shift.training_missing_rates],
    }
    comparison = "within each class" if shift.is_by_class else "so another mix of outcomes shows as a shift too"
    caption = f"The markers beside the training cohort. The shift compares their means, {comparison}."
    return create_table(_list_marker_columns(data) | columns, caption)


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
