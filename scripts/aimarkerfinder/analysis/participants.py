"""The participant table: the samples' characteristics and missing values, by outcome group."""

from collections.abc import Iterator, Mapping
from math import nan

import numpy as np
import pandas as pd

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.design import BATCH_COLUMN, parse_numeric_cells
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

COLUMNS = ["variable", "level", "group", "count", "median", "q1", "q3"]
ALL_GROUP = "All"
MISSING_LEVEL = "missing"
# A numeric column with up to this many values is counted by level, as a code such as 0/1 should be.
MAX_CODED_LEVELS = 4
# A text column with more levels is an identifier or free text, and is left out. The batches are always listed.
MAX_TEXT_LEVELS = 12

Groups = list[tuple[str, BoolArray]]
Row = tuple[str, str, str, int, float, float, float]


def tabulate_participants(
    dataset: Dataset, outcome_groups: Groups, sample_columns: Mapping[str, list[str]]
) -> pd.DataFrame:
    """Describe `dataset` in `COLUMNS`. `sample_columns` has a cell for each of its samples.

    The last `group` is `ALL_GROUP`. A numeric variable has the level "", with its quartiles. A categorical one has a
    row per level. `MISSING_LEVEL` counts the empty cells, if there are any.
    """
    outcome, subjects = dataset.get_outcome(), dataset.subject_indices
    groups = [*outcome_groups, (ALL_GROUP, np.ones(len(subjects), dtype=bool))]
    rows = list(_count_level("Samples", "", groups[-1][1], groups))
    if subjects.max() + 1 < len(subjects):
        rows += [("Subjects", "", group, len(set(subjects[mask])), nan, nan, nan) for group, mask in groups]
    for name, values in outcome.to_columns().items():
        if isinstance(values[0], float):
            rows += _describe_numbers(name, np.array(values), groups)
    for layer, has_layer in zip(dataset.layer_names, dataset.has_layer.T, strict=True):
        if not has_layer.all():
            rows += _count_level("With the layer", layer, has_layer, groups)
    if dataset.design.batches:
        rows += _count_levels(BATCH_COLUMN, dataset.design.batches, groups)
    for name, cells in (dict(sample_columns) | dataset.design.covariates).items():
        numbers, level_count = parse_numeric_cells(cells), len(set(cells) - {""})
        if numbers is not None and level_count > MAX_CODED_LEVELS:
            rows += _describe_numbers(name, numbers, groups)
        elif 1 < level_count <= MAX_TEXT_LEVELS or name in dataset.design.covariates:
            rows += _count_levels(name, cells, groups)
    is_present = ~dataset.is_absent
    missing_rates = (np.isnan(dataset.values) & is_present).sum(axis=1) / np.maximum(is_present.sum(axis=1), 1)
    if missing_rates.any():
        rows += _describe_numbers("Missing feature values (%)", 100 * missing_rates, groups)
    return pd.DataFrame(rows, columns=COLUMNS)


def _count_level(variable: str, level: str, has_level: BoolArray, groups: Groups) -> Iterator[Row]:
    for group, mask in groups if has_level.any() else ():
        yield variable, level, group, int(np.count_nonzero(has_level & mask)), nan, nan, nan


def _count_levels(variable: str, cells: list[str], groups: Groups) -> Iterator[Row]:
    levels = np.array(cells)
    for level in sorted(set(cells), key=lambda cell: (not cell, cell)):
        yield from _count_level(variable, level or MISSING_LEVEL, levels == level, groups)


def _describe_numbers(variable: str, values: Float64Array, groups: Groups) -> Iterator[Row]:
    is_known = np.isfinite(values)
    for group, mask in groups:
        known = values[mask & is_known]
        median, first, third = np.quantile(known, [0.5, 0.25, 0.75]) if len(known) else (nan, nan, nan)
        yield variable, "", group, len(known), median, first, third
    yield from _count_level(variable, MISSING_LEVEL, ~is_known, groups)
