"""The ridge penalty and the scale of a model's scores.

A strong penalty ranks samples best, but its scores are too flat; those of a weak one are too extreme, because the
markers were selected on the same samples. So the scores are rescaled to the SD that a calibrated model with the
observed held-out correlation would have. What the user included was not selected, and is neither shrunk nor rescaled.
"""

from typing import NamedTuple

import numpy as np

from aimarkerfinder.data import Outcome, SampleStructure
from aimarkerfinder.models.linear import create_loss, fit_linear_model
from aimarkerfinder.models.losses import Loss
from aimarkerfinder.models.outcome_type import get_outcome_type
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

MIN_CORRELATION = 0.03
# A normal prior with an SD of 2.5 per SD of an included term. It only keeps the estimate finite under separation.
INCLUDED_PENALTY = 2.5**-2


class Correlations(NamedTuple):
    """A model's held-out correlation with the outcome, and the semipartial one of the markers that are not included."""

    total: float
    added: float


class Rescaling(NamedTuple):
    """Calibrated scores are `factor` * scores + the linear function `coefficients` of the included terms.

    `coefficients` is (1 + included_count, output_count), with the intercepts first.
    """

    factor: float
    coefficients: Float64Array


def choose_penalty(outcome: Outcome, loss: Loss) -> float:
    """Return the ridge penalty for the markers of a formula that fits `outcome` with `loss`."""
    outcome_type = get_outcome_type(outcome.kind)
    return outcome_type.base_penalty + outcome_type.ridge_penalty * loss.effective_sample_count / loss.dispersion


def center_class_scores(scores: Float64Array) -> Float64Array:
    """Centre `scores` (..., output_count) over the classes, to which softmax is invariant; one output is unchanged."""
    return scores - scores.mean(axis=-1, keepdims=True) if scores.shape[-1] > 1 else scores


def fit_rescaling(
    scores: Float64Array, included: Float64Array, outcome: Outcome, loss: Loss, correlations: Correlations
) -> Rescaling:
    """Calibrate the training `scores` (sample_count, output_count), and fit the `included` terms beside them.

    `included` is (sample_count, included_count), and may have no column.
    """
    residuals = center_class_scores(_regress_out(scores, included, loss.weights))
    score_sd = np.sqrt(np.average((residuals**2).sum(axis=1), weights=loss.weights))
    total_sd = get_outcome_type(outcome.kind).compute_score_sd(outcome, loss, correlations.total)
    has_variance = score_sd > 1e-9 * np.abs(scores).max()
    factor = float(total_sd * correlations.added / correlations.total / score_sd) if has_variance else 1.0
    # Without the means, the intercepts' Newton steps start near their solution.
    means, is_fixed = factor * np.average(scores, axis=0, weights=loss.weights), ~loss.create_free_mask(0)[0]
    coefficients = fit_linear_model(included, loss, INCLUDED_PENALTY, offsets=factor * scores - means).coefficients
    coefficients[0] -= means
    if is_fixed.all():
        # The loss has no intercept, so the scores are centred.
        coefficients[0] -= np.average(included, axis=0, weights=loss.weights) @ coefficients[1:]
    else:
        coefficients[0] -= coefficients[0, is_fixed].sum()
    return Rescaling(factor, coefficients)


def estimate_correlations(
    columns: Float64Array,
    is_included: BoolArray,
    outcome: Outcome,
    structure: SampleStructure,
    weights: Float64Array,
    partial_correlation: float,
    seed: int,
) -> Correlations:
    """Return the held-out correlations of a model of the terms `columns` (sample_count, term_count).

    Parameters
    ----------
    is_included : (term_count,)
    weights : (sample_count,)
    partial_correlation
        That of the selected markers in the selection's inner folds, given the included terms. If it is NaN, the ridge
        fit alone is cross-validated.
    """

    def cross_validate(terms: Float64Array, penalty: float | None = None) -> float:
        predictions = np.zeros_like(outcome.scores)
        for is_test in split_inner_folds(outcome.strata, structure, seed):
            loss = create_loss(outcome, np.where(is_test, 0, weights), terms)
            scores = fit_linear_model(terms, loss, penalty or choose_penalty(outcome, loss)).compute_scores(terms)
            predictions[is_test] = _center(scores, loss.weights)[is_test]
        targets = _center(outcome.scores, weights)
        covariance, *variances = (
            weights @ (first * second).sum(axis=1)
            for first, second in ((predictions, targets), (predictions, predictions), (targets, targets))
        )
        return max(MIN_CORRELATION, float(covariance / (np.sqrt(np.prod(variances)) or 1.0)))

    included = columns[:, is_included]
    base = cross_validate(included, INCLUDED_PENALTY) if is_included.any() else 0.0
    if np.isnan(partial_correlation):
        added = cross_validate(_regress_out(columns[:, ~is_included], included, weights))
    else:
        added = partial_correlation * np.sqrt(1 - base**2)
    return Correlations(min(float(np.hypot(base, added)), 1.0), float(added))


def _center(scores: Float64Array, weights: Float64Array) -> Float64Array:
    return center_class_scores(scores - np.average(scores, axis=0, weights=weights))


def _regress_out(values: Float64Array, columns: Float64Array, weights: Float64Array) -> Float64Array:
    """Return the weighted least-squares residuals of `values` on an intercept and `columns`."""
    design, roots = np.column_stack([np.ones(len(columns)), columns]), np.sqrt(weights)[:, None]
    return values - design @ np.linalg.lstsq(roots * design, roots * values, rcond=None)[0]
