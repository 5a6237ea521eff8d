"""A continuous outcome: linear regression."""

from typing import ClassVar

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.models.outcome_type import OutcomeType
from aimarkerfinder.outcome_types.continuous.link import PREDICTION_INTERVAL_LEVEL, ContinuousLink
from aimarkerfinder.outcome_types.continuous.loss import SquaredLoss
from aimarkerfinder.outcomes.continuous import ContinuousOutcome, OutcomeTransform
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import round_significant

MIN_RESIDUAL_VARIANCE = 1e-6


class ContinuousType(OutcomeType[ContinuousOutcome]):
    """The outcome type of `ContinuousOutcome`."""

    kind = ContinuousOutcome.kind
    linear_model_name = "linear"
    ridge_penalty = 1.0
    stored_keys: ClassVar[dict[type, str]] = {
        ContinuousOutcome: "values",
        ContinuousLink: "transform interval_offsets",
        OutcomeTransform: "is_logged offset center scale",
    }

    def create_loss(
        self,
        outcome: ContinuousOutcome,
        weights: Float64Array,
        columns: Float64Array | None = None,
        settings: ClassifySettings | None = None,
    ) -> SquaredLoss:
        """Return the Gaussian loss of the transformed outcome, with the residual variance of a fit to `columns`."""
        unit_loss = SquaredLoss(outcome.transform.transform(outcome.values), weights)
        if columns is None:
            return unit_loss
        squared_error = 2 * unit_loss.compute_value(fit_linear_model(columns, unit_loss).compute_scores(columns))
        residual_df = max(weights.sum() - columns.shape[1] - 1, 1)
        return SquaredLoss(unit_loss.targets, weights, max(squared_error / residual_df, MIN_RESIDUAL_VARIANCE))

    def compute_score_sd(self, outcome: ContinuousOutcome, loss: Loss, correlation: float) -> float:
        """Return `correlation`, since the transformed outcome has an SD of 1."""
        return correlation

    def fit_link(
        self,
        outcome: ContinuousOutcome,
        scores: Float64Array,
        weights: Float64Array,
        settings: ClassifySettings,
        correlation: float = 1.0,
    ) -> ContinuousLink:
        """Size the prediction interval by the residuals of `scores`, or by `correlation` if that is wider."""
        from scipy.special import stdtrit

        residuals, count = outcome.transform.transform(outcome.values) - scores[:, 0], max(weights.sum(), 3)
        variance = max(np.average(residuals**2, weights=weights), 1 - correlation**2) * (count + 1) / (count - 1)
        half_width = round_significant(np.sqrt(variance) * stdtrit(count - 1, (1 + PREDICTION_INTERVAL_LEVEL) / 2))
        return ContinuousLink(outcome.transform, (-half_width, half_width))


OUTCOME_TYPE = ContinuousType()
