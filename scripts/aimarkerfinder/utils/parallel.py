"""Run independent jobs in processes. Each job seeds its own random streams, so the count changes no result."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from aimarkerfinder.utils import progress

_worker_task: tuple[Callable[[Any], Any], Sequence[Any]]


def parallel_map[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], process_count: int, trains: bool = True
) -> Iterator[Result]:
    """Yield `function(job)` for each of `jobs`, in order.

    A forked worker inherits `function` and `jobs`, so only the results are pickled. `trains` states that `function`
    may compute gradients with torch.
    """
    process_count = min(process_count, len(jobs))
    if process_count <= 1:
        yield from (_call_without_progress(function, job) for job in jobs)
        return
    # A fork has the libraries loaded already. Beside a GPU it can't train, not even on the CPU: autograd has started
    # a thread for the device.
    torch = sys.modules.get("torch")
    can_fork = sys.platform == "linux" and not (trains and torch and torch.cuda.is_available())
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(process_count, context, _initialize_worker, (function, jobs))
    try:
        yield from pool.map(_run_job, range(len(jobs)))
    finally:
        pool.shutdown(cancel_futures=True)


def _call_without_progress[Job, Result](function: Callable[[Job], Result], job: Job) -> Result:
    with progress.use_display(None):
        return function(job)


def _initialize_worker(function: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
    global _worker_task
    _worker_task = function, jobs


def _run_job(index: int) -> Any:
    function, jobs = _worker_task
    return _call_without_progress(function, jobs[index])
