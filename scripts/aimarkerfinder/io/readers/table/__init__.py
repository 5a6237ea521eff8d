"""From cells and a format to a `Matrix`: the header, the orientation, and wide and long tables."""

from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.table.header import TextTable, read_text_table
from aimarkerfinder.io.readers.table.matrix import Matrix, add_field, describe_column, take_block, take_rows
from aimarkerfinder.io.readers.table.reader import harmonize_matrices, read_matrix

__all__ = [
    "Fields",
    "Matrix",
    "TextTable",
    "add_field",
    "describe_column",
    "harmonize_matrices",
    "read_matrix",
    "read_text_table",
    "take_block",
    "take_rows",
]
