"""The network that every MCNAM is built on: hidden modules, wired to output tasks.

Every tensor has a leading population dimension P. A single network is a stack of one.
"""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from zoo.io.errors import ZooError
from zoo.mcnam.cells import CELLS, Cell, Elman, stacked_linear
from zoo.mcnam.wiring import ModuleSpec, Wiring, module_names
from zoo.runtime.hidden_units import HiddenUnits


def _reverse(steps: Tensor, lengths: Tensor) -> Tensor:
    """Reverses each word of [P, T, B, I] in time, and leaves its padding at the end."""
    population, longest, words, _ = steps.shape
    if (lengths == longest).all():
        return steps.flip(1)
    time, word, member = (
        torch.arange(size, device=steps.device) for size in (longest, words, population)
    )
    source = (lengths[:, None] - 1 - time[:, None]) % longest  # [P, T, B]
    rows = (member[:, None, None] * longest + source) * words + word
    return steps.flatten(0, 2).index_select(0, rows.flatten()).view_as(steps)


class Core(nn.Module):
    """The hidden modules of a population, as a list of layers.

    A layer is one direction of one module. Plain Elman modules instead share a single layer, so
    that networks which divide their units differently still fit in one stack.
    """

    def __init__(
        self,
        inputs: int,
        networks: Sequence[Sequence[ModuleSpec]],
        tasks: Sequence[str],
        adaptive: bool = False,
    ) -> None:
        super().__init__()
        if not all(networks):
            raise ZooError("A network needs at least one module.")
        self.wiring = Wiring(networks, tasks, adaptive)
        shapes = {tuple((m.cell, m.units, m.backward) for m in modules) for modules in networks}
        kinds = {(cell, backward) for shape in shapes for cell, _, backward in shape}
        membership = self.wiring.membership
        cells: list[Cell]
        if kinds == {("elman", False)}:
            layer = Elman(len(networks), inputs, membership.shape[1])
            layer.connected.copy_(membership @ membership.mT)
            cells, self.backward, self.widths = [layer], [False], [layer.units]
        elif len(shapes) == 1:
            layers = [(m, back) for m in networks[0] for back in (False, True)[: 1 + m.backward]]
            cells = [CELLS[m.cell](len(networks), inputs, m.units) for m, _ in layers]
            self.backward = [back for _, back in layers]
            self.widths = [m.units for m, _ in layers]
        else:
            raise ZooError("Only Elman networks can differ in their modules within one stack.")
        self.layers = nn.ModuleList(cells)
        ends = accumulate(module.width for module in networks[0])
        own = zip(module_names(networks[0]), networks[0], ends, strict=True)
        # The first network's modules, among the units of all layers side by side.
        self.spans = {name: slice(end - module.width, end) for name, module, end in own}

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        starts = [0, *accumulate(self.widths)]
        return {
            name: [
                layer.hidden_units().only(slice(max(0, span.start - start), span.stop - start))
                for layer, start, stop in zip(self.layers, starts, starts[1:], strict=False)
                if isinstance(layer, Cell) and span.start < stop and start < span.stop
            ]
            for name, span in self.spans.items()
        }

    def forward(
        self, inputs: Tensor, lengths: Tensor, only: Sequence[int] | None = None
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Reads words [P, T, B, inputs] of `lengths` [P, B].

        Returns each layer's states [P, T, B, units] and its summary of the word [P, B, units].
        With `only`, the other layers do not run, and give empty tensors.
        """
        reversed_inputs = _reverse(inputs, lengths) if any(self.backward) else inputs
        states = [inputs.new_empty(0)] * len(self.layers)
        summaries = states.copy()
        for number in range(len(self.layers)) if only is None else only:
            layer, backward = self.layers[number], self.backward[number]
            assert isinstance(layer, Cell)
            own = layer(reversed_inputs if backward else inputs)
            summaries[number] = layer.summary(own, lengths)
            states[number] = _reverse(own, lengths) if backward else own
        return states, summaries


class Readout(nn.Module):
    """Output units, each of one task, which hear the modules through that task's gates.

    `tasks` gives each unit's task. Units of a task that the wiring lacks hear every module.
    """

    task_of_unit: Tensor
    heard_units: Tensor

    def __init__(self, core: Core, tasks: Sequence[str]) -> None:
        super().__init__()
        wiring = core.wiring
        index = {task: number for number, task in enumerate(wiring.tasks)}
        task_of_unit = torch.tensor([index.get(task, -1) for task in tasks], dtype=torch.long)
        is_open = _with_open_gate(wiring.unit_gates().detach())[:, task_of_unit.unique()] > 0
        # A layer that no unit hears is left out, rather than multiplied by zero.
        heard = [bool(part.any()) for part in is_open.split(core.widths, -1)]
        self.heard_layers = [layer for layer, used in enumerate(heard) if used]
        heard_units = torch.tensor(heard).repeat_interleave(torch.tensor(core.widths))
        self.gated = wiring.bias is not None or not is_open[..., heard_units].all()
        self.register_buffer("task_of_unit", task_of_unit, persistent=False)
        self.register_buffer("heard_units", heard_units.nonzero()[:, 0], persistent=False)
        self.weight = nn.Parameter(torch.empty(len(is_open), len(tasks), len(self.heard_units)))
        self.bias = nn.Parameter(torch.empty(len(is_open), len(tasks)))

    def gates(self, wiring: Wiring) -> Tensor:
        """The gate on each weight."""
        return _with_open_gate(wiring.unit_gates())[..., self.heard_units][:, self.task_of_unit]

    def matrix(self, wiring: Wiring) -> Tensor:
        """The first network's gated weights from all hidden units, [outputs, units]."""
        weight = (self.weight * self.gates(wiring))[0]
        whole = weight.new_zeros(len(weight), wiring.membership.shape[1])
        return whole.index_copy(1, self.heard_units, weight)

    def forward(
        self, layers: Sequence[Tensor], wiring: Wiring, units: Tensor | None = None
    ) -> Tensor:
        """The net input [P, ..., outputs] of all output units, or of the given `units`."""
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        if self.gated:
            weight = weight * self.gates(wiring)
        if units is not None:
            weight, bias = weight.index_select(1, units), bias.index_select(1, units)
        heard = [layers[layer] for layer in self.heard_layers]
        return stacked_linear(heard[0] if len(heard) == 1 else torch.cat(heard, -1), weight, bias)


def _with_open_gate(unit_gates: Tensor) -> Tensor:
    return nn.functional.pad(unit_gates, (0, 0, 0, 1), value=1.0)


@torch.no_grad()
def initialise(network: nn.Module, seeds: Sequence[int], bound: float | None = None) -> None:
    """Draws each member's weights from its own seed, whatever else is in the stack.

    Weights lie within `bound`, or by default within 1/sqrt(fan-in). Gates start half open.
    """
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    for part in network.modules():
        if isinstance(part, Cell | Readout):
            for weight in part.parameters():
                limit = bound or weight.shape[-1] ** -0.5
                for member, generator in zip(weight, generators, strict=True):
                    member.uniform_(-limit, limit, generator=generator)
