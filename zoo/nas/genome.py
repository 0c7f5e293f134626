"""A genome of layer and link chromosomes, and the checkers that reject what cannot learn."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

from zoo.io.errors import ZooError

INPUT, OUTPUT = 0, 1  # the ids of the two layers that every net has
BIAS = -1  # stands as the source of a layer's biases
ACTIVATIONS = ("relu", "tanh", "sigmoid", "linear", "square")  # squares multiply their inputs
ENCODINGS = ("standard", "ranks", "pieces", "fine-pieces")  # of numbers; see zoo.nas.encodings
MAX_LAYERS, MAX_LINKS, MAX_UNITS = 8, 32, 256


class Shape(NamedTuple):
    """The data fixes these sizes of a net, and its genome the rest."""

    inputs: int
    outputs: int
    is_sequence: bool


class LayerGenes(NamedTuple):
    """The chromosome of a hidden layer."""

    id: int
    units: int
    activation: str = "relu"
    recurrent: bool = False
    dropout: float = 0.0


class Link(NamedTuple):
    """A full matrix of weights. A layer adds up what its links bring."""

    source: int
    target: int


@dataclass(frozen=True)
class Genome:
    layers: tuple[LayerGenes, ...]  # the hidden ones
    links: tuple[Link, ...]
    lr: float = 0.01
    weight_decay: float = 0.0
    encoding: str = field(default=ENCODINGS[0], repr=False)

    @classmethod
    def chain(cls, *layers: tuple[Any, ...], **genes: Any) -> "Genome":
        """Links hidden layers in a row. Each is given as its units, and any further genes."""
        hidden = tuple(
            LayerGenes(number, *layer) for number, layer in enumerate(layers, OUTPUT + 1)
        )
        ids = [INPUT, *(layer.id for layer in hidden), OUTPUT]
        return cls(hidden, tuple(map(Link, ids, ids[1:])), **genes)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Genome":
        """Without `links`, the layers form a chain."""
        try:
            rest: dict[str, Any] = {
                key: value if key == "encoding" else float(value)
                for key, value in content.items()
                if key not in ("layers", "links")
            }
            layers = tuple(
                LayerGenes(**{"id": n, **genes})
                for n, genes in enumerate(content["layers"], OUTPUT + 1)
            )
            ids = [INPUT, *(layer.id for layer in layers), OUTPUT]
            links = content.get("links", pairwise(ids))
            genome = cls(layers, tuple(Link(*ends) for ends in links), **rest)
            problem = genome.problem()
        except (TypeError, KeyError, ValueError, AttributeError) as error:
            problem = f"it needs layers, each with units, and links as pairs of ids ({error})"
        if problem:
            raise ZooError(f"The genome makes no network: {problem}.")
        return genome

    def to_dict(self) -> dict[str, Any]:
        return {
            "layers": [layer._asdict() for layer in self.layers],
            "links": [list(link) for link in self.links],
            "lr": self.lr,
            "weight_decay": self.weight_decay,
        } | ({} if self.encoding == ENCODINGS[0] else {"encoding": self.encoding})

    @property
    def chromosomes(self) -> int:
        """Counts layers and links. As in the paper, the input and the output layer count too."""
        return 2 + len(self.layers) + len(self.links)

    @property
    def is_recurrent(self) -> bool:
        return any(layer.recurrent for layer in self.layers)

    def sizes(self, inputs: int, outputs: int) -> dict[int, int]:
        hidden = {layer.id: layer.units for layer in self.layers}
        return {BIAS: 1, INPUT: inputs, OUTPUT: outputs, **hidden}

    def sources(self, layer: int) -> list[int]:
        """Returns the layers that have a link to this one."""
        return sorted({source for source, target in self.links if target == layer})

    @cached_property
    def connections(self) -> Counter[tuple[int, int]]:
        """Counts the matrices from each source to each target: links, loops and biases."""
        counts: Counter[tuple[int, int]] = Counter(self.links)
        counts.update((layer.id, layer.id) for layer in self.layers if layer.recurrent)
        counts.update((BIAS, layer) for layer in [*(layer.id for layer in self.layers), OUTPUT])
        return counts

    @property
    def checksum(self) -> int:
        """Seeds a candidate's weights. Saved searches depend on the exact text that it sums."""
        return crc32(repr(self).replace(LayerGenes.__name__, "Layer").encode())

    def parameters(self, inputs: int, outputs: int) -> int:
        """Counts the weights and biases. A repeated link counts each time."""
        sizes = self.sizes(inputs, outputs)
        within = sum(layer.units * (1 + layer.recurrent * layer.units) for layer in self.layers)
        return (
            outputs + within + sum(sizes[source] * sizes[target] for source, target in self.links)
        )

    @cached_property
    def depths(self) -> dict[int, int]:
        """Gives the length of the longest way from the input to each layer."""
        sources: dict[int, set[int]] = {}
        for source, target in self.links:
            sources.setdefault(target, set()).add(source)
        depths: dict[int, int] = {}
        for layer in TopologicalSorter(sources).static_order():
            depths[layer] = 1 + max(
                (depths[source] for source in sources.get(layer, ())), default=-1
            )
        return depths

    def problem(self) -> str | None:
        return self._check_nodes() or self._check_links()

    def _check_nodes(self) -> str | None:
        ids = [INPUT, OUTPUT, *(layer.id for layer in self.layers)]
        if len(set(ids)) < len(ids):
            return f"ids must differ; {INPUT} is the input and {OUTPUT} the output"
        if len(self.layers) > MAX_LAYERS or len(self.links) > MAX_LINKS:
            return f"the limits are {MAX_LAYERS} hidden layers and {MAX_LINKS} links"
        if not (0 < self.lr <= 1e6 and 0 <= self.weight_decay * self.lr < 1):
            return "lr must be above 0, and weight_decay from 0 to under 1 / lr"
        if self.encoding not in ENCODINGS:
            return f"the encoding must be one of {', '.join(ENCODINGS)}"
        for layer in self.layers:
            if not (isinstance(layer.units, int) and 1 <= layer.units <= MAX_UNITS):
                return f"layer {layer.id} must have from 1 to {MAX_UNITS} units"
            if layer.activation not in ACTIVATIONS:
                return f"layer {layer.id} needs one of the activations {', '.join(ACTIVATIONS)}"
            if not 0 <= layer.dropout < 1:
                return f"layer {layer.id} needs a dropout from 0 to under 1"
            if layer.recurrent and layer.activation == "square":
                return f"layer {layer.id} would square its own squares, and overflow"
        return None

    def _check_links(self) -> str | None:
        hidden = {layer.id for layer in self.layers}
        sources, targets = ({link[end] for link in self.links} for end in (0, 1))
        # Without a cycle, this puts every layer on a way from the input to the output.
        if sources != hidden | {INPUT} or targets != hidden | {OUTPUT}:
            return (
                "every hidden layer needs a link in and a link out, and no link may lead elsewhere"
            )
        try:
            return None if self.depths else "it has no links"
        except CycleError:
            return "its links form a cycle"

    @cached_property
    def canonical(self) -> "Genome":
        """Numbers the layers by the net's structure, so that equal nets have equal genomes."""
        colours: dict[int, Any] = {
            layer.id: (self.depths[layer.id], *layer[1:]) for layer in self.layers
        }
        colours |= {INPUT: (-1,), OUTPUT: (-2,)}
        for _ in range(len(self.layers) + 1):
            ranks = {colour: rank for rank, colour in enumerate(sorted({*colours.values()}))}
            layer_ranks = {layer: ranks[colour] for layer, colour in colours.items()}
            colours = {
                layer: (
                    rank,
                    *(
                        tuple(
                            sorted(
                                layer_ranks[link[end]]
                                for link in self.links
                                if link[1 - end] == layer
                            )
                        )
                        for end in (0, 1)
                    ),
                )
                for layer, rank in layer_ranks.items()
            }
        ordered = sorted(self.layers, key=lambda layer: colours[layer.id])
        ids = {INPUT: INPUT, OUTPUT: OUTPUT} | {
            layer.id: n for n, layer in enumerate(ordered, OUTPUT + 1)
        }
        return replace(
            self,
            layers=tuple(layer._replace(id=ids[layer.id]) for layer in ordered),
            links=tuple(sorted(Link(ids[source], ids[target]) for source, target in self.links)),
        )

    def __str__(self) -> str:
        """Lists each layer after its sources: "in > 2: 5 relu; 2 x3 > out"."""
        names = {INPUT: "in", OUTPUT: "out"}
        titles = {
            layer.id: f"{layer.id}: {layer.units} "
            + f"{'recurrent ' * layer.recurrent}{layer.activation}"
            + (f", dropout {layer.dropout:g}" if layer.dropout else "")
            for layer in self.layers
        }
        parts = []
        for layer in sorted(titles | {OUTPUT: ""}, key=self.depths.__getitem__):
            counts = Counter(source for source, target in self.links if target == layer)
            sources = (
                f"{names.get(source, source)}{f' x{n}' * (n > 1)}" for source, n in counts.items()
            )
            parts.append(f"{' + '.join(sources)} > {titles.get(layer, 'out')}")
        return "; ".join(parts + [f"numbers as {self.encoding}"] * (self.encoding != ENCODINGS[0]))
