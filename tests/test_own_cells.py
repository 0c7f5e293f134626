"""A user's own cell works wherever a stock one does."""

import pytest
import torch

import zoo
from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.unimorph.datamodule import UniMorphDataModule
from zoo import ZooError, load, plots
from zoo.lesions import lesion
from zoo.mcnam import MCNAMV2, Analyser, Cell, Elman, GatedLearner


@zoo.register
class Sluggish(Elman):
    def step(self, net_input, context):
        return (context + net_input.tanh()) / 2


@zoo.register
class RunningSum(Cell):
    def __init__(self, population, inputs, units):
        super().__init__()
        self.linear = torch.nn.Linear(inputs, units)

    def forward(self, inputs):
        return self.linear(inputs).cumsum(1).tanh()


@pytest.mark.parametrize("cell", ["sluggish", "running-sum"])
@pytest.mark.parametrize("kind", [MCNAMV2, GatedLearner, Analyser])
def test_it_trains_saves_loads_is_lesioned_and_plotted(kind, cell, train, toy_file, tmp_path):
    is_real = kind is Analyser
    data = UniMorphDataModule(toy_file, batch_size=256) if is_real else ArtificialDataModule()
    model, forms = kind(modules=[{"units": 6, "cell": cell}]), data.rows("test")["form"]
    model.build_vocabulary(data)
    start = [weight.clone() for weight in model.core.parameters()]
    train(model, data, 1)
    assert not any(map(torch.equal, start, model.core.parameters()))
    model.save_pretrained(tmp_path / "whole")
    assert load(tmp_path / "whole").predict(forms) == model.predict(forms)
    lesion(model, "hidden", 0.5).save_pretrained(tmp_path / "damaged")
    assert (load(tmp_path / "damaged").activations(forms).hidden == 0).all(0).sum() == 3
    assert lesion(model, "hidden", noise=1).predict(forms) != model.predict(forms)
    if kind is MCNAMV2:
        assert plots.weights(model).table.query("matrix == 'from input'").weight.abs().min() > 0


def test_an_unregistered_cell_is_refused_by_name():
    with pytest.raises(ZooError, match=r"no cell 'forgetful'.*zoo\.register"):
        MCNAMV2(modules=[{"units": 3, "cell": "forgetful"}])
