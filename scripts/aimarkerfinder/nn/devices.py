"""The device that trains: its choice, its memory and threads, and the conversion of arrays."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.memory import get_available_memory
from aimarkerfinder.utils.threads import limit_threads

CPU = torch.device("cpu")
# Just under the largest block by which glibc's malloc adapts its thresholds; see M_MMAP_THRESHOLD in mallopt(3).
HEAP_RESERVE_BYTES = 31 * 2**20

type MapFunction = Callable[..., Iterable[Any]]


def find_device(name: str) -> torch.device:
    """Return the device that `name` asks for. "auto" gives the GPU if there is one."""
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise InputError(
            f"CUDA was asked for, but torch finds no GPU here. Choose the device 'auto' or 'cpu' "
            f"({mark_option('device')})."
        )
    return CPU


@contextmanager
def use_device(device: torch.device, thread_count: int) -> Iterator[MapFunction]:
    """Yield a `map` that runs on `thread_count` CPU threads, and explain a GPU's out-of-memory error.

    Each torch operation keeps to one thread, so that its round-off is independent of `thread_count`.
    """
    # After freeing a block this large, glibc keeps a step's temporary tensors in the heap. Otherwise it returns their
    # pages to the kernel at each step, which makes training up to twice as slow.
    np.empty(HEAP_RESERVE_BYTES, dtype=np.uint8)
    with limit_threads(1), ExitStack() as stack:
        map_function: MapFunction = map
        if device.type == "cpu" and thread_count > 1:
            pool = ThreadPoolExecutor(thread_count, initializer=torch.set_num_threads, initargs=(1,))
            stack.callback(pool.shutdown, cancel_futures=True)
            map_function = pool.map
        try:
            yield map_function
        except torch.OutOfMemoryError:
            raise InputError(
                f"the GPU ran out of memory. Set {mark_option('device')} to 'cpu', or lower "
                f"{mark_option('batch_size')}, {mark_option('least_rows')} or {mark_option('screened_features')}."
            ) from None


def get_device_memory(device: torch.device, host_limit: float) -> float:
    """Return the bytes that can be allocated on `device`. `host_limit` is the job's limit for the CPU's memory."""
    if device.type == "cuda":
        cached_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached_bytes
    return get_available_memory(host_limit)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Return whether `device` multiplies bfloat16 matrices in hardware."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def as_tensor(values: ArrayLike, device: torch.device = CPU) -> Tensor:
    """Copy `values` to a float32 tensor on `device`."""
    return torch.tensor(values, dtype=torch.float32, device=device)


def as_array(tensor: Tensor) -> Float64Array:
    """Return `tensor` as a float64 array."""
    return tensor.detach().cpu().double().numpy()
