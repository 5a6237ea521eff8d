"""Split and parse many cells at once with Arrow. `NumberParser` gets only the cells that are not plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aimarkerfinder.io.readers.cells.numbers import NumberParser
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

SWAP_COMMA_AND_POINT = bytes.maketrans(b",.", b".,")


@dataclass(frozen=True)
class CellBuffer:
    """Cells as slices of the UTF-8 `data`. `bounds`, of shape (n_cells, 2), has the start and the end of each."""

    data: bytes
    bounds: NDArray[np.int32]

    @classmethod
    def from_rows(cls, rows: Sequence[str]) -> "CellBuffer":
        """Split tab-separated `rows`."""
        data = "\t".join([*rows, ""]).encode(errors="replace")
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\t"))
        bounds = np.zeros((len(ends), 2), np.int32)
        bounds[:, 1] = ends
        np.add(bounds[:-1, 1], 1, out=bounds[1:, 0])
        return cls(data, bounds)

    def take_cells(self, indices: IntArray) -> pa.Array:
        """Return the cells at `indices` as an array of strings."""
        # `pa.array` would import pandas.
        buffers = [None, pa.py_buffer(2 * indices.astype(np.int64))]
        return self._view_strings(self.data, None).take(pa.Array.from_buffers(pa.int64(), len(indices), buffers))

    def parse_cells(self, parser: NumberParser, is_word: BoolArray, is_integer: bool = False) -> Float64Array:
        """Return what `parser` would for each cell. `is_word` and `is_integer` are guesses that affect only speed."""
        ends = self.bounds[:, 1]
        last_bytes = np.frombuffer(self.data, np.uint8).take(ends - 1)
        is_word = is_word | (last_bytes < ord("0")) | (last_bytes > ord("9"))
        data = self.data.translate(SWAP_COMMA_AND_POINT) if parser.has_decimal_comma else self.data
        # Arrow reads 0x1F as an integer.
        has_hexadecimal = is_integer and any(
            data.find(letter) >= 0 and b"0" + letter in data for letter in (b"x", b"X")
        )
        dtypes = [np.int64, np.float64] if is_integer and not has_hexadecimal else [np.float64]
        strings = self._view_strings(data, ~is_word)
        for dtype in dtypes:
            try:
                numbers = strings.cast(pa.from_numpy_dtype(dtype))
            except pa.ArrowInvalid:
                continue
            values = np.frombuffer(numbers.buffers()[1], dtype, len(numbers))[::2].astype(float)
            values[np.isinf(values)] = np.inf
            break
        else:
            values, is_word = np.empty(len(ends)), np.ones(len(ends), bool)
        if (words := np.flatnonzero(is_word)).size:
            codes, labels = encode_cells(self.take_cells(words))
            values[words] = parser.parse_cells("\t".join(labels.to_pylist()))[codes]
        return values

    def _view_strings(self, data: bytes, is_valid: BoolArray | None) -> pa.Array:
        """Return an array that alternates between the cells and the text between them, without copying `data`."""
        bits = None if is_valid is None else np.packbits(is_valid.astype("<u2").view(bool), bitorder="little")
        buffers = [None if bits is None else pa.py_buffer(bits), pa.py_buffer(self.bounds), pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.string(), self.bounds.size - 1, buffers)


def encode_cells(cells: pa.Array | pa.ChunkedArray) -> tuple[IntArray, pa.Array]:
    """Return a code for each cell, and the distinct cells in the order in which they first occur."""
    encoded = cells.dictionary_encode(null_encoding="encode")
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    return np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks]), chunks[-1].dictionary
