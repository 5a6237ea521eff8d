"""Predicted against observed values."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.plots.canvas import (
    BLUE,
    REFERENCE_LINE,
    VERMILION,
    Margins,
    create_canvas,
    label_raw_units,
)
from aimarkerfinder.report.plots.groups import MAX_POINTS, subsample_rows
from aimarkerfinder.report.plots.performance import (
    MAIN_PLOT_HEIGHT,
    write_metrics,
)


def draw_predicted(evaluation: Evaluation, is_logged: bool) -> Figure:
    """Draw the predicted against the observed outcome, and each sample's prediction interval."""
    rows = evaluation.diagnostics["predicted"].sort_values("predicted")
    rows = rows.iloc[subsample_rows(np.arange(len(rows)), 2 * MAX_POINTS)]
    values = rows[["observed", "predicted", "low", "high"]].to_numpy()
    if is_logged := is_logged and bool((values[:, :2] > 0).all()):
        values = np.log10(np.maximum(values, values[values > 0].min()))
    observed, predicted, low, high = values.T
    figure, (scatter_axes, interval_axes) = create_canvas(MAIN_PLOT_HEIGHT, 2, 2, Margins(left=0.7))
    point_style: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3, "mew": 0, "alpha": 0.75}
    scatter_axes.plot(observed, predicted, color=BLUE, **point_style)
    limits = [values[:, :2].min(), values[:, :2].max()]
    scatter_axes.plot(limits, limits, **REFERENCE_LINE)
    scatter_axes.set(title="Predicted against observed", xlabel="Observed", ylabel="Predicted")
    write_metrics(scatter_axes, evaluation, {"r2": "R²"})
    ranks, is_outside = np.arange(1, len(rows) + 1), (observed < low) | (observed > high)
    interval_axes.fill_between(ranks, low, high, color=BLUE, alpha=0.15, linewidth=0)
    interval_axes.plot(ranks, predicted, color="black", linewidth=1)
    for mask, color in ((~is_outside, BLUE), (is_outside, VERMILION)):
        interval_axes.plot(ranks[mask], observed[mask], color=color, **point_style)
    interval_axes.set(title="Prediction intervals", xlabel="Samples, by prediction", ylabel="Observed", xticks=[])
    for axis in (scatter_axes.xaxis, scatter_axes.yaxis, interval_axes.yaxis):
        label_raw_units(axis, is_logged)
    return figure
