"""The AUC and the concordance index, averaged over the folds.

Pooling the folds would rank the predictions of different fits against each other, which biases both.
"""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.analysis.concordance import count_concordant_pairs
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


@dataclass(frozen=True, eq=False)
class RankingResult:
    """The concordance of several comparisons.

    Attributes
    ----------
    values : (comparison_count,)
        NaN if no fold has a comparable pair.
    weights, influences : (row_count,)
        Each row's weight in the value of its comparison, and its contribution to that value's error.
    """

    values: Float64Array
    weights: Float64Array
    influences: Float64Array


def compute_ranking(
    risks: Float64Array,
    order: IntArray,
    is_event: BoolArray,
    folds: IntArray,
    comparisons: IntArray,
    strata: IntArray | None = None,
) -> RankingResult:
    """Average the concordance over `folds`, for each index in `comparisons`. Pairs lie within `strata`.

    All arrays are (row_count,). The first three are those of `count_concordant_pairs`.
    """
    fold_count, comparison_count = int(folds.max()) + 1, int(comparisons.max()) + 1
    groups = comparisons * fold_count + folds
    cells = groups if strata is None else groups * (strata.max() + 1) + strata
    concordant_counts, pair_counts = count_concordant_pairs(risks, order, is_event, cells)
    group_totals = np.bincount(groups, pair_counts, comparison_count * fold_count)
    usable_counts = np.count_nonzero(group_totals.reshape(comparison_count, fold_count), axis=1)
    divisors = np.maximum(group_totals[groups] * usable_counts[comparisons], 1)
    values = np.bincount(comparisons, concordant_counts / divisors).round(12)
    influences = 2 * (concordant_counts - values[comparisons] * pair_counts) / divisors
    return RankingResult(np.where(usable_counts > 0, values, np.nan), pair_counts / divisors, influences)
