"""Time and memory of reading, beside pandas: `python benchmarks/reading.py [--scale FRACTION] [wide] [long] [gzip]`."""

import argparse
import gzip
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

SAMPLE_COUNT, FEATURE_COUNT, LONG_ROW_COUNT = 500, 50_000, 5_000_000
# Each measurement runs in a process of its own. Imports are left out of both the time and the memory.
MEASURE = """
import sys, time
from pathlib import Path
{imports}
def read_megabytes(key):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(key)) / 1024
table, sheet = map(Path, sys.argv[1:])
baseline, start = read_megabytes("VmRSS"), time.process_time()
{statement}
print(time.process_time() - start, read_megabytes("VmHWM") - baseline)
"""
READER_IMPORTS = """
import pandas
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import read_dataset
"""
READ_DATASET = READER_IMPORTS, "read_dataset([table], ReaderOptions(samples=sheet))"
READ_CSV = "import pandas", "pandas.read_csv(table, sep='\\t', index_col=0)"
READ_AND_PIVOT = (
    "import pandas",
    "pandas.read_csv(table, sep='\\t').pivot(index='SampleID', columns='OlinkID', values='NPX')",
)
SIMULATORS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "intensities": lambda rng: rng.lognormal(rng.normal(10, 2), 0.5, SAMPLE_COUNT).round(2),
    "full precision": lambda rng: rng.lognormal(rng.normal(10, 2), 0.5, SAMPLE_COUNT),
    "20 % missing": lambda rng: np.where(
        rng.random(SAMPLE_COUNT) < 0.2, np.nan, rng.normal(25, 2, SAMPLE_COUNT).round(4)
    ),
    "counts": lambda rng: rng.poisson(rng.lognormal(3, 2.5) * rng.lognormal(0, 0.4, SAMPLE_COUNT)),
    "sparse counts": lambda rng: rng.poisson(rng.lognormal(2, 1), SAMPLE_COUNT) * (rng.random(SAMPLE_COUNT) < 0.05),
}


def write_wide_table(path: Path, kind: str, feature_count: int) -> None:
    """Write a table with the samples in columns."""
    rng = np.random.default_rng(0)
    with gzip.open(path, "wb", compresslevel=6) if path.suffix == ".gz" else path.open("wb") as file:
        file.write("\t".join(["gene", *(f"S{index}" for index in range(SAMPLE_COUNT))]).encode() + b"\n")
        for index in range(feature_count):
            cells = msgspec.json.encode(SIMULATORS[kind](rng).tolist())[1:-1]
            file.write(b"G%d\t%b\n" % (index, cells.replace(b"null", b"NA").replace(b",", b"\t")))


def write_long_table(path: Path, row_count: int) -> None:
    """Write an Olink table with a row per sample and assay."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("SampleID\tOlinkID\tAssay\tPanel\tPlateID\tQC_Warning\tLOD\tNPX\n")
        for sample in range(SAMPLE_COUNT):
            for assay, value in enumerate(rng.normal(size=row_count // SAMPLE_COUNT).round(4).tolist()):
                file.write(f"S{sample}\tOID{assay:05}\tP{assay}\tOncology\tplate{sample // 88}\tPASS\t-1.5\t{value}\n")


def measure_reader(reader: tuple[str, str], table: Path, sheet: Path, repeat_count: int) -> tuple[float, float]:
    """Return the lowest CPU seconds and peak megabytes of `repeat_count` runs."""
    command = [sys.executable, "-c", MEASURE.format(imports=reader[0], statement=reader[1]), table, sheet]
    runs = [subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split() for _ in range(repeat_count)]
    seconds, megabytes = np.array(runs, float).min(axis=0)
    return seconds, megabytes


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=["wide", "long", "gzip"])
    parser.add_argument("--scale", type=float, default=1, help="the fraction of the features to write")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    parts, feature_count = args.parts or ["wide", "long", "gzip"], int(FEATURE_COUNT * args.scale)
    print("| Table | File, MB | Seconds | pandas, seconds | Time ratio | Memory, MB | pandas, MB | Memory / file |")
    print("| --- |" + " ---: |" * 7)
    with tempfile.TemporaryDirectory() as directory:
        sheet, plain, compressed = (Path(directory, name) for name in ("sheet.csv", "table.tsv", "table.tsv.gz"))
        sheet.write_text("sample,class\n" + "".join(f"S{index},{'ab'[index % 2]}\n" for index in range(SAMPLE_COUNT)))

        def compare_readers(name: str, table: Path, peer: tuple[str, str]) -> None:
            (seconds, memory), (peer_seconds, peer_memory) = (
                measure_reader(reader, table, sheet, args.repeats) for reader in (READ_DATASET, peer)
            )
            size = table.stat().st_size / 2**20
            print(
                f"| {name} | {size:.0f} | {seconds:.1f} | {peer_seconds:.1f} | {seconds / peer_seconds:.1f} | "
                f"{memory:.0f} | {peer_memory:.0f} | {memory / size:.1f} |",
                flush=True,
            )

        for kind in SIMULATORS if "wide" in parts else ():
            write_wide_table(plain, kind, feature_count)
            compare_readers(kind, plain, READ_CSV)
        for kind in ("intensities", "counts", "sparse counts") if "gzip" in parts else ():
            write_wide_table(compressed, kind, feature_count)
            compare_readers(f"{kind}, gzip", compressed, READ_CSV)
        for fraction in (0.1, 1) if "long" in parts else ():
            row_count = int(LONG_ROW_COUNT * fraction * args.scale)
            write_long_table(plain, row_count)
            compare_readers(f"long, {row_count:,} rows", plain, READ_AND_PIVOT)


if __name__ == "__main__":
    main()
