"""The interface of an outcome type's effect sizes, and the values from which they are estimated."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from aimarkerfinder.analysis.likelihood import Refit
from aimarkerfinder.analysis.regression import RegressionDesign
from aimarkerfinder.data import OutcomeKind
from aimarkerfinder.models.links import Link
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.preprocessing.imputation import compute_low_fill
from aimarkerfinder.stats.residualization import Residualizer
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

EFFECT_COLUMNS = ("effect", "low", "high", "p_value")
# The family-wise level at which a feature's missing values count as associated with the outcome.
MISSINGNESS_SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class EffectEstimator(ABC):
    """The effects of features on the outcome of `design`. `values` are always (row_count, feature_count), with NaN.

    `link` names the class to detect; it is None before a model is fitted. `logs_all_amounts` says whether amounts are
    logged even where the model does not log them.
    """

    design: RegressionDesign
    link: Link | None = None

    logs_all_amounts: ClassVar[bool] = False

    @abstractmethod
    def estimate_effects(self, values: Float64Array, is_logged: BoolArray) -> Float64Array:
        """Return a row per feature in `EFFECT_COLUMNS`, allowing for the design."""

    @abstractmethod
    def describe_directions(self, values: Float64Array, is_u_shaped: BoolArray) -> list[str]:
        """Word each feature's direction. The `values` of a U-shaped feature are its distances from its median."""

    @abstractmethod
    def compute_marker_statistics(self, values: Float64Array, is_logged: BoolArray) -> dict[str, Float64Array]:
        """Return the marker table's statistics of each feature alone, by heading."""

    @abstractmethod
    def refit_terms(self, terms: Float64Array, output_index: int) -> Refit:
        """Fit the formula's `terms` (row_count, term_count) of the score at `output_index` without a penalty."""

    def choose_comparisons(self, values: Float64Array) -> list[list[str]]:
        """Return the two classes that differ most in each feature, where the outcome has more than two; else none."""
        return []

    def estimate_comparisons(
        self, values: Float64Array, is_logged: BoolArray, comparisons: list[list[str]]
    ) -> Float64Array:
        """Return each feature's effect with its limits, for the result of `choose_comparisons` in any cohort."""
        return self.estimate_effects(values, is_logged)[:, :3]

    def prepare_values(
        self, values: Float64Array, is_logged: BoolArray, is_absent: BoolArray, feature_count: int, fills_low: bool
    ) -> Float64Array:
        """Convert normalized `values` (sample_count, column_count) to the input of the other methods.

        Where `is_logged`, a zero counts as half the smallest positive value. A missing value stays NaN, unless
        `fills_low` or the feature's missingness is associated with the outcome, corrected for `feature_count` tests:
        then it is just under the lowest value. The cells of a layer that the sample lacks (`is_absent`) stay NaN.
        """
        if (is_filled := np.isnan(values.sum(axis=0))).any() and not fills_low:
            is_filled &= self._test_missingness(values, is_absent) * feature_count <= MISSINGNESS_SIGNIFICANCE
        if not (needs_floor := is_filled | is_logged).any():
            return self.design.average_replicates(values)
        floors = np.full(len(is_logged), -np.inf)
        floors[needs_floor] = compute_low_fill(
            values if needs_floor.all() else values[:, needs_floor], is_logged[needs_floor]
        )
        values = np.maximum(values, np.where(np.isfinite(floors) | ~is_logged, floors, 1))
        if is_filled.any():
            np.copyto(values, floors, where=np.isnan(values) & ~is_absent & is_filled)
        np.log(values, out=values, where=True if is_logged.all() else is_logged)
        return self.design.average_replicates(values)

    def _test_missingness(self, values: Float64Array, is_absent: BoolArray) -> Float64Array:
        """Return the p-value of the score test of each column's missingness against the outcome."""
        indicators = (np.isnan(values) & ~is_absent).astype(float)
        indicators -= indicators.sum(axis=0) / np.maximum((~is_absent).sum(axis=0), 1)
        if is_absent.any():
            indicators *= ~is_absent
        indicators, basis = self.design.average_replicates(indicators), self._score_basis
        r_squared = ((basis.T @ indicators) ** 2).sum(axis=0) / (np.einsum("rc,rc->c", indicators, indicators) + 1e-300)
        return np.asarray(chdtrc(max(1, basis.shape[1]), len(basis) * r_squared))

    @cached_property
    def _score_basis(self) -> Float64Array:
        return Residualizer.from_columns(self.design.outcome.scores).basis


def get_estimator_class(kind: OutcomeKind) -> type[EffectEstimator]:
    """Return the `ESTIMATOR` in the module `effects` of the outcome type `kind`."""
    estimator: type[EffectEstimator] = get_outcome_type(kind).load_module("effects").ESTIMATOR
    return estimator


def describe_trends(effects: Float64Array, is_u_shaped: BoolArray, noun: str) -> list[str]:
    """Word the signs of `effects` (feature_count,) on the quantity `noun`; empty where an effect is NaN."""
    phrases = {
        (False, 1): f"rises with the {noun}",
        (False, -1): f"falls with the {noun}",
        (True, 1): f"more extreme at high {noun}",
        (True, -1): f"more extreme at low {noun}",
    }
    return [phrases.get(key, "") for key in zip(is_u_shaped.tolist(), np.sign(effects).tolist(), strict=True)]


def compute_fdr(p_values: Float64Array) -> Float64Array:
    """Return Benjamini and Hochberg's adjusted `p_values` (feature_count,). NaN does not count as a test."""
    from scipy.stats import false_discovery_control

    adjusted, is_tested = np.full_like(p_values, np.nan), ~np.isnan(p_values)
    adjusted[is_tested] = false_discovery_control(p_values[is_tested])
    return adjusted
