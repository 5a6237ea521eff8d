"""The body of a wide table: a rectangle of numbers, and the text of the cells that need it."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.io.readers.cells.limits import check_limits
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser, is_integer_valued
from aimarkerfinder.io.readers.cells.worksheet import Frame, Row, clean_text, format_cell, format_column
from aimarkerfinder.io.readers.headings import NUMBER_LIKE_PATTERN
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

# A block's temporary arrays fit into the processor's cache.
CELLS_PER_BLOCK = 2**16
# So many cells are parsed without Arrow in less time than its import takes.
MIN_BULK_CELL_COUNT = 2**19
CELLS_PER_FRAME_BLOCK = 2**23
# The rows and the cells from which the decimal mark is inferred.
MIN_PREVIEW_ROW_COUNT, MAX_PREVIEW_CELL_COUNT = 8, 2**13


@dataclass(frozen=True)
class CellTexts:
    """The text of some cells, in `blocks` of `block_length` rows.

    A block is the position of each column whose text is held, and the cells of those columns by row. The first blocks
    of a text file hold all columns.
    """

    blocks: list[tuple[dict[int, int], list[str]]]
    block_length: int

    def get_cell(self, row: int, column: int) -> str:
        """Return the cleaned cell, or an empty string if it is a number whose text is not held."""
        block, offset = divmod(row, self.block_length)
        positions, cells = self.blocks[block]
        return clean_text(cells[offset * len(positions) + positions[column]]) if column in positions else ""


@dataclass(frozen=True)
class Grid:
    """A table's body, with the line number of each row.

    `values`, of shape (n_rows, n_columns), is NaN for a missing value and `TEXT` for text.
    """

    lines: list[int]
    values: Float64Array
    texts: CellTexts

    def get_row(self, row: int, columns: Iterable[int]) -> list[str]:
        """Return the cleaned cells of `row` in `columns`."""
        return [self.texts.get_cell(row, column) or format_value(self.values[row, column]) for column in columns]

    def get_column(self, column: int) -> list[str]:
        """Return the cleaned cells of `column`."""
        cells: list[str] = []
        for positions, texts in self.texts.blocks:
            if column in positions:
                cells += map(clean_text, texts[positions[column] :: len(positions)])
            else:
                cells += map(format_value, self.values[len(cells) : len(cells) + self.texts.block_length, column])
        return cells

    @cached_property
    def first_column(self) -> list[str]:
        """The cleaned cells of the first column."""
        return self.get_column(0)

    def count_cells(self, rows: BoolArray) -> tuple[IntArray, IntArray]:
        """Return, for each column, the counts of numbers and of text cells in the selected `rows`."""
        numbers, texts = self._column_counts
        others = self.values[~rows]
        return numbers - np.isfinite(others).sum(axis=0), texts - (others == TEXT).sum(axis=0)

    @cached_property
    def is_text_row(self) -> BoolArray:
        """The rows that hold text in the columns where the other rows hold numbers, such as a row of classes."""
        number_counts, text_counts = self._column_counts
        is_numeric = number_counts >= np.maximum(1, text_counts / 2)
        is_numeric[0] = False
        is_text_row = np.zeros(len(self.lines), bool)
        columns = np.flatnonzero(is_numeric & (text_counts > 0))
        for row in range(len(self.lines)) if 2 * len(columns) > is_numeric.sum() else ():
            text_columns = columns[self.values[row, columns] == TEXT].tolist()
            if 2 * len(text_columns) > is_numeric.sum() and is_integer_valued(self.values[row, is_numeric]):
                # A row with a fraction, or with a number in an unknown notation, is data whose text must be reported.
                is_text_row[row] = not any(map(NUMBER_LIKE_PATTERN.fullmatch, self.get_row(row, text_columns)))
        return is_text_row

    @cached_property
    def _column_counts(self) -> tuple[IntArray, IntArray]:
        numbers, texts = np.zeros((2, self.values.shape[1]), np.int64)
        for start in range(0, len(self.values), step := min(255, 1 + CELLS_PER_BLOCK // self.values.shape[1])):
            block = self.values[start : start + step]
            numbers += np.isfinite(block).view(np.uint8).sum(axis=0, dtype=np.uint8)
            texts += (block == TEXT).view(np.uint8).sum(axis=0, dtype=np.uint8)
        return numbers, texts


def format_value(value: float) -> str:
    """Return the shortest text of a parsed number; empty for NaN."""
    return "" if np.isnan(value) else format_cell(float(str(value)))


def parse_rows(rows: Iterable[Row], width: int, text_columns: Collection[int], decimal: str | None) -> Grid:
    """Parse `rows` of `width` cells. The text of `text_columns` is held even where it is a number, such as `007`."""
    block_length = 1 + CELLS_PER_BLOCK // width
    values, lines, blocks = np.empty((0, width)), list[int](), list[tuple[dict[int, int], list[str]]]()
    is_held = np.isin(np.arange(width), list(text_columns))
    columns: Sequence[int]
    rows = iter(rows)
    first_rows = list(itertools.islice(rows, max(block_length, MIN_PREVIEW_ROW_COUNT)))
    first_cells = (cell for _, text in first_rows for cell in text.split("\t", CELLS_PER_BLOCK)[:CELLS_PER_BLOCK])
    marked_cells = (cell for cell in first_cells if "." in cell or "," in cell)
    parser = NumberParser(itertools.islice(marked_cells, MAX_PREVIEW_CELL_COUNT), decimal)
    for batch in itertools.batched(itertools.chain(first_rows, rows), block_length, strict=False):
        numbers, texts = zip(*batch, strict=True)
        if not lines or (len(lines) + len(batch)) * width <= MIN_BULK_CELL_COUNT:
            columns, cells = range(width), (text := "\t".join(texts)).split("\t")
            block = parser.parse_cells(text).reshape(-1, width)
            # A row of classes is text in all columns, and makes none of them a column of words.
            is_text = block == TEXT
            is_held |= is_text[2 * is_text.sum(axis=1) <= width].any(axis=0)
        else:
            from aimarkerfinder.io.readers.cells.bulk import CellBuffer

            buffer, is_word = CellBuffer.from_rows(texts), np.tile(block[-1] == TEXT, len(batch))
            block = buffer.parse_cells(parser, is_word, is_integer_valued(block[-1])).reshape(-1, width)
            # A column of words stays held, since a later block may have only `ND` or `None` in it.
            is_held |= (block == TEXT).any(axis=0)
            columns = np.flatnonzero(is_held).tolist()
            indices = width * np.arange(len(batch))[:, None] + np.flatnonzero(is_held)
            cells = buffer.take_cells(indices.ravel()).to_pylist()
        blocks.append(({column: position for position, column in enumerate(columns)}, cells))
        lines += numbers
        check_limits(rows=len(lines), cells=len(lines) * width)
        values = values.astype(choose_dtype(len(lines) * width), copy=False)
        # This remaps the pages of a large array instead of copying them.
        values.resize((len(lines), width), refcheck=False)
        with np.errstate(over="ignore"):
            values[-len(batch) :] = block
    return Grid(lines, values, CellTexts(blocks, block_length))


def parse_frame(frame: Frame, text_columns: Collection[int], decimal: str | None) -> Grid:
    """Copy the numeric columns of `frame`, and parse the others. The text of those and of `text_columns` is held."""
    width, step = len(frame.header), 1 + CELLS_PER_FRAME_BLOCK // max(1, frame.row_count)
    values = np.empty((frame.row_count, width), choose_dtype(frame.row_count * width), order="F")
    texts: dict[int, Sequence[str]] = {}
    for start in range(0, width, step):
        table = frame.read_columns(range(start, min(width, start + step)))
        is_numeric = np.array([dtype.kind in "fiu" for dtype in table.dtypes])
        numbers = table.iloc[:, is_numeric].to_numpy(values.dtype, na_value=np.nan)
        values[:, start + np.flatnonzero(is_numeric)] = np.where(np.isinf(numbers), TEXT, numbers)
        for column, has_numbers in enumerate(is_numeric.tolist(), start):
            if column in text_columns or not has_numbers:
                cells = texts[column] = format_column(table.iloc[:, column - start])
                if not has_numbers and cells:
                    values[:, column] = NumberParser(cells, decimal).parse_cells("\t".join(cells))
    positions = {column: position for position, column in enumerate(texts)}
    block = positions, list(itertools.chain.from_iterable(zip(*texts.values(), strict=True)))
    return Grid(list(range(2, frame.row_count + 2)), values, CellTexts([block], max(1, frame.row_count)))
