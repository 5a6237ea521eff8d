"""Fold changes, differences and odds ratios between classes."""

from functools import cached_property

import numpy as np

from aimarkerfinder.analysis.effects import EffectEstimator
from aimarkerfinder.analysis.likelihood import Refit, maximize_likelihood
from aimarkerfinder.analysis.regression import LinearFits, fit_least_squares
from aimarkerfinder.outcome_types.categorical.link import ClassLink
from aimarkerfinder.outcome_types.categorical.loss import CrossEntropyLoss
from aimarkerfinder.stats.columns import encode_one_hot
from aimarkerfinder.stats.ranks import compute_auc
from aimarkerfinder.utils.arrays import BoolArray, Float64Array


class ClassEffects(EffectEstimator):
    """A linear model of each feature on the class: for two classes without confounders, Student's t test."""

    logs_all_amounts = True

    def estimate_effects(self, values: Float64Array, is_logged: BoolArray) -> Float64Array:
        """Compare the class to detect with the mean of the other classes; the p-value tests all classes."""
        assert isinstance(self.link, ClassLink)
        is_positive = np.array(self.design.outcome.class_names) == self.link.positive_class
        if is_positive.all() or not is_positive.any():
            return np.full((values.shape[1], 4), np.nan)
        fits = self._regress(values)
        estimates = fits.estimate_contrast(np.where(is_positive, 1, -1 / (len(is_positive) - 1))[1:])
        return np.column_stack([estimates / np.where(is_logged, np.log(2), 1)[:, None], fits.p_values])

    def choose_comparisons(self, values: Float64Array) -> list[list[str]]:
        """Return the classes with the highest and the lowest adjusted mean."""
        return [[names[-1], names[0]] for names in self._rank_classes(values) if len(names) > 2]

    def estimate_comparisons(
        self, values: Float64Array, is_logged: BoolArray, comparisons: list[list[str]]
    ) -> Float64Array:
        """Compare the first class of each pair with the second; NaN if the rows lack one."""
        names = np.array(self.design.outcome.class_names)
        if not comparisons or len(names) < 2:
            return super().estimate_comparisons(values, is_logged, comparisons)
        fits, estimates = self._regress(values), np.full((len(comparisons), 3), np.nan)
        for column, (first, second) in enumerate(comparisons):
            if first in names and second in names:
                estimates[column] = fits.estimate_contrast((1.0 * (names == first) - (names == second))[1:])[column]
        return np.asarray(estimates / np.where(is_logged, np.log(2), 1)[:, None])

    def describe_directions(self, values: Float64Array, is_u_shaped: BoolArray) -> list[str]:
        """Name the classes with the highest and the lowest adjusted mean."""
        directions = []
        for (lowest, *others), is_extreme in zip(self._rank_classes(values), is_u_shaped, strict=True):
            if len(others) == 1:
                directions.append(f"{'more extreme' if is_extreme else 'higher'} in {others[0]}")
            elif is_extreme:
                directions.append(f"most extreme in {others[-1]}, least in {lowest}")
            else:
                directions.append(f"highest in {others[-1]}, lowest in {lowest}")
        return directions

    def compute_marker_statistics(self, values: Float64Array, is_logged: BoolArray) -> dict[str, Float64Array]:
        """Compare the highest class mean, which is geometric for amounts, with the lowest; and give the best AUC."""
        means = self._compute_class_means(values)
        np.exp(means, out=means, where=is_logged)
        highest, lowest = means.max(axis=0), means.min(axis=0)
        aucs = np.full(len(highest), np.nan)
        for column in np.flatnonzero(~np.isnan(highest)):
            rows = np.flatnonzero(~np.isnan(values[:, column]))
            by_class = np.array(
                [compute_auc(side, values[rows, column, None]) for side in self._indicators[rows].T > 0]
            )
            aucs[column] = np.maximum(by_class, 1 - by_class).max()
        fold_changes = np.divide(highest, lowest, out=np.full_like(highest, np.nan), where=is_logged)
        return {"fold_change": fold_changes, "difference": highest - lowest, "single_auc": aucs}

    def refit_terms(self, terms: Float64Array, output_index: int) -> Refit:
        """Fit a logistic regression of the class at `output_index` against the rest."""
        loss = CrossEntropyLoss((self.design.outcome.levels == output_index).astype(np.int64), np.ones(len(terms)))

        def differentiate(scores: Float64Array, columns: Float64Array) -> tuple[float, Float64Array, Float64Array]:
            logits = np.pad(scores, ((0, 0), (1, 0)))
            information = loss.compute_hessian(logits, columns, np.ones(columns.shape[1], dtype=np.int64))
            return loss.compute_value(logits), -loss.compute_score_gradient(logits)[:, 1:] * columns, information

        nuisance = np.hstack([encode_one_hot(self.design.blocks), self.design.covariates])
        return maximize_likelihood(differentiate, terms, nuisance, self.design.clusters)

    @cached_property
    def _indicators(self) -> Float64Array:
        return encode_one_hot(self.design.outcome.levels)

    def _regress(self, values: Float64Array) -> LinearFits:
        """Regress each feature on the classes. The coefficients are the differences to the first class."""
        return fit_least_squares(values, list(self._indicators.T[1:, :, None]), self.design)

    def _rank_classes(self, values: Float64Array) -> list[list[str]]:
        """Return each feature's class names by ascending adjusted mean."""
        means = np.pad(self._regress(values).coefficients, ((0, 0), (1, 0)))
        # If a class has no values, there are no adjusted means, and that class ranks lowest.
        unadjusted = np.nan_to_num(self._compute_class_means(values).T, nan=-np.inf)
        order = np.argsort(np.where(np.isnan(means).any(axis=1, keepdims=True), unadjusted, means))
        return [[self.design.outcome.class_names[label] for label in labels] for labels in order.tolist()]

    def _compute_class_means(self, values: Float64Array) -> Float64Array:
        counts = self._indicators.T @ ~np.isnan(values)
        return np.asarray(self._indicators.T @ np.nan_to_num(values) / np.where(counts > 0, counts, np.nan))


ESTIMATOR = ClassEffects
