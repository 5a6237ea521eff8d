import subprocess
import sys

# In its own process: the limits are process-wide, and the first thread that sets them may keep control of them.
SCRIPT = """
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
from threadpoolctl import threadpool_info

from aimarkerfinder.utils.threads import limit_threads

def get_limits():
    return [library["num_threads"] for library in threadpool_info()]

def run_block(index):
    time.sleep(0.02 * index)
    with limit_threads(1):
        time.sleep(0.05)
        return get_limits()

before = get_limits()
with ThreadPoolExecutor(3) as pool:
    assert list(pool.map(run_block, range(3))) == [[1] * len(before)] * 3
assert get_limits() == before, (before, get_limits())
"""


def test_blocks_in_several_threads_are_limited_and_restore_the_limits(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
