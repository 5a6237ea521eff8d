"""What a format states about its files. Patterns match whole cells, as in `headings`."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.rows import Row
from aimarkerfinder.io.readers.headings import find_matches, match_pattern
from aimarkerfinder.utils.arrays import Float64Array

# A text cell for each sample or for each feature, by heading.
type Fields = dict[str, list[str]]
# A table that was extracted from a file: its format, the rows that describe its columns, and its rows from the header.
type Section = tuple[Format, list[Row], Iterator[Row]]

UNASSIGNED_REASON = "rows of what was not assigned to a feature"
TRUE_PATTERN = r"true|\+|x"


@dataclass(frozen=True, kw_only=True)
class Format:
    """How a program lays out its table, and what its values mean. A subclass overrides methods for the rest.

    Attributes
    ----------
    signature, header, first_cell
        The format applies if those that it has all match: each of `signature` a heading, `header` the headings joined
        by tabs, and `first_cell` the first cell of one of the first rows.
    shape
        `columns` or `rows` for a wide table, by where its samples are; `long` for a row per sample and feature.
    worksheets, feature_ids, sample_ids, values
        The candidates for the worksheet and for the headings, the most preferred first. In `values`, the groups
        `sample` and `channel` form the sample id, and other named groups become sample fields. Without groups, a wide
        table holds one sample.
    annotations, last_annotation
        The headings of the columns that hold no measurements: these, and all up to `last_annotation`. With the samples
        in rows, `annotations` also matches the labels of rows that describe the features.
    qualifiers, parts
        In a long table, the headings that distinguish features of the same name; and those of a value and of a column
        that lists a feature's parts. If the table has both, the rows of one sample and feature are added up.
    flagged_features
        Pairs of a heading and the cells under it that mark a contaminant, decoy or control.
    control_samples
        Triples of a sample field's heading (empty for the sample id), its cells, and the control type they imply.
    kind, is_logged, zero_is_missing, absent_is_zero
        The kind of data or `auto`; whether the values are logarithms; what a zero means; and whether a file lists
        only the features that were detected.
    """

    name: str
    signature: tuple[str, ...] = ()
    header: str = ""
    first_cell: str = ""
    shape: Literal["columns", "rows", "long"] = "columns"
    worksheets: tuple[str, ...] = ()
    feature_ids: tuple[str, ...] = ()
    sample_ids: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    annotations: str = ""
    last_annotation: str = ""
    qualifiers: str = ""
    parts: tuple[str, str] = ("", "")
    flagged_features: tuple[tuple[str, str], ...] = ()
    control_samples: tuple[tuple[str, str, str], ...] = ()
    kind: str = "other"
    is_logged: bool = False
    zero_is_missing: bool = False
    absent_is_zero: bool = False

    def matches_table(self, header: Sequence[str], first_cells: Sequence[str]) -> bool:
        """Return whether a table with `header`, whose first rows start with `first_cells`, has this format."""
        tests = [(self.header, ["\t".join(header)]), (self.first_cell, first_cells)]
        tests = [test for test in (*tests, *((pattern, header) for pattern in self.signature)) if test[0]]
        return bool(tests) and all(itertools.starmap(find_matches, tests))

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> Section | None:
        """Return the table if the file has sections or no header, and otherwise leave `rows` unconsumed."""
        return None

    def find_annotation_columns(self, header: list[str], above: list[Row], grid: Grid) -> list[int]:
        """Return the columns that hold no measurements, apart from those up to `last_annotation`."""
        return find_matches(self.annotations, header)

    def name_features(self, header: list[str], grid: Grid, id_column: int) -> list[str]:
        """Return a feature id for each row. An empty id is replaced by the line number."""
        return grid.get_column(id_column)

    def clean_fields(self, fields: Fields) -> Fields:
        """Return the sample `fields` without the program's own codes for a missing value."""
        return fields

    def find_aggregates(self, names: list[str], values: Float64Array) -> dict[int, str]:
        """Return, by index, why some of `names` are no features. `values` has the shape (n_samples, len(names))."""
        return {}

    def get_ranks(self, names: list[str]) -> list[str]:
        """Return each feature's entry of `options.RANKS` or an empty string, if the table mixes ranks."""
        return []

    def choose_quantity(self, totals: Float64Array) -> int:
        """Return which column of values all per-sample files use, given `totals` of shape (n_files, n_columns)."""
        return 0

    def find_controls(self, sample_ids: list[str], fields: Fields) -> dict[int, str]:
        """Return `qc`, `blank` or `control` for each sample that is one, by index."""
        return {
            index: control_type
            for heading_pattern, cell_pattern, control_type in reversed(self.control_samples)
            for heading, cells in (fields.items() if heading_pattern else [("", sample_ids)])
            if not heading_pattern or match_pattern(heading_pattern, heading)
            for index in find_matches(cell_pattern, cells)
        }


class Container(NamedTuple):
    """`values` of shape (n_samples, n_features), and data frames of the `samples` and `features`, indexed by id."""

    format: Format
    values: Float64Array
    samples: Any
    features: Any


PLAIN = Format(name="plain table", kind="auto")


def split_section(name: str, rows: Iterator[Row], start: str, end: str) -> tuple[list[Row], Iterator[Row]]:
    """Return the `rows` before the marker `start`, and those from there to the marker `end`, if that is not empty."""

    def iterate_until(marker: str) -> Iterator[Row]:
        for row in rows:
            if match_pattern(marker, row[1][:100].partition("\t")[0].strip()):
                return
            yield row
        if marker == end != "":
            raise InputError(f"this {name} file ends in the middle of its table. Download it again.")

    preamble, table = list(iterate_until(start)), iterate_until(end)
    if len(first_rows := list(itertools.islice(table, 2))) < 2:
        raise InputError(f"this {name} file holds no measurements. Look for a supplementary table.")
    return preamble, itertools.chain(first_rows, table)
