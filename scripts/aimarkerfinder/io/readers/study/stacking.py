"""Stack the tables that have the same features and other samples."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.limits import check_limits, check_table_size
from aimarkerfinder.io.readers.names import fold_case, make_unique
from aimarkerfinder.io.readers.study.identities import require_same_identities
from aimarkerfinder.io.readers.table.matrix import Matrix, add_field
from aimarkerfinder.utils.formatting import format_names

# The field that says which of several stacked tables a sample came from.
TABLE_FIELD = "input table"
MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class Table:
    """The matrix of one file. `name` is how the user knows the file, and `source` prefixes its errors."""

    name: str
    source: str
    matrix: Matrix


def summarize_sources(tables: Sequence[Table]) -> str:
    """Return the prefix of an error that concerns all `tables`."""
    return ", ".join(table.source for table in tables[:3]) + (f" and {len(tables) - 3} more" if tables[3:] else "")


def group_tables(tables: Sequence[Table]) -> list[list[Table]]:
    """Group the tables that have the same features and other samples."""
    groups: list[list[Table]] = []
    for table in tables:
        for group in groups:
            first, matrix = group[0].matrix, table.matrix
            if first.is_single_sample and matrix.is_single_sample and first.format.name == matrix.format.name:
                break
            overlap = _compute_overlap([name for other in group for name in other.matrix.sample_ids], matrix.sample_ids)
            if overlap < MIN_OVERLAP <= _compute_overlap(first.feature_ids, matrix.feature_ids):
                break
        else:
            groups.append(group := [])
        group.append(table)
    return groups


def stack_tables(tables: Sequence[Table], memory_limit: float, log: DecisionLog) -> Matrix:
    """Return the samples of all `tables`: with all features if each lists only those detected, else the shared ones."""
    if len(matrices := [table.matrix for table in tables]) == 1:
        return matrices[0]
    first, (feature_ids, absent_is_zero) = matrices[0], _choose_features(tables, log)
    starts = list(accumulate((len(matrix.sample_ids) for matrix in matrices), initial=0))
    shape, columns = (starts[-1], len(feature_ids)), {name: index for index, name in enumerate(feature_ids)}
    check_limits(samples=shape[0])
    check_table_size(shape[0] * shape[1], memory_limit)
    values = np.full(shape, 0.0 if absent_is_zero else np.nan, choose_dtype(shape[0] * shape[1]))
    fields, annotations, headings = dict[str, list[str]](), dict[str, dict[str, str]](), dict[str, str]()
    for index, (table, matrix, (start, stop)) in enumerate(zip(tables, matrices, pairwise(starts), strict=True)):
        require_same_identities(first, matrix, tables[0].name, table.name)
        if not index or matrix.feature_ids != matrices[index - 1].feature_ids:
            targets = np.array([columns.get(name, -1) for name in matrix.feature_ids], dtype=np.int64)
            for heading, cells in matrix.annotations.items():
                annotations[heading] = dict(zip(matrix.feature_ids, cells, strict=True)) | annotations.get(heading, {})
        values[start:stop, targets[targets >= 0]] = matrix.values[:, targets >= 0]
        if not matrix.feature_ids:
            values[start:stop] = np.nan
        for heading, cells in matrix.sample_fields.items():
            fields.setdefault(headings.setdefault(fold_case(heading), heading), [""] * shape[0])[start:stop] = cells
    if not first.is_single_sample:
        add_field(fields, TABLE_FIELD, np.repeat(make_unique(table.name for table in tables), np.diff(starts)).tolist())

    def get_cell(row: int, column: int) -> tuple[str, str]:
        matrix = matrices[index := bisect_right(starts, row) - 1]
        location, text = matrix.get_cell(row - starts[index], matrix.feature_ids.index(feature_ids[column]))
        return f"{location} of '{tables[index].name}'", text

    log.decide("joined tables", format_names(table.name for table in tables), "they have the same features")
    suffixes = ((f" of table {number} ('{table.name}')", table.matrix) for number, table in enumerate(tables, 1))
    return replace(
        first,
        sample_ids=[name for matrix in matrices for name in matrix.sample_ids],
        sample_locations=[location + suffix for suffix, matrix in suffixes for location in matrix.sample_locations],
        sample_fields=fields,
        feature_ids=feature_ids,
        annotations={heading: [cells.get(name, "") for name in feature_ids] for heading, cells in annotations.items()},
        values=values,
        get_cell=get_cell,
        format=replace(first.format, absent_is_zero=absent_is_zero),
    )


def _choose_features(tables: Sequence[Table], log: DecisionLog) -> tuple[list[str], bool]:
    """Return the features of the stacked table, and whether one that a table lacks is zero."""
    first, *others = matrices = [table.matrix for table in tables]
    feature_ids = list(dict.fromkeys(chain.from_iterable(matrix.feature_ids for matrix in matrices)))
    if all(len(matrix.feature_ids) == len(feature_ids) for matrix in matrices):
        return feature_ids, first.format.absent_is_zero
    if first.format.absent_is_zero or (first.is_single_sample and all(matrix.values.all() for matrix in matrices)):
        # An undetected count or proportion is zero; an undetected intensity is missing.
        is_zero = first.format.absent_is_zero or all(
            (matrix.values % 1 == 0).all() or np.isclose(matrix.values.sum(), (1, 100), rtol=0.02).any()
            for matrix in matrices
        )
        value = "zero" if is_zero else "a missing value"
        log.decide("absent features", f"read as {value}", "each table lists only the features that were detected")
        return feature_ids, is_zero
    shared_ids = set(first.feature_ids).intersection(*(matrix.feature_ids for matrix in others))
    if 2 * len(shared_ids) < len(first.feature_ids):
        table = min(tables, key=lambda table: _compute_overlap(first.feature_ids, table.matrix.feature_ids))
        raise InputError(
            f"{table.source} has the features {format_names(table.matrix.feature_ids, 3)}, and {tables[0].source} "
            f"has {format_names(first.feature_ids, 3)}. Quantify all samples against the same reference."
        )
    log.leave_out("features that not all tables have", (name for name in feature_ids if name not in shared_ids))
    return [name for name in feature_ids if name in shared_ids], False


def _compute_overlap(names: Sequence[str], others: Sequence[str]) -> float:
    """Return the proportion of the shorter list that the other holds too."""
    return len(set(names).intersection(others)) / max(1, min(len(names), len(others)))
