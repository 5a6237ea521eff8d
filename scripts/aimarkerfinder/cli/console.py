"""Output while a command runs. Standard error is reserved for errors, so that Galaxy shows those first."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from aimarkerfinder.cli.wording import word_options

PROGRESS_INTERVAL_SECONDS = 10


def print_lines(*lines: str) -> None:
    """Print `lines`, escaping the characters that the console's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(word_options(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def show_progress_bar(items: Iterable[Any], label: str, total: int) -> Iterable[Any]:
    """Show a progress bar on a terminal."""
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, file=sys.stdout)


def print_progress(items: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    """Print `label`, and then a count at most every `PROGRESS_INTERVAL_SECONDS`."""
    print_lines(label)
    last_time = time.monotonic()
    for done_count, item in enumerate(items):
        if time.monotonic() - last_time > PROGRESS_INTERVAL_SECONDS:
            print_lines(f"{label}: {done_count} of {total}")
            last_time = time.monotonic()
        yield item
