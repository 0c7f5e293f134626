"""A stack's forward and backward pass, laid out once as operations on fixed buffers.

For nets this small, autograd's bookkeeping would cost several times the arithmetic. Activity is
[units, steps * rows], where a table has one step.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from zoo.nas.encoding import Examples
from zoo.nas.stack import BIAS, Shape, Stack

Operation = Callable[[], Any]
_SPARSE_ABOVE = 32  # input units for each active one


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


def _slope(name: str, net: Tensor, out: Tensor, error: Tensor) -> list[Operation]:
    """Multiplies `error` by the activation's derivative."""
    aten, here = torch.ops.aten, {"grad_input": error}
    operations: dict[str, list[Operation]] = {
        "relu": [partial(aten.threshold_backward.grad_input, error, out, 0, **here)],
        "sigmoid": [partial(aten.sigmoid_backward.grad_input, error, out, **here)],
        "tanh": [partial(aten.tanh_backward.grad_input, error, out, **here)],
        "square": [partial(error.mul_, net), partial(error.add_, error)],
        "linear": [],
    }
    return operations[name]


def presented(examples: Examples, shape: Shape) -> tuple[Tensor, ...]:
    """The input of a pass: whether each step has begun, then all units or only the active ones."""
    units, values = examples.units.long(), examples.values
    begun = values.new_ones(())
    if shape.is_sequence:
        units, values = units.T.reshape(-1, 1), values.T.reshape(-1, 1)
        begun, values = (values[:, 0] >= 0).to(values), values.clamp(min=0)
    if shape.inputs > _SPARSE_ABOVE * units.shape[1]:
        return begun, units, values
    return begun, values.new_zeros(shape.inputs, len(values)).scatter_(0, units.T, values.T)


class Pass:
    """For batches of one `size`, in rows and steps. With `noise`, a seed, it can learn."""

    def __init__(self, stack: Stack, size: tuple[int, int], noise: int | None = None) -> None:
        self.stack, self.rows, theta = stack, size[0], stack.theta.data
        self.steps = size[1] if stack.shape.is_sequence else 1
        self.inputs: list[Tensor] = []
        self.weights, self.gradient = torch.empty_like(theta), torch.zeros_like(theta)
        self.blocks, self.block_gradients = stack.blocks(self.weights), stack.blocks(self.gradient)
        columns, levels = self.steps * self.rows, range(1, stack.last + 1)
        self.begun = theta.new_ones(columns)
        self.nets, self.outs, self.errors = (
            {level: theta.new_zeros(stack.widths[level], columns) for level in levels}
            for _ in range(3)
        )
        self.masks = {} if noise is None else dict(self._dropout_masks(noise))
        self.sent = self.outs | {level: torch.empty_like(own) for level, own in self.masks.items()}
        self._forward = [own for level in levels for own in self._rising(level)]
        self._backward = (
            [] if noise is None else [o for n in levels[::-1] for o in self._falling(n)]
        )
        # [members, outputs, rows]. With two classes, the one output is the second's log odds.
        self.outputs, self.output_errors = (
            own[stack.last][:, -self.rows :].unflatten(0, (-1, stack.shape.outputs))
            for own in (self.nets, self.errors)
        )

    def forward(self, inputs: tuple[Tensor, ...]) -> Tensor:
        self.inputs[:] = inputs
        torch.mul(self.stack.theta.data, self.stack.scale, out=self.weights)
        if self.stack.shape.is_sequence:
            self.begun.copy_(inputs[0])
        for operation in self._forward:
            operation()
        return self.outputs

    def backward(self) -> Tensor:
        """From `output_errors`, the gradient for the weights."""
        for operation in self._backward:
            operation()
        return self.gradient

    def _dropout_masks(self, noise: int) -> Iterator[tuple[int, Tensor]]:
        """One mask serves a whole pass, since the rows that meet it are shuffled. A layer's draws
        do not depend on its company."""
        for level, layers in self.stack.layers.items():
            if any(layer.dropout for layer, _ in layers):
                kept = [
                    (
                        np.random.default_rng([noise, own.id]).random((own.units, len(self.begun)))
                        >= own.dropout
                    )
                    / (1 - own.dropout)
                    for own, _ in layers
                ]
                yield level, torch.as_tensor(np.concatenate(kept)).to(self.weights)

    def _spans(self, level: int) -> list[slice]:
        """A recurrent level goes step by step, and any other takes all steps at once."""
        if (level, level) not in self.blocks:
            return [slice(None)]
        return [slice(step * self.rows, (step + 1) * self.rows) for step in range(self.steps)]

    def _runs(self, level: int) -> Iterator[tuple[str, slice]]:
        for name, layers in groupby(self.stack.layers[level], lambda own: own[0].activation):
            units = [own for _, own in layers]
            yield name, slice(units[0].start, units[-1].stop)

    def _rising(self, level: int) -> Iterator[Operation]:
        net, out, bias = self.nets[level], self.outs[level], self.blocks[BIAS, level].T
        if (0, level) in self.blocks:
            yield partial(
                _from_input, self.inputs, self.blocks[0, level], self.blocks[0, level].T, bias, net
            )
        else:
            yield partial(net.copy_, bias)
        for source in (own for own in range(1, level) if (own, level) in self.blocks):
            yield partial(net.addmm_, self.blocks[source, level].T, self.sent[source])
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

    def _falling(self, level: int) -> Iterator[Operation]:
        net, out, error = self.nets[level], self.outs[level], self.errors[level]
        targets = [b for a, b in self.blocks if a == level < b]
        for number, target in enumerate(targets):
            yield partial(
                error.addmm_, self.blocks[level, target], self.errors[target], beta=number > 0
            )
        if level in self.masks:
            yield partial(error.mul_, self.masks[level])
        spans = self._spans(level)[::-1] if targets else []
        for after, now in zip([None, *spans], spans, strict=False):
            if after is not None:
                yield partial(error[:, now].addmm_, self.blocks[level, level], error[:, after])
            if (level, level) in self.blocks:
                yield partial(error[:, now].mul_, self.begun[now])
            for name, units in self._runs(level):
                yield from _slope(name, net[units, now], out[units, now], error[units, now])
        for (source, target), gradient in self.block_gradients.items():
            if target != level:
                continue
            if source == BIAS:
                yield partial(torch.sum, error, 1, out=gradient[0])
            elif source == 0:
                yield partial(_to_input, self.inputs, gradient, error.T)
            elif source == level:
                yield partial(torch.mm, out[:, : -self.rows], error[:, self.rows :].T, out=gradient)
            else:
                yield partial(torch.mm, self.sent[source], error.T, out=gradient)


