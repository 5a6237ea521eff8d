"""What normalisation does to null tables and public cohorts; and what keeping incomplete samples gains.

python benchmarks/preprocessing.py simulated [--tables N]
python benchmarks/preprocessing.py cohorts|ratios|layers DIRECTORY [--seeds N]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cohort_splits import Split, iter_cohorts
from sklearn.metrics import roc_auc_score

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, Outcome, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.pipeline.review import review_preprocessing

SAMPLE_COUNT, FEATURE_COUNT, MARKER_COUNT = 60, 400, 4
COMMON_FOLD_CHANGE, MARKER_FOLD_CHANGE, DETECTION_LIMIT = 2.0, 3.0, 10
REMOVED_FRACTION = 0.3
# The forest plays no part in the formula.
FORMULA_SETTINGS = DEFAULTS.override(forest_trees=10, significance=1)
MEASUREMENTS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "intensities": lambda amounts, rng: amounts,
    "log2 intensities": lambda amounts, rng: np.log2(amounts),
    "intensities with a detection limit": lambda amounts, rng: np.where(amounts < DETECTION_LIMIT, np.nan, amounts),
    "counts": lambda amounts, rng: rng.poisson(amounts) * 1.0,
    "fractional counts": lambda amounts, rng: rng.poisson(amounts) * rng.uniform(0.9, 1.1, amounts.shape),
    "log2(count + 1)": lambda amounts, rng: np.log2(rng.poisson(amounts) + 1),
}
SCENARIOS = [(name, "categorical") for name in MEASUREMENTS] + [
    (name, kind) for kind in ("continuous", "survival") for name in ("intensities", "counts")
]


def simulate_table(measurement: str, outcome_kind: str, marker_count: int, seed: int) -> tuple[Dataset, set[str]]:
    """Return a table whose depth or dilution follows the outcome, and the ids of its true markers."""
    rng = np.random.default_rng(seed)
    risks = np.arange(SAMPLE_COUNT) % 2 - 0.5 if outcome_kind == "categorical" else rng.normal(0, 0.5, SAMPLE_COUNT)
    outcomes: dict[str, Outcome] = {
        "categorical": CategoricalOutcome(["case" if risk > 0 else "control" for risk in risks]),
        "continuous": ContinuousOutcome(risks),
        "survival": SurvivalOutcome(rng.exponential(np.exp(-3 * risks)), rng.random(SAMPLE_COUNT) < 0.8),
    }
    levels = rng.lognormal(3.5, 1.5, FEATURE_COUNT)
    planted = rng.choice(np.flatnonzero(levels > np.median(levels)), marker_count, replace=False)
    amounts = levels * rng.lognormal(0, 0.5, (SAMPLE_COUNT, FEATURE_COUNT))
    amounts[:, planted] *= MARKER_FOLD_CHANGE ** np.outer(risks, rng.choice([-1, 1], marker_count))
    amounts *= (COMMON_FOLD_CHANGE**risks * rng.lognormal(0, 0.2, SAMPLE_COUNT))[:, None]
    sample_ids, feature_ids = list(map(str, range(SAMPLE_COUNT))), list(map(str, range(FEATURE_COUNT)))
    dataset = Dataset(MEASUREMENTS[measurement](amounts, rng), sample_ids, feature_ids, outcomes[outcome_kind])
    return dataset, set(map(str, planted))


def measure_simulations(table_count: int) -> pd.DataFrame:
    """Count the null tables that give a panel, and find the markers added to a fifth as many further tables."""

    def select_markers(dataset: Dataset) -> set[str]:
        return set(fit_pipeline(dataset, DEFAULTS, select_only=True).panel.markers)

    rows = {}
    for scenario in SCENARIOS:
        seeds = range(1000, 1000 + table_count)
        planted = [simulate_table(*scenario, MARKER_COUNT, seed + table_count) for seed in seeds[::5]]
        rows[scenario] = {
            "null tables with a panel": sum(bool(select_markers(simulate_table(*scenario, 0, s)[0])) for s in seeds),
            "recall": np.mean([len(select_markers(table) & markers) / MARKER_COUNT for table, markers in planted]),
        }
    return pd.DataFrame(rows).T


def create_dataset(split: Split, rows: np.ndarray) -> Dataset:
    """Return the samples of `split` where the mask `rows` is set."""
    outcome, design = CategoricalOutcome(split.outcome.tolist()), StudyDesign(list(map(str, split.subjects)))
    sample_ids = list(map(str, split.values.index))
    dataset = Dataset(split.values.to_numpy(), sample_ids, list(split.values), outcome, design, split.layers)
    return dataset.take_samples(np.flatnonzero(rows))


def fit_split(split: Split, **settings: object) -> FittedPipeline:
    """Fit the whole pipeline to the training rows."""
    return fit_pipeline(create_dataset(split, ~split.is_test), FORMULA_SETTINGS.override(**settings)).get_fitted()


def compute_auc(fitted: FittedPipeline, test: Dataset) -> float:
    """Return the formula's mean one-vs-rest AUC."""
    pairs = zip(fitted.model.link.class_names, fitted.predict(test).values.T, strict=True)
    return np.mean([roc_auc_score(np.equal(test.outcome.classes, name), values) for name, values in pairs])


