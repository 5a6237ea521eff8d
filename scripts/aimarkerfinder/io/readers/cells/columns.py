"""The body of a long table, as columns of cells."""

import itertools
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from aimarkerfinder.io.readers.cells.bulk import CellBuffer, encode_cells
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.worksheet import Frame, Row, clean_text, format_cell, format_column
from aimarkerfinder.utils.arrays import Float64Array, IntArray

# A code for each row, and the cleaned label of each code.
type Encoded = tuple[IntArray, list[str]]

BLOCK_LENGTH = 2**14


class Columns:
    """A table's columns, with the number of each row in `lines`. `rows` are those of a text file, or typed columns."""

    def __init__(self, rows: Iterable[Row], width: int) -> None:
        self._frame, self._width, self._blocks = rows if isinstance(rows, Frame) else None, width, list[CellBuffer]()
        lines = [np.arange(2, 2 + self._frame.row_count if self._frame else 0)]
        for batch in () if self._frame else itertools.batched(rows, BLOCK_LENGTH, strict=False):
            numbers, texts = zip(*batch, strict=True)
            lines.append(np.array(numbers))
            self._blocks.append(CellBuffer.from_rows(texts))
        self.lines: IntArray = np.concatenate(lines)

    def encode_column(self, column: int, max_label_count: float = np.inf) -> Encoded | None:
        """Return `column`, or None if it has more than `max_label_count` distinct cells."""
        if self._frame:
            codes, distinct = self._frame.read_columns(range(column, column + 1)).iloc[:, 0].factorize()
            # The code of a missing value is -1.
            cells = [*map(format_cell, distinct.tolist()), ""] if len(distinct) <= max_label_count else None
        else:
            chunks = [block.take_cells(np.arange(column, len(block.bounds), self._width)) for block in self._blocks]
            # Most columns of measurements show in their first block that they have too many labels.
            if len(chunks[0].unique()) > max_label_count:
                return None
            codes, distinct = encode_cells(pa.chunked_array(chunks))
            cells = distinct.to_pylist() if len(distinct) <= max_label_count else None
        if cells is None:
            return None
        indices: dict[str, int] = {}
        recoded = np.array([indices.setdefault(clean_text(cell), len(indices)) for cell in cells], np.int32)
        return recoded[codes], list(indices)

    def parse_column(self, column: int, decimal: str | None) -> Float64Array:
        """Return the value of each row, as `NumberParser` gives it."""
        if self._frame:
            cells = self._frame.read_columns(range(column, column + 1)).iloc[:, 0]
            if cells.dtype.kind in "fiu":
                return np.where(np.isinf(values := cells.to_numpy(float, na_value=np.nan)), TEXT, values)
            codes, labels = self.encode_column(column) or ([], [])
            return NumberParser(labels[:BLOCK_LENGTH], decimal).parse_cells("\t".join(labels))[codes]
        buffers = [CellBuffer(block.data, block.bounds[column :: self._width].copy()) for block in self._blocks]
        parser = NumberParser(buffers[0].take_cells(np.arange(len(buffers[0].bounds))).to_pylist(), decimal)
        return np.concatenate([buffer.parse_cells(parser, np.zeros(len(buffer.bounds), bool)) for buffer in buffers])

    def get_cells(self, column: int, rows: IntArray) -> list[str]:
        """Return the cleaned cells of `column` in the increasing `rows`."""
        if self._frame:
            return format_column(self._frame.read_columns(range(column, column + 1)).iloc[rows, 0])
        blocks, offsets = np.divmod(rows, BLOCK_LENGTH)
        parts = (
            self._blocks[block].take_cells(offsets[blocks == block] * self._width + column)
            for block in np.unique(blocks)
        )
        return [clean_text(cell) for part in parts for cell in part.to_pylist()]
