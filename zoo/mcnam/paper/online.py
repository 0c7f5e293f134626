"""Online backpropagation for a stack of Elman networks: an update after every word.

Gradients stop at the copied context, so the backward pass is two matrix products. Written out,
it runs without autograd's overhead, which would be most of the cost. A test holds it to autograd.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from zoo.mcnam.cells import Elman
from zoo.mcnam.core import Readout

BLOCK = 70  # networks updated together: about as many as fit in a core's cache
LANES = 16  # the hidden layer is padded to whole vector registers
SATURATING = 200.0  # a net input whose sigmoid is exactly 1, with a slope of exactly 0

_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input


class Lessons(NamedTuple):
    """Every word of every network, as the units see it."""

    targets: Tensor  # [P, B, T, outputs]; the first ones are the phone, which is also the input
    present: Tensor  # [P, B, T, 1], 0 for padding


class Pace(NamedTuple):
    lr: float
    flat_spot: float  # added to the slope of the output units
    by_phone: bool  # update after each phone, not each word


@torch.inference_mode()
def learn_online(
    cell: Elman,
    output: Readout,
    gates: Tensor,
    taught: Tensor,
    lessons: Lessons,
    order: Tensor,
    pace: Pace,
) -> None:
    """Teaches each network the words `order` [P, words] one by one, by half the squared error.

    `gates` is [P, outputs, units]. `taught` [P, outputs] is 0 where a target is withheld.
    """
    _, units, features = cell.input.shape
    width = LANES * (units // LANES + 1)
    for start in range(0, len(order), BLOCK):
        block = slice(start, start + BLOCK)
        size, connected, own_gates = len(order[block]), cell.connected[block], gates[block]

        # Of the spare units, the first is always on and carries the biases. The rest are off.
        hidden = gates.new_zeros(size, width + features, width)  # [P, senders, receivers]
        outer = gates.new_zeros(size, width, taught.shape[1])
        hidden[:, units, units:] = -SATURATING
        hidden[:, units, units] = SATURATING
        # Each parameter, its place in those two matrices, and the gates that are folded into it.
        places = [
            (cell.recurrent[block], hidden[:, :units, :units].mT, connected),
            (cell.input[block], hidden[:, width:, :units].mT, None),
            (cell.bias[block], hidden[:, units, :units], None),
            (output.weight[block], outer[:, :units].mT, own_gates),
            (output.bias[block], outer[:, units], None),
        ]
        for weight, place, gate in places:
            place.copy_(weight if gate is None else weight * gate)
        hidden_rates, outer_rates = torch.ones_like(hidden), torch.ones_like(outer)
        hidden_rates[:, :units, :units] = connected.mT
        outer_rates[:, :units] = own_gates.square().mT

        layers = _Layer(hidden, hidden_rates, pace.lr), _Layer(outer, outer_rates, pace.lr)
        own_lessons = Lessons(*(part[block] for part in lessons))
        _learn_block(*layers, taught[block], own_lessons, order[block], pace, bias_unit=units)
        for weight, place, gate in places:
            weight.copy_(place if gate is None else torch.where(gate > 1e-6, place / gate, weight))


class _Layer:
    """Weights [P, senders, receivers], and the delta rule with a rate for each weight."""

    def __init__(self, weights: Tensor, rates: Tensor, lr: float) -> None:
        self.weights, self._rates, self._lr = weights, rates, lr
        self._change = None if rates.amin() == 1 else torch.empty_like(weights)

    def update(self, senders: Tensor, deltas: Tensor) -> None:
        if self._change is None:
            self.weights.baddbmm_(senders, deltas, alpha=self._lr)
        else:
            torch.bmm(senders, deltas, out=self._change)
            self.weights.addcmul_(self._change, self._rates, value=self._lr)


class _Span:
    """Views of the steps between two updates. They are made once: the calls are the cost."""

    def __init__(self, seen: Tensor, word: Lessons, width: int, start: int, stop: int) -> None:
        steps = range(max(start, 1), stop)
        self.ticks = [(seen[:, t : t + 1], seen[:, t + 1 : t + 2, :width]) for t in steps]
        self.states = seen[:, start + 1 : stop + 1, :width]
        self.hidden_senders, self.outer_senders = seen[:, start:stop].mT, self.states.mT
        self.targets, self.present = word.targets[:, start:stop], word.present[:, start:stop]


def _learn_block(
    hidden: _Layer,
    outer: _Layer,
    taught: Tensor,
    lessons: Lessons,
    order: Tensor,
    pace: Pace,
    bias_unit: int,
) -> None:
    population, words, steps, outputs = lessons.targets.shape
    _, senders, width = hidden.weights.shape
    rows = (order + words * torch.arange(population, device=order.device)[:, None]).T.contiguous()
    tables = [part.flatten(0, 1) for part in lessons]
    word = Lessons(*(table.new_empty(population, *table.shape[1:]) for table in tables))

    # Row t holds what the hidden units see at step t: their last state, and the phone.
    seen = word.targets.new_zeros(population, steps + 1, senders)
    seen[:, 0, bias_unit] = 1
    phones, heard = seen[:, :-1, width:], word.targets[..., : senders - width]
    biases, after_boundary = hidden.weights[:, bias_unit], seen[:, 1, :width]
    backward = outer.weights.mT
    size = 1 if pace.by_phone else steps
    spans = [_Span(seen, word, width, start, start + size) for start in range(0, steps, size)]
    state, blame = seen.new_empty(population, 1, width), seen.new_empty(population, size, width)
    activity, error, delta = seen.new_empty(3, population, size, outputs)
    withheld = None if taught.all() else taught[:, None]

    for row in rows:
        for table, part in zip(tables, word, strict=True):
            torch.index_select(table, 0, row, out=part)
        phones.copy_(heard)
        torch.sigmoid(biases, out=after_boundary)  # the boundary and the reset state are all 0
        for span in spans:
            for before, after in span.ticks:
                after.copy_(torch.bmm(before, hidden.weights, out=state).sigmoid_())
            torch.bmm(span.states, outer.weights, out=activity).sigmoid_()
            torch.sub(span.targets, activity, out=error).mul_(span.present)
            if withheld is not None:
                error.mul_(withheld)
            _through_sigmoid(error, activity, grad_input=delta).add_(error, alpha=pace.flat_spot)
            _through_sigmoid(torch.bmm(delta, backward, out=blame), span.states, grad_input=blame)
            outer.update(span.outer_senders, delta)
            hidden.update(span.hidden_senders, blame)
