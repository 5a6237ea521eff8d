"""Differentiate an outcome type's loss with torch, for a batch of networks."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from aimarkerfinder.utils.arrays import IntArray

# Maps scores (network_count, output_count, row_count) to the (network_count,) losses.
type LossFunction = Callable[[Tensor], Tensor]


class BatchLoss(Protocol):
    """The part of `models.losses.Loss` that trains a network."""

    weights: Any

    def evaluate(self, scores: Any, weights: Any, xp: ModuleType) -> tuple[Any, Any]:
        """Return the losses of a batch, and their gradient in `scores`."""

    def take(self, rows: IntArray) -> Self:
        """Return the loss of the samples at `rows`."""


def create_loss_function(loss: BatchLoss, rows: IntArray, device: torch.device) -> LossFunction:
    """Return the mean of `loss` over the samples at `rows` (row_count,), as a function of their scores on `device`."""
    moved = loss.take(rows)
    for name, value in vars(moved).items():
        if isinstance(value, np.ndarray):
            dtype = torch.float32 if value.dtype.kind == "f" else None
            setattr(moved, name, torch.as_tensor(value, dtype=dtype, device=device))

    def compute_losses(scores: Tensor) -> Tensor:
        values, gradient = moved.evaluate(scores.detach().transpose(0, 1), moved.weights[None], torch)
        # This term is 0, and gives autograd the loss's own gradient.
        return (values + ((scores - scores.detach()) * gradient.transpose(0, 1)).sum(dim=(1, 2))) / len(rows)

    return compute_losses
