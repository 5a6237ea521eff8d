"""Plots of the KAN, the formula, the decision tree and the autoencoder's training."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from aimarkerfinder.analysis.partial_dependence import compute_partial_dependence
from aimarkerfinder.models.kan import KanEdges
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.models.trees import LEAF
from aimarkerfinder.nn.autoencoder import Autoencoder
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.report.data import ResultData
from aimarkerfinder.report.plots.canvas import (
    FIGURE_WIDTH,
    GREY,
    NO_MARGINS,
    Margins,
    create_canvas,
    create_legend_entry,
    get_style,
    label_raw_units,
    wrap_name,
)
from aimarkerfinder.report.plots.markers import MAX_PANEL_TICKS, MAX_PANELS, create_marker_panels, wrap_label
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_number

MAX_TREE_DEPTH = 4
# pykan's `beta`: an edge's opacity is tanh(beta * attribution score).
OPACITY_GAIN = 3
MAX_EDGES_WITH_CURVES = 48
# Lengths are in inches.
KAN_LAYER_HEIGHT = 1.5
LEAF_HEIGHT, MAX_TREE_HEIGHT = 0.58, 8.8
MAX_CURVE_BOX_SIZE = 0.42
UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


class LeafLabel(NamedTuple):
    """A leaf's `prediction`, any `details` such as a probability, and the index of its style if it has one."""

    prediction: str
    details: tuple[str, ...] = ()
    style_index: int | None = None


def draw_curves(data: ResultData, contrasts: Mapping[str, Float64Array], style_offset: int, axis_label: str) -> Figure:
    """Draw the partial dependence of the KAN and of the formula on each marker.

    Parameters
    ----------
    contrasts
        For each curve, by name, the (output_count,) weights of the scores.
    style_offset
        The style index of the first curve.
    """
    fitted, names = data.fitted, data.fitted.markers[:MAX_PANELS]
    assert fitted.partial_dependence is not None
    sampler = NoisySampler.fit(
        data.scaled_markers, data.training_set.scaled.outcome.balance_groups, fitted.settings.augment
    )
    formula_curves = compute_partial_dependence(
        fitted.model.get_predictors().formula.compute_scores, sampler, fitted.settings.seed
    )
    predictors = {"KAN": (fitted.partial_dependence, "-"), "Formula": (formula_curves, ":")}
    colors = [get_style(style_offset + index)["color"] for index in range(len(contrasts))]
    legend = [create_legend_entry(name, color="black", linestyle=dashes) for name, (_, dashes) in predictors.items()]
    if len(contrasts) > 1:
        legend += [create_legend_entry(name, color=color, lw=4) for name, color in zip(contrasts, colors, strict=True)]
    figure, panels = create_marker_panels(data, names, Margins(left=0.55, right=0.08, top=0.38, bottom=0.25), legend)
    for curves, dashes in predictors.values():
        positions = fitted.scaler.inverse_transform(curves.points.T)
        np.log10(positions, out=positions, where=fitted.scaler.is_logged)
        for index, axes in enumerate(panels):
            for weights, color in zip(contrasts.values(), colors, strict=True):
                scores = curves.scores[index] @ weights
                axes.plot(positions[:, index], scores - scores.mean(), linestyle=dashes, color=color)
    for index, axes in enumerate(panels):
        label_raw_units(axes.xaxis, fitted.scaler.is_logged[index], MAX_PANEL_TICKS)
    figure.supylabel(axis_label, x=0.002, fontsize="medium")
    return figure


def draw_kan_network(layers: list[KanEdges], output_names: list[str]) -> Figure:
    """Draw the KAN as pykan does: the inputs at the bottom, and each edge's function in a box on that edge."""
    figure, (axes,) = create_canvas(KAN_LAYER_HEIGHT * len(layers) + 0.6, margins=NO_MARGINS)
    for level, edges in enumerate(layers):
        _draw_kan_layer(axes, edges, level * KAN_LAYER_HEIGHT)
    input_count, top = len(layers[0].points), KAN_LAYER_HEIGHT * len(layers)
    label_step = 1 + input_count // 30
    for index, x in list(enumerate(_spread_evenly(input_count)))[::label_step]:
        axes.text(x, -0.08, f"z{index + 1}", ha="center", va="top", size=7)
    for x, name in zip(_spread_evenly(len(output_names)), output_names, strict=True):
        axes.text(x, top + 0.08, wrap_name(name, FIGURE_WIDTH / len(output_names)), ha="center", va="bottom", size=7)
    axes.set(xlim=(0, FIGURE_WIDTH), ylim=(-0.25, top + 0.35))
    axes.set_axis_off()
    return figure


def _spread_evenly(count: int) -> Float64Array:
    return (np.arange(count) + 0.5) / count * FIGURE_WIDTH


