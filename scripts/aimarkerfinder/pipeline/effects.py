"""Estimate the effects of a training set's features: of all, of the candidates, and of a model's markers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.effects import EffectEstimator, get_estimator_class
from aimarkerfinder.analysis.markers import Evidence, describe_missing_rates, find_stand_ins
from aimarkerfinder.analysis.reference import TrainingReference
from aimarkerfinder.analysis.regression import RegressionDesign
from aimarkerfinder.data import Dataset
from aimarkerfinder.models.linear import create_loss, fit_linear_model
from aimarkerfinder.models.links import Link
from aimarkerfinder.pipeline.augment import TrainingSet
from aimarkerfinder.preprocessing.data_kinds import is_linear_scale
from aimarkerfinder.preprocessing.inclusion import COVARIATE_LAYER
from aimarkerfinder.selection.importance import compute_forest_importances
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.selection.signal import detect_signal
from aimarkerfinder.utils.arrays import BLOCK_CELL_COUNT, BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.threads import limit_threads

# Too small to move a coefficient of the reference models; it keeps them finite under separation.
REFERENCE_PENALTY = 1e-2
STORED_DECIMALS = 4
MIN_PART_WIDTH = 12


def create_estimator(
    dataset: Dataset, link: Link | None, within_subjects: bool = False, covariates: Float64Array | None = None
) -> EffectEstimator:
    """Return the estimator for the design of `dataset`, with the further `covariates` (sample_count, column_count)."""
    structure, outcome = dataset.structure, dataset.get_outcome()
    if covariates is not None:
        structure = replace(structure, confounders=np.hstack([structure.confounders, covariates]))
    return get_estimator_class(outcome.kind)(RegressionDesign.from_structure(outcome, structure, within_subjects), link)


class FeatureEffects:
    """The effects in `training_set`, which allow for its design and its included covariates."""

    def __init__(self, training_set: TrainingSet, link: Link | None = None) -> None:
        self._training_set, self._link, self._feature_count = training_set, link, training_set.total_feature_count
        self._within_subjects = training_set.settings.augment.pairing == "within"
        covariates = training_set.scaled.values[:, _find_covariates(training_set.dataset)]
        self._estimator = create_estimator(training_set.dataset, link, self._within_subjects, covariates)

    def iter_effects(self) -> Iterator[tuple[list[str], Float64Array]]:
        """Yield blocks of the ids of all measured features, with a row in `EFFECT_COLUMNS` for each."""
        for block, is_logged in self._training_set.iter_blocks():
            measured = np.flatnonzero(~_find_covariates(block))
            parts = self._iter_values(block, self._add_amounts(block, is_logged), measured)
            if effects := [self._estimator.estimate_effects(*part) for part in parts]:
                yield [block.feature_ids[column] for column in measured.tolist()], np.vstack(effects)

    def find_logged(self, feature_ids: list[str]) -> BoolArray:
        """Flag those of the training set's `feature_ids` whose effect is that of the logarithm."""
        dataset = self._training_set.dataset
        return self._add_amounts(dataset, self._training_set.scaler.is_logged)[dataset.get_columns(feature_ids)]

    def _add_amounts(self, dataset: Dataset, is_logged: BoolArray) -> BoolArray:
        """Return the flags `is_logged` of the features of `dataset`, with those of `_amount_layers` set."""
        is_amount = np.array([name in self._amount_layers for name in dataset.layer_names])
        return is_logged | is_amount[dataset.layer_indices]

    @limit_threads(1)
    def describe_candidates(self, panel: Panel) -> dict[str, Evidence]:
        """Return the evidence for each candidate of `panel`, by feature id."""
        if not panel.candidates:
            return {}
        training_set, names = self._training_set, [candidate.feature for candidate in panel.candidates]
        dataset, columns = training_set.dataset, training_set.dataset.get_columns(names)
        p_values, is_u_shaped, importances = (
            np.array([getattr(candidate, key) for candidate in panel.candidates])
            for key in ("adjusted_p", "is_u_shaped", "importance")
        )
        if np.isnan(p_values).all():
            test = detect_signal(training_set.selection_data, panel.settings)
            p_values, is_u_shaped = test.result.adjusted_p_values[columns], test.features.is_u_shaped[columns]
        if np.isnan(importances).all():
            importances = compute_forest_importances(training_set.selection_data.take_features(columns), panel.settings)
        values, is_logged = self._prepare_values(training_set, columns)
        forms = np.where(is_u_shaped, np.abs(values - np.nanmedian(values, axis=0)), values)
        directions = self._estimator.describe_directions(forms, is_u_shaped)
        if (is_covariate := _find_covariates(dataset)[columns]).any():
            # A covariate can't be adjusted for itself.
            alone = create_estimator(dataset, self._link).describe_directions(forms, is_u_shaped)
            directions = np.where(is_covariate, alone, directions).tolist()
        statistics = self._estimator.compute_marker_statistics(values, is_logged)
        missing_rates = describe_missing_rates(dataset.take_features(columns))
        stand_ins = find_stand_ins(training_set.scaled, columns)
        return {
            name: Evidence(
                direction=directions[index],
                adjusted_p=float(p_values[index]),
                importance=float(importances[index]),
                statistics={heading: float(numbers[index]) for heading, numbers in statistics.items()},
                stand_ins=stand_ins[index],
                missing=missing_rates[index],
            )
            for index, name in enumerate(names)
        }

    @limit_threads(1)
    def fit_reference(self, restricted: TrainingSet) -> TrainingReference:
        """Return the reference of the model whose training set is `restricted` to its markers."""
        data, is_covariate = restricted.scaled, _find_covariates(restricted.dataset)
        values, is_logged = self._prepare_values(restricted, np.arange(len(is_covariate)))
        p_values = np.where(is_covariate, np.nan, self._estimator.estimate_effects(values, is_logged)[:, -1])
        best_columns = np.argsort(p_values)[: int(np.isfinite(p_values).any())]
        baselines = {}
        for name, columns in (("best_single_marker", best_columns), ("included_only", data.included_columns)):
            if 0 < len(columns) < len(is_covariate):
                loss = create_loss(data.outcome, data.structure.weights, data.values[:, columns])
                coefficients = fit_linear_model(data.values[:, columns], loss, REFERENCE_PENALTY).coefficients
                baselines[name] = np.zeros((1 + len(is_covariate), coefficients.shape[1]))
                baselines[name][np.r_[0, 1 + columns]] = coefficients.round(STORED_DECIMALS)
        best_marker = "".join(data.feature_ids[column] for column in best_columns)
        comparisons = self._estimator.choose_comparisons(values)
        effects = self._estimator.estimate_comparisons(values, is_logged, comparisons)
        return TrainingReference(
            is_logged, np.where(is_covariate[:, None], np.nan, effects), best_marker, baselines, comparisons
        )

    @cached_property
    def _amount_layers(self) -> set[str]:
        """The layers of positive amounts that the estimator logs although the model does not."""
        dataset, layers = self._training_set.dataset, set()
        for index, name in enumerate(dataset.layer_names if self._estimator.logs_all_amounts else ()):
            is_in_layer = dataset.layer_indices == index
            if name != COVARIATE_LAYER and not self._training_set.scaler.is_logged[is_in_layer].any():
                values = dataset.values[:, is_in_layer]
                # Values within 0 and 1, such as methylation levels, are compared by their difference.
                if is_linear_scale(values) and np.nanmin(values) > 0 and np.nanmax(values) > 1:
                    layers.add(name)
        return layers

    def _prepare_values(self, block: TrainingSet, columns: IntArray) -> tuple[Float64Array, BoolArray]:
        is_logged = self._add_amounts(block.dataset, block.scaler.is_logged)
        values = [part for part, _ in self._iter_values(block.dataset, is_logged, columns)]
        return np.hstack(values), is_logged[columns]

    def _iter_values(
        self, dataset: Dataset, is_logged: BoolArray, columns: IntArray
    ) -> Iterator[tuple[Float64Array, BoolArray]]:
        """Yield the estimator's values and logarithm flags of `columns`, in parts that fit the processor's cache."""
        fills_low = self._training_set.settings.augment.fill == "low"
        # NumPy is slow on arrays with a few columns, so a tall table is taken column by column.
        width = BLOCK_CELL_COUNT // len(dataset.values)
        width = width if width >= MIN_PART_WIDTH else 1
        for start in range(0, len(columns), width):
            part = columns[start : start + width]
            is_absent = ~dataset.has_layer[:, dataset.layer_indices[part] if len(dataset.layer_names) > 1 else [0]]
            values = self._estimator.prepare_values(
                dataset.values.take(part, axis=1), is_logged[part], is_absent, self._feature_count, fills_low
            )
            yield values, is_logged[part]


def _find_covariates(dataset: Dataset) -> BoolArray:
    return np.array([name == COVARIATE_LAYER for name in dataset.layer_names])[dataset.layer_indices]
