"""Settings of the validate step."""

from dataclasses import dataclass
from typing import Literal

from aimarkerfinder.config.base import StepSettings, define_number, define_setting


@dataclass(frozen=True, kw_only=True)
class ValidateSettings(StepSettings):
    """Settings of cross-validation."""

    hold_out: Literal["subjects", "batches"] = define_setting(
        "subjects", "Hold out random subjects, or one whole batch at a time."
    )
    folds: int = define_number(5, 3, 20, "Folds; fewer are used if a class has fewer subjects.")
    repeats: int = define_number(
        0, 0, 100, "Repeats of the cross-validation; 0 means three, or one in a study of 400 or more subjects."
    )
    baselines: Literal["usual", "paper", "all", "none"] = define_setting(
        "usual",
        "What to compare with. usual: lasso, a forest on all features and the best single feature. paper adds the "
        "tree, the KAN and a linear SVM on all features, and that SVM on the embeddings. all also adds RFE, Boruta "
        "and lasso at the panel's size.",
    )
    permutations: int = define_number(0, 0, 10_000, "Permutations of the outcome to test the whole pipeline against.")
    target_precision: float = define_number(
        0.05, 0.005, 0.25, "Half-width of the 95 % interval for which the next study's sample size is computed."
    )
