"""Combine several tables: stack those with the same features, and align those with the same samples as layers."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain

import numpy as np

from aimarkerfinder.data.dataset import UNNAMED_LAYER, choose_dtype
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR, LAYERS_COLUMN
from aimarkerfinder.io.readers.cells import TEXT, check_limits
from aimarkerfinder.io.readers.cells.limits import check_table_size
from aimarkerfinder.io.readers.names import fold_case, make_unique, strip_decoration
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study.identities import require_same_identities
from aimarkerfinder.io.readers.study.matching import match_names
from aimarkerfinder.io.readers.table import Fields, Matrix, add_field
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, split_rows
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

# The field that says which of several stacked tables a sample came from.
TABLE_FIELD = "input table"
MIN_OVERLAP = 0.5
# With so many features, a sample of zeros alone was not measured, unless the values are codes such as genotypes.
MIN_FEATURES_FOR_ALL_ZERO, MAX_CODE = 20, 2


@dataclass(frozen=True)
class Table:
    """The matrix of one file. `name` is how the user knows the file, and `source` prefixes its errors."""

    name: str
    source: str
    matrix: Matrix


@dataclass(frozen=True)
class Layer(Table):
    """A table whose feature ids lack the prefix `name`. `rows` has each study sample's row in it, or -1."""

    rows: IntArray

    @cached_property
    def feature_ids(self) -> list[str]:
        """The feature ids with the layer's prefix."""
        names = self.matrix.feature_ids
        return [self.name + LAYER_SEPARATOR + name for name in names] if self.name else names

    @cached_property
    def _extremes(self) -> tuple[Float64Array, Float64Array]:
        return np.fmin.reduce(self.matrix.values, axis=1), np.fmax.reduce(self.matrix.values, axis=1)

    def find_measured_samples(self, is_zero_missing: bool) -> BoolArray:
        """Mark the study samples that have a value in this layer."""
        (lowest, highest), feature_count = self._extremes, len(self.matrix.feature_ids)
        is_measured = ~np.isnan(highest)
        if is_zero_missing or (feature_count >= MIN_FEATURES_FOR_ALL_ZERO and (highest > MAX_CODE).any()):
            is_measured &= (highest != 0) | (lowest != 0)
        return np.append(is_measured, False)[self.rows]

    def extract_values(
        self, samples: IntArray, columns: IntArray, is_zero_missing: bool, output: Float64Array | None = None
    ) -> Float64Array:
        """Return the (len(samples), len(columns)) values, with NaN for the samples that the layer lacks.

        `output` receives them. If the indices increase, it may be the upper left corner of the matrix itself.
        """
        is_measured = self.find_measured_samples(is_zero_missing)[samples]
        values, rows = self.matrix.values, self.rows[samples]
        output = np.empty((len(rows), len(columns))) if output is None else output
        # Blocks follow the memory order.
        is_transposed = values.strides[0] < values.strides[1]
        origin, target, outer, inner = (
            (values.T, output.T, columns, rows) if is_transposed else (values, output, rows, columns)
        )
        is_whole = np.array_equal(inner, np.arange(origin.shape[1]))
        is_same = (
            is_whole and not is_zero_missing and target.shape == origin.shape and np.may_share_memory(target, origin)
        )
        for part in () if is_same else split_rows(len(outer), origin.shape[1]):
            block = origin[outer[part]] if is_whole else origin[outer[part]].take(inner, axis=1)
            target[part] = np.where(block == 0, np.nan, block) if is_zero_missing else block
        output[~is_measured] = np.nan
        return output

    def require_numbers(self, values: Float64Array, samples: IntArray, columns: IntArray) -> None:
        """Raise `InputError` if `values`, which `extract_values` returned for these indices, has a cell of text."""
        if not values.size or TEXT not in self._extremes[1] or TEXT not in (highest := np.fmax.reduce(values, axis=1)):
            return
        index = int((highest == TEXT).argmax())
        row, column = int(self.rows[samples[index]]), int(columns[(values[index] == TEXT).argmax()])
        location, text = self.matrix.get_cell(row, column)
        raise InputError(
            f"{self.source}: {location}, sample '{self.matrix.sample_ids[row]}', feature '{self.feature_ids[column]}': "
            f"'{text}' is not a plain number ({(highest == TEXT).sum()} samples have such cells). Write numbers "
            f"without brackets or units, and NA if missing; name the decimal mark ({mark_option('decimal')}); or "
            f"leave the sample or the feature out ({mark_option('exclude')})."
        )


