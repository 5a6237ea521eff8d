"""Sample weights under which batches and covariates carry no information about the class."""

import numpy as np

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.losses import CrossEntropyLoss
from aimarkerfinder.stats.columns import compute_softmax
from aimarkerfinder.utils.arrays import Float64Array


def compute_overlap_weights(outcome: Outcome, structure: SampleStructure) -> Float64Array:
    """Return (sample_count,) overlap weights with a mean of 1 in each class; 1 without confounders or classes."""
    labels, weights = outcome.balance_groups, structure.weights
    if not structure.confounders.size or not labels.any():
        return np.ones(len(labels))
    fit = fit_linear_model(structure.confounders, CrossEntropyLoss(labels, weights))
    inverse_propensity = 1 / compute_softmax(fit.compute_scores(structure.confounders))
    factors = inverse_propensity[np.arange(len(labels)), labels] / inverse_propensity.sum(axis=1)
    return factors * (np.bincount(labels, weights) / np.bincount(labels, weights * factors))[labels]


def compute_fitting_weights(outcome: Outcome, structure: SampleStructure) -> Float64Array:
    """Return the (sample_count,) product of the outcome's sample weights and the overlap weights."""
    return structure.weights * compute_overlap_weights(outcome, structure)
