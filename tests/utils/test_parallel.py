import multiprocessing
import sys
from types import SimpleNamespace

import pytest

from aimarkerfinder.utils.parallel import parallel_map


def test_results_keep_the_order_of_the_jobs():
    assert list(parallel_map(abs, range(0, -6, -1), 2, trains=False)) == list(range(6))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(("trains", "expected"), [(True, "spawn"), (False, "fork")])
def test_beside_a_gpu_only_workers_that_do_not_train_are_forked(monkeypatch, trains, expected):
    methods, fork_context = [], multiprocessing.get_context("fork")
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=SimpleNamespace(is_available=lambda: True)))
    monkeypatch.setattr(multiprocessing, "get_context", lambda method: methods.append(method) or fork_context)
    assert list(parallel_map(abs, [-1, -2], 2, trains)) == [1, 2]
    assert methods == [expected]
