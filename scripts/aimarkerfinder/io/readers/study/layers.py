"""Combine several tables: stack those with the same features, and align those with the same samples as layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aimarkerfinder.data.dataset import UNNAMED_LAYER
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR, LAYERS_COLUMN
from aimarkerfinder.io.readers.cells.numbers import TEXT
from aimarkerfinder.io.readers.names import make_unique, strip_decoration
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study.matching import match_names
from aimarkerfinder.io.readers.study.stacking import Table, group_tables, stack_tables, summarize_sources
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, split_columns, split_rows
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

# With so many features, a sample of zeros alone was not measured, unless the values are codes such as genotypes.
MIN_FEATURES_FOR_ALL_ZERO, MAX_CODE = 20, 2


@dataclass(frozen=True)
class Layer(Table):
    """A table whose feature ids lack the prefix `name`. `rows` has each study sample's row in it, or -1."""

    rows: list[int]

    @cached_property
    def feature_ids(self) -> list[str]:
        """The feature ids with the layer's prefix."""
        names = self.matrix.feature_ids
        return [self.name + LAYER_SEPARATOR + name for name in names] if self.name else names

    @cached_property
    def _maxima(self) -> Float64Array:
        return np.fmax.reduce(self.matrix.values, axis=1)

    def find_measured_samples(self, is_zero_missing: bool) -> BoolArray:
        """Mark the study samples that have a value in this layer."""
        is_measured, is_wide = ~np.isnan(self._maxima), len(self.feature_ids) >= MIN_FEATURES_FOR_ALL_ZERO
        if is_zero_missing or (is_wide and (self._maxima > MAX_CODE).any()):
            is_measured[self._maxima == 0] = (self.matrix.values[self._maxima == 0] < 0).any(axis=1)
        return np.append(is_measured, False)[self.rows]

    def copy_values(self, samples: IntArray, columns: IntArray, is_zero_missing: bool, output: Float64Array) -> None:
        """Write the (len(samples), len(columns)) values to `output`, with NaN for the samples that the layer lacks.

        If the indices increase and the matrix is row-major, `output` may be its own upper left corner.
        """
        values, rows = self.matrix.values, np.array(self.rows)[samples]
        is_measured, is_transposed = self.find_measured_samples(is_zero_missing), values.strides[0] < values.strides[1]
        for part in split_columns(*output.shape) if is_transposed else split_rows(len(rows), values.shape[1]):
            block = values.T[columns[part]].T[rows] if is_transposed else values[rows[part]].take(columns, axis=1)
            output[(..., part) if is_transposed else part] = (
                np.where(block, block, np.nan) if is_zero_missing else block
            )
        output[~is_measured[samples]] = np.nan

    def require_numbers(self, values: Float64Array, samples: IntArray, columns: IntArray) -> None:
        """Raise `InputError` if `values`, which `copy_values` wrote for these indices, has a cell of text."""
        if TEXT in self._maxima and values.size and (has_text := np.fmax.reduce(values, axis=1) == TEXT).any():
            row, column = self.rows[samples[has_text.argmax()]], columns[(values[has_text.argmax()] == TEXT).argmax()]
            location, text = self.matrix.get_cell(row, int(column))
            raise InputError(
                f"{self.source}: {location}, sample '{self.matrix.sample_ids[row]}', feature "
                f"'{self.feature_ids[column]}': '{text}' is not a plain number ({has_text.sum()} samples have such "
                "cells). Write numbers without brackets or units, and NA if missing; name the decimal mark "
                f"({mark_option('decimal')}); or leave the sample or the feature out ({mark_option('exclude')})."
            )


def build_layers(tables: list[Table], options: ReaderOptions, log: DecisionLog) -> tuple[list[str], list[Layer]]:
    """Return the ids of the samples of any table, and the layers. The tables that only describe samples come last."""
    described = [table for table in tables if not table.matrix.feature_ids and not table.matrix.is_single_sample]
    groups = group_tables([table for table in tables if table.matrix.feature_ids or table.matrix.is_single_sample])
    stacked = [
        Table(name, summarize_sources(group), stack_tables(group, options.memory_limit, log))
        for name, group in zip(_name_layers(groups, split_names(options.layer_names)), groups, strict=True)
    ]
    first, *others = *(_split_cohort_table(stacked[0]) if len(stacked) == 1 else stacked), *described
    sample_ids, all_rows = list(first.matrix.sample_ids), [{row: row for row in range(len(first.matrix.sample_ids))}]
    for table in others:
        if not (pairs := match_names(names := table.matrix.sample_ids, sample_ids)):
            raise InputError(
                f"{table.source} shares neither its samples nor its features with {first.source}: its samples are "
                f"{format_names(names, 3)}, and the other's are {format_names(sample_ids, 3)}. Use the same sample "
                "names in all layers."
            )
        new_rows = [row for row in range(len(names)) if row not in pairs]
        all_rows.append({index: row for row, index in pairs.items()} | dict(enumerate(new_rows, len(sample_ids))))
        sample_ids += (names[row] for row in new_rows)
    return sample_ids, [
        Layer(table.name, table.source, table.matrix, [rows.get(index, -1) for index in range(len(sample_ids))])
        for table, rows in zip((first, *others), all_rows, strict=True)
    ]


def _name_layers(groups: list[list[Table]], names: Sequence[str]) -> list[str]:
    """Return a layer name per group of tables: the user's `names`, or else those of the files."""
    if not names:
        stems = (strip_decoration(group[0].name).replace(LAYER_SEPARATOR, " ").strip() for group in groups)
        return make_unique(stem or "layer" for stem in stems) if len(groups) > 1 else [UNNAMED_LAYER]
    if len(names) != len(groups) or LAYER_SEPARATOR in "".join(names):
        raise InputError(
            f"the {sum(map(len, groups))} table(s) form {len(groups)} layer(s), but the layer names are "
            f"{format_names(names)}. Give one distinct name per layer, without '{LAYER_SEPARATOR}' "
            f"({mark_option('layer_names')}). Tables with the same features and other samples are one layer."
        )
    return list(names)


def _split_cohort_table(table: Table) -> list[Table]:
    """Return a table per layer if `table` has the `layers` column of a cohort table, and else `table` alone."""
    fields = dict(table.matrix.sample_fields)
    names = {name for cell in set(fields.pop(LAYERS_COLUMN, ())) for name in cell.split(LAYER_SEPARATOR)}
    parts = [name.partition(LAYER_SEPARATOR) for name in table.matrix.feature_ids] if names else []
    if not parts or not names.issuperset(prefixes := [part[0] for part in parts]):
        return [table]
    matrix = replace(table.matrix, sample_fields=fields, feature_ids=[part[2] for part in parts])
    return [
        Table(name, table.source, matrix.drop(features=[i for i, prefix in enumerate(prefixes) if prefix != name]))
        for name in dict.fromkeys(prefixes)
    ]
