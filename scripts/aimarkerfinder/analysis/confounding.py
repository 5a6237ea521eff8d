"""Detect batches, a run order and covariates that coincide with the outcome."""

import numpy as np

from aimarkerfinder.data import Outcome, StudyDesign
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.stats.residualization import MAX_CONFOUNDING_R2, Residualizer
from aimarkerfinder.utils.arrays import Float64Array


def compute_confounding_r2(outcome: Outcome, design: StudyDesign) -> Float64Array:
    """Return the R² of each of the outcome's score columns on the batches and covariates of `design`."""
    scores = outcome.scores
    residualizer = Residualizer.from_columns(design.encode_confounders(np.arange(len(scores)), len(scores)))
    return 1 - residualizer.compute_residuals(scores).var(axis=0) / scores.var(axis=0)


def require_separable_design(outcome: Outcome, design: StudyDesign) -> None:
    """Raise `InputError` if the batches, a covariate or all of them together determine the outcome."""
    designs = {"the batch": StudyDesign(batches=design.batches)} if design.batches else {}
    if design.run_order:
        designs["the run order"] = StudyDesign(run_order=design.run_order)
    designs |= {f"'{name}'": StudyDesign(covariates={name: cells}) for name, cells in design.covariates.items()}
    if len(designs) > 1:
        designs[" and ".join(designs)] = design
    for description, part in designs.items():
        if (is_determined := compute_confounding_r2(outcome, part) > MAX_CONFOUNDING_R2).any():
            subject, remedy = "the outcome", ""
            if outcome.balance_groups.any():
                (classes,) = outcome.to_columns().values()
                subject = f"class '{classes[(outcome.balance_groups == is_determined.argmax()).argmax()]}'"
                remedy = f" Measure the classes together, or compare only classes that were ({mark_option('classes')})."
            raise InputError(
                f"{subject} coincides with {description}: no method can tell which of them a difference comes "
                f"from.{remedy} To go on regardless, leave that column out ({mark_option('exclude')})."
            )