# As methods, these would tie a pass into a cycle, and its arrays would wait for the collector.
def _from_input(
    inputs: list[Tensor], table: Tensor, turned: Tensor, bias: Tensor, net: Tensor
) -> None:
    if len(inputs) == 2:
        torch.addmm(bias, turned, inputs[1], out=net)
    else:
        heard = embedding_bag(inputs[1], table, mode="sum", per_sample_weights=inputs[2])
        torch.add(heard.T, bias, out=net)


def _to_input(inputs: list[Tensor], gradient: Tensor, error: Tensor) -> None:
    if len(inputs) == 2:
        torch.mm(inputs[1], error, out=gradient)
    else:
        shares = error.contiguous()[:, None] * inputs[2][..., None]
        gradient.zero_().index_add_(0, inputs[1].ravel(), shares.flatten(0, 1))


class _Learning(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, theta: Tensor, own: Pass, inputs: tuple[Tensor, ...]) -> Tensor:
        context.own = own
        return own.forward(inputs).clone()

    @staticmethod
    def backward(context: Any, errors: Tensor) -> tuple[Tensor, None, None]:
        context.own.output_errors.copy_(errors)
        return context.own.backward() * context.own.stack.scale, None, None


def training_outputs(stack: Stack, examples: Examples, noise: int) -> Tensor:
    """For autograd, and so for a Trainer."""
    examples = examples.trimmed() if stack.shape.is_sequence else examples
    with torch.autocast(stack.theta.device.type, enabled=False):
        return _Learning.apply(
            stack.theta, Pass(stack, examples.shape, noise), presented(examples, stack.shape)
        )


def outputs_of(stack: Stack, examples: Examples) -> Tensor:
    """[members, outputs, rows], for any number of rows."""
    width = sum(stack.widths[level] for level in range(1, stack.last + 1))
    spans = examples.spans() if stack.shape.is_sequence else torch.ones_like(examples.labels)
    outputs = examples.values.new_empty(len(stack.genomes), stack.shape.outputs, len(examples))
    for span in spans.unique().tolist():
        for rows in (spans == span).nonzero()[:, 0].split(max(64, 2**20 // (span * width))):
            own = examples[rows].trimmed() if stack.shape.is_sequence else examples[rows]
            outputs[..., rows] = Pass(stack, own.shape).forward(presented(own, stack.shape))
    return outputs
