"""Principal components against scikit-learn."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from aimarkerfinder.stats.decomposition import compute_principal_components


@pytest.mark.parametrize("shape", [(10, 40), (40, 10)])
def test_the_scores_and_variance_ratios_are_scikit_learns(shape):
    values, reference = np.random.default_rng(0).normal(size=shape), PCA(3)
    scores, variance_ratios = compute_principal_components(values, 3)
    assert np.abs(scores) == pytest.approx(np.abs(reference.fit_transform(values)), abs=1e-6)
    assert variance_ratios == pytest.approx(reference.explained_variance_ratio_)
