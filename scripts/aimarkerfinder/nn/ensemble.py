"""Many small attention autoencoders as one set of arrays, with the member as the first axis.

The gradient is written out: at this size, torch's import and its overhead per call take longer than the arithmetic.
"""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import Float32Array

NEGATIVE_SLOPE = 0.25
ENCODER_INIT_SD = 0.1
HEAD_INIT_SD = 0.3


class Activations(NamedTuple):
    """The intermediate results of `Ensemble.compute_activations`, which the gradient reuses.

    Attributes
    ----------
    gates : (member_count, 1, feature_count)
        The square root of the attention's softmax.
    slopes, hidden : (member_count, hidden_width, row_count)
        The leaky ReLU's derivative and value.
    outputs : (member_count, output_count, row_count)
    """

    gates: Float32Array
    slopes: Float32Array
    hidden: Float32Array
    outputs: Float32Array


class Ensemble(NamedTuple):
    """The weights, or their gradient. The head gives the outcome's scores, then the principal-component scores."""

    attention: Float32Array
    encoder: Float32Array
    encoder_bias: Float32Array
    head: Float32Array
    head_bias: Float32Array

    @classmethod
    def initialize(cls, encoder_shape: tuple[int, int, int], output_count: int, rng: np.random.Generator) -> "Ensemble":
        """Draw the initial weights. `encoder_shape` is (member_count, hidden_width, feature_count)."""
        member_count, hidden_width, feature_count = encoder_shape
        arrays = (
            np.zeros((member_count, 1, feature_count)),
            rng.normal(0, ENCODER_INIT_SD, encoder_shape),
            np.zeros((member_count, hidden_width, 1)),
            rng.normal(0, HEAD_INIT_SD, (member_count, output_count, hidden_width)),
            np.zeros((member_count, output_count, 1)),
        )
        return cls(*(array.astype(np.float32) for array in arrays))

    def compute_activations(self, rows: Float32Array) -> Activations:
        """Apply every member to `rows` (row_count, feature_count)."""
        gates = self._compute_gates()
        # The gates multiply the weights, so that no member needs a copy of the rows.
        hidden = ((self.encoder * gates).reshape(-1, rows.shape[1]) @ rows.T).reshape(*self.encoder.shape[:2], -1)
        hidden += self.encoder_bias
        slopes = np.maximum(hidden > 0, np.float32(NEGATIVE_SLOPE))
        hidden *= slopes
        outputs = self.head @ hidden
        outputs += self.head_bias
        return Activations(gates, slopes, hidden, outputs)

    def compute_gradient(
        self, rows: Float32Array, activations: Activations, output_gradient: Float32Array
    ) -> "Ensemble":
        """Backpropagate a loss's `output_gradient`, which has the shape of the `activations.outputs` of `rows`."""
        gates, slopes, hidden, _ = activations
        ones = np.ones((len(rows), 1), dtype=np.float32)
        sum_gradient = self.head.mT @ output_gradient
        sum_gradient *= slopes
        encoder_gradient = (sum_gradient.reshape(-1, len(rows)) @ rows).reshape(self.encoder.shape)
        encoder_gradient *= gates
        log_gate_gradient = np.einsum("mhf,mhf->mf", encoder_gradient, self.encoder)[:, None]
        return Ensemble(
            attention=(log_gate_gradient - gates**2 * log_gate_gradient.sum(axis=2, keepdims=True)) / 2,
            encoder=encoder_gradient,
            encoder_bias=sum_gradient @ ones,
            head=output_gradient @ hidden.mT,
            head_bias=output_gradient @ ones,
        )

    def compute_attention_scores(self, score_count: int) -> Float32Array:
        """Return each feature's proportion of the weight on the first `score_count` outputs, averaged over members."""
        norms = np.linalg.norm(self.head[:, :score_count] @ (self.encoder * self._compute_gates()), axis=1)
        totals = np.maximum(norms.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
        return np.asarray((norms / totals).mean(axis=0), np.float32)

    def _compute_gates(self) -> Float32Array:
        gates: Float32Array = compute_softmax(self.attention[:, 0])
        return np.sqrt(gates, out=gates)[:, None]
