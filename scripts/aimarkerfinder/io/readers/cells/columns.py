"""The body of a long table: one column of numbers, and the others dictionary-encoded, so that no text is kept."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from aimarkerfinder.io.readers.cells.bulk import Cells, encode_cells
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.rows import Frame, Row, clean_text, format_column
from aimarkerfinder.utils.arrays import Float64Array, IntArray

# A code for each row, and the cleaned label of each code.
type Encoded = tuple[IntArray, list[str]]
# The line numbers of some rows, their numbers, and a function that returns their cells in a column.
type Block = tuple[IntArray, Float64Array, Callable[[int], pa.Array]]

BLOCK_LENGTH, FIRST_TEXT_COUNT = 2**14, 5000
# A column with more labels than this many for each label of a key describes single measurements.
MAX_LABELS_PER_KEY = 2


class Columns(NamedTuple):
    """Each row's line and number. `texts` has, by row, the cells of the first numbers and of those that are `TEXT`."""

    lines: IntArray
    numbers: Float64Array
    texts: dict[int, str]
    encoded: dict[int, Encoded]


def read_columns(rows: Iterable[Row], width: int, keys: list[int], value_column: int, parser: NumberParser) -> Columns:
    """Parse `value_column`, and encode the columns `keys` and those that may be constant within a key."""
    lines, numbers, texts, start = [np.zeros(0, np.int64)], [np.zeros(0)], dict[int, str](), 0
    chunks = {column: list[pa.Array]() for column in (*keys, *range(width)) if column != value_column}
    for block_lines, values, read_cells in _iter_blocks(rows, width, value_column, parser):
        max_label_count = 0
        for column in list(chunks):
            chunks[column].append(chunk := read_cells(column).dictionary_encode(null_encoding="encode"))
            max_label_count += MAX_LABELS_PER_KEY * len(chunk.dictionary) * (column in keys)
            if len(chunk.dictionary) > max_label_count:
                del chunks[column]
        if held := np.flatnonzero((values == TEXT) | (np.arange(len(values)) < FIRST_TEXT_COUNT - start)).tolist():
            cells = read_cells(value_column)
            texts |= {start + row: clean_text(str(cells[row])) for row in held}
        lines.append(block_lines)
        numbers.append(values)
        start += len(values)
    encoded = {column: _merge_chunks(chunks.pop(column)) for column in sorted(chunks) if start}
    return Columns(np.concatenate(lines), np.concatenate(numbers), texts, encoded)


def _iter_blocks(rows: Iterable[Row], width: int, value_column: int, parser: NumberParser) -> Iterator[Block]:
    if isinstance(frame := rows, Frame):

        def read_cells(column: int) -> pa.Array:
            cells = frame.read_columns(slice(column, column + 1)).iloc[:, 0]
            return pa.table({"": cells if cells.dtype.kind in "fiu" else cells.astype("str")})[0].combine_chunks()

        cells = frame.read_columns(slice(value_column, value_column + 1)).iloc[:, 0]
        is_numeric = cells.dtype.kind in "fiu"
        values = cells.to_numpy(float, na_value=np.nan) if is_numeric else parser.parse_cells(format_column(cells))
        yield np.arange(2, 2 + frame.row_count), np.where(np.isinf(values), TEXT, values), read_cells
        return
    for batch in itertools.batched(rows, BLOCK_LENGTH, strict=False):
        block, is_word = Cells.from_rows([text for _, text in batch]), np.zeros(len(batch), bool)
        values = Cells(block.data, block.bounds[value_column::width].copy()).parse_numbers(parser, is_word)
        yield np.array([line for line, _ in batch]), values, partial(block.take_column, width=width)


def _merge_chunks(chunks: list[pa.Array]) -> Encoded:
    codes, labels = encode_cells(pa.chunked_array(chunk.dictionary for chunk in chunks))
    indices: dict[str, int] = {}
    texts = (clean_text(label or "") for label in labels.cast(pa.large_string()).to_pylist())
    recoded = np.array([indices.setdefault(text, len(indices)) for text in texts], np.int32)[codes]
    starts = itertools.accumulate((len(chunk.dictionary) for chunk in chunks), initial=0)
    parts = (recoded[start + np.from_dlpack(chunk.indices)] for start, chunk in zip(starts, chunks, strict=False))
    return np.concatenate(list(parts)), list(indices)
