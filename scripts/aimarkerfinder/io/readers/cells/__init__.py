"""From bytes to cells: text files, workbooks and typed columns, within the size limits."""

from aimarkerfinder.io.readers.cells.files import find_worksheet, read_worksheets
from aimarkerfinder.io.readers.cells.limits import MAX_NAME_LENGTH, check_limits, check_name_length
from aimarkerfinder.io.readers.cells.numbers import TEXT, parse_numbers
from aimarkerfinder.io.readers.cells.text import open_content, read_lines
from aimarkerfinder.io.readers.cells.worksheet import TableSource, Worksheet, clean_text

__all__ = [
    "MAX_NAME_LENGTH",
    "TEXT",
    "TableSource",
    "Worksheet",
    "check_limits",
    "check_name_length",
    "clean_text",
    "find_worksheet",
    "open_content",
    "parse_numbers",
    "read_lines",
    "read_worksheets",
]
