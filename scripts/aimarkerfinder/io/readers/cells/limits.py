"""The size limits of input tables."""

from aimarkerfinder.data.dataset import MIN_FLOAT32_CELL_COUNT
from aimarkerfinder.exceptions import InputError

LIMITS = {
    "bytes": 40 * 10**9,
    "bytes_in_a_line": 10**8,
    "cells": 2 * 10**9,
    "cells_in_a_worksheet": 150_000_000,
    "lines": 200_000_000,
    # Of a wide table. Only the limit on lines applies to a long one.
    "rows": 2_100_000,
    "features": 2_000_000,
    "samples": 600_000,
}
MAX_NAME_LENGTH = 2000


def check_limits(**counts: float) -> None:
    """Raise `InputError` if a count exceeds the entry of `LIMITS` with the same name."""
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise InputError(
                f"the table has more than {LIMITS[unit]:,} {unit.replace('_', ' ')}, which is the limit. Give a "
                "subset of it."
            )


def check_table_size(cell_count: float, memory_limit: float, held_cell_count: float = 0) -> None:
    """Raise `InputError` unless two float32 copies of the cells fit into the job's `memory_limit`, in bytes."""
    check_limits(cells=cell_count)
    if cell_count >= MIN_FLOAT32_CELL_COUNT:
        from aimarkerfinder.utils.memory import plan_workers

        task_name = f"reading about {cell_count:,.0f} cells"
        plan_workers(1, 8 * cell_count - 4 * held_cell_count, memory_limit, task_name)


def check_name_length(name: str) -> None:
    """Raise `InputError` if `name` is longer than `MAX_NAME_LENGTH`."""
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"the name '{name[:30]}...' has {len(name):,} characters, and the limit is {MAX_NAME_LENGTH:,}. Shorten it."
        )
