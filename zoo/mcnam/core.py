"""The network that every MCNAM is built on: hidden modules, wired to output tasks.

Every tensor has a leading population dimension P. A single network is a stack of one.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from zoo.io.errors import ZooError
from zoo.mcnam.cells import STOCK_CELLS, Cell, Elman, Recurrent, find_cell, stacked_linear
from zoo.mcnam.wiring import ModuleSpec, Wiring, module_names
from zoo.runtime.hidden_units import HiddenUnits
from zoo.runtime.seeding import SeededWeights


def _reverse(steps: Tensor, lengths: Tensor) -> Tensor:
    """Reverses each word of [P, T, B, I] in time, and leaves its padding at the end."""
    population, longest, words, _ = steps.shape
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

    alive: Tensor | None  # [P, units], 0 where a lesion has silenced a unit of a user's cell

    def __init__(
        self,
        inputs: int,
        networks: Sequence[Sequence[ModuleSpec]],
        tasks: Sequence[str],
        adaptive: bool = False,
        seed: int = 0,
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
            with SeededWeights(seed):  # a user's cell may draw weights itself
                cells = [find_cell(m.cell)(len(networks), inputs, m.units) for m, _ in layers]
            self.backward = [back for _, back in layers]
            self.widths = [m.units for m, _ in layers]
        else:
            raise ZooError("Only Elman networks can differ in their modules within one stack.")
        self.layers = nn.ModuleList(cells)
        is_stock = all(cell in STOCK_CELLS for cell, _ in kinds)
        self.register_buffer("alive", None if is_stock else torch.ones(membership.shape[:2]))
        ends = accumulate(module.width for module in networks[0])
        modules = zip(module_names(networks[0]), networks[0], ends, strict=True)
        # The first network's modules, among the units of all layers side by side.
        self.spans = {name: slice(end - module.width, end) for name, module, end in modules}

    def forward(
        self,
        inputs: Tensor,
        lengths: Tensor,
        only: Sequence[int] | None = None,
        context: dict[int, Tensor] | None = None,
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Reads words [P, T, B, inputs] of `lengths` [P, B].

        Returns each layer's states [P, T, B, units] and its summary of the word [P, B, units].
        With `only`, the other layers do not run, and give empty tensors. With `context`, each
        layer starts from the state that the last call left there.
        """
        reversed_inputs = _reverse(inputs, lengths) if any(self.backward) else inputs
        all_states = [inputs.new_empty(0)] * len(self.layers)
        summaries = all_states.copy()
        for number in range(len(self.layers)) if only is None else only:
            layer, backward = self.layers[number], self.backward[number]
            assert isinstance(layer, Cell)
            start = {"state": context[number]} if context and number in context else {}
            states = layer(reversed_inputs if backward else inputs, **start)
            if context is not None:
                context[number] = states[:, -1].detach()
            if self.alive is not None:
                states = states * self.alive.split(self.widths, 1)[number][:, None, None]
            summaries[number] = layer.summary(states, lengths)
            all_states[number] = _reverse(states, lengths) if backward else states
        return all_states, summaries

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        """Returns each module's units, layer by layer."""
        return {
            name: [
                self.layer_units(number).only(slice(max(0, span.start - start), span.stop - start))
                for number, (start, stop) in enumerate(pairwise([0, *accumulate(self.widths)]))
                if span.start < stop and start < span.stop
            ]
            for name, span in self.spans.items()
        }

    def layer_units(self, number: int) -> HiddenUnits:
        """Returns a layer's units. Those of a user's cell are silenced from outside the cell."""
        layer, units = self.layers[number], self.widths[number]
        assert isinstance(layer, Cell)
        if self.alive is None or layer.kind in STOCK_CELLS:
            return layer.hidden_units()
        alive = self.alive.split(self.widths, 1)[number]
        incoming: list[Tensor] = []
        for weight in layer.parameters():
            # A cell for single networks may hold plain matrices, such as those of `nn.Linear`.
            matrices = weight.data[None] if weight.ndim == 2 else weight.data
            if matrices.ndim == 3 and len(matrices) == len(alive) and not matrices.shape[1] % units:
                incoming += matrices.split(units, 1)
        feedback = [(layer.recurrent.data.mT, 0.0)] if isinstance(layer, Recurrent) else []
        return HiddenUnits(incoming or [alive[..., None]], [(alive, 0.0), *feedback])


