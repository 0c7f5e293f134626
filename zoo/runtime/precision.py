"""Keeps operations that a machine may lack out of mixed precision."""

from contextlib import AbstractContextManager, nullcontext

import torch


def float32_on_cpu(device: torch.device) -> AbstractContextManager[object]:
    """Turns autocast off on a CPU, where oneDNN may have no LSTM in half precision.

    The caller casts its inputs with `.float()`.
    """
    is_mixed = device.type == "cpu" and torch.is_autocast_enabled("cpu")
    return torch.autocast("cpu", enabled=False) if is_mixed else nullcontext()
