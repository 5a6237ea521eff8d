"""Array type aliases, the division of a table into blocks, and rounding."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

Float64Array = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
Float32Array = NDArray[np.float32]

# The temporary arrays of a block with this many cells stay in the processor's cache.
BLOCK_CELL_COUNT = 2**16
# NumPy's reductions over the rows of a narrower block are dominated by the overhead per row.
MIN_BLOCK_WIDTH = 64
POWERS_OF_TEN = 10.0 ** np.arange(301)


def split_rows(row_count: int, column_count: int) -> list[slice]:
    """Return slices that divide the rows into blocks of about `BLOCK_CELL_COUNT` cells."""
    height = max(BLOCK_CELL_COUNT // max(column_count, 1), 1)
    return [slice(start, start + height) for start in range(0, row_count, height)]


def split_columns(row_count: int, column_count: int, cell_count: int = 2 * BLOCK_CELL_COUNT) -> list[slice]:
    """Return slices that divide the columns into blocks of about `cell_count` cells."""
    width = max(cell_count // max(row_count, 1), MIN_BLOCK_WIDTH)
    return [slice(start, start + width) for start in range(0, column_count, width)]


def convert_to_row_major(values: Float64Array, dtype: DTypeLike) -> Float64Array:
    """Return `values` (row_count, column_count) with contiguous rows; if that needs a copy, it has the type `dtype`.

    A pass over the rows of a large transposed table is ten times as slow. So is NumPy's own conversion.
    """
    if values.flags.c_contiguous:
        return values
    converted = np.empty(values.shape, dtype)
    for columns in split_columns(*values.shape):
        converted[:, columns] = values[:, columns]
    return converted


def round_to_digits(values: Float64Array, digit_count: int) -> Float64Array:
    """Round the non-negative `values` to `digit_count` significant digits."""
    exponents = digit_count - 1 - np.floor(np.log10(np.where(values > 0, values, 1)))
    # Powers of ten above 1 are exact, so that the results print briefly.
    multipliers, divisors = (POWERS_OF_TEN[side.clip(0, 300).astype(np.int64)] for side in (exponents, -exponents))
    return np.asarray(np.round(values * multipliers / divisors) * divisors / multipliers)
