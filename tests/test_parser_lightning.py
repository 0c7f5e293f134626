"""The parsers in a user's own Trainer, with a user's own subnets."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from conftest import SILENT
from pytorch_lightning import Trainer
from pytorch_lightning.plugins import MixedPrecision
from torch.utils.data import DataLoader

from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.treebank.datamodule import TreebankDataModule
from zoo import ZooError, load, register
from zoo.parser import PaperParser, TreebankParser, TreebankRoles, assemble
from zoo.tasks import to_records

SMALL = {"units": 8, "embedding": 4, "width": 8, "pair_units": 4}


@register
class WideRoles(TreebankRoles):
    pass


@pytest.fixture(params=["paper", "treebank"])
def parser_and_data(request, treebank_file):
    if request.param == "paper":
        return PaperParser(), GrammarDataModule(12, 4)
    return TreebankParser(SMALL, SMALL, SMALL, SMALL), TreebankDataModule(treebank_file)


def trainer(**options):
    return Trainer(**{"accelerator": "cpu", "max_epochs": 1, **SILENT, **options})


@pytest.mark.parametrize("batch_size", [1, 5])
def test_a_users_loader_of_plain_rows(parser_and_data, batch_size):
    parser, data = parser_and_data
    rows = to_records(data.rows("train"))[:5]
    parser.build_vocabulary(rows, data.facts())
    loader = DataLoader(rows, batch_size=batch_size, collate_fn=list)
    (run := trainer(precision="bf16-mixed")).fit(parser, loader, loader)
    assert run.callback_metrics["train_loss"] > 0 and run.callback_metrics["val_sentences"] == 5
    parses = [parse for batch in run.predict(parser, loader) for parse in batch]
    assert parses == parser.predict([row["words"] for row in rows])


@pytest.mark.parametrize("scale", [2.0**8, 2.0**126])
def test_scaled_gradients_are_unscaled_and_an_overflow_is_skipped(parser_and_data, scale):
    parser, data = parser_and_data
    parser.build_vocabulary(data)
    before = [weight.detach().half() for weight in parser.parameters()]
    scaler = torch.amp.GradScaler("cpu", init_scale=scale)
    trainer(plugins=MixedPrecision("16-mixed", "cpu", scaler), max_steps=1).fit(parser, data)
    is_same = all(map(torch.equal, before, (weight.half() for weight in parser.parameters())))
    assert is_same == (scale > 2**100) == (scaler.get_scale() < scale)


def test_a_users_subnet_stays_its_own_class_in_a_parser(train, treebank_file, tmp_path):
    data = TreebankDataModule(treebank_file)
    mine = train(WideRoles(**SMALL, word_level={"like": "parser-fr"}), data, 1)
    assemble("parser-fr", mine).save_pretrained(tmp_path / "m")
    part = load(tmp_path / "m").part("roles")
    assert type(part) is WideRoles
    torch.testing.assert_close(part.state_dict(), mine.state_dict(), atol=0, rtol=0)
    further = load(tmp_path / "m")
    trainer(max_steps=1, limit_val_batches=0).fit(further, data)
    assert type(further.part("roles")) is WideRoles
    assert type(TreebankParser(roles={"kind": "wide-roles"}).parts["roles"]) is WideRoles
    with pytest.raises(ZooError, match="cannot be the phrase subnet"):
        TreebankParser(phrase={"kind": "wide-roles"})
    with pytest.raises(ZooError, match=r"'os\.system' is registered"):
        TreebankParser(roles={"kind": "os.system"})


def test_building_in_a_thread_leaves_the_global_generator_alone(parser_and_data):
    parser, data = parser_and_data
    torch.manual_seed(3)
    with ThreadPoolExecutor(1) as pool:
        building, drawn = pool.submit(parser.build_vocabulary, data), [torch.rand(1)]
        while not building.done():
            drawn.append(torch.rand(1))
    building.result()
    drawn.append(torch.rand(1))
    torch.manual_seed(3)
    assert all(number == torch.rand(1) for number in drawn)