class Readout(nn.Module):
    """Output units, each of one task, which read the modules through that task's gates.

    `tasks` gives each unit's task. Units of a task that the wiring lacks read every module.
    """

    task_of_unit: Tensor
    source_units: Tensor

    def __init__(self, core: Core, tasks: Sequence[str]) -> None:
        super().__init__()
        wiring = core.wiring
        index = {task: number for number, task in enumerate(wiring.tasks)}
        task_of_unit = torch.tensor([index.get(task, -1) for task in tasks], dtype=torch.long)
        is_open = _with_open_gate(wiring.unit_gates().detach())[:, task_of_unit.unique()] > 0
        # A layer that no unit reads is left out, rather than multiplied by zero.
        is_read = [bool(part.any()) for part in is_open.split(core.widths, -1)]
        self.source_layers = [layer for layer, used in enumerate(is_read) if used]
        source_units = torch.tensor(is_read).repeat_interleave(torch.tensor(core.widths))
        self.gated = wiring.bias is not None or not is_open[..., source_units].all()
        self.register_buffer("task_of_unit", task_of_unit, persistent=False)
        self.register_buffer("source_units", source_units.nonzero()[:, 0], persistent=False)
        self.weight = nn.Parameter(torch.empty(len(is_open), len(tasks), len(self.source_units)))
        self.bias = nn.Parameter(torch.empty(len(is_open), len(tasks)))

    def gates(self, wiring: Wiring) -> Tensor:
        """Returns the gate on each weight, [P, outputs, units]."""
        return _with_open_gate(wiring.unit_gates())[..., self.source_units][:, self.task_of_unit]

    def matrix(self, wiring: Wiring) -> Tensor:
        """Returns the first network's gated weights from all hidden units, [outputs, units]."""
        weight = (self.weight * self.gates(wiring))[0]
        whole = weight.new_zeros(len(weight), wiring.membership.shape[1])
        return whole.index_copy(1, self.source_units, weight)

    def forward(
        self, layers: Sequence[Tensor], wiring: Wiring, units: Tensor | None = None
    ) -> Tensor:
        """Returns the net input [P, ..., outputs] of all output units, or of the given `units`."""
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        if self.gated:
            weight = weight * self.gates(wiring)
        if units is not None:
            weight, bias = weight.index_select(1, units), bias.index_select(1, units)
        sources = [layers[layer] for layer in self.source_layers]
        return stacked_linear(torch.cat(sources, -1) if sources[1:] else sources[0], weight, bias)


def _with_open_gate(unit_gates: Tensor) -> Tensor:
    return nn.functional.pad(unit_gates, (0, 0, 0, 1), value=1.0)


@torch.no_grad()
def initialise(network: nn.Module, seeds: Sequence[int], bound: float | None = None) -> None:
    """Draws each member's weights from its own seed, whatever else is in the stack.

    Weights lie within `bound`, or by default within 1/sqrt(fan-in). Gates start half open.
    """
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    for part in network.modules():
        names = ("input", "recurrent", "bias") if isinstance(part, Cell) else ()
        for name, weight in part.named_parameters(recurse=False):
            is_stacked = weight.ndim > 1 and len(weight) == len(seeds)
            if isinstance(part, Readout) or (name in names and is_stacked):
                limit = bound or weight.shape[-1] ** -0.5
                for member, generator in zip(weight, generators, strict=True):
                    member.uniform_(-limit, limit, generator=generator)
