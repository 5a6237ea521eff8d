"""The device, cores and memory that a job may use."""

from dataclasses import dataclass
from math import inf
from numbers import Integral

from aimarkerfinder.config.base import require_choice
from aimarkerfinder.exceptions import InputError, mark_option

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Resources:
    """`memory_bytes` is the scheduler's limit for this process and its workers, if it gave one."""

    device: str = "auto"
    thread_count: int = 1
    memory_bytes: float = inf

    def __post_init__(self) -> None:
        """Validate `device` and `thread_count`."""
        if not isinstance(self.thread_count, Integral) or self.thread_count < 1:
            raise InputError(f"{mark_option('threads')} is {self.thread_count!r}. Give a whole number, 1 or more.")
        require_choice("device", self.device, DEVICES)


DEFAULT_RESOURCES = Resources()
