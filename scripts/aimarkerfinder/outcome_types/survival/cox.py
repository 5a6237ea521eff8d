"""Inference in Cox models as R's `coxph` does it: with strata, and with Efron's method for tied times."""

from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from aimarkerfinder.analysis.intervals import Z_95
from aimarkerfinder.analysis.likelihood import Refit, maximize_likelihood
from aimarkerfinder.analysis.regression import RegressionDesign, sum_clusters
from aimarkerfinder.outcome_types.survival.kaplan_meier import compute_kaplan_meier
from aimarkerfinder.outcome_types.survival.risk_sets import Derivatives, RiskSets
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array

MAX_ITERATIONS = 40
# In log hazard ratios per SD: a smaller Newton step ends a fit, and a larger one is shortened.
MIN_STEP, MAX_STEP = 2e-3, 0.5
MIN_INFORMATION = 1e-8


class CoxRegression:
    """Cox models for `design`, whose blocks are the strata. Its outcome has an event."""

    def __init__(self, design: RegressionDesign) -> None:
        assert isinstance(design.outcome, SurvivalOutcome)
        self._order = order = np.lexsort((-design.outcome.times, design.blocks))
        self._outcome, self._covariates = design.outcome.take(order), design.covariates[order]
        self._risk_sets = RiskSets(self._outcome, design.blocks[order])
        self._clusters = None if design.clusters is None else design.clusters[order]

    def fit_terms(self, terms: Float64Array) -> Refit:
        """Fit `terms` (row_count, term_count) together, and test each for proportional hazards."""
        fit = maximize_likelihood(self._evaluate, terms[self._order], self._covariates, self._clusters)
        if fit.scores is None or fit.is_firth:
            return Refit(fit.estimates, fit.is_firth)
        p_values = self._test_proportional_hazards(fit.scores, np.hstack([terms[self._order], self._covariates]))
        return Refit(fit.estimates, assumption_p_values=p_values[: terms.shape[1]])

    def fit_each(self, values: Float64Array) -> Float64Array:
        """Fit each standardized column of `values` (row_count, column_count) with the covariates, where it is not NaN.

        The covariates' own information matrix stays that of the model without a feature. That leaves the estimates
        exact, and changes a standard error little, since each column is first made orthogonal to the covariates.

        Returns
        -------
        (column_count, 4)
            The coefficient, its 95 % limits and Wald's p-value; NaN if the likelihood has no finite maximum.
        """
        columns, covariates, scores = values.take(self._order, axis=0), self._covariates, self._null_model[0]
        weights = np.ones((len(columns), 1))
        if (is_missing := np.isnan(columns)).any():
            weights, columns[is_missing] = (~is_missing).astype(float), 0
        if covariates.size:
            columns -= covariates @ (covariates.T @ columns / len(columns))
        results, active = np.full((columns.shape[1], 2), np.nan), np.arange(columns.shape[1])
        coefficients = np.zeros(len(active))
        for _ in range(MAX_ITERATIONS):
            steps, variances = self._compute_newton_steps(scores, columns, weights)
            lengths = np.linalg.norm(steps, axis=0)
            steps *= MAX_STEP / np.maximum(lengths, MAX_STEP)
            coefficients += steps[0]
            is_done, is_open = lengths < MIN_STEP, lengths >= MIN_STEP
            results[active[is_done]] = np.column_stack([coefficients, variances])[is_done]
            if not is_open.any():
                break
            scores = scores + columns * steps[0] + (covariates @ steps[1:] if covariates.size else 0)
            if not is_open.all():
                active, coefficients = active[is_open], coefficients[is_open]
                scores, columns = scores.compress(is_open, axis=1), columns.compress(is_open, axis=1)
                weights = weights if weights.shape[1] == 1 else weights.compress(is_open, axis=1)
        estimates = results[:, :1] + np.outer(Z_95 * np.sqrt(results[:, 1]), [0, -1, 1])
        return np.column_stack([estimates, chdtrc(1, results[:, 0] ** 2 / results[:, 1])])

    def _compute_newton_steps(
        self, scores: Float64Array, columns: Float64Array, weights: Float64Array
    ) -> tuple[Float64Array, Float64Array]:
        """Return each model's step (1 + covariate_count, column_count), and the variance of its column's coefficient.

        Both are NaN for a column without information.
        """
        covariates, event_weights = self._covariates, weights[self._risk_sets.event_rows]
        derivatives = Derivatives(self._risk_sets, scores, columns, weights, event_weights)
        gradient, information = derivatives.gradient, derivatives.information
        slopes = covariate_steps = np.empty((0, columns.shape[1]))
        if covariates.size:
            inverse, event_proportions = self._null_model[1], np.maximum(event_weights.mean(axis=0), MIN_INFORMATION)
            cross_information, covariate_gradient = (
                covariates.T @ derivatives.products,
                covariates.T @ derivatives.residuals,
            )
            slopes, covariate_steps = (
                inverse @ part / event_proportions for part in (cross_information, covariate_gradient)
            )
            gradient = gradient - (slopes * covariate_gradient).sum(axis=0)
            information = information - (slopes * cross_information).sum(axis=0)
        variances = 1 / np.where(information > MIN_INFORMATION, information, np.nan)
        steps = np.vstack([gradient * variances, covariate_steps - slopes * gradient * variances])
        if self._clusters is not None:
            profiled = Derivatives(self._risk_sets, scores, columns - covariates @ slopes, weights, event_weights)
            variances = (sum_clusters(profiled.influences * variances, self._clusters) ** 2).sum(axis=0)
        return steps, variances

    @cached_property
    def _null_model(self) -> tuple[Float64Array, Float64Array]:
        """The (row_count, 1) scores and the inverse information matrix of the model of the covariates alone."""
        covariates, scores = self._covariates, None
        if covariates.size:
            scores = maximize_likelihood(self._evaluate, covariates[:, :0], covariates, self._clusters).scores
        scores = np.zeros((len(covariates), 1)) if scores is None else scores
        return scores, np.linalg.pinv(self._evaluate(scores, covariates)[2], hermitian=True)

    def _evaluate(self, scores: Float64Array, columns: Float64Array) -> tuple[float, Float64Array, Float64Array]:
        derivatives = Derivatives(self._risk_sets, scores, columns)
        return -derivatives.log_likelihood, derivatives.influences, columns.T @ derivatives.products

    def _test_proportional_hazards(self, scores: Float64Array, columns: Float64Array) -> Float64Array:
        """Return each column's p-value in the score test of `cox.zph`, on its Kaplan-Meier time scale."""
        times, events = self._outcome.times, self._outcome.events
        curve = compute_kaplan_meier(times, events, np.ones(len(times)))
        scale = curve.survival[(np.searchsorted(curve.times, times[events]) - 1).clip(0), None]
        constant, linear, square = (
            Derivatives(self._risk_sets, scores, columns, event_weights=(scale - scale.mean()) ** power)
            for power in range(3)
        )
        cross_information = columns.T @ linear.products
        inverse = np.linalg.pinv(columns.T @ constant.products, hermitian=True)
        variances = square.information - np.diag(cross_information @ inverse @ cross_information)
        return np.asarray(chdtrc(1, linear.gradient**2 / np.where(variances > MIN_INFORMATION, variances, np.nan)))
