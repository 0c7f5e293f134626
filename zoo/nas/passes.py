"""A stack's forward and backward pass, laid out once as operations on fixed buffers.

They give the outputs and gradients of `GenomeNetwork`. For nets this small, autograd's bookkeeping
would cost several times the arithmetic. Activity is [units, steps * rows], where a table has one
step.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from zoo.nas.examples import Examples
from zoo.nas.genome import BIAS, Shape
from zoo.nas.network import SPARSE_ABOVE
from zoo.nas.stack import CandidateStack

Operation = Callable[[], Any]


def _activation(name: str, net: Tensor, out: Tensor) -> list[Operation]:
    if name == "tanh":  # several times faster than torch's own
        steps = partial(torch.add, net, net, out=out), out.sigmoid_, partial(out.add_, out)
        return [*steps, partial(out.sub_, out.new_ones(()))]
    return [
        {
            "relu": partial(torch.clamp_min, net, 0, out=out),
            "sigmoid": partial(torch.sigmoid, net, out=out),
            "square": partial(torch.mul, net, net, out=out),
            "linear": partial(out.copy_, net),
        }[name]
    ]


def _slope(name: str, net: Tensor, out: Tensor, delta: Tensor) -> list[Operation]:
    """Multiplies `delta` by the activation's derivative."""
    aten, here = torch.ops.aten, {"grad_input": delta}
    operations: dict[str, list[Operation]] = {
        "relu": [partial(aten.threshold_backward.grad_input, delta, out, 0, **here)],
        "sigmoid": [partial(aten.sigmoid_backward.grad_input, delta, out, **here)],
        "tanh": [partial(aten.tanh_backward.grad_input, delta, out, **here)],
        "square": [partial(delta.mul_, net), partial(delta.add_, delta)],
        "linear": [],
    }
    return operations[name]


def pass_inputs(examples: Examples, shape: Shape) -> tuple[Tensor, ...]:
    """Returns whether each step has begun, and then all input units or only the active ones."""
    units, values = examples.units.long(), examples.values
    begun = values.new_ones(())
    if shape.is_sequence:
        units, values = units.T.reshape(-1, 1), values.T.reshape(-1, 1)
        begun, values = (values[:, 0] >= 0).to(values), values.clamp(min=0)
    if shape.inputs > SPARSE_ABOVE * units.shape[1]:
        return begun, units, values
    return begun, values.new_zeros(shape.inputs, len(values)).scatter_(0, units.T, values.T)


