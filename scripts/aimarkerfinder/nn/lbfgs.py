"""L-BFGS on many independent problems at once. torch's would couple them through one step length and one history."""

from collections.abc import Callable

import torch
from torch import Tensor

from aimarkerfinder.nn.steps import iterate_steps

HISTORY_LENGTH = 10
SUFFICIENT_DECREASE = 1e-4
MIN_CURVATURE = 1e-12
# A problem has converged once its loss, or the decrease of it over `HISTORY_LENGTH` iterations, is less than this.
LOSS_TOLERANCE = 1e-5


def minimize_losses(compute_losses: Callable[[Tensor], Tensor], start: Tensor, iteration_count: int) -> Tensor:
    """Minimize each problem's loss. A problem whose step fails stays where it is, and tries a shorter step next.

    Parameters
    ----------
    compute_losses
        Maps a tensor like `start` to the (problem_count,) non-negative losses.
    start : (problem_count, weight_count)

    Returns
    -------
    weights : (problem_count, weight_count)
    """
    solver = _Solver(compute_losses, start)
    for _ in iterate_steps(solver.run_iteration, iteration_count, solver.is_finished, start.device):
        pass
    return solver.weights


class _Solver:
    """The state of all problems, which each iteration updates in place. A history has its newest entry first."""

    def __init__(self, compute_losses: Callable[[Tensor], Tensor], start: Tensor) -> None:
        self.compute_losses = compute_losses
        self.weights = start.clone()
        self.losses, self.gradients = self._evaluate(start)
        self.inverse_hessian_scales = 1 / self.gradients.abs().sum(dim=1, keepdim=True).clamp(min=1)
        self.step_lengths = torch.ones_like(self.losses)
        self.is_active = self.losses >= LOSS_TOLERANCE
        self.step_history = start.new_zeros(HISTORY_LENGTH, *start.shape)
        self.gradient_change_history = torch.zeros_like(self.step_history)
        self.inverse_curvature_history = start.new_zeros(HISTORY_LENGTH, *self.losses.shape)
        self.loss_history = torch.full_like(self.inverse_curvature_history, torch.inf)

    def run_iteration(self) -> None:
        steps = -self.step_lengths * self._compute_directions()
        losses, gradients = self._evaluate(self.weights + steps)
        max_losses = self.losses + SUFFICIENT_DECREASE * _dot_rows(self.gradients, steps).clamp(max=0)
        is_accepted = (losses <= max_losses) & self.is_active
        steps, changes = torch.where(is_accepted, steps, 0), torch.where(is_accepted, gradients - self.gradients, 0)
        curvatures = _dot_rows(steps, changes)
        is_convex = curvatures > MIN_CURVATURE

        _push_front(self.step_history, steps)
        _push_front(self.gradient_change_history, changes)
        _push_front(self.inverse_curvature_history, torch.where(is_convex, 1 / curvatures, 0))
        _push_front(self.loss_history, self.losses)
        scales = curvatures / _dot_rows(changes, changes)
        self.inverse_hessian_scales.copy_(torch.where(is_convex, scales, self.inverse_hessian_scales))
        # A step with negative curvature gives no update of the Hessian, but a longer step is safe to try.
        accepted_lengths = torch.where(is_convex, 1, 2 * self.step_lengths)
        self.step_lengths.copy_(torch.where(is_accepted, accepted_lengths, self.step_lengths / 4))
        self.weights += steps
        self.gradients += changes
        self.losses.copy_(torch.where(is_accepted, losses, self.losses))
        self.is_active &= torch.minimum(self.losses, self.loss_history[-1] - self.losses) >= LOSS_TOLERANCE

    def is_finished(self) -> bool:
        return not self.is_active.any()

    def _evaluate(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        losses = self.compute_losses(weights := weights.detach().requires_grad_())
        return losses.detach()[:, None], torch.autograd.grad(losses.sum(), weights)[0]

    def _compute_directions(self) -> Tensor:
        """Multiply the gradients by the inverse Hessians, by the two-loop recursion."""
        history = list(
            zip(self.step_history, self.gradient_change_history, self.inverse_curvature_history, strict=True)
        )
        directions, alphas = self.gradients.clone(), []
        for steps, changes, inverse_curvatures in history:
            alphas.append(inverse_curvatures * _dot_rows(steps, directions))
            directions.addcmul_(alphas[-1], changes, value=-1)
        directions *= self.inverse_hessian_scales
        for steps, changes, inverse_curvatures in reversed(history):
            factors = torch.addcmul(alphas.pop(), inverse_curvatures, _dot_rows(changes, directions), value=-1)
            directions.addcmul_(factors, steps)
        return directions


def _push_front(history: Tensor, entry: Tensor) -> None:
    history.copy_(torch.cat([entry[None], history[:-1]]))


def _dot_rows(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(dim=1, keepdim=True)
