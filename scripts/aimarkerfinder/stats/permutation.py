"""Permutation tests that respect subjects and batches."""

from functools import reduce
from itertools import starmap
from typing import NamedTuple

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.stats.residualization import MAX_CONFOUNDING_R2, Residualizer
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray

TOP_FEATURE_COUNT = 20
# Besag and Clifford's sequential rule: with this many exceedances, further permutations would change no decision.
MAX_EXCEEDANCE_COUNT = 100
PERMUTATION_BLOCK_SIZE = 200
MAX_TARGET_CELLS = 2**23
# A chunk of statistics of this size stays in the processor's cache.
MAX_STATISTIC_CELLS = 2**18
MIN_CHUNK_SIZE = 256
# In single precision, equal statistics differ by up to this proportion.
TIE_RTOL = 1e-5


def draw_permutations(structure: SampleStructure, count: int, rng: np.random.Generator) -> IntArray:
    """Permute the groups of replicates within each subject that has several, and else within the batch.

    Returns
    -------
    (count, group_count)
        For each group, the index of the group whose outcome it takes.
    """
    blocks = np.where(structure.has_partner, structure.subjects, -1 - structure.batches)[structure.first_replicates]
    shuffled = np.argsort(blocks + rng.random((count, len(blocks))), axis=1)
    permutations = np.empty_like(shuffled)
    permutations[:, np.argsort(blocks, kind="stable")] = shuffled
    return permutations


class PermutationResult(NamedTuple):
    """The result of `run_permutation_test`.

    Attributes
    ----------
    p_value
        For the null hypothesis that no feature is associated with the outcome.
    min_p_value
        The smallest `p_value` that any data could give: the proportion of permutations equivalent to the outcome.
    adjusted_p_values : (feature_count,)
        Westfall and Young's single-step max-T p-values, which control the family-wise error rate.
    """

    p_value: float
    min_p_value: float
    adjusted_p_values: Float64Array


def run_permutation_test(
    views: list[tuple[Float32Array, Float32Array]],
    scores: Float64Array,
    residualizer: Residualizer,
    structure: SampleStructure,
    permutation_count: int,
    rng: np.random.Generator,
) -> PermutationResult:
    """Compare each feature's partial R², and a weighted sum of the largest, with those under permutation.

    The sum is over the `TOP_FEATURE_COUNT` largest, each divided by its rank, so that it detects both one strong
    feature and many weak ones.

    Parameters
    ----------
    views
        Alternative forms of the features: standardized residuals (group_count, feature_count), each with penalties
        (feature_count,) that are subtracted from its R². A feature's statistic is its maximum over the views.
    scores : (group_count, score_count)
        The outcome of each group of replicates.
    residualizer
        What was removed from `views`.
    structure
        The subjects and batches that restrict the permutations.
    permutation_count
        The maximum number. The test stops early once `MAX_EXCEEDANCE_COUNT` permutations reach the observed sum.
    rng
        Draws the permutations.
    """
    basis = Residualizer.from_columns(scores).basis.astype(np.float32)
    observed = _compute_statistics(views, _adjust_targets(basis.T[:, None], residualizer), slice(None))[0]
    observed_sum = _sum_by_rank(_take_largest(observed))
    block_size = int(np.clip(MAX_TARGET_CELLS // basis.size, 1, PERMUTATION_BLOCK_SIZE))
    chunk_size = max(MIN_CHUNK_SIZE, MAX_STATISTIC_CELLS // (block_size * basis.shape[1]))
    chunks = [slice(start, start + chunk_size) for start in range(0, len(observed), chunk_size)]
    maxima: list[float] = []
    exceedance_count = equivalent_count = 0
    while len(maxima) < permutation_count and exceedance_count < MAX_EXCEEDANCE_COUNT:
        permuted = basis.T[:, draw_permutations(structure, min(block_size, permutation_count - len(maxima)), rng)]
        overlaps = ((permuted @ basis) ** 2).sum(axis=(0, 2))
        equivalent_count += int(np.count_nonzero(overlaps >= _subtract_tolerance(np.sum((basis.T @ basis) ** 2))))
        targets = _adjust_targets(permuted, residualizer)
        largest = _take_largest(np.hstack([_take_largest(_compute_statistics(views, targets, c)) for c in chunks]))
        exceedance_count += int(np.count_nonzero(_sum_by_rank(largest) >= _subtract_tolerance(observed_sum)))
        maxima += largest.max(axis=1).tolist()
    total = len(maxima) + 1
    adjusted_p_values = (total - np.searchsorted(np.sort(maxima), _subtract_tolerance(observed))) / total
    return PermutationResult((exceedance_count + 1) / total, (equivalent_count + 1) / total, adjusted_p_values)


def _adjust_targets(permuted: Float32Array, residualizer: Residualizer) -> Float32Array:
    """Scale orthonormal targets (score_count, permutation_count, group_count) so that products give partial R²."""
    score_count, _, group_count = permuted.shape
    confounded = ((permuted @ residualizer.basis.astype(np.float32)) ** 2).sum(axis=(0, 2)) / score_count
    return permuted / np.sqrt(group_count * (1 - confounded.clip(max=MAX_CONFOUNDING_R2)))[:, None]


def _compute_statistics(
    views: list[tuple[Float32Array, Float32Array]], targets: Float32Array, columns: slice
) -> Float32Array:
    """Return the (permutation_count, column_count) statistics of the features in `columns`."""

    def compute_penalized_r_squared(values: Float32Array, penalties: Float32Array) -> Float32Array:
        products = targets.reshape(-1, len(values)) @ values[:, columns]
        products *= products
        r_squared = products if len(targets) == 1 else products.reshape(*targets.shape[:2], -1).sum(axis=0)
        r_squared -= penalties[columns]
        return r_squared

    return reduce(np.maximum, starmap(compute_penalized_r_squared, views))


def _take_largest(statistics: Float32Array) -> Float32Array:
    count = min(TOP_FEATURE_COUNT, statistics.shape[-1])
    return np.partition(statistics, -count)[..., -count:]


def _sum_by_rank(statistics: Float32Array) -> Float32Array:
    return np.sort(statistics) @ (1 / np.arange(statistics.shape[-1], 0, -1, dtype=np.float32))


def _subtract_tolerance(statistics: Float32Array) -> Float32Array:
    return statistics - TIE_RTOL * np.abs(statistics)