def build_layers(
    tables: list[Table], options: ReaderOptions, log: DecisionLog
) -> tuple[list[str], list[Layer], list[Layer]]:
    """Return the ids of the samples of any table, the layers, and the tables that only describe samples."""
    measured = [table for table in tables if table.matrix.feature_ids or table.matrix.is_single_sample]
    described = [table for table in tables if not table.matrix.feature_ids and not table.matrix.is_single_sample]
    groups = _group_tables(measured)
    stacked = [
        Table(name, summarize_sources(group), _stack_tables(group, options.memory_limit, log))
        for name, group in zip(_name_layers(measured, groups, split_names(options.layer_names)), groups, strict=True)
    ]
    stacked = _split_cohort_table(stacked[0]) if len(stacked) == 1 else stacked
    ordered = [*stacked, *described]
    sample_ids = list(ordered[0].matrix.sample_ids)
    pairs_by_table = [{row: row for row in range(len(sample_ids))}]
    for table in ordered[1:]:
        if not (pairs := match_names(table.matrix.sample_ids, sample_ids)):
            raise InputError(
                f"{table.source} shares neither its samples nor its features with {ordered[0].source}: its samples "
                f"are {format_names(table.matrix.sample_ids, 3)}, and the other's are {format_names(sample_ids, 3)}. "
                "Use the same sample names in all layers."
            )
        for row, name in enumerate(table.matrix.sample_ids):
            if pairs.setdefault(row, len(sample_ids)) == len(sample_ids):
                sample_ids.append(name)
        pairs_by_table.append(pairs)
    layers = []
    for table, pairs in zip(ordered, pairs_by_table, strict=True):
        rows = np.full(len(sample_ids), -1)
        rows[list(pairs.values())] = list(pairs)
        layers.append(Layer(table.name, table.source, table.matrix, rows))
    return sample_ids, layers[: len(stacked)], layers[len(stacked) :]


def merge_layer_fields(layers: Sequence[Layer]) -> tuple[Fields, dict[str, list[str]]]:
    """Return the layers' fields, and by heading the samples for which two layers disagree.

    A column that disagrees with an earlier layer's is called `layer:heading`.
    """
    fields: Fields = {}
    conflicts: dict[str, list[str]] = {}
    for layer in layers:
        rows, names = layer.rows.tolist(), layer.matrix.sample_ids
        for heading, cells in layer.matrix.sample_fields.items():
            aligned = list(map([*cells, ""].__getitem__, rows))
            triples = list(zip(rows, fields.setdefault(heading, aligned), aligned, strict=True))
            if differing := [
                names[i] for i, old, new in triples if old != new and old and new and fold_case(old) != fold_case(new)
            ]:
                conflicts[heading] = differing
                fields[layer.name + LAYER_SEPARATOR + heading] = aligned
            else:
                fields[heading] = [old or new for _, old, new in triples]
    return fields, conflicts


def summarize_sources(tables: Sequence[Table]) -> str:
    """Return the prefix of an error that concerns all `tables`."""
    return ", ".join(table.source for table in tables[:3]) + (f" and {len(tables) - 3} more" if tables[3:] else "")


