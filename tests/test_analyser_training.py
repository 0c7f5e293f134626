"""The Analyser under Lightning: checkpoints, limits, and fine-tuning that keeps what it knew."""

import subprocess
import sys

import pytest
import torch
import toy
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader

from datamodules.unimorph.datamodule import UniMorphDataModule
from zoo import ZooError, load
from zoo.mcnam import Analyser
from zoo.tasks import to_records
from zoo.training.quiet import quiet_lightning
from zoo.training.recipe import fit


def columns(rows):
    lemmas, forms, tags = zip(*rows, strict=True)
    return {"lemma": lemmas, "form": forms, "features": [bundle.split(";") for bundle in tags]}


@pytest.mark.parametrize("has_loaders", [False, True])
def test_a_checkpoint_is_calibrated_and_resumes_as_if_it_were_not(has_loaders, toy_file, tmp_path):
    def run(callbacks, path=None):
        model, data = Analyser(), UniMorphDataModule(toy_file, batch_size=128)
        sources = [data]
        if has_loaders:
            model.build_vocabulary(data.rows("train"))
            splits = (to_records(data.rows(split)) for split in ("train", "validation"))
            sources = [DataLoader(rows, 128, collate_fn=list) for rows in splits]
        options = {"callbacks": callbacks, "enable_checkpointing": bool(callbacks)}
        with quiet_lightning():
            trainer = Trainer(max_epochs=2, logger=False, enable_progress_bar=False, **options)
            trainer.fit(model, *sources, ckpt_path=path)
        return model.state_dict(), trainer.callback_metrics["val_gold_probability"]

    whole = run([ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)])
    first, last = (load(tmp_path / f"epoch={epoch}.ckpt") for epoch in (0, 1))
    prior = type(first.network.reranker)()
    assert (first.network.reranker.lemma_weight - prior.lemma_weight).abs().max() > 0.05
    torch.testing.assert_close(last.state_dict(), whole[0], atol=0, rtol=0)
    torch.testing.assert_close(run([], tmp_path / "epoch=0.ckpt"), whole, atol=0, rtol=0)


def test_a_limit_that_only_held_out_rows_pass_is_refused_before_training(tmp_path):
    rows = [(lemma, lemma + "s", f"N;T{n}") for n, lemma in enumerate(toy.lemmas(1100)[:1005])]
    data = UniMorphDataModule(toy.write(tmp_path / "many.tsv", rows))
    assert data.size("train") < 1000
    with pytest.raises(ZooError, match="1,006 tags"):
        Analyser().build_vocabulary(data)


def test_fine_tuning_keeps_old_rows_learns_new_ones_and_takes_corrections(toy_model, tmp_path):
    old = toy.rows(toy.lemmas(60))
    new = [(lemma, lemma + "zö", "N;ABL;SG") for lemma in toy.lemmas(12, seed=2)]
    lemma, form, _ = old.pop(5)
    new.append((lemma, form, "N;ABL;SG"))
    model, data = load(toy_model), UniMorphDataModule(toy.write(tmp_path / "new.tsv", new), 0, 0)
    scores = fit(model, data, tmp_path / "model", max_epochs=100, enable_progress_bar=False).scores
    tuned = load(tmp_path / "model")
    kept, learned = tuned.evaluate(columns(old)), tuned.evaluate(columns(new))
    assert kept["accuracy"] >= 0.99 and kept["calibration_error"] < 0.05
    assert learned["accuracy"] == 1
    assert scores["kept_accuracy"] >= 0.95 and scores["kept_forms"] > 10


def test_the_codecs_need_no_torch():
    code = "import sys, zoo.mcnam.real.codec, zoo.mcnam.paper.codec; exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
