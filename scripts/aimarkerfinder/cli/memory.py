"""Recognize that a job ran out of memory, also where a native library ends the process without an exception."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from aimarkerfinder.exceptions import InputError

# torch, the dynamic loader and the thread library report a failed allocation by these texts, in other exception types.
ALLOCATION_FAILURE_PATTERN = re.compile(
    r"can(no|')t allocate memory|bad_alloc|out of memory|failed to map segment|can't start new thread", re.IGNORECASE
)
# An exception counts as a failed allocation if the peak address space came this close to its limit.
LIMIT_MARGIN_BYTES = 64 * 2**20
PR_SET_PDEATHSIG = 1


def get_address_space_limit() -> int | None:
    """Return the bytes that `ulimit -v` allows this process; None if there is no limit, or outside Linux."""
    if sys.platform != "linux":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether a failed allocation, or the kill of a worker process, caused `error`."""
    # An InputError has its own remedy, also if it reports that the GPU's memory ran out.
    if isinstance(error, InputError | FileNotFoundError):
        return False
    cause: BaseException | None = error
    while cause:
        # Compared by name, since importing concurrent.futures could itself fail.
        is_worker_killed = type(cause).__name__ == "BrokenProcessPool"
        if is_worker_killed or isinstance(cause, MemoryError) or ALLOCATION_FAILURE_PATTERN.search(str(cause)):
            return True
        cause = cause.__cause__ or cause.__context__
    if not (limit := get_address_space_limit()):
        return False
    peak = re.search(r"VmPeak:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return peak is not None and int(peak[1]) * 1024 > limit - LIMIT_MARGIN_BYTES


def run_supervised(function: Callable[[], int]) -> int | None:
    """Run `function` in a child process, and return its result as the exit status; None if the child crashed.

    If an allocation fails, OpenBLAS calls exit(1), and libraries in Rust and C++ abort. Only a parent can report that.
    The child's standard error is discarded after a crash, and passed on otherwise. The child returns from here too.
    """
    import ctypes
    import mmap
    import signal
    import tempfile

    has_returned = mmap.mmap(-1, 1)
    with tempfile.TemporaryFile() as error_file:
        if not (child_id := os.fork()):
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            os.dup2(error_file.fileno(), sys.stderr.fileno())
            try:
                return function()
            finally:
                has_returned[0] = True
        signal.signal(signal.SIGINT, lambda number, _: os.kill(child_id, number))
        status = os.waitstatus_to_exitcode(os.waitpid(child_id, 0)[1])
        if not has_returned[0] or status < 0:
            return None
        error_file.seek(0)
        sys.stderr.buffer.write(error_file.read())
        return status
