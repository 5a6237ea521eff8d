"""Selection on simulated studies, where the truth is known.

python benchmarks/designs.py [DESIGN ...]

Each function simulates one cohort and measures it. The benchmark prints the means over 50 seeds.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from aimarkerfinder import MarkerClassifier
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.simulation import LOG_SD, Study, simulate, simulate_continuous, simulate_survival

SEEDS = range(7000, 7050)
Measures = dict[str, float]


def select_panel(dataset: Dataset, **settings: object) -> Panel:
    """Run the pipeline up to selection."""
    return fit_pipeline(dataset, DEFAULTS.override(**settings), select_only=True).panel


def has_panel(dataset: Dataset, **settings: object) -> bool:
    """Return whether selection gives any marker."""
    return bool(select_panel(dataset, **settings).markers)


def compare_with_planted(study: Study, dataset: Dataset) -> Measures:
    """Select on `dataset`, and compare the panel with the markers of `study`. An empty panel has no precision."""
    panel, planted = select_panel(dataset), [study.features[column] for column in study.planted]
    return {
        "recall": np.isin(planted, panel.markers).mean(),
        "precision": pd.Series(panel.markers).isin(planted).mean(),
        "precision of confirmed": pd.Series(panel.confirmed_markers).isin(planted).mean(),
    }


def shift_values(dataset: Dataset, shifts_in_sd: np.ndarray) -> Dataset:
    """Shift the logarithms of the simulated intensities."""
    return replace(dataset, values=dataset.values * np.exp(LOG_SD * shifts_in_sd))


def measure_planted(simulate_study: Callable[..., Study], seed: int) -> Measures:
    """Select with the planted markers, and on the same table without them."""
    study, null = simulate_study(seed=seed), simulate_study(markers=0, seed=seed)
    return compare_with_planted(study, study.to_dataset()) | {"false panel": has_panel(null.to_dataset())}


def measure_confounder(design: StudyDesign, confounder: np.ndarray, seed: int) -> Measures:
    """Let `confounder` move a fifth of the features, by about 1.5 SD for each of its own SDs."""
    rng = np.random.default_rng(seed)
    slopes = np.where(rng.random(300) < 0.2, rng.normal(0, 1.5, 300), 0)
    effects = np.outer((confounder - confounder.mean()) / confounder.std(), slopes)
    null = shift_values(simulate(40, 300, 0, seed=seed).to_dataset(), effects)
    study = simulate(40, 300, 3, 2.5, seed=seed)
    return compare_with_planted(study, replace(shift_values(study.to_dataset(), effects), design=design)) | {
        "false panel": has_panel(replace(null, design=design)),
        "false panel, not adjusted": has_panel(null),
    }


def measure_batch(seed: int) -> Measures:
    """Match the batch to the class in 32 of 40 samples."""
    batches = (np.arange(40) % 2) ^ (np.arange(40) < 8)
    return measure_confounder(StudyDesign(batches=list(map(str, batches))), batches, seed)


def measure_age(seed: int) -> Measures:
    """Make the cases 12 years older, at an SD of 8."""
    ages = np.random.default_rng(seed + 1).normal(50 + 12 * (np.arange(40) % 2), 8).round()
    return measure_confounder(StudyDesign(covariates={"age": list(map(str, ages))}), ages, seed)


def measure_run_order(seed: int) -> Measures:
    """Let the features drift with the run order, and run most cases late."""
    times = np.random.default_rng(seed + 1).normal(2 * (np.arange(40) % 2), 1)
    positions = times.argsort().argsort() + 1
    return measure_confounder(StudyDesign(run_order=list(map(str, positions))), positions, seed)


def measure_censoring(seed: int) -> Measures:
    """Put the lowest 30 % of each feature's values below the detection limit."""
    study, null = simulate(60, 300, 4, 1.5, seed=seed), simulate(60, 300, 0, seed=seed)

    def censor(dataset: Dataset) -> Dataset:
        is_detected = dataset.values >= np.quantile(dataset.values, 0.3, axis=0)
        return replace(dataset, values=np.where(is_detected, dataset.values, np.nan))

    return compare_with_planted(study, censor(study.to_dataset())) | {
        "false panel": has_panel(censor(null.to_dataset())),
        "recall, complete": compare_with_planted(study, study.to_dataset())["recall"],
    }


