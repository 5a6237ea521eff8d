"""Conventions that only the values as a whole reveal: thousands separators, zeros for missing, and censored cells."""

from dataclasses import replace

import numpy as np

from aimarkerfinder.io.readers.cells.numbers import TEXT, ask_decimal_mark, is_integer_valued
from aimarkerfinder.io.readers.formats.base import Format
from aimarkerfinder.io.readers.headings import match_pattern
from aimarkerfinder.io.readers.table.matrix import Matrix, Request
from aimarkerfinder.utils.arrays import Float64Array

MAX_INSPECTED_VALUE_COUNT, MAX_INSPECTED_LENGTH, MAX_LOGGED_VALUE = 200_000, 100, 64
# A zero is outlying if its feature's mean is above both of these.
MIN_LOGGED_MEAN, MIN_STANDARD_DEVIATIONS = 3, 4
MIN_OUTLYING_ZERO_PROPORTION = 0.8


def apply_conventions(matrix: Matrix, delimiter: str, request: Request) -> Format:
    """Return the format with the scale and the meaning of zero that the values show. `delimiter` is a text file's."""
    found, options, log = matrix.format, request.options, request.log
    # As a missing value, a cell above the range would be imputed as low.
    cells = np.argwhere(matrix.values == TEXT).tolist() if found.control_samples else []
    for sample, feature in (cells := [cell for cell in cells if match_pattern("> ?ULOQ|∞", matrix.get_cell(*cell)[1])]):
        column = matrix.values[:, feature]
        column[sample] = max(column[np.isfinite(column)], default=np.nan)
    if cells:
        log.decide("values", f"the feature's highest, for {len(cells)} above the limit of quantification")
    step = 1 + matrix.values.size // MAX_INSPECTED_VALUE_COUNT
    values = np.where(np.isfinite(values := matrix.values[:, ::step]), values, np.nan)
    magnitudes = np.abs(values[np.abs(values) > 0])
    if delimiter and not options.decimal and magnitudes.size and magnitudes.min() >= 1 and magnitudes.max() < 1000:
        # Features with both fractions and integers come first.
        ranks = (values % 1 > 0).any(axis=0) * (1 + (values % 1 == 0).any(axis=0))
        rows, columns = range(len(values))[:MAX_INSPECTED_LENGTH], np.argsort(-ranks, kind="stable").tolist()
        texts = ([matrix.get_cell(row, step * column)[1] for row in rows] for column in columns[:MAX_INSPECTED_LENGTH])
        ask_decimal_mark(texts, delimiter, "the table", log)
    if np.nanmax(values, initial=0) > MAX_LOGGED_VALUE:
        return replace(found, is_logged=False)
    is_undecided = not options.zeros and not found.zero_is_missing and found.kind not in ("counts", "proportions")
    if is_undecided and not is_integer_valued(values) and _has_outlying_zeros(values):
        log.decide("study", "a zero is a missing value", "the values are logarithms, far above zero", "zeros")
        return replace(found, zero_is_missing=True)
    return found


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
