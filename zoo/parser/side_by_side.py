"""Trains subnets in threads of their own. Their operations are too small to share among cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch
from torch import Tensor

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


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it needs a pool of its own."""
    return ThreadPoolExecutor(count, initializer=_one_core)


def _one_core() -> None:
    torch.get_num_threads()  # torch would otherwise set this thread up later, and undo the next line
    torch.set_num_threads(1)


def summed_loss(tasks: Sequence[Task], device: torch.device) -> Tensor:
    cores = torch.get_num_threads()
    if device.type != "cpu" or cores == 1 or len(tasks) == 1:
        return torch.stack([loss() for loss, _ in tasks]).sum()
    precision = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

    def run(task: Task) -> tuple[Tensor, Sequence[Tensor]]:
        with torch.autocast("cpu", *precision):
            loss = task[0]()
        return loss.detach(), torch.autograd.grad(loss, task[1], materialize_grads=True)

    losses, gradients = zip(*_workers(cores, os.getpid()).map(run, tasks), strict=True)
    torch.set_num_threads(cores)  # a new worker also changes the default for later threads
    flat = [own for each in gradients for own in each]
    weights = [own for _, each in tasks for own in each]
    return _KnownGradients.apply(torch.stack(losses).sum(), flat, *weights)
