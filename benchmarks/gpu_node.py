"""Time `run` on a node with a GPU: the default preset by thread count, and the published preset.

Usage: gpu_node.py TABLE...
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def time_run(table: Path, preset: str, thread_count: int) -> tuple[float, bytes]:
    """Return the wall time of a validated run without a report, and its held-out predictions."""
    with tempfile.TemporaryDirectory() as directory:
        options = ["--preset", preset, "--threads", str(thread_count), "--no-report", "--out", directory]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "aimarkerfinder", "run", table, *options], check=True, stdout=subprocess.DEVNULL
        )
        return time.perf_counter() - start, Path(directory, "held_out.tsv").read_bytes()


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2, 5, 16])
    arguments = parser.parse_args()
    for table in arguments.tables:
        seconds, predictions = zip(*(time_run(table, "robust", count) for count in arguments.threads), strict=True)
        by_count = ", ".join(f"{count}: {value:.1f}" for count, value in zip(arguments.threads, seconds, strict=True))
        print(f"{table.name}, robust, seconds by thread count: {by_count}; identical: {len(set(predictions)) == 1}")
        print(f"{table.name}, published, seconds with 5 threads: {time_run(table, 'published', 5)[0]:.1f}")


if __name__ == "__main__":
    main()
