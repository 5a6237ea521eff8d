"""Decision trees as arrays, with thresholds in raw units."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import Float64Array, IntArray

LEAF = -1
# The pairs of a sample and a tree that are traversed together, so that their arrays fit the processor's cache.
PATHS_PER_BLOCK = 2**14
# By marker index: the value must exceed the first bound and not exceed the second.
Bounds = dict[int, tuple[float | None, float | None]]


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of one or more trees; a `Predictor`. A sample goes `left` if its value is at most the threshold.

    `leaf_values` is (node_count, output_count): class proportions, or one score. `tuned_parameters` has what a grid
    search chose, under scikit-learn's names.
    """

    roots: IntArray
    feature: IntArray
    threshold: Float64Array
    left: IntArray
    right: IntArray
    leaf_values: Float64Array
    tuned_parameters: dict[str, int] = field(default_factory=dict)

    @property
    def is_balanced(self) -> bool:
        """The paper's grid searches don't weight the classes."""
        return not self.tuned_parameters

    def is_consistent(self, marker_count: int, output_count: int) -> bool:
        """Return whether the arrays are finite, and form acyclic trees over `marker_count` markers."""
        node_count, inner_nodes = len(self.left), np.flatnonzero(self.left != LEAF)
        children, leaf_values = np.array([self.left, self.right])[:, inner_nodes], self.leaf_values[self.left == LEAF]
        return bool(
            np.column_stack([self.feature, self.threshold, self.leaf_values]).shape == (node_count, 2 + output_count)
            and np.isfinite(self.threshold.sum() + self.leaf_values.sum())
            and (output_count == 1 or (leaf_values.min() >= 0 and np.allclose(leaf_values.sum(axis=1), 1, atol=0.01)))
            and ((inner_nodes < children) & (children < node_count)).all()
            and 0 <= self.roots.min() <= self.roots.max() < node_count
            and 0 <= self.feature.min() <= self.feature.max() < marker_count
        )

    def rescale(self, factor: float, offsets: Float64Array) -> "Trees":
        """Return trees of one output whose scores are `factor` * scores + `offsets` (1,)."""
        return replace(self, leaf_values=np.where(self.left[:, None] == LEAF, factor * self.leaf_values + offsets, 0))

    def compute_depth(self, node: int = 0) -> int:
        """Return the depth of the subtree at `node`."""
        if self.left[node] == LEAF:
            return 0
        return 1 + max(self.compute_depth(self.left[node]), self.compute_depth(self.right[node]))

    def predict_scores(self, values: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the (sample_count, output_count) scores of normalized `values` (sample_count, marker_count)."""
        return self.compute_leaf_scores(self.find_leaves(values, scaler))

    def average_scores(self, draws: Float64Array, scaler: Scaler) -> Float64Array:
        """Return the scores of the mean over all leaves that the draws reach; see `Predictor`."""
        return self.compute_leaf_scores(
            np.hstack([self.find_leaves(scaler.inverse_transform(z), scaler) for z in draws])
        )

    def find_leaves(self, values: Float64Array, scaler: Scaler) -> IntArray:
        """Return the (sample_count, tree_count) nodes that normalized `values` (sample_count, marker_count) reach."""
        imputed, children = scaler.impute(values), np.column_stack([self.left, self.right]).ravel()
        leaves = np.tile(self.roots, (len(values), 1))
        row_count = max(1, PATHS_PER_BLOCK // len(self.roots))
        for start in range(0, len(values), row_count):
            cells, nodes = imputed[start : start + row_count].ravel(), leaves[start : start + row_count].reshape(-1)
            paths = np.flatnonzero(self.left[nodes] != LEAF)
            current, offsets = nodes[paths], paths // len(self.roots) * values.shape[1]
            while len(paths):
                goes_right = cells[offsets + self.feature[current]] > self.threshold[current]
                nodes[paths] = current = children[2 * current + goes_right]
                inner = np.flatnonzero(self.left[current] != LEAF)
                paths, current, offsets = paths[inner], current[inner], offsets[inner]
        return leaves

    def compute_leaf_scores(self, leaves: IntArray) -> Float64Array:
        """Average the `leaves` (sample_count, tree_count); class proportions become logits."""
        means = self.leaf_values[leaves].mean(axis=1)
        with np.errstate(divide="ignore"):
            return np.log(means) if means.shape[1] > 1 else means

    def iter_leaves(self, node: int = 0, bounds: Bounds | None = None) -> Iterator[tuple[int, Bounds]]:
        """Yield each leaf under `node`, with the bounds on its markers."""
        bounds = bounds or {}
        if self.left[node] == LEAF:
            yield node, bounds
            return
        marker, threshold = int(self.feature[node]), float(self.threshold[node])
        lower, upper = bounds.get(marker, (None, None))
        yield from self.iter_leaves(self.left[node], bounds | {marker: (lower, threshold)})
        yield from self.iter_leaves(self.right[node], bounds | {marker: (threshold, upper)})
