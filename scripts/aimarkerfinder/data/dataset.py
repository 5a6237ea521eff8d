"""The values of a study, with what is known about each sample and feature."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from aimarkerfinder.data.design import StudyDesign
from aimarkerfinder.data.outcome import Outcome
from aimarkerfinder.data.provenance import Provenance
from aimarkerfinder.data.structure import SampleStructure, factorize, find_identical_rows
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils.arrays import (
    BoolArray,
    Float64Array,
    IntArray,
    convert_to_row_major,
    split_columns,
    split_rows,
)

UNNAMED_LAYER = ""
MIN_FLOAT32_CELL_COUNT = 20_000_000
# Copying a range of columns and dropping most of them is faster than indexing each cell, up to this ratio of widths.
MAX_WINDOW_RATIO = 8
# The cached properties of a `Dataset` that depend on its features alone, and that a subset of its samples inherits.
FEATURE_CACHES = ("layer_names", "layer_indices", "_feature_indices")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of raw values.

    Attributes
    ----------
    values : (sample_count, feature_count)
        NaN marks a missing value. A large table may be float32: see `choose_dtype`.
    outcome
        None for new samples.
    feature_layers
        The layer name of each feature; None for a single table.
    absent_samples
        The ids of the samples that lack a layer, by its name. If None, they are those without any value in it.
    """

    values: Float64Array
    sample_ids: list[str]
    feature_ids: list[str]
    outcome: Outcome | None = None
    design: StudyDesign = field(default_factory=StudyDesign)
    feature_layers: list[str] | None = None
    provenance: Provenance = field(default_factory=Provenance)
    absent_samples: dict[str, list[str]] | None = None
    # Not an init field, so that `replace` resets it.
    _is_sorted: bool = field(default=False, init=False, repr=False)

    def get_outcome(self) -> Outcome:
        """Return the outcome, which training requires."""
        if self.outcome is None:
            raise InputError("the samples have no outcome. Give a class, a value or a survival time for each.")
        return self.outcome

    @cached_property
    def layer_names(self) -> list[str]:
        """The sorted layer names; `UNNAMED_LAYER` alone for a single table."""
        return sorted(set(self.feature_layers or [UNNAMED_LAYER]))

    @cached_property
    def layer_indices(self) -> IntArray:
        """Each feature's index into `layer_names`."""
        if self.feature_layers is None:
            return np.zeros(len(self.feature_ids), dtype=np.int64)
        return np.searchsorted(self.layer_names, self.feature_layers)

    @cached_property
    def has_layer(self) -> BoolArray:
        """Whether each sample has each of `layer_names`: (sample_count, layer_count). All have a single table."""
        if self.feature_layers is None or self.absent_samples is not None:
            absent_ids = [set((self.absent_samples or {}).get(name, ())) for name in self.layer_names]
            return np.array([[name not in ids for name in self.sample_ids] for ids in absent_ids], dtype=bool).T
        has_layer = np.zeros((len(self.sample_ids), len(self.layer_names)), dtype=bool)
        is_in_layer = self.layer_indices[:, None] == np.arange(len(self.layer_names))
        for rows in split_rows(*self.values.shape):
            has_layer[rows] = ~np.isnan(self.values[rows]) @ is_in_layer
        return has_layer

    @property
    def is_absent(self) -> BoolArray:
        """Whether each cell is in a layer that its sample lacks: (sample_count, feature_count)."""
        return ~self.has_layer[:, self.layer_indices]

    @cached_property
    def identical_rows(self) -> list[list[int]]:
        """Groups of samples that have the same values."""
        return find_identical_rows(self.values)

    @cached_property
    def subject_indices(self) -> IntArray:
        """An index per sample, shared by the samples of one subject and by identical rows."""
        indices = factorize(self.design.subjects or range(len(self.sample_ids)))
        for rows in self.identical_rows:
            indices[np.isin(indices, indices[rows])] = indices[rows[0]]
        return factorize(indices.tolist())

    @cached_property
    def structure(self) -> SampleStructure:
        """The subjects, replicates, batches, confounders and weights, as arrays."""
        sample_count = len(self.sample_ids)
        batches = np.unique(self.design.batches or [""] * sample_count, return_inverse=True)[1]
        confounders = self.design.encode_confounders(np.arange(sample_count), sample_count)
        return SampleStructure.from_outcome(self.get_outcome(), self.subject_indices, batches, confounders)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the content, independent of the order of rows and columns. Stored files depend on it."""
        if (dataset := self.sort()) is not self:
            return dataset.fingerprint
        outcome_columns = dataset.get_outcome().to_columns().values()
        confounders = sorted(dataset.design.confounder_columns.items())
        digest = hashlib.sha256(repr((dataset.feature_ids, *outcome_columns, confounders)).encode())
        digest.update(dataset.subject_indices.tobytes())
        for block in _iter_blocks(dataset.values, np.inf, dataset.values.dtype):
            digest.update(block)
        return digest.hexdigest()[:16]

    @cached_property
    def _feature_indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.feature_ids)}

    def get_columns(self, feature_ids: Sequence[str]) -> IntArray:
        """Return the column index of each of `feature_ids`."""
        return np.array([self._feature_indices[name] for name in feature_ids], dtype=np.int64)

    def find_columns(self, feature_ids: Iterable[str]) -> IntArray:
        """Return the column indices of those of `feature_ids` that this dataset has."""
        indices = self._feature_indices
        return np.array([indices[name] for name in feature_ids if name in indices], dtype=np.int64)

    def take_samples(self, rows: IntArray) -> "Dataset":
        """Return the samples at the indices `rows`."""
        if np.array_equal(rows, np.arange(len(self.sample_ids))):
            return self
        return self._with_samples(rows, self.values[rows])

    def take_features(self, columns: IntArray) -> "Dataset":
        """Return the features at the indices `columns`. Each sample keeps its layers."""
        if np.array_equal(columns, np.arange(len(self.feature_ids))):
            return self
        return self._with_features(columns, self.values.take(columns, axis=1))

    def with_features(self, values: Float64Array, feature_ids: list[str], layers: list[str] | None) -> "Dataset":
        """Return the same samples with other features. Each sample keeps its layers."""
        absent_samples = None
        if layers:
            masks = zip(self.layer_names, ~self.has_layer.T, strict=True)
            absent_samples = {name: [self.sample_ids[row] for row in np.flatnonzero(mask)] for name, mask in masks}
        return replace(
            self, values=values, feature_ids=feature_ids, feature_layers=layers, absent_samples=absent_samples
        )

    def share_structure(self, other: "Dataset") -> "Dataset":
        """Take the `structure` of `other`, which has the same samples, instead of deriving it; return `self`."""
        vars(self).update(structure=other.structure, subject_indices=other.subject_indices)
        return self

    def find_present_samples(self, layer: str) -> BoolArray:
        """Flag the samples that don't lack `layer`."""
        if layer not in self.layer_names:
            return np.ones(len(self.sample_ids), dtype=bool)
        return self.has_layer[:, self.layer_names.index(layer)]

    def sort(self) -> "Dataset":
        """Return the rows and columns ordered by content, so that random draws don't depend on the file's order.

        The values have the type that `choose_dtype` names. They are copied once, however often this is called.
        """
        return self if self._is_sorted else self._sorted

    def estimate_sort_bytes(self) -> int:
        """Return the memory that `sort` has yet to allocate."""
        is_done = self._is_sorted or "_sorted" in vars(self)
        return 0 if is_done else self.values.size * np.dtype(choose_dtype(self.values.size)).itemsize

    @cached_property
    def _sorted(self) -> "Dataset":
        dtype = choose_dtype(self.values.size)
        values = convert_to_row_major(self.values, dtype)
        columns, weights = _order_columns(values, self.feature_ids, dtype), np.linspace(1, 2, len(self.feature_ids))
        values = _gather_cells(values, np.arange(len(values)), columns, dtype)
        keys = [(block * weights).sum(axis=1) for block in _iter_blocks(values, 0.0, dtype)]
        rows = np.lexsort((np.array(self.sample_ids), self.get_outcome().levels, np.concatenate(keys)))
        for part in split_columns(*values.shape):
            values[:, part] = values[rows, part]
        # `_with_features` would fix the samples' layers, which all features still determine.
        dataset = replace(self._with_features(columns, values), absent_samples=self.absent_samples)
        dataset = dataset._with_samples(rows, values)
        object.__setattr__(dataset, "_is_sorted", True)
        return dataset

    def _with_samples(self, rows: IntArray, values: Float64Array) -> "Dataset":
        dataset = replace(
            self,
            values=values,
            sample_ids=[self.sample_ids[row] for row in rows.tolist()],
            outcome=self.outcome and self.outcome.take(rows),
            design=self.design.take(rows),
        )
        vars(dataset).update({name: value for name, value in vars(self).items() if name in FEATURE_CACHES})
        return dataset

    def _with_features(self, columns: IntArray, values: Float64Array) -> "Dataset":
        indices = columns.tolist()
        layers = self.feature_layers and [self.feature_layers[column] for column in indices]
        return self.with_features(values, [self.feature_ids[column] for column in indices], layers)


