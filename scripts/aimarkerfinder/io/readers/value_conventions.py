"""Conventions that only the values as a whole reveal: thousands separators, zeros for missing, and censored cells."""

import re
from dataclasses import replace

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.matrix import Matrix
from aimarkerfinder.io.readers.numerals import TEXT, is_integer_valued
from aimarkerfinder.io.readers.patterns import matches_pattern
from aimarkerfinder.utils.arrays import Float64Array

MAX_INSPECTED_VALUE_COUNT, MAX_INSPECTED_CELL_COUNT = 200_000, 300
THOUSANDS_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
SMALL_INTEGER_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}")
# A tenth of true decimals end in a zero that is trimmed, so fewer cells may all have three decimals by chance.
MIN_THOUSANDS_CELL_COUNT = 50
MAX_LOGGED_VALUE = 64
# A zero stands for a missing value if its feature's mean is above both of these.
MIN_LOGGED_MEAN, MIN_STANDARD_DEVIATIONS = 3, 4
MIN_OUTLYING_ZERO_PROPORTION = 0.8
ABOVE_RANGE_PATTERN = r"> ?ULOQ|∞"


def require_unambiguous_points(matrix: Matrix, delimiter: str) -> None:
    """Raise `InputError` if the points in a text file could separate thousands, as in `40.053` beside `523`."""
    values = _inspect_values(matrix)
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not magnitudes.size or magnitudes.min() < 1 or magnitudes.max() >= 1000:
        return
    samples, features = np.nonzero(np.isfinite(values) & (values != 0))
    features *= _get_feature_step(matrix)
    is_integer = matrix.values[samples, features] % 1 == 0
    grouped, small = {}, {}
    for indices in (np.flatnonzero(~is_integer), np.flatnonzero(is_integer)):
        for index in indices[:: 1 + len(indices) // MAX_INSPECTED_CELL_COUNT].tolist():
            cell = int(samples[index]), int(features[index])
            location, text = matrix.get_cell(*cell)
            if THOUSANDS_PATTERN.fullmatch(text):
                grouped[cell] = location, text
            elif SMALL_INTEGER_PATTERN.fullmatch(text):
                small[cell] = text
            else:
                return
    # Semicolons imply a locale with this separator. Elsewhere the integers may be a column of their own, such as age.
    is_mixed = any(not is_integer_valued(matrix.values[:, feature]) for _, feature in small)
    has_trailing_zero = any(text.endswith("0") for _, text in grouped.values())
    if (
        small
        and grouped
        and (delimiter == ";" or (is_mixed and (has_trailing_zero or len(grouped) >= MIN_THOUSANDS_CELL_COUNT)))
    ):
        location, text = next(iter(grouped.values()))
        raise InputError(
            f"{location}: '{text}' beside '{next(iter(small.values()))}' could be {text} or {text.replace('.', '')}. "
            f"Name the decimal mark ({mark_option('decimal')}): comma if the point separates thousands, else point."
        )


def infer_scale(matrix: Matrix, zeros: str | None, log: DecisionLog) -> Matrix:
    """Set the layout's `is_logged` and `zero_is_missing` by the values. `zeros` is the user's option."""
    values, layout = _inspect_values(matrix), matrix.layout
    could_be_logged = np.nanmax(values, initial=0) <= MAX_LOGGED_VALUE
    if layout.is_logged and not could_be_logged:
        layout = replace(layout, is_logged=False)
    is_undecided = not zeros and not layout.zero_is_missing and layout.kind not in ("counts", "proportions")
    if is_undecided and could_be_logged and not is_integer_valued(values) and _has_outlying_zeros(values):
        log.decide("study", "The values are logarithms, and their zeros lie far below the rest: a zero is missing")
        layout = replace(layout, zero_is_missing=True)
    return matrix if layout is matrix.layout else replace(matrix, layout=layout)


def fill_above_range(matrix: Matrix, log: DecisionLog) -> None:
    """Replace each cell that reads `> ULOQ` by the feature's highest value; as missing, it would be imputed as low."""
    count = 0
    for sample, feature in np.argwhere(matrix.values == TEXT).tolist():
        if matches_pattern(ABOVE_RANGE_PATTERN, matrix.get_cell(sample, feature)[1]):
            values = matrix.values[:, feature]
            values[sample] = max(values[np.isfinite(values)], default=np.nan)
            count += 1
    if count:
        log.decide("reading", f"{count} value(s) above the limit of quantification are read as the feature's highest")


def _get_feature_step(matrix: Matrix) -> int:
    return 1 + matrix.values.size // MAX_INSPECTED_VALUE_COUNT


def _inspect_values(matrix: Matrix) -> Float64Array:
    """Return evenly spaced features, in the shape (n_samples, n_inspected), with NaN for text."""
    values = matrix.values[:, :: _get_feature_step(matrix)]
    return np.where(np.isfinite(values), values, np.nan)


def _has_outlying_zeros(values: Float64Array) -> bool:
    """Return whether most zeros in `values`, of shape (n_samples, n_features), are far below their feature's rest."""
    is_zero = values == 0
    is_judged = is_zero.any(axis=0) & ((np.isfinite(values) & ~is_zero).sum(axis=0) >= 3)
    others = np.where(is_zero, np.nan, values)[:, is_judged]
    if not others.size or np.nanmin(others) < -MAX_LOGGED_VALUE:
        return False
    thresholds = np.maximum(MIN_LOGGED_MEAN, MIN_STANDARD_DEVIATIONS * np.nanstd(others, axis=0, ddof=1))
    is_outlying = np.nanmean(others, axis=0) > thresholds
    return bool(np.average(is_outlying, weights=is_zero[:, is_judged].sum(axis=0)) >= MIN_OUTLYING_ZERO_PROPORTION)
