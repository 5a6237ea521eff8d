"""Right-censored survival: Cox regression."""

from typing import ClassVar

import numpy as np

from aimarkerfinder.config.classify import ClassifySettings
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.models.outcome_type import OutcomeType
from aimarkerfinder.outcome_types.survival.link import RISK_GROUP_NAMES, SurvivalLink
from aimarkerfinder.outcome_types.survival.loss import CoxLoss
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import round_significant


class SurvivalType(OutcomeType[SurvivalOutcome]):
    """The outcome type of `SurvivalOutcome`."""

    kind = SurvivalOutcome.kind
    linear_model_name = "cox"
    ridge_penalty = 1.5
    # A normal prior with an SD of 0.06 on each marker's log hazard ratio per SD.
    base_penalty = 300.0
    has_noisy_scores = True
    setting_names = ("horizon",)
    stored_keys: ClassVar[dict[type, str]] = {
        SurvivalOutcome: "times events",
        SurvivalLink: "horizon baseline_hazard risk_cutoffs",
    }
    rescales_trees = True

    def create_loss(
        self,
        outcome: SurvivalOutcome,
        weights: Float64Array,
        columns: Float64Array | None = None,
        settings: ClassifySettings | None = None,
    ) -> CoxLoss:
        """Return the partial likelihood."""
        return CoxLoss(outcome.times, outcome.events, weights)

    def compute_score_sd(self, outcome: SurvivalOutcome, loss: Loss, correlation: float) -> float:
        """Invert r² = d s² / (1 + d s²), for the correlation r, the event rate d and the score SD s.

        The martingale residuals have the variance d, and their correlation with a strong score levels off.
        """
        unexplained = 1 - correlation**2 + 1 / loss.effective_sample_count
        return correlation / np.sqrt(np.average(outcome.events, weights=loss.weights) * unexplained)

    def fit_link(
        self,
        outcome: SurvivalOutcome,
        scores: Float64Array,
        weights: Float64Array,
        settings: ClassifySettings,
        correlation: float = 1.0,
    ) -> SurvivalLink:
        """Estimate the baseline hazard at the horizon: by default the median follow-up, to two significant digits."""
        horizon = settings.horizon or float(f"{np.median(outcome.times):.2g}")
        event_times, hazards = outcome.compute_cumulative_hazard(scores[:, 0], weights)
        baseline_hazard = np.r_[0, hazards][np.searchsorted(event_times, horizon, side="right")]
        cutoffs = np.quantile(scores, np.arange(1, len(RISK_GROUP_NAMES)) / len(RISK_GROUP_NAMES))
        return SurvivalLink(horizon, round_significant(baseline_hazard), list(map(round_significant, cutoffs)))


OUTCOME_TYPE = SurvivalType()
