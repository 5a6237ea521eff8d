"""Tables whose depth or dilution may follow the outcome."""

import numpy as np
from helpers import create_dataset

from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome

MARKERS = ["f0", "f1", "f2"]


def draw_amounts(seed, fold_change=1.0, marker_fold_change=1.0, sample_count=48, feature_count=150, kind="categorical"):
    """Return true amounts, times a factor of `fold_change` between the classes, and the outcome.

    The features depend on `seed` alone. The first two rise with the outcome, and the third falls.
    """
    levels = np.random.default_rng(seed).lognormal(4, 1.3, feature_count)
    levels[:3] = 300, 500, 800
    rng = np.random.default_rng([seed, sample_count])
    risks = np.arange(sample_count) % 2 - 0.5 if kind == "categorical" else rng.uniform(-1, 1, sample_count)
    amounts = levels * rng.lognormal(0, 0.35, (sample_count, feature_count))
    amounts[:, :3] *= marker_fold_change ** np.outer(risks, [1, 1, -1])
    amounts *= (fold_change**risks * rng.lognormal(0, 0.15, sample_count))[:, None]
    outcomes = {
        "categorical": np.where(risks > 0, "case", "control"),
        "continuous": ContinuousOutcome(risks),
        "survival": SurvivalOutcome(rng.exponential(np.exp(-3 * risks)), rng.random(sample_count) < 0.85),
    }
    return amounts, outcomes[kind]


def draw_intensities(*arguments, **keywords):
    return create_dataset(*draw_amounts(*arguments, **keywords))


def draw_counts(seed, *arguments, **keywords):
    """The last ten features are rare."""
    amounts, outcome = draw_amounts(seed, *arguments, **keywords)
    amounts[:, -10:] = 0.3
    return create_dataset(np.random.default_rng([seed, len(amounts), 1]).poisson(amounts), outcome)
