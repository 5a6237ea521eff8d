import numpy as np
import pytest

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.preprocessing.augmentation import NoisySampler


def test_draws_are_balanced_with_noise_proportional_to_class_sd():
    groups, rng = np.repeat([0, 1], [30, 10]), np.random.default_rng(0)
    values = rng.normal(size=(40, 3)) * np.where(groups, 5, 1)[:, None]
    sampler = NoisySampler.fit(values, groups, AugmentSettings(noise=0.4, least_rows=3000))
    assert set(sampler.balanced_rows) == set(range(40))
    assert sampler.fixed_size == 3060
    rows, noisy = sampler.draw(6000, rng)
    assert np.bincount(groups[rows]).tolist() == [3000, 3000]
    for group in (0, 1):
        noise = (noisy - values[rows])[groups[rows] == group]
        assert noise.std(axis=0) == pytest.approx(0.4 * values[groups == group].std(axis=0, ddof=1), rel=0.06)
