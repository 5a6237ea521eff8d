"""Find which columns of a table with a row per feature hold samples."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.affixes import find_affix_pattern
from aimarkerfinder.io.readers.fields import Fields
from aimarkerfinder.io.readers.grid import Grid
from aimarkerfinder.io.readers.layouts import ANNOTATION_PATTERN, PLAIN
from aimarkerfinder.io.readers.names import normalize_sample_name
from aimarkerfinder.io.readers.numerals import NUMBER_LIKE_PATTERN, is_integer_valued
from aimarkerfinder.io.readers.patterns import find_matches, find_preferred
from aimarkerfinder.io.readers.programs import STAR
from aimarkerfinder.io.readers.text import clean_text
from aimarkerfinder.io.readers.wide_table import count_leading_annotations, is_row_index

# In a stranded library, one direction has at least this proportion of the reads that STAR assigns by strand.
MIN_STRANDED_PROPORTION = 0.8


@dataclass(frozen=True)
class SampleColumns:
    """The sample ids by column index, and the `fields` that the headings hold besides."""

    names: dict[int, str]
    fields: Fields = field(default_factory=dict)
    has_decorated_headings: bool = False


def find_sample_columns(
    grid: Grid, id_column: int, known_samples: Collection[str], kept_names: set[str], log: DecisionLog
) -> SampleColumns:
    """Return the samples' columns: those that the layout names, or else those that hold measurements."""
    header, layout = grid.header, grid.layout
    if layout.value_headings:
        column = _choose_strand(grid) if layout is STAR else find_preferred(layout.value_headings, header)[0]
        log.decide("reading", f"Values: column '{header[column]}'")
        return SampleColumns({column: header[column]})
    candidates = [column for column in range(len(header)) if column != id_column]
    if "Type" in grid.directives:
        candidates = [column for column in candidates if grid.directives["Type"][column] == "E"]
    if layout.hierarchy == "strata":
        # HUMAnN's suffix is optional, so its pattern matches any heading.
        candidates = sorted(set(candidates) - _find_annotation_columns(grid, id_column, known_samples))
    blocks = [_match_headings(grid, candidates, pattern) for pattern in layout.sample_headings]
    # A program writes zeros for a quantity that it was not asked to compute.
    blocks = [block for block in blocks if block.names]
    block = next((block for block in blocks if (grid.values[:, list(block.names)] > 0).any()), None)
    if block or blocks:
        return block or blocks[0]

    if "Type" not in grid.directives:
        annotation_columns = _find_annotation_columns(grid, id_column, known_samples)
        candidates = [
            column for column in candidates if column not in annotation_columns or header[column] in kept_names
        ]
    if not candidates:
        raise InputError("no column holds measurements. Give a numeric column per sample, and a row per feature.")
    names = {column: header[column] for column in candidates}
    if layout is PLAIN and known_samples and (pattern := find_affix_pattern(list(names.values()), known_samples)):
        block = _match_headings(grid, candidates, pattern)
        first_column, first_name = next(iter(block.names.items()))
        log.decide("reading", f"Samples: the columns headed like '{header[first_column]}', for sample '{first_name}'")
        return block
    return SampleColumns(names)


def _match_headings(grid: Grid, columns: list[int], pattern: str) -> SampleColumns:
    fullmatch = re.compile(pattern, re.IGNORECASE).fullmatch
    groups = {column: match.groupdict("") for column in columns if (match := fullmatch(grid.header[column]))}
    names = {}
    for column, parts in groups.items():
        name = "_".join(filter(None, (parts.pop("sample"), parts.pop("channel", ""))))
        names[column] = grid.section.sample_names.get(name, name)
    fields = {key: [parts[key] for parts in groups.values()] for key in next(iter(groups.values()), {})}
    return SampleColumns(names, {key: cells for key, cells in fields.items() if any(cells)}, True)


def _choose_strand(grid: Grid) -> int:
    """Return STAR's column for the library's strandedness."""
    unstranded, *stranded = find_preferred(STAR.value_headings, grid.header)
    is_gene = [not row.packed.startswith("N_") for row in grid.rows]
    counts = grid.values[:, stranded][is_gene]
    totals = counts.sum(axis=0, where=np.isfinite(counts))
    return stranded[totals.argmax()] if totals.max() > MIN_STRANDED_PROPORTION * totals.sum() else unstranded


def _find_annotation_columns(grid: Grid, id_column: int, known_samples: Collection[str]) -> set[int]:
    header, layout, is_data = grid.header, grid.layout, ~grid.is_text_row
    text_counts, number_counts = (
        mask.sum(axis=0, dtype=np.int32) - mask[grid.is_text_row].sum(axis=0) for mask in (grid.is_text, grid.is_number)
    )
    columns = set(find_matches(ANNOTATION_PATTERN, header))
    columns -= _find_columns_with_a_class(grid, columns)
    columns.update(find_matches(layout.annotations, header))
    text_columns = [column for column in np.flatnonzero(text_counts > number_counts).tolist() if column != id_column]
    for column, cells in zip(text_columns, grid.get_columns(text_columns), strict=True):
        # A column of numbers in an unknown notation stays a sample, so that its text is reported.
        text_rows = np.flatnonzero(grid.is_text[:, column] & is_data)
        if not all(NUMBER_LIKE_PATTERN.fullmatch(cells[row]) for row in text_rows):
            columns.add(column)
    columns.update(column for column in range(min(3, len(header))) if is_row_index(grid.values[is_data, column]))
    # An empty column among the samples is one of them, unless a sheet lists the samples.
    first_sample = min(set(np.flatnonzero(number_counts).tolist()) - columns - {id_column}, default=0)
    empty_columns = np.flatnonzero(text_counts + number_counts == 0).tolist()
    columns.update(column for column in empty_columns if known_samples or column < first_sample or not header[column])
    columns = {
        column for column in columns if not header[column] or normalize_sample_name(header[column]) not in known_samples
    }
    columns.update(range(count_leading_annotations(header, layout, grid.label_column)), _find_peak_count_columns(grid))
    for row in grid.above if layout.statistic_labels else ():
        columns.update(find_matches(layout.statistic_labels, [clean_text(cell) for cell in row.cells]))
    return columns


def _find_columns_with_a_class(grid: Grid, columns: set[int]) -> set[int]:
    """Return those of `columns` that share a label in a text row with another column: samples named `RT` or `Chr`."""
    labelled: set[int] = set()
    for row in np.flatnonzero(grid.is_text_row)[:1].tolist() if columns else ():
        cells = grid.get_row(row, range(len(grid.header)))
        labels = {cell for column, cell in enumerate(cells) if column not in columns and grid.is_text[row, column]}
        labelled.update(column for column in columns if cells[column] in labels)
    return labelled


def _find_peak_count_columns(grid: Grid) -> range:
    """Return the columns after XCMS's `npeaks` that count the samples of each class in which a peak was found."""
    total_column = next(iter(find_matches(grid.layout.peak_count, grid.header)), len(grid.header))
    end = total_column + 1
    while end < len(grid.header):
        counts = grid.values[:, end]
        if not is_integer_valued(counts) or (counts > grid.values[:, total_column]).any():
            break
        end += 1
    return range(total_column + 1, end)
