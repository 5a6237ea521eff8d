"""The augment step: fit the preprocessing of each layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.confounding import require_separable_design
from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.preprocessing.depth_effects import (
    compute_target_factors,
    dilute_values,
    thin_counts,
)
from aimarkerfinder.preprocessing.fitting import (
    FittedLayer,
    fit_covariate_layer,
    fit_layer,
    is_targeted_panel,
    restrict_layer,
)
from aimarkerfinder.preprocessing.inclusion import COVARIATE_LAYER, resolve_included_names
from aimarkerfinder.preprocessing.preprocessor import Preprocessor, merge_scalers
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.random import create_rng
from aimarkerfinder.utils.threads import limit_threads


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The augment step's result. Only the steps take it; numerical functions take its parts.

    Attributes
    ----------
    fingerprint
        That of the raw dataset.
    dataset
        Sorted and normalized, without the dropped features. Included covariates are features, in `COVARIATE_LAYER`,
        and no longer in the design.
    preprocessors
        One per layer, in the order of the layers' names.
    size_factors : (sample_count, layer_count)
    included_features
        The included features and covariates, by their ids in `dataset`.
    """

    settings: Settings
    fingerprint: str
    dataset: Dataset
    preprocessors: list[Preprocessor]
    size_factors: Float64Array
    included_features: list[str]

    @cached_property
    def scaler(self) -> Scaler:
        """The scaler of all columns of `dataset`."""
        return merge_scalers(self.preprocessors, self.dataset.feature_ids)

    @cached_property
    def scaled(self) -> ScaledData:
        """The scaled values, for fitting models."""
        return self._scale(self.dataset)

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
        if self.thinned_layers or any(layer.common_factor for layer in self.preprocessors):
            return self._scale(self._equalize_depths())
        return self.scaled

    @property
    def dropped_features(self) -> dict[str, list[str]]:
        """The features of all layers that were dropped, by reason."""
        dropped: dict[str, list[str]] = {}
        for preprocessor in self.preprocessors:
            for reason, names in preprocessor.dropped_features.items():
                dropped.setdefault(reason, []).extend(names)
        return dropped

    @property
    def is_screened(self) -> bool:
        """Whether `dataset` has only those features of a large table that passed the screen."""
        return False

    @property
    def total_feature_count(self) -> int:
        """The number of usable features, with those that did not pass the screen."""
        return len(self.dataset.feature_ids)

    def iter_blocks(self) -> Iterator["TrainingSet"]:
        """Yield training sets that together have every usable feature once."""
        yield self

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
        columns = self.dataset.get_columns(markers)
        values, scores, layers = self.dataset.values.take(columns, axis=1), self.dataset.get_outcome().scores, []
        for preprocessor, size_factors in zip(self.preprocessors, self.size_factors.T, strict=True):
            indices = np.flatnonzero(self._find_layer_mask(preprocessor)[columns])
            layer = FittedLayer(preprocessor, values[:, indices], size_factors)
            layers.append(
                restrict_layer(layer, [markers[index] for index in indices.tolist()], scores, self.settings.augment)
            )
            values[:, indices] = layers[-1].values
        return replace(
            self,
            dataset=replace(self.dataset.take_features(columns), values=values),
            preprocessors=[layer.preprocessor for layer in layers],
            size_factors=np.column_stack([layer.size_factors for layer in layers]),
            included_features=[name for name in self.included_features if name in markers],
        )

    def _find_layer_mask(self, preprocessor: Preprocessor) -> BoolArray:
        is_layer = np.array([name == preprocessor.layer for name in self.dataset.layer_names])
        return is_layer[self.dataset.layer_indices]

    def _scale(self, dataset: Dataset) -> ScaledData:
        settings = self.settings.augment
        data = ScaledData.from_dataset(dataset, self.scaler, settings.fill == "auto", settings.clip)
        data = replace(data, included_columns=data.get_columns(self.included_features))
        if settings.normalise != "ratios":
            return data
        is_covariate = np.array([name == COVARIATE_LAYER for name in dataset.layer_names])[dataset.layer_indices]
        return replace(data, ratio_scales=np.where(is_covariate, np.inf, self.scaler.scale))

    def _equalize_depths(self) -> Dataset:
        dataset, rng = self.dataset, create_rng(self.settings.seed, "thinning")
        values, outcome = dataset.values.copy(), dataset.get_outcome()
        for index, (layer, size_factors) in enumerate(zip(self.preprocessors, self.size_factors.T, strict=True)):
            if layer.normalizer and (index in self.thinned_layers or layer.common_factor):
                targets = compute_target_factors(size_factors, layer.normalizer.is_additive, outcome, dataset.structure)
                # A layer's columns are contiguous, so that the block is a view.
                columns = np.flatnonzero(self._find_layer_mask(layer))
                block = values[:, columns[0] : columns[-1] + 1]
                if index in self.thinned_layers:
                    thin_counts(block, size_factors, targets, rng)
                else:
                    dilute_values(block, layer.normalizer, size_factors, targets, rng)
        return replace(dataset, values=values)


