from pathlib import Path

import pandas
import pytest
import torch

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo import ZooError, load
from zoo.lesions import lesion, parts, sweep
from zoo.mcnam import GatedLearner

ROWS = ArtificialDataModule(seed=1).rows("train")  # the language of mcnam-v2-suffix


@pytest.mark.parametrize("cell", ["elman", "gru", "lstm", "time-delay"])
def test_exactly_the_share_of_one_module_falls_silent(cell, train):
    shape = {"cell": cell, "units": 8, "backward": True}
    modules = [shape | {"tasks": ["root"]}, shape | {"tasks": ["inflection"]}]
    model = train(GatedLearner(modules), ArtificialDataModule(), 1)
    damaged = lesion(model, "inflection", 0.5)
    before, after = (m.activations(ROWS["form"]).hidden for m in (model, damaged))
    is_silent = (after == 0).all(0)
    assert after[:, :16].equal(before[:, :16]) and not (before == 0).all(0).any()
    assert is_silent[16:24].sum() == is_silent[24:].sum() == 4


@pytest.mark.parametrize("name", ["parser-paper", "parser-fr"])
def test_a_silenced_subnet_sends_nothing_and_spares_those_below(name):
    model = load(name)
    sentence = model.card["examples"][0]
    for part in parts(model):
        assert not lesion(model, part).trace(sentence).hidden[part].any()
    (intact,), (damaged,) = (m.predict([sentence]) for m in (model, lesion(model, "roles")))
    assert [phrase.head for phrase in intact.phrases] == [phrase.head for phrase in damaged.phrases]
    assert model.trace(sentence).hidden["roles"].any()


@pytest.mark.parametrize("name", ["mcnam-tgl", "parser-paper", "parser-ko", "nas-korean"])
@pytest.mark.parametrize("harm", [{"share": 0.5}, {"noise": 1.0}])
def test_a_lesion_is_a_seeded_copy(name, harm):
    def weights(model):
        return torch.cat([weight.flatten() for weight in model.parameters()])

    model = load(name)
    first, again, other = (lesion(model, parts(model)[0], **harm, seed=n) for n in (0, 0, 1))
    assert weights(model).equal(weights(load(name))) and model.card == load(name).card
    assert weights(first).equal(weights(again)) and not weights(first).equal(weights(other))
    assert "metrics" not in first.card and first.card["license"] == model.card["license"]


def test_a_sweep_parts_roots_from_inflections():
    table = sweep(load("mcnam-v2-suffix"), ROWS, severities=[0, 0.5, 1], repeats=3)
    means = table.groupby(["part", "share"])[["root_accuracy", "inflection_accuracy"]].mean()
    fall = means.loc["root", 0.0] - means.xs(1.0, level="share")
    assert len(table) == 18 and table.query("share == 0.5").accuracy.nunique() > 2
    assert fall.root_accuracy["root"] > 0.7 and fall.inflection_accuracy["inflection"] > 0.3
    assert fall.root_accuracy["inflection"] == fall.inflection_accuracy["root"] == 0
    noisy = sweep(load("mcnam-v2-suffix"), ROWS, "root", [0, 2], noisy=True)
    assert noisy.groupby("noise").root_accuracy.mean().diff().iloc[1] < -0.5


def test_lesions_on_the_command_line(zoo, refused):
    scored = "evaluate", "nas-korean", "word-order-korean"
    assert zoo(*scored).out != zoo(*scored, "--lesion", "layer-2=0.5").out
    assert "Did you mean 'root'" in refused("run", "mcnam-tgl", "x", "--lesion", "roots")
    assert "share from 0 to 1" in refused("run", "mcnam-tgl", "x", "--lesion", "root=2")
    plot = "plot", "nas-korean", "lesions", "layer-3", "--input", "word-order-korean"
    assert zoo(*plot, "--repeats", 2, "--output", "a.csv", "--output", "a.png").code == 0
    table = pandas.read_csv("a.csv").groupby("share").mcc.mean()
    assert table[0] > 0.9 > table[1] and Path("a.png").exists()
    with pytest.raises(ZooError, match="limit is 10,000"):
        sweep(load("mcnam-v2-suffix"), ROWS, repeats=10**6)
