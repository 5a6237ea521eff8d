"""The association of each feature with the outcome, with the subject as the unit."""

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.stats.columns import compute_group_means, standardize
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import Float64Array, IntArray


def compute_r_squared(standardized: Float64Array, scores: Float64Array) -> Float64Array:
    """Return the R² of each column of `standardized` (sample_count, feature_count) on the outcome's `scores`."""
    basis = Residualizer.from_columns(scores).basis
    return ((basis.T @ standardized) ** 2).sum(axis=0) / len(standardized)


def select_top_features(values: Float64Array, scores: Float64Array, count: int) -> IntArray:
    """Return the sorted indices of the `count` columns of `values` with the largest R² on the outcome's `scores`."""
    return np.sort(np.argsort(-compute_r_squared(standardize(values), scores), kind="stable")[:count])


def average_replicates(values: Float64Array, structure: SampleStructure) -> Float64Array:
    """Return standardized columns with a row per group of replicates, in the order of `first_replicates`."""
    has_replicates = len(structure.first_replicates) < len(values)
    return standardize(compute_group_means(values, structure.replicates) if has_replicates else values)


def compute_f_test_p_values(r_squared: Float64Array, model_df: int, residual_df: int) -> Float64Array:
    """Return the F test's p-value for each `r_squared`; 1 if there are no degrees of freedom."""
    from scipy.special import betainc

    if model_df < 1 or residual_df < 1:
        return np.ones_like(r_squared)
    return betainc(residual_df / 2, model_df / 2, (1 - r_squared).clip(0, 1))
