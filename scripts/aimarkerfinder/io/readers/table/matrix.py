"""The content of one file: values, sample ids and fields, feature ids and annotations."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.formats.base import Fields, Format
from aimarkerfinder.io.readers.headings import matches_pattern
from aimarkerfinder.io.readers.names import find_heading, normalize_sample_name
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names

MAX_ANNOTATION_COUNT = 40
# A spectrum or a sequence is of no use beside a marker.
MAX_ANNOTATION_LENGTH = 200


@dataclass(frozen=True)
class Request:
    """What is known before a file is read, and the `log` of what is inferred.

    `known_samples` are the sheets' cells after `normalize_sample_name`. `required_features` are a model's features, and
    `kept_names` are those and the names that the user asked to keep.
    """

    options: ReaderOptions
    known_samples: Collection[str]
    required_features: Collection[str]
    kept_names: Collection[str]
    log: DecisionLog

    def is_known_sample(self, name: str) -> bool:
        """Return whether a sheet has `name`."""
        return bool(self.known_samples) and normalize_sample_name(name) in self.known_samples


@dataclass(frozen=True, kw_only=True)
class Matrix:
    """A file's measurements, before any role is given to a sample field.

    Attributes
    ----------
    sample_ids, sample_locations
        The id of each sample, and its line or column for messages.
    feature_id_header
        The heading of the feature ids.
    values : ndarray of shape (n_samples, n_features)
        NaN for a missing value, and `TEXT` for text. It is writable, of the type that `choose_dtype` gives, and may be
        a view in either memory order.
    get_cell
        Maps a sample index and a feature index to the cell's location and text. The text of a number may be empty.
    is_single_sample
        The file holds one sample. If its id is empty, the file's name is to be used.
    control_types
        For each sample `qc`, `blank`, `control` or empty, as the program marks it. May be empty as a whole.
    numeric_fields
        The sample fields that were found among the features.
    doubtful_features
        The features that may describe the samples instead, with the evidence.
    """

    sample_ids: list[str]
    sample_locations: list[str]
    sample_fields: Fields
    feature_ids: list[str]
    feature_id_header: str
    annotations: Fields
    values: Float64Array
    get_cell: Callable[[int, int], tuple[str, str]]
    format: Format
    is_single_sample: bool = False
    control_types: Sequence[str] = ()
    numeric_fields: Collection[str] = ()
    doubtful_features: Mapping[str, str] = field(default_factory=dict)

    def take_samples(self, indices: list[int]) -> "Matrix":
        """Return the samples at the increasing `indices`."""
        get_cell = self.get_cell
        return replace(
            self,
            sample_ids=[self.sample_ids[index] for index in indices],
            sample_locations=[self.sample_locations[index] for index in indices],
            sample_fields=take_rows(self.sample_fields, indices),
            values=take_block(self.values, indices, range(len(self.feature_ids))),
            get_cell=lambda sample, feature: get_cell(indices[sample], feature),
            control_types=[self.control_types[index] for index in indices] if self.control_types else (),
        )

    def take_features(self, indices: list[int]) -> "Matrix":
        """Return the features at the increasing `indices`."""
        get_cell = self.get_cell
        return replace(
            self,
            feature_ids=[self.feature_ids[index] for index in indices],
            annotations=take_rows(self.annotations, indices),
            values=take_block(self.values, range(len(self.sample_ids)), indices),
            get_cell=lambda sample, feature: get_cell(sample, indices[feature]),
        )

    def drop_features(self, indices: Collection[int]) -> "Matrix":
        """Return the matrix without the features at `indices`."""
        return self.take_features(list_others(len(self.feature_ids), indices)) if indices else self


def list_others(count: int, indices: Collection[int]) -> list[int]:
    """Return the indices below `count` that are not among `indices`."""
    return np.delete(np.arange(count), list(indices)).tolist()


def take_block(values: Float64Array, rows: Sequence[int], columns: Sequence[int]) -> Float64Array:
    """Select the increasing `rows` and `columns` of the matrix `values`, without a copy if both are consecutive."""
    row_slice, column_slice = (
        slice(indices[0], indices[-1] + 1) if indices and indices[-1] - indices[0] + 1 == len(indices) else None
        for indices in (rows, columns)
    )
    if row_slice is None and column_slice is None:
        return values[np.ix_(rows, columns)]
    return values[row_slice or rows, column_slice or columns]


def take_rows(fields: Fields, rows: Iterable[int]) -> Fields:
    """Return the cells of `fields` at the indices `rows`."""
    rows = list(rows)
    return {name: [cells[row] for row in rows] for name, cells in fields.items()}


def add_field(fields: Fields, name: str, cells: list[str]) -> None:
    """Add a column. Packed cells such as `Diet:low | Time:2 h` give a field for each key."""
    if matches_pattern(r"factors|characteristics_ch\d.*", name) and all(":" in cell for cell in cells if cell):
        for row, cell in enumerate(cells):
            for key, _, value in (part.partition(":") for part in cell.split("|") if ":" in part):
                fields.setdefault(key.strip(), [""] * len(cells))[row] = value.strip()
        if matches_pattern("factors", name) and any("|" in cell for cell in cells):
            fields[name] = cells
        return
    while fields.setdefault(name, cells) != cells:
        name += " (again)"


def describe_column(heading: str) -> str:
    """Return how a message refers to the column with `heading`."""
    return f"column '{heading}'" if heading else "the column without a heading"


def require_column(name: str, header: Sequence[str], option: str) -> int:
    """Return the index of the heading `name`, which the user gave for `option`."""
    if (column := find_heading(name, header)) is None:
        raise InputError(f"there is no column '{name}' ({mark_option(option)}). Use one of: {format_names(header)}.")
    return column
