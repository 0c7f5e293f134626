"""Trains subnets in threads or processes of their own."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from zoo.runtime.threads import cores, map_on_cores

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


def summed_loss(
    tasks: Sequence[Task], device: torch.device, process: int, processes: int
) -> Tensor:
    """The tasks are dealt out to the processes, and the mean over those is the whole sum."""
    if processes == 1 and (device.type != "cpu" or cores() == 1 or len(tasks) == 1):
        return torch.stack([loss() for loss, _ in tasks]).sum()
    precision = torch.get_autocast_dtype(device.type), torch.is_autocast_enabled(device.type)

    def run(number: int) -> tuple[Tensor, Sequence[Tensor]]:
        compute, weights = tasks[number]
        if number % processes != process:
            return weights[0].new_zeros(()), list(map(torch.zeros_like, weights))
        with torch.autocast(device.type, *precision):
            loss = compute() * processes
        return loss.detach(), torch.autograd.grad(loss, weights, materialize_grads=True)

    apply = map_on_cores if device.type == "cpu" else map
    losses, gradients = zip(*apply(run, range(len(tasks))), strict=True)
    flat = [gradient for of_task in gradients for gradient in of_task]
    weights = [weight for _, of_task in tasks for weight in of_task]
    return _KnownGradients.apply(torch.stack(losses).sum(), flat, *weights)
