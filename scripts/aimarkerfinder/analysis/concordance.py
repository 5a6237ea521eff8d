"""Count concordant pairs in O(n log² n). The AUC and Harrell's concordance index are both such counts."""

import numpy as np

from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray


def count_concordant_pairs(
    risks: Float64Array, order: IntArray, is_event: BoolArray, groups: IntArray
) -> tuple[Float64Array, Float64Array]:
    """Compare each event with the rows of its group that are later in `order`.

    A pair is concordant if the event has the higher risk. Equal risks count one half.

    Parameters
    ----------
    risks, order, is_event, groups : (row_count,)
        `order` and `groups` are not negative.

    Returns
    -------
    concordant_counts, pair_counts : (row_count,)
        Each pair is counted for both of its rows.
    """
    row_count, ranks = len(risks), np.unique(risks, return_inverse=True)[1]
    concordant_counts, pair_counts = np.zeros(row_count), np.zeros(row_count)
    bit_count = int(order.max()).bit_length()
    paths = groups << bit_count | order
    # Two rows are compared at the highest bit in which their orders differ.
    for bit in range(bit_count):
        keys = (paths >> (bit + 1)) * row_count + ranks
        sorted_rows = np.argsort(keys)
        is_later = (paths[sorted_rows] >> bit) % 2 == 1
        earlier, later = sorted_rows[~is_later & is_event[sorted_rows]], sorted_rows[is_later]
        for rows, others in ((earlier, later), (later, earlier)):
            other_keys, block_keys = keys[others], keys[rows] - ranks[rows]
            start, stop = (np.searchsorted(other_keys, block_keys + offset) for offset in (0, row_count))
            middle = (np.searchsorted(other_keys, keys[rows]) + np.searchsorted(other_keys, keys[rows] + 1)) / 2
            concordant_counts[rows] += middle - start if rows is earlier else stop - middle
            pair_counts[rows] += stop - start
    return concordant_counts, pair_counts
