"""The tables on the report's pages, with rounded numbers."""

from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.participants import ALL_GROUP
from aimarkerfinder.models.links import MAX_LOG_SCALE_SCORE
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.pipeline.text import format_term
from aimarkerfinder.report.blocks import Block, create_row_table, create_table
from aimarkerfinder.report.cautions import get_comparison_metric
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.labels import compute_natural_key
from aimarkerfinder.report.phrases import (
    MISSING_CELL,
    capitalize_first,
    format_decimal,
    format_estimates,
    format_p_value,
    format_percent,
    format_rounded,
    format_yes_no,
    join_phrases,
)
from aimarkerfinder.report.preprocessing import count_layer_features
from aimarkerfinder.report.sections import OutcomeSections
from aimarkerfinder.report.summary import list_adjustments, list_effect_adjustments
from aimarkerfinder.report.wording import get_metric_styles
from aimarkerfinder.utils.formatting import format_names, format_number
from aimarkerfinder.validation.results import LAYER_PREFIX
from aimarkerfinder.validation.tables import BATCH_PREFIX, COMPLETE_CASE_FORMULA

MODEL_LABELS = {
    "formula": "Formula",
    "kan": "KAN",
    "forest": "Random forest",
    "tree": "Decision tree",
    "forest_all_features": "Forest on all features",
    "lasso": "Lasso",
    "best_single_feature": "Best single feature",
    "covariates_only": "Batch, covariates alone",
    "markers_and_covariates": "Markers, batch, covariates",
    COMPLETE_CASE_FORMULA: "Formula, samples with all covariates",
    "tree_all_features": "Tree on all features",
    "kan_all_features": "KAN on all features",
    "svm_all_features": "SVM on all features",
    "svm_embedding": "SVM on the embedding",
    "lasso_panel_size": "Lasso at the panel's size",
    "best_single_marker": "Best single marker",
    "included_only": "Included variables alone",
    "rfe": "RFE",
    "boruta": "Boruta",
}
MAX_PARTICIPANT_GROUPS = 6
CONFIRMED_LEGEND = "'Confirmed' means significant alone, after correction for all features (adjusted p ≤ 0.05)."


def build_marker_table(data: ResultData, sections: OutcomeSections[Any], names: list[str]) -> Block:
    """Return the evidence for the features `names`."""
    table, training_set, evidence = (
        data.marker_table,
        data.training_set,
        [data.marker_table.evidence[name] for name in names],
    )
    rows = data.features[data.features.feature.isin(names)].set_index("feature").reindex(names)
    is_logged = data.effects.find_logged(names)
    # A covariate has no effect size, so it must not decide the column's heading.
    is_measured = np.array([name not in training_set.covariate_ids for name in names])
    is_logged[~is_measured] = is_logged[is_measured].all()
    effect = sections.build_marker_effects(rows[["effect", "low", "high"]].to_numpy(), is_logged, evidence)
    columns = {
        "No.": [str(data.shown_features.index(name) + 1) for name in names],
        "Marker" if data.fitted.markers else "Candidate": [data.labels.get_full_label(name) for name in names],
        "Direction": [item.direction for item in evidence],
        effect.heading: np.where(is_measured, effect.cells, MISSING_CELL).tolist(),
        "Adj. p": [format_rounded(item.adjusted_p, 2) for item in evidence],
    }
    sentences = [effect.definition]
    if adjustments := list_effect_adjustments(training_set):
        sentences.append(f"Estimates and tests allow for {join_phrases(adjustments)}.")
    if any("extreme" in item.direction for item in evidence):
        sentences.append("'Extreme' means that both high and low values count, which the effect size does not show.")
    if data.fitted.markers:
        columns["Confirmed"] = [
            "included" if name in training_set.included_features else format_yes_no(table.is_confirmed(name))
            for name in names
        ]
        sentences.append(CONFIRMED_LEGEND)
    else:
        sentences.append("The p-value is adjusted for all features.")
    if any(round(proportion, 2) for item in evidence for proportion in item.missing.values()):
        columns["Missing"] = [_format_range(list(item.missing.values())) for item in evidence]
        sentences += ["'Missing' is the range over the classes."] * (len(evidence[0].missing) > 1)
    if table.frequencies:
        columns["Folds"] = [format_percent(table.frequencies.get(name, 0)) for name in names]
        sentences.append("'Folds' is how often the validation chose it too; another cohort may replace a rare one.")
    return create_table(columns, " ".join(sentences))


