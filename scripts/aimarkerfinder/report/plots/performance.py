"""Plots of the predictions for held-out or external samples."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aimarkerfinder.models.link_fitting import RISK_GROUP_NAMES
from aimarkerfinder.report.data import Evaluation
from aimarkerfinder.report.labels import shorten_name
from aimarkerfinder.report.phrases import format_interval, format_rounded
from aimarkerfinder.report.plots.canvas import (
    BLUE,
    FIGURE_WIDTH,
    REFERENCE_LINE,
    VERMILION,
    Margins,
    create_canvas,
    create_legend_entry,
    estimate_text_width,
    get_style,
    label_raw_units,
)
from aimarkerfinder.report.plots.groups import MAX_POINTS, subsample_rows

SQUARE_PANEL_HEIGHT = 2.4
MAX_SHOWN_SIZE = 30
MAX_ANNOTATED_CLASSES = 12
UNIT_LIMITS = (-0.03, 1.03)
RANKING_LABELS = {"markers": "Our ranking", "rfe": "RFE"}
RISK_GROUP_COLORS = (BLUE, "#E69F00", VERMILION)


def draw_roc_and_calibration(evaluation: Evaluation, class_names: list[str]) -> Figure:
    """Draw the ROC and calibration curves. `class_names` are in the order of their styles."""
    diagnostics, is_binary = evaluation.diagnostics, len(class_names) == 2
    styles = {name: get_style(index) for index, name in enumerate(class_names)}
    legend = [] if is_binary else [create_legend_entry(name, **style) for name, style in styles.items()]
    figure, (roc_axes, calibration_axes) = create_canvas(SQUARE_PANEL_HEIGHT, 2, 2, legend=legend)
    for name, rows in diagnostics.roc.groupby("class"):
        roc_axes.plot(rows.false_positive_rate, rows.true_positive_rate, color=styles[name]["color"])
    roc_axes.set(title="ROC curve", xlabel="1 − specificity", ylabel="Sensitivity")
    _draw_diagonal(roc_axes)
    _write_metrics(roc_axes, evaluation, {"auc": "AUC" if is_binary else "Mean AUC"})
    for name, rows in diagnostics.calibration.groupby("class"):
        _draw_calibration(calibration_axes, rows, styles[name], has_intervals=is_binary)
    calibration_axes.set(title="Calibration", xlabel="Predicted probability", ylabel="Observed proportion")
    _draw_diagonal(calibration_axes)
    _write_metrics(calibration_axes, evaluation, {"calibration_slope": "Slope", "calibration_intercept": "Intercept"})
    return figure


def draw_confusion(evaluation: Evaluation, class_names: list[str]) -> Figure:
    """Draw the confusion matrix, with a row for each of `class_names` that has samples."""
    rows = evaluation.confusion[evaluation.confusion.model == evaluation.model_name]
    true_names = [name for name in class_names if name in set(rows["class"])]
    counts, proportions = (
        rows.pivot(index="class", columns="predicted", values=column).loc[true_names, class_names].to_numpy()
        for column in ("samples", "share")
    )
    labels = {name: shorten_name(name, 24) for name in class_names}
    label_width = estimate_text_width(labels.values())
    is_crowded = label_width * (len(class_names) + 1) > FIGURE_WIDTH - 1
    margins = Margins(left=label_width + 0.4, top=0.25, bottom=0.2 + (0.65 * label_width if is_crowded else 0.05))
    figure, (axes,) = create_canvas(min(0.36 * len(true_names), 6), margins=margins)
    axes.imshow(proportions, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (row, column), proportion in np.ndenumerate(proportions) if len(class_names) <= MAX_ANNOTATED_CLASSES else ():
        text = f"{round(counts[row, column], 1):g}\n{proportion:.0%}"
        axes.text(column, row, text, ha="center", va="center", color="white" if proportion > 0.6 else "black")
    tick_style: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(class_names)), labels.values(), **tick_style)
    axes.set_yticks(range(len(true_names)), [labels[name] for name in true_names])
    axes.set(title="Predicted class", ylabel="True class")
    return figure


def draw_decision_curve(evaluation: Evaluation) -> Figure:
    """Draw the net benefit of acting on the model, on all samples, and on none."""
    rows = evaluation.diagnostics.decision_curve
    styles: dict[str, dict[str, Any]] = {
        "Act on the model": {"color": VERMILION},
        "Act on all": {"color": BLUE, "linestyle": "--"},
        "Act on none": {"color": "black", "linestyle": ":"},
    }
    legend = [create_legend_entry(label, **style) for label, style in styles.items()]
    figure, (axes,) = create_canvas(1.5, margins=Margins(top=0.1), legend=legend)
    for benefits, style in zip((rows.model, rows.treat_all, np.zeros(len(rows))), styles.values(), strict=True):
        axes.plot(rows.threshold, benefits, **style)
    top = 1.1 * max(rows.model.max(), rows.treat_all.max(), 0.01)
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1), ylim=(-0.2 * top, top))
    return figure


def draw_predicted(evaluation: Evaluation, is_logged: bool) -> Figure:
    """Draw the predicted against the observed outcome, and each sample's prediction interval."""
    rows = evaluation.diagnostics.predicted.sort_values("predicted")
    rows = rows.iloc[subsample_rows(np.arange(len(rows)), 2 * MAX_POINTS)]
    values = rows[["observed", "predicted", "low", "high"]].to_numpy()
    if is_logged := is_logged and bool((values[:, :2] > 0).all()):
        values = np.log10(np.maximum(values, values[values > 0].min()))
    observed, predicted, low, high = values.T
    figure, (scatter_axes, interval_axes) = create_canvas(SQUARE_PANEL_HEIGHT, 2, 2, Margins(left=0.7))
    point_style: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3, "mew": 0, "alpha": 0.75}
    scatter_axes.plot(observed, predicted, color=BLUE, **point_style)
    limits = [values[:, :2].min(), values[:, :2].max()]
    scatter_axes.plot(limits, limits, **REFERENCE_LINE)
    scatter_axes.set(title="Predicted against observed", xlabel="Observed", ylabel="Predicted")
    _write_metrics(scatter_axes, evaluation, {"r2": "R²"})
    ranks, is_outside = np.arange(1, len(rows) + 1), (observed < low) | (observed > high)
    interval_axes.fill_between(ranks, low, high, color=BLUE, alpha=0.15, linewidth=0)
    interval_axes.plot(ranks, predicted, color="black", linewidth=1)
    for mask, color in ((~is_outside, BLUE), (is_outside, VERMILION)):
        interval_axes.plot(ranks[mask], observed[mask], color=color, **point_style)
    interval_axes.set(title="Prediction intervals", xlabel="Samples, by prediction", ylabel="Observed", xticks=[])
    for axis in (scatter_axes.xaxis, scatter_axes.yaxis, interval_axes.yaxis):
        label_raw_units(axis, is_logged)
    return figure


