"""Adam without the import of torch's compiler."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """torch's fused Adam. `torch.optim.Adam` would first import the compiler, which takes longer than training."""

    def __init__(self, groups: list[tuple[list[Tensor], float, float]]) -> None:
        """Each of `groups` has the parameters, their learning rate and their weight decay."""
        self.groups = groups
        self.parameters = [tensor.requires_grad_() for tensors, _, _ in groups for tensor in tensors]
        self.first_moments = [torch.zeros_like(tensor) for tensor in self.parameters]
        self.second_moments = [torch.zeros_like(tensor) for tensor in self.parameters]
        self.step_counts = [torch.zeros((), device=tensor.device) for tensor in self.parameters]

    def step(self, loss: Tensor) -> None:
        """Update the parameters by the gradient of the scalar `loss`."""
        self.apply_gradients(torch.autograd.grad(loss, self.parameters))

    @torch.no_grad()
    def apply_gradients(self, gradients: Sequence[Tensor]) -> None:
        """Update the parameters by `gradients`, which are in the order of the groups."""
        span = slice(0, 0)
        for tensors, learning_rate, weight_decay in self.groups:
            span = slice(span.stop, span.stop + len(tensors))
            adam(
                tensors, [gradient.contiguous() for gradient in gradients[span]],
                self.first_moments[span], self.second_moments[span], [], self.step_counts[span],
                lr=learning_rate, weight_decay=weight_decay, beta1=0.9, beta2=0.999, eps=1e-8,
                fused=True, amsgrad=False, maximize=False,
            )  # fmt: skip
