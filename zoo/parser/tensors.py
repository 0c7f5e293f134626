"""Passes a codec's arrays to a torch network, and the network's tensors back."""

from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def as_tensors(like: Tensor, *arrays: np.ndarray) -> list[Tensor]:
    """Puts the arrays on the device of `like`. Arrays of floats also take its type."""
    tensors = list(map(torch.from_numpy, arrays))
    if like.is_cpu and like.dtype == torch.float32:  # the usual case, and a stream is in a hurry
        return tensors
    return [t.to(like if t.is_floating_point() else like.device) for t in tensors]


class TorchRunner:
    """Runs a network for a pipeline, as `Stage.run`."""

    def __init__(self, network: nn.Module) -> None:
        self._network, self._weight = network, next(network.parameters())
        self._functions: dict[str, Any] = {"forward": network}

    def __call__(self, name: str, *arrays: np.ndarray) -> list[np.ndarray]:
        if name not in self._functions:
            self._functions[name] = attrgetter(name)(self._network)
        outputs = self._functions[name](*as_tensors(self._weight, *arrays))
        return [output.numpy(force=not output.is_cpu) for output in outputs]
