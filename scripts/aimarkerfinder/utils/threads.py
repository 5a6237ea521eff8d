"""Thread limits for the numerical libraries.

Training runs on one thread, so that round-off, and therefore the result, is independent of the thread count.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.RLock()


def _reset_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    # A forked worker would otherwise wait for a thread that it doesn't have.
    os.register_at_fork(after_in_child=_reset_lock)


@cache
def _get_controller(loaded_libraries: tuple[bool, ...]) -> ThreadpoolController:
    # Scanning for BLAS libraries is slow; `loaded_libraries` is the cache key that triggers a new scan.
    return ThreadpoolController()


@contextmanager
def limit_threads(thread_count: int) -> Iterator[None]:
    """Limit BLAS, and torch if it is imported, to `thread_count` threads within the block.

    The limits are process-wide, so the blocks of different threads run one at a time: overlapping blocks would restore
    each other's limits. A block must therefore not wait for another thread that enters one.
    """
    with _lock, ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(thread_count)
        loaded_libraries = tuple(name in sys.modules for name in ("numpy", "scipy.linalg"))
        stack.enter_context(_get_controller(loaded_libraries).limit(limits=thread_count, user_api="blas"))
        yield
