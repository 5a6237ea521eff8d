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
    """Return the bytes that the machine, this process's cgroups and the scheduler's `job_limit` all still allow."""
    job_headroom = job_limit - psutil.Process().memory_info().rss
    return max(0.0, min(psutil.virtual_memory().available, job_headroom, *_read_cgroup_headrooms()))


def plan_workers(requested_count: int, required_bytes: float, job_limit: float, task_name: str) -> tuple[int, float]:
    """Return how many tasks of `required_bytes` can run at once, up to `requested_count`, and the job limit for each.

    That limit is this process's resident memory, which a forked worker shares, plus an equal part of what is left.

    Raises
    ------
    InputError
        If not even one fits. The message starts with `task_name`.
    """
    available_bytes = get_available_memory(job_limit)
    if required_bytes > available_bytes:
        raise InputError(
            f"{task_name} needs about {required_bytes / 2**20:,.0f} MB of memory, and "
            f"{available_bytes / 2**20:,.0f} MB are left. Give the job more memory, or a smaller table."
        )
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
