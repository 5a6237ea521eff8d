"""Parse cells as numbers, with either decimal mark, thousands separators and the usual words for a missing value."""

import re
from collections.abc import Iterable, Sequence
from math import isfinite

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.io.readers.headings import NO_RESULT_PATTERN
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_number

# The value of a cell that is neither a finite number nor missing.
TEXT = np.inf
# A number that shows its decimal point. 1.234 doesn't, since its point could separate thousands.
DECIMAL_PATTERN = re.compile(
    r"[-+−]?((0?|\d{4,})\.\d+|\d+\.(\d{1,2}|\d{4,})|\d+\.\d+[eE][-+]?\d+"
    r"|[1-9]\d{0,2}(([,'’\s]\d{3})+\.\d+|(,\d{3}){2,}))"
)
GROUPED_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d+)?")
AMBIGUOUS_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
SMALL_INTEGER_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}")
SWAP_COMMA_AND_POINT = str.maketrans(",.", ".,")
# With trailing zeros trimmed, a tenth of true decimals have fewer than three digits, and a thousandth have none.
# These counts of three-digit cells or of integers, without a cell between the two kinds, are therefore no chance.
MIN_AMBIGUOUS_COUNT, MIN_SMALL_INTEGER_COUNT = 50, 3


class NumberParser:
    """Parses cells with the user's decimal `mark`, `point` or `comma`, or with the one that `first_cells` show."""

    def __init__(self, first_cells: Iterable[str], mark: str | None = None) -> None:
        cells = [cell.strip() for cell in first_cells]
        swapped = [cell.translate(SWAP_COMMA_AND_POINT) for cell in cells if "," in cell or cell.count(".") > 1]
        points, commas = (list(filter(DECIMAL_PATTERN.fullmatch, texts)) for texts in (cells, swapped))
        # The user may have named the mark for another file, so it yields to cells that all show the other one.
        if bool(commas) != bool(points) and bool(commas) != (mark == "comma"):
            mark = None
        self.has_decimal_comma = mark == "comma" if mark else len(commas) > len(points)
        # 1,234 is read as 1234 only if the user named the mark, or another cell has an unambiguous separator.
        self._has_separators = bool(mark) or any("," in cell for cell in (commas if self.has_decimal_comma else points))
        self._missing_words: dict[str, str] = {}

    def parse_cells(self, texts: Iterable[str]) -> Float64Array:
        """Return a value for each cell of the tab-separated `texts`: a finite number, NaN if missing, or `TEXT`."""
        # float() would accept 1_000, and reject the typographic minus sign.
        text = "\t".join(["", *texts]).replace("_", "?_").replace("\N{MINUS SIGN}", "-")
        cells = (text.translate(SWAP_COMMA_AND_POINT) if self.has_decimal_comma else text).split("\t")[1:]
        # An exception for each missing value would be slow, so the words seen before are looked up.
        remaining = map(self._missing_words.get, cells, cells)
        numbers: list[float] = []
        while len(numbers) < len(cells):
            try:
                numbers.extend(map(float, remaining))
            except ValueError:
                numbers.append(self._parse_word(cells[len(numbers)]))
        return np.where(np.isinf(values := np.fromiter(numbers, float, len(numbers))), TEXT, values)

    def _parse_word(self, cell: str) -> float:
        word = cell.strip()
        if not word[-1:].isdigit() and NO_RESULT_PATTERN.fullmatch(word.replace(",", ".").replace("?_", "_")):
            self._missing_words[cell] = "nan"
            return np.nan
        if GROUPED_PATTERN.fullmatch(word) and (self._has_separators or not AMBIGUOUS_PATTERN.fullmatch(word)):
            return float(re.sub(r"[,'’\s]", "", word))
        return TEXT


def parse_numbers(cells: Sequence[str], mark: str | None = None) -> Float64Array:
    """Return `NumberParser`'s values for one column of cleaned `cells`."""
    return NumberParser(cells, mark).parse_cells(cells)


def format_numbers(numbers: Float64Array) -> list[str]:
    """Return each of `numbers` in Python's spelling; an empty string unless it is finite."""
    return [format_number(number) if isfinite(number) else "" for number in numbers.tolist()]


def ask_decimal_mark(columns: Iterable[Sequence[str]], delimiter: str, label: str, log: DecisionLog) -> bool:
    """Ask for the decimal mark if all numbers in `columns` are like `40.053` or `523`. Return whether it asked."""
    ambiguous, integers, mixed_count = list[str](), list[str](), 0
    for cells in columns:
        numbers = [cell for cell in cells if cell != "0" and not NO_RESULT_PATTERN.fullmatch(cell)]
        own_integers = list(filter(SMALL_INTEGER_PATTERN.fullmatch, numbers))
        own_ambiguous = list(filter(AMBIGUOUS_PATTERN.fullmatch, numbers))
        if len(own_integers) + len(own_ambiguous) < len(numbers):
            return False
        ambiguous, integers = ambiguous + own_ambiguous, integers + own_integers
        mixed_count += len(own_integers) if own_ambiguous else 0
    is_no_chance = mixed_count >= MIN_SMALL_INTEGER_COUNT or len(ambiguous) >= MIN_AMBIGUOUS_COUNT
    is_no_chance |= any(cell.endswith("0") or "," in cell for cell in ambiguous)
    # Semicolons imply a locale with this separator. Elsewhere the integers may be a column of their own, such as age.
    if not (ambiguous and integers and (delimiter == ";" or (mixed_count and is_no_chance))):
        return False
    cell, (mark, other) = ambiguous[0], ("point", "comma")[:: 1 if "." in ambiguous[0] else -1]
    question = f"is '{cell}', beside '{integers[0]}', the number {cell.replace(',', '.')} or {cell[:-4] + cell[-3:]}?"
    answers = f"Set {mark_option('decimal')} to '{mark}' for the first, or to '{other}' for the second."
    log.ask("decimal mark", f"In {label}, {question} {answers}", "decimal")
    return True


def is_integer_valued(values: Float64Array) -> bool:
    """Return whether each element of `values`, of any shape, is an integer, `TEXT` or NaN."""
    return bool((np.isnan(values) | (values == values.round())).all())
