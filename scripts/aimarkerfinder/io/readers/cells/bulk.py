"""Split, parse and encode many cells at once with Arrow. `NumberParser` gets only those that are no plain numbers."""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.rows import Frame, Row, clean_text, format_column
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

# A code for each row, and the cleaned label of each code.
type Encoded = tuple[IntArray, list[str]]

SWAP_COMMA_AND_POINT = bytes.maketrans(b",.", b".,")
BLOCK_LENGTH = 2**13


class Columns:
    """The columns of a long table, with the line number of each row in `lines`."""

    def __init__(self, rows: Iterable[Row], width: int) -> None:
        self._frame, self._width, self._blocks = rows if isinstance(rows, Frame) else None, width, list[pa.Array]()
        lines = [np.arange(2, 2 + self._frame.row_count if self._frame else 0)]
        for batch in () if self._frame else itertools.batched(rows, BLOCK_LENGTH, strict=False):
            lines.append(np.array([line for line, _ in batch]))
            self._blocks.append(split_cells([text for _, text in batch]))
        self.lines: IntArray = np.concatenate(lines)

    def read_column(self, column: int) -> pa.ChunkedArray:
        """Return the cells of `column`: strings, or a typed table's numbers."""
        if self._frame is None:
            return pa.chunked_array(take_cells(b, np.arange(column, len(b), self._width)) for b in self._blocks)
        cells = self._frame.read_columns(slice(column, column + 1)).iloc[:, 0]
        if cells.dtype.kind in "fiu":
            return pa.chunked_array([pa.array(cells)])
        codes, labels = cells.factorize(use_na_sentinel=False)
        return pa.chunked_array([split_cells(format_column(labels.to_series())).cast(pa.large_string()).take(codes)])

    def encode_column(self, column: int, max_label_count: float = np.inf) -> Encoded | None:
        """Return `column`, or None if it has more than `max_label_count` distinct cells."""
        codes, labels = _encode_cells(self.read_column(column))
        if len(labels) > max_label_count:
            return None
        indices: dict[str, int] = {}
        texts = (clean_text(label or "") for label in labels.cast(pa.string()).to_pylist())
        return np.array([indices.setdefault(text, len(indices)) for text in texts], np.int32)[codes], list(indices)


def split_cells(rows: Sequence[str]) -> pa.Array:
    """Return the cells of the tab-separated `rows` as one array of strings."""
    data = "\t".join(["", *rows, ""]).encode(errors="replace")
    tabs = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\t"))
    offsets = np.subtract(tabs, np.arange(len(tabs)), dtype=np.int32, casting="unsafe")
    return _build_array(pa.string(), len(tabs) - 1, None, offsets, data.translate(None, b"\t") + b" ")


def take_cells(cells: pa.Array, indices: IntArray) -> pa.Array:
    """Return the `cells` at `indices`."""
    return cells.take(_build_array(pa.int64(), len(indices), None, indices.astype(np.int64)))


def parse_cells(cells: pa.Array, parser: NumberParser, is_word: BoolArray, is_integer: bool = False) -> Float64Array:
    """Return what `parser` would for each of `cells`. `is_word` and `is_integer` are guesses that affect only speed."""
    if not pa.types.is_string(cells.type) and not pa.types.is_large_string(cells.type):
        return np.where(np.isinf(values := cells.to_numpy(zero_copy_only=False).astype(float)), TEXT, values)
    _, offsets, buffer = cells.cast(pa.string()).buffers()
    ends, data = np.frombuffer(offsets, np.int32, len(cells) + 1), buffer.to_pybytes() + b" "
    data = data.translate(SWAP_COMMA_AND_POINT) if parser.has_decimal_comma else data
    is_word = is_word | (np.frombuffer(data, np.uint8).take(ends[1:] - 1) - ord("0") > 9) | (ends[1:] == ends[:-1])
    strings = _build_array(pa.string(), len(cells), np.packbits(~is_word, bitorder="little"), offsets, data)
    # Arrow reads 0x1F as an integer.
    for dtype in (np.int64, float) if is_integer and b"0x" not in data and b"0X" not in data else (float,):
        with suppress(pa.ArrowInvalid):
            values = np.frombuffer(strings.cast(pa.from_numpy_dtype(dtype)).buffers()[1], dtype, len(cells))
            values = np.where(np.isinf(values), TEXT, values)
            break
    else:
        values, is_word = np.empty(len(cells)), np.ones(len(cells), bool)
    if (words := np.flatnonzero(is_word)).size:
        codes, labels = _encode_cells(pa.chunked_array([take_cells(cells, words)]))
        values[words] = parser.parse_cells(labels.to_pylist())[codes]
    return values


def _build_array(data_type: pa.DataType, length: int, *buffers: object) -> pa.Array:
    """Wrap `buffers` without a copy. `pa.array` would import pandas."""
    return pa.Array.from_buffers(data_type, length, [None if part is None else pa.py_buffer(part) for part in buffers])


def _encode_cells(cells: pa.ChunkedArray) -> tuple[IntArray, pa.Array]:
    """Return a code for each cell, and the distinct cells in the order in which they first occur."""
    chunks = cells.dictionary_encode(null_encoding="encode").chunks
    return np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks]), chunks[-1].dictionary
