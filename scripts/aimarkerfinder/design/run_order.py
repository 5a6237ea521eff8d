"""Find the order in which the samples were measured."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np

from aimarkerfinder.data.design import DRIFT_SAMPLE_FACTOR
from aimarkerfinder.design.evidence import MIN_HINTED_Z_SCORE, Evidence
from aimarkerfinder.design.groupings import Grouping, combine_groups
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.utils.arrays import Float64Array

NAME_ORDER_PATTERN = re.compile(r"(?<![a-z])(?:inj(?:ection)?|run)[ _.-]?(\d+)", re.IGNORECASE)
# A run order has this proportion of distinct values within the batches. Serial numbers span at most this multiple of
# the sample count, which leaves room for QC samples and blanks.
MIN_DISTINCT_PROPORTION, MAX_SPAN_RATIO = 0.9, 3
# Drift is tested between this many consecutive parts of the run.
SEGMENT_COUNT = 3
MIN_SUBJECT_COUNT = 12
ADJUSTMENT = "drift along it is adjusted for, within each batch"


def format_positions(order: Grouping) -> list[str]:
    """Return the labels of `order` as the run order of a `StudyDesign`."""
    if (positions := _parse_positions(order.labels)) is None:
        raise InputError(
            f"{order.origin} is no run order ({mark_option('order_column')}): it has {order.summary}. Write numbers, "
            "or times such as 2024-03-11 14:05."
        )
    return [f"{position:.15g}" if np.isfinite(position) else "" for position in positions]


def read_injection_numbers(names: list[str]) -> list[str]:
    """Return the number in each name such as `serum_inj012`; empty for a name without one."""
    return [match[1] if (match := NAME_ORDER_PATTERN.search(name)) else "" for name in names]


def find_run_order(evidence: Evidence) -> Grouping | None:
    """Return the column or the part of the names that is certainly the run order, and ask about a doubtful one."""
    candidates, doubtful = sorted(evidence.columns.values(), key=lambda grouping: grouping.hint != "order"), None
    if all(numbers := read_injection_numbers(evidence.names)):
        candidates.append(Grouping(numbers, name_slice=":"))
    for grouping in candidates:
        if (positions := _parse_positions(grouping.labels)) is None or len(grouping.levels) < DRIFT_SAMPLE_FACTOR:
            continue
        known = positions[is_known := np.isfinite(positions)]
        distinct_count = len(np.unique(combine_groups(evidence.batches, grouping.indices)[is_known]))
        is_distinct = distinct_count >= MIN_DISTINCT_PROPORTION * len(positions)
        if grouping.hint == "order" or (grouping.hint == "batch" and is_distinct):
            return evidence.accept("order", grouping, ADJUSTMENT)
        is_serial = is_distinct and not (known % 1).any() and np.ptp(known) < MAX_SPAN_RATIO * len(positions)
        if not is_serial or evidence.subjects.max() + 1 < MIN_SUBJECT_COUNT:
            continue
        segments = np.argsort(np.argsort(positions)) * SEGMENT_COUNT // len(positions)
        if grouping.name_slice or grouping.hint in ("possible order", "possible batch"):
            if evidence.similarity.measure_groups(segments, evidence.subjects).z_score >= MIN_HINTED_Z_SCORE:
                return evidence.accept("order", grouping, ADJUSTMENT)
            evidence.reject("order", grouping, "the profiles don't drift along it")
        elif not doubtful and evidence.is_associated(segments) and evidence.shifts_most_features(segments):
            doubtful = grouping
    question = "Most features and the outcome change along {}. Is it the order in which the samples were measured?"
    if doubtful and evidence.confirm("order", doubtful, question.format(doubtful.origin)):
        return evidence.accept("order", doubtful, ADJUSTMENT)
    return None


def _parse_positions(cells: list[str]) -> Float64Array | None:
    """Return the numbers, or the ISO 8601 times as days, in `cells`; NaN for an empty cell, None for other text."""
    for parse in (
        float,
        lambda cell: (datetime.fromisoformat(cell).replace(tzinfo=None) - datetime.min) / timedelta(1),
    ):
        with suppress(ValueError):
            return np.array([parse(cell) if cell else np.nan for cell in cells])
    return None
