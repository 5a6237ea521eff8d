"""Plots of the candidates and the samples from which they were selected."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from aimarkerfinder.report.data import ReportData
from aimarkerfinder.report.labels import shorten_name
from aimarkerfinder.report.plots.canvas import (
    BLUE,
    FIGURE_WIDTH,
    GREY,
    MAX_LABEL_LENGTH,
    Margins,
    create_canvas,
    estimate_text_width,
    get_style,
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
MAX_BATCHES_IN_LEGEND = 16
ROW_HEIGHT = 0.135
MAX_HEATMAP_SD = 2.5


def draw_scores(data: ReportData) -> Figure:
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


def draw_frequencies(data: ReportData) -> Figure:
    """Draw the proportion of the folds that selected each marker, and the other most frequent features."""
    frequencies = data.marker_table.frequencies
    names = list(dict.fromkeys([*data.fitted.markers, *frequencies]))[: _count_bars(data)]
    names.sort(key=lambda name: -frequencies.get(name, 0))
    proportions = [frequencies.get(name, 0) for name in names]
    figure, axes = _draw_bars(data, names, proportions, "Folds that selected the feature")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(0, 1)
    return figure


def draw_marker_values(data: ReportData, groups: SampleGroups) -> Figure:
    """Draw each marker's normalized values by class, or against the outcome or the time."""
    dataset, names = data.training_set.dataset, data.shown_features[:MAX_PANELS]
    columns = dataset.get_columns(names)
    scaler, is_missing = data.training_set.scaler.take(columns), np.isnan(dataset.values[:, columns])
    values = scaler.impute(dataset.values[:, columns])
    np.log10(np.where(values > 0, values, scaler.low), out=values, where=scaler.is_logged)
    positions, has_classes = groups.positions, groups.positions is None
    if positions is None:
        positions = groups.indices + create_rng(data.fitted.settings.seed, "jitter").uniform(-0.25, 0.25, len(values))
    margins = Margins(left=0.55, right=0.08, top=0.38, bottom=0.08 if has_classes else 0.45)
    figure, panels = create_marker_panels(data, names, margins, groups.create_legend())
    for index, axes in enumerate(panels):
        for group, (rows, style) in enumerate(groups.iter_rows()):
            if has_classes:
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
    data: ReportData, names: list[str], margins: Margins, legend: Sequence[Line2D]
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a panel for each of the features `names`, titled with its label."""
    labels = [data.labels.get_short_label(name) for name in names]
    column_count = 4 if len(names) not in (5, 6, 9) and estimate_text_width(labels) <= FIGURE_WIDTH / 3 else 3
    figure, panels = create_canvas(1.15, len(names), column_count, margins, legend)
    # A title may reach into the left margin.
    axes_width = FIGURE_WIDTH / min(column_count, len(names)) - margins.left - margins.right
    for axes, label in zip(panels, labels, strict=True):
        axes.set_title(wrap_name(label, axes_width + 0.8 * margins.left), x=0.5 - 0.25 * margins.left / axes_width)
    return figure, panels


def draw_heatmap(data: ReportData, groups: SampleGroups) -> Figure:
    """Draw the markers' z-scores, with the samples ordered by group and then by position."""
    names = data.shown_features[:MAX_BARS]
    labels = _get_axis_labels(data, names)
    positions = np.zeros(len(groups.indices)) if groups.positions is None else groups.positions
    order = subsample_rows(np.lexsort((positions, groups.indices)), 2 * MAX_POINTS)
    margins = Margins(left=estimate_text_width(labels) + 0.15, right=0.7, top=0.08, bottom=0.25)
    height = ROW_HEIGHT * (len(names) + 1) + 0.25
    figure, (axes,) = create_canvas(height, margins=margins, legend=groups.create_legend())
    z_scores = standardize(data.scaled_values)[order, : len(names)].T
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


def draw_components(data: ReportData, groups: SampleGroups) -> Figure:
    """Draw the first two principal components of the table, also by batch, and of the autoencoder's embedding."""
    views = [("All features", *data.table_components, groups)]
    if batches := data.training_set.dataset.design.batches:
        views.append(("All features, by batch", *data.table_components, SampleGroups.from_cells(batches)))
    if projection := data.projection:
        title = "Embedding (fitted to these samples)"
        views.append((title, projection.embedding_scores, projection.embedding_variance_ratios, groups))
    figure, panels = create_canvas(2.0, len(views), 2, legend=groups.create_legend())
    for axes, (title, scores, variance_ratios, view_groups) in zip(panels, views, strict=True):
        _draw_projection(axes, scores, variance_ratios, view_groups, is_by_batch=view_groups is not groups)
        axes.set_title(title)
    return figure


def _draw_projection(
    axes: Axes, scores: Float64Array, variance_ratios: Float64Array, groups: SampleGroups, is_by_batch: bool
) -> None:
    # A table with one feature has one component.
    scores, variance_ratios = np.pad(scores, ((0, 0), (0, 1))), np.r_[variance_ratios, 0]
    for index, (rows, style) in enumerate(groups.iter_rows()):
        rows = subsample_rows(rows, 2 * MAX_POINTS // len(groups.names) + 1)
        if is_by_batch:
            # The first two colours are the classes'.
            style = get_style(index + 2) | {"label": f" {shorten_name(groups.names[index], 14)}"}
        axes.plot(scores[rows, 0], scores[rows, 1], linestyle="", markersize=3.2, mew=0, alpha=0.75, **style)
    if is_by_batch and len(groups.names) <= MAX_BATCHES_IN_LEGEND:
        box = axes.get_position()
        axes.set_position((box.x0, box.y0, 0.72 * box.width, box.height))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=6, handletextpad=0, borderaxespad=0)
    axes.set(xlabel=f"Component 1 ({variance_ratios[0]:.0%})", ylabel=f"Component 2 ({variance_ratios[1]:.0%})")


def _count_bars(data: ReportData) -> int:
    return min(MAX_BARS, max(MIN_BARS, len(data.fitted.markers) + 5))


def _get_axis_labels(data: ReportData, names: list[str]) -> list[str]:
    return [shorten_name(data.labels.get_short_label(name), MAX_LABEL_LENGTH) for name in names]


def _draw_bars(data: ReportData, names: list[str], values: list[float], axis_label: str) -> tuple[Figure, Axes]:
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
