"""Output while a command runs. Standard error is reserved for errors, so that Galaxy shows those first."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from aimarkerfinder.utils.progress import LOGGER, use_display

PROGRESS_INTERVAL_SECONDS = 10


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print_line(record.getMessage())


@contextmanager
def use_console() -> Iterator[None]:
    """Print the library's log messages and its progress to standard output within the block."""
    handler, level = _ConsoleHandler(), LOGGER.level
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.INFO)
    try:
        with use_display(_show_progress_bar if sys.stdout.isatty() else _print_progress):
            yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(level)


def _print_line(line: str) -> None:
    """Print `line`, escaping the characters that the console's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _show_progress_bar(items: Iterable[Any], label: str, total: int) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, file=sys.stdout)


def _print_progress(items: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    """Print `label`, and then a count at most every `PROGRESS_INTERVAL_SECONDS`."""
    _print_line(label)
    last_time = time.monotonic()
    for done_count, item in enumerate(items):
        if time.monotonic() - last_time > PROGRESS_INTERVAL_SECONDS:
            _print_line(f"{label}: {done_count} of {total}")
            last_time = time.monotonic()
        yield item
