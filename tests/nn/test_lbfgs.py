"""Batched L-BFGS on problems with known minima."""

import pytest
import torch

from aimarkerfinder.nn.lbfgs import minimize_losses


def solve_rosenbrock(minima, device):
    minima = torch.tensor(minima, dtype=torch.float64, device=device)

    def compute_losses(points):
        return 1 + (minima - points[:, 0]) ** 2 + 100 * (points[:, 1] - points[:, 0] ** 2) ** 2

    return minimize_losses(compute_losses, minima.new_tensor([[-1.2, 1.0]] * len(minima)), 200)[:, 0].tolist()


def test_each_rosenbrock_problem_is_solved_as_if_alone(device):
    minima = [1.0, -1.5, 0.3]
    solutions = solve_rosenbrock(minima, device)
    assert solutions == pytest.approx(minima, abs=0.01)
    assert solutions == pytest.approx([solve_rosenbrock([minimum], device)[0] for minimum in minima], abs=1e-9)
