"""Wording that the console, the tables and the report share."""

from collections import Counter
from collections.abc import Iterable
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from aimarkerfinder.data import Outcome
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome

if TYPE_CHECKING:
    from aimarkerfinder.analysis.markers import Evidence

METRIC_LABELS = {
    "auc": "AUC",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "brier": "Brier score",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
    "r2": "R²",
    "r2_log": "R² on the log scale",
    "rmse": "RMSE",
    "interval_coverage": "interval coverage",
    "concordance": "concordance",
    "features": "features",
}
MISSING_CELL = "–"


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
    """Round to `digit_count` significant digits, with an exponent only for very large or small magnitudes."""
    if isnan(value):
        return MISSING_CELL
    rounded = float(f"{value:.{digit_count}g}") + 0.0
    return f"{rounded:,.0f}" if 10**digit_count <= abs(rounded) < 1e9 else f"{rounded:g}"


def format_decimal(value: float) -> str:
    """Round to two decimals, without a negative zero."""
    return MISSING_CELL if isnan(value) else f"{value:z.2f}"


def format_percent(proportion: float) -> str:
    """Return a whole percentage."""
    return MISSING_CELL if isnan(proportion) else f"{proportion:.0%}"


def format_interval(value: float, low: float, high: float, is_unbounded: bool = False) -> str:
    """Return `value` with its interval, if any: to two decimals, or if `is_unbounded` to three significant digits."""
    format_value = format_rounded if is_unbounded else format_decimal
    if isnan(value) or isnan(low) or isnan(high):
        return format_value(value)
    return f"{format_value(value)} ({format_value(low)} to {format_value(high)})"


def count_classes(outcome: CategoricalOutcome) -> dict[str, int]:
    """Return the sample count of each class, by name."""
    return dict(sorted(Counter(outcome.classes).items()))


def describe_outcome(outcome: Outcome) -> str:
    """Return the class sizes, the range of a continuous outcome, or the event count and the range of the times."""
    if isinstance(outcome, ContinuousOutcome):
        return (
            f"outcome from {format_rounded(np.nanmin(outcome.values))} to {format_rounded(np.nanmax(outcome.values))}"
        )
    if isinstance(outcome, SurvivalOutcome):
        events = format_count(int(outcome.events.sum()), "event")
        return f"{events}; times up to {format_rounded(np.nanmax(outcome.times))}"
    assert isinstance(outcome, CategoricalOutcome)
    return ", ".join(f"{count} '{name}'" for name, count in count_classes(outcome).items())


def describe_direction(evidence: "Evidence") -> str:
    """Return the direction of a feature's association with the outcome."""
    if not evidence.ranking:
        is_survival = not isnan(evidence.hazard_ratio)
        is_rising = evidence.hazard_ratio >= 1 if is_survival else evidence.correlation >= 0
        noun = "risk" if is_survival else "outcome"
        if evidence.u_shaped:
            return f"more extreme at {'high' if is_rising else 'low'} {noun}"
        return f"{'rises' if is_rising else 'falls'} with the {noun}"
    highest, *others = evidence.ranking
    if len(others) == 1:
        return f"{'more extreme' if evidence.u_shaped else 'higher'} in {highest}"
    if evidence.u_shaped:
        return f"most extreme in {highest}, least in {others[-1]}"
    return f"highest in {highest}, lowest in {others[-1]}"
