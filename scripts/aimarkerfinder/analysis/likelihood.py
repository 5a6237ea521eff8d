"""Unpenalized maximum likelihood with Wald intervals, and Firth's penalty where the maximum is at infinity."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from aimarkerfinder.analysis.intervals import Z_95
from aimarkerfinder.analysis.regression import sum_clusters
from aimarkerfinder.utils.arrays import Float64Array, IntArray

GRADIENT_TOLERANCE = 1e-8
# A standard error this many times that at coefficients of 0 means that the likelihood has no maximum, or
# one that a few samples place far out.
MAX_ERROR_INFLATION = 10
# Directions with a smaller proportion of the largest information are not identified.
MIN_RELATIVE_INFORMATION = 1e-11

# From the (row_count, 1) scores and the (row_count, column_count) columns: the negative log-likelihood, each row's
# (row_count, column_count) part of the log-likelihood's gradient, and the information matrix.
Likelihood = Callable[[Float64Array, Float64Array], tuple[float, Float64Array, Float64Array]]


@dataclass(frozen=True, eq=False)
class Refit:
    """An unpenalized fit.

    Attributes
    ----------
    estimates : (term_count, 3)
        Each coefficient with its 95 % limits; NaN if it is not identified.
    is_firth
        The terms separate the outcome, or nearly, so Firth's penalty was applied.
    assumption_p_values : (term_count,)
        Of a test of the model's assumption, such as proportional hazards; None if there is none.
    scores : (row_count, 1)
        The linear predictor of a fit by maximum likelihood.
    """

    estimates: Float64Array
    is_firth: bool = False
    assumption_p_values: Float64Array | None = None
    scores: Float64Array | None = None


def maximize_likelihood(
    likelihood: Likelihood, terms: Float64Array, nuisance: Float64Array, clusters: IntArray | None
) -> Refit:
    """Fit `terms` (row_count, term_count) and `nuisance` (row_count, nuisance_count), and describe the former.

    With `clusters` (row_count,), the intervals are cluster-robust.
    """
    from scipy.optimize import minimize

    columns, term_count = np.hstack([terms, nuisance]), terms.shape[1]
    variances, vectors = np.linalg.eigh(likelihood(np.zeros((len(columns), 1)), columns)[2])
    is_identified = variances > MIN_RELATIVE_INFORMATION * max(variances[-1], 1)
    if not is_identified.any():
        return Refit(np.full((term_count, 3), np.nan))
    # In these coordinates, the information at 0 is the identity.
    basis = vectors[:, is_identified] / np.sqrt(variances[is_identified])
    whitened, term_basis, start = columns @ basis, basis[:term_count], np.zeros(basis.shape[1])

    @lru_cache(maxsize=1)
    def evaluate(point: tuple[float, ...]) -> tuple[float, Float64Array, Float64Array]:
        return likelihood(whitened @ np.array(point)[:, None], whitened)

    def compute_objective(point: Float64Array) -> tuple[float, Float64Array]:
        value, contributions, _ = evaluate(tuple(point))
        return value, -contributions.sum(axis=0)

    def compute_information(point: Float64Array) -> Float64Array:
        return evaluate(tuple(point))[2] + MIN_RELATIVE_INFORMATION * np.eye(len(point))

    def compute_firth_objective(point: Float64Array) -> float:
        return float(evaluate(tuple(point))[0] - np.linalg.slogdet(compute_information(point))[1] / 2)

    options = {"gtol": GRADIENT_TOLERANCE}
    point = minimize(
        compute_objective, start, method="trust-exact", jac=True, hess=compute_information, options=options
    ).x
    variances = (np.linalg.solve(compute_information(point), term_basis.T).T * term_basis).sum(axis=1)
    if is_firth := bool((np.abs(variances) > MAX_ERROR_INFLATION**2 * (term_basis**2).sum(axis=1)).any()):
        point = minimize(compute_firth_objective, start, method="BFGS").x
    sensitivities = np.linalg.solve(compute_information(point), term_basis.T)
    variances = (sensitivities.T * term_basis).sum(axis=1)
    if clusters is not None:
        robust = (sum_clusters(evaluate(tuple(point))[1] @ sensitivities, clusters) ** 2).sum(axis=0)
        # Under separation the residuals vanish, and the robust variance with them.
        variances = np.maximum(robust, variances) if is_firth else robust
    estimates = (term_basis @ point)[:, None] + np.outer(Z_95 * np.sqrt(variances), [0, -1, 1])
    estimates[np.abs(vectors[:term_count, ~is_identified]).sum(axis=1) > MIN_RELATIVE_INFORMATION**0.5] = np.nan
    return Refit(estimates, is_firth, scores=whitened @ point[:, None])
