"""The cohort table, which `prepare` writes and later steps read without heuristics.

The columns are `sample`; then `class`, `outcome`, or `time` and `event`; then any of `subject`, `batch` and
`covariate:<name>`; then the features. In a table of several layers, the features are called `layer:feature`, and a
`layers` column before them lists each sample's layer names.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import msgspec
import numpy as np

from aimarkerfinder.data import Dataset, Outcome, StudyDesign
from aimarkerfinder.data.design import BATCH_COLUMN, COVARIATE_PREFIX
from aimarkerfinder.exceptions import InputError, prefix_errors
from aimarkerfinder.io.description import Description
from aimarkerfinder.io.readers.text import open_content, scan_content
from aimarkerfinder.io.tsv import format_tsv
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array

SAMPLE_COLUMN, SUBJECT_COLUMN, LAYERS_COLUMN = "sample", "subject", "layers"
LAYER_SEPARATOR = ":"
OUTCOME_HEADINGS = (["class"], ["outcome"], ["time", "event"])
DESIGN_HEADING_PATTERN = re.compile(f"{SUBJECT_COLUMN}|{BATCH_COLUMN}|{LAYERS_COLUMN}|{COVARIATE_PREFIX}.+")
NOT_A_COHORT_TABLE = "this is not a cohort table; choose the one from prepare."
NUMBERS_DECODER = msgspec.json.Decoder(list[float | None])


def format_cohort_table(dataset: Dataset) -> str:
    """Return the text of the cohort table. `read_cohort_table` restores `dataset` from it exactly."""
    leading = {SAMPLE_COLUMN: dataset.sample_ids, **dataset.get_outcome().to_columns()}
    if dataset.design.subjects:
        leading[SUBJECT_COLUMN] = dataset.design.subjects
    leading |= dataset.design.confounder_columns
    if dataset.feature_layers:
        leading[LAYERS_COLUMN] = [LAYER_SEPARATOR.join(dataset.layer_names)] * len(dataset.sample_ids)
    # A feature called `batch` would be read as that column if it came first.
    names, order = dataset.feature_ids, list(range(len(dataset.feature_ids)))
    order.insert(0, order.pop(next((i for i in order if not DESIGN_HEADING_PATTERN.fullmatch(names[i])), 0)))
    lines, columns = [format_tsv([*leading, *(names[column] for column in order)], [])], np.array(order)
    for *cells, values in zip(*leading.values(), dataset.values, strict=True):
        # msgspec writes numbers exactly, and ten times as fast as repr.
        numbers = msgspec.json.encode(values[columns].tolist())[1:-1].replace(b"null", b"").replace(b",", b"\t")
        lines.append(f"{format_tsv(cells, [])[:-1]}\t{numbers.decode()}\n")
    return "".join(lines)


def read_cohort_table(path: Path, description: Description | None = None) -> Dataset:
    """Read a table that `format_cohort_table` wrote. `description` must match it, and supplies the provenance."""
    with prefix_errors(path):
        try:
            with open_content(path) as stream:
                scan_content(stream)
                with io.TextIOWrapper(cast(BinaryIO, stream), "utf-8-sig") as file:
                    dataset = _parse_table(file)
        except (UnicodeDecodeError, csv.Error):
            raise InputError(NOT_A_COHORT_TABLE) from None
        if description is None:
            return dataset
        description.require_match(dataset)
        return replace(dataset, provenance=description.provenance)


def _parse_table(file: TextIO) -> Dataset:
    start = file.read(len(SAMPLE_COLUMN) + 1)
    header = _split_cells(start + file.readline()) if start == f"{SAMPLE_COLUMN}\t" else []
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
    rows = list(_parse_rows(file, leading_count, len(feature_ids)))
    if not rows or not feature_ids or len(set(feature_ids)) < len(feature_ids):
        raise InputError(f"{NOT_A_COHORT_TABLE} It lacks samples or features, or repeats a feature name.")
    columns = {name: [cells[index] for cells, _ in rows] for index, name in enumerate(header[:leading_count])}
    is_complete = all(all(cells) for name, cells in columns.items() if not name.startswith(COVARIATE_PREFIX))
    if not is_complete or len(set(columns[SAMPLE_COLUMN])) < len(rows):
        raise InputError(f"{NOT_A_COHORT_TABLE} It repeats a sample name, or has an empty cell before the features.")
    covariates = {
        name.removeprefix(COVARIATE_PREFIX): cells
        for name, cells in columns.items()
        if name.startswith(COVARIATE_PREFIX)
    }
    return Dataset(
        values=np.array([values for _, values in rows]),
        sample_ids=columns[SAMPLE_COLUMN],
        feature_ids=feature_ids,
        outcome=_parse_outcome(columns),
        design=StudyDesign(columns.get(SUBJECT_COLUMN), columns.get(BATCH_COLUMN), covariates),
        feature_layers=_parse_layers(columns[LAYERS_COLUMN], feature_ids) if LAYERS_COLUMN in columns else None,
    )


def _split_cells(line: str) -> list[str]:
    return next(csv.reader([line], delimiter="\t"))


def _parse_rows(file: TextIO, leading_count: int, feature_count: int) -> Iterator[tuple[list[str], Float64Array]]:
    """Yield the leading cells and the values of each line. No cell holds a tab or a line break."""
    for line_number, line in enumerate(file, start=2):
        if not line.strip():
            continue
        *leading, numbers = line.removesuffix("\n").split("\t", leading_count)
        cells, values = _split_cells("\t".join(leading)), _parse_numbers(numbers)
        if values is None or len(values) != feature_count or len(cells) != leading_count:
            raise InputError(f"{NOT_A_COHORT_TABLE} Line {line_number} lacks a number or an empty cell per feature.")
        yield cells, values


def _parse_numbers(text: str) -> Float64Array | None:
    """Parse tab-separated numbers as a JSON array, with NaN for an empty cell. Return None for any other text."""
    if "," in text:
        return None
    padded = f"\t{text}\t".replace("\t\t", "\tnull\t").replace("\t\t", "\tnull\t")
    try:
        return np.array(NUMBERS_DECODER.decode("[" + padded[1:-1].replace("\t", ",") + "]"), dtype=float)
    except msgspec.DecodeError:
        return None


def _parse_outcome(columns: dict[str, list[str]]) -> Outcome:
    if "class" in columns:
        return CategoricalOutcome(columns["class"])
    values = _parse_numbers("\t".join(columns.get("outcome") or columns["time"]))
    if values is None or not set(columns.get("event", ())) <= {"0", "1"}:
        raise InputError(f"{NOT_A_COHORT_TABLE} Its outcome is not numeric, or an event is not 1 or 0.")
    if "outcome" in columns:
        return ContinuousOutcome(values)
    return SurvivalOutcome(values, np.array(columns["event"]) == "1")


def _parse_layers(cells: list[str], feature_ids: list[str]) -> list[str]:
    layers = [name.partition(LAYER_SEPARATOR)[0] for name in feature_ids]
    if not set(layers) <= set(cells[0].split(LAYER_SEPARATOR)):
        raise InputError(f"{NOT_A_COHORT_TABLE} Its features are not named after its '{LAYERS_COLUMN}'.")
    return layers
