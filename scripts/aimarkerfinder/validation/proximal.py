"""Fit a batch of penalized linear models at once, by proximal gradient steps.

The models of a batch share the matrix products, and a step is linear in the samples, features and classes. Newton's
method (`models.linear`) is exact, but cubic in the coefficients and has no L1 penalty.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aimarkerfinder.data import Outcome
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

MAX_STEPS = 500
# A step is accepted if the objective is below the highest of this many earlier values.
HISTORY_LENGTH = 5

FloatArray = NDArray[np.floating]
# Maps scores (output_count, model_count, sample_count) and weights (model_count, sample_count) to each model's
# negative log-likelihood, and its gradient in the scores.
BatchLoss = Callable[[Float64Array, Float64Array], tuple[Float64Array, Float64Array]]


def create_batch_loss(outcome: Outcome) -> tuple[BatchLoss, int]:
    """Return the loss of the outcome's type, and its number of outputs. Two classes have one: the log odds."""
    if isinstance(outcome, SurvivalOutcome):
        return _create_cox_loss(outcome), 1
    if isinstance(outcome, ContinuousOutcome):
        targets = outcome.transform.transform(outcome.values)

        def compute_squared_loss(scores: Float64Array, weights: Float64Array) -> tuple[Float64Array, Float64Array]:
            gradient = weights * (scores - targets)
            return (gradient[0] * (scores[0] - targets)).sum(axis=1) / 2, gradient

        return compute_squared_loss, 1
    assert isinstance(outcome, CategoricalOutcome)
    if len(outcome.class_names) == 2:
        signs = 1.0 - 2 * outcome.labels

        def compute_logistic_loss(scores: Float64Array, weights: Float64Array) -> tuple[Float64Array, Float64Array]:
            error_odds = np.exp(np.minimum(signs * scores, 700))
            return (weights * np.log1p(error_odds[0])).sum(axis=1), weights * signs * (error_odds / (1 + error_odds))

        return compute_logistic_loss, 1
    labels, rows = outcome.labels, np.arange(len(outcome.labels))

    def compute_softmax_loss(scores: Float64Array, weights: Float64Array) -> tuple[Float64Array, Float64Array]:
        shifted = scores - scores.max(axis=0)
        gradient = np.exp(shifted)
        totals = gradient.sum(axis=0)
        gradient *= weights / totals
        gradient[labels, :, rows] -= weights.T
        return (weights * (np.log(totals) - shifted[labels, :, rows].T)).sum(axis=1), gradient

    return compute_softmax_loss, len(outcome.class_names)


def compute_scores(coefficients: Float64Array, design: FloatArray) -> Float64Array:
    """Multiply `coefficients` (output_count, model_count, column_count) by `design` (sample_count, column_count).

    The product is computed in the precision of `design`.
    """
    products = coefficients.reshape(-1, design.shape[1]).astype(design.dtype, copy=False) @ design.T
    return products.reshape(*coefficients.shape[:2], len(design)).astype(np.float64, copy=False)


def convert_to_link_scores(scores: Float64Array, outcome: Outcome) -> Float64Array:
    """Convert one model's `scores` (output_count, sample_count) to the (sample_count, output_count) input of a link."""
    is_binary = isinstance(outcome, CategoricalOutcome) and len(scores) == 1
    return np.column_stack([np.zeros(scores.shape[1]), scores[0]]) if is_binary else scores.T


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
        values, score_gradient = loss(compute_scores(point, design), weights)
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
    return coefficients


def _compute_norms(coefficients: Float64Array) -> Float64Array:
    return np.abs(coefficients[0]) if len(coefficients) == 1 else np.linalg.norm(coefficients, axis=0)


def _create_cox_loss(outcome: SurvivalOutcome) -> BatchLoss:
    """Return the partial likelihood with Breslow's method for ties."""
    order = np.argsort(outcome.times, kind="stable")
    first_ties, last_ties = (
        np.searchsorted(outcome.times[order], outcome.times, side=side) for side in ("left", "right")
    )

    def compute_cox_loss(scores: Float64Array, weights: Float64Array) -> tuple[Float64Array, Float64Array]:
        log_hazards = scores[0] - scores[0].max(axis=1, keepdims=True)
        hazards, event_weights = weights * np.exp(log_hazards), weights * outcome.events
        risk_sums = hazards[:, order[::-1]].cumsum(axis=1)[:, -1 - first_ties] + 1e-300
        cumulative_hazards = (event_weights / risk_sums)[:, order].cumsum(axis=1)[:, last_ties - 1]
        values = (event_weights * (np.log(risk_sums) - log_hazards)).sum(axis=1)
        return values, (hazards * cumulative_hazards - event_weights)[None]

    return compute_cox_loss
