from dataclasses import replace

import numpy as np
import pytest
from depth_tables import draw_counts, draw_intensities
from helpers import create_training_set
from scipy import stats

from aimarkerfinder.exceptions import InputError


def fit_normalizer(dataset, method):
    return create_training_set(dataset, normalise=method).preprocessors[0].normalizer


def test_clr_divides_by_geometric_mean():
    dataset = draw_intensities(1)
    assert fit_normalizer(dataset, "clr").compute_size_factors(dataset) == pytest.approx(stats.gmean(dataset.values, 1))


def test_pqn_equals_median_of_ratios_to_geometric_means():
    dataset = draw_intensities(2, fold_change=3)
    expected = np.median(dataset.values / stats.gmean(dataset.values), axis=1)
    assert fit_normalizer(dataset, "pqn").compute_size_factors(dataset) == pytest.approx(expected, rel=0.005)


def test_one_feature_cannot_move_pqn():
    dataset = draw_intensities(3)
    spiked = replace(dataset, values=dataset.values * np.r_[1e4, np.ones(149)])
    normalizer = fit_normalizer(dataset, "pqn")
    assert normalizer.compute_size_factors(spiked) == pytest.approx(normalizer.compute_size_factors(dataset), rel=0.03)


def test_logged_table_gets_additive_size_factor():
    dataset = draw_intensities(4, fold_change=3)
    logged = replace(dataset, values=np.log2(dataset.values))
    expected = np.log2(fit_normalizer(dataset, "pqn").compute_size_factors(dataset))
    assert fit_normalizer(logged, "pqn").compute_size_factors(logged) == pytest.approx(expected, abs=0.01)


def test_table_may_lack_rare_features_but_not_abundant_ones():
    dataset = draw_counts(5)
    normalizer = fit_normalizer(dataset, "auto")
    factors = normalizer.compute_size_factors(dataset.take_features(np.arange(140)))
    assert factors == pytest.approx(normalizer.compute_size_factors(dataset), rel=1e-3)
    with pytest.raises(InputError, match="lacks 50 of those 150 features"):
        normalizer.compute_size_factors(dataset.take_features(np.arange(100)))


def test_empty_training_sample_is_named():
    dataset = draw_counts(6)
    dataset.values[7] = 0
    with pytest.raises(InputError, match="'s7' can't be normalised"):
        create_training_set(dataset)


@pytest.mark.parametrize("method", ["total", "clr", "ratios"])
def test_negative_amounts_are_refused(method):
    dataset = draw_intensities(7)
    with pytest.raises(InputError, match="negative values"):
        create_training_set(replace(dataset, values=dataset.values - 20), normalise=method)
