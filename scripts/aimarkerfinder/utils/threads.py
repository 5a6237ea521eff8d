"""Thread limits for the numerical libraries.

Training runs on one thread, so that round-off, and therefore the result, is independent of the thread count.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _get_controller(loaded_libraries: tuple[bool, ...]) -> ThreadpoolController:
    # Scanning for BLAS libraries is slow; `loaded_libraries` is the cache key that triggers a new scan.
    return ThreadpoolController()


@contextmanager
def limit_threads(thread_count: int) -> Iterator[None]:
    """Limit BLAS, and torch if it is imported, to `thread_count` threads within the block."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(thread_count)
        loaded_libraries = tuple(name in sys.modules for name in ("numpy", "scipy.linalg"))
        stack.enter_context(_get_controller(loaded_libraries).limit(limits=thread_count, user_api="blas"))
        yield
