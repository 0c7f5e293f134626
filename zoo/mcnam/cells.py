"""Interchangeable short-term memories.

Every cell maps [P, T, B, inputs] to [P, T, B, units]: P networks of a population, T steps and
B words, padded at the end. No cell looks ahead, so padding never reaches a word's own states.
"""

import threading
from functools import lru_cache
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.io.errors import ZooError
from zoo.registry import default_kind, find_class
from zoo.runtime.hidden_units import HiddenUnits, lstm_units
from zoo.runtime.precision import float32_on_cpu

STOCK_CELLS: dict[str, type["Cell"]] = {}


def stacked_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Applies each network's affine map: [P, ..., I], [P, O, I] and [P, O] give [P, ..., O]."""
    flat = torch.baddbmm(bias[:, None], inputs.flatten(1, -2), weight.mT)
    return flat.view(*inputs.shape[:-1], weight.shape[1])


def last_step(states: Tensor, lengths: Tensor) -> Tensor:
    """Picks each word's last step from [P, T, B, units]. `lengths` is [P, B]."""
    last = (lengths - 1)[:, None, :, None].expand(-1, 1, -1, states.shape[-1])
    return states.gather(1, last)[:, 0]


def _parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


class Cell(nn.Module):
    """The base of all cells. A subclass is built as `cls(population, inputs, units)`.

    Parameters named `input`, `recurrent` and `bias`, of shape [P, ...], are drawn from each
    network's seed. Any others keep the values that the constructor gives them.
    """

    kind: ClassVar[str]  # its name in a model's `modules`

    def __init_subclass__(cls) -> None:
        cls.kind = vars(cls).get("kind") or default_kind(cls)
        if cls.kind in STOCK_CELLS:
            raise ZooError(f"The cell {cls.kind!r} is the zoo's own. Give yours another `kind`.")

    def summary(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Returns what the cell holds of each whole word, [P, B, units]."""
        return last_step(states, lengths)

    def hidden_units(self) -> HiddenUnits:
        """Returns the weights that silence a stock cell. `Core` can silence any other."""
        raise NotImplementedError


class Recurrent(Cell):
    """A cell with input weights, recurrent weights and biases: `weight_sets` for each unit."""

    weight_sets = 1

    def __init__(self, population: int, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.input = _parameter(population, self.weight_sets * units, inputs)
        self.recurrent = _parameter(population, self.weight_sets * units, units)
        self.bias = _parameter(population, self.weight_sets * units)


class Elman(Recurrent):
    """The paper's cell: sigmoid units that see a copy of their last state.

    Several modules can share one such layer: `connected` cuts the links between them.
    """

    connected: Tensor

    def __init__(self, population: int, inputs: int, units: int) -> None:
        super().__init__(population, inputs, units)
        self.register_buffer("connected", torch.ones_like(self.recurrent), persistent=False)

    def forward(self, inputs: Tensor, state: Tensor | None = None) -> Tensor:
        """`state` [P, B, units] carries on a word that was begun in an earlier call."""
        recurrent = (self.recurrent * self.connected).mT
        drives, states = stacked_linear(inputs, self.input, self.bias), []
        state = torch.zeros_like(drives[:, 0]) if state is None else state
        for drive in drives.unbind(1):
            # The context is a copy: gradients stop there.
            state = self.step(torch.baddbmm(drive, state.detach(), recurrent), state.detach())
            states.append(state)
        return torch.stack(states, 1)

    def step(self, net_input: Tensor, context: Tensor) -> Tensor:
        """Returns the next state, given the units' net input and their last state."""
        return net_input.sigmoid()

    def hidden_units(self) -> HiddenUnits:
        incoming = [self.input.data, self.recurrent.data]
        zeroed = [(weights, 0.0) for weights in incoming]
        return HiddenUnits(incoming, [(self.bias.data, -1e4), *zeroed])


class GRU(Recurrent):
    """Gated units, computed for the whole population at once."""

    weight_sets = 3

    def forward(self, inputs: Tensor) -> Tensor:
        sizes = [2 * self.units, self.units]
        drive = stacked_linear(inputs, self.input, self.bias)
        state, states = drive.new_zeros(drive[:, 0, :, : self.units].shape), []
        for step in drive.unbind(1):
            gate_drive, content_drive = step.split(sizes, -1)
            gate_memory, content_memory = (state @ self.recurrent.mT).split(sizes, -1)
            reset, keep = (gate_drive + gate_memory).sigmoid().chunk(2, -1)
            content = torch.addcmul(content_drive, reset, content_memory).tanh()
            state = torch.lerp(content, state, keep)
            states.append(state)
        return torch.stack(states, 1)

    def hidden_units(self) -> HiddenUnits:
        sets = [weights.data.chunk(3, 1) for weights in (self.input, self.recurrent, self.bias)]
        return HiddenUnits(sets[0] + sets[1], [(content, 0.0) for _, _, content in sets])


class LSTM(Recurrent):
    """Gated units on torch's fused kernel, called once a network: the choice for a stack of one."""

    weight_sets = 4

    def forward(self, inputs: Tensor) -> Tensor:
        kernel, states = _lstm_kernel(inputs.shape[-1], self.units, threading.get_ident()), []
        networks = zip(inputs.to(self.input), self.input, self.recurrent, self.bias, strict=True)
        with float32_on_cpu(inputs.device):
            for words, input_weight, recurrent, bias in networks:
                kernel.weight_ih_l0, kernel.weight_hh_l0 = input_weight, recurrent
                kernel.bias_ih_l0, kernel.bias_hh_l0 = bias, torch.zeros_like(bias)
                kernel.training = self.training
                states.append(kernel(words)[0])
        return states[0][None] if len(states) == 1 else torch.stack(states)

    def hidden_units(self) -> HiddenUnits:
        return lstm_units(self.input.data, self.recurrent.data, self.bias.data)


class _BorrowingLSTM(nn.LSTM):
    """An `nn.LSTM` without parameters, which is lent its weights before each call."""

    def flatten_parameters(self) -> None:
        """Leaves the weights where they are, since they belong to another module."""


@lru_cache(256)
def _lstm_kernel(inputs: int, units: int, thread: int) -> nn.LSTM:
    """Each thread has its own, so that it can lend the weights undisturbed."""
    kernel = _BorrowingLSTM(inputs, units, device="meta")
    for name in dict(kernel.named_parameters()):
        delattr(kernel, name)
    return kernel


class TimeDelay(Cell):
    """Units that see the last few inputs and keep their strongest response to the word.

    This is the paper's other kind of short-term memory. It finds a root wherever it stands.
    """

    window = 4

    def __init__(self, population: int, inputs: int, units: int) -> None:
        super().__init__()
        self.input = _parameter(population, units, self.window * inputs)
        self.bias = _parameter(population, units)

    def forward(self, inputs: Tensor) -> Tensor:
        steps = inputs.shape[1]
        padded = F.pad(inputs, (0, 0, 0, 0, self.window - 1, 0))
        delayed = torch.cat([padded[:, lag : lag + steps] for lag in range(self.window)], -1)
        return stacked_linear(delayed, self.input, self.bias).relu_()

    def summary(self, states: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(states.shape[1], device=states.device)
        inside = steps[:, None] < lengths[:, None]  # [P, T, B]
        return (states * inside[..., None]).amax(1)

    def hidden_units(self) -> HiddenUnits:
        return HiddenUnits([self.input.data], [(self.input.data, 0.0), (self.bias.data, 0.0)])


STOCK_CELLS.update({cell.kind: cell for cell in (Elman, GRU, LSTM, TimeDelay)})


def find_cell(kind: str) -> type[Cell]:
    """Returns the stock cell of this name, or the one that a user has registered under it."""
    try:
        return STOCK_CELLS.get(kind) or find_class(kind, Cell)
    except ZooError:
        raise ZooError(
            f"There is no cell {kind[:80]!r}. The cells are {', '.join(STOCK_CELLS)}. If it is "
            "your own, import its class first, and decorate that with @zoo.register."
        ) from None
