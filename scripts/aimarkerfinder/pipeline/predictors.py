"""From a trained KAN to the calibrated model of one panel."""

from dataclasses import dataclass, replace

import numpy as np

from aimarkerfinder.analysis.partial_dependence import PartialDependence, compute_partial_dependence
from aimarkerfinder.config import Settings
from aimarkerfinder.models.calibration import cross_validate_correlation, fit_rescaling
from aimarkerfinder.models.convergence import collect_solver_cautions
from aimarkerfinder.models.formula import evaluate_terms
from aimarkerfinder.models.formula_fitting import choose_terms, fit_formula, propose_shapes
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.models.model import Model, Predictors
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.models.tree_fitting import fit_forest, fit_tree
from aimarkerfinder.models.weighting import compute_fitting_weights
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.random import create_rng
from aimarkerfinder.utils.threads import limit_threads

INTERACTION_ROW_COUNT = 256


@dataclass(frozen=True, eq=False)
class PredictorJob:
    """`scaler` gave `data` of the markers. `correlation` is the selection's held-out one, or NaN if it has none.

    The markers at `u_shaped_indices` were selected for their distance from the median.
    """

    data: ScaledData
    scaler: Scaler
    sampler: NoisySampler
    kan: Kan
    correlation: float
    u_shaped_indices: list[int]
    settings: Settings


@limit_threads(1)
def fit_predictors(job: PredictorJob) -> tuple[Model, PartialDependence]:
    """Derive the formula from the job's KAN, fit the forest and the tree, and calibrate."""
    with collect_solver_cautions() as cautions:
        model, curves = _fit_model(job)
    return replace(model, cautions=cautions), curves


def _fit_model(job: PredictorJob) -> tuple[Model, PartialDependence]:
    data, sampler, kan, settings, seed = job.data, job.sampler, job.kan, job.settings, job.settings.seed
    outcome, weights = data.outcome, compute_fitting_weights(data.outcome, data.structure)
    outcome_type = get_outcome_type(outcome.kind)
    loss = outcome_type.create_loss(outcome, weights, data.values, settings.classify)

    curves = compute_partial_dependence(kan.compute_scores, sampler, seed)
    proposals = propose_shapes(curves.points, curves.scores, settings.augment.scaling)
    noisy = sampler.draw(INTERACTION_ROW_COUNT, create_rng(seed, "formula"))[1]
    terms = choose_terms(data.values, loss, job.u_shaped_indices, proposals, noisy, kan.compute_scores(noisy))
    correlation = job.correlation
    if np.isnan(correlation):
        correlation = cross_validate_correlation(
            evaluate_terms(terms, data.values), outcome, data.structure, weights, seed
        )
    formula = fit_formula(terms, data.values, outcome, loss, correlation)

    factor, offsets = fit_rescaling(kan.compute_scores(data.values), outcome, loss, correlation)
    kan, curves = kan.rescale(factor, offsets), replace(curves, scores=factor * curves.scores)
    forest, tree = (fit(data, job.scaler, settings.classify, seed) for fit in (fit_forest, fit_tree))
    if outcome_type.rescales_trees:
        values = job.scaler.inverse_transform(data.values)
        forest, tree = (
            trees.rescale(*fit_rescaling(trees.predict_scores(values, job.scaler), outcome, loss, correlation))
            for trees in (forest, tree)
        )
    link = outcome_type.fit_link(
        outcome, formula.compute_scores(data.values), data.structure.weights, settings.classify, correlation
    )
    return Model(link, Predictors(formula, kan, forest, tree)), curves
