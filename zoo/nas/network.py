"""The network that a genome describes. A search's stacks compute the same, many at a time."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from zoo.nas.genome import BIAS, INPUT, OUTPUT, Genome, Shape

SPARSE_ABOVE = 32  # with more input units for each active one, looking weights up beats a product
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "linear": torch.positive,
    "square": torch.square,
}

Weights = dict[str, Tensor]  # by "source>target", each [source units, target units]


def first_weights(genome: Genome, shape: Shape, rng: np.random.Generator) -> Weights:
    sizes, weights = genome.sizes(shape.inputs, shape.outputs), {}
    for (source, target), count in sorted(genome.connections.items()):
        bound = 0.1 if source == BIAS else sizes[source] ** -0.5
        draws = rng.uniform(-bound, bound, (count, sizes[source], sizes[target]))
        weights[f"{source}>{target}"] = torch.as_tensor(draws.sum(0), dtype=torch.float32)
    return weights


class GenomeNetwork(nn.Module):
    """Each layer adds up its bias and what its links bring. Repeated links share one matrix."""

    def __init__(self, genome: Genome, shape: Shape, seed: int = 0) -> None:
        super().__init__()
        self.genome, self.shape = genome, shape
        self.layers = sorted(genome.layers, key=lambda layer: genome.depths[layer.id])
        sizes = genome.sizes(shape.inputs, shape.outputs)
        self.weights = nn.ParameterDict(
            {f"{a}>{b}": torch.empty(sizes[a], sizes[b]) for a, b in sorted(genome.connections)}
        )
        self.rng = np.random.default_rng(seed)  # draws the first weights, and then the dropout
        self.weights.load_state_dict(first_weights(genome, shape, self.rng))

    def forward(self, units: Tensor, values: Tensor) -> Tensor:
        """Returns [rows, outputs], for the active input units and their values, [rows, slots].

        In a sequence each slot is a step, and a negative value marks the steps before it begins.
        """
        rows = units.shape[0]
        if self.shape.is_sequence:  # from here on, each step of each row counts as a row
            has_begun = (values.T >= 0).to(values)[..., None].contiguous()  # [steps, rows, 1]
            units, values = units.T.reshape(-1, 1), values.T.reshape(-1, 1).clamp(min=0)
        activity: dict[int, Tensor] = {}
        for layer in self.layers:
            net = self.net_input(layer.id, units, values, activity)  # [steps * rows, units]
            activate = ACTIVATIONS[layer.activation]
            if layer.recurrent:
                context, states = self.weights[f"{layer.id}>{layer.id}"], list[Tensor]()
                for step, begun in zip(net.view(-1, rows, layer.units), has_begun, strict=True):
                    total = torch.addmm(step, states[-1], context) if states else step
                    states.append(begun * activate(total))
                hidden = torch.cat(states)
            else:
                hidden = activate(net)
            activity[layer.id] = self.dropout(hidden, layer.dropout)
        return self.net_input(OUTPUT, units, values, activity)[-rows:]  # the last step

    def net_input(
        self, layer: int, units: Tensor, values: Tensor, activity: dict[int, Tensor]
    ) -> Tensor:
        total = self.weights[f"{BIAS}>{layer}"]
        for source in self.genome.sources(layer):
            weight = self.weights[f"{source}>{layer}"]
            if source != INPUT:
                total = torch.addmm(total, activity[source], weight)
            elif self.shape.inputs > SPARSE_ABOVE * units.shape[1]:
                total = total + embedding_bag(units, weight, mode="sum", per_sample_weights=values)
            else:
                blank = values.new_zeros(values.shape[0], self.shape.inputs)
                total = torch.addmm(total, blank.scatter(1, units.long(), values), weight)
        return total

    def dropout(self, hidden: Tensor, share: float) -> Tensor:
        """Works as torch's dropout does, but leaves the global random generator alone."""
        if not (self.training and share):
            return hidden
        is_kept = torch.as_tensor(self.rng.random(hidden.shape, np.float32) >= share)
        return hidden * is_kept.to(hidden) / (1 - share)
