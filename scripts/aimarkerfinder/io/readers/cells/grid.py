"""The body of a wide table: a rectangle of numbers, and the text of the cells that need it."""

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.io.readers.cells.limits import check_limits
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser, is_integer_valued, parse_numbers
from aimarkerfinder.io.readers.cells.rows import Frame, Row, clean_text, format_cell, format_column
from aimarkerfinder.io.readers.headings import is_number
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, split_columns, split_rows

# A block's temporary arrays fit into the processor's cache.
CELLS_PER_BLOCK, CELLS_PER_FRAME_BLOCK = 2**16, 2**23
# So many cells are parsed without Arrow in less time than its import takes.
MIN_BULK_CELL_COUNT = 2**19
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
    """A table's body, with each row's line number. `values` (row_count, column_count) are as `NumberParser` gives."""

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

    def count_cells(self, skipped_rows: Iterable[int]) -> IntArray:
        """Return the counts of numbers and of text cells outside `skipped_rows`, in the shape (2, column_count)."""
        return self._counts - _count_cells(self.values[list(skipped_rows)])

    @cached_property
    def text_rows(self) -> list[int]:
        """The rows that hold text in the columns where the other rows hold numbers, such as a row of classes."""
        is_numeric = self._counts[0] >= np.maximum(1, self._counts[1] / 2)
        is_numeric[0], rows = False, []
        columns = np.flatnonzero(is_numeric & (self._counts[1] > 0))
        for row in range(len(self.lines)) if 2 * len(columns) > is_numeric.sum() else ():
            text_columns = columns[self.values[row, columns] == TEXT].tolist()
            # A row with a fraction, or with a number in an unknown notation, is data whose text must be reported.
            is_text = 2 * len(text_columns) > is_numeric.sum() and is_integer_valued(self.values[row, is_numeric])
            if is_text and not any(map(is_number, self.get_row(row, text_columns))):
                rows.append(row)
        return rows

    @cached_property
    def _counts(self) -> IntArray:
        blocks = (self.values[rows] for rows in split_rows(*self.values.shape))
        return sum(map(_count_cells, blocks), np.zeros((2, self.values.shape[1]), np.int64))


def format_value(value: float) -> str:
    """Return the shortest text of a parsed number; empty for NaN."""
    return "" if np.isnan(value) else format_cell(float(str(value)))


def parse_rows(rows: Iterable[Row], width: int, text_columns: Collection[int], decimal: str | None) -> Grid:
    """Parse `rows` of `width` cells. The text of `text_columns` is held even where it is a number, such as `007`."""
    rows, block_length = iter(rows), 1 + CELLS_PER_BLOCK // width
    values, lines, blocks = np.empty((0, width)), list[int](), list[tuple[dict[int, int], list[str]]]()
    is_held: BoolArray = np.isin(np.arange(width), list(text_columns))
    first_rows = list(itertools.islice(rows, max(block_length, MIN_PREVIEW_ROW_COUNT)))
    first_cells = (cell for _, text in first_rows for cell in text.split("\t", CELLS_PER_BLOCK)[:CELLS_PER_BLOCK])
    marked_cells = (cell for cell in first_cells if "." in cell or "," in cell)
    parser = NumberParser(itertools.islice(marked_cells, MAX_PREVIEW_CELL_COUNT), decimal)
    for batch in itertools.batched(itertools.chain(first_rows, rows), block_length, strict=False):
        numbers, texts = zip(*batch, strict=True)
        if is_small := not lines or (len(lines) + len(batch)) * width <= MIN_BULK_CELL_COUNT:
            block = parser.parse_cells(texts).reshape(-1, width)
        else:
            from aimarkerfinder.io.readers.cells.bulk import Cells

            buffer, is_word = Cells.from_rows(texts), np.tile(block[-1] == TEXT, len(batch))
            block = buffer.parse_numbers(parser, is_word, is_integer_valued(block[-1])).reshape(-1, width)
        # A column of words stays held, as a later block may have only `None` in it. A row of classes makes none.
        text_rows, text_cells = np.divmod(np.flatnonzero(block == TEXT), width)
        is_held[text_cells[2 * np.bincount(text_rows)[text_rows] <= width]] = True
        columns = np.flatnonzero(is_small | is_held | np.bincount(text_cells, minlength=width))
        indices = (width * np.arange(len(batch))[:, None] + columns).ravel()
        cells = "\t".join(texts).split("\t") if is_small else buffer.take_strings(indices).to_pylist()
        blocks.append((dict(zip(columns.tolist(), itertools.count())), cells))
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
    shape, texts = (frame.row_count, len(frame.header)), dict[int, list[str]]()
    values = np.empty(shape, choose_dtype(shape[0] * shape[1]), order="F")
    for part in split_columns(*shape, CELLS_PER_FRAME_BLOCK):
        table = frame.read_columns(part)
        is_numeric = np.array([dtype.kind in "fiu" for dtype in table.dtypes])
        numbers = table.iloc[:, is_numeric].to_numpy(values.dtype, na_value=np.nan)
        values[:, part.start + np.flatnonzero(is_numeric)] = np.where(np.isinf(numbers), TEXT, numbers)
        for column, has_numbers in enumerate(is_numeric.tolist(), part.start):
            if column in text_columns or not has_numbers:
                texts[column] = format_column(table.iloc[:, column - part.start])
            if not has_numbers:
                values[:, column] = parse_numbers(texts[column], decimal)
    cells = list(itertools.chain.from_iterable(zip(*texts.values(), strict=True)))
    blocks = [(dict(zip(texts, itertools.count())), cells)]
    return Grid(list(range(2, frame.row_count + 2)), values, CellTexts(blocks, max(1, frame.row_count)))


def _count_cells(values: Float64Array) -> IntArray:
    flags = np.stack([np.isfinite(values), values == TEXT]).view(np.uint8)
    return flags.sum(axis=1, dtype=np.min_scalar_type(len(values)))
