"""The tables on the report's pages, with rounded numbers."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import pandas as pd

from aimarkerfinder.analysis.participants import ALL_GROUP
from aimarkerfinder.pipeline.text import format_term
from aimarkerfinder.report.blocks import Block, create_row_table, create_table
from aimarkerfinder.report.data import Evaluation, ReportData
from aimarkerfinder.report.labels import compute_natural_key
from aimarkerfinder.report.outcomes.base import UNBOUNDED_METRICS, OutcomeSections, format_metric
from aimarkerfinder.report.phrases import (
    METRIC_LABELS,
    capitalize_first,
    describe_direction,
    format_decimal,
    format_interval,
    format_percent,
    format_rounded,
    format_yes_no,
)
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.validation.results import LAYER_PREFIX
from aimarkerfinder.validation.tables import COMPLETE_CASE_FORMULA

MODEL_LABELS = {
    "formula": "Formula",
    "kan": "KAN",
    "forest": "Random forest",
    "tree": "Decision tree",
    "logistic": "Logistic regression",
    "linear": "Linear regression",
    "cox": "Cox regression",
    "forest_all_features": "Forest on all features",
    "lasso": "Lasso",
    "best_single_feature": "Best single feature",
    "covariates_only": "Batch and covariates alone",
    "markers_and_covariates": "Markers with batch and covariates",
    COMPLETE_CASE_FORMULA: "Formula, samples with all covariates",
    "tree_all_features": "Tree on all features",
    "kan_all_features": "KAN on all features",
    "svm_all_features": "SVM on all features",
    "svm_embedding": "SVM on the embedding",
    "lasso_panel_size": "Lasso at the panel's size",
    "rfe": "RFE",
    "boruta": "Boruta",
}
MAX_PARTICIPANT_GROUPS = 6
MAX_BATCH_METRICS = 3
CALIBRATION_METRICS = ("calibration_slope", "calibration_intercept")
BATCH_METRICS = ("auc", "sensitivity", "specificity", "accuracy", "r2", "rmse", "concordance")


def build_marker_table(data: ReportData, sections: OutcomeSections[Any], names: list[str]) -> Block:
    """Return the evidence for the features `names`."""
    table, evidence = data.marker_table, [data.marker_table.evidence[name] for name in names]
    effect = sections.build_effect_column(evidence)
    columns = {
        "No.": [str(data.shown_features.index(name) + 1) for name in names],
        "Marker" if data.fitted.markers else "Candidate": [data.labels.get_full_label(name) for name in names],
        "Direction": [describe_direction(item) for item in evidence],
        effect.heading: effect.cells,
        "Adj. p": [format_rounded(item.adjusted_p, 2) for item in evidence],
    }
    caption = f"{effect.definition} The p-value is adjusted for all features tested."
    if data.fitted.markers:
        columns["Confirmed"] = [format_yes_no(table.is_confirmed(name)) for name in names]
        caption += " A marker that is not confirmed supports the prediction, but is no finding on its own."
    if any(proportion for item in evidence for proportion in item.missing.values()):
        columns["Missing"] = [_format_range(list(item.missing.values())) for item in evidence]
        caption += " 'Missing' is the range over the classes." if len(evidence[0].missing) > 1 else ""
    if table.frequencies:
        columns["Folds"] = [format_percent(table.frequencies.get(name, 0)) for name in names]
        caption += " 'Folds' is the proportion of the validation's folds that chose the feature too."
    return create_table(columns, caption)


def build_model_table(evaluation: Evaluation, sections: OutcomeSections[Any]) -> Block:
    """Return each model's main metrics, and its paired difference to the formula."""
    names, caption = evaluation.model_names, f"With 95 % intervals. {sections.metric_definitions}"
    # Without baselines there is room for more columns.
    shown = [*sections.model_metrics, *(() if evaluation.is_cross_validated else CALIBRATION_METRICS)]
    headings = {metric: capitalize_first(METRIC_LABELS[metric]) for metric in shown}
    primary, *others = headings.items()
    metrics = [primary, (f"{sections.primary_metric}_difference", "Difference"), *others, ("features", "Features")]
    cells = {heading: [format_metric(evaluation, metric, name) for name in names] for metric, heading in metrics}
    columns = {heading: column for heading, column in cells.items() if any(column)}
    if "Difference" in columns:
        caption += (
            f" 'Difference' is a model's {sections.primary_label} minus the formula's, on the same samples; if its "
            "interval includes 0, neither is shown to be better."
        )
    if "Features" in columns:
        caption += " 'Features' is the mean number used in a fold."
    if COMPLETE_CASE_FORMULA in names:
        caption += " The models with covariates are compared with the formula on the samples that have them all."
    return create_table({"Model": map(_get_model_label, names), **columns}, caption)


def build_batch_table(batches: pd.DataFrame, sections: OutcomeSections[Any]) -> Block:
    """Return the formula's performance in each held-out batch."""
    metrics = [metric for metric in BATCH_METRICS if metric in set(batches.metric)][:MAX_BATCH_METRICS]
    rows = []
    for name, batch in sorted(batches.groupby("batch"), key=lambda pair: compute_natural_key(pair[0])):
        cells = {
            row.metric: format_interval(row.value, row.low, row.high, row.metric in UNBOUNDED_METRICS)
            for row in batch.dropna(subset="value").itertuples()
        }
        cells.setdefault(sections.primary_metric, next(filter(None, batch.note), ""))
        rows.append([name, str(batch.samples.iloc[0]), *(cells.get(metric, "") for metric in metrics)])
    return create_row_table(
        ["Batch", "Samples", *(capitalize_first(METRIC_LABELS[metric]) for metric in metrics)],
        rows,
        "Each batch (site), as predicted by a formula that was selected and fitted on the other batches.",
    )


