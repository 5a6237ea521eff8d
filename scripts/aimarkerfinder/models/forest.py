"""The random forest that scores features and predicts outcomes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from aimarkerfinder.data import Outcome
from aimarkerfinder.utils.arrays import Float64Array

MAX_BOOTSTRAP_SIZE = 512
# Breiman's default for regression.
MIN_REGRESSION_LEAF_SIZE = 5


def grow_trees(
    values: Float64Array, outcome: Outcome, weights: Float64Array, tree_count: int, rng: np.random.Generator
) -> Iterator[Tree]:
    """Grow Breiman's forest on `values` (sample_count, feature_count), drawing rows in proportion to `weights`.

    On small tables, scikit-learn's estimators spend most of their time validating the input. Calling their tree
    builder directly, as scikit-survival does, is 2 to 3 times faster; it ties us to the versions in `pyproject.toml`.
    """
    (sample_count, feature_count), columns = values.shape, np.asfortranarray(values, dtype=np.float32)
    targets: ArrayLike
    if outcome.has_classes:
        class_counts, targets = np.array([len(outcome.class_names)], dtype=np.intp), outcome.levels[:, None]
        criterion, min_leaf_weight = Gini(1, class_counts), 0
    else:
        class_counts, targets = np.ones(1, dtype=np.intp), outcome.scores
        criterion, min_leaf_weight = MSE(1, sample_count), MIN_REGRESSION_LEAF_SIZE
    targets, random_state = np.ascontiguousarray(targets, dtype=float), np.random.RandomState(rng.integers(2**32))
    splitter = BestSplitter(criterion, int(np.sqrt(feature_count)), 1, min_leaf_weight, random_state, None)
    # The minimum samples of a split and of a leaf, the minimum leaf weight, the maximum depth, the minimum gain.
    builder = DepthFirstTreeBuilder(splitter, 2, 1, min_leaf_weight, MAX_BOOTSTRAP_SIZE, 0.0)
    bootstrap_shape = tree_count, min(sample_count, MAX_BOOTSTRAP_SIZE)
    for rows in rng.choice(sample_count, bootstrap_shape, p=weights / weights.sum()):
        tree = Tree(feature_count, class_counts, 1)
        builder.build(tree, columns, targets, np.bincount(rows, minlength=sample_count).astype(float))
        yield tree


def compute_importances(
    values: Float64Array, outcome: Outcome, weights: Float64Array, tree_count: int, rng: np.random.Generator
) -> Float64Array:
    """Return the (feature_count,) mean decrease in impurity. The parameters are those of `grow_trees`."""
    trees = grow_trees(values, outcome, weights, tree_count, rng)
    return sum((tree.compute_feature_importances() for tree in trees), np.zeros(values.shape[1])) / tree_count
