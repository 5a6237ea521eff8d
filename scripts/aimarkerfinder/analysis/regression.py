"""Least squares for many features at once, each on the rows in which it has a value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc, stdtrit

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.stats.columns import compute_group_means, encode_sparse
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

# Per row, on the diagonal of a Gram matrix of standardized columns. It keeps a singular one invertible.
RIDGE = 1e-10
# A coefficient is not estimable if the ridge supplies more than this proportion of its information.
MAX_RIDGE_PROPORTION = 1e-3
MIN_RESIDUAL_SQUARES = 1e-20


@dataclass(frozen=True, eq=False)
class RegressionDesign:
    """What a regression allows for. It has a row per group of replicates.

    Attributes
    ----------
    replicates : (sample_count,)
        Each sample's row.
    blocks : (row_count,)
        An index shared by the rows that have one intercept or baseline hazard: a batch, or a paired subject.
    covariates : (row_count, rank)
        Orthogonal columns of unit variance that span the other confounders.
    clusters : (row_count,)
        An index shared by the rows of one subject; None if the rows are independent within their blocks.
    """

    outcome: Outcome
    replicates: IntArray
    blocks: IntArray
    covariates: Float64Array
    clusters: IntArray | None

    @classmethod
    def from_structure(
        cls, outcome: Outcome, structure: SampleStructure, within_subjects: bool = False
    ) -> "RegressionDesign":
        """Allow for the confounders and the subjects; with `within_subjects`, compare paired samples."""
        rows, subjects = structure.first_replicates, structure.subjects[structure.first_replicates]
        blocks, clusters = structure.batches[rows], subjects if structure.subject_count < len(rows) else None
        if within_subjects and structure.is_paired:
            blocks, clusters = np.where(structure.has_partner[rows], subjects, -1), None
        elif (blocks[structure.replicates] != structure.batches).any():
            # Replicates span batches, so the batches enter as covariates.
            blocks = np.zeros_like(rows)
        blocks = np.unique(blocks, return_inverse=True)[1]
        confounders = compute_group_means(structure.confounders, structure.replicates)
        covariates = Residualizer.from_columns(confounders, blocks).basis * np.sqrt(len(rows))
        return cls(outcome.take(rows), structure.replicates, blocks, covariates, clusters)

    def average_replicates(self, values: Float64Array) -> Float64Array:
        """Return the (row_count, column_count) means of `values` (sample_count, column_count), skipping NaN."""
        if len(self.blocks) == len(self.replicates):
            return values
        counts = compute_group_means(np.isfinite(values).astype(float), self.replicates)
        return compute_group_means(np.nan_to_num(values), self.replicates) / np.where(counts > 0, counts, np.nan)

    def create_residualizer(self, is_present: BoolArray) -> tuple[Callable[[Float64Array], Float64Array], Float64Array]:
        """Return a function that removes the blocks and the covariates, and the residual degrees of freedom.

        `is_present` (row_count, 1 or column_count) selects each column's rows. The others get a residual of 0.
        """
        weights, covariates, ridge = is_present.astype(float), self.covariates, RIDGE * len(self.blocks)
        block_sizes, is_complete, rank = self._block_matrix @ weights, is_present.all(), covariates.shape[1]
        divisors = np.maximum(block_sizes, 1)

        def center(values: Float64Array) -> Float64Array:
            means = self._block_matrix @ (values if is_complete else values * weights) / divisors
            centered = values - (means if len(means) == 1 else means[self.blocks])
            return np.asarray(centered if is_complete else centered * weights)

        residual_df = (block_sizes - (block_sizes > 0)).sum(axis=0)
        if not rank:
            return center, residual_df
        sums = np.stack([(self._block_matrix * column).tocsr() @ weights for column in covariates.T], axis=-1)
        gram = np.stack([weights.T @ (covariates * column[:, None]) for column in covariates.T], axis=-1)
        gram -= (sums / divisors[..., None]).transpose(1, 2, 0) @ sums.transpose(1, 0, 2)
        inverse = np.linalg.inv(gram + ridge * np.eye(rank))

        def residualize(values: Float64Array) -> Float64Array:
            centered = center(values)
            return centered - center(covariates @ (inverse @ (centered.T @ covariates)[..., None])[..., 0].T)

        return residualize, residual_df - (rank - ridge * np.einsum("cii->c", inverse)).round()

    @cached_property
    def _block_matrix(self) -> csr_array:
        return encode_sparse(self.blocks)


@dataclass(frozen=True, eq=False)
class LinearFits:
    """A regression per column. What is not estimable is NaN.

    Attributes
    ----------
    coefficients : (column_count, predictor_count)
    covariances : (column_count, predictor_count, predictor_count)
    residual_df, p_values : (column_count,)
        The p-values are of the F test of all predictors.
    """

    coefficients: Float64Array
    covariances: Float64Array
    residual_df: Float64Array
    p_values: Float64Array

    def estimate_contrast(self, weights: Float64Array) -> Float64Array:
        """Return the (column_count, 3) value and 95 % limits of the coefficients' sum with `weights`."""
        distinct_df, indices = np.unique(self.residual_df, return_inverse=True)
        margins = stdtrit(distinct_df, 0.975)[indices] * np.sqrt(self.covariances @ weights @ weights)
        return (self.coefficients @ weights)[:, None] + np.outer(margins, [0, -1, 1])


