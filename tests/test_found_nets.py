"""Found nets: what they say of values they never saw, how they read cells, and fine-tuning."""

import json
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import torch
from conftest import SILENT
from pytorch_lightning import Trainer, seed_everything
from torch.utils.data import DataLoader

from datamodules.word_order.datamodule import WordOrderDataModule, patterns
from zoo import ZooError, load
from zoo.nas import FoundNet, GenomeNetwork, Search, Settings
from zoo.plots.demo.answers import Answers
from zoo.tasks import to_columns
from zoo.tasks.table.scores import mcc
from zoo.training.quiet import quiet_lightning

GENOME = {"layers": [{"units": 8}], "lr": 0.1}


def fitted(net, rows, epochs=40, **facts):
    net.build_vocabulary(rows, facts={"target": "y", **facts})
    with quiet_lightning():
        loader = DataLoader(rows, batch_size=100, collate_fn=list)
        Trainer(accelerator="cpu", max_epochs=epochs, **SILENT).fit(net, loader)
    return net


def labels(net, rows):
    return [result.label for result in net.predict(rows)]


@pytest.fixture(scope="module")
def phones():
    """The label is the phone, where x is above 0. The speaker makes no difference."""
    cells = product("sSz", np.linspace(-2, 2, 16).tolist(), ["Ann", "Bo"])
    rows = [{"phone": p, "x": x, "speaker": who, "y": p if x > 0 else "z"} for p, x, who in cells]
    return fitted(FoundNet(GENOME), rows, 100, decimal_mark=",")


def test_letter_case_parts_categories_and_classes_only_where_training_did(phones):
    rows = [{"phone": phone, "x": 1.5, "speaker": "ANN"} for phone in "sSZ"]
    small, capital, unseen = phones.predict(rows)
    assert (small.label, capital.label, small.unknown) == ("s", "S", ())
    assert unseen.error and unseen.unknown == (("phone", "Z", "z"),)
    assert phones.evaluate(to_columns([rows[0] | {"y": "S"}]))["accuracy"] == 0


def test_a_number_is_read_as_in_the_training_file(phones, tmp_path):
    phones.save_pretrained(tmp_path)
    net, cells = load(tmp_path), ["1,5", 1.5, "1.877", "2.5", "inf", float("inf")]
    text, number, grouped, *refused = net.predict(
        {"phone": "s", "x": cell, "speaker": "Bo"} for cell in cells
    )
    assert text == number and grouped.unknown == (("x", 1877, 2),)
    assert all("finite number" in result.error for result in refused)
    assert net.data_facts()["decimal_mark"] == ","
    with pytest.raises(ZooError, match="x must be a finite"):
        FoundNet(GENOME).build_vocabulary([{"x": x, "label": x > 1} for x in (1, np.inf, 2)])


def test_an_unknown_value_is_listed_and_refused_only_if_the_verdict_rests_on_it(phones):
    rows = [("s", 1.5, "Anne"), ("sh", 1.5, "Bo"), ("sh", -1.5, "Bo"), ("s", None, "Bo")]
    rows = [dict(zip(("phone", "x", "speaker"), cells, strict=True)) for cells in rows]
    speaker, phone, idle_phone, gap = results = phones.predict(rows)
    assert [result.label for result in results] == ["s", None, "z", None]
    unknown = {"column": "speaker", "value": "Anne", "nearest": "Ann"}
    assert speaker.to_dict()["unknown"] == [unknown] and "'Anne' (nearest: 'Ann')" in str(speaker)
    assert "'sh'" in phone.error and idle_phone.unknown and "a gap in x" in gap.error
    assert results == [phones.predict([row])[0] for row in rows]
    assert phones.evaluate(to_columns(row | {"y": "s"} for row in rows))["rows"] == 4
    assert "Anne" in Answers({"net": phones}).judgement("net", json.dumps(rows[0]))
    with pytest.raises(ZooError, match="Row 2: The verdict"):
        phones.onnx_inputs(rows)


