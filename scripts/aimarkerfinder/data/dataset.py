"""The values of a study, with what is known about each sample and feature."""

import hashlib
from collections.abc import Iterator, Sequence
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
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, split_columns, split_rows

UNNAMED_LAYER = ""
MIN_FLOAT32_CELL_COUNT = 20_000_000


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
        dataset = self.sort()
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

    def take_cells(self, rows: IntArray, columns: IntArray) -> "Dataset":
        """Return the samples at `rows` with the features at `columns`, in float64, without copying other cells."""
        values = gather_cells(self.values, rows, columns, np.float64)
        return self._with_features(columns, values)._with_samples(rows, values)

    def sort(self) -> "Dataset":
        """Return the rows and columns ordered by content, so that random draws don't depend on the file's order.

        The values have the type that `choose_dtype` names. They are copied once, however often this is called.
        """
        return self if self._is_sorted else self._sorted

    @cached_property
    def _sorted(self) -> "Dataset":
        values, dtype = self.values, choose_dtype(self.values.size)
        columns, weights = _order_columns(values, self.feature_ids, dtype), np.linspace(1, 2, len(self.feature_ids))
        keys = [(block.take(columns, axis=1) * weights).sum(axis=1) for block in _iter_blocks(values, 0.0, dtype)]
        rows = np.lexsort((np.array(self.sample_ids), self.get_outcome().levels, np.concatenate(keys)))
        values = gather_cells(values, rows, columns, dtype)
        # `_with_features` would fix the samples' layers, which all features still determine.
        dataset = replace(self._with_features(columns, values), absent_samples=self.absent_samples)
        dataset = dataset._with_samples(rows, values)
        object.__setattr__(dataset, "_is_sorted", True)
        return dataset

    def _with_samples(self, rows: IntArray, values: Float64Array) -> "Dataset":
        return replace(
            self,
            values=values,
            sample_ids=[self.sample_ids[row] for row in rows.tolist()],
            outcome=self.outcome and self.outcome.take(rows),
            design=self.design.take(rows),
        )

    def _with_features(self, columns: IntArray, values: Float64Array) -> "Dataset":
        indices, absent_samples = columns.tolist(), None
        if self.feature_layers:
            masks = zip(self.layer_names, ~self.has_layer.T, strict=True)
            absent_samples = {name: [self.sample_ids[row] for row in np.flatnonzero(mask)] for name, mask in masks}
        return replace(
            self,
            values=values,
            feature_ids=[self.feature_ids[column] for column in indices],
            feature_layers=self.feature_layers and [self.feature_layers[column] for column in indices],
            absent_samples=absent_samples,
        )


def choose_dtype(cell_count: int) -> type[np.floating[Any]]:
    """Return the type in which a table of `cell_count` values is held."""
    return np.float32 if cell_count >= MIN_FLOAT32_CELL_COUNT else np.float64


def gather_cells(values: Float64Array, rows: IntArray, columns: IntArray, dtype: DTypeLike) -> Float64Array:
    """Return the (len(rows), len(columns)) cells of `values` as `dtype`, with no temporary array of that size."""
    gathered = np.empty((len(rows), len(columns)), dtype)
    # Indexing by a slice copies whole runs of memory, several times as fast as indexing each cell.
    is_slice = len(columns) > 0 and (np.diff(columns) == 1).all()
    for block in split_rows(len(rows), len(columns)):
        selection = (rows[block], slice(columns[0], columns[-1] + 1)) if is_slice else np.ix_(rows[block], columns)
        gathered[block] = values[selection]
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
    for block in _iter_blocks(values, 0.0, dtype):
        sums += block.sum(axis=0, dtype=np.float64)
        magnitudes += np.abs(block).sum(axis=0, dtype=np.float64)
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
