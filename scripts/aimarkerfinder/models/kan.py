"""A trained Kolmogorov-Arnold network (KAN), as arrays."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from aimarkerfinder.nn.kan_layer import KanLayer, compute_edge_strengths
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

CURVE_POINT_COUNT = 32


class KanEdges(NamedTuple):
    """The edges of one layer, for the network's diagram.

    Attributes
    ----------
    points : (input_count, CURVE_POINT_COUNT)
        Evenly spaced values over the range of each input node.
    curves : (input_count, output_count, CURVE_POINT_COUNT)
        Each edge's function at those points.
    strengths : (input_count, output_count)
        pykan's attribution scores.
    is_active : (input_count, output_count)
        False for a pruned edge.
    """

    points: Float64Array
    curves: Float64Array
    strengths: Float64Array
    is_active: BoolArray


@dataclass(frozen=True, eq=False)
class Kan:
    """Two of pykan's layers; a `Predictor`. `output_bias`, (output_count,) or (1,), is the last `node_bias`."""

    layers: list[KanLayer]
    output_bias: Float64Array = field(default_factory=lambda: np.zeros(1))
    is_balanced = True

    def is_consistent(self, marker_count: int, output_count: int) -> bool:
        """Return whether the layers are finite, and chain from `marker_count` to `output_count` nodes."""
        width = marker_count
        for layer in self.layers:
            input_count, layer_output_count, spline_count = layer.coef.shape
            if not (
                input_count == width == len(layer.grid)
                and spline_count < layer.grid.shape[1] <= 2 * spline_count
                and layer.scale_base.shape == layer.scale_sp.shape == (input_count, layer_output_count)
                and all(np.isfinite(array).all() for array in vars(layer).values())
                and (np.diff(layer.grid) > 0).all()
            ):
                return False
            width = layer_output_count
        has_valid_bias = self.output_bias.shape in ((1,), (width,)) and bool(np.isfinite(self.output_bias).all())
        return has_valid_bias and width == output_count and len(self.layers) == 2

    def compute_scores(self, scaled: Float64Array) -> Float64Array:
        """Return the (sample_count, output_count) scores of `scaled` (sample_count, marker_count)."""
        first, second = self.layers
        return second.compute_outputs(first.compute_outputs(scaled)) + self.output_bias

    def predict_scores(self, values: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the scores of normalized `values` (sample_count, marker_count)."""
        return self.compute_scores(scaler.transform(values))

    def average_scores(self, draws: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the mean scores; see `Predictor`."""
        return np.mean([self.compute_scores(scaled) for scaled in draws], axis=0)

    def rescale(self, factor: float, offsets: Float64Array) -> "Kan":
        """Return the network whose scores are `factor` times these, plus `offsets` (output_count,)."""
        first, second = self.layers
        second = replace(second, scale_base=factor * second.scale_base, scale_sp=factor * second.scale_sp)
        return Kan([first, second], factor * self.output_bias + offsets)

    def describe_edges(self, scaled: Float64Array) -> list[KanEdges]:
        """Describe each layer's edges over the range of the samples `scaled` (sample_count, marker_count)."""
        descriptions, inputs = [], scaled
        for layer, strengths in zip(self.layers, compute_edge_strengths(self.layers, scaled), strict=True):
            points = np.linspace(inputs.min(axis=0), inputs.max(axis=0), CURVE_POINT_COUNT)
            descriptions.append(KanEdges(points.T, layer.compute_edge_outputs(points), strengths, layer.is_active))
            inputs = layer.compute_outputs(inputs)
        return descriptions

    def to_pykan(self) -> Any:
        """Return this network as a `kan.KAN`, which takes scaled values."""
        from aimarkerfinder.nn.pykan import build_pykan_model

        return build_pykan_model(self.layers, self.output_bias)