@dataclass(frozen=True, eq=False)
class DatasetView:
    """The samples at the indices `rows` and the features at the indices `columns` of `dataset`, without a copy."""

    dataset: Dataset
    rows: IntArray
    columns: IntArray

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "DatasetView":
        """Return a view of all of `dataset`."""
        return cls(dataset, np.arange(len(dataset.sample_ids)), np.arange(len(dataset.feature_ids)))

    @cached_property
    def feature_ids(self) -> list[str]:
        """The ids of `columns`."""
        return [self.dataset.feature_ids[column] for column in self.columns.tolist()]

    def take_layer(self, layer: str) -> "DatasetView":
        """Return the features of `layer`, and the samples that have it."""
        is_in_layer = self.dataset.layer_indices[self.columns] == self.dataset.layer_names.index(layer)
        is_present = self.dataset.find_present_samples(layer)[self.rows]
        return DatasetView(self.dataset, self.rows[is_present], self.columns[is_in_layer])

    def copy_values(self, dtype: DTypeLike = np.float64) -> Float64Array:
        """Return the (len(rows), len(columns)) values."""
        return _gather_cells(self.dataset.values, self.rows, self.columns, dtype)

    def iter_row_blocks(self) -> Iterator[Float64Array]:
        """Yield `copy_values` in blocks of rows."""
        for block in split_rows(len(self.rows), len(self.columns)):
            yield replace(self, rows=self.rows[block]).copy_values()

    def to_dataset(self, dtype: DTypeLike = np.float64) -> Dataset:
        """Copy the view into a dataset of its own."""
        values = self.copy_values(dtype)
        return self.dataset._with_features(self.columns, values)._with_samples(self.rows, values)


