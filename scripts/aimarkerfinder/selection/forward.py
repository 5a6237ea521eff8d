"""The default search: forward selection under noise, weighted by attention and sized by inner cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.denoising import (
    count_teacher_features,
    is_signal_sparse,
    predict_teacher,
    standardize_targets,
)
from aimarkerfinder.stats.forward import Paths, compute_held_out_correlations, screen_for_paths, trace_paths
from aimarkerfinder.stats.screening import AdjustedFeatures, linearize_features, whiten_scores
from aimarkerfinder.stats.splitting import draw_fold_weights
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray
from aimarkerfinder.utils.random import create_rng

# Of a standardized feature in the widest layer whose attention is the mean of the `REFERENCE_FEATURE_COUNT` largest.
NOISE_VARIANCE = 1.6
# The same for a denoised target, which needs less regularization.
DENOISED_NOISE_VARIANCE = 0.3
REFERENCE_FEATURE_COUNT = 10
MIN_RELATIVE_ATTENTION = 1e-4
INNER_FOLD_COUNT = 8
INNER_REPEAT_COUNT = 3
# With more subjects, the choice of the folds hardly changes the held-out correlation, and they are not repeated.
MAX_SUBJECTS_FOR_REPEATS = 2000
SCREENED_FEATURES_PER_FOLD = 150
# The weight of the zero-sum constraint on a feature of median scale; its square is far above a feature's variance.
ZERO_SUM_WEIGHT = 10.0


class Ranking(NamedTuple):
    """Column indices in order of entry, with the proportion of the target's variance that each adds."""

    columns: IntArray
    gains: Float64Array


class InnerFolds(NamedTuple):
    """The result of the inner cross-validation.

    Attributes
    ----------
    training_weights, test_weights : (fold_count, sample_count)
        See `draw_fold_weights`.
    columns : (fold_count, step_count)
        Each fold's own path.
    correlations : (step_count,)
        The held-out correlation of their first 1, 2, ... columns with the outcome's scores, after adjustment.
    is_denoised
        Whether the target of the paths is a teacher's prediction instead of the scores.
    """

    training_weights: Float32Array
    test_weights: Float32Array
    columns: IntArray
    correlations: Float32Array
    is_denoised: bool

    def truncate(self, step_count: int) -> "InnerFolds":
        """Return the folds with only the first `step_count` columns of each path."""
        return self._replace(columns=self.columns[:, :step_count], correlations=self.correlations[:step_count])


