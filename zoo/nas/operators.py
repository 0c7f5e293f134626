"""The genetic operators. Only non-disjunction changes how many chromosomes a genome has."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any

from zoo.nas.genome import (
    ACTIVATIONS,
    ENCODINGS,
    INPUT,
    MAX_UNITS,
    OUTPUT,
    Genome,
    LayerGenes,
    Link,
)

LEARNING_RATES = (0.003, 0.01, 0.03, 0.1)
DROPOUTS = (0.0, 0.2, 0.5)
WEIGHT_DECAYS = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


@dataclass(frozen=True)
class Space:
    """Says what may evolve. Sequences need a recurrent layer, and tables take none."""

    recurrent: bool = False
    training_genes: bool = True
    encodings: tuple[str, ...] = ENCODINGS[:1]

    def admits(self, genome: Genome) -> bool:
        return genome.problem() is None and genome.is_recurrent == self.recurrent


def cross_over(first: Genome, second: Genome, rng: Random) -> tuple[Genome, Genome]:
    """Layers with the same id, and links at the same place, are each swapped or not."""
    ours, theirs = ({layer.id: layer for layer in genome.layers} for genome in (first, second))
    for number in sorted(ours.keys() & theirs.keys()):
        if rng.random() < 0.5:
            ours[number], theirs[number] = theirs[number], ours[number]
    links, shared = (
        (list(first.links), list(second.links)),
        {INPUT, OUTPUT, *(ours.keys() & theirs.keys())},
    )
    for place, pair in enumerate(zip(*links, strict=False)):
        if {*pair[0], *pair[1]} <= shared and rng.random() < 0.5:
            links[1][place], links[0][place] = pair
    if rng.random() < 0.5:
        first, second = second, first  # their training genes
    return (
        replace(first, layers=tuple(ours.values()), links=tuple(links[0])),
        replace(second, layers=tuple(theirs.values()), links=tuple(links[1])),
    )


def mutate(genome: Genome, rate: float, space: Space, rng: Random) -> Genome:
    """Each chromosome has this chance of a changed gene. The checkers undo a harmful change."""

    def attempt(**changes: Any) -> Genome:
        return mutant if space.admits(mutant := replace(genome, **changes)) else genome

    for place, layer in enumerate(genome.layers):
        if rng.random() < rate:
            genome = attempt(layers=_with(genome.layers, place, _mutated(layer, space, rng)))
    hidden = [layer.id for layer in genome.layers]
    for place, link in enumerate(genome.links):
        if rng.random() < rate:
            source, target = rng.choice([INPUT, *hidden]), rng.choice([*hidden, OUTPUT])
            moved = rng.choice([link._replace(source=source), link._replace(target=target)])
            genome = attempt(links=_with(genome.links, place, moved))
    for gene, values in ("lr", LEARNING_RATES), ("weight_decay", WEIGHT_DECAYS):
        if space.training_genes and rng.random() < rate:
            now = getattr(genome, gene)
            neighbours = [value for value in values if value < now][-1:] + [
                value for value in values if value > now
            ][:1]
            genome = attempt(**{gene: rng.choice(neighbours)})
    if len(space.encodings) > 1 and rng.random() < rate:
        genome = attempt(encoding=rng.choice(space.encodings))
    return genome


def _with(chromosomes: tuple[Any, ...], place: int, new: Any) -> tuple[Any, ...]:
    return (*chromosomes[:place], new, *chromosomes[place + 1 :])


def _mutated(layer: LayerGenes, space: Space, rng: Random) -> LayerGenes:
    draw = rng.random()
    if draw < 0.55:
        factor = rng.choice((0.5, 0.75, 1.33, 2))
        units = round(layer.units * factor)
        units += (units == layer.units) * (1 if factor > 1 else -1)
        return layer._replace(units=min(max(units, 1), MAX_UNITS))
    if space.training_genes and draw < 0.7:
        return layer._replace(
            dropout=rng.choice([share for share in DROPOUTS if share != layer.dropout])
        )
    if space.recurrent and draw < 0.8:
        return layer._replace(recurrent=not layer.recurrent)
    return layer._replace(activation=rng.choice([a for a in ACTIVATIONS if a != layer.activation]))


def non_disjunction(gainer: Genome, loser: Genome, rng: Random) -> tuple[Genome, Genome]:
    """One offspring gains the chromosome that the other loses."""
    layers = {INPUT, OUTPUT, *(layer.id for layer in gainer.layers)}
    links = [link for link in loser.links if {*link} <= layers]
    chromosome: Any = rng.choice([*loser.layers, *loser.layers, *links])
    if isinstance(chromosome, LayerGenes):
        return _gain_layer(gainer, chromosome, rng), _lose_layer(loser, chromosome)
    place = loser.links.index(chromosome)
    return (
        replace(gainer, links=(*gainer.links, chromosome)),
        replace(loser, links=loser.links[:place] + loser.links[place + 1 :]),
    )


def _gain_layer(genome: Genome, layer: LayerGenes, rng: Random) -> Genome:
    """A layer alone could not learn, so it settles on one of the links, or beside it."""
    number = max([OUTPUT, *(hidden.id for hidden in genome.layers)]) + 1
    links = list(genome.links)
    source, target = link = rng.choice(links)
    if rng.random() < 0.5:
        links.remove(link)
    links += [Link(source, number), Link(number, target)]
    return replace(genome, layers=(*genome.layers, layer._replace(id=number)), links=tuple(links))


def _lose_layer(genome: Genome, layer: LayerGenes) -> Genome:
    """Removes a layer and its links. Any that this would cut off is linked across the gap."""
    sources = [source for source, target in genome.links if target == layer.id]
    targets = [target for source, target in genome.links if source == layer.id]
    links = [link for link in genome.links if layer.id not in link]
    for source in sources:
        if all(source != link.source for link in links):
            links.append(Link(source, targets[0]))
    for target in targets:
        if all(target != link.target for link in links):
            links.append(Link(sources[0], target))
    rest = tuple(other for other in genome.layers if other != layer)
    return replace(genome, layers=rest, links=tuple(links))


def random_genome(space: Space, rng: Random) -> Genome:
    """Draws a chain of up to three layers, at times with a skip link."""
    while True:
        depth = rng.choices(range(4), (1, 7, 4, 1))[0]
        layers = (
            (
                round(2 ** rng.uniform(1, 6)),
                rng.choices(ACTIVATIONS, (5, 3, 1, 1, 2))[0],
                space.recurrent and rng.random() < 0.6,
                rng.choice((0.0, *DROPOUTS)) if space.training_genes else 0.0,
            )
            for _ in range(depth)
        )
        genome = Genome.chain(*layers)
        if depth and rng.random() < 0.3:
            genome = replace(genome, links=(*genome.links, Link(INPUT, OUTPUT)))
        if space.training_genes:
            genome = replace(
                genome, lr=rng.choice(LEARNING_RATES[1:]), weight_decay=rng.choice(WEIGHT_DECAYS)
            )
        if space.admits(genome):
            has_choice = len(space.encodings) > 1
            encoding = rng.choice(space.encodings) if has_choice else space.encodings[0]
            return replace(genome, encoding=encoding)
