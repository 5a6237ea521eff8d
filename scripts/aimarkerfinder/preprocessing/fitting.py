"""Decide and fit the preprocessing of one layer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.data import Dataset, Outcome
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.preprocessing.common_factor import (
    MAX_P_VALUE,
    MIN_TESTED_FEATURES,
    MIN_UNTARGETED_FEATURES,
    CommonFactor,
    UncorrectedFactor,
    measure_common_factor,
)
from aimarkerfinder.preprocessing.data_kinds import (
    detect_data_kind,
    is_linear_scale,
    is_log_scale,
    is_skewed,
    subsample_columns,
)
from aimarkerfinder.preprocessing.filtering import find_usable_columns
from aimarkerfinder.preprocessing.inclusion import COVARIATE_LAYER, extract_covariate_layer, find_covariate_levels
from aimarkerfinder.preprocessing.normalization import (
    Normalizer,
    compute_logs,
    fit_reference_normalizer,
    fit_total_normalizer,
    select_reference_features,
)
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.preprocessing.scaling import finalize_scaler, fit_scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import format_names

# A table in the range of logarithms is read as amounts only if that leaves clearly less association.
MAX_ALTERNATIVE_RESIDUAL = 0.85
# A layer that some samples lack is used only if this many have it, and they differ in the outcome.
MIN_LAYER_SAMPLE_COUNT = 6


class FittedLayer(NamedTuple):
    """A preprocessor, its normalized training `values` (sample_count, feature_count), and their `size_factors`."""

    preprocessor: Preprocessor
    values: Float64Array
    size_factors: Float64Array
    uncorrected: UncorrectedFactor | None = None

    def add_absent_samples(self, is_present: BoolArray) -> "FittedLayer":
        """Spread the rows over the samples that `is_present` flags. The others get NaN, and a size factor of 1."""
        if is_present.all():
            return self
        values, size_factors = np.full((len(is_present), self.values.shape[1]), np.nan), np.ones(len(is_present))
        values[is_present], size_factors[is_present] = self.values, self.size_factors
        return self._replace(values=values, size_factors=size_factors)


class Normalization(NamedTuple):
    """The chosen `normalizer`; the `common_factor`, if that decided it; or else a strong one that is `uncorrected`."""

    normalizer: Normalizer | None
    common_factor: CommonFactor | None = None
    uncorrected: UncorrectedFactor | None = None


def fit_layer(
    dataset: Dataset,
    table: DatasetView,
    included: Sequence[str],
    settings: AugmentSettings,
    stored: Preprocessor | None,
) -> FittedLayer:
    """Decide and fit the preprocessing of one layer, on the samples that have it.

    Parameters
    ----------
    dataset
        The layer's features, or a sample of them that is independent of the outcome.
    table
        All the layer's features, for the samples that have it.
    included
        The features of any layer that must pass the filter for rare features.
    stored
        The preprocessor of a model of the same samples. Its decisions are kept, whichever release made them.
    """
    (layer,), is_present = dataset.layer_names, dataset.has_layer[:, 0]
    levels = dataset.get_outcome().levels[is_present]
    if not is_present.all() and (len(levels) < MIN_LAYER_SAMPLE_COUNT or not np.ptp(levels)):
        reason = "features of a layer whose samples are too few, or all have the same outcome"
        return _create_empty_layer(dataset, {reason: sorted(table.feature_ids)}, settings)
    present = dataset.take_samples(np.flatnonzero(is_present))
    usable, dropped = _drop_unusable_features(present, included, settings.least_detected)
    if not usable.feature_ids:
        if not is_present.all():
            return _create_empty_layer(dataset, dropped, settings)
        raise InputError(
            f"{f'the layer {layer!r} has' if layer else 'there are'} only {' and '.join(dropped)}. Give a table with "
            "measurements."
        )
    data_kind = dataset.provenance.data_kinds.get(layer, "auto") if settings.kind == "auto" else settings.kind
    is_known_logged = layer in dataset.provenance.logged_layers
    if data_kind == "auto":
        data_kind = "other" if is_known_logged else detect_data_kind(present.values, table.iter_row_blocks())
    if stored and stored.feature_ids and settings.normalise != "ratios":
        normalization = Normalization(stored.normalizer, stored.common_factor)
        if not stored.normalizer:
            uncorrected = _choose_normalizer(table, usable, data_kind, is_known_logged, settings).uncorrected
            normalization = normalization._replace(uncorrected=uncorrected)
    else:
        stored, normalization = None, _choose_normalizer(table, usable, data_kind, is_known_logged, settings)
    normalizer, common_factor, uncorrected = normalization
    values, size_factors = usable.values, np.ones(len(usable.values))
    if normalizer:
        size_factors = _compute_training_factors(normalizer, table)
        values = normalizer.apply(values, size_factors)
    is_logged = (
        stored.scaler.is_logged.any() if stored else _needs_log(values, normalizer, is_known_logged, settings.log)
    )
    scaler = fit_scaler(values, np.full(values.shape[1], is_logged), usable.get_outcome().scores, settings)
    preprocessor = Preprocessor(layer, data_kind, usable.feature_ids, dropped, normalizer, scaler, common_factor, {})
    return FittedLayer(preprocessor, values, size_factors, uncorrected).add_absent_samples(is_present)


class NormalizedBlock(NamedTuple):
    """The `usable` features of a block, their normalized `values`, and which to log; the `dropped` ones by reason."""

    usable: DatasetView
    values: Float64Array
    is_logged: BoolArray
    dropped: dict[str, list[str]]


def normalize_block(
    block: DatasetView,
    template: Preprocessor,
    outcome: Outcome,
    size_factors: Float64Array,
    included: Sequence[str],
    settings: AugmentSettings,
) -> NormalizedBlock:
    """Apply the decisions of `template` to other features of its layer.

    The values get the type of `size_factors` (sample_count,).
    """
    values = block.copy_values(block.dataset.values.dtype)
    columns, dropped = find_usable_columns(values, block, outcome, settings.least_detected, included)
    values = (values.take(columns, axis=1) if dropped else values).astype(size_factors.dtype, copy=False)
    if template.normalizer:
        values = template.normalizer.apply(values, size_factors)
    is_logged = np.full(len(columns), template.scaler.is_logged.any())
    if is_logged.any():
        is_logged &= np.fmin.reduce(values) >= 0
    return NormalizedBlock(replace(block, columns=block.columns[columns]), values, is_logged, dropped)


def _create_empty_layer(dataset: Dataset, dropped: dict[str, list[str]], settings: AugmentSettings) -> FittedLayer:
    values = dataset.values[:, :0]
    scaler = fit_scaler(values, np.zeros(0, dtype=bool), dataset.get_outcome().scores, settings)
    preprocessor = Preprocessor(dataset.layer_names[0], "other", [], dropped, None, scaler, None, {})
    return FittedLayer(preprocessor, values, np.ones(len(values)))


def fit_covariate_layer(dataset: Dataset, names: Sequence[str], settings: AugmentSettings) -> FittedLayer:
    """Fit the included covariates `names`. They are never normalized, and a missing value is the median."""
    levels = find_covariate_levels(dataset, names)
    usable, dropped = _drop_unusable_features(extract_covariate_layer(dataset, levels), (), 0)
    is_logged = np.array(
        [
            settings.log == "auto" and np.nanmin(column) > 0 and len(set(column)) > 2 and is_skewed(column[:, None])
            for column in usable.values.T
        ],
        dtype=bool,
    )
    scaler = fit_scaler(usable.values, is_logged, dataset.get_outcome().scores, replace(settings, fill="median"))
    preprocessor = Preprocessor(COVARIATE_LAYER, "other", usable.feature_ids, dropped, None, scaler, None, levels)
    return FittedLayer(_drop_unused_covariates(preprocessor), usable.values, np.ones(len(usable.values)))


def _drop_unused_covariates(preprocessor: Preprocessor) -> Preprocessor:
    levels = {term.name: term.levels for term in preprocessor.covariate_terms.values()}
    return replace(preprocessor, covariate_levels=levels)


def restrict_layer(
    layer: FittedLayer, markers: list[str], scores: Float64Array, settings: AugmentSettings
) -> FittedLayer:
    """Return what a model needs of `layer`. For ratios, the size factors are refitted to `markers` alone.

    `layer.values` has a column for each of `markers`, and `scores` (sample_count, score_count) are the outcome's.
    """
    preprocessor, values, size_factors, _ = layer
    scaler = preprocessor.scaler.take(np.array([preprocessor.feature_ids.index(name) for name in markers], np.int64))
    normalizer = preprocessor.normalizer if markers else None
    if normalizer and normalizer.method == "ratios":
        raw_values = normalizer.invert(values, size_factors)
        normalizer = fit_reference_normalizer(raw_values, markers, "ratios", normalizer.is_additive)
        size_factors = normalizer.compute_from_profiles(raw_values)
        values = normalizer.apply(raw_values, size_factors)
        scaler = fit_scaler(values, scaler.is_logged, scores, settings)
    restricted = replace(
        preprocessor,
        feature_ids=markers,
        dropped_features={},
        normalizer=normalizer,
        scaler=finalize_scaler(
            scaler, values, replace(settings, fill="median") if preprocessor.covariate_levels else settings
        ),
    )
    return FittedLayer(_drop_unused_covariates(restricted), values, size_factors)


def is_targeted_panel(feature_count: int, data_kind: str) -> bool:
    """Return whether most features of a layer may truly move together. Counts have no absolute scale."""
    return feature_count < MIN_UNTARGETED_FEATURES and data_kind == "other"


def _drop_unusable_features(
    dataset: Dataset, included: Sequence[str], min_detected_fraction: float
) -> tuple[Dataset, dict[str, list[str]]]:
    outcome = dataset.get_outcome()
    columns, dropped = find_usable_columns(dataset.values, dataset, outcome, min_detected_fraction, included)
    return dataset.take_features(columns), dropped


def _choose_normalizer(
    table: DatasetView, usable: Dataset, data_kind: str, is_known_logged: bool, settings: AugmentSettings
) -> Normalization:
    """Return the normalization that `settings` name or imply."""
    method = settings.normalise
    if method == "none":
        return Normalization(None)
    if method in ("total", "clr"):
        return Normalization(fit_total_normalizer(table, method))
    is_additive = is_known_logged or (data_kind == "other" and settings.log != "yes" and is_log_scale(usable.values))
    columns = select_reference_features(usable.values, is_additive)
    profiles, reference_ids = usable.values.take(columns, axis=1), [usable.feature_ids[column] for column in columns]
    if method != "auto":
        return Normalization(fit_reference_normalizer(profiles, reference_ids, method, is_additive))

    normalizer = fit_total_normalizer(table, "total") if data_kind == "counts" else None
    # Small whole numbers are genotypes or scores, which have no size factor.
    if len(columns) < MIN_TESTED_FEATURES or (is_additive and not (subsample_columns(profiles) % 1 > 0).any()):
        return Normalization(normalizer)
    tested = normalizer.apply(profiles, _compute_training_factors(normalizer, table)) if normalizer else profiles

    def measure(is_additive: bool) -> CommonFactor:
        logs, scores = compute_logs(tested, is_additive), usable.get_outcome().scores
        return measure_common_factor(logs, scores, usable.structure, settings.pairing == "within")

    factor = measure(is_additive)
    if factor.p_value <= MAX_P_VALUE and is_additive and not is_known_logged and np.nanmin(profiles) >= 0:
        alternative = measure(is_additive=False)
        if alternative.residual_z < MAX_ALTERNATIVE_RESIDUAL * factor.residual_z:
            factor, is_additive = alternative, False
    is_confounding = factor.is_confounding(is_targeted_panel(len(usable.feature_ids), data_kind))
    if not is_confounding and (data_kind != "other" or not factor.is_strong):
        return Normalization(normalizer)
    pqn = fit_reference_normalizer(profiles, reference_ids, "pqn", is_additive)
    if is_confounding:
        return Normalization(pqn, factor)
    return Normalization(None, None, UncorrectedFactor(factor, is_additive, _compute_training_factors(pqn, table)))


def _compute_training_factors(normalizer: Normalizer, table: DatasetView) -> Float64Array:
    """Return the size factors. A sample that has other features but no reference feature is left as it is."""
    profiles = replace(table, columns=table.dataset.get_columns(normalizer.feature_ids))
    factors = np.concatenate(list(map(normalizer.compute_from_profiles, profiles.iter_row_blocks())))
    is_undefined = np.isnan(factors) if normalizer.is_additive else ~(factors > 0)
    if normalizer.method == "pqn":
        return np.where(is_undefined, 0 if normalizer.is_additive else 1, factors)
    if empty_ids := [table.dataset.sample_ids[row] for row in table.rows[is_undefined]]:
        raise InputError(
            f"{format_names(empty_ids)} can't be normalised, having no positive total. Leave such samples out "
            f"({mark_option('exclude')})."
        )
    return factors


def _needs_log(values: Float64Array, normalizer: Normalizer | None, is_known_logged: bool, log_setting: str) -> bool:
    if is_known_logged or (normalizer and normalizer.is_additive):
        return False
    if normalizer and normalizer.method in ("clr", "ratios"):
        log_setting = "yes"
    if log_setting == "yes" and np.fmin.reduce(values, axis=None) < 0:
        remedy = f"{mark_option('normalise')} to 'auto'" if normalizer else f"{mark_option('log')} to 'auto' or 'no'"
        raise InputError(f"the table has negative values, so it can't be logged. Set {remedy}.")
    return log_setting == "yes" or (log_setting == "auto" and is_linear_scale(values) and is_skewed(values))
