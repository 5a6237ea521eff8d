"""Tab-separated output."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Spreadsheets evaluate a cell that starts with one of these characters, unless it is a plain number.
FORMULA_PATTERN = re.compile(r"\s*(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@].", re.DOTALL)


def format_tsv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Format a table exactly: text is unchanged, numbers keep full precision, and NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(header)
    writer.writerows(["" if cell != cell else cell for cell in row] for row in rows)
    return text.getvalue()


def format_result_tsv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Format a table that people open in a spreadsheet: text that it would evaluate gets a leading apostrophe."""
    return format_tsv([str(escape_cell(heading)) for heading in header], (map(escape_cell, row) for row in rows))


def escape_cell(cell: object) -> object:
    """Prefix an apostrophe if a spreadsheet would evaluate `cell`."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA_PATTERN.match(cell) else cell
