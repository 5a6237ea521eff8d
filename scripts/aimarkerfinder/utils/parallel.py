"""Run independent jobs in processes. Each job seeds its own random streams, so the count changes no result."""

import math
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from aimarkerfinder.utils import progress

# The time that new processes take to import the libraries, with a margin.
SPAWN_SECONDS = 20.0

_worker_task: tuple[Callable[[Any], Any], Sequence[Any]]


def parallel_map[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], process_count: int, trains: bool = True
) -> Iterator[Result]:
    """Yield `function(job)` for each of `jobs`, in order.

    A forked worker inherits `function` and `jobs`, so only the results are pickled. `trains` states that `function`
    may compute gradients with torch.
    """
    # Beside a GPU a fork can't train, not even on the CPU: autograd has started a thread for the device.
    torch = sys.modules.get("torch")
    if (process_count := min(process_count, len(jobs))) <= 1:
        yield from (_call_without_progress(function, job) for job in jobs)
    elif sys.platform != "linux" or (trains and torch and torch.cuda.is_available()):
        yield from _map_in_new_processes(function, jobs, process_count)
    else:
        pool = ProcessPoolExecutor(
            process_count, multiprocessing.get_context("fork"), _initialize_worker, (function, jobs)
        )
        try:
            yield from pool.map(_run_job, range(len(jobs)))
        finally:
            pool.shutdown(cancel_futures=True)


def _map_in_new_processes[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], process_count: int
) -> Iterator[Result]:
    """Run the first job here, and start workers for the others only if they would save more than `SPAWN_SECONDS`."""
    start = time.perf_counter()
    result = _call_without_progress(function, jobs[0])
    job_seconds, jobs = time.perf_counter() - start, jobs[1:]
    yield result
    if job_seconds * (len(jobs) - math.ceil(len(jobs) / process_count)) < SPAWN_SECONDS:
        yield from (_call_without_progress(function, job) for job in jobs)
        return
    from joblib import Parallel, delayed

    # joblib maps large arrays into all workers, in place of a copy for each.
    parallel = Parallel(min(process_count, len(jobs)), return_as="generator", mmap_mode="c")
    yield from parallel(delayed(_call_without_progress)(function, job) for job in jobs)


def _call_without_progress[Job, Result](function: Callable[[Job], Result], job: Job) -> Result:
    with progress.use_display(None):
        return function(job)


def _initialize_worker(function: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
    global _worker_task
    _worker_task = function, jobs


def _run_job(index: int) -> Any:
    function, jobs = _worker_task
    return _call_without_progress(function, jobs[index])
