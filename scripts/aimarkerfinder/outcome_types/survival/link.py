"""From a log hazard ratio to a risk group and a survival probability."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from aimarkerfinder.data import OutcomeKind
from aimarkerfinder.models.links import MAX_LOG_SCALE_SCORE, Link, Prediction
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.formatting import format_number

RISK_GROUP_NAMES = ("low", "medium", "high")


@dataclass(frozen=True)
class SurvivalLink(Link):
    """Scores are log hazard ratios: S(`horizon`) = exp(-`baseline_hazard` * exp(score)).

    `risk_cutoffs` are the training scores' tertiles, which separate the low, medium and high risk groups.
    """

    kind: ClassVar[OutcomeKind] = "survival"
    horizon: float
    baseline_hazard: float
    risk_cutoffs: list[float]

    def __post_init__(self) -> None:
        """Reject values that would give wrong predictions."""
        if not (0 <= self.baseline_hazard < np.inf and self.risk_cutoffs == sorted(self.risk_cutoffs)):
            raise ValueError("baseline_hazard must not be negative, and risk_cutoffs must ascend")

    def predict(self, scores: Float64Array, is_balanced: bool = True) -> Prediction:
        """Add risk groups and survival probabilities to `scores` (sample_count, 1)."""
        survival = np.exp(-self.baseline_hazard * np.exp(scores[:, 0].clip(max=MAX_LOG_SCALE_SCORE)))
        return Prediction(scores, np.searchsorted(self.risk_cutoffs, scores[:, 0]), survival_probabilities=survival)

    def to_columns(self, prediction: Prediction) -> dict[str, Any]:
        """Return the risk score, the risk group and the survival probability."""
        return {
            "risk_score": prediction.values[:, 0],
            "risk_group": np.array(RISK_GROUP_NAMES, dtype=object)[prediction.labels],
            "survival_probability": prediction.survival_probabilities,
        }

    def get_fixed_settings(self) -> dict[str, Any]:
        """Return the horizon."""
        return {"horizon": self.horizon}

    def format_survival_probability(self, score: str = "risk_score") -> str:
        """Return the expression for the survival probability at the horizon."""
        return f"exp(-{format_number(self.baseline_hazard)}*exp({score}))"

    def format_score_lines(self, expressions: list[str]) -> list[str]:
        """Define the risk score."""
        return [f"risk_score = {expressions[0]}", "# The risk score is the logarithm of a hazard ratio."]

    def format_link_lines(self) -> list[str]:
        """Define the risk groups and the survival probability."""
        pairs = zip(RISK_GROUP_NAMES, self.risk_cutoffs, strict=False)
        limits = (f"{name} up to {format_number(cutoff)}" for name, cutoff in pairs)
        return [
            f"# The risk is {', '.join(limits)}, and else {RISK_GROUP_NAMES[-1]}.",
            f"# The probability of no event until time {format_number(self.horizon)}",
            f"survival = {self.format_survival_probability()}",
        ]

    def format_leaf(self, prediction: Prediction) -> str:
        """Return the risk score."""
        return f"risk_score = {prediction.values[0, 0]:.4g}"
