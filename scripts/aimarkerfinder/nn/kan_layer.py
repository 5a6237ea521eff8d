"""A trained layer of a Kolmogorov-Arnold network (KAN) as arrays. Evaluating it needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float64Array

MAX_BASIS_VALUES = 2**16
MAX_ATTRIBUTION_ROWS = 1000
# pykan adds this to a node's standard deviation before it divides by it.
NODE_SD_OFFSET = 1e-4


@dataclass(frozen=True, eq=False)
class KanLayer:
    """The parameters of pykan's `KANLayer`, under its names. An edge is scale_base · SiLU(x) + scale_sp · spline(x).

    Attributes
    ----------
    grid : (input_count, knot_count)
    coef : (input_count, output_count, spline_count)
    scale_base, scale_sp : (input_count, output_count)
        Both are 0 for a pruned edge.
    """

    grid: Float64Array
    coef: Float64Array
    scale_base: Float64Array
    scale_sp: Float64Array

    @property
    def degree(self) -> int:
        """The degree of the splines."""
        return self.grid.shape[1] - self.coef.shape[2] - 1

    @property
    def is_active(self) -> BoolArray:
        """(input_count, output_count): False for a pruned edge."""
        return (self.scale_base != 0) | (self.scale_sp != 0)

    def compute_outputs(self, inputs: Float64Array) -> Float64Array:
        """Map `inputs` (row_count, input_count) to the (row_count, output_count) sums of the edges."""
        weights = self._combine_weights()
        chunks = np.array_split(inputs, 1 + len(inputs) * self.grid.size // MAX_BASIS_VALUES)
        return np.concatenate([np.tensordot(self._compute_basis(chunk), weights, ([0, 2], [2, 0])) for chunk in chunks])

    def compute_edge_outputs(self, inputs: Float64Array) -> Float64Array:
        """Map `inputs` (row_count, input_count) to each edge's values, (input_count, output_count, row_count)."""
        return self._combine_weights() @ self._compute_basis(inputs).transpose(2, 0, 1)

    def _combine_weights(self) -> Float64Array:
        """Return the (input_count, output_count, spline_count + 1) weights of the basis."""
        return np.dstack([self.coef * self.scale_sp[..., None], self.scale_base])

    def _compute_basis(self, inputs: Float64Array) -> Float64Array:
        """Return the B-splines (Cox-de Boor) and then the SiLU, as (spline_count + 1, row_count, input_count)."""
        knots = self.grid.T[:, None]
        offsets = inputs - knots
        splines = ((offsets[:-1] >= 0) & (offsets[1:] < 0)).astype(float)
        for degree in range(1, self.degree + 1):
            splines /= knots[degree:] - knots[:-degree]
            splines = offsets[: -degree - 1] * splines[:-1] - offsets[degree + 1 :] * splines[1:]
        return np.concatenate([splines, [inputs * (1 + np.tanh(inputs / 2)) / 2]])


def compute_edge_strengths(layers: Sequence[KanLayer], inputs: Float64Array) -> list[Float64Array]:
    """Compute pykan's attribution scores: the proportion of the outputs' variation that passes through each edge.

    Each output is weighted by its standard deviation (pykan's `out_score`).

    Parameters
    ----------
    inputs : (row_count, input_count)
        The samples, of which at most `MAX_ATTRIBUTION_ROWS` are used.

    Returns
    -------
    strengths
        An (input_count, output_count) array per layer.
    """
    inputs = inputs[:: 1 + (len(inputs) - 1) // MAX_ATTRIBUTION_ROWS]
    relative_deviations = []
    for layer in layers:
        edge_outputs = layer.compute_edge_outputs(inputs)
        inputs = edge_outputs.sum(axis=0).T
        relative_deviations.append(edge_outputs.std(axis=2, ddof=1) / (inputs.std(axis=0, ddof=1) + NODE_SD_OFFSET))
    strengths: list[Float64Array] = []
    # With pykan's default of equal weights, the path to an almost constant output would count as strong.
    node_strengths = inputs.std(axis=0) / (inputs.std(axis=0).sum() or 1.0)
    for deviations in reversed(relative_deviations):
        strengths.insert(0, deviations * node_strengths)
        node_strengths = strengths[0].sum(axis=1)
    return strengths
