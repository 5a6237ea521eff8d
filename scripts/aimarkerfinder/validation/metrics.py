"""Figures from held-out probabilities, with 95 % intervals whose unit is the subject."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aimarkerfinder.models.link_fitting import apply_prevalence
from aimarkerfinder.stats.ranks import compute_auc
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray

Z = 1.959964
# Folds share their training samples, so a cross-validated figure varies more than one from a separate test set.
CROSS_VALIDATION_VARIANCE = 2.0
SHARES = np.arange(10_001) / 10_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's probabilities, a row per held-out sample and repeat. Rows that one fit scored share a `fold`."""

    probabilities: Float64Array
    predicted: IntArray
    labels: IntArray
    units: IntArray
    folds: IntArray

    @cached_property
    def present(self) -> list[int]:
        return np.unique(self.labels).tolist()

    @cached_property
    def variance_factor(self) -> float:
        return CROSS_VALIDATION_VARIANCE if np.ptp(self.folds) else 1.0

    def subjects(self, rows: BoolArray) -> float:
        """Kish's effective number: a subject with many samples weighs much, but is still one."""
        counts = np.bincount(self.units[rows])
        return float(counts.sum() ** 2 / (counts**2).sum())

    def share(self, hits: BoolArray, among: BoolArray) -> Estimate:
        """Wilson's interval."""
        return self._interval(hits[among].mean(), SHARES * (1 - SHARES) / self.subjects(among))

    def accuracy(self) -> Estimate:
        return self.share(self.predicted == self.labels, np.ones(len(self.labels), dtype=bool))

    def balanced_accuracy(self) -> Estimate:
        members = [self.labels == label for label in self.present]
        value = np.mean([(self.predicted == self.labels)[rows].mean() for rows in members])
        per_subject = np.mean([1 / self.subjects(rows) for rows in members]) / len(members)
        return self._interval(float(value), SHARES * (1 - SHARES) * per_subject)

    def auc(self) -> Estimate:
        """Each class against the rest, averaged over the classes and folds; Newcombe's score interval.

        Pooling the folds would rank probabilities from different fits against each other, which biases the AUC.
        """
        areas, variances = [], []
        for label in self.present:
            members = self.labels == label
            by_fold = [(members[rows], self.probabilities[rows, label]) for rows in self._rows_by_fold]
            areas.append(np.mean([compute_auc(*fold) for fold in by_fold if 0 < fold[0].mean() < 1]))
            inside, outside = self.subjects(members), self.subjects(~members)
            ties = ((inside + outside) / 2 - 1) * ((1 - SHARES) / (2 - SHARES) + SHARES / (1 + SHARES))
            variances.append(SHARES * (1 - SHARES) * (1 + ties) / (inside * outside))
        # The classes' areas come from the same samples, so averaging them is given no credit.
        return self._interval(float(np.mean(areas)), np.mean(variances, axis=0))

    def pair_auc(self, first: int, second: int) -> Estimate | None:
        """Among the samples of two classes; None if no fold has both."""
        rows = np.isin(self.labels, (first, second))
        pair, labels = self.probabilities[rows][:, [first, second]] + 1e-300, (self.labels[rows] == second).astype(int)
        if not np.intersect1d(self.folds[self.labels == first], self.folds[self.labels == second]).size:
            return None
        return Scored(pair / pair.sum(axis=1, keepdims=True), labels, labels, self.units[rows], self.folds[rows]).auc()

    def weights_at(self, prevalence: float, positive: int) -> Float64Array:
        """A weight per row that gives the positive class this prevalence; all 1 if that is 0."""
        shares = np.bincount(self.labels, minlength=self.probabilities.shape[1]) / len(self.labels)
        wanted = apply_prevalence(shares, positive, prevalence if 0 < shares[positive] < 1 else 0)
        return wanted[self.labels] / shares[self.labels]

    def predictive_value(self, members: BoolArray, called: BoolArray, weights: Float64Array) -> Estimate:
        """The share of members among those called. Another prevalence multiplies its odds, and those of its limits."""
        plain = np.array(self.share(members, called))
        sides = [called & members, called & ~members]
        inside, outside = sides if all(map(np.any, sides)) else (members, ~members)
        ratio = weights[inside].mean() / weights[outside].mean()
        return Estimate(*(plain * ratio / (plain * ratio + 1 - plain)).tolist())

    def brier(self, weights: Float64Array) -> Estimate:
        """Half the summed squared error, which for two classes is the usual score."""
        errors = ((self.probabilities - np.eye(self.probabilities.shape[1])[self.labels]) ** 2).sum(axis=1) / 2
        value, subjects = (errors * weights).mean(), self.subjects(np.ones(len(errors), dtype=bool))
        deviations = np.bincount(self.units, (errors - value) * weights)
        # One further subject with the worst error keeps the interval open where none erred.
        variance = ((deviations**2).sum() / len(errors) ** 2 + (1 - value) ** 2 / subjects**2) * self.variance_factor
        return Estimate(float(value), *(value + Z * np.sqrt(variance) * np.array([-1, 1])).clip(0, 1).tolist())

    def figures(self, classes: list[str], positive_class: str, prevalence: float) -> Iterator[tuple[str, Estimate]]:
        """Each metric that the classes present allow.

        The predictive values and the Brier score are at `prevalence`, or if that is 0 at these samples' own.
        """
        weights = self.weights_at(prevalence, classes.index(positive_class))
        if len(self.present) > 1:
            yield "auc", self.auc()
        yield "accuracy", self.accuracy()
        if len(self.present) > 1:
            yield "balanced_accuracy", self.balanced_accuracy()
        for name in [positive_class] if len(classes) == 2 else classes:
            suffix = "" if len(classes) == 2 else f":{name}"
            members, called = self.labels == classes.index(name), self.predicted == classes.index(name)
            for metric, among in (("sensitivity", members), ("specificity", ~members)):
                if among.any():
                    yield metric + suffix, self.share(called == members, among)
            for metric, side in (("ppv", True), ("npv", False)):
                if (called == side).any() and 0 < members.mean() < 1:
                    yield metric + suffix, self.predictive_value(members == side, called == side, weights)
        yield "brier", self.brier(weights)
        for first, second in itertools.combinations(self.present, 2) if len(classes) > 2 else ():
            if estimate := self.pair_auc(first, second):
                yield f"auc:{classes[first]} vs {classes[second]}", estimate

    @cached_property
    def _rows_by_fold(self) -> list[BoolArray]:
        return [self.folds == fold for fold in np.unique(self.folds)]

    def _interval(self, value: float, variance: Float64Array) -> Estimate:
        """All true values from which `value` is no surprise, given the `variance` at each of `SHARES`."""
        plausible = np.r_[value, SHARES[(SHARES - value) ** 2 <= Z**2 * self.variance_factor * variance]]
        return Estimate(float(value), float(plausible.min()), float(plausible.max()))
