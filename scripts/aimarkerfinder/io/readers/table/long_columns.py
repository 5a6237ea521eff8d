"""Recognize a long table, which has a row per sample and feature, from its header and its first rows."""

import itertools
from typing import NamedTuple

import numpy as np

from aimarkerfinder.io.readers.cells.numbers import NumberParser, is_integer_valued
from aimarkerfinder.io.readers.formats.base import PLAIN
from aimarkerfinder.io.readers.headings import (
    CLASS_PATTERN,
    LONG_FEATURE_PATTERNS,
    VALUE_PATTERNS,
    find_matches,
    find_preferred,
    find_sample_headings,
)
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import Request, require_column

MAX_COLUMN_COUNT = 60
# The proportion of rows that have a pair of sample and feature of their own.
MIN_UNIQUE_PAIR_PROPORTION = 0.9
MIN_PAIRS_PER_KEY = 1.5


class LongColumns(NamedTuple):
    """The indices of the columns with the sample ids, the feature ids and the values."""

    sample: int
    feature: int
    value: int


def find_long_columns(table: Table, request: Request) -> LongColumns | None:
    """Return the key columns if `table` is long."""
    header, found, options = table.header, table.format, request.options
    if found.shape != "long" and (found is not PLAIN or options.samples_in or not 3 <= len(header) <= MAX_COLUMN_COUNT):
        return None
    samples, features = (
        [column] if name and (column := find_heading(name, header)) is not None else []
        for name in (options.sample_column, options.feature_column)
    )
    if found.shape == "long":
        if options.feature_column:
            require_column(options.feature_column, header, "feature_column")
        samples, features = (
            samples + find_preferred(found.sample_ids, header),
            features + find_preferred(found.feature_ids, header),
        )
        return LongColumns(samples[0], features[0], find_preferred(found.values, header)[0])
    rows = [cells for _, text in table.first_rows if len(cells := text.split("\t")) >= len(header)]
    if len(rows) < 2:
        return None
    columns = [[cells[column].strip() for cells in rows] for column in range(len(header))]
    samples, features = (
        samples or find_sample_headings(header),
        features or find_preferred(LONG_FEATURE_PATTERNS, header),
    )
    return _infer_long_columns(table, columns, samples, features, request)


def _infer_long_columns(
    table: Table, columns: list[list[str]], samples: list[int], features: list[int], request: Request
) -> LongColumns | None:
    """Identify two of the three columns by heading, option or known names. The data may supply the third."""
    parser = NumberParser([cell for cells in columns for cell in cells[:50]], request.options.decimal)
    numbers = [parser.parse_cells("\t".join(cells)) for cells in columns]
    numeric = [column for column, values in enumerate(numbers) if np.isfinite(values).sum() > np.isinf(values).sum()]
    fractional = [column for column in numeric if not is_integer_valued(numbers[column])]
    class_columns = find_matches(CLASS_PATTERN, table.header)
    texts = [column for column, cells in enumerate(columns) if any(cells) and column not in numeric + class_columns]
    texts.sort(key=lambda column: -len(set(columns[column])))
    samples += [column for column in texts if all(map(request.is_known_sample, columns[column][:20]))]
    features += [column for column in texts if not set(columns[column]).isdisjoint(request.required_features)]
    values = [column for column in find_preferred(VALUE_PATTERNS, table.header) if column in numeric]
    are_keys_known = bool(samples and features)
    if sum(map(bool, (samples, features, values))) < 2 or (not are_keys_known and len(fractional) > 1):
        return None
    if (
        not values
        and len(values := fractional or [column for column in numeric if column not in samples + features]) != 1
    ):
        return None
    for sample, feature in itertools.product(samples or texts, features or texts):
        sample_count, feature_count = len(set(columns[sample])), len(set(columns[feature]))
        pair_count = len(set(zip(columns[sample], columns[feature], strict=True)))
        # Neither key identifies the rows alone. Repeated pairs are accepted here, so that they are reported as such.
        is_crossed = pair_count >= MIN_PAIRS_PER_KEY * max(sample_count, feature_count)
        if are_keys_known and (feature_count > 1 or feature not in class_columns):
            # A file may hold one sample, and the first rows of a longer one may all have one sample or one feature.
            has_unique_pairs = pair_count >= MIN_UNIQUE_PAIR_PROPORTION * len(columns[sample])
            repeats_keys = max(sample_count, feature_count) < pair_count or feature_count == 1
            is_crossed |= has_unique_pairs and (sample_count == 1 or (repeats_keys and not table.is_complete))
        if is_crossed and len({sample, feature, values[0]}) == 3:
            return LongColumns(sample, feature, values[0])
    return None