def choose_dtype(cell_count: int) -> type[np.floating[Any]]:
    """Return the type in which a table of `cell_count` values is held."""
    return np.float32 if cell_count >= MIN_FLOAT32_CELL_COUNT else np.float64


def _gather_cells(values: Float64Array, rows: IntArray, columns: IntArray, dtype: DTypeLike) -> Float64Array:
    """Return the (len(rows), len(columns)) cells of `values` as `dtype`, with no temporary array of that size."""
    gathered = np.empty((len(rows), len(columns)), dtype)
    start, stop = (columns.min(), columns.max() + 1) if len(columns) else (0, 0)
    window, offsets = values[:, start:stop], columns - start
    is_dense, is_whole = stop - start <= MAX_WINDOW_RATIO * len(columns), (np.diff(columns) == 1).all()
    for block in split_rows(len(rows), len(columns)):
        if is_dense:
            gathered[block] = window[rows[block]] if is_whole else window[rows[block]].take(offsets, axis=1)
        elif values.flags.c_contiguous:
            # Twice as fast as `np.ix_`.
            gathered[block] = values.take(rows[block, None] * values.shape[1] + columns)
        else:
            gathered[block] = values[np.ix_(rows[block], columns)]
    return gathered


def _iter_blocks(values: Float64Array, fill: float, dtype: DTypeLike) -> Iterator[Float64Array]:
    """Yield contiguous blocks of rows as `dtype`, with `fill` in place of NaN."""
    for rows in split_rows(*values.shape):
        block = np.ascontiguousarray(values[rows], dtype)
        is_missing = np.isnan(block)
        yield np.where(is_missing, fill, block) if is_missing.any() else block


def _order_columns(values: Float64Array, feature_ids: list[str], dtype: DTypeLike) -> IntArray:
    """Order the columns by the sum of their sorted values, which is independent of the row order; then by name."""
    sums, magnitudes = np.zeros((2, values.shape[1]))
    for part in split_columns(*values.shape):
        for block in _iter_blocks(values[:, part], 0.0, dtype):
            sums[part] += block.sum(axis=0, dtype=np.float64)
            magnitudes[part] += np.abs(block).sum(axis=0)
    # Sorting is slow, so it is done only for the columns whose order round-off could change.
    order = np.argsort(sums)
    errors = 2 * len(values) * np.finfo(float).eps * magnitudes[order]
    highest_below = np.maximum.accumulate(sums[order] + errors)[:-1]
    lowest_above = np.minimum.accumulate((sums[order] - errors)[::-1])[::-1][1:]
    overlaps = highest_below >= lowest_above
    is_ambiguous = np.r_[False, overlaps][: len(order)] | np.r_[overlaps, False][: len(order)]
    columns = np.sort(order[is_ambiguous])
    exact_sums = np.empty(len(columns))
    for part in split_columns(len(values), len(columns)):
        transposed = np.ascontiguousarray(values[:, columns[part]].T, dtype)
        exact_sums[part] = np.nansum(np.sort(transposed, axis=1).astype(np.float64, copy=False), axis=1)
    order[is_ambiguous] = columns[
        np.lexsort((np.array([feature_ids[column] for column in columns], dtype=str), exact_sums))
    ]
    return order
