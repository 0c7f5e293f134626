import pytest
import torch

from zoo import ZooError
from zoo.mcnam.cells import STOCK_CELLS
from zoo.mcnam.core import Core, Readout, initialise
from zoo.mcnam.wiring import ModuleSpec

TASKS = ["root", "tense"]


def network(seeds, cell, backward=True):
    modules = [
        ModuleSpec(4, ["root"], cell, backward),
        ModuleSpec(3, ["inflection"], cell, backward),
    ]
    core = Core(5, [modules] * len(seeds), TASKS)
    parts = torch.nn.ModuleList([core, Readout(core, ["root", "root", "tense"])])
    initialise(parts, seeds)
    return parts


def outputs(parts, inputs, lengths):
    core, readout = parts
    return readout(core(inputs, lengths)[1], core.wiring)


@pytest.mark.parametrize("cell", STOCK_CELLS)
def test_a_word_reads_the_same_alone_as_padded_in_a_stack(cell):
    inputs = torch.randn(3, 6, 2, 5, generator=torch.Generator().manual_seed(0))
    together = outputs(network([7, 8, 9], cell), inputs, torch.tensor([[6, 2], [4, 6], [1, 3]]))
    alone = outputs(network([8], cell), inputs[1:2, :4, :1], torch.tensor([[4]]))
    torch.testing.assert_close(together[1, 0], alone[0, 0])
    assert not torch.allclose(together[0, 0], together[1, 0])


@pytest.mark.parametrize(("cell", "backward"), [("elman", False), ("gru", True)])
def test_a_task_reads_only_its_own_module(cell, backward):
    parts, inputs = network([0], cell, backward), torch.randn(1, 4, 2, 5)
    before = outputs(parts, inputs, torch.tensor([[4, 4]]))
    with torch.no_grad():
        parts[0].layers[-1].input[:, -1] += 1  # the inflection module's last unit
    after = outputs(parts, inputs, torch.tensor([[4, 4]]))
    assert torch.equal(before[..., :2], after[..., :2])
    assert not torch.allclose(before[..., 2], after[..., 2])


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ({"units": 3, "tasks": ["root"]}, "No module serves the task 'tense'"),
        ({"units": 3, "tasks": ["mood"]}, "no task 'mood'"),
        ({"unit": 3}, "Did you mean 'units'"),
        ({"units": 3, "cell": "rnn"}, "no cell 'rnn'"),
    ],
)
def test_bad_wiring_is_named(module, message):
    with pytest.raises(ZooError, match=message):
        Core(5, [[ModuleSpec.parse(module)]], TASKS)
