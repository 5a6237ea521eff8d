"""The lasso baseline, with glmnet's models: linear, logistic, grouped multinomial and Cox."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.validation.proximal import BatchLoss, FloatArray, compute_scores, minimize_batch

# Proportions of the smallest penalty that gives an empty model. That model is no candidate: under a weak signal it
# often has a lower loss than the next point of so coarse a grid, although it ranks no samples.
RELATIVE_PENALTIES = np.geomspace(1, 0.01, 14)[1:]
FINE_RELATIVE_PENALTIES = np.geomspace(1, 0.001, 80)
# The optimality conditions hold to this proportion of the penalty.
RELATIVE_TOLERANCE = 0.03
MIN_ADDED_COLUMNS = 50
# The weak penalties are the slow ones, so the search ends after this many that did no better in the inner folds.
MAX_WORSE_PENALTIES = 2
# With this many samples, one rise of the loss is not due to chance.
LARGE_SAMPLE_COUNT = 500
INNER_SCREEN_PROPORTION = 1 / 16
# With this many samples, or events, per column even an unpenalized fit overfits little.
SAMPLES_PER_CANDIDATE = 10


@dataclass(frozen=True, eq=False)
class LassoFit:
    """`coefficients` are (output_count, model_count, 1 + len(columns)), with the intercepts first."""

    columns: IntArray
    coefficients: Float64Array

    def compute_scores(self, values: FloatArray) -> Float64Array:
        """Return the (output_count, model_count, sample_count) scores of `values` (sample_count, feature_count)."""
        return compute_scores(self.coefficients, _build_design(values, self.columns))

    def rank_columns(self) -> IntArray:
        """Return the columns that the first model uses, by descending size of their coefficients."""
        sizes = np.linalg.norm(self.coefficients[:, 0, 1:], axis=0)
        return self.columns[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]


def compute_lasso_path(
    values: FloatArray,
    loss: BatchLoss,
    weights: Float64Array,
    relative_penalties: Float64Array,
    relative_tolerance: float = RELATIVE_TOLERANCE,
    candidate_count: int | None = None,
) -> Iterator[LassoFit]:
    """Yield the fits for descending penalties. The solver sees only the columns whose gradient reaches the penalty.

    Parameters
    ----------
    values : (sample_count, feature_count)
        Standardized.
    weights : (model_count, sample_count)
        Each row sums to 1.
    relative_penalties : (penalty_count,)
        Proportions of the smallest penalty at which the first model is empty.
    candidate_count
        Each model may use only this many columns: those with its largest gradients in the empty model.
    """
    is_candidate = np.ones((len(weights), values.shape[1]), dtype=bool)

    def refit(initial: LassoFit, penalty: float) -> tuple[LassoFit, Float64Array]:
        design = _build_design(values, initial.columns)
        penalties = np.r_[0, np.full(len(initial.columns), penalty)]
        coefficients = minimize_batch(
            design,
            loss,
            weights,
            initial.coefficients,
            l1_penalties=penalties,
            l2_penalties=np.zeros_like(penalties),
            tolerance=relative_tolerance * penalty,
            is_free=np.insert(is_candidate[:, initial.columns], 0, True, axis=1) if candidate_count else None,
        )
        gradient = compute_scores(loss.evaluate(compute_scores(coefficients, design), weights)[1], values.T)
        return LassoFit(initial.columns, coefficients), np.einsum(
            "omc,omc->mc", gradient, gradient
        ) ** 0.5 * is_candidate

    fit, gradient_norms = refit(LassoFit(np.arange(0), np.zeros((loss.output_count, len(weights), 1))), 1e-3)
    if candidate_count:
        is_candidate &= np.argsort(-gradient_norms).argsort() < candidate_count
    for penalty in gradient_norms[0].max() * relative_penalties:
        is_used = fit.coefficients[:, :, 1:].any(axis=(0, 1))
        fit, is_solved = LassoFit(fit.columns[is_used], fit.coefficients[:, :, np.r_[True, is_used]]), False
        while True:
            largest_norms = gradient_norms.max(axis=0)
            largest_norms[fit.columns] = 0
            added = np.flatnonzero(largest_norms > penalty * (1 + relative_tolerance))
            if is_solved and not len(added):
                break
            added = added[np.argsort(-largest_norms[added], kind="stable")[: max(MIN_ADDED_COLUMNS, len(fit.columns))]]
            padded = np.pad(fit.coefficients, ((0, 0), (0, 0), (0, len(added))))
            (fit, gradient_norms), is_solved = refit(LassoFit(np.r_[fit.columns, added], padded), penalty), True
        yield fit


def create_batch_loss(data: ScaledData) -> BatchLoss:
    """Return the loss of the outcome of `data`."""
    return BatchLoss(create_loss(data.outcome, data.structure.weights))


def fit_lasso(data: ScaledData, seed: int) -> LassoFit:
    """Return the fit at the penalty with the lowest loss in inner folds. Its first model is that of all of `data`."""
    is_test = split_inner_folds(data.outcome.strata, data.structure, seed)
    weights = np.where(np.vstack([np.zeros_like(is_test[0]), is_test]), 0, data.structure.weights)
    loss, fits, losses = create_batch_loss(data), [], []
    # The products are limited by memory bandwidth, and each fit gathers whole columns.
    values = np.asfortranarray(data.values, dtype=np.float32)
    candidate_count = _count_candidates(data) if data.omitted else None
    path = compute_lasso_path(
        values, loss, weights / weights.sum(axis=1)[:, None], RELATIVE_PENALTIES, candidate_count=candidate_count
    )
    for fit in path:
        # The loss of all rows less that of the training rows, which also holds for the partial likelihood.
        scores = fit.compute_scores(values)[:, 1:]
        losses.append((loss.evaluate(scores, weights[:1])[0] - loss.evaluate(scores, weights[1:])[0]).sum())
        fits.append(fit)
        if len(losses) - 1 - np.argmin(losses) >= (1 if len(values) >= LARGE_SAMPLE_COUNT else MAX_WORSE_PENALTIES):
            break
    return fits[int(np.argmin(losses))]


def select_lasso_columns(data: ScaledData, count: int) -> IntArray:
    """Return the first `count` columns to enter the model as the penalty weakens."""
    weights, columns = data.structure.weights[None] / data.structure.weights.sum(), np.arange(0)
    for fit in compute_lasso_path(data.values, create_batch_loss(data), weights, FINE_RELATIVE_PENALTIES):
        if len(columns := fit.rank_columns()) >= count:
            break
    return columns[:count]


def _count_candidates(data: ScaledData) -> int:
    """Return the size of each model's own screen, for columns that passed a screen on all rows of `data`.

    That screen saw the inner test rows, so that the inner losses of all its columns would favour weak penalties. A
    much smaller screen on a model's own rows finds nearly the columns that it would have found in the whole table.
    """
    sample_count = create_loss(data.outcome, data.structure.weights).effective_sample_count
    return int(max(INNER_SCREEN_PROPORTION * len(data.feature_ids), sample_count / SAMPLES_PER_CANDIDATE, 1))


def _build_design(values: FloatArray, columns: IntArray) -> FloatArray:
    design = np.ones((1 + len(columns), len(values)), values.dtype)
    design[1:] = values.T[columns]
    return design.T
