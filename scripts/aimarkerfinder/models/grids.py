"""The paper's grid searches. They score what `GridSearchCV` would, but grow each distinct tree only once.

A larger forest contains the smaller ones of its seed, a tree contains those with fewer leaves, and a limit that stops
no split changes nothing. The axes of a grid's scores are in `GridSearchCV`'s order, so ties are broken alike.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.models.forest import fit_without_checks
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array, IntArray

Grid = Mapping[str, Sequence[int]]
ENTROPY_TREE_PARAMETERS = {"criterion": "entropy", "max_features": "sqrt"}
MAX_PURE_IMPURITY = np.finfo(float).eps


class _Split(NamedTuple):
    train_values: Float32Array
    train_labels: IntArray
    test_values: Float32Array
    test_labels: IntArray


def build_forest_grid(settings: ClassifySettings, seed: int) -> Grid:
    """Return the forest's parameter values, by scikit-learn's names."""
    depths, sizes = range(3, settings.grid_forest_depth + 1, 2), range(10, settings.forest_trees + 1, 20)
    return {"max_depth": depths, "n_estimators": sizes, "random_state": [seed]}


def build_tree_grid(settings: ClassifySettings, seed: int) -> Grid:
    """Return the tree's parameter values, by scikit-learn's names."""
    return {
        "max_depth": range(1, settings.tree_depth + 1),
        "max_leaf_nodes": range(3, settings.grid_tree_leaves + 1),
        "min_samples_split": range(2, settings.grid_tree_split + 1),
        "random_state": range(seed, seed + settings.grid_tree_seeds),
    }


def select_best_parameters(grid: Grid, scores: Float64Array) -> dict[str, int]:
    """Return the first point of `grid` with the largest of `scores`, which has an axis per parameter."""
    indices = np.unravel_index(scores.argmax(), scores.shape)
    return {name: values[int(index)] for (name, values), index in zip(grid.items(), indices, strict=True)}


def score_forest_grid(grid: Grid, values: Float64Array, labels: IntArray, test_masks: BoolArray) -> Float64Array:
    """Return the mean accuracy over the folds, with an axis per parameter of `grid`.

    `values` is (sample_count, feature_count), `labels` (sample_count,) and `test_masks` (fold_count, sample_count).
    """
    depths, tree_counts, (seed,) = (np.array(axis) for axis in grid.values())
    # These are the seeds, bootstrap samples and trees of `RandomForestClassifier`.
    random_state = np.random.RandomState(seed)
    tree_seeds = random_state.randint(np.iinfo(np.int32).max, size=tree_counts.max())
    scores = np.empty((len(depths), len(tree_counts), 1, len(test_masks)))
    for fold, split in enumerate(_iter_splits(values, labels, test_masks)):
        sample_count = len(split.train_labels)
        proportions = np.zeros((len(depths), len(tree_seeds), len(split.test_labels), labels.max() + 1))
        for tree_index, tree_seed in enumerate(tree_seeds):
            random_state.seed(tree_seed)
            counts = np.bincount(random_state.randint(0, sample_count, sample_count), minlength=sample_count)
            searched_depth = np.inf
            for depth_index, depth in reversed(list(enumerate(depths))):
                if depth < searched_depth:
                    random_state.seed(tree_seed)
                    tree = DecisionTreeClassifier(max_depth=depth, max_features="sqrt", random_state=random_state)
                    nodes = fit_without_checks(tree, split.train_values, split.train_labels, counts.astype(float)).tree_
                    searched_depth = nodes.compute_node_depths()[nodes.impurity > MAX_PURE_IMPURITY].max(initial=0)
                    predicted = tree.predict_proba(split.test_values, check_input=False)
                proportions[depth_index, tree_index][:, tree.classes_] = predicted
        means = proportions.cumsum(axis=1)[:, tree_counts - 1] / tree_counts[:, None, None]
        scores[:, :, 0, fold] = (means.argmax(axis=3) == split.test_labels).mean(axis=2)
    return scores.mean(axis=-1)


def score_tree_grid(grid: Grid, values: Float64Array, labels: IntArray, test_masks: BoolArray) -> Float64Array:
    """Return the mean accuracy over the folds, with an axis per parameter of `grid`.

    `values` is (sample_count, feature_count), `labels` (sample_count,) and `test_masks` (fold_count, sample_count).
    """
    depths, leaf_counts, split_sizes, seeds = (np.array(axis) for axis in grid.values())
    scores = np.empty((len(depths), len(split_sizes), len(seeds), len(leaf_counts), len(test_masks)))
    for fold, split in enumerate(_iter_splits(values, labels, test_masks)):
        for seed_index, seed in enumerate(seeds):
            is_pending = np.ones((len(depths), len(split_sizes)), dtype=bool)
            while is_pending.any():
                depth_index, size_index = np.argwhere(is_pending)[0]
                parameters = {
                    "max_depth": depths[depth_index],
                    "min_samples_split": split_sizes[size_index],
                    "max_leaf_nodes": leaf_counts.max(),
                    "random_state": seed,
                }
                tree = DecisionTreeClassifier(**ENTROPY_TREE_PARAMETERS, **parameters)
                fit_without_checks(tree, split.train_values, split.train_labels)
                is_impure = tree.tree_.impurity > MAX_PURE_IMPURITY
                is_within_depth = tree.tree_.compute_node_depths()[is_impure] <= depths[:, None, None]
                is_splittable = is_within_depth & (tree.tree_.n_node_samples[is_impure] >= split_sizes[:, None])
                gives_same_tree = (is_splittable == is_splittable[depth_index, size_index]).all(axis=2)
                predicted = _predict_by_leaf_count(tree, split.test_values, leaf_counts)
                scores[gives_same_tree, seed_index, :, fold] = (predicted == split.test_labels).mean(axis=1)
                is_pending &= ~gives_same_tree
    return scores.mean(axis=-1).transpose(0, 3, 1, 2)


def _iter_splits(values: Float64Array, labels: IntArray, test_masks: BoolArray) -> Iterator[_Split]:
    values32 = np.ascontiguousarray(values, dtype=np.float32)
    for is_test in test_masks:
        yield _Split(values32[~is_test], labels[~is_test], values32[is_test], labels[is_test])


def _predict_by_leaf_count(tree: DecisionTreeClassifier, rows: Float32Array, leaf_counts: IntArray) -> IntArray:
    """Return the (len(leaf_counts), row_count) classes at each number of leaves. Nodes are numbered as added."""
    visited = tree.decision_path(rows, check_input=False).toarray() * np.arange(tree.tree_.node_count)
    last = np.maximum.accumulate(visited, axis=1)[:, np.minimum(2 * leaf_counts - 2, visited.shape[1] - 1)]
    return tree.classes_[tree.tree_.value[:, 0].argmax(axis=1)[last.T]]
