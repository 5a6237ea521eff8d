"""Kaplan-Meier curves with the numbers at risk, and calibration at the horizon."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aimarkerfinder.outcome_types.survival.link import RISK_GROUP_NAMES
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.plots.canvas import (
    BLUE,
    REFERENCE_LINE,
    VERMILION,
    Margins,
    create_canvas,
    get_style,
    label_raw_units,
)
from aimarkerfinder.report.plots.groups import MAX_POINTS, subsample_rows
from aimarkerfinder.report.plots.performance import (
    MAIN_PLOT_HEIGHT,
    UNIT_LIMITS,
    draw_calibration,
    draw_diagonal,
    write_metrics,
)

RISK_GROUP_COLORS = dict(zip(RISK_GROUP_NAMES, (BLUE, "#B87E00", VERMILION), strict=True))
# In inches below the axes: the first row of the numbers at risk, and the height of a row.
AT_RISK_OFFSET, AT_RISK_ROW_HEIGHT = 0.43, 0.13


def draw_survival(evaluation: Evaluation, horizon: float, horizon_text: str, time_label: str) -> Figure:
    """Draw the Kaplan-Meier curve of each risk group, and the calibration at `horizon`."""
    curves = dict(list(evaluation.diagnostics["kaplan_meier"].groupby("group", sort=False)))
    height, margins = (
        0.85 * MAIN_PLOT_HEIGHT,
        Margins(left=0.85, bottom=AT_RISK_OFFSET + AT_RISK_ROW_HEIGHT * len(curves) + 0.05),
    )
    figure, (axes, calibration_axes) = create_canvas(height, 2, 2, margins)
    for name, curve in curves.items():
        rows, color = curve.iloc[subsample_rows(np.arange(len(curve)), 2 * MAX_POINTS)], RISK_GROUP_COLORS[name]
        axes.step(rows.time, rows.survival, where="post", color=color)
        axes.fill_between(rows.time, rows.low, rows.high, step="post", color=color, alpha=0.15, linewidth=0)
    last_time = max(curve.time.max() for curve in curves.values()) or 1
    axes.set(title="Kaplan-Meier curves", xlabel=time_label, ylabel="Without the event", ylim=UNIT_LIMITS)
    axes.set_xlim(-0.06 * last_time, 1.02 * last_time)
    axes.axvline(horizon, **REFERENCE_LINE)
    label_raw_units(axes.xaxis, is_logged=False, max_tick_count=6)
    _write_numbers_at_risk(axes, curves, height)
    write_metrics(axes, evaluation, {"concordance": "Concordance"})
    if (calibration := evaluation.diagnostics.get("calibration")) is not None:
        draw_calibration(calibration_axes, calibration, get_style(0), has_intervals=True)
    title = f"Calibration at {horizon_text}"
    calibration_axes.set(title=title, xlabel="Predicted probability of the event", ylabel="Observed (Kaplan-Meier)")
    draw_diagonal(calibration_axes)
    write_metrics(calibration_axes, evaluation, {"auc_at_horizon": "AUC", "calibration_slope": "Slope"})
    for panel in (axes, calibration_axes):
        panel.yaxis.set_label_coords(-0.17, 0.5)
    return figure


def _write_numbers_at_risk(axes: Axes, curves: dict[str, pd.DataFrame], axes_height: float) -> None:
    """Write the number of subjects whose time is at least that of each tick, in a row per group."""
    style: dict[str, Any] = {"size": 7, "va": "center", "ha": "right", "transform": axes.transAxes}
    tick_transform = axes.get_xaxis_transform()
    axes.text(-0.03, -(AT_RISK_OFFSET - 0.06) / axes_height, "At risk", **style)
    for index, (name, curve) in enumerate(curves.items()):
        y, color = -(AT_RISK_OFFSET + AT_RISK_ROW_HEIGHT * (index + 0.6)) / axes_height, RISK_GROUP_COLORS[name]
        axes.text(-0.03, y, f"{name.capitalize()} risk", color=color, **style)
        ticks = axes.get_xticks()
        for tick, count in zip(ticks, np.r_[curve.at_risk, 0][np.searchsorted(curve.time, ticks)], strict=True):
            axes.text(tick, y, f"{count:.0f}", color=color, size=7, va="center", ha="center", transform=tick_transform)
