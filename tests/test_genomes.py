"""Genomes, the genetic operators, and stacks of their networks."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given, strategies

from zoo import ZooError
from zoo.nas import Genome, Settings
from zoo.nas.breeding import breed
from zoo.nas.examples import Examples
from zoo.nas.genome import Link, Shape
from zoo.nas.losses import LOSSES, losses, targets, write_deltas
from zoo.nas.network import GenomeNetwork
from zoo.nas.operators import Space, cross_over, mutate, non_disjunction, random_genome
from zoo.nas.outcomes import Classes
from zoo.nas.passes import Pass, pass_inputs
from zoo.nas.stack import CandidateStack
from zoo.nas.training import CandidateTrainer

seeds = strategies.integers(0, 2**32)
WILD = Settings(population=6, mutation=0.5, cross_over=1, non_disjunction=1, screening=1)


def evolved(seed, space):
    rng = Random(seed)
    genomes = [random_genome(space, rng) for _ in range(6)]
    for _ in range(6):
        genomes = breed(genomes[::-1], {}, WILD, space, rng)
    return genomes


@given(seeds, strategies.booleans())
def test_breeding_gives_only_nets_that_can_learn(seed, recurrent):
    for genome in evolved(seed, Space(recurrent)):
        assert genome.problem() is None and genome.is_recurrent == recurrent
        assert Genome.from_dict(genome.to_dict()) == genome


def test_breeding_reaches_skip_links_and_repeated_links():
    genomes = [genome for seed in range(10) for genome in evolved(seed, Space())]
    assert any(len(set(genome.links)) < len(genome.links) for genome in genomes)
    assert any(
        genome.depths[b] > genome.depths[a] + 1 for genome in genomes for a, b in genome.links
    )


@given(seeds)
def test_only_non_disjunction_moves_a_chromosome(seed):
    rng, (*_, first, second) = Random(seed), evolved(seed, Space())
    crossed = cross_over(first, second, rng)
    assert [genome.chromosomes for genome in crossed] == [first.chromosomes, second.chromosomes]
    assert sorted(crossed[0].layers + crossed[1].layers) == sorted(first.layers + second.layers)
    assert mutate(first, 1, Space(), rng).chromosomes == first.chromosomes
    assert mutate(first, 0, Space(), rng) == first
    gainer, loser = non_disjunction(first, second, rng)
    assert gainer.chromosomes > first.chromosomes and loser.chromosomes < second.chromosomes
    genes = [
        sorted(layer[1:] for genome in pair for layer in genome.layers)
        for pair in ((gainer, loser), (first, second))
    ]
    assert genes[0] == genes[1]


@given(seeds)
def test_numbering_does_not_make_another_candidate(seed):
    rng, genome = Random(seed), evolved(seed, Space())[-1]
    ids = dict(
        zip((layer.id for layer in genome.layers), rng.sample(range(2, 50), 8), strict=False)
    )
    layers = [layer._replace(id=ids[layer.id]) for layer in genome.layers]
    links = [Link(*(ids.get(end, end) for end in link)) for link in genome.links]
    twin = replace(genome, layers=tuple(layers[::-1]), links=tuple(rng.sample(links, len(links))))
    assert twin.canonical == genome.canonical
    assert replace(genome, links=genome.links + genome.links[:1]).canonical != genome.canonical


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"links": [[0, 2], [2, 2], [2, 1]]}, "cycle"),
        ({"links": [[0, 2], [0, 1]]}, "a link in and a link out"),
        ({"links": [[0, 2], [2, 1], [2, 7]]}, "elsewhere"),
        ({"layers": [{"units": 0}]}, "from 1 to 256 units"),
        ({"layers": [{"units": 2, "activation": "swish"}]}, "activations"),
        ({"layers": [5]}, "each with units"),
    ],
)
def test_the_checkers_name_what_is_wrong(change, message):
    with pytest.raises(ZooError, match=message):
        Genome.from_dict({"layers": [{"units": 5}]} | change)


@given(seeds, strategies.sampled_from([(6, False), (200, False), (6, True), (200, True)]))
def test_a_stack_gives_each_network_its_outputs_and_autograds_gradient(seed, kind):
    inputs, is_sequence = kind
    shape, genomes = Shape(inputs, 3, is_sequence), evolved(seed, Space(is_sequence, False))
    networks, stack = (
        [GenomeNetwork(g, shape, seed) for g in genomes],
        CandidateStack(genomes, shape),
    )
    stack.set_weights([network.weights.state_dict() for network in networks])
    units, values = torch.tensor([[0, 2, 5], [1, 3, 4]]), torch.tensor([[1.0, 1, 1], [-1, 1, 1]])
    passes = Pass(stack, (2, 3), seed=0)
    outputs = passes.forward(pass_inputs(Examples(units, values, torch.zeros(2)), shape))
    passes.output_deltas.copy_(deltas := torch.linspace(-1, 1, 6).view(3, 2))
    gradient = passes.backward()
    for member, network in enumerate(networks):
        wanted = network(units, values).T
        wanted.backward(deltas)
        assert torch.allclose(outputs[member], wanted, atol=1e-4, rtol=1e-3)
        for name, part in stack.matrices(gradient, member).items():
            assert torch.allclose(part, network.weights[name].grad, atol=1e-3, rtol=1e-2)


def test_a_network_can_be_exported_for_any_number_of_rows():
    network = GenomeNetwork(evolved(0, Space())[-1], Shape(6, 3, False)).eval()
    units, values = torch.arange(6).repeat(9, 1), torch.linspace(-1, 1, 54).view(9, 6)
    rows = {0: torch.export.Dim("rows")}
    graph = torch.export.export(network, (units[:4], values[:4]), dynamic_shapes=(rows, rows))
    assert torch.allclose(graph.module()(units, values), network(units, values))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("classes", [2, 4])
def test_the_errors_are_the_gradient_of_the_loss(loss, classes):
    size, labels = 1 if classes == 2 else classes, torch.arange(6) % classes
    outputs, errors = torch.randn(2, size, 6).requires_grad_(), torch.zeros(2, size, 6)
    losses(outputs, labels, loss).sum().backward()
    write_deltas(outputs.detach(), targets(labels, size), loss, errors)
    assert torch.allclose(errors / errors.norm(), outputs.grad / outputs.grad.norm(), atol=1e-5)


def test_a_candidate_learns_alike_in_any_company_and_a_diverging_one_harms_none():
    rng = torch.Generator().manual_seed(0)
    values = torch.randn(300, 4, generator=rng)
    examples = Examples(torch.arange(4).expand(300, -1), values, (values[:, :2].prod(1) > 0).long())
    classes = Classes({"target": "y", **Classes.describe(examples.labels.tolist())})
    trainer = CandidateTrainer(
        examples, classes, np.arange(300) % 3, Shape(4, 1, False), steps=60, batch_size=50
    )
    good = Genome.chain((8, "relu", False, 0.1), lr=0.03)
    wild = Genome.chain(*[(8, "linear")] * 8, lr=1e6)
    (alone,), together = (
        trainer._validate([good]),
        trainer._validate([wild, good, Genome.chain((3, "tanh"))]),
    )
    assert together[0].loss == np.inf and alone.score > 0.5
    assert together[1].loss == pytest.approx(alone.loss, abs=1e-3)
