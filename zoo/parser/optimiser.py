"""AdamW, with Muon's update for weight matrices. It halves these subnets' errors in the same time.

torch's own Muon takes no stacks of matrices, and would be a second optimiser beside AdamW.
"""

from typing import Any

import torch
from torch import Tensor

NARROWEST, MOMENTUM = 16, 0.95
ADAMS_STEP = 0.2  # the usual size of Adam's steps, as a share of the learning rate
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Returns the matrices with all their singular values brought near 1."""
    is_tall = matrices.shape[-2] > matrices.shape[-1]
    wide = matrices.mT if is_tall else matrices
    wide = wide / (wide.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.mT
        wide = a * wide + (b * gram + c * gram @ gram) @ wide
    return wide.mT if is_tall else wide


class MuonAdamW(torch.optim.AdamW):
    """Each group of weights says in `muon` whether its matrices take Muon's steps."""

    dtype: torch.dtype | None = None  # in which steps are made orthogonal, if not the weights'

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        choices = [group["muon"] for group in self.param_groups]  # older checkpoints lack them
        super().load_state_dict(state_dict)
        for group, choice in zip(self.param_groups, choices, strict=True):
            group["muon"] = choice

    def step(self, closure: Any = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for weight in group["params"] if group["muon"] else ():
                if (
                    weight.grad is not None
                    and weight.dim() > 1
                    and min(weight.shape[-2:]) >= NARROWEST
                ):
                    self._muon_step(weight, group["lr"], group["weight_decay"])
        super().step()
        return loss

    @torch.no_grad()
    def _muon_step(self, weight: Any, lr: float, weight_decay: float) -> None:
        state = self.state[weight]
        if not state:  # AdamW expects a step count in any state that it loads
            state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(weight)}
        state["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
        step = _orthogonalised(weight.grad.lerp(state["momentum"], MOMENTUM).to(self.dtype))
        weight.mul_(1 - lr * weight_decay)
        weight.sub_(step, alpha=lr * ADAMS_STEP * max(weight.shape[-2:]) ** 0.5)
        weight.grad = None  # so that AdamW passes over it
