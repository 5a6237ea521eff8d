"""The unpenalized refit against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import create_dataset
from scipy.special import expit

from aimarkerfinder.analysis.coefficients import list_coefficients
from aimarkerfinder.models.formula import Formula, Term
from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.effects import create_estimator

RNG = np.random.default_rng(0)
SCALED, ROWS = RNG.normal(size=(120, 2)), np.arange(120)
TERMS = [Term("linear", (0,)), Term("square", (1,))]
COLUMNS = np.column_stack([SCALED[:, 0], SCALED[:, 1] ** 2])
SCORES = COLUMNS @ [0.8, -0.4]
LABELS = (RNG.random(120) < expit(SCORES)).astype(int)
TIMES, EVENTS = np.ceil(4 * RNG.exponential(np.exp(-SCORES))), RNG.random(120) < 0.8


def refit(dataset, terms=TERMS):
    """Refit a formula whose own coefficients are far from the maximum likelihood."""
    coefficients = np.zeros((1 + len(terms), max(1, len(dataset.outcome.class_names))))
    coefficients[1:, -1] = 0.1
    return list_coefficients(Formula(terms, coefficients, 1.0), dataset.values, create_estimator(dataset, None))


def assert_matches(coefficients, fit):
    expected = np.column_stack([fit.params, fit.conf_int()])[:2]
    assert np.array([item.refit for item in coefficients]) == pytest.approx(expected, abs=1e-4)
    assert not any(item.is_firth for item in coefficients)


def test_odds_ratios_are_those_of_logistic_regression_with_the_batches():
    design = np.column_stack([COLUMNS, np.eye(3)[ROWS % 3]])
    assert_matches(refit(create_dataset(SCALED, LABELS, batches=ROWS % 3)), sm.Logit(LABELS, design).fit(disp=0))


def test_paired_samples_get_cluster_robust_intervals():
    subjects = np.where(LABELS, LABELS.cumsum(), (1 - LABELS).cumsum())
    options = {"groups": subjects, "use_correction": False}
    fit = sm.Logit(LABELS, sm.add_constant(COLUMNS, False)).fit(disp=0, cov_type="cluster", cov_kwds=options)
    margins = [item.refit.high - item.refit.value for item in refit(create_dataset(SCALED, LABELS, subjects))]
    assert margins == pytest.approx(1.959964 * fit.bse[:2] * np.sqrt(subjects.max() / (subjects.max() - 1)), rel=1e-4)


def test_slopes_are_those_of_least_squares():
    outcome = SCORES + RNG.normal(size=120)
    standardized = ContinuousOutcome(outcome).transform.transform(outcome)
    fit = sm.OLS(standardized, sm.add_constant(COLUMNS, False)).fit()
    assert_matches(refit(create_dataset(SCALED, ContinuousOutcome(outcome))), fit)


def test_hazard_ratios_are_those_of_a_stratified_cox_model_with_efrons_ties():
    fit = sm.PHReg(TIMES, COLUMNS, EVENTS, strata=ROWS % 2, ties="efron").fit()
    assert_matches(refit(create_dataset(SCALED, SurvivalOutcome(TIMES, EVENTS), batches=ROWS % 2)), fit)


def test_under_separation_firths_estimate_adds_a_half_to_each_cell():
    exposure, labels = np.repeat([0.0, 0, 1], [12, 5, 9]), np.repeat([0, 1, 1], [12, 5, 9])
    (item,) = refit(create_dataset(np.column_stack([exposure, np.arange(26)]), labels), TERMS[:1])
    assert item.is_firth
    assert item.refit.value == pytest.approx(np.log(12.5 * 9.5 / (5.5 * 0.5)), abs=1e-3)


def test_a_level_without_events_gets_a_finite_hazard_ratio():
    values = np.column_stack([~EVENTS & (ROWS % 2 == 0), ROWS])
    (item,) = refit(create_dataset(values, SurvivalOutcome(TIMES, EVENTS)), TERMS[:1])
    assert item.is_firth
    assert -8 < item.refit.low < item.refit.value < 0


def test_terms_that_are_copies_have_no_estimate():
    coefficients = refit(create_dataset(SCALED, LABELS), [*TERMS, TERMS[1]])
    assert [np.isnan(item.refit.value) for item in coefficients] == [False, True, True]
