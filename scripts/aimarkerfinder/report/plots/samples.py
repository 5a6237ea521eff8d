"""Plots of the samples' principal components, with the QC samples."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.preprocessing.preprocessor import normalize_features
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.labels import shorten_name
from aimarkerfinder.report.plots.canvas import REFERENCE_LINE, Margins, create_canvas, create_legend_entry, get_style
from aimarkerfinder.report.plots.groups import MAX_POINTS, SampleGroups, subsample_rows
from aimarkerfinder.report.preprocessing import list_measured_layers
from aimarkerfinder.stats.decomposition import compute_principal_components
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.threads import limit_threads

MAX_BATCHES_IN_LEGEND = 14
POINT_STYLE: dict[str, Any] = {"linestyle": "", "markersize": 3.2, "mew": 0, "alpha": 0.75}
QC_STYLE: dict[str, Any] = {"linestyle": "", "color": "black", "marker": "+", "markersize": 4.5, "mew": 0.9}


class Components(NamedTuple):
    """The first two principal components: the samples' and the QC samples' (·, 2) scores, and the variance ratios."""

    scores: Float64Array
    variance_ratios: Float64Array
    qc_scores: Float64Array


def take_two_components(scores: Float64Array, variance_ratios: Float64Array) -> Components:
    """Return the first two components without QC samples. A table with one feature gets a second one of zeros."""
    return Components(np.pad(scores, ((0, 0), (0, 1)))[:, :2], np.r_[variance_ratios, 0][:2], np.empty((0, 2)))


@limit_threads(1)
def compute_components(data: ResultData) -> Components:
    """Decompose the scaled table, and project the QC samples onto its components."""
    training_set, qc_samples = data.training_set, data.description and data.description.qc_samples
    scaled, projection = training_set.scaled.values, data.projection
    decomposition = (
        (projection.table_scores, projection.table_variance_ratios)
        if projection
        else compute_principal_components(scaled, 2)
    )
    components = take_two_components(*decomposition)
    if not qc_samples:
        return components
    layers = list_measured_layers(training_set)
    names = [name for layer in layers for name in layer.feature_ids]
    columns, means = training_set.dataset.get_columns(names), scaled.mean(axis=0)
    normalized = normalize_features(
        layers, Dataset(qc_samples.values, qc_samples.sample_ids, qc_samples.feature_ids), names
    )
    centered = training_set.scaler.take(columns).transform(normalized) - means[columns]
    loadings = scaled.T @ components.scores / np.maximum((components.scores**2).sum(axis=0), 1e-300)
    return components._replace(qc_scores=centered @ loadings[columns])


def draw_components(components: Components, groups: SampleGroups, batches: list[str] | None, title: str) -> Figure:
    """Draw the components by group and, if there are `batches`, by batch."""
    views = {title: groups} | ({"By batch": SampleGroups.from_cells(batches)} if batches else {})
    figure, panels = create_canvas(1.7, len(views), 2, legend=_create_legend(components, groups))
    for axes, (view_title, view_groups) in zip(panels, views.items(), strict=True):
        for index, (rows, style) in enumerate(view_groups.iter_rows()):
            if view_groups is not groups:
                # The first two colours are the classes'.
                style = get_style(index + 2) | {"label": f" {shorten_name(view_groups.names[index], 14)}"}
            axes.plot(
                *components.scores[subsample_rows(rows, 2 * MAX_POINTS // len(view_groups.names) + 1)].T,
                **POINT_STYLE,
                **style,
            )
        axes.plot(*components.qc_scores.T, **QC_STYLE)
        if view_groups is not groups and len(view_groups.names) <= MAX_BATCHES_IN_LEGEND:
            box = axes.get_position()
            axes.set_position((box.x0, box.y0, 0.72 * box.width, box.height))
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=6, handletextpad=0, borderaxespad=0)
        axes.set(title=view_title, xlabel=_format_axis_label(components, 0), ylabel=_format_axis_label(components, 1))
    return figure


def draw_run_order(
    components: Components, groups: SampleGroups, design: StudyDesign, qc_design: StudyDesign | None
) -> Figure:
    """Draw both components along the run order. If that starts anew in each batch, the batches follow each other."""
    qc_count, sample_count = len(components.qc_scores), len(components.scores)
    qc_design = qc_design or StudyDesign()
    cells = [*(design.run_order or []), *(qc_design.run_order or [""] * qc_count)]
    positions = np.array([cell or "nan" for cell in cells], dtype=float)
    batches = SampleGroups.from_cells(
        [*(design.batches or [""] * sample_count), *(qc_design.batches or [""] * qc_count)]
    )
    members = [rows[~np.isnan(positions[rows])] for rows, _ in batches.iter_rows()]
    members = sorted(filter(len, members), key=lambda rows: positions[rows].min())
    is_restarted = len(np.unique(positions[np.concatenate(members)])) < sum(map(len, members))
    for previous, rows in pairwise(members if is_restarted else []):
        positions[rows] += positions[previous].max() - positions[rows].min() + 1
    figure, panels = create_canvas(1.1, 2, 2, Margins(top=0.1), _create_legend(components, groups))
    for index, axes in enumerate(panels):
        for rows, style in groups.iter_rows():
            rows = subsample_rows(rows, 2 * MAX_POINTS // len(groups.names) + 1)
            axes.plot(positions[rows], components.scores[rows, index], **POINT_STYLE, **style)
        axes.plot(positions[sample_count:], components.qc_scores[:, index], **QC_STYLE)
        _draw_batch_starts(axes, [positions[rows].min() for rows in members[1:]])
        axes.set(
            xlabel="Run order" + ", batch after batch" * (is_restarted and len(members) > 1),
            ylabel=_format_axis_label(components, index),
        )
    return figure


def _draw_batch_starts(axes: Axes, positions: list[float]) -> None:
    for position in positions if len(positions) < MAX_BATCHES_IN_LEGEND else ():
        axes.axvline(position - 0.5, **REFERENCE_LINE)


def _create_legend(components: Components, groups: SampleGroups) -> list[Line2D]:
    return groups.create_legend() + [create_legend_entry("QC sample", **QC_STYLE)] * bool(len(components.qc_scores))


def _format_axis_label(components: Components, index: int) -> str:
    return f"PC{index + 1} ({components.variance_ratios[index]:.0%})"
