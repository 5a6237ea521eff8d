"""Report the fits whose solver reached its iteration limit."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CAUTIONS: ContextVar[list[str] | None] = ContextVar("cautions", default=None)


class ConvergenceWarning(UserWarning):
    """A solver reached its iteration limit outside `collect_solver_cautions`."""


def report_iteration_limit(solver_name: str, iteration_count: int) -> None:
    """Add a caution to the innermost `collect_solver_cautions` block, or else issue a `ConvergenceWarning`."""
    caution = f"{solver_name} did not converge in {iteration_count} iterations, so its coefficients are approximate."
    if (cautions := _CAUTIONS.get()) is None:
        warnings.warn(caution, ConvergenceWarning, stacklevel=3)
    elif caution not in cautions:
        cautions.append(caution)


@contextmanager
def collect_solver_cautions() -> Iterator[list[str]]:
    """Yield a list that receives one sentence for each solver that reaches its iteration limit in the block."""
    cautions: list[str] = []
    token = _CAUTIONS.set(cautions)
    try:
        yield cautions
    finally:
        _CAUTIONS.reset(token)
