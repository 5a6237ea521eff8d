"""Reduce a large table to the features that are most associated with the outcome, in one pass over blocks of columns.

Every fit screens its own training samples. The signal test of a whole cohort still permutes against all features.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aimarkerfinder.config import Settings
from aimarkerfinder.data.dataset import Dataset, DatasetView
from aimarkerfinder.pipeline.training_set import TrainingSet
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.utils.arrays import IntArray

# A table with more cells is screened, down to SCREENED_CELL_COUNT cells.
MAX_UNSCREENED_CELL_COUNT, SCREENED_CELL_COUNT = 5_000_000, 2_500_000
# Each layer keeps this many features, however weak they are.
MIN_FEATURES_PER_LAYER = 20
# The peak memory of a fit, per cell of the features that it keeps, and per sample.
FIT_BYTES_PER_CELL, FIT_BYTES_PER_SAMPLE = 70, 2000


def count_fitted_features(sample_count: int, feature_count: int, settings: Settings) -> int:
    """Return how many of a table's features a fit keeps: all of them, unless the table is large."""
    if sample_count * feature_count <= MAX_UNSCREENED_CELL_COUNT:
        return feature_count
    return min(feature_count, max(SCREENED_CELL_COUNT // sample_count, settings.train.screened_features))


def estimate_fit_bytes(dataset: Dataset, settings: Settings) -> int:
    """Return the memory that a fit needs beyond the table itself."""
    sample_count, feature_count = dataset.values.shape
    fitted_count = count_fitted_features(sample_count, feature_count, settings)
    return sample_count * (FIT_BYTES_PER_CELL * fitted_count + FIT_BYTES_PER_SAMPLE)


def sample_columns(table: DatasetView, count: int, included: Sequence[str]) -> IntArray:
    """Return the indices in `table.dataset` of up to `count` evenly spaced columns per layer, and of `included`."""
    layer_indices, dataset = table.dataset.layer_indices[table.columns], table.dataset
    parts = [dataset.find_columns(included)]
    for index in np.unique(layer_indices):
        columns = table.columns[layer_indices == index]
        parts.append(columns[np.linspace(0, len(columns) - 1, min(count, len(columns))).round().astype(np.int64)])
    return np.unique(np.concatenate(parts))


def screen_table(table: DatasetView, template: TrainingSet, count: int) -> TrainingSet:
    """Return the training set of the `count` features of `table` that add most to the included ones.

    `template` was fitted to `sample_columns`, and holds the decisions for each layer.
    """
    from aimarkerfinder.selection.signal import compute_screening_statistics

    widths = np.maximum(template.count_by_layer(table), np.bincount(template.dataset.layer_indices))
    data = ScaledData.from_dataset(template.dataset, template.scaler, False, template.settings.augment.clip)
    confounders = np.hstack([data.structure.confounders, data.values[:, data.get_columns(template.included_features)]])
    data = replace(data, structure=replace(data.structure, confounders=confounders))
    usable_columns, statistics, dropped = [], [], dict[str, dict[str, list[str]]]()
    for layer_name, block, scaled in template.iter_test_blocks(table, data, widths):
        usable_columns.append(block.usable.columns)
        statistics.append(compute_screening_statistics(scaled, template.settings))
        for reason, names in block.dropped.items():
            dropped.setdefault(layer_name, {}).setdefault(reason, []).extend(names)
    usable = np.concatenate(usable_columns)
    ranked = usable[np.argsort(-np.concatenate(statistics), kind="stable")]

    layer_indices, covariate_ids = table.dataset.layer_indices[ranked], template.covariate_ids
    parts = [ranked[layer_indices == index][:MIN_FEATURES_PER_LAYER] for index in np.unique(layer_indices)]
    parts.append(table.dataset.get_columns([name for name in template.included_features if name not in covariate_ids]))
    kept_columns = np.unique(np.concatenate([ranked[:count], *parts]))
    preprocessors = [
        replace(layer, dropped_features=dropped.get(layer.layer, layer.dropped_features))
        for layer in template.preprocessors
    ]
    omitted = replace(table, columns=np.sort(usable[~np.isin(usable, kept_columns)]))
    return replace(template, preprocessors=preprocessors).apply_screen(kept_columns, omitted)
