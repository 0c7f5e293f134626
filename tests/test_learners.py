import copy

import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint

import zoo
from datamodules.artificial.datamodule import ArtificialDataModule
from zoo import ZooError
from zoo.configs import read_config
from zoo.mcnam import (
    MCNAMV1,
    MCNAMV2,
    PLAIN_BACKPROPAGATION,
    AdaptiveMCNAM,
    Elman,
    GatedLearner,
    Learner,
)
from zoo.mcnam.paper import online
from zoo.mcnam.paper.learner import V1_MODULES, V2_MODULES, word_order
from zoo.mcnam.wiring import competition
from zoo.training.quiet import quiet_lightning


@pytest.fixture
def kernel_calls(monkeypatch):
    """Records the number of words in each call of the hand-written kernel."""
    calls, kernel = [], online.learn_online

    def counted(*arguments, **options):
        calls.append(arguments[4].shape[1])
        return kernel(*arguments, **options)

    monkeypatch.setattr(online, "learn_online", counted)
    return calls


def fit(model, data, path=None, **options):
    options = {"logger": False, "enable_checkpointing": "callbacks" in options} | options
    with quiet_lightning():
        trainer = Trainer(accelerator="cpu", enable_progress_bar=False, **options)
        trainer.fit(model, data, ckpt_path=path)
    return trainer


@pytest.mark.parametrize("kind", [MCNAMV1, MCNAMV2, AdaptiveMCNAM])
@pytest.mark.parametrize(
    "rule", [{"flat_spot": 0}, {"delay": 1}, {"lr": 0.3, "update_after": "phone"}]
)
def test_the_kernel_agrees_with_autograd(kind, rule, kernel_calls):
    data, model = ArtificialDataModule("two-suffix", roots={"CVC": 3, "CVCVC": 2}), kind(**rule)
    model.build_vocabulary(data)
    if kind is AdaptiveMCNAM:
        model.core.wiring.bias.data.copy_(torch.tensor([[1.0, -1, 0], [-2, 0.5, 3]]))
    start, twin = copy.deepcopy(model.state_dict()), copy.deepcopy(model)
    twin.core.layers[0].register_forward_hook(lambda *_: None)
    slow = fit(twin, data, max_epochs=1).callback_metrics["train_loss"].item()
    assert not kernel_calls
    fast = fit(model, data, max_epochs=1).callback_metrics["train_loss"].item()
    assert max(kernel_calls) > 1 and fast == pytest.approx(slow, rel=1e-4)
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), atol=2e-4, rtol=0)
    assert (model.network.output.weight - start["output.weight"]).abs().max() > 0.1


def halved(cell, inputs, forward=Elman.forward):
    return forward(cell, inputs) / 2


@pytest.mark.parametrize("update_after", ["word", "phone"])
@pytest.mark.parametrize("way", ["class", "instance", "hook", "source"])
def test_a_changed_cell_is_what_trains(way, update_after, monkeypatch, kernel_calls):
    data = ArtificialDataModule(roots={"CVC": 4})
    stock, model = (MCNAMV2(update_after=update_after) for _ in range(2))
    fit(stock, data, max_epochs=1)
    model.build_vocabulary(data)
    cell = model.core.layers[0]
    if way == "instance":
        cell.forward = lambda inputs: halved(cell, inputs)
    elif way == "hook":
        cell.register_forward_hook(lambda cell, inputs, states: states / 2)
    else:
        monkeypatch.setattr(Elman, "forward", halved)
    if way == "source":  # after an edit, the changed method is the one that looks stock
        monkeypatch.setattr(online, "is_stock", lambda network: True)
    kernel_calls.clear()
    fit(model, data, max_epochs=1)
    assert max(kernel_calls, default=1) == 1
    assert (cell.input - stock.core.layers[0].input).abs().max() > 0.01


def test_frozen_weights_stay_and_a_subclass_has_its_optimiser_and_scheduler():
    class Patient(MCNAMV2):
        def configure_optimizers(self):
            optimizer = torch.optim.Adam(self.parameters(), 0.01)
            return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)]

    data = ArtificialDataModule(roots={"CVC": 4})
    for model in MCNAMV2(), Patient():
        model.build_vocabulary(data)
        model.core.requires_grad_(False)
        start = copy.deepcopy(model.state_dict())
        (optimizer,) = fit(model, data, max_epochs=2).optimizers
        changed = {key for key, old in start.items() if not old.equal(model.state_dict()[key])}
        assert changed == {"output.weight", "output.bias"}
    assert optimizer.param_groups[0]["lr"] == 0.0025 and optimizer.state


def test_steps_are_counted_also_from_a_checkpoint_that_counted_none(tmp_path):
    data, whole, saver = ArtificialDataModule(), MCNAMV2(), ModelCheckpoint(tmp_path)
    assert fit(whole, data, max_steps=5).global_step == 5
    fit(MCNAMV2(), data, max_steps=2, callbacks=[saver])
    assert zoo.load(saver.best_model_path).predict(["bitusa"])
    old = torch.load(saver.best_model_path) | {"global_step": 0, "optimizer_states": [{}]}
    steps = old["loops"]["fit_loop"]["epoch_loop.manual_optimization.optim_step_progress"]
    steps["total"] = {"ready": 0, "completed": 0}
    torch.save(old, tmp_path / "old.ckpt")
    for path in saver.best_model_path, tmp_path / "old.ckpt":
        resumed = MCNAMV2()
        assert fit(resumed, data, path, max_steps=5).current_epoch == 5
        torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("option", ["gradient_clip_val", "accumulate_grad_batches"])
def test_what_online_learning_cannot_do_is_refused_by_name(option):
    with pytest.raises(Exception, match=option):
        fit(MCNAMV2(), ArtificialDataModule(), max_epochs=1, **{option: 2})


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
    inflections = model.network.output.task_of_unit > 0
    torch.testing.assert_close(
        model.network.output.weight[:, inflections], fresh.network.output.weight[:, inflections]
    )
    gates = model.core.wiring.gates()[0]
    assert (gates[:, 1:] == 0.5).all() and (gates[:, 0] != 0.5).all()


def test_the_competition_for_a_module_is_flat_between_its_extremes():
    def penalty(*first_module):
        gates = torch.tensor([first_module])
        return competition(torch.stack([gates, 1 - gates], 1))[1].item()

    assert penalty(1.0, 0.5, 0.5) == penalty(1.0, 0, 0) == penalty(1.0, 1, 0) == 0
    assert penalty(1.0, 1, 1) == penalty(0.0, 0, 0) > penalty(1.0, 1, 0.5) > 0


def test_the_plain_config_is_the_preset():
    assert read_config("mcnam-plain")["model"]["init_args"] == PLAIN_BACKPROPAGATION


def test_predict_agrees_with_the_stacks_own_scoring(train):
    data = ArtificialDataModule("prefix")
    model = train(MCNAMV2(), data, 100)
    root, inflection = model.accuracies(model.encode_words(data.rows("test")))[0].tolist()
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
