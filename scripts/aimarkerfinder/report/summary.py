"""The lines that the commands print. They may hold option placeholders."""

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from aimarkerfinder.data import Dataset, OutcomeKind
from aimarkerfinder.data.design import BATCH_COLUMN, COVARIATE_PREFIX, RUN_ORDER_COLUMN
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.report.phrases import capitalize_first, format_count, format_interval, join_phrases
from aimarkerfinder.report.preprocessing import summarize_layers
from aimarkerfinder.report.wording import describe_outcome, get_metric_styles, get_wording_class
from aimarkerfinder.utils.arrays import split_rows
from aimarkerfinder.utils.formatting import format_names

if TYPE_CHECKING:
    import pandas as pd

    from aimarkerfinder.data.decisions import DecisionLog
    from aimarkerfinder.pipeline.augment import TrainingSet
    from aimarkerfinder.pipeline.fitted import FittedPipeline
    from aimarkerfinder.selection.panel import Panel
    from aimarkerfinder.validation.results import Validation

MAX_LISTED_NAMES = 30
MIN_COLUMN_WIDTH = 22
CONFOUNDER_PHRASES = {BATCH_COLUMN: "the batch", RUN_ORDER_COLUMN: "the run order"}


def summarize_dataset(dataset: Dataset, log: "DecisionLog") -> list[str]:
    """Return what was read: the sizes, the missing values, and the readers' decisions and cautions."""
    lines = [f"Samples: {len(dataset.sample_ids)} ({describe_outcome(dataset.get_outcome())})"]
    if dataset.design.subjects:
        lines.append(f"Subjects: {len(set(dataset.design.subjects))}")
    lines.append(f"Features: {len(dataset.feature_ids)}")
    missing_count = count_missing_values(dataset)
    lines.append(f"Missing values: {missing_count} ({missing_count / dataset.values.size:.1%})")
    if covariates := dataset.design.covariates:
        counts = ", ".join(f"{cells.count('')} of '{name}'" for name, cells in covariates.items())
        lines.append(f"Missing covariate values: {counts}")
    lines += [
        *map(str, log.decisions),
        *(f"Caution: {caution}" for caution in log.cautions),
        *summarize_left_out(log.left_out),
    ]
    return lines + [
        f"Identical samples, counted as one subject: {format_names(names, MAX_LISTED_NAMES)}"
        for names in list_identical_samples(dataset)
    ]


def count_missing_values(dataset: Dataset) -> int:
    """Count the missing cells, without those of the layers that a sample lacks."""
    count = sum(np.count_nonzero(np.isnan(dataset.values[rows])) for rows in split_rows(*dataset.values.shape))
    return int(count - (~dataset.has_layer).sum(axis=0) @ np.bincount(dataset.layer_indices))


def list_identical_samples(dataset: Dataset) -> list[list[str]]:
    """Return the ids of each group of samples that have the same values."""
    return [[dataset.sample_ids[row] for row in rows] for rows in dataset.identical_rows]


def summarize_left_out(
    left_out: dict[str, list[str]], prefix: str = "Left out", max_names: int = MAX_LISTED_NAMES
) -> list[str]:
    """Return a line for each reason in `left_out`, with the first `max_names` of its names."""
    return [
        f"{prefix}, {reason} ({len(names)}): {format_names(names, max_names)}" for reason, names in left_out.items()
    ]


def summarize_training_set(training_set: "TrainingSet", max_names: int = MAX_LISTED_NAMES) -> list[str]:
    """Return the dropped features, each layer's preprocessing, and what selection adjusts for."""
    lines = summarize_left_out(training_set.dropped_features, max_names=max_names)
    lines += summarize_layers(training_set)
    if adjustments := list_adjustments(training_set):
        lines.append(f"Markers are chosen for what they add beyond {', '.join(adjustments)}.")
    return lines


def list_adjustments(training_set: "TrainingSet", with_subjects: bool = True) -> list[str]:
    """Return the variables whose effects selection removes, as phrases."""
    dataset = training_set.dataset
    phrases = [
        CONFOUNDER_PHRASES.get(name, f"'{name.removeprefix(COVARIATE_PREFIX)}'")
        for name in dataset.design.confounder_columns
    ]
    if with_subjects and dataset.structure.is_paired and training_set.settings.augment.pairing == "within":
        phrases.append("the subject")
    return phrases


