"""Recognize a long table from its header and its first rows."""

import itertools

import numpy as np

from aimarkerfinder.io.readers import headings
from aimarkerfinder.io.readers.cells.numbers import NumberParser, is_integer_valued
from aimarkerfinder.io.readers.formats.base import PLAIN
from aimarkerfinder.io.readers.headings import find_matches
from aimarkerfinder.io.readers.names import find_headings
from aimarkerfinder.io.readers.table.header import Table
from aimarkerfinder.io.readers.table.matrix import Request, require_column

MAX_COLUMN_COUNT = 60
# The proportion of rows that have a pair of sample and feature of their own.
MIN_UNIQUE_PAIR_PROPORTION = 0.9
MIN_PAIRS_PER_KEY = 1.5


def find_long_columns(table: Table, request: Request) -> tuple[int, int, int] | None:
    """Return the columns of the samples, the features and the values, if `table` is long.

    Two of them must be known by the format, a heading, an option or known names. The data may supply the third.
    """
    header, found, options = table.header, table.format, request.options
    samples, features = (find_headings([name], header) for name in (options.sample_column, options.feature_column))
    if found.shape == "long":
        if options.feature_column:
            require_column(options.feature_column, header, "feature_column")
        samples = samples or find_matches(found.sample_ids, header)
        features = features or find_matches(found.feature_ids, header)
        return samples[0], features[0], find_matches(found.values, header)[0]
    if found is not PLAIN or options.samples_in or not 3 <= len(header) <= MAX_COLUMN_COUNT:
        return None
    if len(rows := [cells for _, text in table.first_rows if len(cells := text.split("\t")) >= len(header)]) < 2:
        return None
    columns = [[cells[column].strip() for cells in rows] for column in range(len(header))]
    parser = NumberParser([cell for cells in columns for cell in cells[:50]], options.decimal)
    numbers = list(map(parser.parse_cells, columns))
    numeric = [column for column, values in enumerate(numbers) if np.isfinite(values).sum() > np.isinf(values).sum()]
    fractional = [column for column in numeric if not is_integer_valued(numbers[column])]
    class_columns = find_matches(headings.CLASS_PATTERN, header)
    texts = [column for column, cells in enumerate(columns) if any(cells) and column not in numeric + class_columns]
    texts.sort(key=lambda column: -len(set(columns[column])))
    samples = samples or headings.find_sample_headings(header)
    samples += [column for column in texts if all(map(request.is_known_sample, columns[column][:20]))]
    features = features or find_matches(headings.LONG_FEATURE_PATTERNS, header)
    features += [column for column in texts if not set(columns[column]).isdisjoint(request.required_features)]
    values = [column for column in find_matches(headings.VALUE_PATTERNS, header) if column in numeric][:1]
    if not (are_keys_known := bool(samples and features)) and not (
        values and samples + features and len(fractional) < 2
    ):
        return None
    if len(values := values or fractional or [column for column in numeric if column not in samples + features]) != 1:
        return None
    for sample, feature in itertools.product(samples or texts, features or texts):
        sample_count, feature_count = len(set(columns[sample])), len(set(columns[feature]))
        pair_count = len(set(zip(columns[sample], columns[feature], strict=True)))
        # Neither key identifies the rows alone. Repeated pairs are accepted here, so that they are reported as such.
        is_crossed = pair_count >= MIN_PAIRS_PER_KEY * max(sample_count, feature_count)
        if are_keys_known and (feature_count > 1 or feature not in class_columns):
            # A file may hold one sample, and the first rows of a longer one may all have one sample or one feature.
            repeats_keys = table.has_more_rows and (max(sample_count, feature_count) < pair_count or feature_count == 1)
            is_crossed |= pair_count >= MIN_UNIQUE_PAIR_PROPORTION * len(rows) and (sample_count == 1 or repeats_keys)
        if is_crossed and len({sample, feature, values[0]}) == 3:
            return sample, feature, values[0]
    return None
