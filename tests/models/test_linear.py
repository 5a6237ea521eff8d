import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.outcome_types.categorical.loss import CrossEntropyLoss
from aimarkerfinder.outcome_types.continuous.loss import SquaredLoss
from aimarkerfinder.outcome_types.survival.loss import CoxLoss
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.stats.columns import compute_softmax, standardize

seeds = st.integers(0, 10_000)


def draw_problem(seed):
    rng = np.random.default_rng(seed)
    return rng, standardize(rng.normal(size=(40, 3))), rng.uniform(0.5, 2, 40)


@given(seeds, st.integers(2, 4))
def test_cross_entropy_gives_ridge_logistic_regression(seed, class_count):
    (_, values, weights), labels = draw_problem(seed), np.arange(40) % class_count
    fit = fit_linear_model(values, CrossEntropyLoss(labels, weights), penalty=4)
    expected = LogisticRegression(C=0.25, tol=1e-10).fit(values, labels, weights).predict_proba(values)
    assert compute_softmax(fit.compute_scores(values)) == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_the_squared_loss_gives_ridge_regression(seed):
    rng, values, weights = draw_problem(seed)
    targets = rng.normal(size=40)
    expected = Ridge(alpha=3).fit(values, targets, weights)
    fit = fit_linear_model(values, SquaredLoss(targets, weights), penalty=3)
    assert fit.coefficients[:, 0] == pytest.approx([expected.intercept_, *expected.coef_], abs=1e-5)


@given(seeds)
def test_the_cox_loss_gives_breslows_fit_and_standard_errors_with_tied_times(seed):
    rng, values, _ = draw_problem(seed)
    times, events = np.ceil(3 * rng.exponential(np.exp(-0.5 * values[:, 0]))), rng.random(40) < 0.7
    expected = PHReg(times, values, status=events, ties="breslow").fit()
    fit = fit_linear_model(values, CoxLoss(times, events, np.ones(40)), penalty=0)
    assert fit.coefficients[:, 0] == pytest.approx([0, *expected.params], abs=1e-4)
    assert np.sqrt(fit.variances[1:, 0]) == pytest.approx(expected.bse, abs=1e-4)


def test_a_weight_of_two_equals_a_repeated_row_in_the_cox_loss():
    rng, values, _ = draw_problem(0)
    times, events, counts = np.ceil(3 * rng.exponential(size=40)), rng.random(40) < 0.7, rng.integers(1, 3, 40)
    rows = np.repeat(np.arange(40), counts)
    expected = fit_linear_model(values[rows], CoxLoss(times[rows], events[rows], np.ones(len(rows))), penalty=0)
    actual = fit_linear_model(values, CoxLoss(times, events, counts.astype(float)), penalty=0)
    assert actual.coefficients == pytest.approx(expected.coefficients, abs=1e-5)


@given(seeds)
def test_the_ridge_cox_fit_and_its_survival_probabilities_are_scikit_survivals(seed):
    rng, values, _ = draw_problem(seed)
    times, events = np.ceil(3 * rng.exponential(np.exp(-0.5 * values[:, 0]))), rng.random(40) < 0.7
    expected = CoxPHSurvivalAnalysis(alpha=5, ties="breslow").fit(values, Surv.from_arrays(events, times))
    fit = fit_linear_model(values, CoxLoss(times, events, np.ones(40)), penalty=5)
    assert fit.coefficients[1:, 0] == pytest.approx(expected.coef_, abs=1e-4)
    scores = fit.compute_scores(values)
    settings = DEFAULTS.override(horizon=2).classify
    link = get_outcome_type("survival").fit_link(SurvivalOutcome(times, events), scores, np.ones(40), settings)
    survival = [curve(2) for curve in expected.predict_survival_function(values)]
    assert link.predict(scores).survival_probabilities == pytest.approx(survival, abs=1e-3)
