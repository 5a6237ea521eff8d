"""Split, parse and encode many cells at once with Arrow. `NumberParser` gets only those that are no plain numbers."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.rows import Frame, Row, clean_text, format_column
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

# A code for each row, and the cleaned label of each code.
type Encoded = tuple[IntArray, list[str]]

SWAP_COMMA_AND_POINT = bytes.maketrans(b",.", b".,")
BLOCK_LENGTH = 2**13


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
            codes, labels = _encode_strings(pa.chunked_array([self.take_strings(words)]))
            values[words] = parser.parse_cells(labels.to_pylist())[codes]
        return values

    def _view_strings(self, data: bytes, is_valid: BoolArray | None) -> pa.Array:
        """Return an array that alternates between the cells and the text between them, without copying `data`."""
        bits = None if is_valid is None else np.packbits(is_valid.astype("<u2").view(bool), bitorder="little")
        return _wrap_buffers(pa.string(), self.bounds.size - 1, bits, self.bounds, data)


class Columns:
    """The columns of a long table, with the line number of each row in `lines`."""

    def __init__(self, rows: Iterable[Row], width: int) -> None:
        self._frame, self._width, self._blocks = rows if isinstance(rows, Frame) else None, width, list[Cells]()
        lines = [np.arange(2, 2 + self._frame.row_count if self._frame else 0)]
        for batch in () if self._frame else itertools.batched(rows, BLOCK_LENGTH, strict=False):
            lines.append(np.array([line for line, _ in batch]))
            self._blocks.append(Cells.from_rows([text for _, text in batch]))
        self.lines: IntArray = np.concatenate(lines)

    def read_cells(self, column: int) -> pa.ChunkedArray:
        """Return the cells of `column`: strings, or a typed table's numbers."""
        if self._frame is None:
            chunks = (block.take_strings(np.arange(column, len(block.bounds), self._width)) for block in self._blocks)
            return pa.chunked_array(chunks)
        cells = self._frame.read_columns(slice(column, column + 1)).iloc[:, 0]
        return pa.table({"": cells if cells.dtype.kind in "fiu" else cells.astype("str")})[0]

    def encode_column(self, column: int, max_label_count: float = np.inf) -> Encoded | None:
        """Return `column`, or None if it has more than `max_label_count` distinct cells."""
        codes, labels = _encode_strings(self.read_cells(column))
        if len(labels) > max_label_count:
            return None
        indices: dict[str, int] = {}
        texts = (clean_text(label or "") for label in labels.cast(pa.large_string()).to_pylist())
        return np.array([indices.setdefault(text, len(indices)) for text in texts], np.int32)[codes], list(indices)

    def parse_column(self, column: int, parser: NumberParser) -> Float64Array:
        """Return what `parser` would for each cell of `column`."""
        blocks = [Cells(block.data, block.bounds[column :: self._width].copy()) for block in self._blocks]
        if self._frame:
            if (cells := self._frame.read_columns(slice(column, column + 1)).iloc[:, 0]).dtype.kind in "fiu":
                return np.where(np.isinf(values := cells.to_numpy(float, na_value=np.nan)), TEXT, values)
            blocks = [Cells.from_rows(format_column(cells))]
        return np.concatenate([block.parse_numbers(parser, np.zeros(len(block.bounds), bool)) for block in blocks])


def _wrap_buffers(data_type: pa.DataType, length: int, *buffers: object) -> pa.Array:
    """Return an array of `buffers`, without a copy. `pa.array` would import pandas."""
    return pa.Array.from_buffers(data_type, length, [None if part is None else pa.py_buffer(part) for part in buffers])


def _encode_strings(cells: pa.ChunkedArray) -> tuple[IntArray, pa.Array]:
    """Return a code for each cell, and the distinct cells in the order in which they first occur."""
    chunks = cells.dictionary_encode(null_encoding="encode").chunks
    return np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks]), chunks[-1].dictionary
