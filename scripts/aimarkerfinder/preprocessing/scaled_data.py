"""The input of selection: scaled values with the outcome and the sample structure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.data import Dataset, Outcome, SampleStructure
from aimarkerfinder.preprocessing.imputation import compute_low_fill, impute_and_log, standardize_both_fills
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array, IntArray, split_columns
from aimarkerfinder.utils.random import create_rng


@dataclass(frozen=True, eq=False)
class OmittedFeatures:
    """The usable features of a large table that did not pass the screen.

    Attributes
    ----------
    counts : (layer_count,)
    iter_blocks
        Scales them anew, in blocks of columns. None where no test is reported, as in a fold, and they are only counted.
    rows
        The indices of the blocks' rows that are in use; None for all.
    """

    counts: IntArray
    iter_blocks: Callable[[], Iterator["ScaledData"]] | None = None
    rows: IntArray | None = None


@dataclass(frozen=True, eq=False)
class ScaledData:
    """A table of z-scores, with its outcome and the structure of its samples.

    Attributes
    ----------
    values : (sample_count, feature_count)
        In a layer that a sample lacks, each feature's mean.
    has_layer : (sample_count, layer_count)
        Its columns are indexed by `layer_indices`.
    imputed_columns
        The columns whose fill the outcome chose. A test must allow for that choice.
    low_fill, median_fill : (sample_count, len(imputed_columns))
        Their z-scores under both candidates.
    included_columns
        The columns that every panel has, in the user's order.
    ratio_scales : (feature_count,)
        For a model of ratios, each feature's scale in log units; infinite for one that is in no ratio. Else None.
    omitted
        None unless the table was screened.
    """

    values: Float64Array
    feature_ids: list[str]
    layer_indices: IntArray
    outcome: Outcome
    structure: SampleStructure
    imputed_columns: IntArray
    low_fill: Float32Array
    median_fill: Float32Array
    has_layer: BoolArray
    included_columns: IntArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    ratio_scales: Float64Array | None = None
    omitted: OmittedFeatures | None = None

    @classmethod
    def from_dataset(cls, dataset: Dataset, scaler: Scaler, is_fill_supervised: bool, clip_sd: float) -> "ScaledData":
        """Scale the normalized values of `dataset`. `clip_sd` limits the z-scores of the fill's candidates."""
        values = dataset.values if dataset.has_layer.all() else scaler.fill_absent(dataset.values, dataset.is_absent)
        columns = np.flatnonzero(np.isnan(values.sum(axis=0)) if is_fill_supervised else [])
        low_fill, median_fill = np.zeros((2, len(values), len(columns)), np.float32)
        for layer_index, is_present in enumerate(dataset.has_layer.T):
            # A layer's columns are contiguous.
            indices = np.flatnonzero(dataset.layer_indices[columns] == layer_index)
            rows = slice(None) if is_present.all() else is_present
            for block in (indices[part] for part in split_columns(len(values), len(indices))):
                present = values.take(columns[block], axis=1)[rows]
                views = standardize_both_fills(present, scaler.is_logged[columns[block]])[1]
                for fill, view in zip((low_fill, median_fill), views, strict=True):
                    fill[rows, block[0] : block[-1] + 1] = view.clip(-clip_sd, clip_sd, out=view)
        return cls(
            values=scaler.transform(values),
            feature_ids=dataset.feature_ids,
            layer_indices=dataset.layer_indices,
            outcome=dataset.get_outcome(),
            structure=dataset.structure,
            imputed_columns=columns,
            low_fill=low_fill,
            median_fill=median_fill,
            has_layer=dataset.has_layer,
        )

    def with_block(
        self, layer_index: int, values: Float64Array, is_logged: BoolArray, widths: IntArray, settings: AugmentSettings
    ) -> "ScaledData":
        """Return other features of these samples, with empty ids, and scaled only as far as the signal test needs.

        Parameters
        ----------
        values : (present_count, block_feature_count)
            Normalized features of the layer `layer_index`, for the samples that have it.
        is_logged : (block_feature_count,)
        widths : (layer_count,)
            The result's `layer_widths`.
        """
        is_incomplete = np.isnan(values.sum(axis=0))
        if is_incomplete.any():
            views = standardize_both_fills(values, is_logged)[1]
        else:
            floor = compute_low_fill(values, is_logged) if is_logged.any() else None
            views = [standardize(values if floor is None else impute_and_log(values, floor, floor, is_logged))]
        is_present = self.has_layer[:, layer_index]
        for index, view in enumerate(views):
            view.clip(-settings.clip, settings.clip, out=view)
            if not is_present.all():
                views[index] = np.zeros((len(is_present), view.shape[1]), view.dtype)
                views[index][is_present] = view
        columns = np.flatnonzero(is_incomplete & (settings.fill == "auto"))
        low_fill, median_fill = (
            (view if len(columns) == view.shape[1] else view[:, columns]).astype(np.float32, copy=False)
            for view in (views[0], views[-1])
        )
        layer_indices = np.full(len(is_logged), layer_index)
        return replace(
            self,
            values=views[0 if settings.fill == "low" else -1],
            feature_ids=[""] * len(is_logged),
            layer_indices=layer_indices,
            imputed_columns=columns,
            low_fill=low_fill,
            median_fill=median_fill,
            included_columns=columns[:0],
            ratio_scales=None,
            omitted=OmittedFeatures(widths - np.bincount(layer_indices, minlength=len(widths))),
        )

    @property
    def is_absent(self) -> BoolArray:
        """Whether each cell is in a layer that its sample lacks: (sample_count, feature_count)."""
        return ~self.has_layer[:, self.layer_indices]

    @property
    def layer_widths(self) -> IntArray:
        """The (layer_count,) numbers of features, with the omitted ones."""
        widths = np.bincount(self.layer_indices, minlength=self.has_layer.shape[1])
        return widths + self.omitted.counts if self.omitted else widths

    @property
    def total_feature_count(self) -> int:
        """The number of features, with the omitted ones."""
        return int(self.layer_widths.sum())

    def iter_omitted_blocks(self) -> Iterator["ScaledData"]:
        """Yield the omitted features in blocks of one layer each, with this table's rows, outcome and structure."""
        if not self.omitted or not self.omitted.iter_blocks:
            return
        for block in self.omitted.iter_blocks():
            selected = block if self.omitted.rows is None else block.take_samples(self.omitted.rows)
            yield replace(selected, outcome=self.outcome, structure=self.structure)

    def impute_from_donors(self, seed: int) -> "ScaledData":
        """Copy each layer that a sample lacks from a random sample that has it, so that no model can learn who does."""
        if self.has_layer.all():
            return self
        values, rng = self.values.copy(), create_rng(seed, "donors")
        for index, is_present in enumerate(self.has_layer.T):
            if is_present.any():
                columns = self.layer_indices == index
                donors = np.resize(rng.permutation(np.flatnonzero(is_present)), np.count_nonzero(~is_present))
                values[np.ix_(~is_present, columns)] = values[np.ix_(donors, columns)]
        return replace(self, values=values)

    def get_columns(self, feature_ids: Sequence[str]) -> IntArray:
        """Return the column index of each of a few `feature_ids`."""
        names = set(feature_ids)
        columns = {name: column for column, name in enumerate(self.feature_ids if names else ()) if name in names}
        return np.array([columns[name] for name in feature_ids], dtype=np.int64)

    def get_outcome_blind_values(self) -> Float64Array:
        """Return `values` with `low_fill` in the imputed columns."""
        if not len(self.imputed_columns):
            return self.values
        values = self.values.copy()
        values[:, self.imputed_columns] = self.low_fill
        return values

    def take_features(self, columns: IntArray) -> "ScaledData":
        """Return the features at the indices `columns`."""
        if np.array_equal(columns, np.arange(len(self.feature_ids))):
            return self
        imputed_columns = np.flatnonzero(np.isin(columns, self.imputed_columns))
        order = np.argsort(self.imputed_columns)
        sources = order[np.searchsorted(self.imputed_columns[order], columns[imputed_columns])]
        return replace(
            self,
            values=self.values.take(columns, axis=1),
            feature_ids=[self.feature_ids[column] for column in columns],
            layer_indices=self.layer_indices[columns],
            imputed_columns=imputed_columns,
            low_fill=self.low_fill[:, sources],
            median_fill=self.median_fill[:, sources],
            included_columns=np.nonzero(self.included_columns[:, None] == columns)[1],
            ratio_scales=None if self.ratio_scales is None else self.ratio_scales[columns],
        )

    def take_samples(self, rows: IntArray) -> "ScaledData":
        """Return the samples at the indices `rows`. The scaling and the fill stay those of all samples."""
        outcome, values, omitted = self.outcome.take(rows), self.values[rows], self.omitted
        if omitted:
            omitted = replace(omitted, rows=rows if omitted.rows is None else omitted.rows[rows])
        return replace(
            self,
            values=values,
            outcome=outcome,
            structure=self.structure.take(rows, outcome),
            imputed_columns=self.imputed_columns[:0],
            low_fill=self.low_fill[rows, :0],
            median_fill=self.low_fill[rows, :0],
            has_layer=self.has_layer[rows],
            omitted=omitted,
        )
