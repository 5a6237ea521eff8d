"""Rank statistics."""

from aimarkerfinder.utils.arrays import BoolArray, Float64Array


def compute_auc(is_positive: BoolArray, scores: Float64Array) -> Float64Array:
    """Return the AUC of each column of `scores` (sample_count, ...) for `is_positive` (sample_count,)."""
    # Imported here, so that prediction needs no SciPy.
    from scipy.stats import rankdata

    return (rankdata(scores, axis=0)[is_positive].mean(axis=0) - (is_positive.sum() + 1) / 2) / (~is_positive).sum()
