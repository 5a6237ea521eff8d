"""Derive the formula from the KAN.

Every marker starts as a linear term. The KAN's partial dependence proposes other shapes, and its interactions propose
products. A proposal is accepted only if it lowers the BIC on the real samples.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from aimarkerfinder.data import Outcome
from aimarkerfinder.models.calibration import (
    INCLUDED_PENALTY,
    Correlations,
    center_class_scores,
    choose_penalty,
    fit_rescaling,
)
from aimarkerfinder.models.formula import ORIGINS_AND_UNITS, SHAPES, Formula, ShapeName, Term, evaluate_terms
from aimarkerfinder.models.linear import fit_linear_model
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import round_significant

# In the units of `ORIGINS_AND_UNITS`.
SHAPE_CENTERS = np.arange(-8, 9) / 4
SHAPE_WIDTHS = np.array([0.5, 0.75, 1.0, 1.5, 2.0])
# A shape is proposed if its R² on the KAN's curve exceeds that of a line by this much.
MIN_R2_GAIN = 0.02
MIN_SHAPE_RANGE = 0.5
MAX_PRODUCTS = 3
# A candidate is refitted only if its score test gains this fraction of its BIC cost.
MIN_SCORE_TEST_FRACTION = 0.25
# With several classes, a coefficient whose squared z-value is smaller is set to 0.
MIN_SQUARED_Z = 0.5
INTERCEPT_DECIMALS = 3


def choose_terms(
    scaled: Float64Array,
    loss: Loss,
    u_shaped_indices: list[int],
    proposals: list[list[Term]],
    noisy: Float64Array,
    kan_scores: Float64Array,
) -> list[Term]:
    """Choose the formula's terms by BIC.

    Parameters
    ----------
    scaled : (draw_count, sample_count, marker_count)
    u_shaped_indices
        The markers that start with a square term too.
    proposals
        Each replaces all terms of one marker.
    noisy : (row_count, marker_count)
        Rows on which the KAN's interactions are measured.
    kan_scores : (row_count, output_count)
    """
    marker_count, score_count = scaled.shape[-1], max(1, kan_scores.shape[1] - 1)
    cost_per_parameter = np.log(loss.effective_sample_count) / 2

    def compute_cost(terms: list[Term]) -> float:
        shape_count = sum(term.shape in ("tanh", "bump") for term in terms)
        parameter_count = len(terms) * score_count + shape_count * max(2, score_count)
        # A product is the best of all pairs, so it also pays ln(pair count).
        search_cost = sum(np.log(marker_count * (marker_count - 1) / 2) for term in terms if term.shape == "product")
        return float(cost_per_parameter * parameter_count + search_cost)

    terms = [Term("linear", (index,)) for index in range(marker_count)]
    terms += [Term("square", (index,)) for index in u_shaped_indices]
    fit = fit_linear_model(evaluate_terms(terms, scaled), loss)

    def try_candidate(candidate: list[Term]) -> bool:
        nonlocal terms, fit
        columns, added_cost = evaluate_terms(terms, scaled), compute_cost(candidate) - compute_cost(terms)
        gain = _estimate_gain(loss, fit.compute_scores(columns), columns, candidate[-1].evaluate(scaled))
        if gain < MIN_SCORE_TEST_FRACTION * added_cost:
            return False
        candidate_fit = fit_linear_model(evaluate_terms(candidate, scaled), loss)
        if is_better := candidate_fit.loss + added_cost < fit.loss:
            terms, fit = candidate, candidate_fit
        return is_better

    for proposal in proposals:
        try_candidate([term for term in terms if term.marker_indices != proposal[0].marker_indices] + proposal)
    for _ in range(min(MAX_PRODUCTS, marker_count - 1)):
        if not try_candidate([*terms, _find_best_product(terms, noisy, kan_scores)]):
            break
    return sorted(terms, key=lambda term: (len(term.marker_indices), term.marker_indices, term.shape))


def fit_formula(
    terms: list[Term],
    columns: Float64Array,
    is_included: BoolArray,
    outcome: Outcome,
    loss: Loss,
    correlations: Correlations,
) -> Formula:
    """Fit `terms`, whose values are `columns` (sample_count, term_count); then calibrate and round the coefficients.

    The terms that `is_included` (term_count,) flags are not shrunk.
    """
    is_free, penalty = loss.create_free_mask(len(terms)), choose_penalty(outcome, loss)
    penalties = np.where(is_included, INCLUDED_PENALTY, penalty)
    fit = fit_linear_model(columns, loss, penalties)
    is_negligible = is_free & (fit.coefficients**2 < MIN_SQUARED_Z * fit.variances)
    # The intercepts stay, and so does each term's largest coefficient: every marker remains in the formula.
    is_negligible[0] = is_negligible[np.arange(len(is_free)), np.abs(fit.coefficients).argmax(axis=1)] = False
    if is_negligible.any():
        fit = fit_linear_model(columns, loss, penalties, is_free & ~is_negligible)
    marker_scores = columns[:, ~is_included] @ fit.coefficients[1:][~is_included]
    factor, refitted = fit_rescaling(marker_scores, columns[:, is_included], outcome, loss, correlations)
    coefficients = factor * fit.coefficients
    coefficients[np.r_[True, is_included]] = refitted
    coefficients[0] = coefficients[0].round(INTERCEPT_DECIMALS)
    return Formula(terms, np.vectorize(round_significant)(coefficients), float(penalty))


def _estimate_gain(loss: Loss, scores: Float64Array, columns: Float64Array, new_column: Float64Array) -> float:
    """Return the decrease in `loss` that one Newton step along the part of `new_column` beyond `columns` predicts."""
    design = np.column_stack([np.ones(len(columns)), columns])
    residuals = new_column - design @ np.linalg.lstsq(design, new_column, rcond=None)[0]
    outputs = np.flatnonzero(loss.create_free_mask(1)[1])
    gradient, hessian = loss.compute_derivatives(scores, np.tile(residuals[:, None], len(outputs)), outputs)
    return float(gradient @ np.linalg.solve(hessian + 1e-9 * np.eye(len(outputs)), gradient) / 2)


def propose_shapes(points: Float64Array, curves: Float64Array, scaling: str) -> list[list[Term]]:
    """Return the terms that fit the KAN's partial dependence better than a line does.

    Parameters
    ----------
    points : (marker_count, point_count)
    curves : (marker_count, point_count, output_count)
    """
    origin, unit = ORIGINS_AND_UNITS[scaling]
    return [
        terms
        for index in range(len(points))
        for terms in _propose_for_marker(index, points[index], curves[index], origin, unit)
    ]


def _propose_for_marker(
    index: int, points: Float64Array, curves: Float64Array, origin: float, unit: float
) -> Iterator[list[Term]]:
    curves = curves - curves.mean(axis=0)
    total = (curves**2).sum() * len(points) + 1e-300

    def compute_r2(columns: Float64Array) -> Float64Array:
        return ((standardize(columns).T @ curves) ** 2).sum(axis=1) / total

    line = standardize(points[:, None])
    if compute_r2(line**2 - line * (line**3).mean())[0] > MIN_R2_GAIN:
        yield [Term("linear", (index,)), Term("square", (index,))]
    centers, widths = np.array(list(itertools.product(origin + unit * SHAPE_CENTERS, unit * SHAPE_WIDTHS))).T
    shapes: tuple[ShapeName, ...] = ("tanh", "bump")
    for shape in shapes:
        columns = SHAPES[shape].function((points[:, None] - centers) / widths)
        # The flat tail of a shape could fit the curve only with a huge coefficient.
        r_squared = np.where(np.ptp(columns, axis=0) > MIN_SHAPE_RANGE, compute_r2(columns), 0)
        if r_squared[best := r_squared.argmax()] > compute_r2(line)[0] + MIN_R2_GAIN:
            yield [Term(shape, (index,), float(centers[best]), float(widths[best]))]


def _find_best_product(terms: list[Term], noisy: Float64Array, kan_scores: Float64Array) -> Term:
    """Return the product of two markers that best explains the residuals of `kan_scores` on `terms`."""
    design = np.column_stack([np.ones(len(noisy)), evaluate_terms(terms, noisy)])
    scores = center_class_scores(kan_scores)
    residuals = scores - design @ np.linalg.lstsq(design, scores, rcond=None)[0]
    first, second = np.triu_indices(noisy.shape[1], 1)
    best = ((standardize(noisy[:, first] * noisy[:, second]).T @ residuals) ** 2).sum(axis=1).argmax()
    return Term("product", (int(first[best]), int(second[best])))
