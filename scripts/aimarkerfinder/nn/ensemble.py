"""Many small attention autoencoders as one set of tensors, with the member as the first axis."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from aimarkerfinder.nn.devices import as_tensor

NEGATIVE_SLOPE = 0.25
ENCODER_INIT_SD = 0.1
HEAD_INIT_SD = 0.3


class Ensemble(NamedTuple):
    """The head gives the outcome's scores, then the clean row's principal-component scores."""

    attention: Tensor
    encoder: Tensor
    encoder_bias: Tensor
    head: Tensor
    head_bias: Tensor

    @classmethod
    def initialize(
        cls, encoder_shape: tuple[int, int, int], output_count: int, rng: np.random.Generator, device: torch.device
    ) -> "Ensemble":
        """Draw the initial weights. `encoder_shape` is (member_count, hidden_width, feature_count)."""
        member_count, hidden_width, feature_count = encoder_shape
        arrays = (
            np.zeros((member_count, 1, feature_count)),
            rng.normal(0, ENCODER_INIT_SD, encoder_shape),
            np.zeros((member_count, hidden_width, 1)),
            rng.normal(0, HEAD_INIT_SD, (member_count, output_count, hidden_width)),
            np.zeros((member_count, output_count, 1)),
        )
        return cls(*(as_tensor(array, device) for array in arrays))

    def encode(self, rows: Tensor) -> Tensor:
        """Map `rows` (row_count, feature_count) to activations (member_count, hidden_width, row_count)."""
        # One flat product: a batched one leaves the gradient transposed, and the steps after it twice as slow.
        sums = (self._gate_encoder().flatten(0, 1) @ rows.T).unflatten(0, self.encoder.shape[:2])
        return torch.nn.functional.leaky_relu(sums + self.encoder_bias, NEGATIVE_SLOPE)

    def compute_outputs(self, rows: Tensor) -> Tensor:
        """Map `rows` (row_count, feature_count) to outputs (member_count, output_count, row_count)."""
        return torch.baddbmm(self.head_bias, self.head, self.encode(rows))

    def compute_attention_scores(self, score_count: int) -> Tensor:
        """Return each feature's proportion of the weight on the first `score_count` outputs, averaged over members."""
        weight_norms = (self.head[:, :score_count] @ self._gate_encoder()).square().sum(dim=1).sqrt()
        return torch.nn.functional.normalize(weight_norms, p=1, dim=1, eps=1e-30).mean(dim=0)

    def _gate_encoder(self) -> Tensor:
        """Multiply the attention, sqrt(softmax(a)), into the weights, so that no member needs a copy of the rows."""
        return self.encoder * (self.attention.log_softmax(dim=2) / 2).exp()
