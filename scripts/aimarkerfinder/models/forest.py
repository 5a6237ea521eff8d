"""The random forest that scores features and predicts outcomes."""

from collections.abc import Iterator

import numpy as np
import sklearn
from sklearn.tree import BaseDecisionTree, DecisionTreeRegressor

from aimarkerfinder.data import Outcome
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray

MAX_BOOTSTRAP_SIZE = 512
# From a taller table, a copy of each tree's rows costs less than passing over all rows.
MAX_UNCOPIED_ROWS = 8 * MAX_BOOTSTRAP_SIZE
# Breiman's default for regression.
MIN_REGRESSION_LEAF_SIZE = 5


def fit_without_checks[TreeT: BaseDecisionTree](
    tree: TreeT, values: Float32Array, targets: Float64Array | IntArray, weights: Float64Array | None = None
) -> TreeT:
    """Fit `tree` to finite `values`. On small tables, validating the input takes longer than growing the tree."""
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        return tree.fit(values, targets, sample_weight=weights, check_input=False)


def grow_trees(
    values: Float64Array, outcome: Outcome, weights: Float64Array, tree_count: int, rng: np.random.Generator
) -> Iterator[DecisionTreeRegressor]:
    """Grow Breiman's forest on `values` (sample_count, feature_count), drawing rows in proportion to `weights`.

    Classes are regressed as indicators, whose squared error is the Gini impurity and whose means are the proportions.
    That is faster than `RandomForestClassifier`, which clones an estimator and encodes the classes for each tree.
    """
    sample_count = len(values)
    columns = np.asarray(values, dtype=np.float32, order="C" if sample_count > MAX_UNCOPIED_ROWS else "F")
    bootstrap_size, random_state = min(sample_count, MAX_BOOTSTRAP_SIZE), np.random.RandomState(rng.integers(2**32))
    if outcome.has_classes:
        targets, min_leaf_fraction = np.eye(len(outcome.class_names))[outcome.levels], 0.0
    else:
        # Slightly less, so that round-off does not exclude a leaf of exactly the minimum size.
        targets, min_leaf_fraction = outcome.scores, min((MIN_REGRESSION_LEAF_SIZE - 1e-9) / bootstrap_size, 0.5)
    for rows in rng.choice(sample_count, (tree_count, bootstrap_size), p=weights / weights.sum()):
        tree = DecisionTreeRegressor(
            max_features="sqrt", min_weight_fraction_leaf=min_leaf_fraction, random_state=random_state
        )
        if sample_count > MAX_UNCOPIED_ROWS:
            used, counts = np.unique(rows, return_counts=True)
            yield fit_without_checks(tree, columns[used], targets[used], counts.astype(float))
        else:
            yield fit_without_checks(tree, columns, targets, np.bincount(rows, minlength=sample_count).astype(float))


def compute_importances(
    values: Float64Array, outcome: Outcome, weights: Float64Array, tree_count: int, rng: np.random.Generator
) -> Float64Array:
    """Return the (feature_count,) mean decrease in impurity. The parameters are those of `grow_trees`."""
    trees = grow_trees(values, outcome, weights, tree_count, rng)
    return sum((tree.feature_importances_ for tree in trees), np.zeros(values.shape[1])) / tree_count
