"""Many of pykan's two-layer networks as one weight matrix, with a row per network.

pykan's own forward pass holds a value per row and edge, and evaluates the B-splines recursively at each call. Here
the first layer is one matrix product with pykan's B-splines of the inputs, and the second looks up polynomials.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, silu

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.nn.devices import CPU, as_array, as_tensor
from aimarkerfinder.nn.kan_layer import KanLayer
from aimarkerfinder.nn.pykan import load_spline_module
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array

# pykan's lamb_entropy, as in the authors' program.
ENTROPY_WEIGHT = 10.0
# The offsets that pykan adds in its penalty: to an input's SD, and to a proportion before the logarithm.
INPUT_SD_OFFSET = 0.1
PROPORTION_OFFSET = 1e-4
# Keeps the gradient of the SD finite for a constant edge.
MIN_VARIANCE = 1e-10
# On a GPU, the gradient of `gather` is summed in an arbitrary order, so that a seed would not fix the result. A matrix
# product with indicators replaces it there.
GATHER_DEVICES = ("cpu",)


class KanInputs(NamedTuple):
    """What no weight changes.

    Attributes
    ----------
    basis : (row_count, input_count * (spline_count + 1))
        Each input's B-splines and SiLU.
    covariances : (input_count, spline_count + 1, spline_count + 1)
        Their covariances over the rows, over the square of the input's offset SD; None without a sparsity penalty.
    """

    basis: Tensor
    covariances: Tensor | None


@dataclass(frozen=True)
class KanBatch:
    """The weights of an edge are its spline coefficients, then `scale_base`, then `scale_sp`."""

    widths: tuple[int, int, int]
    settings: ClassifySettings
    device: torch.device = CPU

    @cached_property
    def knots(self) -> Float64Array:
        """The uniform grid of every spline, extended by `kan_degree` knots on each side."""
        interval_count, degree = self.settings.kan_intervals, self.settings.kan_degree
        return self.settings.kan_reach * (np.arange(-degree, interval_count + degree + 1) * 2 / interval_count - 1)

    def initialize_weights(self, rng: np.random.Generator) -> Float64Array:
        """Return one network's weight vector, at pykan's initial scales."""
        settings, layers = self.settings, []
        for output_count, input_count, edge_size in self._layer_shapes:
            edges = np.full((output_count, input_count, edge_size), 1 / np.sqrt(input_count))
            uniform = rng.uniform(-0.5, 0.5, edges[..., :-2].shape)
            edges[..., :-2] = uniform * settings.kan_noise / settings.kan_intervals
            edges[..., -2] *= settings.kan_base_mean + settings.kan_base_spread * rng.uniform(-1, 1, edges.shape[:2])
            layers.append(edges.ravel())
        return np.concatenate(layers)

    def prepare_inputs(self, rows: Float64Array | Float32Array) -> KanInputs:
        """Evaluate the first layer's basis at `rows` (row_count, input_count)."""
        values, knots = as_tensor(rows, self.device), as_tensor(self.knots[None], self.device)
        splines = load_spline_module().B_batch(values, knots, self.settings.kan_degree)
        basis = torch.cat([splines, silu(values)[..., None]], dim=2)
        if not self.settings.kan_sparsity:
            return KanInputs(basis.flatten(1), None)
        deviations = ((basis - basis.mean(dim=0)) / (values.std(dim=0)[:, None] + INPUT_SD_OFFSET)).transpose(0, 1)
        return KanInputs(basis.flatten(1), deviations.mT @ deviations / (len(rows) - 1))

    def compute_outputs(self, weights: Tensor, inputs: KanInputs) -> tuple[Tensor, Tensor]:
        """Run the networks forward.

        Parameters
        ----------
        weights : (network_count, weight_count)

        Returns
        -------
        scores : (network_count, output_count, row_count)
        penalties : (network_count,)
            The weighted roughness and sparsity penalties.
        """
        first, second = self._split_layers(weights)
        basis_weights = torch.cat([first[..., :-2] * first[..., -1:], first[..., -2:-1]], dim=3)
        hidden = (basis_weights.flatten(2).flatten(0, 1) @ inputs.basis.T).unflatten(0, first.shape[:2])
        splines = self._evaluate_splines(second[..., :-2] * second[..., -1:], hidden)
        edge_outputs = torch.addcmul(splines, second[..., -2:-1], silu(hidden)[:, None])

        penalties = weights.new_zeros(len(weights))
        if self.settings.kan_roughness:
            for layer in (first, second):
                curvatures = layer[..., :-2].diff(n=2)
                penalties = penalties + self.settings.kan_roughness * curvatures.square().sum(dim=(1, 2, 3))
        if inputs.covariances is not None:
            variances = (torch.einsum("nois,ist->noit", basis_weights, inputs.covariances) * basis_weights).sum(dim=3)
            first_scales = variances.clamp(min=MIN_VARIANCE).sqrt()
            second_scales = _compute_row_sd(edge_outputs) / (_compute_row_sd(hidden)[:, None] + INPUT_SD_OFFSET)
            sparsity = _compute_sparsity_penalty(first_scales) + _compute_sparsity_penalty(second_scales)
            penalties = penalties + self.settings.kan_sparsity * sparsity
        return edge_outputs.sum(dim=2), penalties

    def export_layers(self, weights: Tensor) -> list[KanLayer]:
        """Convert the weight vector of one network to pykan's arrays."""
        layers = (as_array(layer[0].transpose(0, 1)) for layer in self._split_layers(weights[None]))
        return [
            KanLayer(np.tile(self.knots, (len(edges), 1)), edges[..., :-2], edges[..., -2], edges[..., -1])
            for edges in layers
        ]

    def expand_edge_masks(self, is_kept: list[BoolArray]) -> Tensor:
        """Convert an (input_count, output_count) mask per layer to a factor of 0 or 1 for each weight."""
        edge_size = self._layer_shapes[0][2]
        return as_tensor(np.concatenate([np.repeat(mask.T, edge_size) for mask in is_kept]), self.device)

    def _evaluate_splines(self, coefficients: Tensor, hidden: Tensor) -> Tensor:
        """Return the second layer's splines, (network_count, output_count, hidden_count, row_count)."""
        degree, cell_count = self.settings.kan_degree, len(self.knots) - 1
        positions = (hidden - self.knots[0]) / (self.knots[1] - self.knots[0])
        cell_starts = positions.detach().floor()
        # The first and the last cell lie beyond the knots, where every spline is 0.
        cells = (cell_starts.nan_to_num().clamp(-1, cell_count) + 1).long()
        windows = pad(coefficients, (degree + 1, degree + 1)).unfold(3, degree + 1, 1)
        values, *lower_terms = _look_up_cells(windows @ self._polynomial_matrix.T, cells)
        fractions = (positions - cell_starts)[:, None]
        for term in lower_terms:
            values = torch.addcmul(term, values, fractions)
        return values

    def _split_layers(self, weights: Tensor) -> list[Tensor]:
        """Return each layer as (network_count, output_count, input_count, edge_size)."""
        layers = weights.split([math.prod(shape) for shape in self._layer_shapes], dim=1)
        return [layer.unflatten(1, shape) for layer, shape in zip(layers, self._layer_shapes, strict=True)]

    @cached_property
    def _layer_shapes(self) -> list[tuple[int, int, int]]:
        edge_size = self.settings.kan_intervals + self.settings.kan_degree + 2
        return [(output_count, input_count, edge_size) for input_count, output_count in itertools.pairwise(self.widths)]

    @cached_property
    def _polynomial_matrix(self) -> Tensor:
        """The B-splines that cover one cell, as polynomials: a row per power, the highest first."""
        degree = self.settings.kan_degree
        points = np.arange(degree + 1) / (degree + 1)
        knots = torch.arange(-degree, degree + 2, dtype=torch.float64)[None]
        values = load_spline_module().B_batch(torch.tensor(points[:, None]), knots, degree)[:, 0].numpy()
        return as_tensor(np.linalg.solve(np.vander(points), values), self.device)