def measure_depth(seed: int) -> Measures:
    """Sequence the cases four times as deep; many genes have only a few counts."""
    rng = np.random.default_rng(seed)
    depths = 30_000 * rng.lognormal(0, 0.4, (40, 1)) * 4 ** (np.arange(40)[:, None] % 2)

    def draw_counts(study: Study) -> Dataset:
        proportions = study.values / study.values.sum(axis=1, keepdims=True)
        return replace(study.to_dataset(), values=rng.poisson(depths * proportions).astype(float))

    null, study = draw_counts(simulate(40, 500, 0, seed=seed)), simulate(40, 500, 3, 2.5, seed=seed)
    return compare_with_planted(study, draw_counts(study)) | {
        "false panel": has_panel(null),
        "false panel, not adjusted": has_panel(null, normalise="none"),
    }


def measure_subtypes(seed: int) -> Measures:
    """Separate both subtypes from the controls by 20 markers of 2.5 SD, and from each other by 4 of 1.5 SD."""
    dataset = simulate(60, 300, 0, classes=("control", "a", "b"), seed=seed).to_dataset()
    effects = np.zeros((3, 300))
    effects[1:, :20], effects[2, 20:24] = 2.5, 1.5
    markers = select_panel(shift_values(dataset, effects[np.arange(60) % 3])).markers
    return {"has a subtype marker": np.isin(markers, dataset.feature_ids[20:24]).any()}


def measure_pairs(seed: int) -> Measures:
    """Let 20 subjects differ by 4 SD, and three markers move by 2 SD within each."""
    study, null, subjects = simulate(40, 300, 3, 2, seed=seed), simulate(40, 300, 0, seed=seed), np.arange(40) // 2
    effects = np.random.default_rng(seed).normal(0, 4, (20, 300))[subjects]
    dataset, design = shift_values(study.to_dataset(), effects), StudyDesign(subjects=list(map(str, subjects)))
    return compare_with_planted(study, replace(dataset, design=design)) | {
        "false panel": has_panel(replace(shift_values(null.to_dataset(), effects), design=design)),
        "recall, no subjects": compare_with_planted(study, dataset)["recall"],
    }


def measure_layers(seed: int) -> Measures:
    """Put one marker of 1 SD in a layer of 20 features, beside 3,000 features of noise."""
    narrow, wide = simulate(60, 20, 1, 1, seed=seed), simulate(60, 3000, 0, seed=seed + len(SEEDS))
    features = [*narrow.features, *(f"wide:{name}" for name in wide.features)]
    merged = replace(narrow.to_dataset(), values=np.hstack([narrow.values, wide.values]), feature_ids=features)
    layered = replace(merged, feature_layers=["narrow"] * 20 + ["wide"] * 3000)
    null_values = np.hstack([simulate(60, 20, 0, seed=seed).values, wide.values])
    return compare_with_planted(narrow, layered) | {
        "false panel": has_panel(replace(layered, values=null_values)),
        "recall, one table": compare_with_planted(narrow, merged)["recall"],
    }


def measure_absent_layer(seed: int) -> Measures:
    """Give a second layer to 90 % of the cases and 30 % of the controls, with two markers in each layer."""
    is_case = np.arange(100) % 2 == 1
    is_absent = np.random.default_rng(seed).random(100) > np.where(is_case, 0.9, 0.3)

    def split_layers(study: Study) -> Dataset:
        is_second = np.arange(300) >= 150
        is_second[study.planted] = np.arange(len(study.planted)) % 2
        values = np.where(is_absent[:, None] & is_second, np.nan, study.values)
        return replace(study.to_dataset(), values=values, feature_layers=np.where(is_second, "b", "a").tolist())

    study, null = simulate(100, 300, 4, 1.5, seed=seed), simulate(100, 300, 0, seed=seed)
    return compare_with_planted(study, split_layers(study)) | {"false panel": has_panel(split_layers(null))}


