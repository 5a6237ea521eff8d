"""Time a whole `run` on a large simulated text table, beside one fit of R's cv.glmnet.

python benchmarks/large_tables.py array      500 samples x 450,000 probes, two classes
python benchmarks/large_tables.py biobank    55,000 samples x 3,000 proteins, survival, a tenth missing
python benchmarks/large_tables.py epic       1,000 samples x 935,000 probes, two classes; without glmnet
python benchmarks/large_tables.py tall       100,000 samples x 50 proteins, as in biobank; without glmnet
"""

import argparse
import os
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import psutil
from speed import SEED, STEPS, measure_command

from aimarkerfinder.utils.arrays import split_rows

SHAPES = {"array": (500, 450_000), "biobank": (55_000, 3000), "epic": (1000, 935_000), "tall": (100_000, 50)}
FACTOR_COUNT, FACTOR_VARIANCE, MARKER_COUNT = 10, 0.3, 8
CLASS_SHIFT, LOG_HAZARD_RATIO, MISSING_FRACTION = 0.6, 0.3, 0.1
MEAN_SURVIVAL_YEARS, MAX_FOLLOW_UP_YEARS = 60, 15
# Values have four decimals, and lie between -MAX_VALUE and MAX_VALUE.
DECIMAL_SCALE, MAX_VALUE = 10_000, 9
GLMNET_TIME_RATIO = 2
GLMNET_SCRIPT = """
suppressMessages(library(glmnet))
samples <- read.delim("samples.tsv")
is_survival <- "time" %in% names(samples)
x <- matrix(readBin("values.bin", "double", file.size("values.bin") / 4, size = 4), nrow(samples), byrow = is_survival)
y <- if (is_survival) cbind(time = samples$time, status = samples$event) else samples$class
set.seed(0)
cat("ready\n")
seconds <- system.time(cv.glmnet(x, y, nfolds = 5, family = if (is_survival) "cox" else "binomial"))
cat(seconds[["user.self"]] + seconds[["sys.self"]])
"""


class TableWriter:
    """Writes rows to a text table, and to a float32 file for glmnet in which a missing value is the mean, 0."""

    def __init__(self, text_file: BinaryIO, binary_file: BinaryIO, header: list[str]) -> None:
        self.text_file, self.binary_file = text_file, binary_file
        codes = range(-MAX_VALUE * DECIMAL_SCALE, MAX_VALUE * DECIMAL_SCALE + 1)
        self.cells = np.array([*(f"\t{code / DECIMAL_SCALE}" for code in codes), "\tNA"], dtype="S8")
        text_file.write("\t".join(header).encode() + b"\n")

    def write_rows(self, names: list[str], values: np.ndarray) -> None:
        """Write `values` (len(names), column_count), rounded."""
        scaled = (values.clip(-MAX_VALUE, MAX_VALUE) * DECIMAL_SCALE).round()
        indices = np.nan_to_num(scaled + MAX_VALUE * DECIMAL_SCALE, nan=-1).astype(np.int32)
        for name, cells in zip(names, self.cells[indices], strict=True):
            self.text_file.write(name.encode() + cells.tobytes().translate(None, b"\0") + b"\n")
        np.nan_to_num(scaled / DECIMAL_SCALE).astype(np.float32).tofile(self.binary_file)


