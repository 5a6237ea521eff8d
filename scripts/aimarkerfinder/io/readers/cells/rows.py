"""The rows or the typed columns of a file, before its header is found."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aimarkerfinder.io.readers.cells.limits import check_limits

if TYPE_CHECKING:
    from anndata import AnnData
    from pandas import DataFrame, Series

type TableSource = Path | DataFrame | AnnData
# A line number, and the cells joined by tabs. A string object per cell would take eight times the memory.
type Row = tuple[int, str]


@dataclass(frozen=True)
class Frame:
    """A table whose columns have types. `read_columns` maps a slice of column indices to those columns."""

    header: list[str]
    row_count: int
    read_columns: "Callable[[slice], DataFrame]"

    def __iter__(self) -> Iterator[Row]:
        """Yield the header and the rows as text."""
        yield 1, "\t".join(self.header)
        check_limits(cells_in_a_worksheet=self.row_count * len(self.header))
        yield from self.format_rows(len(self.header), self.row_count)

    def format_rows(self, column_count: int, row_count: int) -> Iterator[Row]:
        """Yield the cells in the first `column_count` columns of the first `row_count` rows."""
        cells = [format_column(column) for _, column in self.read_columns(slice(column_count)).head(row_count).items()]
        return enumerate(map("\t".join, zip(*cells, strict=True)), 2)


@dataclass(frozen=True)
class Worksheet:
    """The non-blank `rows` of a table, and the `delimiter` of a text file, whose rows can be iterated only once."""

    rows: Iterable[Row]
    delimiter: str = ""


def clean_text(cell: str) -> str:
    """Normalize `cell` to NFC, and collapse each run of whitespace to one space."""
    return cell if cell.isascii() and cell.isalnum() else unicodedata.normalize("NFC", " ".join(cell.split()))


def split_row(row: Row, max_count: int = -1) -> list[str]:
    """Return the cleaned cells of `row`; at most `max_count` of them if that is not negative."""
    cells = row[1].split("\t", max_count)
    return list(map(clean_text, cells if max_count < 0 else cells[:max_count]))


def format_cell(value: object) -> str:
    """Return a typed cell as a text file would have it."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value).replace("\t", " ")


def format_column(column: "Series[Any]") -> list[str]:
    """Return the cleaned text of each cell, which is empty for a missing value."""
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if is_null else clean_text(format_cell(value)) for value, is_null in pairs]
