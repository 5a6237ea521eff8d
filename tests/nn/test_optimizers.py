"""Our call of the fused Adam against `torch.optim.Adam`."""

import pytest
import torch

from aimarkerfinder.nn.optimizers import Adam


def test_each_group_has_its_own_learning_rate_and_weight_decay(device):
    actual, expected = ([torch.arange(3.0, device=device).requires_grad_() for _ in range(2)] for _ in range(2))
    optimizer = Adam([(actual[:1], 0.1, 0), (actual[1:], 0.03, 0.5)])
    reference = torch.optim.Adam(
        [{"params": expected[:1]}, {"params": expected[1:], "lr": 0.03, "weight_decay": 0.5}], 0.1
    )
    for _ in range(20):
        optimizer.step((actual[0] * actual[1] - 2).square().sum())
        reference.zero_grad()
        (expected[0] * expected[1] - 2).square().sum().backward()
        reference.step()
    assert torch.cat(actual).tolist() == pytest.approx(torch.cat(expected).tolist(), abs=1e-5)
