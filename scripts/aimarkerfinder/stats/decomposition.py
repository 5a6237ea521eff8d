"""Principal component analysis."""

import numpy as np
from scipy.linalg import eigh

from aimarkerfinder.utils.arrays import Float64Array


def compute_principal_components(values: Float64Array, component_count: int) -> tuple[Float64Array, Float64Array]:
    """Decompose the smaller Gram matrix of `values` (sample_count, feature_count).

    Returns
    -------
    scores : (sample_count, component_count)
        Each component's largest score is positive.
    variance_ratios : (component_count,)
    """
    centered = values - values.mean(axis=0)
    is_wide = centered.shape[0] <= centered.shape[1]
    gram = centered @ centered.T if is_wide else centered.T @ centered
    total_variance = max(gram.trace(), 1e-300)
    variances, vectors = eigh(gram, subset_by_index=(max(len(gram) - component_count, 0), len(gram) - 1))
    variances, vectors = variances[::-1].clip(0), vectors[:, ::-1]
    scores = vectors * np.sqrt(variances) if is_wide else centered @ vectors
    signs = np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])
    return scores * signs, variances / total_variance
