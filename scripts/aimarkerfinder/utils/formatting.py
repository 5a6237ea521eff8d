"""Formatting of numbers and name lists. A model uses its constants as they are printed."""

from collections.abc import Iterable

SIGNIFICANT_DIGITS = 4


def round_significant(value: float, tolerance: float = float("inf")) -> float:
    """Round to `SIGNIFICANT_DIGITS`, or to as many more as keep the absolute error within `tolerance`."""
    for digit_count in range(SIGNIFICANT_DIGITS, 17):
        rounded = float(f"{value:.{digit_count}g}")
        if abs(rounded - value) <= tolerance:
            return rounded
    return float(value)


def format_number(value: float) -> str:
    """Return the shortest text that parses to exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def format_names(names: Iterable[object], max_count: int = 8) -> str:
    """Quote the first `max_count` names, and count the rest."""
    quoted = [f"'{name}'" for name in names]
    remainder = f" and {len(quoted) - max_count} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + remainder
