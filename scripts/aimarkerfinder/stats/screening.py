"""Features and outcome scores, made robust and adjusted for the study design, for linear methods."""

from dataclasses import dataclass, replace

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.stats.association import compute_f_test_p_values
from aimarkerfinder.stats.columns import compute_group_means, standardize
from aimarkerfinder.stats.residualization import MIN_SINGULAR_VALUE, Residualizer
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array, IntArray

SOFT_CLIP_SD = 2.0
# Bonferroni-corrected level at which a feature is replaced by its absolute deviation.
U_SHAPE_SIGNIFICANCE = 0.01
MIN_U_SHAPE_R2_RATIO = 2.0
# Below this proportion of the outcome's variance within subjects, a subject's samples count as replicates.
MIN_WITHIN_SUBJECT_VARIANCE = 0.25


@dataclass(frozen=True, eq=False)
class AdjustedFeatures:
    """Soft-clipped, standardized features and outcome scores, without the effects of confounders and paired subjects.

    Attributes
    ----------
    values : (sample_count, feature_count)
        The absolute deviation from the mean where `is_u_shaped`, and else the feature itself.
    scores : (sample_count, score_count)
        The outcome's scores, whitened under the sample weights.
    is_u_shaped, r_squared : (feature_count,)
        `r_squared` is the partial R² of `values` on the scores, with replicates averaged.
    group_values, group_deviations : (group_count, feature_count)
        The features and their absolute deviations, with a row per group of replicates.
    group_scores : (group_count, score_count)
        The outcome's scores for those rows, not adjusted.
    group_residualizer
        What was removed from those rows.
    structure
        The structure that defines the groups.
    """

    values: Float32Array
    scores: Float32Array
    is_u_shaped: BoolArray
    r_squared: Float32Array
    group_values: Float32Array
    group_deviations: Float32Array
    group_scores: Float64Array
    group_residualizer: Residualizer
    structure: SampleStructure


def adjust_features(
    values: Float64Array, scores: Float64Array, structure: SampleStructure, within_subjects: bool
) -> AdjustedFeatures:
    """Prepare features for screening, the signal test and forward selection.

    Parameters
    ----------
    values : (sample_count, feature_count)
        The scaled features.
    scores : (sample_count, score_count)
        The outcome's scores.
    structure
        The replicates, confounders and weights.
    within_subjects
        Whether to remove each subject's mean in a paired design.
    """
    structure = _merge_stable_subjects(structure, scores)
    residualizer = Residualizer.from_structure(structure, within_subjects)
    clipped = soft_clip(standardize(values.astype(np.float32)))
    deviations = _regress_out(np.abs(clipped), residualizer)
    if residualizer.rank:
        # Clipping first would make a confounder's linear effect non-linear, and leave part of it behind.
        clipped = soft_clip(_regress_out(values, residualizer))
    linear = _regress_out(clipped, residualizer)

    rows, group_residualizer, group_views = structure.first_replicates, residualizer, [linear, deviations]
    if len(rows) < len(values):
        group_residualizer = Residualizer.from_structure(structure, within_subjects, per_replicate_group=True)
        group_views = [
            _regress_out(compute_group_means(view, structure.replicates), group_residualizer) for view in group_views
        ]
    group_scores = compute_group_means(scores, structure.replicates)
    basis = group_residualizer.compute_basis(group_scores).astype(np.float32)
    linear_r2, deviation_r2 = (((basis.T @ view) ** 2).sum(axis=0) / len(rows) for view in group_views)

    is_u_shaped = deviation_r2 > MIN_U_SHAPE_R2_RATIO * linear_r2
    residual_df = len(rows) - 1 - group_residualizer.rank - basis.shape[1]
    p_values = compute_f_test_p_values(deviation_r2[is_u_shaped].astype(float), basis.shape[1], residual_df)
    is_u_shaped[is_u_shaped] = p_values * values.shape[1] <= U_SHAPE_SIGNIFICANCE
    score_residuals = residualizer.compute_residuals(scores)
    if residualizer.blocks.any():
        shrunk = _shrink_subject_effects(values, structure, residualizer).astype(np.float32)
        linear = standardize(soft_clip(standardize(shrunk)))
        score_residuals = _shrink_subject_effects(scores, structure, residualizer)
    return AdjustedFeatures(
        values=np.where(is_u_shaped, deviations, linear) if is_u_shaped.any() else linear,
        scores=whiten_scores(score_residuals, structure.weights),
        is_u_shaped=is_u_shaped,
        r_squared=np.where(is_u_shaped, deviation_r2, linear_r2),
        group_values=group_views[0],
        group_deviations=group_views[1],
        group_scores=group_scores,
        group_residualizer=group_residualizer,
        structure=structure,
    )