def add_noise(shared: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return z-scores that take `FACTOR_VARIANCE` from the standard normal `shared`."""
    return FACTOR_VARIANCE**0.5 * shared + (1 - FACTOR_VARIANCE) ** 0.5 * rng.standard_normal(shared.shape, np.float32)


def write_study(sample_count: int, feature_count: int, is_survival: bool) -> None:
    """Write `table.tsv`, `samples.tsv` and `values.bin`: proteins in columns, or beta values with probes in rows."""
    rng = np.random.default_rng(SEED)
    samples = pd.DataFrame({"sample": [f"S{row}" for row in rng.choice(10**7, sample_count, replace=False)]})
    factors = rng.standard_normal((sample_count, FACTOR_COUNT), np.float32)
    factor_indices, effects = rng.integers(FACTOR_COUNT, size=feature_count), np.zeros(feature_count, np.float32)
    effects[rng.choice(feature_count, MARKER_COUNT, replace=False)] = rng.choice([-1, 1], MARKER_COUNT)
    feature_ids = [f"{'marker' if effect else 'feature'}{column}" for column, effect in enumerate(effects)]
    with Path("table.tsv").open("wb") as text_file, Path("values.bin").open("wb") as binary_file:
        if is_survival:
            writer, risks = TableWriter(text_file, binary_file, ["sample", *feature_ids]), np.empty(sample_count)
            for rows in split_rows(sample_count, feature_count):
                values = add_noise(factors[rows][:, factor_indices], rng)
                risks[rows] = LOG_HAZARD_RATIO * values @ effects
                values[rng.random(values.shape, np.float32) < MISSING_FRACTION] = np.nan
                writer.write_rows(samples["sample"][rows].tolist(), values)
            times, limits = rng.exponential(MEAN_SURVIVAL_YEARS / np.exp(risks)), rng.uniform(0.5, 1, sample_count)
            samples["time"] = np.ceil(365 * np.minimum(times, MAX_FOLLOW_UP_YEARS * limits))
            samples["event"] = (times <= MAX_FOLLOW_UP_YEARS * limits).astype(int)
        else:
            writer, is_case = (
                TableWriter(text_file, binary_file, ["probe", *samples["sample"]]),
                rng.random(sample_count) < 0.5,
            )
            levels = rng.choice([-2.5, 0, 2], feature_count) + rng.normal(0, 0.5, feature_count)
            for rows in split_rows(feature_count, sample_count):
                z_scores = add_noise(factors.T[factor_indices[rows]], rng) + CLASS_SHIFT * np.outer(
                    effects[rows], is_case
                )
                writer.write_rows(feature_ids[rows], 1 / (1 + np.exp(-levels[rows, None] - 0.4 * z_scores)))
            samples["class"] = np.where(is_case, "case", "control")
    samples.to_csv("samples.tsv", sep="\t", index=False)


def time_glmnet(timeout_seconds: float) -> str:
    """Return the CPU seconds of cv.glmnet with five folds on the table in memory, or that it exceeded the timeout."""
    with subprocess.Popen(["Rscript", "-e", GLMNET_SCRIPT], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "ready\n"
        process = psutil.Process(child.pid)
        limit = round(sum(process.cpu_times()[:2]) + timeout_seconds)
        process.rlimit(psutil.RLIMIT_CPU, (limit, limit))
        usage = os.wait4(child.pid, 0)[2]
        return child.stdout.read() or f"stopped after {timeout_seconds - limit + usage.ru_utime + usage.ru_stime:.0f}"


def main() -> None:
    """Print the time and the peak memory of each command, and glmnet's time."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=SHAPES)
    parser.add_argument("--fraction", type=float, default=1, help="shrink the longer side of the table to this")
    parser.add_argument("--steps", action="store_true", help="time each step's command instead")
    parser.add_argument("--directory", type=Path, help="keep the files here, and reuse its table")
    parser.add_argument("--threads", type=int, default=1, help="for run; with more than one, without glmnet")
    options = parser.parse_args()
    shape = [
        round(size * options.fraction) if size == max(SHAPES[options.case]) else size for size in SHAPES[options.case]
    ]
    inputs = "table.tsv --samples samples.tsv"
    commands = {"run": f"{inputs} --threads {options.threads} --out results --overwrite"}
    if options.steps:
        commands = STEPS | {"prepare": f"{inputs} --out cohort", "predict": "model table.tsv --out predictions"}
    with tempfile.TemporaryDirectory() as directory, chdir(options.directory or directory):
        if not Path("samples.tsv").exists():
            write_study(*shape, is_survival=options.case in ("biobank", "tall"))
        for name, arguments in commands.items():
            usage = measure_command(f"{name} {arguments}")
            print(f"{name}: {usage.seconds:.0f} s, {usage.megabytes:,.0f} MB", flush=True)
        if not options.steps:
            print(Path("results/formula.txt").read_text(), flush=True)
            if options.case in ("array", "biobank") and options.threads == 1:
                print(f"cv.glmnet: {time_glmnet(GLMNET_TIME_RATIO * usage.seconds)} s")


if __name__ == "__main__":
    main()