def measure_cohorts(directory: Path, seed_count: int) -> pd.DataFrame:
    """Compare the AUC with and without the test for a common factor, wherever a fold or the cohort has one."""
    rows = {}
    for name, splits in iter_cohorts(directory, "classification"):
        cohort = create_dataset(splits[0], np.ones_like(splits[0].is_test))
        training_set = review_preprocessing(cohort, DEFAULTS, log := DecisionLog())
        log.require_answers()
        (layer,) = training_set.preprocessors
        folds = [build_training_set(create_dataset(split, ~split.is_test), DEFAULTS) for split in splits]
        row = {"cohort": bool(layer.common_factor), "folds": sum(bool(f.preprocessors[0].common_factor) for f in folds)}
        for column, method in (("without", "total" if layer.data_kind == "counts" else "none"), ("with", "auto")):
            if row["cohort"] or row["folds"]:
                row[column] = np.mean(
                    [
                        compute_auc(fit_split(split, normalise=method, seed=seed), create_dataset(split, split.is_test))
                        for split in splits
                        for seed in range(seed_count)
                    ]
                )
        rows[name] = row
    return pd.DataFrame.from_dict(rows, orient="index")


def measure_ratios(directory: Path, seed_count: int) -> pd.DataFrame:
    """Compare the external AUCs. The model of ratios gets only its markers, with each sample at a random scale."""
    rows, rng = [], np.random.default_rng(0)
    for name, splits in iter_cohorts(directory, "external"):
        for seed in range(seed_count):
            ordinary, ratios = (fit_split(splits[0], normalise=method, seed=seed) for method in ("auto", "ratios"))
            for split in splits:
                test = create_dataset(split, split.is_test)
                assay = test.take_features(test.get_columns(ratios.markers))
                assay = replace(assay, values=assay.values * rng.lognormal(0, 3, (len(assay.values), 1)))
                row = {"ordinary": compute_auc(ordinary, test), "ratios": compute_auc(ratios, assay)}
                change = np.abs(ratios.predict(assay).values - ratios.predict(test).values).max()
                rows.append(
                    row | {"cohort": name, "markers": len(ratios.markers), "log10 change": np.log10(change + 1e-17)}
                )
    table = pd.DataFrame(rows).groupby("cohort").mean()
    return pd.concat([table, table.mean().to_frame("mean").T])


def measure_incomplete_layers(directory: Path, seed_count: int) -> pd.DataFrame:
    """Remove samples from each layer at random, and compare training on all that are left with dropping them."""
    rows = []
    for name, splits in iter_cohorts(directory, "multiomics"):
        layer_indices, classes = np.unique(splits[0].layers, return_inverse=True)[1], np.unique(splits[0].outcome)
        for seed in range(seed_count):
            keys = np.random.default_rng(seed).random((len(splits[0].is_test), layer_indices.max() + 1))
            has_layer = keys > np.quantile(keys, REMOVED_FRACTION, axis=0)
            values, is_complete = splits[0].values.where(has_layer[:, layer_indices]), has_layer.all(axis=1)
            for training, is_used in (("kept", has_layer.any(axis=1)), ("dropped", is_complete)):
                # The folds are pooled, since one fold has too few complete samples for an AUC.
                probabilities = np.empty((len(is_used), len(classes)))
                for split in (replace(split, values=values) for split in splits):
                    dataset, settings = (
                        create_dataset(split, is_used & ~split.is_test),
                        FORMULA_SETTINGS.override(seed=seed),
                    )
                    fitted = fit_pipeline(dataset, settings).get_fitted()
                    probabilities[split.is_test] = fitted.predict(create_dataset(split, split.is_test)).values
                for scored, is_scored in (("all", has_layer.any(axis=1)), ("complete", is_complete)):
                    auc = roc_auc_score(splits[0].outcome[is_scored, None] == classes, probabilities[is_scored])
                    rows.append({"cohort": name, "scored": scored, "training": training, "auc": auc})
    return pd.DataFrame(rows).pivot_table("auc", "cohort", ["scored", "training"], margins=True).iloc[:, :-1]


def main() -> None:
    """Print the table of one benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    benchmarks = {"cohorts": measure_cohorts, "ratios": measure_ratios, "layers": measure_incomplete_layers}
    parser.add_argument("benchmark", choices=("simulated", *benchmarks))
    parser.add_argument("directory", type=Path, nargs="?")
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    if options.benchmark == "simulated":
        table = measure_simulations(options.tables)
    else:
        table = benchmarks[options.benchmark](options.directory, options.seeds)
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
