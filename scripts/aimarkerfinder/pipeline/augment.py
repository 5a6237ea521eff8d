"""The augment step: fit the preprocessing of each layer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aimarkerfinder.config import Settings
from aimarkerfinder.data import Dataset
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.pipeline.screening import count_fitted_features, sample_columns, screen_table
from aimarkerfinder.pipeline.training_set import TrainingSet, assemble_layers, merge_dropped_features
from aimarkerfinder.preprocessing.fitting import fit_covariate_layer, fit_layer
from aimarkerfinder.preprocessing.inclusion import resolve_included_names
from aimarkerfinder.preprocessing.preprocessor import Preprocessor
from aimarkerfinder.utils.threads import limit_threads

__all__ = ["TrainingSet", "build_training_set"]


@limit_threads(1)
def build_training_set(
    cohort: Dataset | DatasetView, settings: Settings, stored: Sequence[Preprocessor] = ()
) -> TrainingSet:
    """Fit the preprocessing to `cohort`, apply the normalization, and screen a large table.

    Parameters
    ----------
    cohort
        A dataset; or a part of a sorted one, such as a fold's training samples, which is not copied if it is large.
    stored
        A model's own preprocessors, whose decisions are kept.
    """
    table = cohort if isinstance(cohort, DatasetView) else DatasetView.from_dataset(cohort.sort())
    count = count_fitted_features(len(table.rows), len(table.columns), settings)
    included = resolve_included_names(table.dataset, settings.augment.include)
    # No file of a fold is stored, so it needs no fingerprint.
    fingerprint = "" if isinstance(cohort, DatasetView) else cohort.fingerprint
    if count == len(table.columns):
        dataset = (table.to_dataset() if isinstance(cohort, DatasetView) else cohort).sort()
        table = DatasetView.from_dataset(dataset)
        copied = dataset if dataset.values.dtype == np.float64 else table.to_dataset()
        return _fit_layers(copied, table, fingerprint, included, settings, stored)
    sample = replace(table, columns=sample_columns(table, count, included)).to_dataset()
    return screen_table(table, _fit_layers(sample, table, fingerprint, included, settings, stored), count)


def _fit_layers(
    dataset: Dataset,
    table: DatasetView,
    fingerprint: str,
    included: list[str],
    settings: Settings,
    stored: Sequence[Preprocessor],
) -> TrainingSet:
    """Fit the preprocessing to `dataset`, which has the samples of `table` and all or a sample of its features."""
    stored_by_layer = {preprocessor.layer: preprocessor for preprocessor in stored}
    layers = [
        fit_layer(
            dataset.take_features(np.flatnonzero(dataset.layer_indices == index)),
            table.take_layer(name),
            included,
            settings.augment,
            stored_by_layer.get(name),
        )
        for index, name in enumerate(dataset.layer_names)
    ]
    if not any(layer.preprocessor.feature_ids for layer in layers):
        reasons = merge_dropped_features([layer.preprocessor for layer in layers])
        raise InputError(f"there are only {' and '.join(reasons)}. Give a layer that more samples have.")
    ids_by_name = {name: [name] for name in included}
    if covariate_names := [name for name in included if name not in dataset.feature_ids]:
        layers.append(covariate_layer := fit_covariate_layer(dataset, covariate_names, settings.augment))
        layers.sort(key=lambda layer: layer.preprocessor.layer)
        terms = covariate_layer.preprocessor.covariate_terms
        ids_by_name |= {name: [key for key in terms if terms[key].name == name] for name in covariate_names}
        covariates = {name: cells for name, cells in dataset.design.covariates.items() if name not in covariate_names}
        dataset = replace(dataset, design=replace(dataset.design, covariates=covariates))
    included = [feature_id for ids in ids_by_name.values() for feature_id in ids]
    training_set = assemble_layers(settings, fingerprint, dataset, layers, included)
    if training_set.dataset.values is dataset.values:
        training_set.dataset.share_structure(dataset)
    return training_set
