"""Makes a generation from the one before."""

from collections.abc import Mapping, Sequence
from random import Random

from zoo.nas.genome import Genome
from zoo.nas.operators import Space, cross_over, mutate, non_disjunction, random_genome
from zoo.nas.settings import Settings
from zoo.nas.surrogate import most_promising

TOURNAMENT, ELITE_SHARE = 3, 0.2
SCREENING, MOST_SCREENED = 8, 2000


def paper_fitness(loss: float, layers: int, mean_layers: float, rate: float) -> float:
    """Computes the paper's Equation 1."""
    return (1 - loss) - rate * layers / mean_layers * (2 * (1 - loss) - 1)


def breed(
    ranked: Sequence[Genome],
    fitness: Mapping[Genome, float],
    settings: Settings,
    space: Space,
    rng: Random,
) -> list[Genome]:
    """`ranked` has the fittest first, and the best go on. `fitness` has all trained candidates."""
    if settings.strategy == "random":
        return [ranked[0], *(random_genome(space, rng) for _ in range(settings.population - 1))]
    distinct = {genome.canonical: genome for genome in reversed(ranked)}
    best = dict.fromkeys(distinct[genome.canonical] for genome in ranked)
    elite = list(best)[: max(1, int(ELITE_SHARE * settings.population))]
    count = settings.population - len(elite)
    screening = settings.screening or (1 if settings.fitness == "paper" else SCREENING)
    offspring = _offspring(ranked, min(screening * count, MOST_SCREENED), settings, space, rng)
    if screening > 1:
        new = {genome.canonical: genome for genome in offspring if genome.canonical not in fitness}
        offspring = most_promising(list(new.values()), fitness, count) + offspring
    return elite + offspring[:count]


def _offspring(
    ranked: Sequence[Genome], count: int, settings: Settings, space: Space, rng: Random
) -> list[Genome]:
    """Each parent wins a tournament."""
    genomes: list[Genome] = []
    while len(genomes) < count:
        first, second = (
            ranked[min(rng.choices(range(len(ranked)), k=TOURNAMENT))] for _ in range(2)
        )
        pair = first, second
        for operator, rate in (
            (cross_over, settings.cross_over),
            (non_disjunction, settings.non_disjunction),
        ):
            if rng.random() < rate:
                changed = operator(*pair, rng)
                first, second = (
                    new if space.admits(new) else old
                    for new, old in zip(changed, pair, strict=True)
                )
                pair = first, second
        genomes += [mutate(genome, settings.mutation, space, rng) for genome in pair]
    return genomes