def draw_survival(evaluation: Evaluation, horizon: float) -> Figure:
    """Draw the Kaplan-Meier curve of each risk group, and the calibration at `horizon`."""
    curves = dict(list(evaluation.diagnostics.kaplan_meier.groupby("group")))
    colors = {name: color for name, color in zip(RISK_GROUP_NAMES, RISK_GROUP_COLORS, strict=True) if name in curves}
    legend = [create_legend_entry(f"{name.capitalize()} risk", color=color) for name, color in colors.items()]
    figure, (survival_axes, calibration_axes) = create_canvas(SQUARE_PANEL_HEIGHT, 2, 2, legend=legend)
    for name, color in colors.items():
        rows = curves[name].iloc[subsample_rows(np.arange(len(curves[name])), 2 * MAX_POINTS)]
        survival_axes.step(rows.time, rows.survival, where="post", color=color)
        survival_axes.fill_between(rows.time, rows.low, rows.high, step="post", color=color, alpha=0.15, linewidth=0)
    survival_axes.axvline(horizon, **REFERENCE_LINE)
    survival_axes.set(
        title="Kaplan-Meier curves", xlabel="Time", ylabel="Proportion without the event", ylim=UNIT_LIMITS
    )
    _write_metrics(survival_axes, evaluation, {"concordance": "Concordance"})
    _draw_calibration(calibration_axes, evaluation.diagnostics.calibration, get_style(0), has_intervals=True)
    title = f"Calibration at time {format_rounded(horizon)}"
    calibration_axes.set(title=title, xlabel="Predicted probability of the event", ylabel="Observed (Kaplan-Meier)")
    _draw_diagonal(calibration_axes)
    _write_metrics(calibration_axes, evaluation, {"calibration_slope": "Slope"})
    return figure


def draw_panel_sizes(sizes: pd.DataFrame, metric_label: str, chance_value: float, marker_count: int) -> Figure:
    """Draw the rows of `sizes`, which hold one metric, against the number of markers."""
    rankings = dict(list(sizes[sizes["size"] <= MAX_SHOWN_SIZE].groupby("ranking", sort=False)))
    panel_line: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 1}
    legend = [create_legend_entry(RANKING_LABELS[name], **get_style(index)) for index, name in enumerate(rankings)]
    legend.append(create_legend_entry("Chance", **REFERENCE_LINE))
    if marker_count:
        legend.append(create_legend_entry("The panel", **panel_line))
    figure, (axes,) = create_canvas(1.5, margins=Margins(top=0.1), legend=legend)
    for index, rows in enumerate(rankings.values()):
        axes.plot(rows["size"], rows.value, markersize=3, **get_style(index))
        axes.fill_between(rows["size"], rows.low, rows.high, color=get_style(index)["color"], alpha=0.15, linewidth=0)
    axes.axhline(chance_value, **REFERENCE_LINE)
    if marker_count:
        axes.axvline(marker_count, **panel_line)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Markers", ylabel=f"Held-out {metric_label}", ylim=(None, 1.01))
    return figure


def _draw_calibration(axes: Axes, rows: pd.DataFrame, style: dict[str, Any], has_intervals: bool) -> None:
    axes.plot(rows.predicted, rows.observed, markersize=3.5, **style)
    if has_intervals:
        axes.vlines(rows.predicted, rows.low, rows.high, color=style["color"], linewidth=0.7, alpha=0.6)


def _draw_diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], **REFERENCE_LINE)
    axes.set(xlim=UNIT_LIMITS, ylim=UNIT_LIMITS)


def _write_metrics(axes: Axes, evaluation: Evaluation, labels: dict[str, str]) -> None:
    """Write the metrics that `labels` names into the lower right corner."""
    intervals = {label: evaluation.get_estimate(metric) for metric, label in labels.items()}
    text = "\n".join(f"{label} {format_interval(*interval)}" for label, interval in intervals.items() if interval)
    box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
    axes.text(0.99, 0.02, text, transform=axes.transAxes, ha="right", va="bottom", size=7, bbox=box)
