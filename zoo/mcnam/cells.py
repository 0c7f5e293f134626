"""Interchangeable short-term memories.

Every cell maps [P, T, B, inputs] to [P, T, B, units]: P networks of a population, T steps and
B words, padded at the end. No cell looks ahead, so padding never reaches a word's own states.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.runtime.hidden_units import HiddenUnits, lstm_units


def stacked_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Each network's own affine map: [P, ..., I] with [P, O, I] and [P, O] gives [P, ..., O]."""
    flat = torch.baddbmm(bias[:, None], inputs.flatten(1, -2), weight.mT)
    return flat.view(*inputs.shape[:-1], weight.shape[1])


def _parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape))


class Cell(nn.Module):
    def hidden_units(self) -> HiddenUnits:
        raise NotImplementedError

    def summary(self, states: Tensor, lengths: Tensor) -> Tensor:
        """What the cell holds of each whole word, [P, B, units]. `lengths` is [P, B]."""
        last = (lengths - 1)[:, None, :, None].expand(-1, 1, -1, states.shape[-1])
        return states.gather(1, last)[:, 0]


class Recurrent(Cell):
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

    def hidden_units(self) -> HiddenUnits:
        incoming = [self.input.data, self.recurrent.data]
        return HiddenUnits(incoming, [(self.bias.data, -1e4), *((own, 0.0) for own in incoming)])

    def forward(self, inputs: Tensor) -> Tensor:
        recurrent = (self.recurrent * self.connected).mT
        drive = stacked_linear(inputs, self.input, self.bias)
        state, states = torch.zeros_like(drive[:, 0]), []
        for step in drive.unbind(1):
            # The context is a copy: gradients stop there.
            state = torch.baddbmm(step, state.detach(), recurrent).sigmoid()
            states.append(state)
        return torch.stack(states, 1)


class GRU(Recurrent):
    """Gated units, computed for the whole population at once."""

    weight_sets = 3

    def hidden_units(self) -> HiddenUnits:
        sets = [own.data.chunk(3, 1) for own in (self.input, self.recurrent, self.bias)]
        return HiddenUnits(sets[0] + sets[1], [(content, 0.0) for _, _, content in sets])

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


class LSTM(Recurrent):
    """Gated units on torch's fused kernel, called once a network: the choice for a stack of one."""

    weight_sets = 4

    def hidden_units(self) -> HiddenUnits:
        return lstm_units(self.input.data, self.recurrent.data, self.bias.data)

    def forward(self, inputs: Tensor) -> Tensor:
        rest = inputs.new_zeros(1, inputs.shape[2], self.units)
        states = [
            torch.lstm(
                words,
                (rest, rest),
                (input_weight, recurrent, bias, torch.zeros_like(bias)),
                has_biases=True,
                num_layers=1,
                dropout=0.0,
                train=self.training,
                bidirectional=False,
                batch_first=False,
            )[0]
            for words, input_weight, recurrent, bias in zip(
                inputs, self.input, self.recurrent, self.bias, strict=True
            )
        ]
        return states[0][None] if len(states) == 1 else torch.stack(states)


class TimeDelay(Cell):
    """Units that see the last few inputs and keep their strongest response to the word.

    This is the paper's other kind of short-term memory. It finds a root wherever it stands.
    """

    window = 4

    def __init__(self, population: int, inputs: int, units: int) -> None:
        super().__init__()
        self.input = _parameter(population, units, self.window * inputs)
        self.bias = _parameter(population, units)

    def hidden_units(self) -> HiddenUnits:
        return HiddenUnits([self.input.data], [(self.input.data, 0.0), (self.bias.data, 0.0)])

    def forward(self, inputs: Tensor) -> Tensor:
        steps = inputs.shape[1]
        padded = F.pad(inputs, (0, 0, 0, 0, self.window - 1, 0))
        delayed = torch.cat([padded[:, lag : lag + steps] for lag in range(self.window)], -1)
        return stacked_linear(delayed, self.input, self.bias).relu_()

    def summary(self, states: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(states.shape[1], device=states.device)
        inside = steps[:, None] < lengths[:, None]  # [P, T, B]
        return (states if inside.all() else states * inside[..., None]).amax(1)


CELLS: dict[str, type[Recurrent] | type[TimeDelay]] = {
    "elman": Elman,
    "gru": GRU,
    "lstm": LSTM,
    "time-delay": TimeDelay,
}