def _group_tables(tables: Sequence[Table]) -> list[list[Table]]:
    """Group the tables that have the same features and other samples. Each group is a layer."""
    groups: list[list[Table]] = []
    for table in tables:
        for group in groups:
            first, matrix = group[0].matrix, table.matrix
            if first.is_single_sample and matrix.is_single_sample and first.format.name == matrix.format.name:
                break
            sample_ids = [name for member in group for name in member.matrix.sample_ids]
            has_same_features = _compute_overlap(first.feature_ids, matrix.feature_ids) >= MIN_OVERLAP
            if has_same_features and _compute_overlap(sample_ids, matrix.sample_ids) < MIN_OVERLAP:
                break
        else:
            groups.append(group := [])
        group.append(table)
    return groups


def _name_layers(tables: Sequence[Table], groups: list[list[Table]], given_names: Sequence[str]) -> list[str]:
    """Return a layer name per group. `given_names` has one per group or one per table; the default is the file's."""
    if not given_names:
        stems = (strip_decoration(group[0].name).replace(LAYER_SEPARATOR, " ").strip() for group in groups)
        return make_unique(stem or "layer" for stem in stems) if len(groups) > 1 else [UNNAMED_LAYER]
    if len(given_names) != len(groups):
        raise InputError(
            f"the {len(tables)} table(s) form {len(groups)} layer(s), but the layer names are "
            f"{format_names(given_names)}. Give one distinct name per layer ({mark_option('layer_names')}). Tables "
            "with the same features and other samples are one layer."
        )
    if invalid_names := [name for name in given_names if LAYER_SEPARATOR in name]:
        raise InputError(
            f"the layer name {format_names(invalid_names)} holds '{LAYER_SEPARATOR}', which separates a layer's name "
            f"from a feature's. Choose another ({mark_option('layer_names')})."
        )
    return list(given_names)


def _split_cohort_table(table: Table) -> list[Table]:
    """Return a table per layer if `table` has the `layers` column of a cohort table, and else `table` alone."""
    fields = dict(table.matrix.sample_fields)
    names = {name for cell in set(fields.pop(LAYERS_COLUMN, ())) for name in cell.split(LAYER_SEPARATOR)}
    parts = [name.partition(LAYER_SEPARATOR) for name in table.matrix.feature_ids] if names else []
    if not parts or not names.issuperset(prefix for prefix, _, _ in parts):
        return [table]
    tables = []
    for name in dict.fromkeys(prefix for prefix, _, _ in parts):
        columns = [column for column, part in enumerate(parts) if part[0] == name]
        matrix = replace(table.matrix.take_features(columns), feature_ids=[parts[column][2] for column in columns])
        tables.append(Table(name, table.source, replace(matrix, sample_fields=fields)))
    return tables


