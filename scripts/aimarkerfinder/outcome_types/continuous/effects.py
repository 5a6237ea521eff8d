"""Slopes and correlations with a continuous outcome."""

from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.effects import EffectEstimator, describe_trends
from aimarkerfinder.analysis.likelihood import Refit
from aimarkerfinder.analysis.regression import fit_least_squares, standardize_present
from aimarkerfinder.outcome_types.continuous.link import ContinuousLink
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


class SlopeEffects(EffectEstimator):
    """A linear model of the outcome, in its own units or, if the model logs it, in natural logarithms."""

    def estimate_effects(self, values: Float64Array, is_logged: BoolArray) -> Float64Array:
        """Return the slope per SD of each feature."""
        fits = fit_least_squares(self._response, [standardize_present(values)], self.design)
        return np.column_stack([fits.estimate_contrast(np.array([self._response_scale])), fits.p_values])

    def describe_directions(self, values: Float64Array, is_u_shaped: BoolArray) -> list[str]:
        """Word the sign of each slope."""
        return describe_trends(self.estimate_effects(values, is_u_shaped)[:, 0], is_u_shaped, "outcome")

    def compute_marker_statistics(self, values: Float64Array, is_logged: BoolArray) -> dict[str, Float64Array]:
        """Return Spearman's correlation."""
        from scipy.stats import rankdata

        feature_ranks, outcome_ranks = (
            np.nan_to_num(standardize_present(rankdata(array, axis=0, nan_policy="omit")))
            for array in (values, np.where(np.isnan(values), np.nan, self._response))
        )
        degrees = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 1)
        return {"correlation": (feature_ranks * outcome_ranks).sum(axis=0) / degrees}

    def refit_terms(self, terms: Float64Array, output_index: int) -> Refit:
        """Fit a linear regression."""
        fits = fit_least_squares(self._response, list(terms.T[:, :, None]), self.design)
        return Refit(np.vstack([fits.estimate_contrast(row) for row in self._response_scale * np.eye(terms.shape[1])]))

    @cached_property
    def _response(self) -> Float64Array:
        """The (row_count, 1) outcome on the model's standardized scale; NaN where it has no logarithm."""
        outcome = self.design.outcome
        assert isinstance(outcome, ContinuousOutcome)
        transform = self.link.transform if isinstance(self.link, ContinuousLink) else outcome.transform
        is_valid = (outcome.values + transform.offset > 0) | (not transform.is_logged)
        return transform.transform(np.where(is_valid, outcome.values, np.nan))[:, None]

    @property
    def _response_scale(self) -> float:
        return self.link.transform.scale if isinstance(self.link, ContinuousLink) else 1.0


ESTIMATOR = SlopeEffects