def test_an_unknown_symbol_matters_only_where_the_net_looks():
    texts = [" ".join(symbols) for n in (2, 3, 4) for symbols in product("abc", repeat=n)]
    genome = {"layers": [{"units": 8, "activation": "tanh", "recurrent": True}], "lr": 0.1}
    net = fitted(FoundNet(genome), [{"s": text, "y": text[-1]} for text in texts])
    early, last, only = net.predict(["q b a", "a b q", "q r"])
    assert early.label == "a" and early.unknown[0].value == "q" and last.error and only.error


def test_the_bundled_net_refuses_frames_that_it_never_saw(zoo):
    rows = [{"verb": "want", "frame": frame} for frame in ("banana", "NP Ved to VP")]
    code, out, _ = zoo("run", "nas-acceptability", *map(json.dumps, rows))
    assert code == 1 and out.count("refused") == 2 and "nearest: 'NP Ved to VP[" in out


def test_a_label_is_the_likeliest_by_its_own_number():
    net = load("nas-acceptability")
    verbs, frames = (column["values"] for column in net.hparams["vocabulary"]["columns"])
    results = net.predict({"verb": v, "frame": f} for v, f in product(verbs[::10], frames))
    assert net.hparams["tilt"] and 0.5 <= min(result.probability for result in results) < 0.51


def test_a_constant_guess_has_no_correlation():
    truth = np.array([0] * 9 + [1])
    assert mcc(np.zeros(10, int), truth, 2) == 0 and mcc(truth, truth, 2) == 1


def test_a_changed_network_changes_training_and_prediction():
    class Unsigned(GenomeNetwork):
        def forward(self, units, values):
            return super().forward(units, values.abs())

    class UnsignedNet(FoundNet):
        network_class = Unsigned

    rows = [{"x": x, "y": abs(x) > 1} for x in np.linspace(-2, 2, 40).tolist()]
    linear, wanted = {"layers": [], "lr": 0.3}, [True, False, True]
    assert labels(fitted(UnsignedNet(linear), rows), [-1.8, 0.1, 1.8]) == wanted
    assert labels(fitted(FoundNet(linear), rows), [-1.8, 0.1, 1.8]) != wanted


def test_fine_tuning_learns_new_rows_and_keeps_the_old(zoo, tmp_path):
    korean, english = patterns("korean", 4, 0), patterns("english", 4, 0)
    new = dict([pair for pair in english.items() if pair[1]][:30] + list(korean.items())[::80])
    lines = [f"{pattern},{label}" for pattern, label in new.items()]
    (tmp_path / "new.csv").write_text("\n".join(["pattern,label", *lines]))
    start = "--start", "nas-korean", "--data.path", "new.csv", "--trainer.max_epochs", 100
    assert "kept_accuracy" in zoo("fit", *start, "--output", "tuned").out
    net, old = load("tuned"), {text: label for text, label in korean.items() if text not in new}
    for rows, least in (new, 0.95), (old, 0.995):
        assert np.mean(np.equal(labels(net, list(rows)), list(rows.values()))) > least
    assert np.mean(np.equal(labels(load("nas-korean"), list(new)), list(new.values()))) < 0.7


def test_a_search_follows_seed_everything_and_leaves_the_generators_alone():
    def found(seed, **options):
        seed_everything(seed, verbose=False)
        before = torch.get_rng_state()
        net = Search(data, Settings(population=2, generations=0, steps=5), **options).run()
        assert net.is_trained and torch.get_rng_state().equal(before)
        return net.stored_weights()["stack.theta"].tolist()

    data = WordOrderDataModule(lengths=[3])
    assert found(1) == found(1) != found(2)
    assert found(1, follow_global_seed=False) == found(0)


def test_the_codec_needs_no_torch():
    code = "import sys, zoo.nas.codec, zoo.nas.judging; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
