"""Fit a batch of penalized linear models at once, by proximal gradient steps.

The models of a batch share the matrix products, and a step is linear in the samples, features and classes. Newton's
method (`models.linear`) is exact, but cubic in the coefficients and has no L1 penalty.
"""

import numpy as np
from numpy.typing import NDArray

from aimarkerfinder.models.convergence import report_iteration_limit
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

MAX_STEPS = 500
# A step is accepted if the objective is below the highest of this many earlier values.
HISTORY_LENGTH = 5

FloatArray = NDArray[np.floating]


class BatchLoss:
    """A loss of only those outputs that have free coefficients. Two classes have one: the log odds."""

    def __init__(self, loss: Loss) -> None:
        self._loss, self._is_free = loss, loss.create_free_mask(1)[1]
        self.output_count = int(self._is_free.sum())

    def evaluate(self, scores: Float64Array, weights: Float64Array) -> tuple[Float64Array, Float64Array]:
        """Return the losses and their gradient, as `Loss.evaluate` does."""
        values, gradient = self._loss.evaluate(self.expand_scores(scores), weights)
        return values, gradient[self._is_free]

    def expand_scores(self, scores: Float64Array) -> Float64Array:
        """Insert the fixed outputs, which are 0, along the first axis of `scores`."""
        expanded = np.zeros((len(self._is_free), *scores.shape[1:]))
        expanded[self._is_free] = scores
        return expanded


def compute_scores(coefficients: Float64Array, design: FloatArray) -> Float64Array:
    """Multiply `coefficients` (output_count, model_count, column_count) by `design` (sample_count, column_count).

    The product is computed in the precision of `design`.
    """
    products = coefficients.reshape(-1, design.shape[1]).astype(design.dtype, copy=False) @ design.T
    return products.reshape(*coefficients.shape[:2], len(design)).astype(np.float64, copy=False)


def minimize_batch(
    design: FloatArray,
    loss: BatchLoss,
    weights: Float64Array,
    initial: Float64Array,
    *,
    l1_penalties: Float64Array,
    l2_penalties: Float64Array,
    tolerance: float,
    is_free: BoolArray | None = None,
) -> Float64Array:
    """Minimize the penalized loss with Barzilai-Borwein steps (SpaRSA; Wright et al. 2009).

    Parameters
    ----------
    design : (sample_count, column_count)
    weights : (model_count, sample_count)
    initial : (output_count, model_count, column_count)
    l1_penalties, l2_penalties : (column_count,)
        The factors of the norm of each column's coefficients, and of half its square.
    tolerance
        Stop when no entry of the proximal gradient is larger.
    is_free : (model_count, column_count), optional
        The coefficients to fit; the others keep their initial values.

    Returns
    -------
    (output_count, model_count, column_count)
    """

    def evaluate(point: Float64Array, norms: Float64Array) -> tuple[Float64Array, Float64Array]:
        values, score_gradient = loss.evaluate(compute_scores(point, design), weights)
        gradient = compute_scores(score_gradient, design.T) + l2_penalties * point
        objective = values + norms @ l1_penalties + norms**2 @ l2_penalties / 2
        return objective, gradient if is_free is None else np.where(is_free, gradient, 0)

    coefficients = initial.copy()
    objective, gradient = evaluate(coefficients, _compute_norms(coefficients))
    history, step_sizes = np.tile(objective, (HISTORY_LENGTH, 1)), 1 / weights.sum(axis=1)
    has_converged = np.zeros(len(weights), dtype=bool)
    for step in range(MAX_STEPS):
        trial = coefficients - step_sizes[:, None] * gradient
        norms = _compute_norms(trial)
        shrunk_norms = np.maximum(norms - step_sizes[:, None] * l1_penalties, 0)
        trial *= shrunk_norms / (norms + 1e-300)
        change = trial - coefficients
        has_converged |= np.abs(change).max(axis=(0, 2)) <= tolerance * step_sizes
        if has_converged.all():
            break
        trial_objective, trial_gradient = evaluate(trial, shrunk_norms)
        is_accepted = (trial_objective < history.max(axis=0)) & ~has_converged
        curvatures = np.einsum("omc,omc->m", change, trial_gradient - gradient)
        spectral_sizes = np.einsum("omc,omc->m", change, change) / np.maximum(curvatures, 1e-12)
        step_sizes = np.where(is_accepted, spectral_sizes, np.where(has_converged, step_sizes, step_sizes / 4))
        np.copyto(coefficients, trial, where=is_accepted[:, None])
        np.copyto(gradient, trial_gradient, where=is_accepted[:, None])
        np.copyto(history[step % HISTORY_LENGTH], trial_objective, where=is_accepted)
    else:
        report_iteration_limit("A penalised baseline", MAX_STEPS)
    return coefficients


def _compute_norms(coefficients: Float64Array) -> Float64Array:
    return np.abs(coefficients[0]) if len(coefficients) == 1 else np.linalg.norm(coefficients, axis=0)
