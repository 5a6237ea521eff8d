"""A job that runs out of memory ends with exit status 2 and one line."""

import resource
import subprocess
import sys

import pytest
from helpers import DATA

# Runs `prepare` with the statement in argv[1] in place of its work.
PATCHED_COMMAND = """
import ctypes, os, signal, sys
from aimarkerfinder.cli import commands, main
from aimarkerfinder.utils.parallel import parallel_map
statement = sys.argv.pop(1)
commands.execute_command = lambda options: exec(statement, globals())
sys.exit(main())
"""


def run_limited(arguments, megabytes, directory):
    def set_limit():
        if megabytes:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20,) * 2)

    command = [sys.executable, *arguments, DATA / "small.tsv", "--out", "out"]
    return subprocess.run(command, cwd=directory, preexec_fn=set_limit, capture_output=True, text=True, timeout=120)


def assert_out_of_memory(job):
    assert job.returncode == 2, job.stderr
    (line,) = job.stderr.splitlines()
    assert "ran out of memory" in line


@pytest.mark.parametrize("megabytes", [60, 110, 200, 500])
def test_a_limit_that_the_imports_exceed(tmp_path, megabytes):
    assert_out_of_memory(run_limited(["-m", "aimarkerfinder", "run"], megabytes, tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("statement", "megabytes"),
    [
        ("import numpy; numpy.ones(2**50)", None),
        ("import torch; torch.ones(2**50)", None),
        ("list(parallel_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), [1, 2], 2))", None),
        ("print('OpenBLAS error', file=sys.stderr); ctypes.CDLL(None).exit(1)", 4000),
        ("signal.raise_signal(signal.SIGKILL)", 4000),
    ],
)
def test_each_way_in_which_an_allocation_fails(tmp_path, statement, megabytes):
    assert_out_of_memory(run_limited(["-c", PATCHED_COMMAND, statement, "prepare"], megabytes, tmp_path))


def test_an_ample_limit_changes_neither_results_nor_other_errors(tmp_path):
    assert run_limited(["-m", "aimarkerfinder", "prepare"], 8000, tmp_path).returncode == 0
    assert (tmp_path / "out").read_bytes() == (DATA / "small.tsv").read_bytes()
    job = run_limited(["-c", PATCHED_COMMAND, "1 / 0", "prepare"], 8000, tmp_path)
    assert (job.returncode, job.stderr.splitlines()[-1]) == (1, "ZeroDivisionError: division by zero")