def _stack_tables(tables: Sequence[Table], memory_limit: float, log: DecisionLog) -> Matrix:
    """Return the samples of all `tables`: with all features if each lists only those detected, else the shared ones."""
    matrices = [table.matrix for table in tables]
    first = matrices[0]
    if len(matrices) == 1:
        return first
    feature_ids = list(dict.fromkeys(chain.from_iterable(matrix.feature_ids for matrix in matrices)))
    is_ragged = any(len(matrix.feature_ids) < len(feature_ids) for matrix in matrices)
    is_sparse = is_ragged and first.is_single_sample and all(matrix.values.all() for matrix in matrices)
    # An undetected count or proportion is zero; an undetected intensity is missing.
    are_counts = is_sparse and all(_are_counts_or_proportions(matrix.values) for matrix in matrices)
    absent_is_zero = first.format.absent_is_zero or are_counts
    if is_ragged and (absent_is_zero or is_sparse):
        value = "zero" if absent_is_zero else "a missing value"
        log.decide("absent features", f"read as {value}", "each table lists only the features that were detected")
    elif is_ragged:
        shared_ids = set(first.feature_ids).intersection(*(matrix.feature_ids for matrix in matrices))
        if 2 * len(shared_ids) < len(first.feature_ids):
            table = min(tables, key=lambda table: _compute_overlap(first.feature_ids, table.matrix.feature_ids))
            raise InputError(
                f"{table.source} has the features {format_names(table.matrix.feature_ids, 3)}, and {tables[0].source} "
                f"has {format_names(first.feature_ids, 3)}. Quantify all samples against the same reference."
            )
        log.leave_out("features that not all tables have", (name for name in feature_ids if name not in shared_ids))
        feature_ids = [name for name in feature_ids if name in shared_ids]
    starts = list(accumulate((len(matrix.sample_ids) for matrix in matrices), initial=0))
    shape, columns = (starts[-1], len(feature_ids)), {name: index for index, name in enumerate(feature_ids)}
    check_limits(samples=shape[0])
    check_table_size(shape[0] * shape[1], memory_limit)
    values = np.full(shape, 0.0 if absent_is_zero else np.nan, choose_dtype(shape[0] * shape[1]))
    annotations = {
        heading: np.full(len(feature_ids), "", object) for matrix in matrices for heading in matrix.annotations
    }
    for table, start, stop in reversed(list(zip(tables, starts, starts[1:], strict=False))):
        matrix = table.matrix
        require_same_identities(first, matrix, tables[0].name, table.name)
        if is_aligned := matrix.feature_ids == feature_ids:
            values[start:stop] = matrix.values
        if matrix is first or not is_aligned:
            targets = np.array([columns.get(name, -1) for name in matrix.feature_ids], dtype=np.int64)
            for heading, cells in matrix.annotations.items():
                annotations[heading][targets[targets >= 0]] = np.array(cells, object)[targets >= 0]
        if not is_aligned:
            values[start:stop, targets[targets >= 0]] = matrix.values[:, targets >= 0]
        if not matrix.feature_ids:
            values[start:stop] = np.nan

    def get_cell(row: int, column: int) -> tuple[str, str]:
        index = bisect_right(starts, row) - 1
        matrix = matrices[index]
        location, text = matrix.get_cell(row - starts[index], matrix.feature_ids.index(feature_ids[column]))
        return f"{location} of '{tables[index].name}'", text

    fields = _stack_fields(matrices)
    if not first.is_single_sample:
        table_names = zip(make_unique(table.name for table in tables), matrices, strict=True)
        add_field(fields, TABLE_FIELD, [name for name, matrix in table_names for _ in matrix.sample_ids])
    log.decide("joined tables", format_names(table.name for table in tables), "they have the same features")
    return replace(
        first,
        sample_ids=[name for matrix in matrices for name in matrix.sample_ids],
        sample_locations=[
            f"{location} of table {number} ('{table.name}')"
            for number, table in enumerate(tables, start=1)
            for location in table.matrix.sample_locations
        ],
        sample_fields=fields,
        feature_ids=feature_ids,
        annotations={heading: cells.tolist() for heading, cells in annotations.items()},
        values=values,
        get_cell=get_cell,
        format=replace(first.format, absent_is_zero=absent_is_zero),
        control_types=[kind for matrix in matrices for kind in matrix.control_types or [""] * len(matrix.sample_ids)],
    )


def _are_counts_or_proportions(values: Float64Array) -> bool:
    return bool((values == values.round()).all() or np.isclose(values.sum(), (1, 100), rtol=0.02).any())


def _compute_overlap(names: Sequence[str], others: Sequence[str]) -> float:
    """Return the proportion of the shorter list that the other holds too."""
    return len(set(names).intersection(others)) / max(1, min(len(names), len(others)))


def _stack_fields(matrices: Sequence[Matrix]) -> Fields:
    headings = {fold_case(heading): heading for matrix in reversed(matrices) for heading in matrix.sample_fields}
    fields: Fields = {heading: [] for heading in headings.values()}
    for matrix in matrices:
        cells_by_key = {fold_case(heading): cells for heading, cells in matrix.sample_fields.items()}
        for key, heading in headings.items():
            fields[heading] += cells_by_key.get(key, [""] * len(matrix.sample_ids))
    return fields
