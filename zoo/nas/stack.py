"""Networks of any genomes, as one network with masked weights. They are the search's fast path.

All members' layers at one depth form a level, and their outputs form the last. Within a level the
units are sorted by activation. Each pair of levels that a member links has one block of weights.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.nas.genome import BIAS, INPUT, OUTPUT, Genome, LayerGenes, Shape
from zoo.nas.network import Weights


class CandidateStack(nn.Module):
    """A weight is `theta` times `scale`, which is 0 where a member has no link.

    Adam takes steps of the same size whatever the scale. So the scale also gives each member its
    own learning rate, for an optimiser with a rate of 1. And n repeated links, whose gradients are
    all equal, are exactly one link with n times the rate.
    """

    theta: Tensor
    scale: Tensor
    decay: Tensor

    def __init__(self, genomes: Sequence[Genome], shape: Shape) -> None:
        super().__init__()
        self.genomes, self.shape = genomes, shape
        self.last = max(genome.depths[OUTPUT] for genome in genomes)
        self.widths = {BIAS: 1, 0: shape.inputs} | dict.fromkeys(range(1, self.last + 1), 0)
        self.layers: dict[int, list[tuple[LayerGenes, slice]]] = {
            level: [] for level in self.widths
        }
        sources = {BIAS: (BIAS, slice(0, 1)), INPUT: (0, slice(0, shape.inputs))}
        self._places = [dict(sources) for _ in genomes]
        output = LayerGenes(OUTPUT, shape.outputs, "linear")
        everyone = [
            (n, layer) for n, genome in enumerate(genomes) for layer in (*genome.layers, output)
        ]
        for member, layer in sorted(everyone, key=lambda pair: pair[1].activation):
            level = self.last if layer is output else genomes[member].depths[layer.id]
            units = slice(self.widths[level], self.widths[level] + layer.units)
            self._places[member][layer.id], self.widths[level] = (level, units), units.stop
            self.layers[level].append((layer, units))
        pairs = {
            (places[source][0], places[target][0])
            for genome, places in zip(genomes, self._places, strict=True)
            for source, target in genome.connections
        }
        sizes = {(a, b): self.widths[a] * self.widths[b] for a, b in sorted(pairs)}
        ends = zip(sizes.items(), accumulate(sizes.values()), strict=True)
        self._parts = {pair: slice(end - size, end) for (pair, size), end in ends}
        self.register_buffer("theta", torch.zeros(sum(sizes.values())))
        scale, decay = np.zeros((2, len(self.theta)), np.float32)
        for genome, (source, _), times, rates, decays in self._views(scale, decay):
            rates[:] = times * genome.lr
            decays[:] = (source != BIAS) * genome.lr * genome.weight_decay
        self.register_buffer("scale", torch.as_tensor(scale), persistent=False)
        self.register_buffer("decay", torch.as_tensor(decay), persistent=False)

    def blocks(self, flat: Any) -> dict[tuple[int, int], Any]:
        """Splits an array like `theta` into a view [sources, targets] for each pair of levels."""
        return {
            pair: flat[part].reshape(self.widths[pair[0]], -1) for pair, part in self._parts.items()
        }

    def _views(self, *flats: Any, members: Sequence[int] | None = None) -> Iterator[Any]:
        """Yields each connection with its genome, its count, and its part of each array."""
        blocks = list(map(self.blocks, flats))
        for member in range(len(self.genomes)) if members is None else members:
            genome, places = self.genomes[member], self._places[member]
            for (source, target), times in genome.connections.items():
                (a, rows), (b, columns) = places[source], places[target]
                yield (
                    genome,
                    (source, target),
                    times,
                    *(block[a, b][rows, columns] for block in blocks),
                )

    def weights(self, member: int = 0) -> Weights:
        """Returns a member's weights, with repeated links added up."""
        return self.matrices(self.theta * self.scale, member)

    def matrices(self, flat: Tensor, member: int = 0) -> Weights:
        """Returns a member's parts of a tensor like `theta`."""
        views = self._views(flat.numpy(force=True), members=[member])
        return {f"{a}>{b}": torch.tensor(part) for _, (a, b), _, part in views}

    def set_weights(self, members: Sequence[Weights]) -> None:
        flat, scale = np.zeros(len(self.theta), np.float32), self.scale.numpy(force=True)
        for member, weights in enumerate(members):
            for _, (a, b), _, part in self._views(flat, members=[member]):
                part[:] = weights[f"{a}>{b}"].numpy()
        self.theta.copy_(torch.as_tensor(flat / np.where(scale, scale, 1)))
