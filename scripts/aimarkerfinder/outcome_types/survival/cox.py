"""Inference in Cox models as R's `coxph` does it: with strata, and with Efron's method for tied times."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import chdtrc

from aimarkerfinder.analysis.intervals import Z_95
from aimarkerfinder.analysis.likelihood import Refit, maximize_likelihood
from aimarkerfinder.analysis.regression import RegressionDesign, encode_sparse
from aimarkerfinder.outcome_types.survival.kaplan_meier import compute_kaplan_meier
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array, IntArray

MAX_ITERATIONS = 40
# In log hazard ratios per SD: a smaller Newton step ends a fit, and a larger one is shortened.
MIN_STEP, MAX_STEP = 1e-3, 0.5
MIN_INFORMATION = 1e-8
MIN_RISK_SUM = 1e-150


class Derivatives(NamedTuple):
    """The derivatives of the log partial likelihood in the scores, for each model.

    Attributes
    ----------
    log_likelihood : (model_count,)
    residuals : (row_count, model_count)
        The gradient, which is the martingale residuals.
    products : (row_count, column_count)
        The information matrix times the columns.
    risk_means : (event_count, column_count)
        The columns' hazard-weighted means in each event's risk set.
    """

    log_likelihood: Float64Array
    residuals: Float64Array
    products: Float64Array
    risk_means: Float64Array


class CoxRegression:
    """Cox models for `design`, whose blocks are the strata."""

    def __init__(self, design: RegressionDesign) -> None:
        assert isinstance(design.outcome, SurvivalOutcome)
        self._design, self._outcome, row_count = design, design.outcome, len(design.blocks)
        self._event_rows = np.flatnonzero(self._outcome.events)
        # Ascending keys run through the strata, and in each from the last time to the first.
        keys = design.blocks * row_count + np.unique(-self._outcome.times, return_inverse=True)[1]
        event_keys, self._event_times = np.unique(keys[self._event_rows], return_inverse=True)
        strata, last_times = event_keys // row_count, np.searchsorted(event_keys, keys)
        self._stratum_starts = np.searchsorted(strata, strata)
        self._stratum_stops = np.searchsorted(strata, strata, side="right")
        rows = np.flatnonzero(np.r_[strata, -1][last_times] == design.blocks)
        exits = csr_array((np.ones(len(rows)), (last_times[rows], rows)), (len(event_keys), row_count))
        self._tie_sums = encode_sparse(self._event_times)
        self._tie_counts = np.bincount(self._event_times)
        tie_ranks = np.argsort(np.argsort(self._event_times, kind="stable"))
        tie_ranks -= (self._tie_counts.cumsum() - self._tie_counts)[self._event_times]
        fractions = tie_ranks / self._tie_counts[self._event_times]
        # Rows to the sums of those that leave the risk set at each time, and of the events at each time.
        self._to_times = vstack([exits, exits * self._outcome.events]).tocsr()
        # The cumulated former and the latter to each event's risk set, less Efron's fraction of the tied events.
        self._to_events = hstack([self._tie_sums.T, -(self._tie_sums * fractions).T]).tocsr()

    def fit_terms(self, terms: Float64Array) -> Refit:
        """Fit `terms` (row_count, term_count) together, and test each for proportional hazards."""
        fit = maximize_likelihood(self._evaluate, terms, self._design.covariates, self._design)
        if fit.scores is None or fit.is_firth:
            return fit
        p_values = self._test_proportional_hazards(fit.scores, np.hstack([terms, self._design.covariates]))
        return Refit(fit.estimates, assumption_p_values=p_values[: terms.shape[1]])

    def fit_each(self, values: Float64Array, null_scores: Float64Array) -> Float64Array:
        """Fit each standardized column of `values` (row_count, column_count) with the covariates, where it is not NaN.

        The covariates' own information matrix stays that at `null_scores`, the result of `fit_covariates`. That leaves
        the estimates exact, and changes a standard error little, since each column is first made orthogonal to them.

        Returns
        -------
        (column_count, 4)
            The coefficient, its 95 % limits and Wald's p-value; NaN if the likelihood has no finite maximum.
        """
        covariates, is_present = self._design.covariates, ~np.isnan(values)
        weights = np.ones((len(values), 1)) if is_present.all() else is_present.astype(float)
        columns = np.where(is_present, values, 0)
        columns -= covariates @ (covariates.T @ columns / len(values))
        inverse = np.linalg.pinv(covariates.T @ self._differentiate(null_scores, covariates).products, hermitian=True)
        results, active, scores = np.full((values.shape[1], 2), np.nan), np.arange(values.shape[1]), null_scores
        coefficients = np.zeros(len(active))
        for _ in range(MAX_ITERATIONS):
            derivatives = self._differentiate(scores, columns, weights, weights[self._event_rows])
            event_proportions = np.maximum(weights[self._event_rows].mean(axis=0), MIN_INFORMATION)
            cross_information = covariates.T @ derivatives.products
            slopes = inverse @ cross_information / event_proportions
            information = np.einsum("rc,rc->c", columns, derivatives.products) - (slopes * cross_information).sum(
                axis=0
            )
            is_valid = information > MIN_INFORMATION
            information[~is_valid] = 1
            gradients = covariates.T @ derivatives.residuals
            steps = (
                np.einsum("rc,rc->c", columns, derivatives.residuals) - (slopes * gradients).sum(axis=0)
            ) / information
            covariate_steps = inverse @ gradients / event_proportions - slopes * steps
            lengths = np.sqrt(steps**2 + (covariate_steps**2).sum(axis=0))
            is_done = is_valid & (lengths < MIN_STEP)
            variances = 1 / information
            if self._design.clusters is not None and is_done.any():
                profiled = columns - covariates @ slopes
                derivatives = self._differentiate(scores, profiled, weights, weights[self._event_rows])
                influences = self._compute_influences(derivatives, profiled, weights[self._event_rows])
                variances = (self._design.sum_clusters(influences / information) ** 2).sum(axis=0)
            factors = MAX_STEP / np.maximum(lengths, MAX_STEP)
            coefficients += factors * steps
            results[active[is_done]] = np.column_stack([coefficients, variances])[is_done]
            if not (is_open := is_valid & ~is_done).any():
                break
            scores = scores + columns * (factors * steps)
            if slopes.size:
                scores += covariates @ (factors * covariate_steps)
            if not is_open.all():
                active, coefficients = active[is_open], coefficients[is_open]
                scores, columns = scores.compress(is_open, axis=1), columns.compress(is_open, axis=1)
                weights = weights if weights.shape[1] == 1 else weights.compress(is_open, axis=1)
        estimates = results[:, :1] + np.outer(Z_95 * np.sqrt(results[:, 1]), [0, -1, 1])
        return np.column_stack([estimates, chdtrc(1, results[:, 0] ** 2 / results[:, 1])])

    def fit_covariates(self) -> Float64Array:
        """Return the (row_count, 1) scores of the model of the covariates alone."""
        covariates, scores = self._design.covariates, None
        if covariates.size:
            scores = maximize_likelihood(self._evaluate, covariates[:, :0], covariates, self._design).scores
        return np.zeros((len(covariates), 1)) if scores is None else scores

    def _evaluate(self, scores: Float64Array, columns: Float64Array) -> tuple[float, Float64Array, Float64Array]:
        derivatives = self._differentiate(scores, columns)
        influences = self._compute_influences(derivatives, columns)
        return -derivatives.log_likelihood.item(), influences, columns.T @ derivatives.products

    def _test_proportional_hazards(self, scores: Float64Array, columns: Float64Array) -> Float64Array:
        """Return each column's p-value in the score test of `cox.zph`, on its Kaplan-Meier time scale."""
        times = self._outcome.times
        curve = compute_kaplan_meier(times, self._outcome.events, np.ones(len(times)))
        scale = curve.survival[(np.searchsorted(curve.times, times[self._event_rows]) - 1).clip(0), None]
        constant, linear, square = (
            self._differentiate(scores, columns, event_weights=(scale - scale.mean()) ** power) for power in range(3)
        )
        cross_information = columns.T @ linear.products
        inverse = np.linalg.pinv(columns.T @ constant.products, hermitian=True)
        variances = np.diag(columns.T @ square.products - cross_information @ inverse @ cross_information)
        statistics = (linear.residuals[:, 0] @ columns) ** 2 / np.where(variances > MIN_INFORMATION, variances, np.nan)
        return np.asarray(chdtrc(1, statistics))

    def _differentiate(
        self,
        scores: Float64Array,
        columns: Float64Array,
        weights: Float64Array | float = 1.0,
        event_weights: Float64Array | float = 1.0,
    ) -> Derivatives:
        """`scores` and `weights` (row_count, ·) and `event_weights` (event_count, ·) have 1 or column_count columns."""
        shifted = scores - scores.max()
        hazards = np.exp(shifted) * weights
        risk_sums = np.maximum(self._sum_risk_sets(hazards), MIN_RISK_SUM)
        increments, risk_means = event_weights / risk_sums, self._sum_risk_sets(hazards * columns) / risk_sums
        residuals = -hazards * self._accumulate(increments)
        products = -residuals * columns - hazards * self._accumulate(increments * risk_means)
        residuals[self._event_rows] += event_weights
        log_likelihood = (event_weights * (shifted[self._event_rows] - np.log(risk_sums))).sum(axis=0)
        return Derivatives(log_likelihood, residuals, products, risk_means)

    def _compute_influences(
        self, derivatives: Derivatives, columns: Float64Array, event_weights: Float64Array | float = 1.0
    ) -> Float64Array:
        """Return the (row_count, column_count) score residuals."""
        tie_means = (self._tie_sums @ derivatives.risk_means / self._tie_counts[:, None])[self._event_times]
        influences = -derivatives.products
        influences[self._event_rows] += event_weights * (columns[self._event_rows] - tie_means)
        return influences

    def _sum_risk_sets(self, values: Float64Array) -> Float64Array:
        """Sum `values` (row_count, column_count) over each event's risk set."""
        sums = self._to_times @ values
        _cumulate_in_strata(sums[: len(self._tie_counts)], self._stratum_starts)
        return np.asarray(self._to_events @ sums)

    def _accumulate(self, values: Float64Array) -> Float64Array:
        """Sum `values` (event_count, column_count) over the events at which each row is at risk."""
        sums, time_count = self._to_events.T @ values, len(self._tie_counts)
        _cumulate_in_strata(sums[:time_count][::-1], time_count - self._stratum_stops[::-1])
        return np.asarray(self._to_times.T @ sums)


def _cumulate_in_strata(values: Float64Array, starts: IntArray) -> None:
    """Replace each row of `values` with the sum of the rows from its entry in `starts` up to itself."""
    np.cumsum(values, axis=0, out=values)
    if starts[-1]:
        values -= np.where(starts[:, None] > 0, values[starts - 1], 0)