def list_effect_adjustments(training_set: "TrainingSet") -> list[str]:
    """Return the variables for which a feature's effect allows, as phrases."""
    return [*list_adjustments(training_set), *(f"'{name}'" for name in training_set.included_covariates)]


def describe_signal(
    panel: "Panel", outcome_kind: OutcomeKind, included: Sequence[str] = (), adjustments: Sequence[str] = ()
) -> str:
    """Return the result of the signal test, which asks what the other features add to the `included` ones."""
    clause = f"other features add to {format_names(included, 3)}"
    clause = clause if included else get_wording_class(outcome_kind).signal_clause
    clause += f", allowing for {join_phrases(adjustments)}" if adjustments else ""
    test = f"(permutation test, p = {panel.p_value:.3f})"
    return {
        "signal": f"{capitalize_first(clause)} {test}.",
        "no signal": f"There is no evidence that {clause} {test}.",
        "too few subjects to test": f"There are too few subjects to test whether {clause}.",
    }[panel.verdict]


def explain_paper_stop(panel: "Panel") -> list[str]:
    """Return why the panel is empty, if the paper's stopping rule and not the signal test emptied it."""
    settings = panel.settings.select
    if settings.attention_cut != "drop" or any(entry.score > settings.least_score for entry in panel.candidates):
        return []
    if panel.verdict != "signal" and settings.significance < 1:
        return []
    return [
        f"The paper's rule ended the search, as no score exceeded {settings.least_score:g}. Use the default preset, "
        f"or lower the score that a round must exceed ({mark_option('least_score')}) and limit the rounds "
        f"({mark_option('rounds')})."
    ]


def summarize_panel(panel: "Panel", outcome_kind: OutcomeKind) -> list[str]:
    """Return the result of the signal test, and the markers with their tiers."""
    included = [candidate.feature for candidate in panel.candidates if isnan(candidate.score)]
    markers, signal = panel.markers, describe_signal(panel, outcome_kind, included)
    if not markers:
        return [signal, "No markers were found. The marker table ranks the candidates.", *explain_paper_stop(panel)]
    if panel.verdict == "no signal" and len(markers) > len(included):
        signal += " The markers below may be chance."
    confirmed = panel.confirmed_markers
    return [
        signal,
        f"Markers ({len(markers)}): {format_names(markers, len(markers))}",
        f"Confirmed, that is significant on their own ({len(confirmed)}): "
        + (format_names(confirmed, len(confirmed)) or "none"),
    ]


def summarize_performance(performance: "pd.DataFrame", title: str) -> list[str]:
    """Return the main metrics of the table `performance`, in a line per model."""
    metrics = {
        name: item for name, item in get_metric_styles().items() if item.is_printed and name in set(performance.metric)
    }
    cells = {
        (row.model, row.metric): f"{row.value:.1f}"
        if row.metric == "features"
        else format_interval(row.value, row.low, row.high, is_unbounded=metrics[row.metric].has_units)
        for row in performance.itertuples()
        if row.metric in metrics
    }
    rows = [["", *(metric.label for metric in metrics.values())]]
    rows += [[model, *(cells.get((model, name), "") for name in metrics)] for model in dict.fromkeys(performance.model)]
    widths = [max(MIN_COLUMN_WIDTH, *(len(cell) + 2 for cell in column)) for column in zip(*rows, strict=True)]
    p_values = performance.value[performance.metric == "permutation_p"]
    return [
        f"{title}, with 95% intervals",
        *("".join(map(str.ljust, row, widths)).rstrip() for row in rows),
        *(f"Permutation test of the whole pipeline: p = {p_value:.3g}" for p_value in p_values),
    ]


def summarize_validation(fitted: "FittedPipeline", validation: "Validation", performance: "pd.DataFrame") -> list[str]:
    """Return the held-out `performance` of `validation`."""
    repeat_count = validation.settings.validate.repeats
    design = f"{len(validation.folds) // repeat_count} folds, {format_count(repeat_count, 'repeat')}"
    lines = summarize_performance(performance, f"Held-out performance in {design}")
    if not fitted.markers:
        lines.append("No markers were found. These metrics are those of each fold's best candidates.")
    return lines
