"""Noise augmentation: rows balanced by oversampling, with new class-wise Gaussian noise at every draw."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray, split_columns

EXTRA_NOISE_LENGTH = 2**14


@dataclass(frozen=True, eq=False)
class NoisySampler:
    """Draws noisy copies of the rows of `values` (sample_count, feature_count).

    Attributes
    ----------
    groups : (sample_count,)
        The outcome's `balance_groups`.
    noise_scales : (group_count, feature_count)
        The SD of the noise.
    balanced_rows
        Every row index once, and more from the smaller groups until all are as large as the largest.
    fixed_size
        The size of a fixed training set: the first multiple of `len(balanced_rows)` over the `least_rows` setting.
    """

    values: Float64Array
    groups: IntArray
    noise_scales: Float64Array
    balanced_rows: IntArray
    fixed_size: int

    @classmethod
    def fit(
        cls, values: Float64Array, groups: IntArray, settings: AugmentSettings, oversample: bool = True
    ) -> "NoisySampler":
        """Estimate the noise scales from `values`. With `oversample`, balance `groups` (sample_count,)."""
        scales = np.empty((groups.max() + 1, values.shape[1]))
        for group, columns in itertools.product(range(len(scales)), split_columns(*values.shape)):
            block = values[groups == group, columns]
            scales[group, columns] = settings.noise * block.std(axis=0, ddof=min(1, len(block) - 1))
        rows = np.arange(len(values))
        if oversample and np.ptp(np.bincount(groups)):
            from imblearn.over_sampling import RandomOverSampler

            rows = RandomOverSampler(random_state=settings.seed).fit_resample(rows[:, None], groups)[0][:, 0]
        return cls(values, groups, scales, rows, len(rows) * (settings.least_rows // len(rows) + 1))

    def draw(self, row_count: int, rng: np.random.Generator) -> tuple[IntArray, Float64Array]:
        """Return `row_count` balanced row indices and their (row_count, feature_count) noisy values."""
        rows, noisy = next(self.iter_draws(row_count, rng))
        return rows, noisy.astype(float)

    def iter_draws(self, row_count: int, rng: np.random.Generator) -> Iterator[tuple[IntArray, Float32Array]]:
        """Yield draws without end. Each takes a random slice of one noise buffer: new noise costs a training step."""
        size = row_count * self.values.shape[1]
        noise = rng.standard_normal(2 * size + EXTRA_NOISE_LENGTH, dtype=np.float32)
        values, scales = self.values.astype(np.float32), self.noise_scales.astype(np.float32)
        while True:
            rows = np.resize(rng.permutation(self.balanced_rows), row_count)
            start = rng.integers(size + EXTRA_NOISE_LENGTH)
            noisy = scales[self.groups[rows]]
            noisy *= noise[start : start + size].reshape(noisy.shape)
            noisy += values[rows]
            yield rows, noisy