def soft_clip(standardized: Float32Array) -> Float32Array:
    """Bound the influence of outliers in `standardized`, elementwise. The result is in (-1, 1)."""
    return np.tanh(standardized / SOFT_CLIP_SD)


def linearize_features(values: Float64Array, training_values: Float64Array, is_u_shaped: BoolArray) -> Float32Array:
    """Transform features as `adjust_features` does, but without adjustment, so that it applies to new samples.

    Parameters
    ----------
    values : (row_count, feature_count)
        The rows to transform.
    training_values : (sample_count, feature_count)
        The rows that determine the means and SDs.
    is_u_shaped : (feature_count,)
        The features to replace by their absolute deviation.

    Returns
    -------
    (row_count, feature_count)
    """

    def rescale(rows: Float32Array) -> Float32Array:
        training_rows = rows[len(values) :]
        scales = np.where(np.ptp(training_rows, axis=0) > 0, training_rows.std(axis=0), np.inf)
        return (rows - training_rows.mean(axis=0)) / scales

    clipped = soft_clip(rescale(np.vstack([values, training_values], dtype=np.float32)))
    return rescale(np.where(is_u_shaped, np.abs(clipped), clipped))[: len(values)]


def whiten_scores(scores: Float64Array, weights: Float64Array) -> Float32Array:
    """Rotate `scores` (sample_count, score_count) to uncorrelated columns of mean 0 and variance 1 under `weights`."""
    proportions = weights / weights.sum()
    centered = scores - proportions @ scores
    _, scales, rotation = np.linalg.svd(np.sqrt(proportions)[:, None] * centered, full_matrices=False)
    if not (is_kept := scales > MIN_SINGULAR_VALUE).any():
        return np.zeros((len(scores), 1), dtype=np.float32)
    return (centered @ rotation[is_kept].T / scales[is_kept]).astype(np.float32)


def compute_layer_penalties(layer_indices: IntArray, sample_count: int) -> Float32Array:
    """Return the R² to subtract from each feature so that every layer has the same prior probability of a marker.

    Prior odds of 1:m correspond to 2 ln(m) / `sample_count`. `layer_indices` and the result are (feature_count,).
    """
    widths = np.bincount(layer_indices)[layer_indices]
    return (2 * np.log(widths / widths.min()) / sample_count).astype(np.float32)


def screen_features(features: AdjustedFeatures, layer_indices: IntArray, count: int) -> IntArray:
    """Return the sorted indices of the `count` features with the largest R², net of their layer's penalty."""
    statistics = features.r_squared - compute_layer_penalties(layer_indices, len(features.group_values))
    return np.sort(np.argsort(-statistics, kind="stable")[:count])


def _merge_stable_subjects(structure: SampleStructure, scores: Float64Array) -> SampleStructure:
    """Treat each subject's samples as replicates if the outcome differs mainly between subjects.

    Otherwise small changes between visits would make the design paired, and discard most of the outcome's variance.
    """
    within = scores - compute_group_means(scores, structure.subjects)[structure.subjects]
    if (within**2).sum() < MIN_WITHIN_SUBJECT_VARIANCE * (scores**2).sum():
        return replace(structure, replicates=structure.subjects)
    return structure


def _shrink_subject_effects(
    values: Float64Array, structure: SampleStructure, residualizer: Residualizer
) -> Float64Array:
    """Remove the confounders, and scale the subjects' means until their mean square is at most that within subjects.

    This is the random-effects transformation. Removing the means in full would discard half of the evidence about
    correlations between features, even where subjects do not differ.
    """
    total = Residualizer.from_structure(structure, within_subjects=False).compute_residuals(values)
    within = residualizer.compute_residuals(values)
    between, between_df = total - within, residualizer.blocks.max()
    within_squares = (within**2).sum(axis=0) * between_df / (len(values) - 1 - between_df)
    between_squares = np.maximum((between**2).sum(axis=0), within_squares)
    factors = np.sqrt(within_squares / np.where(between_squares > 0, between_squares, 1))
    return within + factors * between


def _regress_out(values: Float32Array | Float64Array, residualizer: Residualizer) -> Float32Array:
    residuals = residualizer.compute_residuals(values) if residualizer.rank else values
    return standardize(residuals.astype(np.float32, copy=False))
