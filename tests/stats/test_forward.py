"""Forward selection against exhaustive ridge fits."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.stats.forward import compute_held_out_correlations, predict_by_ridge, screen_for_paths, trace_paths
from aimarkerfinder.stats.screening import whiten_scores

SAMPLE_COUNT, FEATURE_COUNT = 40, 12
NO_CONSTRAINTS = np.zeros((0, FEATURE_COUNT), dtype=np.float32)
UNIT_NOISE = np.ones(FEATURE_COUNT, dtype=np.float32)
EQUAL_WEIGHTS = np.full((1, SAMPLE_COUNT), 1 / SAMPLE_COUNT, dtype=np.float32)


def draw_problem(seed, score_count=1):
    rng = np.random.default_rng(seed)
    values = standardize(rng.normal(size=(SAMPLE_COUNT, FEATURE_COUNT)) + rng.normal(size=(SAMPLE_COUNT, 1)))
    scores = values[:, :4] @ rng.normal(size=(4, score_count)) + rng.normal(size=(SAMPLE_COUNT, score_count))
    return values.astype(np.float32), whiten_scores(scores, np.ones(SAMPLE_COUNT)), rng


def compute_penalized_error(values, scores, weights, penalty):
    values, scores = (np.sqrt(weights)[:, None] * (array - weights @ array) for array in (values, scores))
    coefficients = np.linalg.solve(values.T @ values + penalty, values.T @ scores)
    return ((scores - values @ coefficients) ** 2).sum() + np.trace(coefficients.T @ penalty @ coefficients)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("score_count", "constraint_count"), [(1, 0), (3, 0), (1, 1)])
def test_each_step_adds_the_column_with_the_lowest_ridge_error(seed, score_count, constraint_count):
    values, scores, rng = draw_problem(seed, score_count)
    weights = rng.dirichlet(np.ones(SAMPLE_COUNT), 2).astype(np.float32)
    noise_variances = rng.uniform(0.5, 2, FEATURE_COUNT).astype(np.float32)
    constraints = rng.uniform(5, 15, (constraint_count, FEATURE_COUNT)).astype(np.float32)
    penalty = np.diag(noise_variances.astype(float)) + constraints.T @ constraints
    paths = trace_paths(values, scores, weights, noise_variances, constraints, 5)
    for path, gains, path_weights in zip(*paths, weights.astype(float), strict=True):

        def compute_error(columns, path_weights=path_weights):
            return compute_penalized_error(values[:, columns], scores, path_weights, penalty[np.ix_(columns, columns)])

        for step in range(constraint_count, 5):
            errors = {j: compute_error([*path[:step], j]) for j in range(FEATURE_COUNT) if j not in path[:step]}
            assert path[step] == min(errors, key=errors.get)
            assert gains[step] * score_count == pytest.approx(compute_error(path[:step]) - errors[path[step]], abs=1e-4)


def test_near_copies_and_constant_columns_never_enter():
    values, scores, rng = draw_problem(0)
    values[:, 4:8] = -values[:, :4] + 0.05 * rng.normal(size=(SAMPLE_COUNT, 4))
    values[:, 11] = 0
    (path,), (gains,) = trace_paths(values, scores, EQUAL_WEIGHTS, UNIT_NOISE, NO_CONSTRAINTS, FEATURE_COUNT)
    assert sorted(j % 4 if j < 8 else j for j in path[~np.isnan(gains)]) == [0, 1, 2, 3, 8, 9, 10]


def test_columns_that_correlate_only_through_the_outcome_are_not_copies():
    values, scores, rng = draw_problem(0)
    values[:, :3] = standardize(scores + 0.1 * rng.normal(size=(SAMPLE_COUNT, 3)))
    assert set(trace_paths(values, scores, EQUAL_WEIGHTS, UNIT_NOISE, NO_CONSTRAINTS, 3).columns[0]) == {0, 1, 2}


def test_screening_keeps_the_best_columns_of_every_weighting():
    values, scores, _ = draw_problem(1)
    halves = np.eye(2, dtype=np.float32).repeat(SAMPLE_COUNT // 2, axis=1)
    covariances = [np.cov(scores[half > 0].T, values[half > 0].T)[0, 1:] for half in halves]
    expected = np.sort(np.argsort(np.abs(covariances))[:, -3:])
    actual = screen_for_paths(values, scores, halves * 2 / SAMPLE_COUNT, 0 * UNIT_NOISE, 3)
    assert np.sort(actual).tolist() == expected.tolist()


def test_each_path_has_its_own_target_and_eligible_columns():
    values, _, _ = draw_problem(0)
    targets, is_eligible = values.T[[2, 5, 5], :, None], np.arange(FEATURE_COUNT) != np.array([[0], [0], [5]])
    paths = trace_paths(values, targets, EQUAL_WEIGHTS.repeat(3, axis=0), UNIT_NOISE, NO_CONSTRAINTS, 4, is_eligible)
    assert paths.columns[:2, 0].tolist() == [2, 5]
    assert 5 not in paths.columns[2]


def test_ridge_predictions_are_those_of_scikit_learn():
    values, scores, rng = draw_problem(3, score_count=2)
    weights, columns = rng.dirichlet(np.ones(SAMPLE_COUNT), 2).astype(np.float32), np.array([[0, 3, 7], [9, 1, 2]])
    predictions = predict_by_ridge(values, scores, weights, columns, 0.4)
    for actual, path_weights, path in zip(predictions, weights, columns, strict=True):
        expected = Ridge(alpha=0.4).fit(values[:, path], scores, path_weights).predict(values[:, path])
        assert actual == pytest.approx(expected - path_weights @ scores, abs=1e-4)


def test_held_out_correlations_are_those_of_refitted_ridge_models():
    values, scores, rng = draw_problem(2, score_count=2)
    is_test = np.arange(SAMPLE_COUNT) % 4 == np.arange(4)[:, None]
    columns = np.array([rng.permutation(FEATURE_COUNT)[:5] for _ in is_test])
    training_weights, test_weights = (~is_test / 30).astype(np.float32), (is_test / 40).astype(np.float32)
    actual = compute_held_out_correlations(
        values, scores, training_weights, test_weights, UNIT_NOISE, NO_CONSTRAINTS, columns
    )
    for size in range(1, 6):
        predictions = np.zeros_like(scores)
        for rows, path in zip(is_test, columns, strict=True):
            model = Ridge(alpha=30).fit(values[~rows][:, path[:size]], scores[~rows])
            predictions[rows] = model.predict(values[rows][:, path[:size]]) - scores[~rows].mean(axis=0)
        expected = np.vdot(predictions, scores) / np.linalg.norm(predictions) / np.linalg.norm(scores)
        assert actual[size - 1] == pytest.approx(expected, abs=1e-4)
