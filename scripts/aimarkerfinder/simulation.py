"""Simulated studies with known markers, for the example, the tests and the benchmarks."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data import Dataset, Outcome
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array

PATHWAY_COUNT = 10
PATHWAY_CORRELATION = 0.3
LOG_SD = 0.7
MEAN_SURVIVAL_TIME, MAX_FOLLOW_UP_TIME = 24, 96


@dataclass(frozen=True, eq=False)
class Study:
    """`values` is (sample_count, feature_count), and `planted` has the column indices of the true markers."""

    values: Float64Array
    outcome: Outcome
    planted: list[int]

    @property
    def classes(self) -> list[str]:
        """Each sample's class, for a categorical outcome."""
        return self.outcome.to_columns()["class"]

    @property
    def features(self) -> list[str]:
        """The feature ids."""
        return [f"M{column + 1:03}" for column in range(self.values.shape[1])]

    def to_dataset(self) -> Dataset:
        """Return the study with numbered samples."""
        return Dataset(self.values, [f"S{row + 1:02}" for row in range(len(self.values))], self.features, self.outcome)


def simulate(
    samples: int = 32,
    features: int = 446,
    markers: int = 4,
    shift: float = 2.5,
    classes: tuple[str, ...] = ("control", "case"),
    seed: int = 0,
) -> Study:
    """Simulate log-normal intensities in correlated pathways. Each marker moves by `shift` SD in one later class.

    In every simulation the features depend on `seed` alone, so a larger study extends a smaller one by new samples.
    """
    z_scores, levels, planted, signs = _draw_features(samples, features, markers, seed)
    labels, effects = np.arange(samples) % len(classes), np.zeros((len(classes), features))
    effects[1 + np.arange(markers) % (len(classes) - 1), planted] = shift * signs
    outcome = CategoricalOutcome([classes[label] for label in labels])
    return Study(_convert_to_intensities(z_scores + effects[labels], levels), outcome, planted)


def simulate_continuous(
    samples: int = 80, features: int = 200, markers: int = 4, effect: float = 1.0, seed: int = 0
) -> Study:
    """Simulate an outcome around 50 that moves by `effect` noise SDs per SD of each marker."""
    z_scores, levels, planted, signs = _draw_features(samples, features, markers, seed)
    noise = np.random.default_rng([seed, 1]).standard_normal(samples)
    outcome = ContinuousOutcome((50 + 5 * (effect * z_scores[:, planted] @ signs + noise)).round(2))
    return Study(_convert_to_intensities(z_scores, levels), outcome, planted)


def simulate_survival(
    samples: int = 120, features: int = 200, markers: int = 4, effect: float = 1.0, seed: int = 0
) -> Study:
    """Simulate exponential times with uniform censoring. `effect` is the log hazard ratio per SD of each marker."""
    z_scores, levels, planted, signs = _draw_features(samples, features, markers, seed)
    uniforms = np.random.default_rng([seed, 1]).random((samples, 2))
    event_times = -MEAN_SURVIVAL_TIME * np.log1p(-uniforms[:, 0]) / np.exp(effect * z_scores[:, planted] @ signs)
    censoring_times = MAX_FOLLOW_UP_TIME * uniforms[:, 1]
    outcome = SurvivalOutcome(
        np.ceil(10 * np.minimum(event_times, censoring_times)) / 10, event_times <= censoring_times
    )
    return Study(_convert_to_intensities(z_scores, levels), outcome, planted)


def _draw_features(
    sample_count: int, feature_count: int, marker_count: int, seed: int
) -> tuple[Float64Array, Float64Array, list[int], Float64Array]:
    """Return the z-scores, each feature's mean log intensity, and the markers' column indices and signs."""
    design_rng, sample_rng = np.random.default_rng(seed).spawn(2)
    pathways, levels = design_rng.integers(PATHWAY_COUNT, size=feature_count), design_rng.uniform(3, 10, feature_count)
    planted = np.sort(design_rng.choice(feature_count, marker_count, replace=False))
    signs = design_rng.choice([-1.0, 1.0], marker_count)
    noise = sample_rng.standard_normal((sample_count, feature_count + PATHWAY_COUNT))
    independent, shared = np.split(noise, [feature_count], axis=1)
    z_scores = np.sqrt(1 - PATHWAY_CORRELATION) * independent + np.sqrt(PATHWAY_CORRELATION) * shared[:, pathways]
    return z_scores, levels, planted.tolist(), signs


def _convert_to_intensities(z_scores: Float64Array, levels: Float64Array) -> Float64Array:
    return np.exp(levels + LOG_SD * z_scores).round(2)