def _look_up_cells(table: Tensor, cells: Tensor) -> list[Tensor]:
    """Index `table` (network, output, hidden, cell, power) by `cells` (network, hidden, row); one tensor per power."""
    if table.device.type in GATHER_DEVICES:
        indices = cells[:, None].expand(-1, table.shape[1], -1, -1)
        return [column.gather(3, indices) for column in table.unbind(dim=4)]
    indicators = (cells[:, :, None] == torch.arange(table.shape[3], device=table.device)[:, None]).to(table.dtype)
    return list(torch.einsum("nohcp,nhcr->pnohr", table, indicators).unbind())


def _compute_row_sd(values: Tensor) -> Tensor:
    # On a CPU, `Tensor.std` is several times slower than this.
    deviations = values - values.mean(dim=-1, keepdim=True).detach()
    return (torch.linalg.vecdot(deviations, deviations) / (values.shape[-1] - 1)).clamp(min=MIN_VARIANCE).sqrt()


def _compute_sparsity_penalty(scales: Tensor) -> Tensor:
    """Return pykan's L1 and entropy terms of the edges' relative SDs, (network_count, output_count, input_count)."""
    penalties = scales.sum(dim=(1, 2))
    for axis in (1, 2):
        proportions = scales / (scales.sum(dim=axis, keepdim=True) + 1)
        entropies = -(proportions * (proportions + PROPORTION_OFFSET).log2()).sum(dim=axis)
        penalties = penalties + ENTROPY_WEIGHT * entropies.mean(dim=1)
    return penalties
