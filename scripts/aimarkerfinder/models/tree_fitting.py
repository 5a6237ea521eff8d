"""Fit the forest and the tree with scikit-learn, and convert them to arrays."""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.models import grids
from aimarkerfinder.models.forest import grow_trees
from aimarkerfinder.models.trees import LEAF, Trees
from aimarkerfinder.models.weighting import compute_fitting_weights
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import round_significant
from aimarkerfinder.utils.random import create_rng

MIN_CLASS_LEAF_FRACTION = 0.02
MIN_REGRESSION_LEAF_FRACTION = 0.1
# A forest's exact thresholds, the midpoints between samples, would reveal their values. They are rounded to this many
# significant digits, or to as many more as resolve this fraction of the marker's scale.
FOREST_THRESHOLD_DIGITS = 3
FOREST_THRESHOLD_RESOLUTION = 0.1


def fit_forest(data: ScaledData, scaler: Scaler, settings: ClassifySettings, seed: int) -> Trees:
    """Fit the forest, tuned on the paper's grid if `settings` ask for that. `scaler` gave `data.values`."""
    outcome = data.outcome
    if settings.tuning == "none" or not outcome.has_classes:
        return fit_untuned_forest(data, scaler, settings.forest_trees, seed)
    grid, test_masks = grids.build_forest_grid(settings, seed), split_inner_folds(outcome.strata, data.structure, seed)
    parameters = grids.select_best_parameters(
        grid, grids.score_forest_grid(grid, data.values, outcome.levels, test_masks)
    )
    forest = RandomForestClassifier(**parameters).fit(data.values, outcome.levels)
    return replace(
        _coarsen_thresholds(convert_trees(forest.estimators_, scaler), scaler),
        tuned_parameters=parameters,
    )


def fit_untuned_forest(data: ScaledData, scaler: Scaler, tree_count: int, seed: int) -> Trees:
    """Fit a forest of `tree_count` weighted trees. `scaler` gave `data.values`."""
    weights = compute_fitting_weights(data.outcome, data.structure)
    trees = list(grow_trees(data.values, data.outcome, weights, tree_count, create_rng(seed, "forest")))
    return _coarsen_thresholds(convert_trees(trees, scaler), scaler)


def fit_tree(data: ScaledData, scaler: Scaler, settings: ClassifySettings, seed: int) -> Trees:
    """Fit one tree, tuned on the paper's grid if `settings` ask for that. `scaler` gave `data.values`."""
    outcome, weights, parameters = data.outcome, compute_fitting_weights(data.outcome, data.structure), {}
    if not outcome.has_classes:
        tree = DecisionTreeRegressor(
            max_depth=settings.tree_depth, min_weight_fraction_leaf=MIN_REGRESSION_LEAF_FRACTION, random_state=seed
        ).fit(data.values, outcome.scores, weights)
    elif settings.tuning == "none":
        tree = DecisionTreeClassifier(
            criterion="entropy",
            # Splitting off one class at a time needs a depth of class_count - 1.
            max_depth=max(settings.tree_depth, len(outcome.class_names) - 1),
            min_weight_fraction_leaf=MIN_CLASS_LEAF_FRACTION,
            random_state=seed,
        ).fit(data.values, outcome.levels, weights)
    else:
        grid, test_masks = (
            grids.build_tree_grid(settings, seed),
            split_inner_folds(outcome.strata, data.structure, seed),
        )
        parameters = grids.select_best_parameters(
            grid, grids.score_tree_grid(grid, data.values, outcome.levels, test_masks)
        )
        tree = DecisionTreeClassifier(**grids.ENTROPY_TREE_PARAMETERS, **parameters).fit(data.values, outcome.levels)
    trees = replace(convert_trees([tree], scaler), tuned_parameters=parameters)
    return round_thresholds(trees, scaler.inverse_transform(data.values))


def round_thresholds(trees: Trees, values: Float64Array) -> Trees:
    """Shorten each threshold as far as leaves every row of `values` (sample_count, marker_count) on its side."""
    margins = np.abs(values[:, trees.feature] - trees.threshold).min(axis=0)
    thresholds = [round_significant(*pair) for pair in zip(trees.threshold, margins / 2, strict=True)]
    return replace(trees, threshold=np.array(thresholds))


def convert_trees(estimators: list[BaseDecisionTree], scaler: Scaler) -> Trees:
    """Join trees that were fitted on the output of `scaler`, and convert their thresholds to raw units."""
    trees = [estimator.tree_ for estimator in estimators]
    node_counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *node_counts[:-1]])
    left, right, feature, threshold, leaf_values = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "value")
    )
    is_inner, offsets = left != LEAF, np.repeat(roots, node_counts)
    feature = np.where(is_inner, feature, 0)
    return Trees(
        roots=roots,
        feature=feature,
        threshold=np.where(is_inner, scaler.take(feature).inverse_transform(threshold), 0.0),
        left=np.where(is_inner, left + offsets, LEAF),
        right=np.where(is_inner, right + offsets, LEAF),
        leaf_values=np.where(is_inner[:, None], 0.0, leaf_values.reshape(len(is_inner), -1)),
    )


def _coarsen_thresholds(trees: Trees, scaler: Scaler) -> Trees:
    magnitudes = np.abs(trees.threshold).clip(1e-200)
    scales = scaler.scale[trees.feature] * np.where(scaler.is_logged[trees.feature], magnitudes, 1)
    decimals = np.maximum(
        FOREST_THRESHOLD_DIGITS - 1 - np.floor(np.log10(magnitudes)),
        np.ceil(-np.log10(FOREST_THRESHOLD_RESOLUTION * scales)),
    )
    return replace(trees, threshold=(trees.threshold * 10**decimals).round() / 10**decimals)
