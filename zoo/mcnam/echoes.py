"""Marks repetition, which reduplication and gemination show whatever the segments are."""

import torch
from torch import Tensor
from torch.nn import functional as F

ECHO_REACH = 4


def echoes(symbols: Tensor, first: int) -> Tensor:
    """Tells whether each symbol equals the one 1, 2, ... steps before it.

    The result is [..., T, B, ECHO_REACH]. Symbols below `first`, such as padding, echo nothing.
    """
    steps, padded = symbols.shape[-2], F.pad(symbols, (0, 0, ECHO_REACH, 0), value=-1)
    earlier = [padded.narrow(-2, ECHO_REACH - lag, steps) for lag in range(1, ECHO_REACH + 1)]
    return (torch.stack(earlier, -1) == symbols[..., None]) & (symbols >= first)[..., None]
