"""The ensemble's outputs, gradient and optimizer against torch, member by member."""

import numpy as np
import pytest
import torch

from aimarkerfinder.config.train import TrainSettings
from aimarkerfinder.nn.ensemble import Ensemble
from aimarkerfinder.nn.ensemble_training import EnsembleOptimizer


def compute_reference_outputs(rows, attention, encoder, encoder_bias, head, head_bias):
    hidden = torch.nn.LeakyReLU(0.25)(rows * attention.softmax(dim=1).sqrt() @ encoder.T + encoder_bias.T)
    return (hidden @ head.T + head_bias.T).T


def test_training_steps_equal_those_of_autograd_and_torchs_adam():
    rng = np.random.default_rng(0)
    network = Ensemble(*(rng.normal(size=part.shape) for part in Ensemble.initialize((3, 4, 7), 5, rng)))
    reference = Ensemble(*(torch.tensor(part, requires_grad=True) for part in network))
    optimizer = EnsembleOptimizer(network, TrainSettings(learning_rate=0.05, weight_penalty=0.2))
    reference_optimizer = torch.optim.Adam(reference, 0.05)
    for _ in range(10):
        rows, targets = rng.normal(size=(6, 7)), rng.normal(size=(5, 6))
        expected = torch.stack(
            [compute_reference_outputs(torch.tensor(rows), *member) for member in zip(*reference, strict=True)]
        )
        activations = network.compute_activations(rows)
        assert activations.outputs == pytest.approx(expected.detach().numpy(), abs=1e-6)
        optimizer.apply_gradient(network.compute_gradient(rows, activations, 2 * (activations.outputs - targets)))
        penalty = 0.2 * (reference.encoder.square().sum() + reference.head.square().sum())
        reference_optimizer.zero_grad()
        ((expected - torch.tensor(targets)).square().sum() + penalty).backward()
        reference_optimizer.step()
