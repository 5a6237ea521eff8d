import subprocess
import sys
from math import inf
from types import SimpleNamespace

import pytest

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils import memory

MB = 2**20


@pytest.fixture
def write_cgroup_file(tmp_path, monkeypatch):
    """Simulate a machine with 8,000 MB free and a process of 500 MB, with its cgroup files under `tmp_path`."""
    process = SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=500 * MB))
    machine = SimpleNamespace(virtual_memory=lambda: SimpleNamespace(available=8000 * MB), Process=lambda: process)
    monkeypatch.setattr(memory, "psutil", machine)
    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "CGROUP_MEMBERSHIP", tmp_path / "membership")

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    return write


def test_the_limit_of_a_parent_cgroup_counts_without_its_page_cache(write_cgroup_file):
    write_cgroup_file("membership", "0::/job/step")
    write_cgroup_file("job/step/memory.max", "max")
    write_cgroup_file("job/memory.max", 2000 * MB)
    write_cgroup_file("job/memory.stat", f"anon {600 * MB}\nfile {1300 * MB}")
    assert memory.get_available_memory() == 1400 * MB


def test_a_version_1_cgroup_counts(write_cgroup_file):
    write_cgroup_file("membership", "5:cpu,cpuacct:/job\n4:memory:/job")
    write_cgroup_file("memory/job/memory.limit_in_bytes", 1000 * MB)
    write_cgroup_file("memory/job/memory.stat", f"total_rss {300 * MB}")
    assert memory.get_available_memory() == 700 * MB


@pytest.mark.usefixtures("write_cgroup_file")
def test_workers_share_what_the_job_has_left():
    assert memory.plan_workers(4, 1000 * MB, inf, "a fold") == (4, 2500 * MB)
    assert memory.plan_workers(4, 1000 * MB, 3000 * MB, "a fold") == (2, 1750 * MB)
    with pytest.raises(InputError, match="a fold needs about 1,000 MB of memory, and 700 MB are left"):
        memory.plan_workers(4, 1000 * MB, 1200 * MB, "a fold")


def test_the_limit_of_the_address_space_counts():
    script = (
        "import psutil, resource; from aimarkerfinder.utils.memory import get_available_memory;"
        f"resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + {50 * MB},) * 2);"
        "print(get_available_memory())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script])) == pytest.approx(50 * MB, rel=0.1)
