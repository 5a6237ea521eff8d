"""The cohort table, which `prepare` writes and later steps read without heuristics.

The columns are `sample`; then `class`, `outcome`, or `time` and `event`; then any of `subject`, `batch`, `run_order`
and `covariate:<name>`; then the features. In a table of several layers, the features are called `layer:feature`, and a
`layers` column before them lists the layers that each sample has.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import msgspec
import numpy as np

from aimarkerfinder.data import Dataset, Outcome, StudyDesign
from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.data.design import BATCH_COLUMN, COVARIATE_PREFIX, RUN_ORDER_COLUMN
from aimarkerfinder.exceptions import InputError, prefix_errors
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.readers.cells.limits import LIMITS, check_limits, check_table_size
from aimarkerfinder.io.readers.cells.numbers import TEXT, NumberParser
from aimarkerfinder.io.readers.cells.text import open_content
from aimarkerfinder.io.tsv import format_tsv
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import BLOCK_CELL_COUNT, Float64Array, round_to_digits

SAMPLE_COLUMN, SUBJECT_COLUMN, LAYERS_COLUMN = "sample", "subject", "layers"
LAYER_SEPARATOR = ":"
OUTCOME_HEADINGS = (["class"], ["outcome"], ["time", "event"])
DESIGN_HEADING_PATTERN = re.compile(
    f"{SUBJECT_COLUMN}|{BATCH_COLUMN}|{RUN_ORDER_COLUMN}|{LAYERS_COLUMN}|{COVARIATE_PREFIX}.+"
)
NOT_A_COHORT_TABLE = "this is not a cohort table; choose the one from prepare."
# float32 preserves any number of 6 significant digits, and 9 digits identify any float32.
FLOAT32_DIGIT_COUNTS = (6, 9)
# Parsing this many cells in Python takes as long as importing Arrow, which parses the rest.
MIN_ARROW_CELL_COUNT = 1_000_000


def format_cohort_table(dataset: Dataset) -> str:
    """Return the text of the cohort table. `read_cohort_table` restores `dataset` from it exactly."""
    return "".join(iter_cohort_table(dataset))


def iter_cohort_table(dataset: Dataset) -> Iterator[str]:
    """Yield the lines of `format_cohort_table`, so that a large table can be written without holding its text."""
    leading = {SAMPLE_COLUMN: dataset.sample_ids, **dataset.get_outcome().to_columns()}
    if dataset.design.subjects:
        leading[SUBJECT_COLUMN] = dataset.design.subjects
    leading |= dataset.design.confounder_columns
    if dataset.feature_layers:
        leading[LAYERS_COLUMN] = _format_layers(dataset)
    # A feature called `batch` would be read as that column if it came first.
    names, order = dataset.feature_ids, list(range(len(dataset.feature_ids)))
    order.insert(0, order.pop(next((i for i in order if not DESIGN_HEADING_PATTERN.fullmatch(names[i])), 0)))
    yield format_tsv([*leading, *(names[column] for column in order)], [])
    columns, is_float32 = np.array(order), choose_dtype(dataset.values.size) is np.float32
    for *cells, values in zip(*leading.values(), dataset.values, strict=True):
        row = _shorten_float32(values[columns]) if is_float32 else values[columns]
        # msgspec writes numbers exactly, and ten times as fast as repr.
        numbers = msgspec.json.encode(row.tolist())[1:-1].replace(b"null", b"").replace(b",", b"\t")
        yield f"{format_tsv(cells, [])[:-1]}\t{numbers.decode()}\n"


def _format_layers(dataset: Dataset) -> list[str]:
    return [LAYER_SEPARATOR.join(itertools.compress(dataset.layer_names, row)) for row in dataset.has_layer]


def _shorten_float32(values: Float64Array) -> Float64Array:
    """Return float64 numbers with few decimal digits that equal `values` once both are rounded to float32."""
    expected = values.astype(np.float32)
    shortened, indices = expected.astype(np.float64), np.arange(len(values))
    for digit_count in FLOAT32_DIGIT_COUNTS:
        rounded = np.copysign(round_to_digits(np.abs(shortened[indices]), digit_count), shortened[indices])
        is_equal = rounded.astype(np.float32) == expected[indices]
        shortened[indices[is_equal]] = rounded[is_equal]
        indices = indices[~is_equal]
    return shortened


def read_cohort_table(path: Path, description: Description | None = None, memory_limit: float = inf) -> Dataset:
    """Read a table that `format_cohort_table` wrote, unless it exceeds the job's `memory_limit`, in bytes.

    `description` must match it, and supplies the provenance.
    """
    with prefix_errors(path):
        try:
            with open_content(path) as stream, io.TextIOWrapper(cast(BinaryIO, stream), "utf-8-sig") as file:
                dataset = _parse_table(_iter_lines(file, path.stat().st_size, memory_limit))
        except (UnicodeDecodeError, csv.Error):
            raise InputError(NOT_A_COHORT_TABLE) from None
        if description is None:
            return dataset
        description.require_match(dataset)
        return replace(dataset, provenance=description.provenance)


def _iter_lines(file: TextIO, byte_count: int, memory_limit: float) -> Iterator[str]:
    """Yield the lines of `file`, whose size is `byte_count`, and check the limits as early as possible."""
    column_count = character_count = 0
    for index, line in enumerate(iter(partial(file.readline, LIMITS["bytes_in_a_line"] + 1), "")):
        check_limits(bytes_in_a_line=len(line), rows=index)
        character_count, column_count = character_count + len(line), column_count or line.count("\t")
        # At each power of two. A compressed file has more lines than its size suggests.
        if index > 1 and index.bit_count() == 1:
            line_count = index * max(1, byte_count / character_count)
            check_table_size(line_count * column_count, memory_limit, index * column_count)
        yield line


def _parse_table(lines: Iterator[str]) -> Dataset:
    first_line = next(lines, "")
    header = _split_cells(first_line) if first_line.startswith(f"{SAMPLE_COLUMN}\t") else []
    outcome_headings = next((names for names in OUTCOME_HEADINGS if header[1 : 1 + len(names)] == names), None)
    if outcome_headings is None:
        raise InputError(NOT_A_COHORT_TABLE)
    leading_count = 1 + len(outcome_headings)
    while (
        leading_count < len(header) - 1
        and DESIGN_HEADING_PATTERN.fullmatch(header[leading_count])
        and not {header[leading_count], LAYERS_COLUMN}.intersection(header[:leading_count])
    ):
        leading_count += 1
    feature_ids = header[leading_count:]
    rows, values = _parse_body(lines, leading_count, len(feature_ids))
    if not rows or not feature_ids or len(set(feature_ids)) < len(feature_ids):
        raise InputError(f"{NOT_A_COHORT_TABLE} It lacks samples or features, or repeats a feature name.")
    columns = {name: [cells[index] for cells in rows] for index, name in enumerate(header[:leading_count])}
    optional_headings = (COVARIATE_PREFIX, RUN_ORDER_COLUMN, LAYERS_COLUMN)
    is_complete = all(all(cells) for name, cells in columns.items() if not name.startswith(optional_headings))
    if not is_complete or len(set(columns[SAMPLE_COLUMN])) < len(rows):
        raise InputError(f"{NOT_A_COHORT_TABLE} It repeats a sample name, or has an empty cell before the features.")
    covariates = {
        name.removeprefix(COVARIATE_PREFIX): cells
        for name, cells in columns.items()
        if name.startswith(COVARIATE_PREFIX)
    }
    dataset = Dataset(
        values=values,
        sample_ids=columns[SAMPLE_COLUMN],
        feature_ids=feature_ids,
        outcome=_parse_outcome(columns),
        design=StudyDesign(
            subjects=columns.get(SUBJECT_COLUMN),
            batches=columns.get(BATCH_COLUMN),
            covariates=covariates,
            run_order=columns.get(RUN_ORDER_COLUMN),
        ),
    )
    return _add_layers(dataset, columns[LAYERS_COLUMN]) if LAYERS_COLUMN in columns else dataset


def _split_cells(line: str) -> list[str]:
    return next(csv.reader([line], delimiter="\t"))


def _parse_body(lines: Iterator[str], leading_count: int, feature_count: int) -> tuple[list[list[str]], Float64Array]:
    """Return the leading cells of each line, and the values. No cell holds a tab or a line break."""
    # The buffer grows in place, so that the table is never held twice.
    rows, buffer, dtype = list[list[str]](), bytearray(), choose_dtype(0)
    numbered_lines = ((number, line) for number, line in enumerate(lines, start=2) if not line.isspace())
    while batch := dict(itertools.islice(numbered_lines, 1 + BLOCK_CELL_COUNT // (1 + feature_count))):
        uses_arrow = len(rows) * feature_count >= MIN_ARROW_CELL_COUNT
        if not (parsed := _parse_lines(batch.values(), leading_count, feature_count, uses_arrow)):
            number = next(key for key, line in batch.items() if not _parse_lines([line], leading_count, feature_count))
            raise InputError(f"{NOT_A_COHORT_TABLE} Line {number} lacks a number or an empty cell per feature.")
        rows += parsed[0]
        if (required_dtype := choose_dtype(len(rows) * feature_count)) is not dtype:
            buffer, dtype = bytearray(np.frombuffer(buffer, dtype).astype(required_dtype).data), required_dtype
        buffer += parsed[1].astype(dtype, copy=False).data
    return rows, np.frombuffer(buffer, dtype).reshape(len(rows), feature_count)


def _parse_lines(
    lines: Iterable[str], leading_count: int, feature_count: int, uses_arrow: bool = False
) -> tuple[list[list[str]], Float64Array] | None:
    """Return the leading cells of each of `lines`, and all their numbers; None if a line has other cells."""
    rows, texts = [], []
    for line in lines:
        *leading, numbers = line.removesuffix("\n").split("\t", leading_count)
        rows.append(_split_cells("\t".join(leading)))
        texts.append(numbers)
        if len(rows[-1]) != leading_count or numbers.count("\t") + 1 != feature_count:
            return None
    return None if (values := _parse_numbers("\t".join(texts), uses_arrow)) is None else (rows, values)


def _parse_numbers(text: str, uses_arrow: bool = False) -> Float64Array | None:
    """Parse tab-separated finite numbers, with NaN for a missing value. Return None for any other text."""
    parser = NumberParser([], "point")
    if uses_arrow:
        from aimarkerfinder.io.readers.cells.bulk import Cells

        cells = Cells.from_rows([text])
        values = cells.parse_numbers(parser, np.zeros(len(cells.bounds), dtype=bool))
    else:
        values = parser.parse_cells([text])
    return None if "," in text or (values == TEXT).any() else values


def _parse_outcome(columns: dict[str, list[str]]) -> Outcome:
    if "class" in columns:
        return CategoricalOutcome(columns["class"])
    values = _parse_numbers("\t".join(columns.get("outcome") or columns["time"]))
    if values is None or np.isnan(values).any() or not set(columns.get("event", ())) <= {"0", "1"}:
        raise InputError(f"{NOT_A_COHORT_TABLE} Its outcome is not numeric, or an event is not 1 or 0.")
    if "outcome" in columns:
        return ContinuousOutcome(values)
    return SurvivalOutcome(values, np.array(columns["event"]) == "1")


def _add_layers(dataset: Dataset, cells: list[str]) -> Dataset:
    """Return `dataset` with the layers that its feature ids name. `cells` must list each layer that a sample has."""
    dataset = replace(dataset, feature_layers=[name.partition(LAYER_SEPARATOR)[0] for name in dataset.feature_ids])
    for cell, has_layer in zip(cells, dataset.has_layer, strict=True):
        if not set(itertools.compress(dataset.layer_names, has_layer)) <= set(cell.split(LAYER_SEPARATOR)):
            raise InputError(f"{NOT_A_COHORT_TABLE} Its features are not named after its '{LAYERS_COLUMN}'.")
    return dataset