def build_layer_table(data: ReportData, layers: pd.DataFrame, sections: OutcomeSections[Any]) -> Block:
    """Return each layer's performance alone, and what it adds to the best one."""
    dataset, label = data.training_set.dataset, sections.primary_label
    feature_layers = dataset.feature_layers or []
    marker_layers = [feature_layers[column] for column in dataset.get_columns(data.fitted.markers)]
    rows = (
        [
            row.layer,
            f"{feature_layers.count(row.layer):,}",
            str(marker_layers.count(row.layer)),
            format_interval(row.value, row.low, row.high),
            "the best layer" if row.is_best else format_interval(row.gain, row.gain_low, row.gain_high),
        ]
        for row in layers.itertuples()
    )
    return create_row_table(
        ["Layer", "Features", "Markers", f"{capitalize_first(label)} alone", "Gain"],
        rows,
        f"The held-out {label} of each layer alone, and the gain from adding it to the best layer, with 95 % "
        "intervals. A gain whose interval includes 0 may be chance.",
    )


def build_sample_size_table(evaluation: Evaluation, sections: OutcomeSections[Any]) -> list[Block]:
    """Return the sizes that a validation study needs, if they were computed."""
    if (sizes := evaluation.diagnostics.sample_sizes).empty:
        return []
    columns = {
        "Metric": [capitalize_first(METRIC_LABELS[metric]) for metric in sizes.metric],
        "Expected": list(map(format_decimal, sizes.expected)),
        "95 % interval within": [f"± {half_width:g}" for half_width in sizes.half_width],
        "Subjects": [f"{count:,.0f}" for count in sizes.samples],
    }
    if sizes.events.notna().any():
        heading = f"Of them {sections.target_phrase}" if sections.group_names else "Of them with the event"
        columns[heading] = [f"{count:,.0f}" for count in sizes.events]
    caption = (
        "The next study: the independent subjects that a validation needs to estimate each metric with this precision, "
        "if the model does as well there as here and the outcome is distributed alike."
    )
    if len(sections.group_names) > 2:
        caption += f" It is planned for {sections.target_phrase} against the rest."
    return [create_table(columns, caption)]


def build_coefficient_table(data: ReportData, sections: OutcomeSections[Any]) -> Block:
    """Return the formula's coefficients with their intervals."""
    coefficients = data.get_model_details().coefficients
    has_one_score = len({item.output_index for item in coefficients}) == 1
    columns = {
        "Marker": [data.get_term_label(item.term) for item in coefficients],
        "Term": [format_term(item.term) if item.term else "" for item in coefficients],
        "Coefficient": [format_interval(*item.estimates) for item in coefficients],
    }
    caption = "The coefficients"
    if not has_one_score:
        columns = {"Score": [sections.output_names[item.output_index] for item in coefficients], **columns}
    elif sections.ratio_name and data.fitted.settings.augment.scaling == "z":
        ratios = [format_interval(*item.ratios, is_unbounded=True) if item.term else "" for item in coefficients]
        columns[sections.ratio_name] = ratios
        caption += f", and the {sections.ratio_name.lower()} per unit of each term (for a plain z, per SD)"
    if data.fitted.model.get_predictors().formula.standard_errors is None:
        return create_table(columns, f"{caption}. This model was stored without standard errors.")
    return create_table(
        columns,
        f"{caption}, with 95 % intervals. These describe the penalised fit and ignore that the markers were selected "
        "on the same samples, so they are too narrow to test a marker.",
    )


def build_participant_table(participants: pd.DataFrame, group_order: Sequence[str]) -> Block:
    """Return the samples' characteristics by group. The groups in `group_order` come first, in that order."""
    present = list(dict.fromkeys(participants.group))
    groups = [group for group in dict.fromkeys([*group_order, *present]) if group in present and group != ALL_GROUP]
    caption = "The samples' characteristics: counts, or medians with quartiles."
    if len(groups) > MAX_PARTICIPANT_GROUPS:
        groups, caption = [], f"{caption} The workbook's sheet 'Samples' has each class."
    groups.append(ALL_GROUP)
    cells: dict[str, dict[str, str]] = {}
    for row in participants.itertuples():
        quartiles = format_interval(row.median, row.q1, row.q3, is_unbounded=True)
        label = f"{row.variable}: {row.level}" if row.level else row.variable
        cells.setdefault(label, {})[row.group] = f"{row.count:,.0f}" if isnan(row.median) else quartiles
    rows = ([label, *(by_group.get(group, "") for group in groups)] for label, by_group in cells.items())
    return create_row_table(["", *groups], rows, caption)


def build_adjustment_table(data: ReportData) -> Block:
    """Return what remains after adjusting for each unused column that is associated with the outcome."""
    rows = (
        [
            item.column,
            format_rounded(item.association_p_value, 2),
            "inseparable" if item.is_inseparable else format_rounded(item.signal_p_value, 2),
            format_names(map(data.labels.get_short_label, item.lost_markers), len(item.lost_markers)) or "none",
        ]
        for item in data.column_adjustments
    )
    return create_row_table(
        ["Column", "p with the outcome", "Signal's p, adjusted for it", "Markers that lose their significance"],
        rows,
        "Columns that describe the samples, were not used, and are associated with the outcome.",
    )


def _get_model_label(model_name: str) -> str:
    if model_name.startswith(LAYER_PREFIX):
        return f"Layer '{model_name.removeprefix(LAYER_PREFIX)}' alone"
    return MODEL_LABELS.get(model_name, model_name)


def _format_range(proportions: list[float]) -> str:
    return " to ".join(dict.fromkeys(map(format_percent, (min(proportions), max(proportions)))))
