"""Find the order in which the samples were measured."""

import re
from datetime import datetime, timedelta

import numpy as np

from aimarkerfinder.data.design import DRIFT_SAMPLE_FACTOR
from aimarkerfinder.design.evidence import MIN_HINTED_Z_SCORE, Evidence
from aimarkerfinder.design.groupings import Grouping, combine_groups
from aimarkerfinder.utils.arrays import Float64Array, IntArray

NAME_ORDER_PATTERN = re.compile(r"(?<![a-z])(?:inj(?:ection)?|run)[ _.-]?(\d+)", re.IGNORECASE)
# A run order has this proportion of distinct values within the batches. Serial numbers span at most this multiple of
# the sample count, which leaves room for QC samples and blanks.
MIN_DISTINCT_PROPORTION, MAX_SPAN_RATIO = 0.9, 3
# Drift is tested between this many consecutive parts of the run.
SEGMENT_COUNT = 3
MIN_SUBJECT_COUNT = 12
DAY = timedelta(days=1)


def parse_positions(cells: list[str]) -> Float64Array | None:
    """Return the numbers, or the ISO 8601 times as days, in `cells`; NaN for an empty cell, None for other text."""
    for parse in (float, lambda cell: (datetime.fromisoformat(cell).replace(tzinfo=None) - datetime.min) / DAY):
        try:
            return np.array([parse(cell) if cell else np.nan for cell in cells])
        except ValueError:
            continue
    return None


def read_injection_numbers(names: list[str]) -> list[str]:
    """Return the number in each name such as `serum_inj012`; empty for a name without one."""
    return [match[1] if (match := NAME_ORDER_PATTERN.search(name)) else "" for name in names]


def find_run_order(evidence: Evidence, batches: IntArray, subjects: IntArray) -> Grouping | None:
    """Return the column or the part of the names that is certainly the run order, and ask about a doubtful one.

    `batches` and `subjects` have the index of each sample's batch and subject.
    """
    candidates = sorted(evidence.columns.values(), key=lambda grouping: grouping.hint != "order")
    if all(numbers := read_injection_numbers(evidence.names)):
        candidates.append(Grouping(numbers, name_slice=":"))
    doubtful = None
    for grouping in candidates:
        positions = parse_positions(grouping.labels)
        if positions is None or len(grouping.levels) < DRIFT_SAMPLE_FACTOR:
            continue
        is_known = np.isfinite(positions)
        distinct_count = len(np.unique(combine_groups(batches, grouping.indices)[is_known]))
        if distinct_count < MIN_DISTINCT_PROPORTION * len(positions) and grouping.hint != "order":
            continue
        if grouping.hint in ("order", "batch"):
            return grouping
        is_serial = not (positions[is_known] % 1).any() and np.ptp(positions[is_known]) < MAX_SPAN_RATIO * len(batches)
        if not is_serial or subjects.max() + 1 < MIN_SUBJECT_COUNT:
            continue
        segments = np.argsort(np.argsort(positions)) * SEGMENT_COUNT // len(positions)
        if grouping.name_slice or grouping.hint in ("possible order", "possible batch"):
            if evidence.similarity.measure_groups(segments, subjects).z_score >= MIN_HINTED_Z_SCORE:
                return grouping
            reason = "the profiles don't drift along it"
            evidence.log.decide("run order", f"not {grouping.origin}", reason, "order_column", is_certain=False)
        elif evidence.is_associated(segments, subjects) and evidence.shifts_most_features(segments, subjects):
            doubtful = doubtful or grouping
    if doubtful:
        question = (
            f"Most features and the outcome change along {doubtful.origin}. Is it the order in which the samples were "
            "measured?"
        )
        evidence.ask("run order", "order_column", doubtful, question)
    return None