def build_model_table(evaluation: Evaluation, sections: OutcomeSections[Any], names: list[str]) -> Block:
    """Return the main metrics of the models `names`, and their paired differences to the evaluated one."""
    primary, comparison = sections.primary_metric, get_comparison_metric(evaluation, sections)
    headings = {primary: _get_heading(primary)}
    if comparison != primary:
        headings[comparison] = "Within batches"
    headings[f"{comparison}_difference"] = "Difference"
    headings |= {metric: _get_heading(metric) for metric in sections.model_metrics[: 4 - len(headings)]}
    cells = {
        heading: [evaluation.format_metric(metric, name) for name in names]
        for metric, heading in (headings | {"features": "Features"}).items()
    }
    columns = {heading: column for heading, column in cells.items() if any(column)}
    sentences = [f"The models, with 95% intervals. {sections.metric_definitions}"]
    if evaluation.holds_out_batches:
        sentences.append(f"The interval of the {sections.primary_label} is for a new site.")
    if comparison != primary:
        sentences.append(
            "The outcome differs by batch, which a model may exploit, so they are compared within batches."
        )
    if "Difference" in columns:
        sentences.append(
            f"'Difference' is a model's {sections.primary_label} minus the "
            f"{'formula' if evaluation.is_cross_validated else 'first model'}'s; if its interval includes 0, neither "
            "is shown to be better."
        )
    if COMPLETE_CASE_FORMULA in names:
        sentences.append("The models with covariates are compared on the samples that have them all.")
    linear_name = get_outcome_type(sections.link.kind).linear_model_name
    sentences += [f"The {sections.regression_name} is a ridge model of the markers."] * (linear_name in names)
    labels = MODEL_LABELS | {linear_name: capitalize_first(sections.regression_name)}
    return create_table({"Model": [labels.get(name, name) for name in names], **columns}, " ".join(sentences))


def build_batch_table(evaluation: Evaluation, batches: pd.DataFrame, sections: OutcomeSections[Any]) -> Block:
    """Return the formula's performance in each held-out batch."""
    metrics, rows = [metric for metric in sections.batch_metrics if metric in set(batches.metric)], []
    for name, batch in sorted(batches.groupby("batch"), key=lambda pair: compute_natural_key(pair[0])):
        primary, *others = (evaluation.format_metric(metric, BATCH_PREFIX + name) for metric in metrics)
        rows.append([name, f"{batch.samples.iloc[0]:,}", primary or batch.note.iloc[0], *others])
    caption = "Each site (batch). The formula that predicts it was selected and fitted on the other sites."
    return create_row_table(["Site", "Samples", *map(_get_heading, metrics)], rows, caption)


def build_layer_table(data: ResultData, sections: OutcomeSections[Any]) -> Block:
    """Return each layer's size and, if it was validated, its performance alone."""
    dataset, evaluation, counts = data.training_set.dataset, data.evaluation, count_layer_features(data.training_set)
    indices, marker_indices = (
        [dataset.layer_names.index(layer) for layer in counts],
        dataset.layer_indices[dataset.get_columns(data.fitted.markers)],
    )
    columns = {
        "Layer": list(counts),
        "Samples": [f"{dataset.has_layer[:, index].sum():,}" for index in indices],
        "Features": [f"{count:,}" for count in counts.values()],
        "Markers": [str(np.count_nonzero(marker_indices == index)) for index in indices],
    }
    caption = "The layers."
    if evaluation and any(name.startswith(LAYER_PREFIX) for name in evaluation.model_names):
        metric = get_comparison_metric(evaluation, sections)
        for heading, key in (
            (f"{_get_heading(sections.primary_metric)} alone", metric),
            ("Difference", f"{metric}_difference"),
        ):
            columns[heading] = [evaluation.format_metric(key, LAYER_PREFIX + layer) for layer in counts]
        caption += (
            " Each was validated alone, with its own markers. 'Difference' is its result minus that of the formula, on "
            "the samples that have the layer; combining the layers helps if every interval is below 0."
        )
    return create_table(columns, caption)


