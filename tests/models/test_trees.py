import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from aimarkerfinder.models.forest import compute_importances, grow_trees
from aimarkerfinder.models.tree_fitting import convert_trees


def test_converted_trees_predict_as_scikit_learns(pipeline_result):
    training_set, rng = pipeline_result.training_set, np.random.default_rng(0)
    data, scaler = training_set.scaled, training_set.scaler
    trees = list(grow_trees(data.values, data.outcome, data.structure.weights, 20, rng))
    values = training_set.dataset.values * rng.uniform(0.5, 2, data.values.shape)
    expected = np.mean([tree.predict(scaler.transform(values).astype(np.float32)) for tree in trees], axis=0)
    assert np.exp(convert_trees(trees, scaler).predict_scores(values, scaler)) == pytest.approx(expected)


def test_the_forest_ranks_features_as_scikit_learns(pipeline_result):
    data = pipeline_result.training_set.scaled
    actual = compute_importances(data.values, data.outcome, data.structure.weights, 400, np.random.default_rng(0))
    expected = RandomForestClassifier(400, random_state=0).fit(data.values, data.outcome.labels).feature_importances_
    assert actual == pytest.approx(expected, abs=0.05)
