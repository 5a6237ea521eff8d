"""The memory that a job may still allocate, and its division among workers."""

from collections.abc import Iterator
from math import inf
from pathlib import Path

import psutil

from aimarkerfinder.exceptions import InputError

CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")
# By controller name, which is empty in cgroup v2: the limit's file, and the key in memory.stat of the memory that the
# kernel cannot reclaim.
CGROUP_FIELDS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def get_available_memory(job_limit: float = inf) -> float:
    """Return the bytes that the machine, the cgroups, `ulimit -v` and the scheduler's `job_limit` all still allow."""
    process = psutil.Process()
    headrooms = [psutil.virtual_memory().available, job_limit - process.memory_info().rss, *_read_cgroup_headrooms()]
    # `ulimit -v` limits the address space. psutil reads it only where the system enforces it.
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        headrooms.append(limit - process.memory_info().vms)
    return float(max(0, min(headrooms)))


def require_memory(required_bytes: float, job_limit: float, task_name: str) -> float:
    """Return the available bytes, or raise `InputError`, starting with `task_name`, if `required_bytes` exceed them."""
    available_bytes = get_available_memory(job_limit)
    if required_bytes > available_bytes:
        raise InputError(
            f"{task_name} needs about {required_bytes / 2**20:,.0f} MB of memory, and "
            f"{available_bytes / 2**20:,.0f} MB are left. Give the job more memory, or a smaller table."
        )
    return available_bytes


def plan_workers(requested_count: int, required_bytes: float, job_limit: float, task_name: str) -> tuple[int, float]:
    """Return how many tasks of `required_bytes` can run at once, up to `requested_count`, and the job limit for each.

    That limit is this process's resident memory, which a forked worker shares, plus an equal part of what is left.
    `require_memory` refuses the task `task_name` if not even one fits.
    """
    available_bytes = require_memory(required_bytes, job_limit, task_name)
    worker_count = max(1, min(requested_count, int(available_bytes // required_bytes)))
    return worker_count, psutil.Process().memory_info().rss + available_bytes / worker_count


def _read_cgroup_headrooms() -> Iterator[int]:
    """Yield the unused bytes of each limited cgroup, from this process's own up to the root."""
    for line in CGROUP_MEMBERSHIP.read_text().splitlines() if CGROUP_MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller not in CGROUP_FIELDS:
            continue
        (limit_name, usage_key), group = CGROUP_FIELDS[controller], Path(path.lstrip("/"))
        for directory in (CGROUP_ROOT / controller / ancestor for ancestor in (group, *group.parents)):
            limit_path, usage_path = directory / limit_name, directory / "memory.stat"
            if limit_path.exists() and (limit := limit_path.read_text().strip()).isdecimal():
                usage = dict(map(str.split, usage_path.read_text().splitlines())) if usage_path.exists() else {}
                yield int(limit) - int(usage.get(usage_key, 0))