def require_trainable(dataset: Dataset) -> None:
    """Raise `InputError` if the whole cohort has too few subjects, or a confounder determines its outcome."""
    dataset.get_outcome().require_enough_subjects(dataset.structure.first_replicates)
    require_separable_design(dataset.get_outcome(), dataset.design)


def require_settled_preprocessing(dataset: Dataset, training_set: TrainingSet) -> None:
    """Raise `InputError` if the user must decide something about the whole cohort. A fold decides for itself."""
    included = resolve_included_names(dataset, training_set.settings.augment.include)
    for reason, names in training_set.dropped_features.items():
        if unusable := [name for name in included if name in names]:
            raise InputError(f"{mark_option('include')} has {reason}: {format_names(unusable)}. Remove them from it.")
    # Without the signal test nothing is claimed about the markers, as in a fold of the user's own cross-validation.
    if training_set.settings.select.significance >= 1:
        return
    for layer in training_set.preprocessors:
        if layer.common_factor and is_targeted_panel(len(layer.feature_ids), layer.data_kind):
            raise InputError(
                f"{layer.common_factor.concordant_fraction:.0%} of the {len(layer.feature_ids)} features"
                f"{f' of the layer {layer.layer!r}' if layer.layer else ''} move with the outcome in one direction. "
                f"If that may be dilution or loading, set {mark_option('normalise')} to 'pqn'; if the amounts are "
                "absolute and may truly move together, as in a targeted panel, set it to 'none'."
            )


@limit_threads(1)
def build_training_set(dataset: Dataset, settings: Settings, stored: Sequence[Preprocessor] = ()) -> TrainingSet:
    """Fit the preprocessing to `dataset`, and apply the normalization. `stored` are a model's own preprocessors."""
    dataset = dataset.sort()
    included = resolve_included_names(dataset, settings.augment.include)
    stored_by_layer = {preprocessor.layer: preprocessor for preprocessor in stored}
    layers = [
        fit_layer(
            dataset.take_features(np.flatnonzero(dataset.layer_indices == index)),
            name,
            included,
            settings.augment,
            stored_by_layer.get(name),
        )
        for index, name in enumerate(dataset.layer_names)
    ]
    design = dataset.design
    if covariate_names := [name for name in included if name not in dataset.feature_ids]:
        layers.append(fit_covariate_layer(dataset, covariate_names, settings.augment))
        layers.sort(key=lambda layer: layer.preprocessor.layer)
        covariates = {name: cells for name, cells in design.covariates.items() if name not in covariate_names}
        design = replace(design, covariates=covariates)
    preprocessors = [layer.preprocessor for layer in layers]
    feature_ids = [name for preprocessor in preprocessors for name in preprocessor.feature_ids]
    feature_layers = None
    if dataset.feature_layers or covariate_names:
        feature_layers = [preprocessor.layer for preprocessor in preprocessors for _ in preprocessor.feature_ids]
    normalized = dataset
    if len(layers) > 1 or layers[0].values is not dataset.values:
        values = layers[0].values if len(layers) == 1 else np.hstack([layer.values for layer in layers])
        normalized = replace(
            dataset, values=values, feature_ids=feature_ids, feature_layers=feature_layers, design=design
        )
    size_factors = np.column_stack([layer.size_factors for layer in layers])
    included = [name for name in included if name in feature_ids]
    return TrainingSet(settings, dataset.fingerprint, normalized, preprocessors, size_factors, included)