def fit_least_squares(response: Float64Array, predictors: list[Float64Array], design: RegressionDesign) -> LinearFits:
    """Regress `response` on `predictors`, column by column, on the rows where none is NaN.

    Each array is (row_count, column_count), or (row_count, 1) if all regressions share it. The predictors have a
    variance near 1.
    """
    is_present, arrays = np.ones((len(response), 1), dtype=bool), [response, *predictors]
    for index, values in enumerate(arrays):
        if np.isnan(values.sum()):
            is_missing = np.isnan(values)
            is_present, arrays[index] = is_present & ~is_missing, np.where(is_missing, 0, values)
    residualize, residual_df = design.create_residualizer(is_present)
    response, columns = residualize(arrays[0]), np.stack([residualize(values) for values in arrays[1:]])
    ridge, identity = RIDGE * len(response), np.eye(len(columns))
    inverse = np.linalg.inv(np.einsum("irc,jrc->cij", columns, columns) + ridge * identity)
    products = np.einsum("irc,rc->ci", columns, response)
    coefficients = (inverse @ products[..., None])[..., 0]
    squares = np.einsum("rc,rc->c", response, response) - (coefficients * products).sum(axis=1)
    residual_df = np.broadcast_to(residual_df - len(columns), squares.shape)
    is_valid = (residual_df > 0) & (squares > MIN_RESIDUAL_SQUARES)
    is_valid &= ridge * np.einsum("cii->c", inverse) < MAX_RIDGE_PROPORTION
    residual_df = np.maximum(residual_df, 1)
    covariances = inverse * (squares / residual_df)[:, None, None]
    if design.clusters is not None:
        residuals = response - np.einsum("irc,ci->rc", columns, coefficients)
        sums = np.stack([sum_clusters(values * residuals, design.clusters) for values in columns])
        corrections = (is_present.sum(axis=0) - 1) / residual_df
        covariances = inverse @ np.einsum("isc,jsc->cij", sums, sums) @ inverse * corrections[:, None, None]
        residual_df = np.minimum(residual_df, design.clusters.max())
        is_valid &= np.linalg.matrix_rank(covariances, hermitian=True) == len(columns)
    covariances[~is_valid], coefficients[~is_valid] = identity, np.nan
    statistics = (coefficients * np.linalg.solve(covariances, coefficients[..., None])[..., 0]).mean(axis=1)
    return LinearFits(coefficients, covariances, residual_df, fdtrc(len(columns), residual_df, statistics))


def standardize_present(values: Float64Array) -> Float64Array:
    """Scale each column of `values` (row_count, column_count) to mean 0 and sample SD 1, as R's `scale` does."""
    is_present, lowest = ~np.isnan(values), np.fmin.reduce(values)
    # Subtracting the minimum makes a constant column exactly 0, and lets fmax replace NaN without a branch.
    shifted, counts = values - lowest, np.count_nonzero(is_present, axis=0)
    filled = np.fmax(shifted, 0)
    means = filled.sum(axis=0) / np.maximum(counts, 1)
    squares = np.einsum("rc,rc->c", filled, filled) - counts * means**2
    shifted -= means
    shifted *= np.sqrt(np.maximum(counts - 1, 0) / np.where(squares > 0, squares, np.inf))
    return shifted


def sum_clusters(influences: Float64Array, clusters: IntArray) -> Float64Array:
    """Sum `influences` (row_count, column_count) by `clusters`. The sums' squares add up to a robust variance."""
    cluster_count = int(clusters.max()) + 1
    return np.asarray(encode_sparse(clusters) @ influences * np.sqrt(cluster_count / max(cluster_count - 1, 1)))
