"""Sample weights under which batches and covariates carry no information about the class."""

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.utils.arrays import Float64Array


def compute_overlap_weights(outcome: Outcome, structure: SampleStructure) -> Float64Array:
    """Return (sample_count,) overlap weights with a mean of 1 in each class; 1 without confounders or classes."""
    return get_outcome_type(outcome.kind).compute_overlap_weights(outcome, structure)


def compute_fitting_weights(outcome: Outcome, structure: SampleStructure) -> Float64Array:
    """Return the (sample_count,) product of the outcome's sample weights and the overlap weights."""
    return structure.weights * compute_overlap_weights(outcome, structure)
