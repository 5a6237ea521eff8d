"""Split, parse and encode many cells at once with Arrow. `NumberParser` gets only those that are no plain numbers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

SWAP_COMMA_AND_POINT = bytes.maketrans(b",.", b".,")


@dataclass(frozen=True)
class Cells:
    """Cells as slices of the UTF-8 `data`. `bounds`, of shape (cell_count, 2), has the start and the end of each."""

    data: bytes
    bounds: NDArray[np.int32]

    @classmethod
    def from_rows(cls, rows: Sequence[str]) -> "Cells":
        """Split the tab-separated `rows`."""
        data = "\t".join([*rows, ""]).encode(errors="replace")
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\t"))
        bounds = np.zeros((len(ends), 2), np.int32)
        bounds[:, 1] = ends
        np.add(bounds[:-1, 1], 1, out=bounds[1:, 0])
        return cls(data, bounds)

    def take_strings(self, indices: IntArray) -> pa.Array:
        """Return the cells at `indices`."""
        return self._view_strings(self.data, None).take(_wrap_buffers(pa.int64(), len(indices), None, 2 * indices))

    def take_column(self, column: int, width: int) -> pa.Array:
        """Return the cells in `column` of rows of `width` cells."""
        return self.take_strings(np.arange(column, len(self.bounds), width))

    def parse_numbers(self, parser: NumberParser, is_word: BoolArray, is_integer: bool = False) -> Float64Array:
        """Return what `parser` would for each cell. `is_word` and `is_integer` are guesses that affect only speed."""
        characters = np.frombuffer(self.data, np.uint8)
        ends_in_digit = characters.take(self.bounds[:, 1] - 1) - ord("0") < 10
        data = self.data.translate(SWAP_COMMA_AND_POINT) if parser.has_decimal_comma else self.data
        strings = self._view_strings(data, is_number := ends_in_digit & ~is_word)
        # Arrow reads 0x1F as an integer.
        is_integer = is_integer and not any(letter in data and b"0" + letter in data for letter in (b"x", b"X"))
        for dtype in (np.int64, np.float64)[not is_integer :]:
            with suppress(pa.ArrowInvalid):
                numbers = np.frombuffer(strings.cast(pa.from_numpy_dtype(dtype)).buffers()[1], dtype, len(strings))
                break
        else:
            numbers, is_number = np.zeros(len(strings)), np.zeros(len(is_word), bool)
        values, words = numbers[::2].astype(float), np.flatnonzero(~is_number)
        values[values == -np.inf] = values[words] = TEXT
        # An accession such as cg012 is neither a number nor missing.
        words = words[~ends_in_digit[words] | ((characters[self.bounds[words, 0]] | 32) - ord("a") >= 26)]
        if words.size:
            codes, labels = encode_cells(pa.chunked_array([self.take_strings(words)]))
            values[words] = parser.parse_cells(labels.to_pylist())[codes]
        return values

    def _view_strings(self, data: bytes, is_valid: BoolArray | None) -> pa.Array:
        """Return an array that alternates between the cells and the text between them, without copying `data`."""
        bits = None if is_valid is None else np.packbits(is_valid.astype("<u2").view(bool), bitorder="little")
        return _wrap_buffers(pa.string(), self.bounds.size - 1, bits, self.bounds, data)


def _wrap_buffers(data_type: pa.DataType, length: int, *buffers: object) -> pa.Array:
    """Return an array of `buffers`, without a copy. `pa.array` would import pandas."""
    return pa.Array.from_buffers(data_type, length, [None if part is None else pa.py_buffer(part) for part in buffers])


def encode_cells(cells: pa.ChunkedArray) -> tuple[IntArray, pa.Array]:
    """Return a code for each cell, and the distinct cells in the order in which they first occur."""
    chunks = cells.dictionary_encode(null_encoding="encode").chunks
    return np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks]), chunks[-1].dictionary
