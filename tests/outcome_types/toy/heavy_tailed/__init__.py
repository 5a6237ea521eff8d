"""An outcome type that only the tests know: numbers under the log-cosh loss, with the continuous type's report."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from aimarkerfinder.outcome_types.continuous import ContinuousType
from aimarkerfinder.outcome_types.continuous.link import ContinuousLink
from aimarkerfinder.outcome_types.continuous.loss import SquaredLoss
from aimarkerfinder.outcomes import ContinuousOutcome


class HeavyTailedOutcome(ContinuousOutcome):
    kind = "heavy_tailed"

    def take(self, rows):
        return HeavyTailedOutcome(self.values[rows])


@dataclass(frozen=True)
class HeavyTailedLink(ContinuousLink):
    kind = "heavy_tailed"


class LogCoshLoss(SquaredLoss):
    def evaluate(self, scores, weights, xp=np):
        errors = scores - self.targets
        return (weights * xp.log(xp.cosh(errors[0]))).sum(axis=1), weights * xp.tanh(errors)

    def compute_hessian(self, scores, columns, outputs):
        return (columns.T * self.weights / np.cosh(scores[:, 0] - self.targets) ** 2) @ columns

    def take(self, rows):
        return LogCoshLoss(self.targets[rows], self.weights[rows])


class HeavyTailedType(ContinuousType):
    kind = "heavy_tailed"
    linear_model_name = "log_cosh"
    stored_keys: ClassVar = {HeavyTailedOutcome: "values", HeavyTailedLink: "transform interval_offsets"}

    def create_loss(self, outcome, weights, columns=None, settings=None):
        return LogCoshLoss(outcome.transform.transform(outcome.values), weights)

    def fit_link(self, *arguments):
        return HeavyTailedLink(**vars(super().fit_link(*arguments)))


OUTCOME_TYPE = HeavyTailedType()
