"""Hazard ratios."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.effects import EffectEstimator, describe_trends
from aimarkerfinder.analysis.likelihood import Refit
from aimarkerfinder.analysis.regression import standardize_present
from aimarkerfinder.outcome_types.survival.cox import CoxRegression
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


class HazardEffects(EffectEstimator):
    """Cox models, stratified by batch."""

    def estimate_effects(self, values: Float64Array, is_logged: BoolArray) -> Float64Array:
        """Return the log hazard ratio per SD of each feature."""
        if not self.design.outcome.scores.any():
            return np.full((values.shape[1], 4), np.nan)
        return self._regression.fit_each(standardize_present(values))

    def describe_directions(self, values: Float64Array, is_u_shaped: BoolArray) -> list[str]:
        """Word the sign of each log hazard ratio."""
        return describe_trends(self.estimate_effects(values, is_u_shaped)[:, 0], is_u_shaped, "risk")

    def compute_marker_statistics(self, values: Float64Array, is_logged: BoolArray) -> dict[str, Float64Array]:
        """Return the hazard ratio per SD, without confounders."""
        design = replace(self.design, blocks=0 * self.design.blocks, covariates=self.design.covariates[:, :0])
        return {"hazard_ratio": np.exp(HazardEffects(design).estimate_effects(values, is_logged)[:, 0])}

    def refit_terms(self, terms: Float64Array, output_index: int) -> Refit:
        """Fit a Cox regression."""
        return self._regression.fit_terms(terms)

    @cached_property
    def _regression(self) -> CoxRegression:
        return CoxRegression(self.design)


ESTIMATOR = HazardEffects
