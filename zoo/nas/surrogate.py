"""Foresees the fitness of untrained genomes from all that were trained, by a Gaussian process.

Most offspring are worse than their parents, and a parent's own fitness is partly luck. Pooling
what similar genomes scored evens out the luck, and saves the training of hopeless offspring.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from scipy.special import ndtri
from scipy.stats import rankdata

from zoo.nas.genome import ACTIVATIONS, ENCODINGS, INPUT, OUTPUT, Genome

MOST_KNOWN = 400  # the latest candidates, since the cost grows with the cube of their number
NOISE, CURIOSITY = 0.1, 0.5  # the variance of luck, and the worth of a standard deviation


def traits(genome: Genome) -> list[float]:
    """Describes a genome by numbers, in each of which a step of 1 matters about equally."""
    first = [layer for layer in genome.layers if INPUT in genome.sources(layer.id)]
    later = [layer for layer in genome.layers if layer not in first]
    described = [
        math.log10(genome.lr) * 1.5,
        math.log10(genome.lr * genome.weight_decay + 3e-4) * 1.5,
        ENCODINGS.index(genome.encoding) // 2,
        *(0.6 * (genome.encoding == name) for name in ENCODINGS),
        0.5 * genome.depths[OUTPUT],
        0.5 * (INPUT in genome.sources(OUTPUT)),
    ]
    for layers, weight in (first, 1.0), (later, 0.5):
        units = 1 + sum(layer.units for layer in layers)
        kinds = [sum(a.units for a in layers if a.activation == name) for name in ACTIVATIONS]
        dropped = 2.5 * sum(layer.units * layer.dropout for layer in layers)
        looped = sum(layer.units * layer.recurrent for layer in layers)
        described.append(0.5 * weight * math.log2(units))
        described += [weight * part / units for part in (*kinds, dropped, looped)]
    return described


def most_promising(
    genomes: Sequence[Genome], fitness: Mapping[Genome, float], count: int
) -> list[Genome]:
    """Picks genomes one by one. Each pick makes those that are like it less worth trying."""
    known = list(fitness)[-MOST_KNOWN:]
    points = np.array([traits(genome) for genome in (*known, *genomes)])
    distances = cdist(points, points) * math.sqrt(3) / 3
    kernel = (1 + distances) * np.exp(-distances)  # Matérn's, of order 3/2
    old, new = slice(len(known)), slice(len(known), None)
    scores = ndtri(rankdata([fitness[genome] for genome in known]) / (len(known) + 1))
    shares = cho_solve(cho_factor(kernel[old, old] + NOISE * np.eye(len(known))), kernel[old, new])
    means, doubts = scores @ shares, kernel[new, new] - kernel[new, old] @ shares
    picks = []
    for _ in range(min(count, len(genomes))):
        # Rounding keeps a tie from depending on the order in which threads add up.
        pick = int((means + CURIOSITY * np.sqrt(doubts.diagonal().clip(0))).round(6).argmax())
        doubts = doubts - np.outer(doubts[pick], doubts[pick]) / (doubts[pick, pick] + NOISE)
        means[pick] = -np.inf
        picks.append(genomes[pick])
    return picks
