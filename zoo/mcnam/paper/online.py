"""The fast path for a stack of stock Elman networks: the rule of network.py, written by hand.

Gradients stop at the copied context, so the backward pass is two matrix products. Written out,
it runs without autograd's overhead, which would be most of the cost. It serves a network only
while `is_stock` and `agrees_with_autograd` both hold.
"""

import torch
from torch import Tensor, nn

from zoo.mcnam.cells import Elman
from zoo.mcnam.core import Core, Readout
from zoo.mcnam.paper.network import Batch, ElmanNetwork, LearningRule

BLOCK = 70  # networks updated together: about as many as fit in a core's cache
LANES = 16  # the hidden layer is padded to whole vector registers
SATURATING = 200.0  # a net input whose sigmoid is exactly 1, with a slope of exactly 0

_STOCK_METHODS: dict[type, dict[str, object]] = {
    cls: {name: vars(cls)[name] for name in ("forward", "step", "error") if name in vars(cls)}
    for cls in (ElmanNetwork, Core, Elman, Readout)
}
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input


def is_stock(network: ElmanNetwork) -> bool:
    """Tells whether no part of the network is subclassed, patched, hooked or frozen."""
    parts = [network, network.core, *network.core.layers, network.output]
    return (
        [type(part) for part in parts] == list(_STOCK_METHODS)
        and all(
            getattr(getattr(part, name), "__func__", None) is method
            for part in parts
            for name, method in _STOCK_METHODS[type(part)].items()
        )
        and not any(map(_is_hooked, parts))
        and all(weight.requires_grad for weight in network.weights())
    )


def _is_hooked(module: nn.Module) -> bool:
    """torch lists no hooks, but the handle of a new one leads to its fellows."""
    for register in module.register_forward_hook, module.register_forward_pre_hook:
        with register(lambda *_: None) as handle:
            if len(handle.hooks_dict_ref() or ()) > 1:
                return True
    return False


def agrees_with_autograd(network: ElmanNetwork, batch: Batch, flat_spot: float) -> bool:
    """Tries one word both ways, and undoes it. This notices an edit to the network's source."""
    weights, rule = network.weights(), LearningRule(flat_spot, by_phone=False)
    order = batch.lengths.argmax(1, keepdim=True)
    gates = network.output.gates(network.core.wiring).detach()
    taught = torch.ones_like(gates[..., 0])
    (loss, _), *_ = network.losses(batch.select(order), taught, rule)
    slopes = torch.autograd.grad(loss, weights, materialize_grads=True)
    start = [weight.detach().clone() for weight in weights]
    learn_online(network, gates, taught, batch, order, rule, lr=1.0)
    agrees = True
    for weight, before, slope in zip(weights, start, slopes, strict=True):
        agrees &= torch.allclose(before - weight.detach(), slope, rtol=1e-3, atol=1e-4)
        weight.data.copy_(before)
    return agrees


@torch.inference_mode()
def learn_online(
    network: ElmanNetwork,
    gates: Tensor,
    taught: Tensor,
    batch: Batch,
    order: Tensor,
    rule: LearningRule,
    lr: float,
) -> Tensor:
    """Teaches each network the words `order` [P, words] one by one, and returns their summed error.

    `gates` is [P, outputs, units]. `taught` [P, outputs] is 0 where a target is withheld.
    """
    cell, output, error = network.core.layers[0], network.output, gates.new_zeros(())
    assert isinstance(cell, Elman)
    _, units, features = cell.input.shape
    width = LANES * (units // LANES + 1)
    for start in range(0, len(order), BLOCK):
        block = slice(start, start + BLOCK)
        size, connected, block_gates = len(order[block]), cell.connected[block], gates[block]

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
            (output.weight[block], outer[:, :units].mT, block_gates),
            (output.bias[block], outer[:, units], None),
        ]
        for weight, place, gate in places:
            place.copy_(weight if gate is None else weight * gate)
        hidden_rates, outer_rates = torch.ones_like(hidden), torch.ones_like(outer)
        hidden_rates[:, :units, :units] = connected.mT
        outer_rates[:, :units] = block_gates.square().mT

        matrices = _Matrix(hidden, hidden_rates, lr), _Matrix(outer, outer_rates, lr)
        words = batch.targets[block], batch.present[block]
        error += _learn_block(*matrices, taught[block], *words, order[block], rule, units)
        for weight, place, gate in places:
            weight.copy_(place if gate is None else torch.where(gate > 1e-6, place / gate, weight))
    return error


class _Matrix:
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

    def __init__(self, seen: Tensor, word: list[Tensor], width: int, start: int, stop: int) -> None:
        steps = range(max(start, 1), stop)
        self.ticks = [(seen[:, t : t + 1], seen[:, t + 1 : t + 2, :width]) for t in steps]
        self.states = seen[:, start + 1 : stop + 1, :width]
        self.hidden_senders, self.outer_senders = seen[:, start:stop].mT, self.states.mT
        self.targets, self.present = (part[:, start:stop] for part in word)


def _learn_block(
    hidden: _Matrix,
    outer: _Matrix,
    taught: Tensor,
    targets: Tensor,
    present: Tensor,
    order: Tensor,
    rule: LearningRule,
    bias_unit: int,
) -> Tensor:
    population, words, steps, outputs = targets.shape
    _, senders, width = hidden.weights.shape
    rows = (order + words * torch.arange(population, device=order.device)[:, None]).T.contiguous()
    tables = targets.flatten(0, 1), present.flatten(0, 1)
    word = [table.new_empty(population, *table.shape[1:]) for table in tables]

    # Row t holds what the hidden units see at step t: their last state, and the phone.
    seen = targets.new_zeros(population, steps + 1, senders)
    seen[:, 0, bias_unit] = 1
    inputs, phones = seen[:, :-1, width:], word[0][..., : senders - width]
    biases, after_boundary = hidden.weights[:, bias_unit], seen[:, 1, :width]
    backward = outer.weights.mT
    size = 1 if rule.by_phone else steps
    spans = [_Span(seen, word, width, start, start + size) for start in range(0, steps, size)]
    state = seen.new_empty(population, 1, width)
    hidden_delta = seen.new_empty(population, size, width)
    activity, error, delta, squared_error = seen.new_zeros(4, population, size, outputs)
    withheld = None if taught.all() else taught[:, None]

    for row in rows:
        for table, part in zip(tables, word, strict=True):
            torch.index_select(table, 0, row, out=part)
        inputs.copy_(phones)
        torch.sigmoid(biases, out=after_boundary)  # the boundary and the reset state are all 0
        for span in spans:
            for before, after in span.ticks:
                after.copy_(torch.bmm(before, hidden.weights, out=state).sigmoid_())
            torch.bmm(span.states, outer.weights, out=activity).sigmoid_()
            torch.sub(span.targets, activity, out=error).mul_(span.present)
            if withheld is not None:
                error.mul_(withheld)
            _through_sigmoid(error, activity, grad_input=delta).add_(error, alpha=rule.flat_spot)
            torch.bmm(delta, backward, out=hidden_delta)
            _through_sigmoid(hidden_delta, span.states, grad_input=hidden_delta)
            outer.update(span.outer_senders, delta)
            hidden.update(span.hidden_senders, hidden_delta)
            squared_error.addcmul_(error, error)
    return squared_error.sum() / 2
