"""The batched ensemble against its members, computed one by one."""

import numpy as np
import torch

from aimarkerfinder.nn.ensemble import Ensemble


def test_the_batched_network_equals_each_member_alone():
    rng = np.random.default_rng(0)
    shapes = [part.shape for part in Ensemble.initialize((3, 4, 7), 5, rng, torch.device("cpu"))]
    rows, *parts = (torch.tensor(rng.normal(size=shape)) for shape in [(6, 7), *shapes])
    for member, outputs in enumerate(Ensemble(*parts).compute_outputs(rows)):
        attention, encoder, encoder_bias, head, head_bias = (part[member] for part in parts)
        hidden = torch.nn.LeakyReLU(0.25)(rows * attention.softmax(dim=1).sqrt() @ encoder.T + encoder_bias.T)
        assert torch.allclose(outputs.T, hidden @ head.T + head_bias.T)
