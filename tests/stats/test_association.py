"""R² and the F test against SciPy."""

import numpy as np
import pytest
from scipy import stats

from aimarkerfinder.stats.association import compute_f_test_p_values, compute_r_squared
from aimarkerfinder.stats.columns import encode_one_hot, standardize


@pytest.mark.parametrize("class_count", [2, 3, 5])
def test_r_squared_gives_the_p_values_of_an_analysis_of_variance(class_count):
    values, labels = np.random.default_rng(class_count).normal(size=(23, 4)), np.arange(23) % class_count
    r_squared = compute_r_squared(standardize(values), encode_one_hot(labels))
    expected = stats.f_oneway(*(values[labels == label] for label in range(class_count))).pvalue
    assert compute_f_test_p_values(r_squared, class_count - 1, 23 - class_count) == pytest.approx(expected)
