"""From a trained KAN to the calibrated model of one panel."""

from dataclasses import dataclass, replace

import numpy as np

from aimarkerfinder.analysis.partial_dependence import PartialDependence, compute_partial_dependence
from aimarkerfinder.config import Settings
from aimarkerfinder.data import Outcome
from aimarkerfinder.models.absence import compute_absent_offsets
from aimarkerfinder.models.calibration import Correlations, estimate_correlations, fit_rescaling
from aimarkerfinder.models.convergence import collect_solver_cautions
from aimarkerfinder.models.formula import evaluate_terms
from aimarkerfinder.models.formula_fitting import choose_terms, fit_formula, propose_shapes
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.models.model import Model, Predictors
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.models.predictor import Predictor
from aimarkerfinder.models.tree_fitting import fit_forest, fit_tree
from aimarkerfinder.models.weighting import compute_fitting_weights
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.random import create_rng
from aimarkerfinder.utils.threads import limit_threads

INTERACTION_ROW_COUNT = 256
# The KAN and the trees are rescaled on about this many samples, which give an SD to 1 %.
CALIBRATION_ROW_COUNT = 5000


@dataclass(frozen=True, eq=False)
class PredictorJob:
    """`scaler` gave `data` of the markers. `correlation` is `Panel.held_out_correlation`, or NaN.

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
    draws = data.values + compute_absent_offsets(data.is_absent, settings.augment.scaling)
    terms = choose_terms(draws, loss, job.u_shaped_indices, proposals, noisy, kan.compute_scores(noisy))
    columns = evaluate_terms(terms, draws)
    is_included = np.array([np.isin(term.marker_indices, data.included_columns).all() for term in terms])
    correlations = estimate_correlations(columns, is_included, outcome, data.structure, weights, job.correlation, seed)
    formula = fit_formula(terms, columns, is_included, outcome, loss, correlations)

    complete = data.impute_from_donors(seed)
    rows = _choose_calibration_rows(outcome)

    def calibrate(predictor: Predictor) -> tuple[float, Float64Array]:
        scores = predictor.predict_scores(job.scaler.inverse_transform(complete.values[rows]), job.scaler)
        whole = Correlations(correlations.total, correlations.total)
        factor, (offsets,) = fit_rescaling(scores, scores[:, :0], outcome.take(rows), loss.take(rows), whole)
        return factor, offsets

    factor, offsets = calibrate(kan)
    kan, curves = kan.rescale(factor, offsets), replace(curves, scores=factor * curves.scores)
    forest, tree = (fit(complete, job.scaler, settings.classify, seed) for fit in (fit_forest, fit_tree))
    if outcome_type.rescales_trees:
        forest, tree = (trees.rescale(*calibrate(trees)) for trees in (forest, tree))
    scores = formula.compute_scores(draws)
    link = outcome_type.fit_link(outcome, scores, data.structure.weights, settings.classify, correlations.total)
    return Model(link, Predictors(formula, kan, forest, tree)), curves


def _choose_calibration_rows(outcome: Outcome) -> IntArray:
    """Return evenly spaced rows in the order of the outcome, with the first row of each stratum."""
    order = np.lexsort((outcome.levels, outcome.strata))
    return np.union1d(
        order[:: max(1, len(order) // CALIBRATION_ROW_COUNT)], np.unique(outcome.strata, return_index=True)[1]
    )
