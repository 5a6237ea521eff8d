"""The result of selection."""

from dataclasses import dataclass, field
from math import nan
from typing import Literal

from aimarkerfinder.config import Settings
from aimarkerfinder.data.provenance import Provenance

Verdict = Literal["signal", "no signal", "too few subjects to test"]

# The family-wise error rate of the confirmed markers.
MAX_CONFIRMED_P_VALUE = 0.05


@dataclass(frozen=True)
class Candidate:
    """A ranked feature. A number that was not computed is NaN.

    Attributes
    ----------
    score
        In forward selection, the proportion of the target's variance that it adds to the features before it.
    importance
        The forest's, where that is part of the score.
    panel
        The number of its panel, from 1; 0 for none.
    round
        The round of the paper's method that found it.
    adjusted_p
        Its own permutation p-value, corrected for all features.
    is_u_shaped
        Whether its distance from the mean is what is associated with the outcome.
    """

    feature: str
    score: float
    attention: float
    importance: float
    panel: int
    round: int = 1
    adjusted_p: float = nan
    is_u_shaped: bool = False


@dataclass(frozen=True)
class Panel:
    """The signal test's result and the `candidates`, in order of rank.

    Attributes
    ----------
    verdict, p_value
        Of the test for any signal; with included features, for any signal beyond them.
    held_out_correlation
        Between the outcome's scores and the inner folds' held-out predictions; it calibrates the models. With
        included features it is the partial correlation of the other markers. NaN if no marker was selected, or the
        selection has no inner folds.
    is_denoised
        Whether the search's target was a dense model's prediction instead of the outcome's scores.
    is_repeatable
        Whether this package has the method that selected it, which a validation must repeat.
    provenance
        How the training table was read, for the steps that follow.
    """

    settings: Settings
    fingerprint: str
    verdict: Verdict
    p_value: float
    candidates: list[Candidate]
    held_out_correlation: float = nan
    is_denoised: bool = False
    is_repeatable: bool = True
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def markers(self) -> list[str]:
        """The features of the first panel."""
        return [candidate.feature for candidate in self.candidates if candidate.panel == 1]

    @property
    def confirmed_markers(self) -> list[str]:
        """The markers that are significant alone. The others only support the prediction."""
        return [
            candidate.feature
            for candidate in self.candidates
            if candidate.panel == 1 and candidate.adjusted_p <= MAX_CONFIRMED_P_VALUE
        ]


def create_listed_panel(settings: Settings, fingerprint: str, features: list[str]) -> Panel:
    """Return a user's own list of `features` as a panel, with no score and no test."""
    return Panel(settings, fingerprint, "signal", nan, [Candidate(name, nan, nan, nan, 1) for name in features])
