"""Numeric columns among the features that describe the samples, such as a class code, an age or a date.

One hint never moves a column. A heading that no analyte has is certain. An ambiguous heading needs values unlike the
measurements, or codes next to the other descriptors. Values alone only make a feature doubtful.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from aimarkerfinder.design.hints import get_heading_hint, normalize_heading
from aimarkerfinder.io.readers import headings
from aimarkerfinder.io.readers.cells.grid import format_value
from aimarkerfinder.io.readers.cells.numbers import is_integer_valued
from aimarkerfinder.io.readers.headings import find_words, match_pattern
from aimarkerfinder.io.readers.names import find_heading, find_headings
from aimarkerfinder.io.readers.options import NO_COLUMN
from aimarkerfinder.io.readers.table.matrix import Matrix, Request, add_field
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

type HeadingKind = Literal["role", "descriptor", "ambiguous"]

# These describe samples if they hold integers.
ROLE_PATTERN = f"{headings.CLASS_PATTERN}|{headings.TECHNICAL_PATTERN}|{headings.SAMPLE_PATTERN}"
MIN_SAMPLE_COUNT, MIN_FEATURE_COUNT, MAX_COMPARED_COUNT = 8, 10, 200
# The measurements are integers, or are not, if at least this proportion of the compared features agree.
MIN_TYPICAL_PROPORTION = 0.9
MAX_CODE_LEVEL_COUNT = 10
# Descriptors are sought by their values among this many columns at each end.
MAX_RUN_LENGTH = 20


def classify_headings(names: Sequence[str]) -> dict[int, HeadingKind]:
    """Return, by index, the `names` of a role such as the class, of another descriptor, or possibly of either."""
    kinds, indices = dict[int, HeadingKind](), range(len(names))
    # In a very wide table, the slower tests apply only at its ends.
    ends = sorted({*indices[:MAX_COMPARED_COUNT], *indices[-MAX_COMPARED_COUNT:]})
    for index in (ends[position] for position in find_words(".*", [names[index] for index in ends])):
        hint, words = get_heading_hint(name := names[index][:200]), normalize_heading(names[index])
        if hint in ("subject", "batch", "order") or match_pattern(ROLE_PATTERN, name):
            kinds[index] = "role"
        elif match_pattern(f"{headings.TIME_PATTERN}|{headings.STATUS_PATTERN}", words):
            kinds[index] = "descriptor" if " " in words else "ambiguous"
        elif hint or match_pattern(headings.AMBIGUOUS_PATTERN, name):
            kinds[index] = "ambiguous"
    kinds.update(dict.fromkeys(find_words(headings.DESCRIPTOR_PATTERN, names), "descriptor"))
    return kinds


def move_descriptors(matrix: Matrix, has_features_in_rows: bool, request: Request) -> Matrix:
    """Move the features that describe samples, or that the user named for a role, to the sample fields."""
    names, options, fields = matrix.feature_ids, request.options, dict(matrix.sample_fields)
    kinds, doubts = dict[int, HeadingKind](), dict[int, str]()
    if matrix.format.kind == "auto" and (not matrix.is_single_sample or request.required_features):
        kinds, doubts = _find_descriptors(matrix, has_features_in_rows, request)
    covariates = split_names(options.covariates, {*names, *fields}) if options.covariates else []
    roles = set(replace(options, covariates=covariates).role_columns) - {NO_COLUMN, *request.kept_names}
    roles = {name for name in roles if find_heading(name, list(fields)) is None}
    kinds.update(dict.fromkeys(find_headings(roles, names), "role"))
    for column in sorted(kinds):
        add_field(fields, names[column], [_get_field_cell(matrix, row, column) for row in range(len(matrix.values))])
    if descriptors := [names[column] for column in sorted(kinds) if kinds[column] != "role"]:
        request.log.decide("descriptors", format_names(descriptors), "they describe the samples", "keep")
    doubtful_features = {names[column]: evidence for column, evidence in doubts.items() if column not in kinds}
    matrix = replace(matrix, sample_fields=fields, numeric_fields=set(descriptors), doubtful_features=doubtful_features)
    return matrix.drop(features=kinds)


def _get_field_cell(matrix: Matrix, row: int, column: int) -> str:
    """Return a code or a word as it was typed, and a fraction with a decimal point."""
    value = matrix.values[row, column]
    is_fraction = np.isfinite(value) and not value.is_integer()
    return format_value(value) if is_fraction else matrix.get_cell(row, column)[1] or format_value(value)


def _find_descriptors(
    matrix: Matrix, has_features_in_rows: bool, request: Request
) -> tuple[dict[int, HeadingKind], dict[int, str]]:
    """Return the kind of each column that describes the samples, and the evidence for each that may."""
    names, values, count = matrix.feature_ids, matrix.values, len(matrix.feature_ids)
    kinds = classify_headings(names)
    # In a table of scores, such headings are the features.
    if list(kinds.values()).count("ambiguous") > max(MIN_FEATURE_COUNT, min(count, MAX_COMPARED_COUNT) / 2):
        kinds = {column: kind for column, kind in kinds.items() if kind != "ambiguous"}
    columns = [column for column in range(0, count, 1 + count // MAX_COMPARED_COUNT) if column not in kinds]
    compared = values[:MAX_COMPARED_COUNT, columns].T
    are_integers = [is_integer_valued(cells) for cells in compared if _is_informative(cells)]
    integer_proportion = np.mean(are_integers) if len(are_integers) >= MIN_FEATURE_COUNT else np.nan

    found, doubts = dict[int, HeadingKind](), dict[int, str]()
    taken = {heading.casefold() for heading in matrix.sample_fields}
    follows_fields = bool(matrix.sample_fields) or not has_features_in_rows
    for column in sorted({*kinds, *range(count)[:MAX_RUN_LENGTH], *range(count)[-MAX_RUN_LENGTH:]}):
        name, cells, kind = names[column], values[:, column], kinds.get(column)
        # A model's feature may share its name with a field that precedes it.
        if (name in request.kept_names and name not in names[column + 1 :]) or name.casefold() in taken:
            continue
        is_integer, is_leading = is_integer_valued(cells), column == len(found) + len(doubts)
        is_unlike = _is_informative(cells) and abs(is_integer - integer_proportion) >= MIN_TYPICAL_PROPORTION
        is_adjacent = (is_leading and follows_fields) or column - 1 in found or kinds.get(column + 1) == "descriptor"
        if has_features_in_rows and kind and not is_leading and (kind == "role" or (name.isupper() and name.isalpha())):
            kind = "ambiguous"  # It may be a gene symbol.
        if kind == "descriptor" or (kind == "role" and is_integer):
            found[column] = kind
        elif kind and (is_unlike or (is_adjacent and is_integer and _are_codes(cells))):
            found[column] = "ambiguous"
        elif is_integer and _are_labels(cells):
            doubts[column] = "its values are serial numbers or dates"
        elif is_adjacent and (kind or (is_leading and is_unlike)):
            doubts[column] = "it stands next to the columns that describe the samples"
        taken.update([name.casefold()] if column in found else ())
    return found, doubts


def _are_codes(cells: Float64Array) -> bool:
    """Return whether `cells` repeat a few levels, as the codes of a category do."""
    return _is_informative(cells) and 1 < len(np.unique(cells)) <= min(MAX_CODE_LEVEL_COUNT, len(cells) / 4)


def _is_informative(cells: Float64Array) -> bool:
    """Return whether `cells` have enough values to tell integers from decimals. Zeros occur among both."""
    numbers = cells[np.isfinite(cells)]
    return len(numbers) >= MIN_SAMPLE_COUNT and 10 * int(np.count_nonzero(numbers)) > len(numbers)


def _are_labels(cells: Float64Array) -> bool:
    """Return whether the integers `cells` are dates such as 20240131, or are distinct and mostly equally spaced."""
    numbers = np.sort(cells[np.isfinite(cells)]).astype(float)
    if len(numbers) < MIN_SAMPLE_COUNT:
        return False
    is_date = (numbers >= 1900e4) & (numbers < 2100e4) & (numbers // 100 % 100 <= 12) & (numbers % 100 <= 31)
    steps = np.diff(numbers)
    return bool(is_date.all() or (steps.min() > 0 and np.mean(steps == steps.min()) > 0.8))
