"""The fitted preprocessing of one layer, and its application to several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.preprocessing.common_factor import CommonFactor
from aimarkerfinder.preprocessing.inclusion import CovariateTerm, encode_covariates, list_covariate_terms
from aimarkerfinder.preprocessing.normalization import Normalizer
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """The preprocessing of one layer.

    Attributes
    ----------
    feature_ids
        The features that were kept, which `scaler` covers. `dropped_features` lists the others by reason.
    common_factor
        Set if `normalizer` was chosen because such a factor is associated with the outcome.
    covariate_levels
        Only for the layer of included covariates: each one's levels, by its name; none for a numeric covariate.
    """

    layer: str
    data_kind: str
    feature_ids: list[str]
    dropped_features: dict[str, list[str]]
    normalizer: Normalizer | None
    scaler: Scaler
    common_factor: CommonFactor | None
    covariate_levels: dict[str, list[str]]

    @property
    def covariate_terms(self) -> dict[str, CovariateTerm]:
        """What each of `feature_ids` encodes, in the layer of included covariates; else empty."""
        terms = list_covariate_terms(self.covariate_levels)
        return {name: terms[name] for name in self.feature_ids if name in terms} if terms else {}

    def find_present_samples(self, dataset: Dataset) -> BoolArray:
        """Flag the samples of `dataset` that don't lack this layer."""
        return dataset.find_present_samples(self.layer)

    def compute_size_factors(self, dataset: Dataset) -> Float64Array:
        """Return a size factor per sample; 1 without a normalizer."""
        return self.normalizer.compute_size_factors(dataset) if self.normalizer else np.ones(len(dataset.sample_ids))

    def get_raw_values(self, dataset: Dataset) -> Float64Array:
        """Return the (sample_count, feature_count) values of `feature_ids` in `dataset`."""
        if self.covariate_levels:
            return encode_covariates(dataset, list(self.covariate_terms.values()))
        values = dataset.values
        if self.feature_ids != dataset.feature_ids:
            values = values.take(dataset.get_columns(self.feature_ids), axis=1)
        return values.astype(np.float64, copy=False)

    def normalize(self, dataset: Dataset) -> Float64Array:
        """Return the (sample_count, feature_count) normalized values.

        They are NaN for a sample without a size factor, and the training means for one that lacks the layer.
        """
        values = self.get_raw_values(dataset)
        if self.normalizer:
            values = self.normalizer.apply(values, self.compute_size_factors(dataset))
        return self.scaler.fill_absent(values, ~self.find_present_samples(dataset)[:, None])


def normalize_features(
    preprocessors: Sequence[Preprocessor], dataset: Dataset, feature_ids: Sequence[str]
) -> Float64Array:
    """Return the (sample_count, len(feature_ids)) normalized values. `preprocessors` must cover `feature_ids`."""
    blocks = [preprocessor.normalize(dataset) for preprocessor in preprocessors]
    values, columns = blocks[0] if len(blocks) == 1 else np.hstack(blocks), _find_columns(preprocessors, feature_ids)
    return values if columns is None else values.take(columns, axis=1)


def find_absent_cells(preprocessors: Sequence[Preprocessor], dataset: Dataset, feature_ids: Sequence[str]) -> BoolArray:
    """Flag the cells of `normalize_features` that are in a layer which their sample lacks."""
    layer_indices = {name: index for index, item in enumerate(preprocessors) for name in item.feature_ids}
    is_present = np.column_stack([preprocessor.find_present_samples(dataset) for preprocessor in preprocessors])
    return ~is_present[:, [layer_indices[name] for name in feature_ids]]


def merge_scalers(preprocessors: Sequence[Preprocessor], feature_ids: Sequence[str]) -> Scaler:
    """Return one scaler for `feature_ids`, in their order."""
    scaler = Scaler.concatenate([preprocessor.scaler for preprocessor in preprocessors])
    columns = _find_columns(preprocessors, feature_ids)
    return scaler if columns is None else scaler.take(np.array(columns, dtype=np.int64))


def _find_columns(preprocessors: Sequence[Preprocessor], feature_ids: Sequence[str]) -> list[int] | None:
    """Return the index of each of `feature_ids` among the features of `preprocessors`; None if they are the same."""
    names = [name for preprocessor in preprocessors for name in preprocessor.feature_ids]
    if names == feature_ids:
        return None
    indices = {name: index for index, name in enumerate(names)}
    return [indices[name] for name in feature_ids]
