"""Time and memory of reading, beside pandas: `python benchmarks/reading.py [wide] [long] [large] [largest]`."""

import argparse
import gzip
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

SAMPLE_COUNT, FEATURE_COUNT, LONG_ROW_COUNT = 500, 50_000, 2_000_000
# The shapes (samples, features), and whether the samples are in rows.
LARGE_TABLES = {"large": [((55_000, 3_000), True), ((500, 450_000), False)], "largest": [((1_000, 935_000), False)]}
# Each measurement runs in a process of its own. Imports are left out of the time, and not of the memory.
MEASURE = """
import sys, time
from pathlib import Path
import pandas, pyarrow.compute
{imports}
table, sheet = map(Path, sys.argv[1:])
start = time.process_time()
{statement}
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.process_time() - start, peak / 1024)
"""
READER_IMPORTS = """
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset
"""
READ_DATASET = READER_IMPORTS, "read_dataset([table], ReaderOptions(samples=sheet))"
READ_CSV = "", "pandas.read_csv(table, sep='\\t', index_col=0)"
READ_AND_PIVOT = "", "pandas.read_csv(table, sep='\\t').pivot(index='SampleID', columns='OlinkID', values='NPX')"
SIMULATORS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "intensities": lambda rng, size: rng.lognormal(10, 2, size).round(2),
    "full precision": lambda rng, size: rng.lognormal(10, 2, size),
    "20 % missing": lambda rng, size: np.where(rng.random(size) < 0.2, np.nan, rng.normal(25, 2, size).round(4)),
    "counts": lambda rng, size: rng.poisson(rng.lognormal(3, 2.5, size)),
    "proportions": lambda rng, size: rng.beta(2, 2, size).round(3),
}


def write_wide_table(path: Path, kind: str, shape: tuple[int, int], has_samples_in_rows: bool) -> None:
    """Write a table of `shape` (samples, features). Its rows are slices of one pool, which is quick to format."""
    rng = np.random.default_rng(0)
    samples, features = (
        [b"%b%d" % (prefix, i) for i in range(n)] for prefix, n in zip((b"S", b"G"), shape, strict=True)
    )
    labels, headings = (samples, features) if has_samples_in_rows else (features, samples)
    pool = msgspec.json.encode(SIMULATORS[kind](rng, len(headings) + 2 * 10**6).tolist())
    pool = pool.replace(b"null", b"NA").replace(b",", b"\t")
    tabs = np.flatnonzero(np.frombuffer(pool, np.uint8) == ord("\t"))
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(b"\t".join([b"id", *headings]) + b"\n")
        for label, start in zip(labels, rng.choice(len(tabs) - len(headings), len(labels), replace=False), strict=True):
            file.write(label + pool[tabs[start] : tabs[start + len(headings)]] + b"\n")


def write_long_table(path: Path, row_count: int) -> None:
    """Write an Olink table with a row per sample and assay."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("SampleID\tOlinkID\tAssay\tPanel\tPlateID\tQC_Warning\tLOD\tNPX\n")
        for sample in range(SAMPLE_COUNT):
            for assay, value in enumerate(rng.normal(size=row_count // SAMPLE_COUNT).round(4).tolist()):
                file.write(f"S{sample}\tOID{assay:05}\tP{assay}\tOncology\tplate{sample // 88}\tPASS\t-1.5\t{value}\n")


def compare_readers(name: str, table: Path, shape: tuple[int, int], peer: tuple[str, str] | None) -> None:
    """Print a row of the results, for the reader and its `peer`, if any."""
    sheet = table.with_name("sheet.csv")
    sheet.write_text("sample,class\n" + "".join(f"S{index},{'ab'[index % 2]}\n" for index in range(shape[0])))
    results = []
    for imports, statement in filter(None, (READ_DATASET, peer)):
        command = [sys.executable, "-c", MEASURE.format(imports=imports, statement=statement), table, sheet]
        results.append(list(map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split())))
    (seconds, memory), *others = results
    comparison = f"{others[0][0]:.1f} | {seconds / others[0][0]:.2f}" if others else " | "
    print(f"| {name} | {shape[0]:,} × {shape[1]:,} | {seconds:.1f} | {comparison} | {memory:,.0f} |", flush=True)


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=["wide", "long", *LARGE_TABLES])
    parts, shape = parser.parse_args().parts or ["wide", "long"], (SAMPLE_COUNT, FEATURE_COUNT)
    print("| Table | Samples × features | Seconds | pandas | Ratio | Memory, MB |\n| --- |" + " ---: |" * 5)
    with tempfile.TemporaryDirectory() as directory:
        plain, compressed = Path(directory, "table.tsv"), Path(directory, "table.tsv.gz")
        cases = [(kind, plain, shape, False) for kind in list(SIMULATORS)[:4]]
        cases += [("intensities", compressed, shape, False), ("intensities", plain, shape, True)]
        cases = cases if "wide" in parts else []
        cases += [("proportions", plain, *entry) for part in parts for entry in LARGE_TABLES.get(part, ())]
        for kind, path, table_shape, has_samples_in_rows in cases:
            write_wide_table(path, kind, table_shape, has_samples_in_rows)
            name = kind + ", gzip" * (path is compressed) + ", samples in rows" * has_samples_in_rows
            # pandas holds the largest table in float64, twice.
            compare_readers(name, path, table_shape, READ_CSV if np.prod(table_shape) < 5e8 else None)
        if "long" in parts:
            write_long_table(plain, LONG_ROW_COUNT)
            compare_readers("long", plain, (SAMPLE_COUNT, LONG_ROW_COUNT // SAMPLE_COUNT), READ_AND_PIVOT)


if __name__ == "__main__":
    main()
