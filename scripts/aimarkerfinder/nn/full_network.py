"""The paper's autoencoder, with per-sample attention and full-width layers, as a batch of independent networks.

Every tensor has the network as its first axis. Networks of different sizes are padded to one shape with zero weights,
which receive zero gradients.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import prelu

PRELU_LAYERS = ("encoder_1", "decoder_1", "classifier_1")
INITIAL_PRELU_SLOPE = 0.25
# The attention bias of a padded feature. Its softmax output, and therefore its gradient, is exactly 0.
PADDED_ATTENTION_BIAS = -1e4
# Tensor cores need sizes and offsets that are multiples of 8 bfloat16 values.
ALIGNMENT = 8

type NamedTensors = Mapping[str, Tensor]


class NetworkShape(NamedTuple):
    """The widths of the input, the latent layer, the classifier's hidden layer and its output."""

    feature_count: int
    latent_size: int
    classifier_width: int
    class_count: int

    def list_weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each weight array of one network, by name. A matrix is (outputs, inputs)."""
        matrices: dict[str, tuple[int, ...]] = {
            "attention": (self.feature_count, self.feature_count),
            "encoder_1": (self.feature_count, self.feature_count),
            "encoder_2": (self.latent_size, self.feature_count),
            "decoder_1": (self.feature_count, self.latent_size),
            "decoder_2": (self.feature_count, self.feature_count),
            "classifier_1": (self.classifier_width, self.latent_size),
            "classifier_2": (self.class_count, self.classifier_width),
        }
        biases = {f"{layer}.bias": shape[:1] for layer, shape in matrices.items()}
        return matrices | biases | {f"{layer}.slope": (1,) for layer in PRELU_LAYERS}

    def count_weights(self) -> int:
        """Return the length of one network's flat weight vector."""
        return _align_size(sum(map(math.prod, self.list_weight_shapes().values())))


def find_padded_shape(shapes: Sequence[NetworkShape]) -> NetworkShape:
    """Return the smallest aligned shape that holds each of `shapes`."""
    return NetworkShape(*(_align_size(max(sizes)) for sizes in zip(*shapes, strict=True)))


def split_weights(flat_weights: Tensor, shape: NetworkShape) -> dict[str, Tensor]:
    """Return named views of `flat_weights`, which is (network_count, `shape.count_weights()`)."""
    shapes = shape.list_weight_shapes()
    sizes = [math.prod(array_shape) for array_shape in shapes.values()]
    *arrays, _ = flat_weights.split([*sizes, flat_weights.shape[1] - sum(sizes)], dim=1)
    return {name: array.unflatten(1, shapes[name]) for name, array in zip(shapes, arrays, strict=True)}


def crop_weights(weights: NamedTensors, index: int, shape: NetworkShape) -> dict[str, Tensor]:
    """Return views of the network at `index` of the batch `weights`, without the padding beyond `shape`."""
    shapes = shape.list_weight_shapes()
    return {name: weights[name][index][tuple(slice(size) for size in sizes)] for name, sizes in shapes.items()}


def initialize_weights(shape: NetworkShape, padded_shape: NetworkShape, rng: np.random.Generator) -> Tensor:
    """Return one network's flat weights, distributed as those of `torch.nn.Linear` and `PReLU`, drawn from `rng`."""
    flat_weights = torch.zeros(1, padded_shape.count_weights())
    padded_weights = split_weights(flat_weights, padded_shape)
    padded_weights["attention.bias"].fill_(PADDED_ATTENTION_BIAS)
    weights = crop_weights(padded_weights, 0, shape)
    for name, tensor in weights.items():
        layer, _, kind = name.partition(".")
        if kind == "slope":
            tensor.fill_(INITIAL_PRELU_SLOPE)
        else:
            uniform = torch.from_numpy(rng.random(tensor.shape, dtype=np.float32))
            tensor.copy_((2 * uniform - 1) / math.sqrt(weights[layer].shape[1]))
    return flat_weights[0]


def compute_attention(weights: NamedTensors, rows: Tensor, dropout_masks: NamedTensors) -> Tensor:
    """Return the softmax output of the attention layer, in the shape of `rows`. Parameters as in `compute_outputs`."""
    return _apply_layer(weights, "attention", rows, dropout_masks).softmax(dim=2)


def encode_rows(weights: NamedTensors, rows: Tensor, dropout_masks: NamedTensors) -> Tensor:
    """Return the latent vectors, (network_count, row_count, latent_size). Parameters as in `compute_outputs`."""
    gate = compute_attention(weights, rows, dropout_masks).mul(5).sub_(2.5).sigmoid_()
    hidden = _apply_layer(weights, "encoder_1", rows * gate, dropout_masks)
    return _apply_layer(weights, "encoder_2", hidden, dropout_masks)


def compute_outputs(weights: NamedTensors, rows: Tensor, dropout_masks: NamedTensors) -> tuple[Tensor, Tensor]:
    """Run the networks forward.

    Parameters
    ----------
    weights
        As `split_weights` returns them.
    rows : (network_count, row_count, feature_count)
    dropout_masks
        For each layer with dropout, the factors of its input, (network_count, row_count, input_width).

    Returns
    -------
    reconstruction : (network_count, row_count, feature_count)
    logits : (network_count, row_count, class_count)
    """
    latent = encode_rows(weights, rows, dropout_masks)
    decoded = _apply_layer(weights, "decoder_1", latent, dropout_masks)
    classified = _apply_layer(weights, "classifier_1", latent, dropout_masks)
    return (
        _apply_layer(weights, "decoder_2", decoded, dropout_masks),
        _apply_layer(weights, "classifier_2", classified, dropout_masks),
    )


def _apply_layer(weights: NamedTensors, layer: str, rows: Tensor, dropout_masks: NamedTensors) -> Tensor:
    if layer in dropout_masks:
        rows = rows * dropout_masks[layer]
    sums = torch.baddbmm(weights[f"{layer}.bias"][:, None], rows, weights[layer].mT)
    slopes = weights.get(f"{layer}.slope")
    # prelu takes one slope per index of axis 1.
    return sums if slopes is None else prelu(sums[None], slopes[:, 0]).squeeze(0)


def _align_size(size: int) -> int:
    return math.ceil(size / ALIGNMENT) * ALIGNMENT
