"""Trains subnets in threads of their own."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from zoo.cores import map_on_cores

Task = tuple[Callable[[], Tensor], Sequence[Tensor]]  # a loss to compute, and its weights


class _KnownGradients(torch.autograd.Function):
    """Hands Lightning's backward pass the gradients that the threads have computed."""

    @staticmethod
    def forward(context: Any, loss: Tensor, gradients: Sequence[Tensor], *_: Tensor) -> Tensor:
        context.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient * scale for gradient in context.gradients)


def summed_loss(tasks: Sequence[Task], device: torch.device) -> Tensor:
    if device.type != "cpu" or torch.get_num_threads() == 1 or len(tasks) == 1:
        return torch.stack([loss() for loss, _ in tasks]).sum()
    precision = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

    def run(task: Task) -> tuple[Tensor, Sequence[Tensor]]:
        with torch.autocast("cpu", *precision):
            loss = task[0]()
        return loss.detach(), torch.autograd.grad(loss, task[1], materialize_grads=True)

    losses, gradients = zip(*map_on_cores(run, tasks), strict=True)
    flat = [own for each in gradients for own in each]
    weights = [own for _, each in tasks for own in each]
    return _KnownGradients.apply(torch.stack(losses).sum(), flat, *weights)
