"""The paper's grid searches against `GridSearchCV`."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.tree import DecisionTreeClassifier

from aimarkerfinder.models import grids

FOREST_GRID = {"max_depth": [2, 4, 13], "n_estimators": [4, 15], "random_state": [3]}
TREE_GRID = {
    "max_depth": [1, 3, 9],
    "max_leaf_nodes": [3, 5, 20],
    "min_samples_split": [2, 4, 9],
    "random_state": [0, 1],
}


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    ("grid", "score_grid", "estimator"),
    [
        (FOREST_GRID, grids.score_forest_grid, RandomForestClassifier()),
        (TREE_GRID, grids.score_tree_grid, DecisionTreeClassifier(**grids.ENTROPY_TREE_PARAMETERS)),
    ],
)
def test_scores_and_choice_equal_grid_search_cv(class_count, grid, score_grid, estimator):
    labels, folds = np.arange(45) % class_count, np.arange(45) // 15
    values = (np.random.default_rng(class_count).normal(size=(45, 5)) + 0.6 * labels[:, None]).round(1)
    reference = GridSearchCV(estimator, grid, cv=PredefinedSplit(folds)).fit(values, labels)
    scores = score_grid(grid, values, labels, folds == np.arange(3)[:, None])
    assert scores.ravel().tolist() == reference.cv_results_["mean_test_score"].tolist()
    assert grids.select_best_parameters(grid, scores) == reference.best_params_
