"""The forest importance of candidates: part of the paper's score, and a column of the marker table."""

from aimarkerfinder.config import Settings
from aimarkerfinder.models.forest import compute_importances
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.residualization import regress_out_confounders
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.random import create_rng


def compute_forest_importances(data: ScaledData, settings: Settings) -> Float64Array:
    """Return the (feature_count,) importances of a forest on the features, adjusted for the confounders."""
    complete_values = data.impute_from_donors(settings.seed).values
    values = regress_out_confounders(complete_values, data.structure, settings.augment.pairing == "within")
    rng = create_rng(settings.seed, "scores")
    return compute_importances(values, data.outcome, data.structure.weights, settings.select.scoring_trees, rng)
