"""Measure how the search for subjects, batches and the run order changes the panels.

Usage: sample_structure.py [--tables N] [COHORT_DIRECTORY]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from aimarkerfinder import read_study
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design import infer_design
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.pipeline.fitting import fit_pipeline

SAMPLE_COUNT, FEATURE_COUNT, MARKER_COUNT, MARKER_SHIFT = 60, 300, 3, 2.5
ROWS = np.arange(SAMPLE_COUNT)
# The log values, whether each sample is a case, and the sample columns.
Design = tuple[np.ndarray, np.ndarray, dict[str, list[str]]]


def simulate_logs(rng: np.random.Generator, sample_count: int) -> np.ndarray:
    """Return standard normal values in 12 correlated blocks, with shape (sample_count, FEATURE_COUNT)."""
    blocks = rng.normal(size=(sample_count, 12))[:, rng.integers(0, 12, FEATURE_COUNT)]
    return 0.8 * rng.normal(size=(sample_count, FEATURE_COUNT)) + 0.6 * blocks


def simulate_replicates(rng: np.random.Generator, subjects: np.ndarray, correlation: float) -> np.ndarray:
    """Return log values in which the samples of a subject have this `correlation`."""
    shared = simulate_logs(rng, subjects.max() + 1)[subjects]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * simulate_logs(rng, SAMPLE_COUNT)


def simulate_named_triplicates(rng: np.random.Generator) -> Design:
    """Simulate twenty subjects with three technical replicates, which only the names reveal."""
    names = [f"P{row // 3}_{'abc'[row % 3]}" for row in ROWS]
    return simulate_replicates(rng, ROWS // 3, 0.9), ROWS // 3 % 2 == 1, {"sample": names}


def simulate_unnamed_triplicates(rng: np.random.Generator) -> Design:
    """Simulate triplicates with names that reveal nothing."""
    return simulate_replicates(rng, ROWS // 3, 0.9), ROWS // 3 % 2 == 1, {}


def simulate_visits(rng: np.random.Generator) -> Design:
    """Simulate forty subjects with one or two visits, in a column with an unknown heading."""
    subjects = np.sort(np.r_[:40, :20])
    return simulate_replicates(rng, subjects, 0.5), subjects % 2 == 1, {"Kennung": [f"K{s}" for s in subjects]}


def simulate_plates(rng: np.random.Generator, heading: str = "Plate") -> Design:
    """Simulate two plates, which shift each feature by a random standard deviation; 80 % of a class lie on one."""
    is_case = ROWS % 2 == 1
    is_second = is_case ^ (ROWS % 10 < 2)
    logs = simulate_logs(rng, SAMPLE_COUNT) + np.outer(is_second, rng.normal(size=FEATURE_COUNT))
    return logs, is_case, {heading: np.where(is_second, "B", "A").tolist()}


def simulate_few_subjects(rng: np.random.Generator) -> Design:
    """Simulate three against three animals, with ten replicates each."""
    names = [f"{'AB'[row // 30]}_mouse{row // 10 % 3}_rep{row % 10}" for row in ROWS]
    return simulate_replicates(rng, ROWS // 10, 0.6), ROWS >= 30, {"sample": names}


def simulate_dated_names(rng: np.random.Generator) -> Design:
    """Simulate two plates that only a date in the sample names reveals."""
    logs, is_case, columns = simulate_plates(rng)
    dates = {"A": "20220914", "B": "20230102"}
    return logs, is_case, {"sample": [f"{dates[plate]}_S{row}" for row, plate in enumerate(columns["Plate"])]}


def simulate_drift(rng: np.random.Generator) -> Design:
    """Simulate a curved drift of each feature along a run in which the cases tend to come late."""
    positions = np.linspace(-1.7, 1.7, SAMPLE_COUNT)
    drift = np.column_stack([positions, np.sin(1.5 * positions)]) @ rng.normal(size=(2, FEATURE_COUNT))
    is_case = ROWS + rng.normal(0, 20, SAMPLE_COUNT) > SAMPLE_COUNT / 2
    return simulate_logs(rng, SAMPLE_COUNT) + drift, is_case, {"Run order": list(map(str, ROWS))}


def simulate_independent_samples(rng: np.random.Generator) -> Design:
    """Simulate independent samples whose names and columns suggest groups."""
    names = [f"P{row // 3}_{'abc'[row % 3]}" for row in ROWS]
    columns = {"Kennung": [f"K{row // 2}" for row in ROWS], "Lauf": rng.choice(["A", "B"], SAMPLE_COUNT).tolist()}
    return simulate_logs(rng, SAMPLE_COUNT), ROWS // 3 % 2 == 1, {"sample": names} | columns


DESIGNS: dict[str, Callable[[np.random.Generator], Design]] = {
    "Triplicates, in the names": simulate_named_triplicates,
    "Triplicates, unnamed": simulate_unnamed_triplicates,
    "One or two visits, unknown heading": simulate_visits,
    "Plates, headed `Plate`": simulate_plates,
    "Plates, unknown heading": lambda rng: simulate_plates(rng, "Lauf"),
    "Plates, as dates in the names": simulate_dated_names,
    "Six animals, in the names": simulate_few_subjects,
    "Drift along the run order": simulate_drift,
    "Independent samples": simulate_independent_samples,
}


def build_dataset(design: Design, marker_count: int) -> tuple[Dataset, DecisionLog]:
    """Shift the first `marker_count` features in the cases, and infer the design. Questions are answered with yes."""
    logs, is_case, columns = design
    logs = logs + MARKER_SHIFT * np.outer(is_case, np.arange(FEATURE_COUNT) < marker_count)
    dataset = Dataset(
        np.exp(0.6 * logs + np.linspace(5, 12, FEATURE_COUNT)),
        columns.get("sample", [f"S{row}" for row in ROWS]),
        [f"f{index}" for index in range(FEATURE_COUNT)],
        CategoricalOutcome(np.where(is_case, "case", "control").tolist()),
    )
    columns = {heading: cells for heading, cells in columns.items() if heading != "sample"}
    inferred = infer_design(dataset, columns, log := DecisionLog())
    if answers := {question.setting: "detected" for question in log.questions}:
        inferred = infer_design(dataset, columns, DecisionLog(), **answers)
    return replace(dataset, design=inferred.design), log


def select_markers(dataset: Dataset) -> list[str]:
    """Return the panel. The tables have no dilution, which replicates without their subjects can resemble."""
    return list(fit_pipeline(dataset, DEFAULTS.override(normalise="none"), select_only=True).panel.markers)


def measure_simulations(table_count: int) -> pd.DataFrame:
    """Count the null tables with a panel, and the planted markers that are found in a fifth as many tables."""
    rows, planted = [], {f"f{index}" for index in range(MARKER_COUNT)}
    for name, simulate in DESIGNS.items():
        for seed in range(table_count):
            dataset, log = build_dataset(design := simulate(np.random.default_rng(seed)), 0)
            row = {"design": name, "acted": bool(log.key_decisions), "asked": bool(log.questions)}
            row["null panel"] = bool(select_markers(dataset))
            if seed % 5 == 0:
                row["without the design"] = float(bool(select_markers(replace(dataset, design=StudyDesign()))))
                markers = select_markers(build_dataset(design, MARKER_COUNT)[0])
                row["recall"] = len(planted.intersection(markers)) / MARKER_COUNT
            rows.append(row)
    return 100 * pd.DataFrame(rows).groupby("design", sort=False).mean()


def report_cohorts(directory: Path) -> None:
    """Print the key decisions on each cohort. A question stops the benchmark."""
    paths = [path for name in ("", "regression", "survival") for path in sorted((directory / name).glob("*.tsv.gz"))]
    for path in paths:
        for decision in read_study(path).decisions:
            if decision.topic in ("subjects", "batches", "run order"):
                print(f"{path.name}: {decision}")
    print(f"{len(paths)} cohorts were read without a question")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort_directory", type=Path, nargs="?")
    parser.add_argument("--tables", type=int, default=100, help="null tables per design")
    arguments = parser.parse_args()
    if arguments.cohort_directory:
        report_cohorts(arguments.cohort_directory)
    if arguments.tables:
        print(measure_simulations(arguments.tables).round().to_string())


if __name__ == "__main__":
    main()
