"""Time and peak memory of the commands, on simulated tables and one core.

python benchmarks/speed.py runs               `run` with its defaults
python benchmarks/speed.py steps              each step alone
python benchmarks/speed.py scaling            ten times the features, samples, classes or layers
python benchmarks/speed.py designs            `run` and `predict` for each type of outcome and study design
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

SEED = 9000
# A child's ru_maxrss would include this process's memory at the fork, so the child reports its own.
MEASURING_SCRIPT = """
import resource, sys
from aimarkerfinder.cli import main
status = main()
usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
peak_kb = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(sum(usage.ru_utime + usage.ru_stime for usage in usages), peak_kb)
sys.exit(status)
"""
RUNS = {
    "small": (100, 1000, ""),
    "permutations": (100, 1000, "--permutations 100"),
    "wide": (200, 50_000, ""),
    "tall": (10_000, 2000, ""),
}
# By name: the type of outcome, the number of layers, and the flags.
DESIGNS = {
    "two classes": ("categorical", 1, ""),
    "continuous": ("continuous", 1, ""),
    "survival": ("survival", 1, ""),
    "three layers": ("categorical", 3, ""),
    "batches": ("categorical", 1, "--batch-column site"),
    "held-out sites": ("categorical", 1, "--batch-column site --hold-out batches"),
    "run order": ("categorical", 1, "--order-column injection"),
    "subjects": ("categorical", 1, "--subject-column donor"),
    "included covariate": ("categorical", 1, "--covariates age --include age"),
}
SITE_COUNT = 5
POLL_SECONDS = 0.2
STEPS = {
    "prepare": "table0 --out cohort",
    "augment": "cohort --out training_set",
    "train": "training_set --out autoencoder --threads 1",
    "select": "training_set autoencoder --out panel --markers markers --threads 1",
    "classify": "cohort --panel panel --out model --threads 1",
    "validate": "cohort model --out validation --threads 1",
    "report": "cohort model --validation validation --autoencoder autoencoder --out report --threads 1",
    "predict": "model table0 --out predictions",
}


class Usage(NamedTuple):
    """CPU seconds, including start-up, and peak resident memory."""

    seconds: float
    megabytes: float


def measure_command(arguments: str) -> Usage:
    """Run `aimarkerfinder` with `arguments`. With workers, the memory is the sum of the proportional set sizes."""
    command = [sys.executable, "-c", MEASURING_SCRIPT, *arguments.split()]
    with tempfile.TemporaryFile("w+") as output, psutil.Popen(command, stdout=output, stderr=output) as process:
        shared_bytes = 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if workers := process.children(recursive=True):
                    shared_bytes = max(shared_bytes, sum(item.memory_full_info().pss for item in (process, *workers)))
            time.sleep(POLL_SECONDS)
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(text)
    seconds, kilobytes = map(float, text.split()[-2:])
    return Usage(seconds, max(kilobytes / 2**10, shared_bytes / 2**20))


def write_tables(samples: int, features: int, kind: str = "categorical", classes: int = 2, layers: int = 1) -> str:
    """Write a table per layer, with `features` each. Return their names as command-line arguments."""
    if kind == "categorical":
        names = tuple(f"group{index:02}" for index in range(classes))
        study = simulate(samples, features * layers, max(8, classes), 1.2 if classes == 2 else 2.5, names, SEED)
    else:
        simulate_study = {"continuous": simulate_continuous, "survival": simulate_survival}[kind]
        study = simulate_study(samples, features * layers, 8, 0.6, SEED)
    for index, columns in enumerate(np.split(np.arange(features * layers), layers)):
        Path(f"table{index}").write_text(format_cohort_table(study.to_dataset().take_features(columns)))
    return " ".join(f"table{index}" for index in range(layers))


def measure_runs(options: argparse.Namespace) -> Iterator[dict[str, object]]:
    """Measure `run` with its defaults."""
    for name in options.cases or RUNS:
        samples, features, flags = RUNS[name]
        usage = measure_command(f"run {write_tables(samples, features)} {flags} --threads 1 --out {name}")
        yield {"case": f"{samples} x {features} {flags}", **usage._asdict()}


def measure_steps(options: argparse.Namespace) -> Iterator[dict[str, object]]:
    """Measure each step's command."""
    write_tables(options.samples, options.features, options.kind)
    for step, arguments in STEPS.items():
        yield {"step": step, **measure_command(f"{step} {arguments}")._asdict()}


