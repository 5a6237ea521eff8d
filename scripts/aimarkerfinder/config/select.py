"""Settings of the select step."""

from dataclasses import dataclass
from typing import Literal

from aimarkerfinder.config.base import StepSettings, define_number, define_setting

MAX_MARKERS = 100


@dataclass(frozen=True, kw_only=True)
class SelectSettings(StepSettings):
    """Settings of marker selection."""

    panel_rule: Literal["auto", "knee", "fixed"] = define_setting(
        "auto", "The panel's size: by inner cross-validation, at the knee of the scores, or fixed."
    )
    panel_size: int = define_number(
        10, 1, MAX_MARKERS, "Maximum number of markers, besides included ones; with the fixed rule, exactly so many."
    )
    panels: int = define_number(1, 1, 20, "Panels to look for; each is chosen without the markers of those before.")
    significance: float = define_number(
        0.05, 0.001, 1, "The panel is empty if the signal test's p-value is larger; 1 turns that off."
    )
    attention_cut: Literal["top", "drop"] = define_setting(
        "top",
        "top: forward selection, weighted by attention. drop: the paper's rounds, which score the features down to "
        "the largest drop in attention by a forest and its accuracy.",
    )
    candidates: int = define_number(30, 5, 500, "Top cut: features that are ranked and listed.")
    scoring_trees: int = define_number(200, 10, 5000, "Trees in the forest that gives the candidates' importance.")
    rounds: int = define_number(
        1, 1, 1000, "Drop cut: maximum number of rounds; each trains again without the features kept so far."
    )
    least_candidates: int = define_number(
        8, 1, 500, "Drop cut: the largest drop in attention is searched from this rank on."
    )
    least_score: float = define_number(1.0, 0, 100, "Drop cut: a round in which no score exceeds this is the last.")
    largest_alpha: float = define_number(2.0, 1, 1000, "Drop cut: cap on the power of the accuracy in a score.")
