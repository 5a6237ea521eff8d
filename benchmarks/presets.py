"""Both presets on the same folds of five cohorts, the paper's way of scoring, and the panels found in noise.

python benchmarks/presets.py DIRECTORY [NAME ...] [--seeds N] [--device DEVICE] [--threads N] [--presets PRESET ...]

The name `noise` stands for 20 simulated tables of 32 x 150 without any marker. The paper chooses its markers on all
samples. It then reports the forest's best cross-validated accuracy on its grid, and the KAN's accuracy on the samples
that its noisy rows were copied from.
"""

import argparse
import contextlib
import io
import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from aimarkerfinder.cli import main as run_command
from aimarkerfinder.config import PRESETS, PUBLISHED, Resources
from aimarkerfinder.data import Dataset
from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.models import grids
from aimarkerfinder.pipeline.augment import build_training_set
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.pipeline.fitting import fit_pipelines
from aimarkerfinder.simulation import simulate
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.validation.results import Validation

COHORTS = ("cachexia", "st001047_gastric", "mtbls92_chemo", "mtbls290_asphyxia", "mtbls404_sacurine")
NOISE_TABLE_COUNT = 20


def measure_cohort(dataset: Dataset, arguments: list[object]) -> dict[str, float]:
    """Fit and validate with the options `arguments` of `run`."""
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(io.StringIO()):
        table, output_directory = Path(name, "cohort.tsv"), Path(name, "results")
        table.write_text(format_cohort_table(dataset))
        command = ["run", table, "--out", output_directory, "--validate", "--repeats", 1, "--baselines", "none"]
        start = time.perf_counter()
        if status := run_command([str(argument) for argument in (*command, "--no-report", *arguments)]):
            sys.exit(status)
        seconds = time.perf_counter() - start
        fitted = load_stored(output_directory / "model.json", FittedPipeline)
        panels = [set(fold.markers) for fold in load_stored(output_directory / "validation.json", Validation).folds]
        performance = pd.read_csv(output_directory / "performance.tsv", sep="\t", index_col=["metric", "model"]).value
    row = {
        "seconds": seconds,
        "markers": len(fitted.markers),
        "fold_markers": np.mean([len(panel) for panel in panels]),
        "empty_folds": panels.count(set()),
        "jaccard": np.mean([len(a & b) / max(1, len(a | b)) for a, b in itertools.combinations(panels, 2)]),
    }
    row |= {f"auc_{model}": performance["auc", model] for model in ("formula", "kan", "forest")}
    row |= {f"accuracy_{model}": performance["accuracy", model] for model in ("kan", "forest")}
    return row | (score_as_the_paper(dataset, fitted) if fitted.markers else {})


def score_as_the_paper(dataset: Dataset, fitted: FittedPipeline) -> dict[str, float]:
    """Return the accuracies on the samples that chose the markers, and the sizes of the formula and the KAN."""
    training_set, predictors = build_training_set(dataset, fitted.settings), fitted.model.predictors
    data = training_set.scaled.take_features(training_set.dataset.get_columns(fitted.markers))
    labels, grid = data.outcome.labels, grids.build_forest_grid(PUBLISHED.classify, fitted.settings.seed)
    test_masks = split_inner_folds(labels, data.structure, fitted.settings.seed)
    return {
        "paper_kan": np.mean(predictors.kan.compute_scores(data.values).argmax(axis=1) == labels),
        "paper_forest": grids.score_forest_grid(grid, data.values, labels, test_masks).max(),
        "rounds": max(candidate.round for candidate in fitted.panel.candidates),
        "formula_terms": len(predictors.formula.terms),
        "kan_edges": sum(layer.is_active.size for layer in predictors.kan.layers),
        "kept_edges": sum(layer.is_active.sum() for layer in predictors.kan.layers),
    }


def count_noise_panels(preset: str, resources: Resources) -> None:
    """Print how many noise tables give a panel, with the signal test and without it."""
    datasets = [simulate(32, 150, 0, seed=seed).to_dataset() for seed in range(NOISE_TABLE_COUNT)]
    for settings in (PRESETS[preset], PRESETS[preset].override(significance=1, rounds=1)):
        results = fit_pipelines(datasets, settings, resources, select_only=True)
        panel_count = sum(bool(result.panel.markers) for result in results)
        print(f"{preset}, significance {settings.select.significance}: {panel_count} of {len(datasets)} noise tables")


def main() -> None:
    """Print a row per cohort, preset and seed, and the means."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("names", nargs="*", default=[*COHORTS, "noise"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--presets", nargs="+", default=list(PRESETS))
    options, run_arguments = parser.parse_known_args()
    rows = []
    for name, preset in itertools.product(options.names, options.presets):
        if name == "noise":
            count_noise_panels(preset, Resources(options.device, options.threads))
            continue
        dataset, _ = read_dataset([options.directory / f"{name}.tsv.gz"], ReaderOptions())
        for seed in range(options.seeds):
            arguments = ["--preset", preset, "--seed", seed, "--device", options.device, "--threads", options.threads]
            measured = measure_cohort(dataset, [*arguments, *run_arguments])
            rows.append({"preset": preset, "cohort": name, "seed": seed} | measured)
            print(*rows[-1].values(), sep="\t", file=sys.stderr, flush=True)
    if rows:
        table = pd.DataFrame(rows).set_index(["preset", "cohort", "seed"]).sort_index()
        print(table.round(3).to_string(), table.groupby("preset").mean().round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
