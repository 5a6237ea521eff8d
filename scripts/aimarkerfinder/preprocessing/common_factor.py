"""Test whether a factor that is common to most features, such as depth or dilution, is associated with the outcome."""

from dataclasses import dataclass

import numpy as np

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.preprocessing.imputation import compute_row_medians
from aimarkerfinder.preprocessing.normalization import compute_column_means
from aimarkerfinder.stats.association import compute_f_test_p_values
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import Float64Array

# With fewer features, a common factor can't be told from a few true markers.
MIN_TESTED_FEATURES = 10
# In a layer with fewer features, which were probably chosen for the disease, most of them may truly move.
MIN_UNTARGETED_FEATURES = 50
# The largest p-value of the factor, and the least proportion of the features that move with it.
MAX_P_VALUE, MIN_CONCORDANT_FRACTION = 0.05, 0.7
MAX_TARGETED_P_VALUE, MIN_TARGETED_CONCORDANT_FRACTION = 0.001, 0.85
# By chance the median absolute z statistic is 0.67. Above MAX_CHANCE_Z most features have effects of their own, and
# the factor must be MIN_DOMINANCE times as strong as those: otherwise it is their average, and not a cause.
MAX_CHANCE_Z, MIN_DOMINANCE = 1.2, 2
# A feature lags if it has at most this proportion of the factor's effect, and this z statistic after normalizing.
MAX_LAGGING_EFFECT, MAX_LAGGING_Z = 1 / 3, -2.5
# So many lagging features may be the unchanged ones in a true rise of the rest. Fewer are markers or chance.
MIN_LAGGING_COUNT, MIN_LAGGING_FRACTION = 4, 0.05
# In a wider layer, correlated features often lag by chance behind a factor that is weakly associated.
MAX_PANEL_FEATURES = 200
# The proportion of a typical feature's variance, at a given outcome, that shows the samples to differ in dilution;
# and the proportion from which that dilution may create or hide a marker.
MIN_DILUTION_VARIANCE, MIN_STRONG_VARIANCE = 0.02, 0.2
MIN_SUM_OF_SQUARES = 1e-20


@dataclass(frozen=True)
class CommonFactor:
    """The association of the samples' median log ratios with the outcome, beyond batches, covariates and subjects.

    Attributes
    ----------
    p_value
        That of the F test.
    concordant_fraction
        The proportion of the tested features that move with the outcome in the same direction as the factor.
    median_z, residual_z
        The median feature's z statistic in that direction; and the median absolute one after subtracting the factor.
    has_lagging_features
        Whether a group of features doesn't move with the factor, so that normalizing would make them markers.
    explained_variance
        The proportion of the median feature's variance at a given outcome that the factor explains, beyond chance.
    """

    p_value: float
    concordant_fraction: float
    median_z: float
    residual_z: float
    has_lagging_features: bool
    explained_variance: float

    @property
    def is_associated(self) -> bool:
        """Whether the factor, and most features with it, move with the outcome."""
        return self.p_value <= MAX_P_VALUE and self.concordant_fraction >= MIN_CONCORDANT_FRACTION

    @property
    def is_strong(self) -> bool:
        """Whether normalizing by the factor may change which features are associated with the outcome."""
        return self.is_associated or self.explained_variance >= MIN_STRONG_VARIANCE

    def resembles_true_change(self, feature_count: int) -> bool:
        """Return whether the factor spares some features, or has no variation of its own.

        Dilution acts on all features alike, and also differs among samples with the same outcome.
        """
        if self.p_value > MAX_TARGETED_P_VALUE:
            return self.has_lagging_features and feature_count <= MAX_PANEL_FEATURES
        moves_most_features = self.median_z > MAX_CHANCE_Z
        return self.has_lagging_features or (moves_most_features and self.explained_variance < MIN_DILUTION_VARIANCE)

    def is_confounding(self, is_targeted: bool) -> bool:
        """Return whether the factor is strong enough to pass for markers."""
        if self.residual_z > MAX_CHANCE_Z and self.median_z < MIN_DOMINANCE * self.residual_z:
            return False
        if is_targeted:
            return self.p_value <= MAX_TARGETED_P_VALUE and self.concordant_fraction >= MIN_TARGETED_CONCORDANT_FRACTION
        return self.is_associated


@dataclass(frozen=True, eq=False)
class UncorrectedFactor:
    """A strong common `factor` of a layer that was not normalized, and PQN's `size_factors` (sample_count,) for it."""

    factor: CommonFactor
    is_additive: bool
    size_factors: Float64Array


def measure_common_factor(
    logs: Float64Array, scores: Float64Array, structure: SampleStructure, within_subjects: bool
) -> CommonFactor:
    """Test the common factor of `logs` against the outcome, with the subject as the unit.

    Parameters
    ----------
    logs : (sample_count, feature_count)
        Logarithms of the values; NaN where a value is missing or not positive.
    scores : (sample_count, score_count)
        The outcome's scores.
    within_subjects
        Whether a paired design is compared within its subjects.
    """
    deviations = logs - compute_column_means(logs)
    factors = np.nan_to_num(compute_row_medians(deviations))[:, None]
    np.copyto(deviations, factors, where=np.isnan(deviations))
    rows = structure.first_replicates
    if len(rows) < len(logs):
        deviations, factors = (compute_group_means(part, structure.replicates) for part in (deviations, factors))
    residualizer = Residualizer.from_structure(structure, within_subjects, per_replicate_group=True)
    basis, factor = residualizer.compute_basis(scores[rows]), residualizer.compute_residuals(factors)[:, 0]
    deviations = residualizer.compute_residuals(deviations) if residualizer.rank else deviations - deviations.mean(0)
    degrees_of_freedom = len(rows) - 1 - residualizer.rank

    fitted, factor_squares = basis @ (basis.T @ factor), max(factor @ factor, MIN_SUM_OF_SQUARES)
    r_squared = np.array([fitted @ fitted / factor_squares])
    p_value = compute_f_test_p_values(r_squared, basis.shape[1], degrees_of_freedom - basis.shape[1])[0]
    direction = fitted * np.sqrt(degrees_of_freedom / max(fitted @ fitted, MIN_SUM_OF_SQUARES))
    effects, squares = direction @ deviations, np.einsum("ij,ij->j", deviations, deviations)
    residual_squares = squares - 2 * factor @ deviations + factor_squares
    residual_z = (effects - direction @ factor) / np.sqrt(np.maximum(residual_squares, MIN_SUM_OF_SQUARES))
    median_z = np.median(effects / np.sqrt(np.maximum(squares, MIN_SUM_OF_SQUARES)))
    lagging_count = np.count_nonzero(
        (residual_z < MAX_LAGGING_Z) & (effects < MAX_LAGGING_EFFECT * (direction @ factor))
    )

    # Each of m independent features gives 1 / m of its variance to their mean, and no more to their median.
    within_factor, within_squares = factor - fitted, squares - ((basis.T @ deviations) ** 2).sum(axis=0)
    products = np.maximum(within_squares * (within_factor @ within_factor), MIN_SUM_OF_SQUARES)
    explained_variance = np.median((within_factor @ deviations) / np.sqrt(products)) ** 2 - 1 / logs.shape[1]
    return CommonFactor(
        p_value=float(p_value),
        concordant_fraction=float(np.mean(effects > 0)),
        median_z=float(median_z),
        residual_z=float(np.median(abs(residual_z))),
        has_lagging_features=bool(lagging_count >= max(MIN_LAGGING_COUNT, MIN_LAGGING_FRACTION * logs.shape[1])),
        explained_variance=float(explained_variance),
    )
