"""`zoo.training.fit`, and what the CLI adds to it."""

import logging
import sys
from pathlib import Path

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch.utils.data import DataLoader

from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.unimorph.datamodule import UniMorphDataModule
from zoo import ZooError, load
from zoo.mcnam import Analyser, GatedLearner
from zoo.tasks.scores import explain, wilson
from zoo.training import fit
from zoo.training.quiet import quiet_lightning


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def test_the_function_gives_the_commands_model(zoo, fit_toy, toy_file):
    assert zoo(*fit_toy, "--trainer.max_epochs=3", "--output=command").code == 0
    model, data = Analyser(), UniMorphDataModule(toy_file)
    result = fit(model, data, "function", max_epochs=3, card={"license": "mit"})
    assert weights(result.folder) == weights("command")
    assert result.scores == load("command").card["metrics"] and data.size("test")
    assert model.predict(["kekilarda"]) == load("function").predict(["kekilarda"])
    assert "Gasser" in (card := Path("function/README.md").read_text()) and "Licence: mit" in card


@pytest.mark.parametrize("epoch", [0, 2])
def test_a_stopped_run_leaves_a_checkpoint_and_resumes(epoch, tmp_path, caplog, monkeypatch):
    class Stop(Callback):
        def on_train_batch_end(self, trainer, *_):
            if trainer.current_epoch == epoch:
                raise SIGTERMException

    def run(name, **options):
        return fit(GatedLearner(), ArtificialDataModule(), tmp_path / name, max_epochs=4, **options)

    monkeypatch.setattr(logging.getLogger("zoo"), "handlers", [caplog.handler])
    with pytest.raises(SystemExit) as stop:
        run("stopped", callbacks=[Stop()], overwrite=True)
    assert "--resume" in caplog.text and "without --overwrite" in caplog.text
    assert stop.value.code == 143 and load(tmp_path / "stopped/training/split.ckpt")
    assert weights(run("stopped", resume=True).folder) == weights(run("whole").folder)


def test_a_second_fit_of_one_object_is_that_of_its_saved_copy(tmp_path):
    file = toy.write(tmp_path / "rows.tsv", toy.rows(toy.lemmas(20)))

    def run(model, name):
        return fit(model, UniMorphDataModule(file), tmp_path / name, finish=1, max_epochs=2).folder

    saved = load(run(model := Analyser(), "first"))
    assert "Gasser" in saved.card["citation"]
    assert weights(run(model, "second")) == weights(run(saved, "copy"))


def test_a_checkpoint_claims_no_test_rows_that_the_first_model_saw(zoo, fit_toy):
    assert zoo(*fit_toy, "--trainer.max_epochs=1", "--output=first").code == 0
    config = "--config=first/training/config.yaml"
    assert zoo("fit", config, "--start=first", "--output=second").code == 0
    assert "may have been" in zoo("test", config, "--ckpt_path=second/training/split.ckpt").err


def test_a_loaded_model_is_prepared_before_a_users_loader_can_make_it_forget():
    rows = [{"form": "tomissa", "lemma": "tomi", "features": ["N", "IN+ESS", "SG"]}]
    with pytest.raises(ZooError, match="build_vocabulary"), quiet_lightning():
        Trainer(max_epochs=1, barebones=True).fit(
            load("mcnam-fin"), DataLoader(rows, collate_fn=list)
        )


def test_several_files_are_all_read(zoo):
    lemmas = toy.lemmas(20)
    files = [toy.write(Path(f"part {n}.tsv"), toy.rows(lemmas[n::2])) for n in (0, 1)]
    paths = "--data.path", files[0], f"--data.path={files[1]}"
    assert (
        zoo("fit", "-c", "mcnam-unimorph", *paths, "--trainer.max_epochs=1", "--output=m").code == 0
    )
    assert all(map(load("m").knows, lemmas))
    assert "--data.path 'part 0.tsv' --data.path 'part 1.tsv'" in load("m").card["command"]


def test_a_users_own_model_fits_and_runs_from_the_command_line(zoo, refused, monkeypatch):
    Path("my_models.py").write_text(
        "import zoo\nfrom zoo.mcnam import MCNAMV2\n\n"
        "@zoo.register\nclass CommandV2(MCNAMV2):\n    pass\n"
    )
    monkeypatch.setattr(sys, "path", [*sys.path])
    mine, short = ("--import", "my_models"), "--trainer.max_epochs=1"
    fitted = zoo(*mine, "fit", "--config=mcnam-paper", "--model=my_models.CommandV2", short)
    assert fitted.code == 0
    assert zoo(*mine, "fit", "--start=lightning_logs/version_0", short, "--output=m").code == 0
    assert type(load("m")).__name__ == "CommandV2"
    assert "No module named 'nowhere'" in refused(*mine, "--import=nowhere", "list")


def test_a_score_is_printed_with_its_rows_and_its_interval(zoo):
    Path("gold").write_text("linja\tlinjassa\tN;IN+ESS;SG\nlinja\tlinjasta\tN;IN+ABL;SG\n")
    first = zoo("evaluate", "mcnam-fin", "gold").out.splitlines()[0]
    assert first.split(maxsplit=2) == ["accuracy", "1.0000", "2 forms, 95% interval 0.34 to 1.00"]


def test_each_score_finds_its_own_count():
    scores = {"val_accuracy": 0.5, "val_forms": 2000, "val_new_accuracy": 0.5, "val_new_forms": 1}
    scores |= {"mcc": 0.3, "mcc_low": 0.1, "mcc_high": 0.6, "rows": 40}
    assert [score.basis for score in explain(scores)] == [
        "2,000 forms",
        "1 form, 95% interval 0.05 to 0.95",
        "40 rows, 95% interval 0.10 to 0.60",
    ]


@given(st.floats(0, 1), st.integers(1, 10**6))
def test_an_interval_holds_its_share_and_narrows_with_more_rows(share, size):
    (low, high), (later_low, later_high) = wilson(share, size), wilson(share, 4 * size)
    assert 0 <= low <= share + 1e-9 and share - 1e-9 <= high <= 1
    assert later_high - later_low < high - low
