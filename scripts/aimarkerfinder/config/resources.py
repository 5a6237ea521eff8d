"""What a job may use."""

from dataclasses import dataclass
from math import inf

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.formatting import format_names

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Resources:
    """`memory_bytes` is the scheduler's limit for this process and its workers, if it gave one."""

    device: str = "auto"
    thread_count: int = 1
    memory_bytes: float = inf

    def __post_init__(self) -> None:
        """Validate `device`."""
        if self.device not in DEVICES:
            raise InputError(f"{mark_option('device')} is {self.device!r}. Choose from {format_names(DEVICES)}.")


DEFAULT_RESOURCES = Resources()
