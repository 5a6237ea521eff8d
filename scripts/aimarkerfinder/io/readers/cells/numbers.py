"""Parse cells as numbers, with either decimal mark, thousands separators and the usual words for a missing value."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.io.readers.headings import NO_RESULT_PATTERN
from aimarkerfinder.utils.arrays import Float64Array

# The value of a cell that is neither a finite number nor missing.
TEXT = np.inf
# A number with a decimal point. 1.234 doesn't match, since its point could separate thousands.
DECIMAL_PATTERN = re.compile(r"[-+−]?((0?|\d{4,})\.\d+|\d+\.(\d{1,2}|\d{4,})|\d+\.\d+e[-+]?\d+)", re.IGNORECASE)
GROUPED_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d+)?")
ONE_COMMA_PATTERN = re.compile(r"[-+]?\d+,\d{3}")
AMBIGUOUS_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
SMALL_INTEGER_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}")
SWAP_COMMA_AND_POINT = str.maketrans(",.", ".,")
# With trailing zeros trimmed, a tenth of true decimals have fewer than three digits, and a thousandth have none.
# These counts of three-digit cells or of integers, without a cell between the two kinds, are therefore no chance.
MIN_AMBIGUOUS_COUNT, MIN_SMALL_INTEGER_COUNT = 50, 3


class NumberParser:
    """Parses cells: NaN for a missing value, and `TEXT` for any other cell that is not a finite number.

    Parameters
    ----------
    first_cells
        Cells from which the decimal mark is inferred.
    mark
        `point` or `comma`, if the user named the decimal mark.
    """

    def __init__(self, first_cells: Iterable[str], mark: str | None = None) -> None:
        cells = [cell.strip() for cell in first_cells]
        swapped = [cell.translate(SWAP_COMMA_AND_POINT) for cell in cells if "," in cell or cell.count(".") > 1]
        comma_count = sum(map(_implies_decimal_point, swapped))
        point_count = sum(map(_implies_decimal_point, cells)) if swapped or mark else 0
        # The user may have named the mark for another file, so it yields to cells that all show the other one.
        if mark and (comma_count > 0) != (point_count > 0) and (comma_count > 0) != (mark == "comma"):
            mark = None
        self.has_decimal_comma = mark == "comma" if mark else comma_count > point_count
        # 1,234 is read as 1234 only if the user named the mark, or another cell has an unambiguous separator.
        normalized = swapped if self.has_decimal_comma else cells
        self.has_separators = bool(mark) or any("," in cell and _is_unambiguously_grouped(cell) for cell in normalized)
        self._missing_words: dict[str, str] = {}

    def parse_cells(self, text: str) -> Float64Array:
        """Return a value for each of the tab-separated cells of `text`."""
        # float() would accept 1_000, and reject the typographic minus sign.
        text = text.replace("_", "?_").replace("\N{MINUS SIGN}", "-")
        cells = (text.translate(SWAP_COMMA_AND_POINT) if self.has_decimal_comma else text).split("\t")
        # An exception for each missing value would be slow, so the words seen before are looked up.
        remaining = map(self._missing_words.get, cells, cells)
        numbers: list[float] = []
        while len(numbers) < len(cells):
            try:
                numbers.extend(map(float, remaining))
            except ValueError:
                numbers.append(self._parse_word(cells[len(numbers)]))
        values = np.fromiter(numbers, float, len(numbers))
        values[np.isinf(values)] = TEXT
        return values

    def _parse_word(self, cell: str) -> float:
        word = cell.strip()
        if not word[-1:].isdigit():
            if not NO_RESULT_PATTERN.fullmatch(word.replace(",", ".").replace("?_", "_")):
                return TEXT
            self._missing_words[cell] = "nan"
            return np.nan
        if word[0].isalpha():
            return TEXT
        if _is_unambiguously_grouped(word) or (self.has_separators and ONE_COMMA_PATTERN.fullmatch(word)):
            return float(re.sub(r"[,'’\s]", "", word))
        return TEXT


def parse_numbers(
    cells: Sequence[str],
    decimal: str | None = None,
    *,
    log: DecisionLog | None = None,
    label: str = "",
    delimiter: str = "",
) -> Float64Array:
    """Parse a column of cleaned `cells`. With a `log`, an ambiguous mark is a question about the column `label`."""
    if log is not None and not decimal and ask_decimal_mark([cells], delimiter, label, log):
        decimal = "point"
    return NumberParser(cells, decimal).parse_cells("\t".join(cells))[: len(cells)]


def ask_decimal_mark(columns: Sequence[Sequence[str]], delimiter: str, label: str, log: DecisionLog) -> bool:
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
    log.ask(
        "decimal mark",
        f"In {label}, is '{cell}', beside '{integers[0]}', the number {cell.replace(',', '.')} or "
        f"{re.sub('[.,]', '', cell)}? Set {mark_option('decimal')} to '{mark}' for the first, or to '{other}' for the "
        "second.",
        "decimal",
    )
    return True


def is_integer_valued(values: Float64Array) -> bool:
    """Return whether each element of `values`, of any shape, is an integer, `TEXT` or NaN."""
    return bool((np.isnan(values) | (values == values.round())).all())


def _is_unambiguously_grouped(word: str) -> bool:
    return bool(GROUPED_PATTERN.fullmatch(word) and not ONE_COMMA_PATTERN.fullmatch(word))


def _implies_decimal_point(word: str) -> bool:
    is_grouped = ("." in word or word.count(",") > 1) and _is_unambiguously_grouped(word)
    return is_grouped or bool(DECIMAL_PATTERN.fullmatch(word))
