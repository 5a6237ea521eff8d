"""The content of one file: values, sample ids and fields, feature ids and annotations."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.formats.base import Fields, Format
from aimarkerfinder.io.readers.headings import match_pattern
from aimarkerfinder.io.readers.names import find_heading, normalize_sample_name
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_names

# A spectrum or a sequence is of no use beside a marker.
MAX_ANNOTATION_COUNT, MAX_ANNOTATION_LENGTH = 40, 200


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
    sample_locations
        The line or column of each sample, for messages.
    values : (sample_count, feature_count)
        As `NumberParser` gives them. They are writable, of `choose_dtype`'s type, and a view in either memory order.
    get_cell
        Maps a sample index and a feature index to the cell's location and text. The text of a number may be empty.
    is_single_sample
        The file holds one sample. If its id is empty, the file's name is to be used.
    numeric_fields, doubtful_features
        The sample fields that were found among the features; and the evidence for each feature that may be one.
    """

    sample_ids: list[str]
    sample_locations: list[str]
    sample_fields: Fields
    feature_ids: list[str]
    feature_id_header: str = "feature"
    annotations: Fields
    values: Float64Array
    get_cell: Callable[[int, int], tuple[str, str]]
    format: Format
    is_single_sample: bool = False
    numeric_fields: Collection[str] = ()
    doubtful_features: Mapping[str, str] = field(default_factory=dict)

    def drop(self, samples: Collection[int] = (), features: Collection[int] = ()) -> "Matrix":
        """Return the matrix without the samples and the features at these indices."""
        if not samples and not features:
            return self
        rows, columns = list_others(len(self.sample_ids), samples), list_others(len(self.feature_ids), features)
        get_cell = self.get_cell
        return replace(
            self,
            sample_ids=[self.sample_ids[row] for row in rows],
            sample_locations=[self.sample_locations[row] for row in rows],
            sample_fields=take_rows(self.sample_fields, rows),
            feature_ids=[self.feature_ids[column] for column in columns],
            annotations=take_rows(self.annotations, columns),
            values=take_block(self.values, rows, columns),
            get_cell=lambda sample, feature: get_cell(rows[sample], columns[feature]),
        )


def list_others(count: int, indices: Iterable[int]) -> list[int]:
    """Return the indices below `count` that are not among `indices`."""
    return np.delete(np.arange(count), list(indices)).tolist()


def take_block(values: Float64Array, rows: list[int], columns: list[int]) -> Float64Array:
    """Select the increasing `rows` and `columns` of the matrix `values`, without a copy if both are consecutive."""
    if rows and columns and rows[-1] - rows[0] < len(rows) and columns[-1] - columns[0] < len(columns):
        return values[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    # The copy follows the memory order.
    return values.T[np.ix_(columns, rows)].T if values.strides[0] < values.strides[1] else values[np.ix_(rows, columns)]


def take_rows(fields: Fields, rows: list[int]) -> Fields:
    """Return the cells of `fields` at the indices `rows`. The index -1 gives an empty cell."""
    return {name: list(map([*cells, ""].__getitem__, rows)) for name, cells in fields.items()}


def add_field(fields: Fields, name: str, cells: list[str]) -> None:
    """Add a column. Packed cells such as `Diet:low | Time:2 h` give a field for each key."""
    if match_pattern(r"factors|characteristics_ch\d.*", name) and all(":" in cell for cell in cells if cell):
        for row, cell in enumerate(cells):
            for key, _, value in (part.partition(":") for part in cell.split("|") if ":" in part):
                fields.setdefault(key.strip(), [""] * len(cells))[row] = value.strip()
        if match_pattern("factors", name) and any("|" in cell for cell in cells):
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
