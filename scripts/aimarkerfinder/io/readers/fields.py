"""Columns that describe samples, as named fields of text, and the headings that reveal their roles."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.numerals import MISSING_VALUE_PATTERN, NUMBER_LIKE_PATTERN, NumberParser
from aimarkerfinder.io.readers.patterns import matches_pattern
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_number

# A text cell per sample, by heading.
Fields = dict[str, list[str]]

ID_SUFFIX = r"([ _.-]?(id|no\.?|nr\.?|num(ber)?|code|name|#))?"
SAMPLE_PATTERN = r"#?samples?[ _.]?(id|name)?"
CLASS_PATTERN = r"#?(class|label|group|condition|factor|treatment|diagnosis|status|outcome|phenotype|target)(e?s)?"
SUBJECT_PATTERN = (
    r"(host[ _.])?(subject|patient|donor|participant|individual|volunteer|proband|animal|mouse)([ _.]external)?"
    rf"{ID_SUFFIX}|u?subj[ _.]?id|pat[ _.]?id|bio(logical)?[ _.]?replicate|source name"
)
BATCH_PATTERN = rf"batch{ID_SUFFIX}"
TECHNICAL_PATTERN = (
    r"(injection|run|acquisition)?[ _.]?order|injection|replicate|fraction|plate([ _.]?id)?|idx|index|row|id|no\.?|#"
)
# The columns of a cohort table, when they come before the first feature.
LEADING_PATTERN = r"sample|class|subject|batch|covariate:.+"
PACKED_PATTERN = r"factors|characteristics_ch\d.*"
# How clinical tables mark a missing value, beyond the spellings that tables of numbers use.
UNKNOWN_PATTERN = (
    r"\[.*\]|'?--+|\?+|n\.?/?a\.?|#n/?a|unk(nown)?|undefined|unspecified|unassigned|unlabell?ed|missing(:.*)?|no data"
    r"|not[ _.](available|applicable|reported|provided|collected|evaluated|determined|specified|known|done)"
)
MAX_NUMERIC_CLASS_COUNT = 6


def add_field(fields: Fields, name: str, cells: list[str]) -> None:
    """Add a column. Packed cells such as `Diet:low | Time:2 h` give a field for each key."""
    if matches_pattern(PACKED_PATTERN, name) and all(":" in cell for cell in cells if cell):
        for row, cell in enumerate(cells):
            for key, _, value in (part.partition(":") for part in cell.split("|") if ":" in part):
                fields.setdefault(key.strip(), [""] * len(cells))[row] = value.strip()
        if matches_pattern("factors", name) and any("|" in cell for cell in cells):
            fields[name] = cells
        return
    while fields.setdefault(name, cells) != cells:
        name += " (again)"


def take_rows(fields: Fields, rows: Iterable[int]) -> Fields:
    """Return the cells of the samples at the indices `rows`."""
    rows = list(rows)
    return {name: [cells[row] for row in rows] for name, cells in fields.items()}


def is_missing(cell: str) -> bool:
    """Return whether `cell` marks a missing value. `None` is a category, as in a column of treatments."""
    if cell.casefold() == "none":
        return False
    return bool(MISSING_VALUE_PATTERN.fullmatch(cell)) or matches_pattern(UNKNOWN_PATTERN, cell)


def count_levels(cells: Iterable[str]) -> int:
    """Count the distinct values that are not missing."""
    return len({fold_case(cell) for cell in set(cells) if not is_missing(cell)})


def could_be_classes(cells: Iterable[str]) -> bool:
    """Return whether the values repeat as class names do."""
    labels = [fold_case(cell) for cell in cells if cell]
    is_numeric = all(NUMBER_LIKE_PATTERN.fullmatch(label) or is_missing(label) for label in set(labels))
    max_count = min(MAX_NUMERIC_CLASS_COUNT, len(labels) / 2) if is_numeric else len(labels) / 2
    return len(set(labels)) >= 2 and count_levels(labels) <= max(2, max_count)


def parse_numbers(cells: list[str], decimal: str | None) -> Float64Array:
    """Return a number per cell: NaN if it is missing, and infinity if it is any other text."""
    numbers = NumberParser(cells, decimal).parse_row("\0".join(cells))
    for row in np.flatnonzero(np.isinf(numbers)):
        if is_missing(cells[row]):
            numbers[row] = np.nan
    return numbers


def normalize_cells(cells: list[str], decimal: str | None, log: DecisionLog) -> list[str]:
    """Spell a variable as `StudyDesign` expects: numbers as Python does, and a missing value as an empty cell."""
    numbers = parse_numbers(cells, decimal)
    if np.isfinite(numbers).any() and not np.isinf(numbers).any():
        return ["" if np.isnan(number) else format_number(number) for number in numbers.tolist()]
    has_signs = "+" in cells
    return unify_spelling(["" if is_missing(cell) and not (has_signs and cell == "-") else cell for cell in cells], log)


def unify_spelling(labels: list[str], log: DecisionLog) -> list[str]:
    """Give labels that differ only in letter case, or as `1` and `1.0` do, their most frequent spelling."""

    def get_key(label: str) -> str:
        whole, mark, decimals = label.replace(",", ".").partition(".")
        is_padded = mark and whole.lstrip("-").isdecimal() and decimals in ("0", "00")
        return whole if is_padded else fold_case(label)

    counts = Counter(labels)
    spellings: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        if spellings.setdefault(get_key(label), label) != label:
            log.decide("reading", f"'{label}' is read as '{spellings[get_key(label)]}'")
    return [spellings[get_key(label)] for label in labels]
