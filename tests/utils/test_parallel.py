import os
import sys
from types import SimpleNamespace

import pytest

from aimarkerfinder.config import DEFAULTS, PRESETS, Resources
from aimarkerfinder.nn.visibility import hide_unused_gpu
from aimarkerfinder.utils import parallel
from aimarkerfinder.utils.parallel import parallel_map


@pytest.fixture
def visible_gpu(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=SimpleNamespace(is_available=lambda: True)))


def list_process_ids(trains):
    return list(parallel_map(lambda _: os.getpid(), range(3), 2, trains))


def test_results_keep_the_order_of_the_jobs():
    assert list(parallel_map(abs, range(0, -6, -1), 2, trains=False)) == list(range(6))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_beside_a_gpu_jobs_that_do_not_train_are_forked(visible_gpu):
    assert os.getpid() not in list_process_ids(trains=False)


def test_beside_a_gpu_short_jobs_start_no_worker(visible_gpu):
    assert list_process_ids(trains=True) == [os.getpid()] * 3


def test_beside_a_gpu_long_jobs_start_workers(visible_gpu, monkeypatch):
    monkeypatch.setattr(parallel, "SPAWN_SECONDS", 0)
    assert [process_id == os.getpid() for process_id in list_process_ids(trains=True)] == [True, False, False]


@pytest.mark.parametrize(
    ("settings", "device", "expected"),
    [
        (DEFAULTS, "auto", ""),
        (DEFAULTS, "cuda", "3"),
        (PRESETS["published"], "auto", "3"),
        (PRESETS["published"], "cpu", ""),
    ],
)
def test_only_an_unused_gpu_is_hidden(monkeypatch, settings, device, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    hide_unused_gpu(settings, Resources(device))
    assert os.environ["CUDA_VISIBLE_DEVICES"] == expected
