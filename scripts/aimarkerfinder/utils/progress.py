"""Log messages, and progress reporting for long loops. The front end supplies the handler and the display."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from aimarkerfinder.exceptions import render_options

LOGGER = logging.getLogger("aimarkerfinder")

Display = Callable[[Iterable[Any], str, int], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def log_lines(*lines: str) -> None:
    """Log each of `lines` at the level INFO, with its options rendered."""
    for line in lines:
        LOGGER.info("%s", render_options(line))


def track_progress[Item](items: Iterable[Item], label: str, total: int) -> Iterable[Item]:
    """Wrap `items`, of which there are `total`, in the current display."""
    display = _display.get()
    return items if display is None else display(items, label, total)


@contextmanager
def use_display(display: Display | None) -> Iterator[None]:
    """Report progress through `display` within the block; None disables reporting."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
