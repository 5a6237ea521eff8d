"""Settings of the classify step."""

from dataclasses import dataclass
from typing import Literal

from aimarkerfinder.config.base import StepSettings, define_number, define_setting
from aimarkerfinder.exceptions import InputError, mark_option

PREDICTOR_NAMES = ("formula", "kan", "forest", "tree")


@dataclass(frozen=True, kw_only=True)
class ClassifySettings(StepSettings):
    """Settings of the formula, KAN, forest and tree."""

    positive_class: str = define_setting(
        "", "The class to detect; by default the one that is not named like a control."
    )
    prevalence: float = define_number(
        0.0, 0, 0.999, "The proportion of the class to detect where the model will be used; 0 takes the cohort's."
    )
    threshold: float = define_number(
        0.0,
        0,
        0.999,
        "Probability from which the class to detect is predicted; 0 weighs the errors in all classes equally.",
    )
    target_specificity: float = define_number(
        0.0, 0, 0.999, "Choose the threshold that gives this specificity on new samples; 0 turns that off."
    )
    target_sensitivity: float = define_number(
        0.0, 0, 0.999, "Choose the threshold that gives this sensitivity on new samples; 0 turns that off."
    )
    horizon: float = define_number(
        0.0, 0, 1e9, "Survival: the time at which probabilities are given; 0 takes the median follow-up."
    )
    tuning: Literal["none", "grid"] = define_setting(
        "none", "Search the paper's grids for the forest's and the tree's limits."
    )
    forest_trees: int = define_number(200, 10, 5000, "Trees in the forest; with the grid search, their maximum number.")
    tree_depth: int = define_number(3, 1, 50, "Maximum depth of the tree.")
    grid_forest_depth: int = define_number(13, 3, 51, "Grid: the forest's maximum depth.")
    grid_tree_split: int = define_number(10, 2, 50, "Grid: the tree's largest limit on samples in a split.")
    grid_tree_leaves: int = define_number(25, 3, 100, "Grid: the tree's maximum number of leaves.")
    grid_tree_seeds: int = define_number(10, 1, 100, "Grid: seeds of the tree.")
    kan_optimiser: Literal["adam", "lbfgs"] = define_setting(
        "adam", "Adam keeps the KAN with the lowest loss, and LBFGS the most accurate."
    )
    kan_restarts: int = define_number(8, 1, 1000, "KANs trained from different seeds.")
    kan_steps: int = define_number(40, 1, 10_000, "The KAN's training steps; one of LBFGS is 20 iterations.")
    kan_intervals: int = define_number(5, 1, 50, "Intervals of the KAN's splines.")
    kan_degree: int = define_number(3, 1, 5, "Degree of the KAN's splines.")
    kan_reach: float = define_number(3.0, 0.1, 100, "The splines' grid spans this far on both sides of 0.")
    kan_base_mean: float = define_number(0.0, -10, 10, "pykan's scale_base_mu.")
    kan_base_spread: float = define_number(0.5, 0, 10, "pykan's scale_base_sigma.")
    kan_noise: float = define_number(0.3, 0, 10, "pykan's noise_scale.")
    kan_sparsity: float = define_number(
        0.0, 0, 10, "pykan's lamb: weight of the KAN's sparsity penalty; above 0 the KAN is also pruned."
    )
    kan_roughness: float = define_number(0.02, 0, 10, "Penalty on the curvature of the KAN's splines.")

    def __post_init__(self) -> None:
        """Also reject more than one way to set the threshold."""
        super().__post_init__()
        names = [name for name in ("threshold", "target_specificity", "target_sensitivity") if getattr(self, name)]
        if len(names) > 1:
            raise InputError(f"{' and '.join(map(mark_option, names))} each set the threshold. Give only one.")

    @property
    def has_target(self) -> bool:
        """Whether the threshold is chosen for a target specificity or sensitivity."""
        return bool(self.target_specificity or self.target_sensitivity)
