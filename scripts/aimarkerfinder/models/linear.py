"""One ridge-penalized Newton solver for the losses of all outcome types."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data import Outcome
from aimarkerfinder.models.convergence import report_iteration_limit
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

DEFAULT_PENALTY = 1.0
MAX_NEWTON_STEPS = 100
# The fit ends when the Newton decrement is below these. The relative part exceeds the round-off of a large objective.
NEWTON_ATOL, NEWTON_RTOL = 1e-10, 1e-12


@dataclass(frozen=True, eq=False)
class LinearFit:
    """`coefficients` and their `variances` are (1 + column_count, output_count), with the intercepts first.

    `loss` includes the penalty. `variances` are the sampling variances of the penalized estimates.
    """

    coefficients: Float64Array
    variances: Float64Array
    loss: float
    is_converged: bool

    def compute_scores(self, columns: Float64Array) -> Float64Array:
        """Return the (sample_count, output_count) scores of `columns` (sample_count, column_count)."""
        return self.coefficients[0] + columns @ self.coefficients[1:]


def fit_linear_model(
    columns: Float64Array,
    loss: Loss,
    penalty: float | Float64Array = DEFAULT_PENALTY,
    is_free: BoolArray | None = None,
    offsets: Float64Array | float = 0.0,
) -> LinearFit:
    """Minimize `loss` plus `penalty` / 2 times the squared coefficients of the standardized columns.

    Parameters
    ----------
    columns : (sample_count, column_count)
    penalty : float or (column_count,)
    is_free : (1 + column_count, output_count), optional
        The coefficients to fit; the others are 0. By default, all that `loss` can identify.
    offsets : (sample_count, output_count), optional
        Added to the scores.
    """
    mask = loss.create_free_mask(columns.shape[1]) if is_free is None else is_free
    design = np.column_stack([np.ones(len(columns)), columns])
    column_indices, outputs = np.nonzero(mask)
    penalties = np.r_[0.0, penalty * np.maximum(columns.var(axis=0), 1e-6)][column_indices]
    free_columns = design[:, column_indices]

    def unpack(packed: Float64Array) -> Float64Array:
        unpacked = np.zeros(mask.shape)
        unpacked[mask] = packed
        return unpacked

    def evaluate(packed: Float64Array) -> tuple[float, Float64Array]:
        scores = offsets + design @ unpack(packed)
        return float(penalties @ packed**2 / 2) + loss.compute_value(scores), scores

    packed = np.zeros(len(outputs))
    (objective, scores), is_converged = evaluate(packed), True
    for _ in range(MAX_NEWTON_STEPS):
        gradient, hessian = loss.compute_derivatives(scores, free_columns, outputs)
        gradient += penalties * packed
        hessian += np.diag(penalties + 1e-12)
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < max(NEWTON_ATOL, NEWTON_RTOL * objective):
            break
        while (trial := evaluate(packed - step))[0] > objective:
            step /= 2
        packed, (objective, scores) = packed - step, trial
    else:
        is_converged = False
        report_iteration_limit("A regression fit", MAX_NEWTON_STEPS)
    inverse = np.linalg.inv(hessian)
    variances = (np.diag(inverse) - inverse**2 @ penalties).clip(0)
    return LinearFit(unpack(packed), unpack(variances), objective, is_converged)


def create_loss(outcome: Outcome, weights: Float64Array, columns: Float64Array | None = None) -> Loss:
    """Return the loss of the outcome's type; see `OutcomeType.create_loss`."""
    return get_outcome_type(outcome.kind).create_loss(outcome, weights, columns)
