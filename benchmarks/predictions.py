"""The rates that target cut-offs and prediction intervals reach on new samples: python benchmarks/predictions.py."""

import numpy as np
import pandas as pd

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset
from aimarkerfinder.models.links import Prediction
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.simulation import Study, simulate, simulate_continuous

COHORT_COUNT, FEATURE_COUNT, MARKER_COUNT, TEST_SIZE, FIRST_SEED = 30, 200, 4, 1000, 5000
# The forest plays no part in the formula, and every cohort gets a panel.
SETTINGS = DEFAULTS.override(forest_trees=10, kan_restarts=1, significance=1)


def predict_new_samples(study: Study, **settings: float) -> tuple[Dataset, Prediction]:
    """Fit on all but the last `TEST_SIZE` samples, and predict those."""
    dataset = study.to_dataset()
    train, test = map(dataset.take_samples, np.split(np.arange(len(study.values)), [-TEST_SIZE]))
    return test, fit_pipeline(train, SETTINGS.override(**settings)).get_fitted().predict(test)


def measure_specificity(sample_count: int, shift: float, seed: int) -> float:
    """Return the specificity that a target of 90 % gives."""
    study = simulate(sample_count + TEST_SIZE, FEATURE_COUNT, MARKER_COUNT, shift, seed=seed)
    test, prediction = predict_new_samples(study, target_specificity=0.9)
    control = test.outcome.class_names.index("control")
    return np.mean(prediction.labels[test.outcome.labels == control] == control)


def measure_coverage(sample_count: int, effect: float, seed: int) -> float:
    """Return the coverage of the 95 % prediction intervals."""
    test, prediction = predict_new_samples(
        simulate_continuous(sample_count + TEST_SIZE, FEATURE_COUNT, MARKER_COUNT, effect, seed)
    )
    low, high = prediction.intervals.T
    return np.mean((low <= test.outcome.values) & (test.outcome.values <= high))


if __name__ == "__main__":
    rows = []
    for measure, designs in (
        (measure_specificity, [(40, 1.5), (100, 0.6), (100, 1.2)]),
        (measure_coverage, [(40, 1.0), (100, 0.5)]),
    ):
        for design in designs:
            rates = [measure(*design, FIRST_SEED + index) for index in range(COHORT_COUNT)]
            rows.append((measure.__name__.removeprefix("measure_"), *design, np.mean(rates), np.std(rates)))
    print(pd.DataFrame(rows, columns=["rate", "samples", "effect", "mean", "SD"]).round(3).to_string(index=False))