def measure_skewed_noise(seed: int) -> Measures:
    """Compare 5 cases with 95 controls on noise: half of the features are mostly zero, and half have outliers."""
    rng = np.random.default_rng(seed)
    sparse = np.where(rng.random((100, 250)) < 0.15, rng.lognormal(5, 1, (100, 250)), 0)
    values = np.hstack([sparse, np.exp(5 + rng.standard_t(2, (100, 250)).clip(-20, 20))])
    outcome = CategoricalOutcome(["case"] * 5 + ["control"] * 95)
    panel = select_panel(replace(simulate(100, 500, 0).to_dataset(), values=values, outcome=outcome))
    return {
        "false panel": bool(panel.markers),
        "any adjusted p under 0.05": any(candidate.adjusted_p <= 0.05 for candidate in panel.candidates),
    }


def measure_u_shape(seed: int) -> Measures:
    """Put half of the 30 cases 2.5 SD above the controls, and half 2.5 SD below; predict 2,000 new samples."""
    study = simulate(2060, 400, 1, 0, seed=seed)
    study.values[:, study.planted[0]] *= np.exp(2.5 * LOG_SD * np.array([0, 1, 0, -1])[np.arange(2060) % 4])
    is_case = np.equal(study.classes, "case")
    model = MarkerClassifier(settings={"forest_trees": 10}).fit(study.values[:60], is_case[:60])
    return {
        "recall": f"x{study.planted[0]}" in model.markers_,
        "auc": roc_auc_score(is_case[60:], model.predict_proba(study.values[60:])[:, 1]),
    }


def measure_prevalence(seed: int) -> Measures:
    """Train on 200 samples with 10 % cases, and predict about 2,000 new ones."""
    study, rows = simulate(4000, 100, 4, 1.2, seed=seed), np.arange(4000)
    is_kept = (rows % 2 == 0) | (rows % 18 == 1)
    values, is_case = study.values[is_kept], np.equal(study.classes, "case")[is_kept]
    model = MarkerClassifier(settings={"forest_trees": 10}).fit(values[:200], is_case[:200])
    risks, is_case = model.predict_proba(values[200:])[:, 1], is_case[200:]
    return {"mean risk": risks.mean(), "brier": np.mean((risks - is_case) ** 2), "brier, constant": is_case.var()}


DESIGNS = {
    "classes": partial(measure_planted, partial(simulate, 32, 446, shift=1.8)),
    "one_marker": partial(measure_planted, partial(simulate, 60, 400, markers=1, shift=1.2)),
    "continuous": partial(measure_planted, partial(simulate_continuous, 100, 500)),
    "survival": partial(measure_planted, partial(simulate_survival, 200, 500)),
    "batch": measure_batch,
    "age": measure_age,
    "run_order": measure_run_order,
    "censoring": measure_censoring,
    "depth": measure_depth,
    "subtypes": measure_subtypes,
    "pairs": measure_pairs,
    "layers": measure_layers,
    "absent_layer": measure_absent_layer,
    "skewed_noise": measure_skewed_noise,
    "u_shape": measure_u_shape,
    "prevalence": measure_prevalence,
}


def average_measures(design: str, seeds: range) -> pd.Series:
    """Return the mean of each of the design's measures."""
    return pd.DataFrame(map(DESIGNS[design], seeds), dtype=float).mean()


if __name__ == "__main__":
    for name in sys.argv[1:] or DESIGNS:
        print(name, average_measures(name, SEEDS).round(3).to_dict(), flush=True)