def build_sample_size_table(evaluation: Evaluation, sections: OutcomeSections[Any]) -> list[Block]:
    """Return the sizes that a validation study needs, if they were computed."""
    if (sizes := evaluation.diagnostics.get("sample_sizes")) is None:
        return []
    columns = {
        "Metric": list(map(_get_heading, sizes.metric)),
        "Expected": list(map(format_decimal, sizes.expected)),
        "95% interval within": [f"± {format_number(round(half_width, 12))}" for half_width in sizes.half_width],
        "Subjects": [f"{count:,.0f}" for count in sizes.samples],
    }
    class_count = len(sections.link.get_class_names())
    if sizes.events.notna().any():
        heading = f"Of them {sections.target_phrase}" if class_count else "Of them with the event"
        columns[heading] = [f"{count:,.0f}" for count in sizes.events]
    caption = (
        "The next study: the independent subjects that a validation needs to estimate each metric with this precision, "
        "if the model does as well there as here and the outcome is distributed alike. The sizes are scaled from the "
        "width of this study's own intervals."
    )
    caption += " They are for one site, and don't allow for differences between sites." * evaluation.holds_out_batches
    if class_count > 2:
        caption += f" It is planned for {sections.target_phrase} against the rest."
    return [create_table(columns, caption)]


def build_coefficient_table(data: ResultData, sections: OutcomeSections[Any]) -> Block:
    """Return the formula's terms, with the estimates of their unpenalized refit."""
    items = [item for item in data.coefficients if item.term]
    refits = np.array([item.refit for item in items]).reshape(-1, 3)
    refits = np.exp(refits.clip(max=MAX_LOG_SCALE_SCORE)) if sections.ratio_name else refits
    columns = {
        "Marker": [data.get_term_label(item.term) for item in items],
        "Term": [data.get_level(item.term) or format_term(item.term) for item in items if item.term],
        sections.ratio_name or "Slope": format_estimates(refits.tolist()),
    }
    adjustments = list_adjustments(data.training_set, with_subjects=False)
    sentences = [
        f"The formula's terms together. They were refitted by {sections.regression_name} without a penalty"
        + (f", allowing for {join_phrases(adjustments)}." if adjustments else "."),
        "Each estimate is per unit of its term: for a plain z, per SD. The 95% intervals follow a selection on the "
        "same samples, so they overstate the evidence.",
    ]
    if len({item.output_index for item in items}) > 1:
        columns = {"Class": [sections.output_names[item.output_index] for item in items], **columns}
        sentences.append("Each class is compared with the rest.")
    structure = data.training_set.dataset.structure
    sentences += ["The intervals take the subject as the unit."] * (structure.subject_count < len(structure.subjects))
    if any(item.is_firth for item in items):
        sentences.append("The terms (nearly) separate the outcome, so Firth's correction was applied.")
    if not all(isnan(item.assumption_p) for item in items):
        columns[f"p for {sections.assumption_name}"] = [format_p_value(item.assumption_p) for item in items]
        sentences.append(f"A small p speaks against {sections.assumption_name}.")
    return create_table(columns, " ".join(sentences))


def build_participant_table(participants: pd.DataFrame) -> Block:
    """Return the samples' characteristics by group."""
    groups = [group for group in dict.fromkeys(participants.group) if group != ALL_GROUP]
    caption = "The samples' characteristics: counts, or medians with quartiles."
    if len(groups) > MAX_PARTICIPANT_GROUPS:
        groups, caption = [], f"{caption} The workbook's sheet 'Samples' has each class."
    groups.append(ALL_GROUP)
    cells: dict[str, dict[str, str]] = {}
    for row in participants.itertuples():
        quartiles = f"{format_rounded(row.median)} ({format_rounded(row.q1)} to {format_rounded(row.q3)})"
        label = f"{row.variable}: {row.level}" if row.level else row.variable
        cells.setdefault(label, {})[row.group] = f"{row.count:,.0f}" if isnan(row.median) else quartiles
    rows = ([label, *(by_group.get(group, "") for group in groups)] for label, by_group in cells.items())
    return create_row_table(["", *groups], rows, caption)


def build_adjustment_table(data: ResultData) -> Block:
    """Return what remains after adjusting for each unused column that is associated with the outcome."""
    rows = (
        [
            item.column,
            format_p_value(item.association_p_value),
            "can't be separated" if item.is_inseparable else format_yes_no(item.has_signal),
            format_names(map(data.labels.get_short_label, item.lost_markers), 3) or "none" if item.has_signal else "",
        ]
        for item in data.column_adjustments
    )
    return create_row_table(
        ["Column", "p with the outcome", "Signal survives", "Markers that lose their significance"],
        rows,
        "Columns that describe the samples, were not used, and are associated with the outcome. The tests were "
        "repeated with each as a covariate.",
    )


def _get_heading(metric: str) -> str:
    return capitalize_first(get_metric_styles()[metric].label)


def _format_range(proportions: list[float]) -> str:
    return "–".join(dict.fromkeys(map(format_percent, (min(proportions), max(proportions))))).replace("%–", "–")
