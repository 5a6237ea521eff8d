"""Read the outcome from its columns."""

from collections import Counter
from collections.abc import Collection

from aimarkerfinder.data import Outcome
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.headings import matches_pattern
from aimarkerfinder.io.readers.study.roles import list_likely_classes
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.io.readers.study.survival import read_survival
from aimarkerfinder.io.readers.study.variables import (
    MAX_NUMERIC_CLASS_COUNT,
    NO_MISSING_CODE,
    has_no_further_codes,
    is_continuous,
    read_labels,
    read_numbers,
)
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

MAX_CLASS_COUNT = 40
MAX_CLASS_PROPORTION = 0.75
# Among numbers, this stands for "not detected" as well as for "not determined".
UNDETERMINED_PATTERN = r"n\.? ?d\.?"


def read_outcome(source: Source, columns: dict[str, str], rows: IntArray, class_names: Collection[str]) -> Outcome:
    """Return the outcome of the samples at `rows`; it may be unknown. `class_names` are classes whatever they spell."""
    if "class" in columns:
        return CategoricalOutcome(read_labels(source, columns["class"], rows, class_names))
    if "time" in columns:
        return read_survival(source, columns, rows)
    heading, declared = columns["outcome"], split_names(source.options.missing_values)
    words = sorted(
        c for c in set(source.get_field(heading)) - set(declared) if matches_pattern(UNDETERMINED_PATTERN, c)
    )
    if words and not has_no_further_codes(source):
        source.log.ask(
            "missing values",
            f"Does '{words[0]}' in column '{heading}' mean not determined, or not detected? If the value is unknown, "
            f"add '{words[0]}' to {mark_option('missing_values')}; if it is below the limit, add '{NO_MISSING_CODE}'.",
            "missing_values",
        )
    cells = read_labels(source, heading, rows, words)
    return ContinuousOutcome(read_numbers(source, heading, ["<LOD" if c in words else c for c in cells], rows))


def require_few_classes(source: Source, heading: str, labels: list[str]) -> None:
    """Raise `InputError` if `labels`, the cohort's cells in the class column `heading`, have too many values."""
    sizes = Counter(labels).values()
    is_numeric = not source.options.classes and is_continuous(labels)
    if is_numeric and (len(sizes) > 2 * MAX_NUMERIC_CLASS_COUNT or min(sizes) < 3):
        remedy = f"To predict the number, name it as the outcome ({mark_option('outcome_column')}); or name another"
    elif len(sizes) > max(4, MAX_CLASS_PROPORTION * len(labels)):
        remedy = "Name another"
    elif len(sizes) > MAX_CLASS_COUNT:
        remedy = f"The limit is {MAX_CLASS_COUNT} classes. Choose some ({mark_option('classes')}), or name another"
    else:
        return
    likely = format_names(name for name in list_likely_classes(source.fields) if name != heading)
    raise InputError(
        f"column '{heading}' has {len(sizes)} different values for {len(labels)} samples, so it can't be the class. "
        f"{remedy} class column ({mark_option('class_column')})" + (f", such as {likely}." if likely else ".")
    )
