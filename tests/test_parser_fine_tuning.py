"""A parser that learns from a few new sentences keeps what it knew."""

from itertools import product

import pytest
from conftest import SILENT
from parses import conllu, roles
from pytorch_lightning import Trainer
from torch.utils.data import DataLoader

from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.treebank.conversion import read_treebank
from zoo import ZooError, load
from zoo.parser import assemble
from zoo.tasks import to_columns, to_records


def fine_tuned(model, rows, epochs):
    model.build_vocabulary(rows)
    loader = DataLoader(rows, batch_size=len(rows), collate_fn=list)
    Trainer(accelerator="cpu", max_epochs=epochs, **SILENT).fit(model, loader)
    return model


def test_it_learns_a_new_convention_and_keeps_the_roles_that_the_treebank_lacks(tmp_path):
    # By its relations the subject is an AGENT, which PropBank calls a PATIENT. TIME is not marked.
    words = product(["price", "fare", "rate", "cost"], ["rose", "fell"], ["today", "yesterday"])
    shape = "the/DET/2/det {}/NOUN/3/nsubj {}/VERB/0/root {}/NOUN/3/obl"
    (file := tmp_path / "new.conllu").write_text("".join(conllu(shape.format(*w)) for w in words))
    old, everyday = load("parser-en"), GrammarDataModule(sentences=1, held_out=100).rows("test")
    subnet = fine_tuned(old.part("roles"), read_treebank(str(file)).rows, 30)
    new = assemble(old, subnet)
    (before,), (after,) = (parser.predict(["the fare fell today"]) for parser in (old, new))
    assert roles(before) == {"fell": {"PATIENT": "fare", "TIME": "today"}}
    assert roles(after) == {"fell": {"AGENT": "fare", "TIME": "today"}}
    assert new.evaluate(everyday)["role_f1"] > old.evaluate(everyday)["role_f1"] - 0.015
    kept = subnet.kept_scores()
    assert 0.7 < kept["kept_all_roles_f1"] < 1 and kept["kept_sentences"] == 300
    assert subnet.state_dict().keys() == old.part("roles").state_dict().keys()


def test_the_papers_parser_keeps_the_long_sentences_after_short_ones():
    data = GrammarDataModule(sentences=200, held_out=100)
    short = [row for row in to_records(data.rows("train")) if len(row["phrases"]) < 5][:8]
    old = load("parser-paper").part("interclause")
    new = fine_tuned(load("parser-paper").part("interclause"), short, 20)
    before, after = (subnet.evaluate(data.rows("test"))["accuracy"] for subnet in (old, new))
    assert after > before - 0.015 and new.evaluate(to_columns(short))["accuracy"] == 1


def test_a_sentence_that_it_cannot_read_is_refused_before_training():
    rows = to_records(GrammarDataModule(sentences=3, held_out=0).rows("train"))
    rows[1]["words"][0] = "Zebras"
    with pytest.raises(ZooError, match=r"sentence 2 cannot be learned\. 'Zebras' is not in"):
        load("parser-paper").build_vocabulary(rows)
