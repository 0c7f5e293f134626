import copy

import pytest
import torch
from torch.nn import functional as F

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo import ZooError
from zoo.mcnam import MCNAMV1, MCNAMV2, AdaptiveMCNAM, GatedLearner, Learner
from zoo.mcnam.paper.learner import V1_MODULES, V2_MODULES, word_order
from zoo.mcnam.paper.online import Pace, learn_online


def with_autograd(model, lessons, order, pace):
    """Online learning through the model's own forward pass, for a stack of one."""
    cell, weights = (
        model.core.layers[0],
        [*model.core.layers.parameters(), *model.output.parameters()],
    )

    def step(states, targets):
        net = model.output([states], model.core.wiring)[0, :, 0]
        loss = (net.sigmoid() - targets).square().sum() / 2
        loss = loss + pace.flat_spot * F.binary_cross_entropy_with_logits(
            net, targets, reduction="sum"
        )
        for weight, slope in zip(weights, torch.autograd.grad(loss, weights), strict=True):
            weight.data -= pace.lr * slope

    for word in order[0]:
        targets = lessons.targets[0, word, : int(lessons.present[0, word].sum())]
        inputs = targets[:, : cell.input.shape[2]]
        if not pace.by_phone:
            step(cell(inputs[None, :, None]), targets)
            continue
        state = torch.zeros(cell.units)
        for phone, target in zip(inputs, targets, strict=True):
            context = (cell.recurrent * cell.connected)[0] @ state.detach()
            state = (cell.input[0] @ phone + context + cell.bias[0]).sigmoid()
            step(state[None, None, None], target[None])


@pytest.mark.parametrize("kind", [MCNAMV1, MCNAMV2, AdaptiveMCNAM])
@pytest.mark.parametrize("pace", [Pace(0.5, 0, False), Pace(0.5, 0.1, False), Pace(0.3, 0.1, True)])
def test_the_written_backward_pass_agrees_with_autograd(kind, pace):
    data, model = ArtificialDataModule("two-suffix"), kind()
    model.build_vocabulary(data)
    if kind is AdaptiveMCNAM:
        model.core.wiring.bias.data.copy_(torch.tensor([[1.0, -1, 0], [-2, 0.5, 3]]))
    start, twin = copy.deepcopy(model.state_dict()), copy.deepcopy(model)
    lessons, order = (
        model.lessons(model.vocabulary.encode(data.rows("train"))),
        word_order([0], 0, 80)[:, :12],
    )
    gates = model.output.gates(model.core.wiring).detach()
    learn_online(
        model.core.layers[0], model.output, gates, torch.ones(gates.shape[:2]), lessons, order, pace
    )
    with_autograd(twin, lessons, order, pace)
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), atol=1e-4, rtol=0)
    assert (model.output.weight - start["output.weight"]).abs().max() > 0.1


@pytest.mark.parametrize(
    ("kind", "variants"),
    [
        (Learner, [{"modules": V1_MODULES}, {"modules": V2_MODULES}]),
        (AdaptiveMCNAM, [{"delay": 0}, {"delay": 2}]),
        (GatedLearner, [{}]),
    ],
)
def test_a_member_of_a_stack_learns_what_it_learns_alone(kind, variants, train, monkeypatch):
    monkeypatch.setattr("zoo.mcnam.paper.online.BLOCK", 3)
    rules = ["circumfix", "deletion"]  # their longest words differ
    networks = [
        {**variant, "seed": seed, "language": f"{rule}/{seed}"}
        for variant in variants
        for rule in rules
        for seed in (0, 1)
    ]
    stack = train(kind(networks=networks), ArtificialDataModule(rules, languages=2), 4).state_dict()
    alone = train(kind(**variants[-1], seed=1), ArtificialDataModule("deletion", seed=1), 4)
    for name, weight in alone.state_dict().items():
        torch.testing.assert_close(stack[name][-1], weight[0], atol=2e-3, rtol=0)
        assert not torch.allclose(stack[name][-2], weight[0], atol=2e-3)


def test_each_network_and_epoch_has_its_own_word_order():
    orders = torch.cat([word_order(list(range(200)), epoch, 40) for epoch in range(20)])
    assert torch.equal(orders.sort().values, torch.arange(40).expand_as(orders))
    assert len(orders.unique(dim=0)) == len(orders)
    assert orders[:, 0].bincount().min() > 60 and orders[:, 0].bincount().max() < 140


def test_withheld_targets_leave_the_inflection_weights_and_gates_alone(train):
    data, fresh = ArtificialDataModule("two-suffix"), AdaptiveMCNAM(delay=3)
    fresh.build_vocabulary(data)
    model = train(AdaptiveMCNAM(delay=3), data, 3)
    inflections = model.output.task_of_unit > 0
    torch.testing.assert_close(
        model.output.weight[:, inflections], fresh.output.weight[:, inflections]
    )
    gates = model.core.wiring.gates()[0]
    assert (gates[:, 1:] == 0.5).all() and (gates[:, 0] != 0.5).all()


def test_predict_agrees_with_the_stacks_own_scoring(train):
    data = ArtificialDataModule("prefix")
    model = train(MCNAMV2(), data, 100)
    root, inflection = model.accuracies(model.vocabulary.encode(data.rows("test")))[0].tolist()
    scores = model.evaluate(data.rows("test"))
    assert (scores["root_accuracy"], scores["inflection_accuracy"]) == pytest.approx(
        (root, inflection)
    )
    assert root > 0.3 and inflection > 0.8
    assert [word.analyses for word in model.predict(["", "xyz"])] == [[], []]


def test_languages_of_different_shapes_cannot_share_a_stack(train):
    networks = [{"language": "suffix/0"}, {"language": "two-suffix/0"}]
    with pytest.raises(ZooError, match="equal numbers"):
        train(Learner(networks=networks), ArtificialDataModule(["suffix", "two-suffix"]), 1)
