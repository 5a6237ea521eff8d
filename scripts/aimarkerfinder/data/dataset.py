"""The values of a study, with what is known about each sample and feature."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from aimarkerfinder.data.design import StudyDesign
from aimarkerfinder.data.outcome import Outcome
from aimarkerfinder.data.provenance import Provenance
from aimarkerfinder.data.structure import SampleStructure, factorize, find_identical_rows
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.utils.arrays import Float64Array, IntArray

UNNAMED_LAYER = ""
BLOCK_CELL_COUNT = 2**16


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of raw values.

    Attributes
    ----------
    values : (sample_count, feature_count)
        NaN marks a missing value.
    outcome
        None for new samples.
    feature_layers
        The layer name of each feature; None for a single table.
    """

    values: Float64Array
    sample_ids: list[str]
    feature_ids: list[str]
    outcome: Outcome | None = None
    design: StudyDesign = field(default_factory=StudyDesign)
    feature_layers: list[str] | None = None
    provenance: Provenance = field(default_factory=Provenance)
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
        for block in _iter_blocks(dataset.values, np.inf):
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
        return replace(
            self,
            values=self.values[rows],
            sample_ids=[self.sample_ids[row] for row in rows],
            outcome=self.outcome and self.outcome.take(rows),
            design=self.design.take(rows),
        )

    def take_features(self, columns: IntArray) -> "Dataset":
        """Return the features at the indices `columns`."""
        if np.array_equal(columns, np.arange(len(self.feature_ids))):
            return self
        indices = columns.tolist()
        return replace(
            self,
            values=self.values.take(columns, axis=1),
            feature_ids=[self.feature_ids[column] for column in indices],
            feature_layers=self.feature_layers and [self.feature_layers[column] for column in indices],
        )

    def sort(self) -> "Dataset":
        """Return the rows and columns ordered by content, so that random draws don't depend on the file's order."""
        if self._is_sorted:
            return self
        dataset = self.take_features(_order_columns(self.values, self.feature_ids))
        column_weights = np.linspace(1, 2, len(self.feature_ids))
        row_keys = np.concatenate([(block * column_weights).sum(axis=1) for block in _iter_blocks(dataset.values, 0.0)])
        dataset = dataset.take_samples(np.lexsort((np.array(self.sample_ids), self.get_outcome().levels, row_keys)))
        object.__setattr__(dataset, "_is_sorted", True)
        return dataset


def _iter_blocks(values: Float64Array, fill: float) -> Iterator[Float64Array]:
    """Yield contiguous blocks of rows that fit the processor's cache, with `fill` in place of NaN."""
    row_count = max(1, BLOCK_CELL_COUNT // max(1, values.shape[1]))
    for start in range(0, len(values), row_count):
        block = np.ascontiguousarray(values[start : start + row_count])
        is_missing = np.isnan(block)
        yield np.where(is_missing, fill, block) if is_missing.any() else block


def _order_columns(values: Float64Array, feature_ids: list[str]) -> IntArray:
    """Order the columns by the sum of their sorted values, which is independent of the row order; then by name."""
    sums, magnitudes = np.zeros((2, values.shape[1]))
    for block in _iter_blocks(values, 0.0):
        sums += block.sum(axis=0)
        magnitudes += np.abs(block).sum(axis=0)
    # Sorting is slow, so it is done only for the columns whose order round-off could change.
    order = np.argsort(sums)
    errors = 2 * len(values) * np.finfo(float).eps * magnitudes[order]
    highest_below = np.maximum.accumulate(sums[order] + errors)[:-1]
    lowest_above = np.minimum.accumulate((sums[order] - errors)[::-1])[::-1][1:]
    overlaps = highest_below >= lowest_above
    is_ambiguous = np.r_[False, overlaps][: len(order)] | np.r_[overlaps, False][: len(order)]
    columns = order[is_ambiguous]
    exact_sums = np.nansum(np.sort(np.ascontiguousarray(values[:, columns].T), axis=1), axis=1)
    order[is_ambiguous] = columns[
        np.lexsort((np.array([feature_ids[column] for column in columns], dtype=str), exact_sums))
    ]
    return order
