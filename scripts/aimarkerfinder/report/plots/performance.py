"""Plots of the predictions for held-out or external samples."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.phrases import format_interval
from aimarkerfinder.report.plots.canvas import (
    BLUE,
    REFERENCE_LINE,
    VERMILION,
    Margins,
    create_canvas,
    create_legend_entry,
    get_style,
)

MAIN_PLOT_HEIGHT = 1.8
MAX_SHOWN_SIZE = 30
UNIT_LIMITS = (-0.03, 1.03)
RANKING_LABELS = {"markers": "Our ranking", "rfe": "RFE"}


def draw_decision_curve(evaluation: Evaluation) -> Figure:
    """Draw the net benefit of acting on the model, on all samples, and on none."""
    rows = evaluation.diagnostics["decision_curve"]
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


def draw_calibration(axes: Axes, rows: pd.DataFrame, style: dict[str, Any], has_intervals: bool) -> None:
    """Draw the observed against the predicted probabilities in `rows`."""
    axes.plot(rows.predicted, rows.observed, markersize=3.5, **style)
    if has_intervals:
        axes.vlines(rows.predicted, rows.low, rows.high, color=style["color"], linewidth=0.7, alpha=0.6)


def draw_diagonal(axes: Axes) -> None:
    """Draw the diagonal of the unit square, and set the limits to that square."""
    axes.plot([0, 1], [0, 1], **REFERENCE_LINE)
    axes.set(xlim=UNIT_LIMITS, ylim=UNIT_LIMITS)


def write_metrics(axes: Axes, evaluation: Evaluation, labels: dict[str, str]) -> None:
    """Write the metrics that `labels` names into the lower right corner."""
    intervals = {label: evaluation.get_estimate(metric) for metric, label in labels.items()}
    text = "\n".join(f"{label} {format_interval(*interval)}" for label, interval in intervals.items() if interval)
    box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
    axes.text(0.99, 0.02, text, transform=axes.transAxes, ha="right", va="bottom", size=7, bbox=box)