class Pass:
    """A pass serves batches of one `size`, in rows and steps. To learn, it needs a dropout seed."""

    def __init__(
        self, stack: CandidateStack, size: tuple[int, int], seed: int | None = None
    ) -> None:
        self.stack, self.rows, theta = stack, size[0], stack.theta
        self.steps = size[1] if stack.shape.is_sequence else 1
        self.inputs: list[Tensor] = []
        self.weights, self.gradient = torch.empty_like(theta), torch.zeros_like(theta)
        self.blocks, self.block_gradients = stack.blocks(self.weights), stack.blocks(self.gradient)
        columns, levels = self.steps * self.rows, range(1, stack.last + 1)
        self.begun = theta.new_ones(columns)
        self.nets, self.outs, self.deltas = (
            {level: theta.new_zeros(stack.widths[level], columns) for level in levels}
            for _ in range(3)
        )
        self.masks = {} if seed is None else dict(self._dropout_masks(seed))
        self.sent = self.outs | {
            level: torch.empty_like(mask) for level, mask in self.masks.items()
        }
        self._forward: list[Operation] = [partial(torch.mul, theta, stack.scale, out=self.weights)]
        self._forward += chain.from_iterable(map(self._forward_operations, levels))
        self._backward = (
            [] if seed is None else [o for n in levels[::-1] for o in self._backward_operations(n)]
        )
        # [members, outputs, rows]. With two classes, the one output is the second's log odds.
        self.outputs, self.output_deltas = (
            arrays[stack.last][:, -self.rows :].unflatten(0, (-1, stack.shape.outputs))
            for arrays in (self.nets, self.deltas)
        )

    def forward(self, inputs: tuple[Tensor, ...]) -> Tensor:
        self.inputs[:] = inputs
        if self.stack.shape.is_sequence:
            self.begun.copy_(inputs[0])
        for operation in self._forward:
            operation()
        return self.outputs

    def backward(self) -> Tensor:
        """Returns the gradient for the weights, given `output_deltas`."""
        for operation in self._backward:
            operation()
        return self.gradient

    def _dropout_masks(self, seed: int) -> Iterator[tuple[int, Tensor]]:
        """One mask serves a whole pass, since the rows that meet it are shuffled. A layer's draws
        do not depend on the stack's other members."""
        for level, layers in self.stack.layers.items():
            if any(layer.dropout for layer, _ in layers):
                kept = [
                    (
                        np.random.default_rng([seed, layer.id]).random(
                            (layer.units, len(self.begun))
                        )
                        >= layer.dropout
                    )
                    / (1 - layer.dropout)
                    for layer, _ in layers
                ]
                yield level, torch.as_tensor(np.concatenate(kept)).to(self.weights)

    def _spans(self, level: int) -> list[slice]:
        """A recurrent level goes step by step, and any other takes all steps at once."""
        if (level, level) not in self.blocks:
            return [slice(None)]
        return [slice(step * self.rows, (step + 1) * self.rows) for step in range(self.steps)]

    def _runs(self, level: int) -> Iterator[tuple[str, slice]]:
        for name, layers in groupby(self.stack.layers[level], lambda pair: pair[0].activation):
            units = [span for _, span in layers]
            yield name, slice(units[0].start, units[-1].stop)

    def _forward_operations(self, level: int) -> Iterator[Operation]:
        net, out, bias = self.nets[level], self.outs[level], self.blocks[BIAS, level].T
        total = net if (0, level) in self.blocks else bias  # what has been added up so far
        if (0, level) in self.blocks:
            yield partial(
                _from_input, self.inputs, self.blocks[0, level], self.blocks[0, level].T, bias, net
            )
        for source in (source for source in range(1, level) if (source, level) in self.blocks):
            weights, sent = self.blocks[source, level].T, self.sent[source]
            yield partial(torch.addmm, total, weights, sent, out=net)
            total = net
        spans = self._spans(level) if level < self.stack.last else []
        for before, now in zip([None, *spans], spans, strict=False):
            if before is not None:
                yield partial(net[:, now].addmm_, self.blocks[level, level].T, out[:, before])
            for name, units in self._runs(level):
                yield from _activation(name, net[units, now], out[units, now])
            if (level, level) in self.blocks:
                yield partial(out[:, now].mul_, self.begun[now])
        if level in self.masks:
            yield partial(torch.mul, out, self.masks[level], out=self.sent[level])

    def _backward_operations(self, level: int) -> Iterator[Operation]:
        net, out, delta = self.nets[level], self.outs[level], self.deltas[level]
        targets = [b for a, b in self.blocks if a == level < b]
        for number, target in enumerate(targets):
            yield partial(
                delta.addmm_, self.blocks[level, target], self.deltas[target], beta=number > 0
            )
        if level in self.masks:
            yield partial(delta.mul_, self.masks[level])
        spans = self._spans(level)[::-1] if targets else []
        for after, now in zip([None, *spans], spans, strict=False):
            if after is not None:
                yield partial(delta[:, now].addmm_, self.blocks[level, level], delta[:, after])
            if (level, level) in self.blocks:
                yield partial(delta[:, now].mul_, self.begun[now])
            for name, units in self._runs(level):
                yield from _slope(name, net[units, now], out[units, now], delta[units, now])
        for (source, target), gradient in self.block_gradients.items():
            if target != level:
                continue
            if source == BIAS:
                yield partial(torch.sum, delta, 1, out=gradient[0])
            elif source == 0:
                yield partial(_to_input, self.inputs, gradient, delta.T)
            elif source == level:
                yield partial(torch.mm, out[:, : -self.rows], delta[:, self.rows :].T, out=gradient)
            else:
                yield partial(torch.mm, self.sent[source], delta.T, out=gradient)


# As methods, these would tie a pass into a cycle, and its arrays would wait for the collector.
def _from_input(
    inputs: list[Tensor], table: Tensor, transposed: Tensor, bias: Tensor, net: Tensor
) -> None:
    if len(inputs) == 2:
        torch.addmm(bias, transposed, inputs[1], out=net)
    else:
        looked_up = embedding_bag(inputs[1], table, mode="sum", per_sample_weights=inputs[2])
        torch.add(looked_up.T, bias, out=net)


def _to_input(inputs: list[Tensor], gradient: Tensor, delta: Tensor) -> None:
    if len(inputs) == 2:
        torch.mm(inputs[1], delta, out=gradient)
    else:
        shares = delta.contiguous()[:, None] * inputs[2][..., None]
        gradient.zero_().index_add_(0, inputs[1].ravel(), shares.flatten(0, 1))


def outputs_of(stack: CandidateStack, examples: Examples) -> Tensor:
    """Returns [members, outputs, rows], for any number of rows."""
    width = sum(stack.widths[level] for level in range(1, stack.last + 1))
    outputs = examples.values.new_empty(len(stack.genomes), stack.shape.outputs, len(examples))
    for rows, piece in examples.pieces(stack.shape.is_sequence, width):
        outputs[..., rows] = Pass(stack, piece.shape).forward(pass_inputs(piece, stack.shape))
    return outputs
