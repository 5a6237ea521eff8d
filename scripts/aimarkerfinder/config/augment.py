"""Settings of the augment step."""

from dataclasses import dataclass
from typing import Literal

from aimarkerfinder.config.base import StepSettings, define_number, define_setting


@dataclass(frozen=True, kw_only=True)
class AugmentSettings(StepSettings):
    """Settings of preprocessing and noise augmentation."""

    seed: int = define_number(0, 0, 2**31 - 1, "Fixes every random draw of this and the later steps.")
    kind: Literal["auto", "counts", "proportions", "other"] = define_setting(
        "auto", "The kind of data; auto tells it from the layout or the values."
    )
    normalise: Literal["auto", "none", "total", "clr", "pqn", "ratios"] = define_setting(
        "auto",
        "Divide each sample by its total, its geometric mean (CLR) or its median ratio to a reference profile (PQN), "
        "or use only ratios among the markers; auto takes the total for counts, and PQN if a factor common to most "
        "features is associated with the outcome.",
    )
    include: tuple[str, ...] = define_setting(
        (), "Features or covariates that are always in the model; the other markers are selected for what they add."
    )
    least_detected: float = define_number(
        0.1, 0, 1, "Proportion of the samples that must have a value other than zero for a feature to be kept."
    )
    pairing: Literal["within", "ignore"] = define_setting(
        "within", "Where subjects have several classes, select on the differences within a subject."
    )
    log: Literal["auto", "yes", "no"] = define_setting(
        "auto", "Take logarithms; auto does so for a skewed table of raw amounts."
    )
    fill: Literal["auto", "low", "median"] = define_setting(
        "auto",
        "What a missing value counts as: just under the lowest value, the median, or whichever suits each feature.",
    )
    scaling: Literal["z", "minmax"] = define_setting(
        "z", "Scale each feature to mean 0 and SD 1, or to the range 0 to 1."
    )
    clip: float = define_number(2.5, 1, 100, "Limit each feature to so many SDs on either side of its mean.")
    noise: float = define_number(0.5, 0, 2, "Noise, as a proportion of each feature's SD within its class.")
    least_rows: int = define_number(
        3000, 0, 100_000, "The full network and LBFGS train on a fixed set of more noisy rows than this."
    )
