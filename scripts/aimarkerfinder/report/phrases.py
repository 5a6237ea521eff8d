"""Wording that the console, the tables and the report share."""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import NamedTuple

MISSING_CELL = "–"
MIN_PRINTED_P_VALUE = 0.001


class Metric(NamedTuple):
    """A metric's `label` in a sentence; whether the console prints it; and whether it has the outcome's units."""

    label: str
    is_printed: bool = False
    has_units: bool = False


def capitalize_first(text: str) -> str:
    """Capitalize the first letter of `text`, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, in the plural unless `count` is 1."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_yes_no(is_true: bool) -> str:
    """Return 'yes' or 'no'."""
    return "yes" if is_true else "no"


def join_phrases(phrases: Iterable[str]) -> str:
    """Join `phrases` with commas and a final 'and'."""
    *leading, last = phrases
    return f"{', '.join(leading)} and {last}" if leading else last


def format_rounded(value: float, digit_count: int = 3) -> str:
    """Round to `digit_count` significant digits or to a whole number, with an exponent only for extreme magnitudes."""
    if isnan(value):
        return MISSING_CELL
    return f"{value:,.0f}" if 10**digit_count <= abs(value) + 0.5 < 1e9 else f"{value:z.{digit_count}g}"


def format_magnitude(value: float) -> str:
    """Round a ratio or a value with units to about three digits, with the trailing zeros that align a column."""
    if 0.1 <= abs(value) < 100:
        return f"{value:.{2 if abs(value) < 10 else 1}f}"
    return format_rounded(value, 2)


def format_decimal(value: float) -> str:
    """Round to two decimals, without a negative zero."""
    return MISSING_CELL if isnan(value) else f"{value:z.2f}"


def format_percent(proportion: float) -> str:
    """Return a whole percentage."""
    return MISSING_CELL if isnan(proportion) else f"{proportion:.0%}"


def format_interval(value: float, low: float, high: float, is_unbounded: bool = False) -> str:
    """Return `value` with any interval: to two decimals, or if `is_unbounded` by `format_magnitude`."""
    format_value = format_magnitude if is_unbounded else format_decimal
    if isnan(value) or isnan(low) or isnan(high):
        return format_value(value)
    return f"{format_value(value)} ({format_value(low)} to {format_value(high)})"


def format_estimates(rows: Iterable[Sequence[float]]) -> list[str]:
    """Format each of `rows`, which is a ratio or a value with units, and its two limits."""
    return [format_interval(value, low, high, is_unbounded=True) for value, low, high in rows]


def format_exact_percent(proportion: float) -> str:
    """Return a percentage with all the digits of a setting."""
    return f"{100 * proportion:.10g}%"


def format_p_value(p_value: float) -> str:
    """Return two significant digits, or a bound for a small `p_value`."""
    return f"< {MIN_PRINTED_P_VALUE:g}" if p_value < MIN_PRINTED_P_VALUE else format_rounded(p_value, 2)


def describe_p_value(p_value: float) -> str:
    """Return `p_value` for a sentence."""
    return f"p {'' if p_value < MIN_PRINTED_P_VALUE else '= '}{format_p_value(p_value)}"
