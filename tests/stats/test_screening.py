"""The adjustment of features against least squares."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome
from aimarkerfinder.stats.screening import adjust_features, linearize_features, whiten_scores

ROWS = np.arange(80)
CLASSES = CategoricalOutcome(["a", "b"] * 40)


def create_table(values, outcome=CLASSES, subjects=ROWS, confounders=np.zeros((80, 0)), is_present=ROWS >= 0):  # noqa: B008
    """The first feature is a complete layer, and the others are a layer that the samples in `is_present` have."""
    layer_indices = np.arange(values.shape[1]).clip(max=1)
    return SimpleNamespace(
        values=values,
        outcome=outcome,
        structure=SampleStructure.from_outcome(outcome, subjects, 0 * ROWS, confounders),
        layer_indices=layer_indices,
        has_layer=np.column_stack([ROWS >= 0, is_present]),
        layer_widths=np.full(2, values.shape[1] // 2),
    )


def adjust(*arguments, **keywords):
    return adjust_features(create_table(*arguments, **keywords), within_subjects=True)


def draw_noise(feature_count, seed=0):
    return np.random.default_rng(seed).normal(size=(80, feature_count))


def test_r_squared_is_that_of_the_soft_clipped_feature():
    values = draw_noise(5) + CLASSES.labels[:, None]
    expected = stats.pearsonr(np.tanh(stats.zscore(values) / 2), CLASSES.labels[:, None]).statistic ** 2
    assert adjust(values).r_squared == pytest.approx(expected, abs=1e-5)


def test_a_covariate_leaves_no_trace():
    ages = draw_noise(1, seed=1) + 2 * CLASSES.labels[:, None]
    with_effect, without_effect = (adjust(draw_noise(20) + slope * ages, confounders=ages) for slope in (30, 0))
    assert with_effect.values == pytest.approx(without_effect.values, abs=1e-4)
    assert ages.T @ np.hstack([with_effect.values, with_effect.scores]) == pytest.approx(0, abs=1e-3)


def test_only_a_u_shaped_feature_is_replaced_by_its_deviation():
    values = draw_noise(100)
    values[:, 3] += 4 * np.tile([0, 1, 0, -1], 20)
    values[:, 4] += 4 * CLASSES.labels
    features = adjust(values)
    assert np.flatnonzero(features.is_u_shaped).tolist() == [3]
    assert features.select_best_columns(2).tolist() == [3, 4]
    linearized = linearize_features(create_table(values), features.is_u_shaped, values[:7])
    assert linearized == pytest.approx(features.values[:7], abs=1e-4)


def test_a_layer_is_described_by_the_samples_that_have_it():
    values, is_present = draw_noise(4) + CLASSES.labels[:, None], (CLASSES.labels == 1) | (ROWS < 24)
    values[:, 3] = draw_noise(1, seed=1)[:, 0] * (0.1 + 5 * CLASSES.labels)
    clipped = np.tanh(stats.zscore(values[is_present, 1:3]) / 2)
    expected = stats.pearsonr(clipped, CLASSES.labels[is_present, None]).statistic ** 2 * is_present.mean()
    values[~is_present, 1:] = 100
    table = create_table(values, is_present=is_present)
    features = adjust_features(table, within_subjects=True)
    assert features.r_squared[1:3] == pytest.approx(expected, abs=1e-5)
    assert features.is_u_shaped.tolist() == [False, False, False, True]
    assert is_present @ features.values[:, 1:] == pytest.approx(0, abs=1e-3)
    assert linearize_features(table, features.is_u_shaped) == pytest.approx(features.values, abs=1e-4)


def test_subject_effects_are_shrunk_to_the_size_of_the_noise():
    values = draw_noise(50) + 20 * draw_noise(50, seed=1)[ROWS // 2]
    pairs = adjust(values, subjects=ROWS // 2).values.reshape(40, 2, 50)
    assert np.corrcoef(pairs[:, 0].ravel(), pairs[:, 1].ravel())[0, 1] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(("change_between_visits", "group_count"), [(0.1, 40), (3, 80)])
def test_visits_are_replicates_unless_the_outcome_changes_between_them(change_between_visits, group_count):
    outcome = ContinuousOutcome(draw_noise(1)[ROWS // 2, 0] + change_between_visits * draw_noise(1, seed=1)[:, 0])
    assert adjust(draw_noise(3), outcome, ROWS // 2).group_count == group_count


def test_whitened_scores_have_unit_covariance_and_lose_the_redundant_column():
    weights = np.random.default_rng(0).random(80)
    scores = whiten_scores(CategoricalOutcome(list(map(str, ROWS % 4))).scores, weights)
    assert np.cov(scores.T, aweights=weights, ddof=0) == pytest.approx(np.eye(3), abs=1e-5)
