"""Plots of the candidates and the samples from which they were selected."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.labels import shorten_name
from aimarkerfinder.report.phrases import format_decimal
from aimarkerfinder.report.plots.canvas import (
    BLUE,
    FIGURE_WIDTH,
    GREY,
    MAX_LABEL_LENGTH,
    REFERENCE_LINE,
    VERMILION,
    Margins,
    create_canvas,
    create_legend_entry,
    estimate_text_width,
    label_raw_units,
    wrap_name,
)
from aimarkerfinder.report.plots.groups import MAX_POINTS, SampleGroups, subsample_rows
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.random import create_rng

MIN_BARS, MAX_BARS = 20, 50
MAX_PANELS = 12
MAX_PANEL_TICKS = 3
ROW_HEIGHT = 0.135
MAX_HEATMAP_SD = 2.5
MAX_FDR, MIN_P_VALUE = 0.05, 1e-300
VOLCANO_GRID = (200, 60)
# In points: the area that the volcano's data cover, and the positions of a marker's number relative to it.
VOLCANO_SIZE = (390, 96)
LABEL_OFFSETS = np.array([(0, 8), (8, 0), (-8, 0), (6, 5), (-6, 5), (0, -8), (6, -5), (-6, -5)])


def draw_scores(data: ResultData) -> Figure:
    """Draw the score of each of the best candidates."""
    candidates = [entry for entry in data.marker_table.panel.candidates if not np.isnan(entry.score)]
    candidates = candidates[: _count_bars(data)]
    scores = [candidate.score for candidate in candidates]
    figure, axes = _draw_bars(data, [candidate.feature for candidate in candidates], scores, "Score")
    marker_count = sum(candidate.panel == 1 for candidate in candidates)
    if 0 < marker_count < len(candidates):
        axes.axhline(marker_count - 0.5, color="black", linestyle="--", linewidth=0.8)
        rule = "knee" if data.marker_table.panel.settings.select.panel_rule == "knee" else "end of the panel"
        axes.text(1, marker_count - 0.2, rule, transform=axes.get_yaxis_transform(), ha="right", va="top")
    return figure


def draw_frequencies(data: ResultData) -> Figure:
    """Draw the proportion of the folds that selected each marker, and the other most frequent features."""
    frequencies = data.marker_table.frequencies
    names = list(dict.fromkeys([*data.fitted.markers, *frequencies]))[: _count_bars(data)]
    names.sort(key=lambda name: -frequencies.get(name, 0))
    proportions = [frequencies.get(name, 0) for name in names]
    figure, axes = _draw_bars(data, names, proportions, "Folds that selected the feature")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(0, 1)
    return figure


def draw_marker_values(data: ResultData, groups: SampleGroups) -> Figure:
    """Draw each marker's normalized values by class, or against the outcome or the time."""
    dataset, names = data.training_set.dataset, data.shown_features[:MAX_PANELS]
    columns = dataset.get_columns(names)
    scaler, is_missing = data.training_set.scaler.take(columns), np.isnan(dataset.values[:, columns])
    values, is_absent = scaler.impute(dataset.values[:, columns]), dataset.take_features(columns).is_absent
    np.log10(np.where(values > 0, values, scaler.low), out=values, where=scaler.is_logged)
    positions, has_classes = groups.positions, groups.positions is None
    if positions is None:
        positions = groups.indices + create_rng(data.fitted.settings.seed, "jitter").uniform(-0.25, 0.25, len(values))
    margins = Margins(left=0.55, right=0.08, top=0.38, bottom=0.08 if has_classes else 0.45)
    figure, panels = create_marker_panels(data, names, margins, groups.create_legend())
    for index, axes in enumerate(panels):
        for group, (rows, style) in enumerate(groups.iter_rows()):
            rows = rows[~is_absent[rows, index]]
            if has_classes and len(rows):
                axes.plot(
                    [group - 0.38, group + 0.38], [np.median(values[rows, index])] * 2, color="black", lw=1, zorder=3
                )
            rows = subsample_rows(rows, MAX_POINTS // len(groups.names))
            for subset, face in (
                (rows[~is_missing[rows, index]], style["color"]),
                (rows[is_missing[rows, index]], "none"),
            ):
                if len(subset):
                    axes.plot(
                        positions[subset], values[subset, index], ls="", ms=2.8, mew=0.5, mfc=face, alpha=0.75, **style
                    )
        label_raw_units(axes.yaxis, scaler.is_logged[index], MAX_PANEL_TICKS + 1)
        if has_classes:
            axes.set_xticks([])
        else:
            label_raw_units(axes.xaxis, groups.is_logged, MAX_PANEL_TICKS)
            axes.set_xlabel(groups.axis_label)
    return figure


def create_marker_panels(
    data: ResultData, names: list[str], margins: Margins, legend: Sequence[Line2D]
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a panel for each of the features `names`, titled with its label."""
    labels = [data.labels.get_short_label(name) for name in names]
    column_count = 4 if len(names) not in (5, 6, 9) and estimate_text_width(labels) <= FIGURE_WIDTH / 3 else 3
    figure, panels = create_canvas(0.8, len(names), column_count, margins, legend)
    # A title may reach into the left margin.
    axes_width = FIGURE_WIDTH / min(column_count, len(names)) - margins.left - margins.right
    for axes, name in zip(panels, names, strict=True):
        title = wrap_label(data, name, axes_width + 0.8 * margins.left)
        axes.set_title(title, x=0.5 - 0.25 * margins.left / axes_width)
    return figure, panels


def wrap_label(data: ResultData, feature_id: str, width: float) -> str:
    """Break the label of `feature_id` into at most two lines of `width` inches; a layer's prefix gets its own."""
    prefix, name = data.labels.split_id(label := data.labels.get_short_label(feature_id))
    if not prefix or estimate_text_width([label]) <= width:
        return wrap_name(label, width)
    return f"{prefix}\n{shorten_name(name, max(8, int(width * len(name) / estimate_text_width([name]))))}"


def draw_heatmap(data: ResultData, groups: SampleGroups) -> Figure:
    """Draw the markers' z-scores, with the samples ordered by group and then by position."""
    names = data.shown_features[:MAX_BARS]
    labels = _get_axis_labels(data, names)
    positions = np.zeros(len(groups.indices)) if groups.positions is None else groups.positions
    order = subsample_rows(np.lexsort((positions, groups.indices)), 2 * MAX_POINTS)
    margins = Margins(left=estimate_text_width(labels) + 0.15, right=0.7, top=0.08, bottom=0.25)
    height = ROW_HEIGHT * (len(names) + 1) + 0.25
    figure, (axes,) = create_canvas(height, margins=margins, legend=groups.create_legend())
    z_scores = standardize(data.training_set.scaled.values[:, data.training_set.dataset.get_columns(names)])[order].T
    image = axes.imshow(
        z_scores, "RdBu_r", vmin=-MAX_HEATMAP_SD, vmax=MAX_HEATMAP_SD, aspect="auto", interpolation="none"
    )
    for rows, style in groups.iter_rows():
        if len(shown := np.flatnonzero(np.isin(order, rows))):
            axes.axvline(shown[-1] + 0.5, color="black", linewidth=0.8)
            axes.plot([shown[0] - 0.5, shown[-1] + 0.5], [-0.8] * 2, color=style["color"], lw=4, solid_capstyle="butt")
    axes.set_yticks(range(len(names)), labels)
    axes.set(xticks=[], xlim=(-0.5, len(order) - 0.5), ylim=(len(names) - 0.5, -1.1))
    axes.set_xlabel(f"Samples, by {groups.axis_label.lower() or 'class'}")
    axes.xaxis.set_label_coords(0.5, -0.06 / height)
    box = axes.get_position()
    bar_axes = figure.add_axes((box.x1 + 0.015, box.y0, 0.015, box.height))
    figure.colorbar(image, bar_axes, label="z-score", ticks=[-2, 0, 2])
    return figure


def draw_volcano(data: ResultData, effect_label: str) -> Figure:
    """Draw each feature's p-value against its effect. The markers have their numbers in the first page's table."""
    features = data.features.dropna(subset=["effect", "p_value"])
    points = np.column_stack([features.effect, -np.log10(features.p_value.clip(MIN_P_VALUE))])
    is_significant, is_marker = (
        (features.fdr <= MAX_FDR).to_numpy(),
        features.feature.isin(data.fitted.markers).to_numpy(),
    )
    styles: dict[str, dict[str, Any]] = {
        f"FDR over {MAX_FDR:.0%}": {"color": GREY, "markersize": 2.5},
        f"FDR up to {MAX_FDR:.0%}": {"color": BLUE, "markersize": 2.5},
        "Marker": {"color": VERMILION, "markersize": 4.5, "marker": "D"},
    }
    masks = (~is_significant & ~is_marker, is_significant & ~is_marker, is_marker)
    series: dict[str, tuple[Float64Array, dict[str, Any]]] = {
        label: (points[mask], {"linestyle": "", "marker": "o", "mew": 0} | style)
        for (label, style), mask in zip(styles.items(), masks, strict=True)
        if mask.any()
    }
    legend = [create_legend_entry(label, **style) for label, (_, style) in series.items()]
    figure, (axes,) = create_canvas(1.6, margins=Margins(top=0.1), legend=legend)
    for subset, style in series.values():
        # One point per cell of a grid looks like all of them.
        cells = (subset / np.maximum(np.ptp(points, axis=0), 1e-9) * VOLCANO_GRID).round() @ [1, 1j]
        axes.plot(*subset[np.unique(cells, return_index=True)[1]].T, **style)
    if numbers := [data.fitted.markers.index(name) + 1 for name in features.feature[is_marker][:MAX_BARS]]:
        _write_numbers(axes, numbers, points[is_marker][:MAX_BARS], np.ptp(points, axis=0))
    axes.axvline(0, **REFERENCE_LINE)
    axes.set(xlabel=effect_label, ylabel="−log10 p")
    axes.margins(y=0.1)
    return figure


def _write_numbers(axes: Axes, numbers: list[int], points: Float64Array, data_range: Float64Array) -> None:
    """Write each number on the side of its point (point_count, 2) that is furthest from the other labels."""
    occupied = positions = points / np.maximum(data_range, 1e-9) * VOLCANO_SIZE
    for number, (x, y), position in zip(numbers, points.tolist(), positions, strict=True):
        distances = np.linalg.norm((position + LABEL_OFFSETS)[:, None] - occupied, axis=2).min(axis=1)
        offset = LABEL_OFFSETS[distances.round(1).argmax()]
        occupied = np.vstack([occupied, position + offset])
        axes.annotate(str(number), (x, y), tuple(offset), textcoords="offset points", size=7, ha="center", va="center")


def draw_correlations(data: ResultData, names: list[str]) -> Figure:
    """Draw Spearman's correlations between the markers `names`, with a line between layers."""
    dataset, labels = data.training_set.dataset, _get_axis_labels(data, names)
    columns, numbers = dataset.get_columns(names), [str(data.fitted.markers.index(name) + 1) for name in names]
    correlations = pd.DataFrame(dataset.values[:, columns]).corr("spearman").to_numpy()
    labels = [f"{label}  {number}" for label, number in zip(labels, numbers, strict=True)]
    margins = Margins(left=estimate_text_width(labels) + 0.15, top=0.05, bottom=0.25)
    figure, (axes,) = create_canvas(1.2 * ROW_HEIGHT * len(names), margins=margins)
    axes.imshow(correlations, "RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    for (row, column), value in np.ndenumerate(correlations):
        if row != column:
            color = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, format_decimal(value), ha="center", va="center", size=6, color=color)
    for boundary in np.flatnonzero(np.diff(dataset.layer_indices[columns])) + 0.5:
        axes.axhline(boundary, color="black", linewidth=1)
        axes.axvline(boundary, color="black", linewidth=1)
    axes.set_xticks(range(len(names)), numbers)
    axes.set_yticks(range(len(names)), labels)
    return figure


def _count_bars(data: ResultData) -> int:
    return min(MAX_BARS, max(MIN_BARS, len(data.fitted.markers) + 5))


def _get_axis_labels(data: ResultData, names: list[str]) -> list[str]:
    return [data.labels.get_short_label(name, MAX_LABEL_LENGTH) for name in names]


def _draw_bars(data: ResultData, names: list[str], values: list[float], axis_label: str) -> tuple[Figure, Axes]:
    labels = _get_axis_labels(data, names)
    margins = Margins(left=estimate_text_width(labels) + 0.15, right=0.25, top=0.05)
    figure, (axes,) = create_canvas(ROW_HEIGHT * (len(names) + 1), margins=margins)
    colors = [BLUE if name in data.fitted.markers else GREY for name in names]
    # Thick lines and plain texts take a fraction of the time of a patch and a tick per bar.
    axes.hlines(range(len(names)), 0, values, colors=colors, linewidth=0.8 * ROW_HEIGHT * 72)
    for row, label in enumerate(labels):
        axes.text(-0.01, row, label, transform=axes.get_yaxis_transform(), ha="right", va="center")
    axes.set(xlabel=axis_label, xlim=(min(0, *values), None), ylim=(len(names) - 0.3, -0.7), yticks=[])
    return figure, axes
