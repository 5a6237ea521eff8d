"""Make features robust to outliers, and remove the effects of the study design from them."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.stats.association import compute_f_test_p_values
from aimarkerfinder.stats.columns import compute_group_means, standardize
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import BoolArray, Float32Array, Float64Array, IntArray

SOFT_CLIP_SD = 2.0
# Below this proportion of the outcome's variance within subjects, a subject's samples count as replicates.
MIN_WITHIN_SUBJECT_VARIANCE = 0.25
ADJUSTER_CACHE_SIZE = 16


class FeatureForms(NamedTuple):
    """Soft-clipped features and their absolute `deviations` from the mean, both adjusted and standardized."""

    linear: Float32Array
    deviations: Float32Array


@dataclass(frozen=True, eq=False)
class Adjuster:
    """Removes the confounders, and the subjects of a paired design, from the features that some samples have.

    Attributes
    ----------
    rows : (row_count,)
        The indices of those samples.
    scores : (row_count, score_count)
        Their outcome's scores, not adjusted.
    structure
        Theirs. Its replicates are the groups, which are the unit of every test.
    within_subjects
        Whether to remove each subject's mean in a paired design.
    """

    rows: IntArray
    scores: Float64Array
    structure: SampleStructure
    within_subjects: bool

    @property
    def group_count(self) -> int:
        """The number of groups of replicates."""
        return len(self.structure.first_replicates)

    @cached_property
    def residualizer(self) -> Residualizer:
        """The projection for a row per sample."""
        if self.within_subjects and self.structure.is_paired:
            return Residualizer.from_structure(self.structure, within_subjects=True)
        return self.confounder_residualizer

    @cached_property
    def confounder_residualizer(self) -> Residualizer:
        """The projection for a row per sample that leaves the subjects' effects."""
        return Residualizer.from_structure(self.structure, within_subjects=False)

    @cached_property
    def group_residualizer(self) -> Residualizer:
        """The projection for a row per group."""
        if self.group_count == len(self.rows):
            return self.residualizer
        return Residualizer.from_structure(self.structure, self.within_subjects, per_replicate_group=True)

    @cached_property
    def group_scores(self) -> Float64Array:
        """The (group_count, score_count) means of `scores`."""
        return compute_group_means(self.scores, self.structure.replicates)

    @cached_property
    def outcome_basis(self) -> Float32Array:
        """An orthonormal basis (group_count, rank) of the centred `group_scores`; a column of 0 if they are equal."""
        basis = Residualizer.from_columns(self.group_scores).basis.astype(np.float32)
        return basis if basis.size else np.zeros((self.group_count, 1), dtype=np.float32)

    @cached_property
    def adjusted_basis(self) -> Float32Array:
        """An orthonormal basis (group_count, rank) of the adjusted `group_scores`."""
        return self.group_residualizer.compute_basis(self.group_scores).astype(np.float32)

    def compute_forms(self, values: Float64Array) -> FeatureForms:
        """Return both (row_count, feature_count) forms of `values`, which has the same shape."""
        # Clipping first would make a confounder's linear effect non-linear, and leave part of it in the residuals.
        clipped = soft_clip(_regress_out(values, self.confounder_residualizer))
        # The two residuals of a pair have the same absolute value, so the subjects are removed only after taking it.
        deviations = _regress_out(np.abs(clipped), self.residualizer)
        if self.residualizer.blocks.any():
            clipped = soft_clip(_regress_out(values, self.residualizer))
        return FeatureForms(_regress_out(clipped, self.residualizer), deviations)

    def average_replicates(self, forms: FeatureForms) -> FeatureForms:
        """Return the result of `compute_forms` with a row per group."""
        if self.group_count == len(self.rows):
            return forms
        means = (compute_group_means(form, self.structure.replicates) for form in forms)
        return FeatureForms(*(_regress_out(form, self.group_residualizer) for form in means))

    def compute_p_values(self, r_squared: Float32Array) -> Float64Array:
        """Return the F test's p-value for each partial `r_squared` of a feature's group means on the outcome."""
        rank = self.adjusted_basis.shape[1]
        residual_df = self.group_count - 1 - self.group_residualizer.rank - rank
        return compute_f_test_p_values(r_squared.astype(float), rank, residual_df)

    def shrink_subject_effects(self, values: Float64Array) -> Float64Array:
        """Remove the confounders from `values` (row_count, column_count), and shrink the means of paired subjects.

        The means are scaled until their mean square is at most that within subjects: the random-effects transformation.
        Removing them in full would discard half of the evidence about correlations between features.
        """
        within, between_df = self.residualizer.compute_residuals(values), self.residualizer.blocks.max()
        if not between_df:
            return within
        between = self.confounder_residualizer.compute_residuals(values) - within
        within_squares = (within**2).sum(axis=0) * between_df / (len(values) - 1 - between_df)
        between_squares = np.maximum((between**2).sum(axis=0), within_squares)
        return within + between * np.sqrt(within_squares / np.where(between_squares > 0, between_squares, 1))


def get_adjuster(
    outcome: Outcome, structure: SampleStructure, within_subjects: bool, is_present: BoolArray | None = None
) -> Adjuster:
    """Return the adjuster of the samples where `is_present` (sample_count,); by default, of all samples.

    Equal calls return the same object, so that the blocks of a large table share its decompositions.
    """
    mask = np.ones(len(structure.subjects), dtype=bool) if is_present is None else is_present
    return _create_adjuster(outcome, structure, within_subjects, mask.tobytes())


def soft_clip(standardized: Float32Array) -> Float32Array:
    """Bound the influence of outliers: return tanh(`standardized` / `SOFT_CLIP_SD`)."""
    # Without AVX-512, NumPy's tanh takes twice as long as its exp.
    result = standardized * (2 / SOFT_CLIP_SD)
    with np.errstate(over="ignore"):
        np.exp(result, out=result)
    result += 1
    np.divide(-2, result, out=result)
    result += 1
    return result


@lru_cache(ADJUSTER_CACHE_SIZE)
def _create_adjuster(outcome: Outcome, structure: SampleStructure, within_subjects: bool, mask: bytes) -> Adjuster:
    rows = np.flatnonzero(np.frombuffer(mask, dtype=bool))
    if len(rows) < len(mask):
        structure = structure.take(rows, outcome.take(rows))
    scores = outcome.scores[rows] - outcome.scores[rows].mean(axis=0)
    within = scores - compute_group_means(scores, structure.subjects)[structure.subjects]
    # Small changes between visits would otherwise make the design paired, and discard most of the outcome's variance.
    if (within**2).sum() < MIN_WITHIN_SUBJECT_VARIANCE * (scores**2).sum():
        structure = replace(structure, replicates=structure.subjects)
    return Adjuster(rows, scores, structure, within_subjects)


def _regress_out(values: Float32Array | Float64Array, residualizer: Residualizer) -> Float32Array:
    residuals = residualizer.compute_residuals(values) if residualizer.rank else values
    return standardize(residuals.astype(np.float32, copy=False))
