"""The features and outcome scores that the linear methods see, and each feature's association with the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.stats.adjustment import Adjuster, FeatureForms, get_adjuster, soft_clip
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.stats.residualization import MIN_SINGULAR_VALUE
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array, IntArray

# Bonferroni-corrected level at which a feature is replaced by its absolute deviation.
U_SHAPE_SIGNIFICANCE = 0.01
MIN_U_SHAPE_R2_RATIO = 2.0
# A smaller SD of scaled values is round-off.
MIN_FLOAT32_SD = 1e-5


class FeatureTable(Protocol):
    """The part of `preprocessing.scaled_data.ScaledData` that this module reads."""

    @property
    def values(self) -> Float64Array:
        """The (sample_count, feature_count) scaled features."""

    @property
    def outcome(self) -> Outcome:
        """The samples' outcome."""

    @property
    def structure(self) -> SampleStructure:
        """The replicates, confounders and weights."""

    @property
    def layer_indices(self) -> IntArray:
        """Each feature's layer."""

    @property
    def has_layer(self) -> BoolArray:
        """Whether each sample has each layer: (sample_count, layer_count)."""

    @property
    def layer_widths(self) -> IntArray:
        """The number of features in each layer, with those that a screen omitted."""


class ColumnSet(NamedTuple):
    """The indices of `columns` that the same samples have, and the `adjuster` of those samples."""

    columns: IntArray
    adjuster: Adjuster

    def take_cells(self, values: Float64Array) -> Float64Array:
        """Return these samples' rows of these columns of `values` (sample_count, feature_count)."""
        is_whole = np.array_equal(self.columns, np.arange(values.shape[1]))
        block = values if is_whole else values.take(self.columns, axis=1)
        return block if len(self.adjuster.rows) == len(values) else block[self.adjuster.rows]


@dataclass(frozen=True, eq=False)
class AdjustedFeatures:
    """Soft-clipped, standardized features and outcome scores, without the effects of confounders and paired subjects.

    Attributes
    ----------
    values : (sample_count, feature_count)
        The absolute deviation from the mean where `is_u_shaped`, and else the feature itself. A column is 0 in the
        samples that lack its layer and has mean 0 in the others, so it is uncorrelated with the layer's presence.
    scores : (sample_count, score_count)
        The outcome's scores, whitened under the sample weights.
    is_u_shaped : (feature_count,)
    r_squared : (feature_count,)
        The partial R² of `values` on the scores, times the proportion of the groups that have the feature's layer.
    penalties : (feature_count,)
        See `compute_layer_penalties`.
    group_count
        The number of groups of replicates.
    group_forms
        Both forms of the columns of each `ColumnSet`, with a row per group, by its adjuster.
    """

    values: Float32Array
    scores: Float32Array
    is_u_shaped: BoolArray
    r_squared: Float32Array
    penalties: Float32Array
    group_count: int
    group_forms: dict[Adjuster, FeatureForms]

    def select_best_columns(self, count: int) -> IntArray:
        """Return the sorted indices of the `count` features with the largest `r_squared`, net of their `penalties`."""
        return np.sort(np.argsort(self.penalties - self.r_squared, kind="stable")[:count])


_adjusted_features: WeakKeyDictionary[FeatureTable, dict[bool, AdjustedFeatures]] = WeakKeyDictionary()


def iter_column_sets(table: FeatureTable, within_subjects: bool) -> Iterator[ColumnSet]:
    """Divide the columns of `table` by the samples that have them. A layer that no sample has is left out."""
    layers_by_adjuster: dict[Adjuster, list[int]] = {}
    for layer in np.flatnonzero(np.bincount(table.layer_indices)).tolist():
        if (is_present := table.has_layer[:, layer]).any():
            adjuster = get_adjuster(table.outcome, table.structure, within_subjects, is_present)
            layers_by_adjuster.setdefault(adjuster, []).append(layer)
    for adjuster, layers in layers_by_adjuster.items():
        yield ColumnSet(np.flatnonzero(np.isin(table.layer_indices, layers)), adjuster)


def get_adjusted_features(table: FeatureTable, within_subjects: bool) -> AdjustedFeatures:
    """Return the result of `adjust_features`, which the train and select steps share for as long as `table` exists."""
    results = _adjusted_features.setdefault(table, {})
    if within_subjects not in results:
        results[within_subjects] = adjust_features(table, within_subjects)
    return results[within_subjects]


