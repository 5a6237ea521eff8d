"""The result of the augment step, and the views of it that the later steps take."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.preprocessing.common_factor import UncorrectedFactor
from aimarkerfinder.preprocessing.depth_effects import equalize_depths
from aimarkerfinder.preprocessing.fitting import FittedLayer, NormalizedBlock, normalize_block, restrict_layer
from aimarkerfinder.preprocessing.inclusion import COVARIATE_LAYER, decode_covariate
from aimarkerfinder.preprocessing.preprocessor import Preprocessor, merge_scalers
from aimarkerfinder.preprocessing.scaled_data import OmittedFeatures, ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler, fit_scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray, split_columns
from aimarkerfinder.utils.random import create_rng

# The number of cells in a block of the features that did not pass the screen.
SOURCE_BLOCK_CELL_COUNT = 2**20


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The augment step's result. Only the steps take it; numerical functions take its parts.

    Attributes
    ----------
    fingerprint
        That of the raw dataset.
    dataset
        Sorted and normalized, without the dropped features. Included covariates are features, in `COVARIATE_LAYER`,
        and no longer in the design. Of a large table, it has only the features that passed the screen.
    preprocessors
        One per layer, in the order of the layers' names.
    size_factors : (sample_count, layer_count)
    included_features
        The included features and covariates, by their ids in `dataset`.
    uncorrected_factors
        By layer name. Their size factors are those of the samples that have the layer.
    omitted
        The raw values of the usable features that did not pass the screen; None if there was no screen.
    """

    settings: Settings
    fingerprint: str
    dataset: Dataset
    preprocessors: list[Preprocessor]
    size_factors: Float64Array
    included_features: list[str]
    uncorrected_factors: dict[str, UncorrectedFactor] = field(default_factory=dict)
    omitted: DatasetView | None = None

    @cached_property
    def scaler(self) -> Scaler:
        """The scaler of all columns of `dataset`."""
        return merge_scalers(self.preprocessors, self.dataset.feature_ids)

    @cached_property
    def scaled(self) -> ScaledData:
        """The scaled values, for fitting models."""
        return self._scale(self.dataset)

    @property
    def model_inputs(self) -> Float64Array:
        """The values of `dataset` as a model gets them, with each feature's mean where a sample lacks its layer."""
        return self.scaler.fill_absent(self.dataset.values, self.dataset.is_absent)

    @property
    def covariate_ids(self) -> set[str]:
        """The features that encode included covariates."""
        return {name for layer in self.preprocessors for name in layer.covariate_terms}

    @property
    def included_covariates(self) -> dict[str, list[str]]:
        """The cells of the covariates that `dataset` holds as features, by name."""
        covariates = {}
        for layer in self.preprocessors:
            for name in layer.covariate_levels:
                terms = {key: term for key, term in layer.covariate_terms.items() if term.name == name}
                values = self.dataset.values[:, self.dataset.get_columns(list(terms))]
                covariates[name] = decode_covariate(values, list(terms.values()))
        return covariates

    @property
    def thinned_layers(self) -> list[int]:
        """The indices of the layers of counts, which selection compares at equal depths."""
        return [
            index
            for index, layer in enumerate(self.preprocessors)
            if layer.data_kind == "counts"
            and layer.normalizer
            and self.settings.augment.normalise in ("auto", "total", "ratios")
        ]

    @cached_property
    def selection_data(self) -> ScaledData:
        """The scaled values at equal depths across the outcome, for the autoencoder and the selection."""
        if any(map(self._is_equalized, range(len(self.preprocessors)))):
            return self._scale(self._equalize_depths())
        return self.scaled

    @property
    def dropped_features(self) -> dict[str, list[str]]:
        """The features of all layers that were dropped, by reason."""
        return merge_dropped_features(self.preprocessors)

    @property
    def is_screened(self) -> bool:
        """Whether `dataset` has only those features of a large table that passed the screen."""
        return self.omitted is not None

    @property
    def total_feature_count(self) -> int:
        """The number of usable features, with those that did not pass the screen."""
        return len(self.dataset.feature_ids) + (len(self.omitted.columns) if self.omitted else 0)

    def iter_blocks(self) -> Iterator[tuple[Dataset, BoolArray]]:
        """Yield normalized datasets that together have every usable feature once, with the features' `is_logged`."""
        yield self.dataset, self.scaler.is_logged
        if not self.omitted:
            return
        for index, layer in self._list_measured_layers():
            samples, size_factors = self._get_layer_samples(index)
            is_present = layer.find_present_samples(self.dataset)
            for part in self._split_layer(self.omitted, layer):
                usable, values, is_logged, _ = self._normalize_part(layer, samples, size_factors, part)
                values = FittedLayer(layer, values, size_factors).add_absent_samples(is_present).values
                layers = [layer.layer] * len(is_logged) if self.dataset.feature_layers else None
                yield self.dataset.with_features(values, usable.feature_ids, layers), is_logged

    def add_features(self, feature_ids: Iterable[str]) -> "TrainingSet":
        """Return a training set that also has those of `feature_ids` that did not pass the screen."""
        if not self.omitted or not (names := set(feature_ids).difference(self.dataset.feature_ids)):
            return self
        omitted = self.omitted
        is_added = np.isin(omitted.columns, omitted.dataset.find_columns(names))
        kept_ids = list(set(self.dataset.feature_ids) - self.covariate_ids)
        kept_columns = np.union1d(omitted.dataset.get_columns(kept_ids), omitted.columns[is_added])
        return self.apply_screen(kept_columns, replace(omitted, columns=omitted.columns[~is_added]))

    def get_raw_values(self, columns: IntArray) -> Float64Array:
        """Return the (sample_count, len(columns)) values of the features at `columns`, before normalization."""
        values = self.dataset.values.take(columns, axis=1)
        for preprocessor, size_factors in zip(self.preprocessors, self.size_factors.T, strict=True):
            if preprocessor.normalizer:
                is_in_layer = self._find_layer_mask(preprocessor)[columns]
                values[:, is_in_layer] = preprocessor.normalizer.invert(values[:, is_in_layer], size_factors)
        return values

    def restrict(self, markers: Sequence[str]) -> "TrainingSet":
        """Return the training set of a model of `markers`, in their order, with the preprocessors that it stores."""
        if (extended := self.add_features(markers)) is not self:
            return replace(extended, omitted=None).restrict(markers)
        columns = self.dataset.get_columns(markers)
        values, scores, layers = self.dataset.values.take(columns, axis=1), self.dataset.get_outcome().scores, []
        for preprocessor, size_factors in zip(self.preprocessors, self.size_factors.T, strict=True):
            indices = np.flatnonzero(self._find_layer_mask(preprocessor)[columns])
            is_present = preprocessor.find_present_samples(self.dataset)
            layer = FittedLayer(preprocessor, values[:, indices][is_present], size_factors[is_present])
            names = [markers[index] for index in indices.tolist()]
            layer = restrict_layer(layer, names, scores[is_present], self.settings.augment)
            layers.append(layer.add_absent_samples(is_present))
            values[:, indices] = layers[-1].values
        return replace(
            self,
            dataset=replace(self.dataset.take_features(columns), values=values),
            preprocessors=[layer.preprocessor for layer in layers],
            size_factors=np.column_stack([layer.size_factors for layer in layers]),
            included_features=[name for name in self.included_features if name in markers],
            omitted=None,
        )

    def _find_layer_mask(self, preprocessor: Preprocessor) -> BoolArray:
        is_layer = np.array([name == preprocessor.layer for name in self.dataset.layer_names])
        return is_layer[self.dataset.layer_indices]

    def _scale(self, dataset: Dataset) -> ScaledData:
        settings = self.settings.augment
        data = ScaledData.from_dataset(dataset, self.scaler, settings.fill == "auto", settings.clip)
        data = replace(data, included_columns=data.get_columns(self.included_features))
        if self.omitted:
            counts = self.count_by_layer(self.omitted)
            # On a copy of `self`, which would otherwise be in a reference cycle with its cached `data`.
            iter_blocks = partial(replace(self)._iter_omitted_blocks, data, data.layer_widths + counts)
            is_fold = len(self.omitted.rows) < len(self.omitted.dataset.sample_ids)
            is_tested = not is_fold or self.settings.select.significance < 1
            data = replace(data, omitted=OmittedFeatures(counts, iter_blocks if is_tested else None))
        if settings.normalise != "ratios":
            return data
        is_covariate = np.array([name == COVARIATE_LAYER for name in dataset.layer_names])[dataset.layer_indices]
        return replace(data, ratio_scales=np.where(is_covariate, np.inf, self.scaler.scale))

    def _equalize_depths(self) -> Dataset:
        values, rng = self.dataset.values.copy(), create_rng(self.settings.seed, "thinning")
        for index, layer in self._list_measured_layers():
            if layer.normalizer and self._is_equalized(index):
                # A layer's columns are contiguous.
                columns = np.flatnonzero(self._find_layer_mask(layer))
                cells = layer.find_present_samples(self.dataset), slice(columns[0], columns[-1] + 1)
                block, (samples, size_factors) = values[cells], self._get_layer_samples(index)
                equalize_depths(block, layer.normalizer, size_factors, samples, index in self.thinned_layers, rng)
                values[cells] = block
        dataset = self.dataset.with_features(values, self.dataset.feature_ids, self.dataset.feature_layers)
        return dataset.share_structure(self.dataset)

    def count_by_layer(self, table: DatasetView) -> IntArray:
        """Count the features of `table` in each layer of `dataset`."""
        counts = np.bincount(table.dataset.layer_indices[table.columns])
        counts_by_layer = dict(zip(table.dataset.layer_names, counts, strict=False))
        return np.array([counts_by_layer.get(name, 0) for name in self.dataset.layer_names], dtype=np.int64)

    def iter_test_blocks(
        self, table: DatasetView, data: ScaledData, widths: IntArray
    ) -> Iterator[tuple[str, NormalizedBlock, ScaledData]]:
        """Yield each block of `table`: its layer, its normalized features, and those as the signal test takes them.

        The last have the samples of `data`, and the (layer_count,) `widths` as their `layer_widths`.
        """
        rng = create_rng(self.settings.seed, "thinning")
        for index, layer in self._list_measured_layers():
            # Equalizing depths tells zeros from small values by a tolerance that needs float64.
            dtype = np.float64 if self._is_equalized(index) else table.dataset.values.dtype
            samples, size_factors = self._get_layer_samples(index)
            for part in self._split_layer(table, layer):
                block = self._normalize_part(layer, samples, size_factors.astype(dtype), part)
                if layer.normalizer and self._is_equalized(index) and block.values.size:
                    is_counts = index in self.thinned_layers
                    equalize_depths(block.values, layer.normalizer, size_factors, samples, is_counts, rng)
                layer_index = self.dataset.layer_names.index(layer.layer)
                scaled = data.with_block(layer_index, block.values, block.is_logged, widths, self.settings.augment)
                yield layer.layer, block, scaled

    def _iter_omitted_blocks(self, data: ScaledData, widths: IntArray) -> Iterator[ScaledData]:
        assert self.omitted is not None
        return (scaled for _, _, scaled in self.iter_test_blocks(self.omitted, data, widths))

    def _list_measured_layers(self) -> list[tuple[int, Preprocessor]]:
        layers = enumerate(self.preprocessors)
        return [(index, layer) for index, layer in layers if layer.feature_ids and not layer.covariate_levels]

    def _is_equalized(self, index: int) -> bool:
        return index in self.thinned_layers or self.preprocessors[index].common_factor is not None

    def _get_layer_samples(self, index: int) -> tuple[Dataset, Float64Array]:
        """Return the samples that have the layer of `preprocessors[index]`, and their size factors."""
        rows = np.flatnonzero(self.preprocessors[index].find_present_samples(self.dataset))
        return self.dataset.take_samples(rows), self.size_factors[rows, index]

    def _split_layer(self, table: DatasetView, layer: Preprocessor) -> list[DatasetView]:
        part = table.take_layer(layer.layer)
        blocks = split_columns(len(part.rows), len(part.columns), SOURCE_BLOCK_CELL_COUNT)
        return [replace(part, columns=part.columns[block]) for block in blocks]

    def _normalize_part(
        self, layer: Preprocessor, samples: Dataset, size_factors: Float64Array, part: DatasetView
    ) -> NormalizedBlock:
        outcome = samples.get_outcome()
        return normalize_block(part, layer, outcome, size_factors, self.included_features, self.settings.augment)

    def _fit_part(self, index: int, part: DatasetView) -> FittedLayer:
        template, (samples, size_factors) = self.preprocessors[index], self._get_layer_samples(index)
        usable, values, is_logged, _ = self._normalize_part(template, samples, size_factors, part)
        scaler = fit_scaler(values, is_logged, samples.get_outcome().scores, self.settings.augment)
        layer = FittedLayer(replace(template, feature_ids=usable.feature_ids, scaler=scaler), values, size_factors)
        return layer.add_absent_samples(template.find_present_samples(self.dataset))

    def apply_screen(self, kept_columns: IntArray, omitted: DatasetView) -> "TrainingSet":
        """Return the training set of the features at `kept_columns` of the table that `omitted` is a view of."""
        layers = [
            FittedLayer(layer, self.dataset.values[:, self._find_layer_mask(layer)], size_factors)
            for layer, size_factors in zip(self.preprocessors, self.size_factors.T, strict=True)
        ]
        for index, layer in self._list_measured_layers():
            layers[index] = self._fit_part(index, replace(omitted, columns=kept_columns).take_layer(layer.layer))
        training_set = assemble_layers(self.settings, self.fingerprint, self.dataset, layers, self.included_features)
        return replace(training_set, uncorrected_factors=self.uncorrected_factors, omitted=omitted)


