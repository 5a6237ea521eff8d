"""Remove the effects of batches, covariates and, in a paired design, subjects."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.stats.columns import compute_group_means, standardize
from aimarkerfinder.utils.arrays import Float32Array, Float64Array, IntArray

MAX_CONFOUNDING_R2 = 0.99
RESIDUAL_RTOL = 1e-9
MIN_SINGULAR_VALUE = 1e-7


@dataclass(frozen=True, eq=False)
class Residualizer:
    """Projects out a mean for each of `blocks` (row_count,), then the orthonormal `basis` (row_count, rank)."""

    blocks: IntArray
    basis: Float64Array

    @classmethod
    def from_columns(cls, columns: Float64Array, blocks: IntArray | None = None) -> "Residualizer":
        """Build one for the confounders in `columns` (row_count, column_count)."""
        blocks = np.zeros(len(columns), dtype=np.int64) if blocks is None else blocks
        return cls(blocks, cls(blocks, columns[:, :0]).compute_basis(columns))

    @classmethod
    def from_structure(
        cls, structure: SampleStructure, within_subjects: bool, per_replicate_group: bool = False
    ) -> "Residualizer":
        """Build one for a row per sample, or for a row per group of replicates."""
        columns, blocks = structure.confounders, np.zeros_like(structure.subjects)
        if within_subjects and structure.is_paired:
            # Subjects with one outcome value have no within-subject contrast, so they share a block.
            blocks = np.unique(np.where(structure.has_partner, structure.subjects, -1), return_inverse=True)[1]
        if per_replicate_group:
            columns, blocks = compute_group_means(columns, structure.replicates), blocks[structure.first_replicates]
        return cls.from_columns(columns, blocks)

    @property
    def rank(self) -> int:
        """The degrees of freedom that are removed, beyond the mean."""
        return int(self.blocks.max()) + self.basis.shape[1]

    def compute_residuals(self, values: Float32Array | Float64Array) -> Float64Array:
        """Return the residuals of `values` (row_count, column_count)."""
        means = compute_group_means(values, self.blocks)
        residuals = values - (means[self.blocks] if len(means) > 1 else means)
        if self.basis.size:
            residuals -= self.basis @ (self.basis.T @ residuals)
        # Zero the columns whose residual is below RESIDUAL_RTOL; standardizing them would amplify round-off.
        residuals[:, np.abs(residuals).max(axis=0) <= RESIDUAL_RTOL * np.abs(values).max(axis=0)] = 0
        return residuals

    def compute_basis(self, columns: Float64Array) -> Float64Array:
        """Return an orthonormal basis (row_count, rank) of the residuals of `columns` (row_count, column_count)."""
        vectors, singular_values, _ = np.linalg.svd(self.compute_residuals(columns), full_matrices=False)
        return vectors[:, singular_values > MIN_SINGULAR_VALUE]

    def regress_out(self, values: Float64Array) -> Float64Array:
        """Return the residuals of `values` (row_count, column_count), with each column's mean and SD restored."""
        if not self.rank:
            return values
        return values.mean(axis=0) + values.std(axis=0) * standardize(self.compute_residuals(values))


def regress_out_confounders(values: Float64Array, structure: SampleStructure, within_subjects: bool) -> Float64Array:
    """Adjust `values` (sample_count, feature_count) for the confounders, and for the subjects if they are paired."""
    return Residualizer.from_structure(structure, within_subjects).regress_out(values)