@dataclass(frozen=True, eq=False)
class ForwardSearch:
    """Forward selection in one table: `data` before adjustment, and `features` after it."""

    data: ScaledData
    features: AdjustedFeatures

    def trace_inner_folds(self, step_count: int, seed: int) -> InnerFolds:
        """Screen all features, trace a path in each inner fold, and choose the target.

        Attention has seen the test rows, so it is not used. Each fold has its own teacher.
        """
        features, structure = self.features, self.data.structure
        training_weights, test_weights = draw_fold_weights(
            self.data.outcome.strata,
            structure,
            INNER_FOLD_COUNT,
            count_inner_repeats(structure.subject_count),
            create_rng(seed, "panel size"),
        )
        count = max(SCREENED_FEATURES_PER_FOLD, step_count)
        screened = screen_for_paths(features.values, features.scores, training_weights, features.penalties, count)

        def trace_folds(targets: Float32Array, is_denoised: bool) -> InnerFolds:
            noise_variance = get_noise_variance(is_denoised)
            columns = self._trace_paths(screened, targets, training_weights, noise_variance, step_count).columns
            correlations = compute_held_out_correlations(
                features.values, features.scores, training_weights, test_weights, NOISE_VARIANCE * self._noise_factors,
                self._constraints, columns,
            )  # fmt: skip
            return InnerFolds(training_weights, test_weights, columns, correlations, is_denoised)

        folds = trace_folds(features.scores, is_denoised=False)
        if not get_outcome_type(self.data.outcome.kind).has_noisy_scores:
            return folds
        predictions = predict_teacher(features, training_weights, count_teacher_features(self.data))
        if is_signal_sparse(features, predictions, test_weights, float(folds.correlations.max())):
            return folds
        return trace_folds(standardize_targets(predictions, training_weights), is_denoised=True)

    def rank_features(self, columns: IntArray, attention: Float64Array, is_denoised: bool, count: int) -> Ranking:
        """Trace the path on all samples.

        Parameters
        ----------
        columns, attention : (column_count,)
            The features that the autoencoders saw, and their attention. One with less attention gets more noise.
        is_denoised
            Whether the target is the teacher's prediction.
        count
            The maximum length of the ranking. It is shorter if only near-copies are left.
        """
        weights = (self.data.structure.weights / self.data.structure.weights.sum()).astype(np.float32)[None]
        targets = self.features.scores
        if is_denoised:
            predictions = predict_teacher(self.features, weights, count_teacher_features(self.data))
            targets = standardize_targets(predictions, weights)
        reference = np.sort(attention)[-REFERENCE_FEATURE_COUNT:].mean() or 1.0
        noise_variances = np.zeros(len(self.data.feature_ids))
        noise_variances[columns] = get_noise_variance(is_denoised) / np.sqrt(
            np.maximum(attention / reference, MIN_RELATIVE_ATTENTION)
        )
        (path,), (gains,) = self._trace_paths(
            columns[None], targets, weights, noise_variances, min(count, len(columns))
        )
        is_valid = ~np.isnan(gains)
        return Ranking(path[is_valid], gains[is_valid].astype(float))

    def score_unadjusted_panel(self, folds: InnerFolds) -> float:
        """Return the held-out correlation of the folds' whole paths on the values and weights that a model gets."""
        data = self.data
        columns, indices = np.unique(folds.columns, return_inverse=True)
        overlap_weights = get_outcome_type(data.outcome.kind).compute_overlap_weights(data.outcome, data.structure)
        training_weights, test_weights = folds.training_weights * overlap_weights, folds.test_weights * overlap_weights
        correlations = compute_held_out_correlations(
            linearize_features(data.take_features(columns), self.features.is_u_shaped[columns]),
            whiten_scores(data.outcome.scores, data.structure.weights * overlap_weights),
            (training_weights / training_weights.sum(axis=1, keepdims=True)).astype(np.float32),
            (test_weights / test_weights.sum()).astype(np.float32),
            NOISE_VARIANCE * self._noise_factors[columns],
            self._constraints[:, columns],
            indices,
        )
        return float(correlations[-1])

    def _trace_paths(
        self,
        screened: IntArray,
        targets: Float32Array,
        weights: Float32Array,
        noise_variances: Float64Array | float,
        step_count: int,
    ) -> Paths:
        """Run `trace_paths` with each path's `screened` (path_count, column_count) columns of all features."""
        columns, indices = np.unique(screened, return_inverse=True)
        is_eligible = np.zeros((len(weights), len(columns)), dtype=bool)
        np.put_along_axis(is_eligible, indices, True, axis=1)
        paths = trace_paths(
            self.features.values.take(columns, axis=1),
            targets,
            weights,
            (noise_variances * self._noise_factors)[columns].astype(np.float32),
            self._constraints[:, columns],
            step_count,
            is_eligible,
        )
        return Paths(columns[paths.columns], paths.gains)

    @cached_property
    def _noise_factors(self) -> Float32Array:
        """Each feature's noise grows with the log of its layer's width, as the largest R² of null features does."""
        log_widths = np.log1p(self.data.layer_widths)
        return (log_widths / log_widths.max()).astype(np.float32)[self.data.layer_indices]

    @cached_property
    def _constraints(self) -> Float32Array:
        """A row per layer of log-ratios, whose product with a panel's coefficients must be 0."""
        scales, layer_indices = self.data.ratio_scales, self.data.layer_indices
        if scales is None:
            return np.zeros((0, len(layer_indices)), dtype=np.float32)
        is_ratio = np.isfinite(scales) & ~self.features.is_u_shaped
        in_layer = np.unique(layer_indices[is_ratio])[:, None] == layer_indices
        weights = ZERO_SUM_WEIGHT * np.median(scales[np.isfinite(scales)]) / scales
        return np.where(in_layer & is_ratio, weights, 0).astype(np.float32)


def get_noise_variance(is_denoised: bool) -> float:
    """Return the noise variance of the search, by whether its target is the teacher's prediction."""
    return DENOISED_NOISE_VARIANCE if is_denoised else NOISE_VARIANCE


def count_inner_repeats(subject_count: int) -> int:
    """Return how often the inner cross-validation is repeated."""
    return INNER_REPEAT_COUNT if subject_count <= MAX_SUBJECTS_FOR_REPEATS else 1
