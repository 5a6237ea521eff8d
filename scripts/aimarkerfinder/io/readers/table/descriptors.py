"""Numeric columns among the features that describe the samples, such as a class code, an age or a date.

One hint never moves a column. A heading that no analyte has is certain. An ambiguous heading needs values unlike the
measurements, or codes next to the other descriptors. Values alone only make a feature doubtful.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from aimarkerfinder.design.hints import get_heading_hint
from aimarkerfinder.io.readers.cells.grid import format_value
from aimarkerfinder.io.readers.cells.numbers import is_integer_valued
from aimarkerfinder.io.readers.headings import (
    AMBIGUOUS_PATTERN,
    CODED_FIELD_PATTERN,
    DESCRIPTOR_PATTERN,
    find_worded,
    select_worded,
)
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.options import NO_COLUMN
from aimarkerfinder.io.readers.table.matrix import Matrix, Request, add_field
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

type HeadingKind = Literal["role", "descriptor", "ambiguous"]

MIN_SAMPLE_COUNT, MIN_FEATURE_COUNT = 8, 10
MAX_COMPARED_COUNT = 200
# The measurements are integers, or are not, if at least this proportion of the compared features agree.
MIN_TYPICAL_PROPORTION = 0.9
MAX_CODE_LEVEL_COUNT = 10
# Descriptors are sought by their values among this many columns at each end.
MAX_RUN_LENGTH = 20


def classify_headings(headings: Sequence[str]) -> dict[int, HeadingKind]:
    """Return, by index, the `headings` that name a role such as the class, another descriptor, or possibly either."""
    worded = select_worded(headings)
    hints = {index: hint for index, name in worded.items() if (hint := get_heading_hint(name))}
    roles = [index for index, hint in hints.items() if hint in ("subject", "batch", "order")]
    kinds: dict[int, HeadingKind] = dict.fromkeys([*hints, *find_worded(AMBIGUOUS_PATTERN, worded)], "ambiguous")
    kinds.update(dict.fromkeys([*roles, *find_worded(CODED_FIELD_PATTERN, worded)], "role"))
    kinds.update(dict.fromkeys(find_worded(DESCRIPTOR_PATTERN, worded), "descriptor"))
    return kinds


def move_descriptors(matrix: Matrix, has_features_in_rows: bool, request: Request) -> Matrix:
    """Move the features that describe samples, or that the user named for a role, to the sample fields."""
    names, options = matrix.feature_ids, request.options
    kinds, doubts = dict[int, HeadingKind](), dict[int, str]()
    if matrix.format.kind == "auto" and (not matrix.is_single_sample or request.required_features):
        kinds, doubts = _find_descriptors(matrix, has_features_in_rows, request)
    covariates = split_names(options.covariates, {*names, *matrix.sample_fields}) if options.covariates else []
    for name in replace(options, covariates=covariates).role_columns:
        is_field = name == NO_COLUMN or find_heading(name, list(matrix.sample_fields)) is not None
        if not is_field and name not in request.kept_names and (column := find_heading(name, names)) is not None:
            kinds[column] = "role"
    fields = dict(matrix.sample_fields)
    for column in sorted(kinds):
        # A code stays as typed, and a fraction gets a decimal point.
        cells = [
            ((value % 1 == 0 or not np.isfinite(value)) and matrix.get_cell(row, column)[1]) or format_value(value)
            for row, value in enumerate(matrix.values[:, column].clip(-1e30, 1e30))
        ]
        add_field(fields, names[column], cells)
    if descriptors := [names[column] for column in sorted(kinds) if kinds[column] != "role"]:
        request.log.decide("descriptors", format_names(descriptors), "they describe the samples", "keep")
    doubtful_features = {names[column]: evidence for column, evidence in doubts.items() if column not in kinds}
    matrix = replace(matrix, sample_fields=fields, numeric_fields=set(descriptors), doubtful_features=doubtful_features)
    return matrix.drop_features(kinds)


def _find_descriptors(
    matrix: Matrix, has_features_in_rows: bool, request: Request
) -> tuple[dict[int, HeadingKind], dict[int, str]]:
    """Return the kind of each column that describes the samples, and the evidence for each that may."""
    names, values, count = matrix.feature_ids, matrix.values, len(matrix.feature_ids)
    kinds = classify_headings(names)
    # In a table of scores, such headings are the features.
    if list(kinds.values()).count("ambiguous") > max(MIN_FEATURE_COUNT, count / 2):
        kinds = {column: kind for column, kind in kinds.items() if kind != "ambiguous"}
    compared = values[:MAX_COMPARED_COUNT, :: 1 + count // MAX_COMPARED_COUNT].T
    are_integers = [is_integer_valued(cells) for cells in compared if _is_informative(cells)]
    integer_proportion = np.mean(are_integers) if len(are_integers) >= MIN_FEATURE_COUNT else np.nan

    found, doubts = dict[int, HeadingKind](), dict[int, str]()
    taken = {heading.casefold() for heading in matrix.sample_fields}
    is_leading = bool(matrix.sample_fields) or not has_features_in_rows
    for column in sorted({*kinds, *range(min(count, MAX_RUN_LENGTH)), *range(max(0, count - MAX_RUN_LENGTH), count)}):
        name, cells, kind = names[column], values[:, column], kinds.get(column)
        is_integer, level_count = is_integer_valued(cells), len(np.unique(cells[np.isfinite(cells)]))
        is_first = column == len(found) + len(doubts)
        is_adjacent = (is_first and is_leading) or any(
            other in found or kinds.get(other) == "descriptor" for other in (column - 1, column + 1)
        )
        is_unlike = _is_informative(cells) and abs(is_integer - integer_proportion) >= MIN_TYPICAL_PROPORTION
        # A model's feature may share its name with a field that precedes it.
        if (name in request.kept_names and name not in names[column + 1 :]) or name.casefold() in taken:
            continue
        if has_features_in_rows and kind and not is_first and (kind == "role" or (name.isupper() and name.isalpha())):
            kind = "ambiguous"  # Among gene symbols.
        if kind == "descriptor" or (kind == "role" and is_integer):
            found[column] = kind
        elif kind and (
            is_unlike
            or (
                is_adjacent
                and is_integer
                and 1 < level_count <= min(MAX_CODE_LEVEL_COUNT, len(cells) / 4)
                and 2 * np.count_nonzero(cells) > level_count
            )
        ):
            found[column] = "ambiguous"
        elif is_integer and _are_labels(cells):
            doubts[column] = "its values are serial numbers or dates"
        elif is_adjacent and (kind or (is_first and is_unlike)):
            doubts[column] = "it stands next to the columns that describe the samples"
        if column in found:
            taken.add(name.casefold())
    return found, doubts


def _is_informative(cells: Float64Array) -> bool:
    """Return whether `cells` have enough values to tell integers from decimals. A zero or a 1 occurs among both."""
    numbers = cells[np.isfinite(cells)]
    return len(numbers) >= MIN_SAMPLE_COUNT and 10 * np.count_nonzero(numbers) > len(numbers)


def _are_labels(cells: Float64Array) -> bool:
    """Return whether the integers `cells` are dates such as 20240131, or are distinct and mostly equally spaced."""
    numbers = np.sort(cells[np.isfinite(cells)]).astype(float)
    if len(numbers) < MIN_SAMPLE_COUNT:
        return False
    is_date = (numbers >= 1900e4) & (numbers < 2100e4) & (numbers // 100 % 100 <= 12) & (numbers % 100 <= 31)
    steps = np.diff(numbers)
    return bool(is_date.all() or (steps.min() > 0 and np.mean(steps == steps.min()) > 0.8))
