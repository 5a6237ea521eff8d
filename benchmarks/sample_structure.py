"""Measure how the reader's search for replicates, batches and descriptors changes the panels.

Usage: sample_structure.py [--tables N] [COHORT_DIRECTORY]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import render_options
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.reader import read_dataset
from aimarkerfinder.pipeline.augment import require_trainable
from aimarkerfinder.pipeline.fitting import fit_pipeline

SAMPLE_COUNT, FEATURE_COUNT, MARKER_COUNT, MARKER_SHIFT = 60, 300, 3, 2.5
ROWS = np.arange(SAMPLE_COUNT)
# The log values, whether each sample is a case, and the leading columns.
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
    "Independent samples": simulate_independent_samples,
}


def write_table(path: Path, design: Design, marker_count: int) -> None:
    """Write the intensities of `design`, with its first `marker_count` features shifted in the cases."""
    logs, is_case, columns = design
    logs = logs + MARKER_SHIFT * np.outer(is_case, np.arange(FEATURE_COUNT) < marker_count)
    leading = {"sample": [f"S{row}" for row in ROWS], "class": np.where(is_case, "case", "control")} | columns
    values = pd.DataFrame(np.exp(0.6 * logs + np.linspace(5, 12, FEATURE_COUNT))).add_prefix("f")
    pd.concat([pd.DataFrame(leading), values], axis=1).to_csv(path, sep="\t", index=False)


def select_markers(dataset: Dataset) -> list[str]:
    """Return the default panel."""
    return list(fit_pipeline(dataset, DEFAULTS, select_only=True).panel.markers)


def measure_simulations(table_count: int) -> pd.DataFrame:
    """Count the null tables with a panel, and the planted markers that are found in a fifth as many tables."""
    rows, planted = [], {f"f{index}" for index in range(MARKER_COUNT)}
    search_off = ReaderOptions(subject_column="none", batch_column="none")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.tsv")
        for name, simulate in DESIGNS.items():
            has_structure, has_panel, has_panel_without, recalls = [], [], [], []
            for seed in range(table_count):
                write_table(path, design := simulate(np.random.default_rng(seed)), 0)
                dataset = read_dataset([path], ReaderOptions())[0]
                has_structure.append(bool(dataset.design.subjects or dataset.design.batches))
                has_panel.append(bool(select_markers(dataset)))
                if seed % 5 == 0:
                    has_panel_without.append(bool(select_markers(read_dataset([path], search_off)[0])))
                    write_table(path, design, MARKER_COUNT)
                    markers = select_markers(read_dataset([path], ReaderOptions())[0])
                    recalls.append(len(planted.intersection(markers)) / MARKER_COUNT)
            rows.append([name, *(100 * np.mean(x) for x in (has_structure, has_panel, has_panel_without, recalls))])
    return pd.DataFrame(rows, columns=["design", "found %", "null panel %", "without the search %", "recall %"])


def report_cohorts(directory: Path) -> None:
    """Print what the reader inferred or left out in each cohort."""
    paths = sorted(directory.glob("*.tsv.gz"))
    for path in paths:
        dataset, description = read_dataset([path], ReaderOptions())
        require_trainable(dataset)
        for line in (*description.log.key_decisions, *description.log.left_out):
            print(f"{path.name}: {render_options(line)}")
    print(f"{len(paths)} cohorts were read, and have a design that training accepts")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort_directory", type=Path, nargs="?")
    parser.add_argument("--tables", type=int, default=100, help="null tables per design")
    arguments = parser.parse_args()
    if arguments.cohort_directory:
        report_cohorts(arguments.cohort_directory)
    if arguments.tables:
        print(measure_simulations(arguments.tables).round().to_string(index=False))


if __name__ == "__main__":
    main()