def _draw_kan_layer(axes: Axes, edges: KanEdges, bottom: float) -> None:
    """Draw the active edges. Of more than `MAX_EDGES_WITH_CURVES`, only that many strongest are drawn."""
    input_count, output_count = edges.strengths.shape
    input_x, output_x = _spread_evenly(input_count), _spread_evenly(output_count)
    middle, top = bottom + KAN_LAYER_HEIGHT / 2, bottom + KAN_LAYER_HEIGHT
    ranking = np.argsort(-edges.strengths, axis=None, kind="stable")
    shown = np.sort(ranking[edges.is_active.ravel()[ranking]][:MAX_EDGES_WITH_CURVES])
    size = min(MAX_CURVE_BOX_SIZE, 0.88 * FIGURE_WIDTH / max(1, len(shown)))
    links, boxes, curves, colors = [], [], [], []
    for x, (source, target) in zip(
        _spread_evenly(len(shown)), (divmod(edge, output_count) for edge in shown), strict=True
    ):
        links += [
            [(input_x[source], bottom), (x, middle - size / 2)],
            [(x, middle + size / 2), (output_x[target], top)],
        ]
        points = np.column_stack([edges.points[source], edges.curves[source, target]])
        points = (points - (points.max(axis=0) + points.min(axis=0)) / 2) / np.maximum(np.ptp(points, axis=0), 1e-12)
        boxes.append(size * UNIT_SQUARE + (x, middle))
        curves.append(0.8 * size * points + (x, middle))
        colors.append((0, 0, 0, float(np.tanh(OPACITY_GAIN * edges.strengths[source, target]))))
    axes.add_collection(LineCollection(links, colors=np.repeat(colors, 2, axis=0), linewidths=0.9))
    axes.add_collection(PolyCollection(boxes, facecolors="none", edgecolors=colors, linewidths=0.6))
    axes.add_collection(LineCollection(curves, colors=colors, linewidths=0.9))
    axes.plot(np.r_[input_x, output_x], np.repeat([bottom, top], [input_count, output_count]), "ko", markersize=4)


def draw_tree(data: ResultData, describe_leaf: Callable[[Prediction], LeafLabel]) -> Figure:
    """Draw the tree from left to right."""
    model, tree = data.fitted.model, data.fitted.model.get_predictors().tree
    leaf_indices = tree.find_leaves(data.model_inputs, data.fitted.scaler)[:, 0]
    depth = min(MAX_TREE_DEPTH, tree.compute_depth())
    box_width = FIGURE_WIDTH / (depth + 1)
    boxes: list[tuple[float, float, str, str]] = []
    branches: list[tuple[float, float, float, float, str]] = []
    ends: list[int] = []

    def lay_out_node(node: int, level: int) -> tuple[float, float]:
        if tree.left[node] != LEAF and level < depth:
            children = [lay_out_node(child, level + 1) for child in (tree.left[node], tree.right[node])]
            x, y = level, (children[0][1] + children[1][1]) / 2
            branches.extend((x, y, *child, answer) for child, answer in zip(children, ("no", "yes"), strict=True))
            name = wrap_label(data, data.fitted.markers[tree.feature[node]], box_width)
            text, color = f"{name}\n> {format_number(tree.threshold[node])} ?", "black"
        else:
            ends.append(node)
            x, y = depth, len(ends)
            label = describe_leaf(model.predict_leaf(node)) if tree.left[node] == LEAF else LeafLabel("more splits")
            sample_count = np.isin(leaf_indices, [leaf for leaf, _ in tree.iter_leaves(node)]).sum()
            text = wrap_name(label.prediction, box_width) + "\n" + ", ".join([*label.details, f"n = {sample_count}"])
            color = GREY if label.style_index is None else get_style(label.style_index)["color"]
        boxes.append((x, y, text, color))
        return x, y

    lay_out_node(0, 0)
    figure, (axes,) = create_canvas(min(0.1 + LEAF_HEIGHT * len(ends), MAX_TREE_HEIGHT), margins=NO_MARGINS)
    paths = [[(x, y), (x, child_y), (child_x, child_y)] for x, y, child_x, child_y, _ in branches]
    axes.add_collection(LineCollection(paths, colors=GREY, linewidths=1))
    for x, _, _, child_y, answer in branches:
        axes.text(x - 0.04 / box_width, child_y, answer, ha="right", va="center", size=7)
    box_style: dict[str, Any] = {"boxstyle": "round,pad=0.3", "facecolor": "white", "linewidth": 1.2}
    for x, y, text, color in boxes:
        axes.text(x, y, text, ha="center", va="center", size=7, bbox=box_style | {"edgecolor": color})
    axes.set(xlim=(-0.5, depth + 0.5), ylim=(len(ends) + 0.6, 0.4))
    axes.set_axis_off()
    return figure


def draw_losses(autoencoder: Autoencoder) -> Figure:
    """Draw each of the autoencoder's losses against the training step."""
    styles = {
        name: {"color": get_style(index)["color"], "linestyle": "--" if index % 2 else "-"}
        for index, name in enumerate(autoencoder.losses)
    }
    legend = [create_legend_entry(name.replace("_", " ").capitalize(), **style) for name, style in styles.items()]
    figure, (axes,) = create_canvas(1.1, margins=Margins(top=0.1), legend=legend)
    for name, losses in autoencoder.losses.items():
        axes.plot(np.arange(1, len(losses) + 1), losses, **styles[name])
    axes.set(xlabel="Epoch" if autoencoder.settings.train.network == "full" else "Step", ylabel="Loss", ylim=(0, None))
    return figure
