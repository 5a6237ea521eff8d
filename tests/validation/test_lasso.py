from dataclasses import replace

import numpy as np
import pytest
from helpers import create_training_set
from scipy.special import softmax
from sklearn.linear_model import Lasso, LogisticRegression
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.preprocessing.scaled_data import OmittedFeatures
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival
from aimarkerfinder.stats.association import select_top_features
from aimarkerfinder.validation.lasso import compute_lasso_path, fit_lasso, select_lasso_columns
from aimarkerfinder.validation.proximal import BatchLoss

RELATIVE_PENALTY = 0.3


def scale(study):
    return create_training_set(study.to_dataset()).scaled


def fit_coefficients(values, outcome):
    """Return the intercepts and the coefficients of all features, as (output_count, 1 + feature_count)."""
    weights = np.full((1, len(values)), 1 / len(values))
    loss = BatchLoss(create_loss(outcome, weights[0]))
    *_, fit = compute_lasso_path(values, loss, weights, np.array([0.6, RELATIVE_PENALTY]), 1e-5)
    coefficients = np.zeros((len(fit.coefficients), 1 + values.shape[1]))
    coefficients[:, np.r_[0, 1 + fit.columns]] = fit.coefficients[:, 0]
    return coefficients


def compute_penalty(data, targets):
    return RELATIVE_PENALTY * np.abs((targets - targets.mean()) @ data.values).max() / len(targets)


def test_the_linear_lasso_is_scikit_learns():
    data = scale(simulate_continuous(60, 300))
    targets = data.outcome.transform.transform(data.outcome.values)
    expected = Lasso(compute_penalty(data, targets), tol=1e-9).fit(data.values, targets).coef_
    assert fit_coefficients(data.values, data.outcome)[0, 1:] == pytest.approx(expected, abs=1e-3)


def test_the_logistic_lasso_is_liblinears():
    data = scale(simulate(60, 300, 8, 1))
    labels = data.outcome.labels
    strength = 1 / compute_penalty(data, labels) / 60
    reference = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", tol=1e-8, intercept_scaling=100)
    expected = reference.fit(data.values, labels).coef_[0]
    assert fit_coefficients(data.values, data.outcome)[0, 1:] == pytest.approx(expected, abs=1e-3)


def test_the_cox_lasso_is_coxnets_with_tied_times():
    data = scale(simulate_survival(80, 100))
    outcome = SurvivalOutcome(np.ceil(data.outcome.times / 3), data.outcome.events)
    reference = CoxnetSurvivalAnalysis(l1_ratio=1, n_alphas=20, alpha_min_ratio=RELATIVE_PENALTY, tol=1e-12)
    expected = reference.fit(data.values, Surv.from_arrays(outcome.events, outcome.times)).coef_[:, -1]
    assert fit_coefficients(data.values, outcome)[0, 1:] == pytest.approx(expected, abs=1e-3)


def test_the_grouped_lasso_meets_its_optimality_conditions():
    data = scale(simulate(60, 300, 6, 2, ("a", "b", "c")))
    coefficients, indicators = fit_coefficients(data.values, data.outcome), np.eye(3)[data.outcome.labels]
    probabilities = softmax(coefficients[:, 0] + data.values @ coefficients[:, 1:].T, axis=1)
    gradient_norms = np.linalg.norm((indicators - probabilities).T @ data.values, axis=0)
    penalty = RELATIVE_PENALTY * np.linalg.norm(data.outcome.scores.T @ data.values, axis=0).max()
    assert gradient_norms[coefficients[:, 1:].any(axis=0)] == pytest.approx(penalty, rel=1e-3)
    assert gradient_norms.max() <= 1.001 * penalty


def test_a_screen_on_all_rows_does_not_make_the_lasso_keep_noise():
    data = scale(simulate(200, 20_000, 3, 1.5))
    columns = np.sort(select_top_features(data.values, data.outcome.scores, 1000))
    screened = replace(data.take_features(columns), omitted=OmittedFeatures(np.array([19_000]), list))
    assert len(fit_lasso(screened, 0).rank_columns()) <= 1.5 * len(fit_lasso(data, 0).rank_columns())


@pytest.mark.parametrize(
    "study", [simulate(100, 200, 3, 2), simulate_continuous(100, 200, 3), simulate_survival(200, 200, 3)]
)
def test_planted_markers_enter_first(study):
    data, expected = scale(study), {study.features[column] for column in study.planted}
    for columns in (fit_lasso(data, 0).rank_columns()[:3], select_lasso_columns(data, 3)):
        assert {data.feature_ids[column] for column in columns} == expected