def assemble_layers(
    settings: Settings, fingerprint: str, samples: Dataset, layers: list[FittedLayer], included: list[str]
) -> TrainingSet:
    """Join `layers`, which were fitted to the samples of `samples`."""
    preprocessors = [layer.preprocessor for layer in layers]
    feature_ids = [name for preprocessor in preprocessors for name in preprocessor.feature_ids]
    feature_layers = None
    if any(preprocessor.layer for preprocessor in preprocessors):
        feature_layers = [preprocessor.layer for preprocessor in preprocessors for _ in preprocessor.feature_ids]
    values = layers[0].values if len(layers) == 1 else np.hstack([layer.values for layer in layers])
    return TrainingSet(
        settings=settings,
        fingerprint=fingerprint,
        dataset=samples.with_features(values, feature_ids, feature_layers),
        preprocessors=preprocessors,
        size_factors=np.column_stack([layer.size_factors for layer in layers]),
        included_features=[name for name in included if name in feature_ids],
        uncorrected_factors={layer.preprocessor.layer: layer.uncorrected for layer in layers if layer.uncorrected},
    )


def merge_dropped_features(preprocessors: Iterable[Preprocessor]) -> dict[str, list[str]]:
    """Return the features that any of `preprocessors` dropped, by reason."""
    dropped: dict[str, list[str]] = {}
    for preprocessor in preprocessors:
        for reason, names in preprocessor.dropped_features.items():
            dropped.setdefault(reason, []).extend(names)
    return dropped
