"""The training loss of each outcome type, for a batch of networks.

In every function, `scores` is (network_count, output_count, row_count), and the result is (network_count,).
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from aimarkerfinder.data import Outcome
from aimarkerfinder.nn.devices import as_tensor
from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import Float64Array, IntArray

type LossFunction = Callable[[Tensor], Tensor]


def compute_cross_entropy(scores: Tensor, weighted_targets: Tensor) -> Tensor:
    """Sum the cross-entropy. `weighted_targets` (output_count, row_count) has each row's weight under its class."""
    return -scores.log_softmax(dim=1).flatten(1) @ weighted_targets.flatten()


def compute_squared_error(scores: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Sum the squared errors times `weights`. `targets` and `weights` are broadcast to the shape of `scores`."""
    return ((scores - targets).square() * weights).sum(dim=(1, 2))


def compute_cox_loss(
    scores: Tensor, order: Tensor, last_at_risk: Tensor, log_weights: Tensor, event_weights: Tensor
) -> Tensor:
    """Return the negative log partial likelihood, with Breslow's method for tied times.

    Parameters
    ----------
    order : (row_count,)
        The rows by descending time.
    last_at_risk : (row_count,)
        For each row, the last index of `order` whose time is not shorter.
    log_weights, event_weights : (row_count,)
        The logarithm of each row's weight; and its weight if it had the event, or else 0.
    """
    log_hazards = scores[:, 0]
    log_risk_sums = (log_hazards + log_weights).index_select(1, order).logcumsumexp(dim=1)
    return (log_risk_sums.index_select(1, last_at_risk) - log_hazards) @ event_weights


def create_loss(outcome: Outcome, rows: IntArray, sample_weights: Float64Array, device: torch.device) -> LossFunction:
    """Return the mean negative log-likelihood of the outcome's type, as a function of the scores.

    Parameters
    ----------
    rows : (row_count,)
        The sample behind each scored row.
    sample_weights : (sample_count,)
        Positive, with a mean of about 1.
    """
    weights = sample_weights[rows] / len(rows)
    if isinstance(outcome, SurvivalOutcome):
        negative_times = -outcome.times[rows]
        order = np.argsort(negative_times, kind="stable")
        last_at_risk = np.searchsorted(negative_times[order], negative_times, side="right") - 1
        return partial(
            compute_cox_loss,
            order=torch.as_tensor(order, device=device),
            last_at_risk=torch.as_tensor(last_at_risk, device=device),
            log_weights=as_tensor(np.log(sample_weights[rows]), device),
            event_weights=as_tensor(np.where(outcome.events[rows], weights, 0), device),
        )
    if isinstance(outcome, ContinuousOutcome):
        targets = as_tensor(outcome.transform.transform(outcome.values[rows]), device)
        return partial(compute_squared_error, targets=targets, weights=as_tensor(weights / 2, device))
    is_in_class = np.arange(outcome.scores.shape[1])[:, None] == outcome.levels[rows]
    return partial(compute_cross_entropy, weighted_targets=as_tensor(np.where(is_in_class, weights, 0), device))
