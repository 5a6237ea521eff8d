"""What a format states about its files. Patterns match whole cells, as in `headings`."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.grid import Grid
from aimarkerfinder.io.readers.cells.worksheet import Row, split_row
from aimarkerfinder.io.readers.headings import find_matches, matches_pattern
from aimarkerfinder.utils.arrays import Float64Array

if TYPE_CHECKING:
    from pandas import DataFrame

# A text cell for each sample or for each feature, by heading.
type Fields = dict[str, list[str]]

UNASSIGNED_REASON = "rows of what was not assigned to a feature"
TRUE_PATTERN = r"true|\+|x"


@dataclass(frozen=True, kw_only=True)
class Format:
    """How a program lays out its table, and what its values mean. A subclass overrides methods for the rest.

    Attributes
    ----------
    name
        As shown in the summary.
    signature
        The format applies if each of these patterns matches a heading.
    shape
        `columns` or `rows` for a wide table, by where its samples are; `long` for a row per sample and feature.
    worksheets, feature_ids, sample_ids
        The candidates for the worksheet of values and for the headings of the ids, the most preferred first.
    values
        The candidates for the headings of the values, the most preferred first. The groups `sample` and `channel`
        form the sample id, and any other named group becomes a sample field. Without groups, a wide table holds one
        sample.
    annotations, last_annotation
        The headings of the columns that hold no measurements: these, and all up to `last_annotation`. With the samples
        in rows, `annotations` also matches the labels of rows that describe the features.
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
    shape: Literal["columns", "rows", "long"] = "columns"
    worksheets: tuple[str, ...] = ()
    feature_ids: tuple[str, ...] = ()
    sample_ids: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    annotations: str = ""
    last_annotation: str = ""
    flagged_features: tuple[tuple[str, str], ...] = ()
    control_samples: tuple[tuple[str, str, str], ...] = ()
    kind: str = "other"
    is_logged: bool = False
    zero_is_missing: bool = False
    absent_is_zero: bool = False

    def matches_table(self, header: Sequence[str], first_cells: Sequence[str]) -> bool:
        """Return whether a table with `header`, whose first rows start with `first_cells`, has this format."""
        return bool(self.signature) and all(find_matches(pattern, header) for pattern in self.signature)

    def extract_table(self, preview: list[list[str]], rows: Iterator[Row]) -> "Section | None":
        """Return the table if the file has sections or no header. `preview` has the first cells of the first `rows`.

        `rows` must not be consumed if the result is None.
        """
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

    def get_ranks(self, names: list[str]) -> list[str] | None:
        """Return each feature's entry of `options.RANKS` or an empty string, if the table mixes ranks."""
        return None

    def choose_quantity(self, totals: Float64Array) -> int:
        """Return which column of values all per-sample files use, given `totals` of shape (n_files, n_columns)."""
        return 0

    def find_control_types(self, sample_ids: list[str], fields: Fields) -> list[str]:
        """Return `qc`, `blank`, `control` or an empty string for each sample."""
        control_types = [""] * len(sample_ids)
        for heading_pattern, cell_pattern, control_type in self.control_samples:
            columns = [cells for heading, cells in fields.items() if matches_pattern(heading_pattern, heading)]
            for cells in columns if heading_pattern else [sample_ids]:
                for index in find_matches(cell_pattern, cells):
                    control_types[index] = control_types[index] or control_type
        return control_types


@dataclass(frozen=True, kw_only=True)
class LongFormat(Format):
    """The format of a table with a row per sample and feature.

    Attributes
    ----------
    qualifiers
        The headings of the columns that distinguish features of the same name.
    parts
        The headings of a value and of a column that lists a feature's parts. If the table has both, the rows of one
        sample and feature are added up.
    """

    shape: Literal["columns", "rows", "long"] = "long"
    qualifiers: str = ""
    parts: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Section:
    """A table that was extracted from a file: `rows` start with its header, and the rows `above` describe columns."""

    format: Format
    above: list[Row]
    rows: Iterator[Row]


@dataclass(frozen=True)
class Container:
    """`values` of shape (n_samples, n_features), and tables of the `samples` and `features`, indexed by their ids."""

    format: Format
    values: Float64Array
    samples: "DataFrame"
    features: "DataFrame"


PLAIN = Format(name="plain table", kind="auto")


def split_section(name: str, rows: Iterator[Row], start: str, end: str) -> tuple[list[Row], Iterator[Row]]:
    """Return the `rows` before the marker `start`, and those from there to the marker `end`, if that is not empty."""
    preamble = list(itertools.takewhile(lambda row: not matches_pattern(start, split_row(row, 1)[0]), rows))

    def iterate_table() -> Iterator[Row]:
        for row in rows:
            if matches_pattern(end, row[1][:100].partition("\t")[0].strip()):
                return
            yield row
        if end:
            raise InputError(f"this {name} file ends in the middle of its table. Download it again.")

    table = iterate_table()
    if len(first_rows := list(itertools.islice(table, 2))) < 2:
        raise InputError(f"this {name} file holds no measurements. Look for a supplementary table.")
    return preamble, itertools.chain(first_rows, table)
