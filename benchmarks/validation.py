"""Validation where the truth is known: python benchmarks/validation.py [PART ...]."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from aimarkerfinder.config import DEFAULT_RESOURCES, DEFAULTS, Settings
from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.simulation import Study, simulate, simulate_continuous, simulate_survival
from aimarkerfinder.validation.cross_validation import run_shard
from aimarkerfinder.validation.merging import merge_shards
from aimarkerfinder.validation.metrics import get_metrics
from aimarkerfinder.validation.scoring import ScoredPredictions
from aimarkerfinder.validation.tables import ValidationResults

FIRST_SEED = 5000
NEW_SAMPLE_COUNT = 4000
# The forest plays no part in the formula, and the KAN only proposes its curved terms.
SETTINGS = DEFAULTS.override(baselines="none", forest_trees=10, kan_restarts=1, kan_steps=10)
# The simulator, the sample count, the effect of each of four markers among 200 features, and the cohort count.
COVERAGE_SETTINGS: list[tuple[Callable[..., Study], int, float, int]] = [
    (simulate, 32, 1.0, 100),
    (simulate, 32, 1.8, 100),
    (simulate, 100, 0.6, 100),
    (simulate, 100, 1.2, 100),
    (simulate_continuous, 60, 0.8, 50),
    (simulate_continuous, 100, 0.5, 50),
    (simulate_survival, 100, 0.6, 50),
]
NULL_TABLE_COUNT = 20


def validate_model(dataset: Dataset, fitted: FittedPipeline) -> ValidationResults:
    """Cross-validate `fitted` in this process."""
    shard = run_shard(dataset, fitted, fitted.settings, DEFAULT_RESOURCES)
    return ValidationResults(merge_shards(dataset, fitted, [shard]), fitted.model.link)


def compute_held_out_score(dataset: Dataset, settings: Settings) -> float:
    """Return the formula's primary metric over one repeat of the folds."""
    results = validate_model(dataset, fit_pipeline(dataset, settings.override(repeats=1)).get_fitted())
    return results.get_estimate("formula", results.primary_metric).value


def simulate_validations(
    simulator: Callable[..., Study], sample_count: int, effect: float, cohort_count: int
) -> Iterator[tuple[ValidationResults, float]]:
    """For each cohort that gives a panel, yield its validation and the formula's primary metric on new samples."""
    for seed in range(FIRST_SEED, FIRST_SEED + cohort_count):
        study = simulator(sample_count + NEW_SAMPLE_COUNT, 200, 4, effect, seed=seed).to_dataset()
        dataset, new = map(study.take_samples, np.split(np.arange(len(study.values)), [sample_count]))
        fitted, rows = fit_pipeline(dataset, SETTINGS).get_fitted(), np.arange(NEW_SAMPLE_COUNT)
        if fitted.markers:
            scored = ScoredPredictions(fitted.predict(new), new.outcome, fitted.model.link, rows, np.zeros_like(rows))
            yield validate_model(dataset, fitted), get_metrics(new.outcome).compute_primary(scored).estimate.value


def measure_coverage() -> None:
    """Print how often the 95 % interval of the primary metric covers the truth."""
    for simulator, sample_count, effect, cohort_count in COVERAGE_SETTINGS:
        rows = [
            (*results.get_estimate("formula", results.primary_metric), truth)
            for results, truth in simulate_validations(simulator, sample_count, effect, cohort_count)
        ]
        table = pd.DataFrame(rows, columns=["value", "low", "high", "truth"])
        print(
            f"{simulator.__name__}, {sample_count} samples, effect {effect}: {len(table)} panels of {cohort_count}; "
            f"reported {table.value.mean():.3f}, true {table.truth.mean():.3f}; covered "
            f"{table.truth.between(table.low, table.high).mean():.0%}; width {(table.high - table.low).mean():.3f}"
        )


def simulate_imbalanced_noise(seed: int) -> Dataset:
    """Return 60 samples of 2,000 features, with 20 % cases."""
    outcome = CategoricalOutcome(["case"] * 12 + ["control"] * 48)
    return replace(simulate(60, 2000, 0, seed=seed), outcome=outcome).to_dataset()


def simulate_replicated_noise(seed: int) -> Dataset:
    """Return three replicates of each of 20 subjects, with 500 features."""
    study, subjects = simulate(20, 500, 0, seed=seed), np.repeat(np.arange(20), 3)
    values = study.values[subjects] * np.random.default_rng(seed).lognormal(0, 0.2, (len(subjects), 500))
    dataset = Study(values, study.outcome.take(subjects), []).to_dataset()
    return replace(dataset, design=StudyDesign(subjects=list(map(str, subjects))))


def compute_leaky_auc(dataset: Dataset) -> float:
    """Return the cross-validated AUC of ten features that were selected on all samples."""
    labels = dataset.get_outcome().levels
    selected = SelectKBest(k=10).fit_transform(np.log(dataset.values), labels)
    folds = StratifiedGroupKFold().split(selected, labels, dataset.subject_indices)
    return cross_val_score(LogisticRegression(max_iter=1000), selected, labels, cv=folds, scoring="roc_auc").mean()


def measure_noise() -> None:
    """Print the held-out performance on tables without a signal."""
    builders = {
        "classes, 60 x 2,000, 20 % cases": simulate_imbalanced_noise,
        "classes, 20 subjects x 3 replicates x 500": simulate_replicated_noise,
        "continuous, 60 x 500": lambda seed: simulate_continuous(60, 500, 0, seed=seed).to_dataset(),
        "survival, 100 x 500": lambda seed: simulate_survival(100, 500, 0, seed=seed).to_dataset(),
    }
    for name, build in builders.items():
        datasets = [build(FIRST_SEED + index) for index in range(NULL_TABLE_COUNT)]
        line = f"Noise, {name}: {np.mean([compute_held_out_score(item, SETTINGS) for item in datasets]):.3f}"
        if name.startswith("classes"):
            line += f"; selected before splitting {np.mean(list(map(compute_leaky_auc, datasets))):.3f}"
        print(line)


def measure_included_noise() -> None:
    """Print the held-out AUC with and without a noise feature that is forced into every model."""
    scores = []
    for seed in range(FIRST_SEED, FIRST_SEED + NULL_TABLE_COUNT):
        study = simulate(60, 200, 4, 1.0, seed=seed)
        noise = next(name for column, name in enumerate(study.features) if column not in study.planted)
        score = partial(compute_held_out_score, study.to_dataset())
        scores.append((score(SETTINGS), score(SETTINGS.override(include=[noise]))))
    without, included = np.array(scores).T
    error = np.std(included - without, ddof=1) / np.sqrt(len(scores))
    print(f"AUC {without.mean():.3f}; with an included noise feature {included.mean():.3f} (paired SE {error:.3f})")


PARTS = {"coverage": measure_coverage, "noise": measure_noise, "included": measure_included_noise}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
