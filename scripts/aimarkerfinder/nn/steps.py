"""Repeat a training step, on a GPU without a kernel launch from Python for each operation."""

from collections.abc import Callable, Iterator
from functools import cache

import torch

# A GPU runs this many steps between two reads of the stopping condition, since each read waits for the device.
CUDA_STEPS_PER_CHECK = 20


def iterate_steps(
    run_step: Callable[[], None], step_count: int, is_finished: Callable[[], bool], device: torch.device
) -> Iterator[int]:
    """Yield each step's index and then call `run_step`, until `step_count` is reached or `is_finished` returns True.

    On a GPU, `run_step` is captured as a CUDA graph and replayed. It must therefore update its state in place, read
    no value on the host, and leave its results unchanged once `is_finished` would return True.
    """
    steps_per_check = CUDA_STEPS_PER_CHECK if device.type == "cuda" else 1
    for index in range(step_count):
        yield index
        if index == 0 and device.type == "cuda":
            run_step = _run_and_capture(run_step)
        else:
            run_step()
        if (index + 1) % steps_per_check == 0 and is_finished():
            return


def _run_and_capture(run_step: Callable[[], None]) -> Callable[[], None]:
    """Call `run_step` once, which initializes the CUDA libraries, and return the function that replays it."""
    stream, graph = _get_capture_stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        run_step()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph, stream=stream):
        run_step()
    return graph.replay


@cache
def _get_capture_stream() -> torch.cuda.Stream:
    """Return one stream for all captures, since cuBLAS keeps a workspace for each stream that it has run on."""
    return torch.cuda.Stream()