def adjust_features(table: FeatureTable, within_subjects: bool) -> AdjustedFeatures:
    """Prepare `table` for the autoencoders and the search. `within_subjects` adjusts for the subjects of pairs."""
    whole = get_adjuster(table.outcome, table.structure, within_subjects)
    sample_count, feature_count = table.values.shape
    values = np.zeros((sample_count, feature_count), dtype=np.float32)
    is_u_shaped, r_squared = np.zeros(feature_count, dtype=bool), np.zeros(feature_count, dtype=np.float32)
    group_forms, test_count = {}, int(table.layer_widths.sum())
    for column_set in iter_column_sets(table, within_subjects):
        columns, adjuster = column_set
        cells = column_set.take_cells(table.values)
        linear, deviations = forms = adjuster.compute_forms(cells)
        group_forms[adjuster] = adjuster.average_replicates(forms)
        is_u_shaped[columns], r_squared[columns] = _choose_forms(adjuster, group_forms[adjuster], test_count)
        r_squared[columns] *= adjuster.group_count / whole.group_count
        if adjuster.residualizer.blocks.any():
            linear = standardize(soft_clip(standardize(adjuster.shrink_subject_effects(cells).astype(np.float32))))
        if is_u_shaped[columns].any():
            linear = np.where(is_u_shaped[columns], deviations, linear)
        if linear.shape == values.shape:
            values = linear
        else:
            values[np.ix_(adjuster.rows, columns)] = linear * np.sqrt(sample_count / len(linear))
    scores = whiten_scores(whole.shrink_subject_effects(whole.scores), table.structure.weights)
    penalties = compute_layer_penalties(table.layer_widths, whole.group_count)[table.layer_indices]
    return AdjustedFeatures(values, scores, is_u_shaped, r_squared, penalties, whole.group_count, group_forms)


def linearize_features(
    table: FeatureTable, is_u_shaped: BoolArray, new_values: Float64Array | None = None
) -> Float32Array:
    """Transform features as `adjust_features` does, but without adjustment, so that it applies to new samples.

    Parameters
    ----------
    table
        Determines the means and SDs.
    is_u_shaped : (feature_count,)
        The features to replace by their absolute deviation.
    new_values : (row_count, feature_count), optional
        The rows to transform and return, in place of those of `table`.
    """
    sample_count = len(table.values)
    is_present = table.has_layer.take(table.layer_indices, axis=1).astype(np.float32)
    present_counts = np.maximum(is_present.sum(axis=0), 1)

    def rescale(rows: Float32Array, divisors: Float32Array | int) -> Float32Array:
        rows -= np.einsum("ij,ij->j", rows[:sample_count], is_present) / present_counts
        rows[:sample_count] *= is_present
        scales = np.sqrt(np.einsum("ij,ij->j", rows[:sample_count], rows[:sample_count]) / divisors)
        return rows / np.where(scales > MIN_FLOAT32_SD, scales, np.inf)

    stacked = np.vstack([table.values, *([] if new_values is None else [new_values])], dtype=np.float32)
    clipped = soft_clip(rescale(stacked, present_counts))
    clipped[:, is_u_shaped] = np.abs(clipped[:, is_u_shaped])
    return rescale(clipped, sample_count)[0 if new_values is None else sample_count :]


def whiten_scores(scores: Float64Array, weights: Float64Array) -> Float32Array:
    """Rotate `scores` (sample_count, score_count) to uncorrelated columns of mean 0 and variance 1 under `weights`."""
    proportions = weights / weights.sum()
    centered = scores - proportions @ scores
    _, scales, rotation = np.linalg.svd(np.sqrt(proportions)[:, None] * centered, full_matrices=False)
    if not (is_kept := scales > MIN_SINGULAR_VALUE).any():
        return np.zeros((len(scores), 1), dtype=np.float32)
    return (centered @ rotation[is_kept].T / scales[is_kept]).astype(np.float32)


def compute_layer_penalties(layer_widths: IntArray, group_count: int) -> Float32Array:
    """Return the R² to subtract in each layer so that all layers have the same prior probability of a marker.

    Prior odds of 1:m correspond to 2 ln(m) / `group_count`. `layer_widths` and the result are (layer_count,).
    """
    min_width = layer_widths[layer_widths > 0].min()
    return (2 * np.log(np.maximum(layer_widths / min_width, 1)) / group_count).astype(np.float32)


def _choose_forms(adjuster: Adjuster, forms: FeatureForms, test_count: int) -> tuple[BoolArray, Float32Array]:
    """Return whether each feature is U-shaped, and the partial R² of its chosen form. `forms` have a row per group."""
    linear_r2, deviation_r2 = (
        ((adjuster.adjusted_basis.T @ form) ** 2).sum(axis=0) / adjuster.group_count for form in forms
    )
    is_u_shaped = deviation_r2 > MIN_U_SHAPE_R2_RATIO * linear_r2
    is_u_shaped[is_u_shaped] = adjuster.compute_p_values(deviation_r2[is_u_shaped]) * test_count <= U_SHAPE_SIGNIFICANCE
    return is_u_shaped, np.where(is_u_shaped, deviation_r2, linear_r2)
