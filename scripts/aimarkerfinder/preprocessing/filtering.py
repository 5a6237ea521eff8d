"""Find the features that cannot be markers."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from aimarkerfinder.data import Dataset, Outcome
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

MAX_MAGNITUDE = 1e100
MIN_DETECTED_COUNT = 2
# This many samples show of nearly every feature that it doesn't recode the outcome.
PRESCREEN_ROW_COUNT = 8
# By chance, one feature in 3e9 is monotone over this many steps.
MIN_MONOTONE_STEPS = 12


def find_usable_columns(
    values: Float64Array,
    table: Dataset | DatasetView,
    outcome: Outcome,
    min_detected_fraction: float,
    included: Sequence[str],
) -> tuple[IntArray, dict[str, list[str]]]:
    """Return the usable columns of `values` (sample_count, feature_count), and the other features' ids by reason.

    Parameters
    ----------
    table
        Has the columns' ids.
    min_detected_fraction
        The proportion of samples in which a feature must be neither zero nor missing.
    included
        The ids of the features that are exempt from that requirement.
    """
    groups, is_categorical = outcome.balance_groups, outcome.has_classes
    minimum, maximum = np.array([np.fmin.reduce(values), np.fmax.reduce(values)], dtype=np.float64)
    if (is_too_large := np.fmax(-minimum, maximum) > MAX_MAGNITUDE).any():
        raise InputError(
            f"feature '{table.feature_ids[is_too_large.argmax()]}' has a value beyond ±{MAX_MAGNITUDE:g}. "
            "Correct it, or write NA if it stands for a missing value."
        )
    has_missing = np.isnan(values.sum(axis=0))
    # One non-zero value beside missing ones still carries a signal: detected or not.
    has_one_value = maximum - minimum < 1 / MAX_MAGNITUDE
    is_constant = np.isnan(minimum) | (has_one_value & (~has_missing | (maximum == 0)))
    find_codes = _find_class_codes if is_categorical else _find_monotone_features
    is_code = find_codes(values, outcome.levels, ~is_constant & (minimum < maximum))
    is_rare = np.zeros_like(is_constant)
    if min_detected_fraction and (has_missing | (minimum <= 0)).any():
        # At most half the smallest class, so that a feature that is specific to that class passes.
        required_count = min(min_detected_fraction * len(values), np.bincount(groups).min() / 2)
        is_rare = np.count_nonzero((values > 0) | (values < 0), axis=0) < max(MIN_DETECTED_COUNT, required_count)
        is_rare[[column for column in np.flatnonzero(is_rare) if table.feature_ids[column] in included]] = False
    masks = {
        "features that never vary": is_constant,
        f"features that only recode the {'class' if is_categorical else 'outcome'}": is_code,
        "features that are detected in too few samples": is_rare & ~is_constant & ~is_code,
    }
    dropped = {reason: sorted(compress(table.feature_ids, mask)) for reason, mask in masks.items() if mask.any()}
    return np.flatnonzero(~(is_constant | is_code | is_rare)), dropped


def _find_class_codes(values: Float64Array, groups: IntArray, is_candidate: BoolArray) -> BoolArray:
    """Flag the candidate columns that have one value, and under half missing, within each of `groups`."""
    first_rows = values[np.flatnonzero(groups == 0)[:PRESCREEN_ROW_COUNT]]
    is_code: BoolArray = is_candidate & ~(np.fmin.reduce(first_rows) < np.fmax.reduce(first_rows))
    for group in range(groups.max() + 1):
        block = values[np.ix_(groups == group, is_code)]
        is_code[is_code] = (np.fmin.reduce(block) == np.fmax.reduce(block)) & (np.isnan(block).mean(axis=0) < 0.5)
    return is_code


def _find_monotone_features(values: Float64Array, levels: IntArray, is_candidate: BoolArray) -> BoolArray:
    """Flag the candidate columns that only rise or only fall with the outcome's `levels`, as its logarithm does."""
    rows = np.unique(levels, return_index=True)[1]
    steps = np.diff(values[rows[:PRESCREEN_ROW_COUNT]], axis=0)
    is_monotone: BoolArray = is_candidate & ~((steps > 0).any(axis=0) & (steps < 0).any(axis=0))
    steps = np.diff(values[np.ix_(rows, is_monotone)], axis=0)
    counts = np.array([(steps > 0).sum(axis=0), (steps < 0).sum(axis=0)])
    is_monotone[is_monotone] = (counts.min(axis=0) == 0) & (counts.max(axis=0) >= MIN_MONOTONE_STEPS)
    return is_monotone
