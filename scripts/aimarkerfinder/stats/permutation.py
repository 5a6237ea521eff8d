"""Permutation tests that respect subjects, batches and absent layers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.stats.adjustment import Adjuster
from aimarkerfinder.stats.residualization import MAX_CONFOUNDING_R2, Residualizer
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array, IntArray

TOP_FEATURE_COUNT = 20
# Besag and Clifford's sequential rule: with this many exceedances, further permutations would change no decision.
MAX_EXCEEDANCE_COUNT = 100
# The permutations between two checks of that rule.
PERMUTATION_BATCH_SIZE = 200
# The permuted outcomes of one batch, and the random keys that are sorted at once, have at most this many cells.
MAX_TARGET_CELLS, MAX_KEY_CELLS = 2**26, 2**21
# A chunk of statistics of this size stays in the processor's cache.
MAX_STATISTIC_CELLS = 2**17
MIN_CHUNK_SIZE = 256
# In single precision, equal statistics differ by up to this proportion.
TIE_RTOL = 1e-5


class FeatureBlock(NamedTuple):
    """Features that the same samples have.

    Attributes
    ----------
    columns : (column_count,)
        Their indices in their table.
    views
        Alternative forms of the features: standardized residuals (group_count, column_count), each with a penalty that
        is subtracted from its R². A feature's statistic is its maximum over the views, less its own penalty.
    penalties : (column_count,)
    adjuster
        The samples, and what was removed from `views`.
    """

    columns: IntArray
    views: list[tuple[Float32Array, float]]
    penalties: Float32Array
    adjuster: Adjuster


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


def draw_permutations(structure: SampleStructure, count: int, rng: np.random.Generator) -> IntArray:
    """Permute the groups of replicates within each subject that has several, and else within the batch.

    Returns
    -------
    (count, group_count)
        For each group, the index of the group whose outcome it takes.
    """
    group_count = len(structure.first_replicates)
    return _match_by_rank(structure, rng.random((count, group_count)), np.arange(group_count)[:, None])


def compute_observed_statistics(blocks: Iterable[FeatureBlock], feature_count: int, whole: Adjuster) -> Float32Array:
    """Return the (feature_count,) statistics of the features in `blocks`; -1 for a feature that is in none.

    `whole` is the adjuster of all samples.
    """
    statistics = np.full(feature_count, -1, dtype=np.float32)
    for block in blocks:
        basis, residualizer = block.adjuster.outcome_basis, block.adjuster.group_residualizer
        targets = _scale(basis.T[:, None].copy(), residualizer, whole.group_count)
        statistics[block.columns] = _compute_statistics(block, targets, slice(None))[0]
    return statistics


def run_permutation_test(
    blocks: Sequence[FeatureBlock],
    feature_count: int,
    whole: Adjuster,
    permutation_count: int,
    rng: np.random.Generator,
    iter_omitted_blocks: Callable[[], Iterator[FeatureBlock]] | None = None,
) -> PermutationResult:
    """Compare each feature's partial R², and a weighted sum of the largest, with those under permutation.

    The sum is over the `TOP_FEATURE_COUNT` largest, each divided by its rank, so that it detects both one strong
    feature and many weak ones. The outcome is permuted among the samples that have a feature, so that the presence of
    a layer is no evidence.

    Parameters
    ----------
    blocks, feature_count, whole
        The arguments of `compute_observed_statistics`.
    permutation_count
        The maximum number. The test stops early once `MAX_EXCEEDANCE_COUNT` permutations reach the observed sum.
    rng
        Draws the permutations.
    iter_omitted_blocks
        Yields further features, which count in the test but get no p-value. As a call is slow, the batches are then
        as large as `MAX_TARGET_CELLS` allows.
    """
    batch_size = permutation_count if iter_omitted_blocks else PERMUTATION_BATCH_SIZE
    batch_size = int(np.clip(MAX_TARGET_CELLS // whole.outcome_basis.size, 1, batch_size))
    maxima: list[float] = []
    exceedance_count = equivalent_count = 0
    while len(maxima) < permutation_count and exceedance_count < MAX_EXCEEDANCE_COUNT:
        count, seed = min(batch_size, permutation_count - len(maxima)), int(rng.integers(2**63))
        all_blocks = chain(blocks, iter_omitted_blocks() if iter_omitted_blocks else ())
        largest, is_equivalent = _find_largest_statistics(all_blocks, whole, count, seed)
        sums = np.sort(largest) @ (1 / np.arange(largest.shape[1], 0, -1, dtype=np.float32))
        exceedance_count += int(np.count_nonzero(sums[1:] >= _subtract_tolerance(sums[0])))
        equivalent_count += int(np.count_nonzero(is_equivalent[1:]))
        maxima += largest[1:].max(axis=1, initial=-1).tolist()
    total, observed = len(maxima) + 1, compute_observed_statistics(blocks, feature_count, whole)
    adjusted_p_values = (total - np.searchsorted(np.sort(maxima), _subtract_tolerance(observed))) / total
    return PermutationResult((exceedance_count + 1) / total, (equivalent_count + 1) / total, adjusted_p_values)


def _find_largest_statistics(
    blocks: Iterable[FeatureBlock], whole: Adjuster, count: int, seed: int
) -> tuple[Float32Array, BoolArray]:
    """Return the largest statistics of the outcome and of `count` permutations, and which are equivalent to it."""
    largest, is_equivalent = np.zeros((1 + count, 0), dtype=np.float32), np.ones(1 + count, dtype=bool)
    targets_by_adjuster: dict[Adjuster, Float32Array] = {}
    for block in blocks:
        if block.adjuster not in targets_by_adjuster:
            targets_by_adjuster[block.adjuster], is_block_equivalent = _draw_targets(block.adjuster, whole, count, seed)
            is_equivalent &= is_block_equivalent
        targets = targets_by_adjuster[block.adjuster]
        chunk_size = max(MIN_CHUNK_SIZE, MAX_STATISTIC_CELLS // ((1 + count) * len(targets)))
        for start in range(0, len(block.columns), chunk_size):
            statistics = _compute_statistics(block, targets, slice(start, start + chunk_size))
            largest = _take_largest(np.hstack([largest, _take_largest(statistics)]))
    return largest, is_equivalent


def _draw_targets(adjuster: Adjuster, whole: Adjuster, count: int, seed: int) -> tuple[Float32Array, BoolArray]:
    """Return the scaled outcome and `count` permutations of it, and whether each spans the outcome's own subspace.

    `seed` gives each sample the same key in every layer, so that the permuted outcomes of two layers agree on their
    shared samples as far as they can. That preserves the dependence between the layers' statistics.
    """
    basis, rng = adjuster.outcome_basis, np.random.default_rng(seed)
    key_columns, step = adjuster.rows[adjuster.structure.first_replicates], max(1, MAX_KEY_CELLS // len(whole.rows))
    permuted = np.empty((basis.shape[1], 1 + count, len(basis)), dtype=np.float32)
    permuted[:, 0] = basis.T
    for start in range(0, count, step):
        keys = rng.random((min(step, count - start), len(whole.rows))).take(key_columns, axis=1)
        permutations = _match_by_rank(adjuster.structure, keys, adjuster.group_scores)
        permuted[:, 1 + start : 1 + start + step] = basis.T.take(permutations, axis=1)
    overlaps = ((permuted @ basis) ** 2).sum(axis=(0, 2))
    is_equivalent = overlaps >= _subtract_tolerance(overlaps[0])
    return _scale(permuted, adjuster.group_residualizer, whole.group_count), is_equivalent


def _match_by_rank(structure: SampleStructure, keys: Float64Array, scores: Float64Array | IntArray) -> IntArray:
    """Pair the groups in order of their `keys` (count, group_count) with those in order of their `scores`.

    Pairs are formed within the blocks of `draw_permutations`, whose result this returns. `keys` are in [0, 1).
    """
    subjects = structure.batches.max() + 1 + structure.subjects
    blocks = np.where(structure.has_partner, subjects, structure.batches)[structure.first_replicates]
    # Sorting the keys with each group's index in their lowest bits is six times as fast as `argsort`.
    index_mask = 2 ** len(blocks).bit_length() - 1
    order = (blocks + keys).view(np.int64)
    order &= ~index_mask
    order |= np.arange(len(blocks))
    order.sort()
    order &= index_mask
    order += len(blocks) * np.arange(len(keys))[:, None]
    permutations = np.empty(keys.size, dtype=np.int64)
    permutations[order] = np.lexsort((*scores.T, blocks))
    return permutations.reshape(keys.shape)


def _scale(targets: Float32Array, residualizer: Residualizer, group_count: int) -> Float32Array:
    """Scale orthonormal `targets` (rank, permutation_count, row_count) so that squared products give partial R².

    The R² is multiplied by row_count / `group_count`, which makes layers of different sizes comparable. `targets` is
    changed in place.
    """
    confounded = ((targets @ residualizer.basis.astype(np.float32)) ** 2).sum(axis=(0, 2)) / len(targets)
    targets /= np.sqrt(group_count * (1 - confounded.clip(max=MAX_CONFOUNDING_R2)))[:, None]
    return targets


def _compute_statistics(block: FeatureBlock, targets: Float32Array, columns: slice) -> Float32Array:
    """Return the (permutation_count, column_count) statistics of the features in `columns` of `block`."""

    def compute_r_squared(values: Float32Array, penalty: float) -> Float32Array:
        products = targets.reshape(-1, len(values)) @ values[:, columns]
        products *= products
        r_squared = products if len(targets) == 1 else products.reshape(*targets.shape[:2], -1).sum(axis=0)
        if penalty:
            r_squared -= penalty
        return r_squared

    statistics = compute_r_squared(*block.views[0])
    for view in block.views[1:]:
        np.maximum(statistics, compute_r_squared(*view), out=statistics)
    if (penalties := block.penalties[columns]).any():
        statistics -= penalties
    return statistics


def _take_largest(statistics: Float32Array) -> Float32Array:
    """Return the `TOP_FEATURE_COUNT` largest values of each row of `statistics`, which is reordered in place."""
    count = min(TOP_FEATURE_COUNT, statistics.shape[1])
    statistics.partition(-count)
    return statistics[:, -count:]


def _subtract_tolerance(statistics: Float32Array) -> Float32Array:
    return statistics - TIE_RTOL * np.abs(statistics)
