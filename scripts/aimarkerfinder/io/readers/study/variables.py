"""Read a column that describes the samples as labels or as numbers, with one meaning of each cell in every column."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, filterfalse, islice

import numpy as np

from aimarkerfinder.data.design import COVARIATE_PREFIX, parse_numeric_cells
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser, ask_decimal_mark, format_numbers, parse_numbers
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.headings import BELOW_LIMIT_PATTERN, is_missing, is_number, match_pattern
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names, format_number
from aimarkerfinder.utils.names import split_names

# Among `missing_values`: no further number is a code.
NO_MISSING_CODE = "none"
# The code for a missing value in PLINK and SPSS files. It is certain in a column without another negative number.
NEGATIVE_CODE_PATTERN = r"-9+([.,]0+)?"
POSSIBLE_CODE_PATTERN = r"-(1|9+|8{2,}|7{2,})|9{2,}|8{3,}"
# A possible code is suspected if it is this many standard deviations beyond so many other values.
MIN_CODE_DISTANCE, MIN_OTHER_COUNT = 3, 8
WILD_TYPE_PATTERN = r"wt|wild[ _.-]?type|het.*|\+/[+-]"
BOUND_PATTERN = re.compile(r"(?:([<≤])|([>≥]))?=? ?(.*)", re.DOTALL)
FRACTION_PATTERN = re.compile(r"-?\d+\.\d*[1-9]")
UNIT_PATTERN = re.compile(r"(?<=\d) ?[^\W\d]\S*$")
MAX_NUMERIC_CLASS_COUNT = 6
INSPECTED_VALUE_COUNT = 200


def read_labels(source: Source, heading: str, rows: IntArray | None = None, kept: Collection[str] = ()) -> list[str]:
    """Return a field's cells at `rows`, in one spelling per label. A missing cell is empty, and so is the row -1.

    A value in `kept` is never missing.
    """
    if heading in source.conflicts:
        raise InputError(source.conflicts[heading])
    declared = set(map(_get_label_key, split_names(source.options.missing_values)))
    counts = Counter(cells := source.fields[heading])
    # Skipping the fractions makes a column of measurements fast.
    words = {*filterfalse(FRACTION_PATTERN.fullmatch, counts), *(counts.keys() & declared)}
    missing = set(filter(is_missing, words))
    if "+" in counts:
        missing -= {"-", "–"}
    if len(counts) - len(missing) < 2 or any(match_pattern(WILD_TYPE_PATTERN, cell) for cell in words):
        missing -= {"null", "Null"}
    negatives = [cell for cell in counts if cell.startswith("-") and cell not in missing]
    is_measured = NO_MISSING_CODE in declared and "-9" in map(_get_label_key, negatives)
    if negatives and not is_measured and all(match_pattern(NEGATIVE_CODE_PATTERN, cell) for cell in negatives):
        missing.update(negatives)
        evidence = "no other value is negative"
        source.log.decide("missing values", f"{format_names(negatives)} in '{heading}'", evidence, "missing_values")
    missing_keys = set(map(_get_label_key, missing)) | (declared - {NO_MISSING_CODE})
    by_key = dict.fromkeys(missing_keys.difference(map(_get_label_key, kept)), "")
    # Of the spellings of one label, the most frequent is taken.
    ordered = sorted(words, key=lambda cell: (-counts[cell], cell))
    spellings = {cell: by_key.setdefault(_get_label_key(cell), cell) for cell in ordered}
    labels = [*map(spellings.get, cells, cells), ""]
    return labels[:-1] if rows is None else [labels[row] for row in rows.tolist()]


def read_numbers(
    source: Source, heading: str, cells: list[str], rows: IntArray, topic: str = "outcome"
) -> Float64Array:
    """Return a number or NaN for each of `cells`, the labels of the field `heading` at `rows`.

    A value below a limit is half of that limit, or of the lowest number; a value above one is the limit. That is a
    decision on `topic`.
    """
    bounds = [("", "", cell) if cell[:1].isdigit() else BOUND_PATTERN.findall(cell)[0] for cell in cells]
    texts, log, join = [text for *_, text in bounds], source.log, source.join
    # The sheet's other columns of numbers may show a decimal comma.
    heads = filter(is_continuous, (other[:INSPECTED_VALUE_COUNT] for other in (join.fields.values() if join else ())))
    mark = source.options.decimal or ("comma" if NumberParser(chain.from_iterable(heads)).has_decimal_comma else None)
    if not mark and ask_decimal_mark([texts], join.sheet.delimiter if join else "", f"column '{heading}'", log):
        mark = "point"
    numbers = parse_numbers(texts, mark)
    is_below, is_above = np.array([bound[:2] for bound in bounds], dtype=bool).reshape(-1, 2).T
    for row in np.flatnonzero(~np.isfinite(numbers)):
        is_below[row] |= bool(match_pattern(BELOW_LIMIT_PATTERN, cells[row]))
    if (is_text := (numbers == TEXT) & ~is_below & ~is_above).any():
        index = int(is_text.argmax())
        raise InputError(
            f"sample '{source.sample_ids[rows[index]]}' has '{cells[index]}' in column '{heading}', which is not a "
            f"number ({is_text.sum()} such cell(s) in all). Write numbers; name the decimal mark "
            f"({mark_option('decimal')}); or list the codes for a missing value ({mark_option('missing_values')})."
        )
    if not (measured := numbers[np.isfinite(numbers)]).size:
        return np.full(len(cells), np.nan)
    _ask_about_codes(source, heading, measured)
    limits = np.where(np.isfinite(numbers), numbers, np.where(is_below, measured.min(), measured.max()))
    for is_bound, reading in ((is_below, "below a limit, read as half"), (is_above, "above a limit, read as it")):
        if is_bound.any():
            evidence = f"written as {format_names(dict.fromkeys(np.array(cells)[is_bound]), 3)}"
            log.decide(topic, f"{is_bound.sum()} values of '{heading}' {reading}", evidence, "missing_values")
    return np.where(is_below, np.minimum(limits, limits / 2), np.where(is_above, limits, numbers))


def read_continuous_outcome(source: Source, heading: str, rows: IntArray) -> Float64Array:
    """Return the numbers of the samples at `rows`. `ND` stands for "not detected" as well as for "not determined"."""
    cells = set(source.fields[heading]) - set(split_names(source.options.missing_values))
    if (words := sorted(cell for cell in cells if match_pattern(r"n\.? ?d\.?", cell))) and _may_have_codes(source):
        source.log.ask(
            "missing values",
            f"Does '{words[0]}' in column '{heading}' mean not determined, or not detected? If the value is unknown, "
            f"add '{words[0]}' to {mark_option('missing_values')}; if it is below the limit, add '{NO_MISSING_CODE}'.",
            "missing_values",
        )
    labels = read_labels(source, heading, rows, words)
    return read_numbers(source, heading, ["<LOD" if label in words else label for label in labels], rows)


def read_sample_column(source: Source, heading: str, rows: IntArray) -> list[str]:
    """Return a field's cells at `rows` as `StudyDesign` expects them: numbers in Python's spelling, or else labels."""
    labels = read_labels(source, heading, rows)
    distinct = list(dict.fromkeys(labels))
    # An identifier keeps its leading zeros.
    others = [cell for cell in filterfalse(FRACTION_PATTERN.fullmatch, distinct) if not cell.isdecimal()]
    numbers = parse_numbers([*others, *distinct[:INSPECTED_VALUE_COUNT]], source.options.decimal)
    if (numbers == TEXT).any() or np.isnan(numbers).all():
        return labels
    spellings = dict(zip(others, format_numbers(numbers), strict=False))
    return list(map(spellings.get, labels, labels))


def read_covariates(source: Source, headings: Sequence[str], rows: IntArray) -> Fields:
    """Return the covariates of the samples at `rows`, by name, and report their missing values."""
    covariates = {}
    for heading in headings:
        name = heading[len(COVARIATE_PREFIX) :] if heading.lower().startswith(COVARIATE_PREFIX) else heading
        labels = read_labels(source, heading, rows)
        # Numbers with a unit are refused, rather than read as so many categories.
        if is_continuous(UNIT_PATTERN.sub("", label) for label in labels):
            covariates[name] = format_numbers(read_numbers(source, heading, labels, rows, "covariates"))
        else:
            covariates[name] = read_sample_column(source, heading, rows)
            if (numbers := parse_numeric_cells(covariates[name])) is not None and any(covariates[name]):
                _ask_about_codes(source, heading, numbers[np.isfinite(numbers)])
        if missing_count := covariates[name].count(""):
            source.log.cautions.append(f"The covariate '{name}' is missing in {missing_count} of {len(rows)} samples.")
    return covariates


def is_continuous(cells: Iterable[str]) -> bool:
    """Return whether most distinct `cells` look like numbers, and more of them than numbered classes have."""
    distinct = list(islice(dict.fromkeys(cells), INSPECTED_VALUE_COUNT))
    return sum(map(is_number, distinct)) > max(MAX_NUMERIC_CLASS_COUNT, len(distinct) / 2)


def _may_have_codes(source: Source) -> bool:
    """Return whether codes other than those that the user listed may mean a missing value."""
    return NO_MISSING_CODE not in split_names(source.options.missing_values)


def _ask_about_codes(source: Source, heading: str, numbers: Float64Array) -> None:
    for extreme in (numbers.min(), numbers.max()) if _may_have_codes(source) else ():
        others, code = numbers[numbers != extreme], format_number(extreme)
        if not match_pattern(POSSIBLE_CODE_PATTERN, code) or len(others) < MIN_OTHER_COUNT or not np.ptp(others):
            continue
        is_only_negative = extreme < 0 <= others.min() and len(np.unique(others)) > MAX_NUMERIC_CLASS_COUNT
        if is_only_negative or np.abs(others - extreme).min() > MIN_CODE_DISTANCE * others.std():
            source.log.ask(
                "missing values",
                f"Does {code} mean a missing value in column '{heading}', whose other values run from "
                f"{others.min():g} to {others.max():g}? If so, add '{code}' to {mark_option('missing_values')}; if it "
                f"is a measurement, add '{NO_MISSING_CODE}'.",
                "missing_values",
            )


def _get_label_key(label: str) -> str:
    """Return `label` without its letter case, and `1` for `1.0`."""
    whole, mark, decimals = label.replace(",", ".").partition(".")
    return whole if mark and whole.lstrip("-").isdecimal() and decimals in ("0", "00") else fold_case(label)