def measure_designs(options: argparse.Namespace) -> Iterator[dict[str, object]]:
    """Measure `run` and `predict` for each of `DESIGNS`. The sheet has only the columns that the flags name."""
    rng, rows = np.random.default_rng(SEED), np.arange(options.samples)
    columns = {
        "sample": [f"S{row + 1:02}" for row in rows],
        "site": [f"site{index}" for index in rng.integers(SITE_COUNT, size=len(rows))],
        "injection": rng.permutation(rows) + 1,
        "donor": [f"donor{row // 2}" for row in rows],
        "age": rng.integers(20, 80, len(rows)),
    }
    for name in options.cases or DESIGNS:
        kind, layer_count, flags = DESIGNS[name]
        tables = write_tables(options.samples, options.features // layer_count, kind, layers=layer_count)
        pd.DataFrame(columns).filter(["sample", *flags.split()]).to_csv("sheet", sep="\t", index=False)
        inputs = f"{tables} --samples sheet" if flags else tables
        run = measure_command(f"run {inputs} {flags} --threads 1 --out results --overwrite")
        predict = measure_command(f"predict results/model.json {inputs} --out predictions")
        yield {"design": name, **run._asdict(), "predict seconds": predict.seconds}


def measure_scaling(options: argparse.Namespace) -> Iterator[dict[str, object]]:
    """Measure `run` with one repeat, before and after a tenfold increase of each dimension."""
    cases = [
        (kind, dimension) for kind in ("categorical", "continuous", "survival") for dimension in ("features", "samples")
    ]
    usages_by_shape: dict[tuple[object, ...], Usage] = {}
    for kind, dimension in [*cases, ("categorical", "classes"), ("categorical", "layers")]:
        size = {"samples": 300, "features": 1000, "classes": 3, "layers": 1}
        usages = []
        for factor in (1, 10):
            shape = size | {dimension: factor * size[dimension]}
            if (key := (kind, *shape.values())) not in usages_by_shape:
                tables = write_tables(**shape, kind=kind)
                usages_by_shape[key] = measure_command(f"run {tables} --repeats 1 --threads 1 --out results")
            usages.append(usages_by_shape[key])
        time_ratio, memory_ratio = np.divide(*usages[::-1])
        yield {"outcome": kind, "tenfold": dimension, "time ratio": time_ratio, "memory ratio": memory_ratio}


def main() -> None:
    """Print the table of the benchmark that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    benchmarks = parser.add_subparsers(required=True)
    runs = benchmarks.add_parser("runs")
    runs.add_argument("cases", nargs="*", choices=RUNS)
    runs.set_defaults(benchmark=measure_runs)
    steps = benchmarks.add_parser("steps")
    steps.add_argument("--samples", type=int, default=200)
    steps.add_argument("--features", type=int, default=5000)
    steps.add_argument("--kind", choices=("categorical", "continuous", "survival"), default="categorical")
    steps.set_defaults(benchmark=measure_steps)
    designs = benchmarks.add_parser("designs")
    designs.add_argument("cases", nargs="*", choices=DESIGNS)
    designs.add_argument("--samples", type=int, default=150)
    designs.add_argument("--features", type=int, default=900)
    designs.set_defaults(benchmark=measure_designs)
    benchmarks.add_parser("scaling").set_defaults(benchmark=measure_scaling)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        print(pd.DataFrame(options.benchmark(options)).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
