import csv
import json
import shutil
from pathlib import Path

import pytest
import toy

from zoo import load
from zoo.training.callbacks import ResumePoint

SHORT = ("--trainer.max_epochs", 4)


def weights(folder):
    return (Path(folder) / "model.safetensors").read_bytes()


def test_fit_leaves_a_card_logs_and_checkpoints(toy_model, toy_file):
    card = (toy_model / "README.md").read_text()
    assert "new_lemma_accuracy" in card and "went on over all rows" in card
    assert "--data.path toy.tsv" in card and str(toy_file.parent) not in card
    with (toy_model / "training/split/version_0/metrics.csv").open() as file:
        losses = [float(row["train_loss"]) for row in csv.DictReader(file) if row["train_loss"]]
    assert losses[-1] < losses[0] / 3
    forms = ["kekilarda", toy.lemmas(60)[0]]
    assert load(toy_model / "training/all-rows.ckpt").predict(forms) == load(toy_model).predict(
        forms
    )


def test_the_cards_metrics_come_from_weights_that_never_saw_the_test_rows(zoo, fit_toy, toy_model):
    checkpoint = toy_model / "training/split.ckpt"
    assert not all(map(load(checkpoint).knows, toy.lemmas(60)))
    metrics = load(toy_model).card["metrics"]
    code, out, err = zoo("test", *fit_toy[1:], "--ckpt_path", checkpoint)
    scores = {line.split()[0]: line.split()[2] for line in out.splitlines()}
    assert code == 0 and int(scores["test_new_lemma_accuracy"]) == metrics["new_lemma_forms"] > 0
    assert "trained on these rows" not in err
    other_split = zoo("test", *fit_toy[1:], "--ckpt_path", checkpoint, "--data.seed=1")
    assert "trained on these rows" in other_split.err
    assert "trained on these rows" in zoo("test", *fit_toy[1:], "--ckpt_path", toy_model).err


def test_validate_and_predict_take_the_saved_config(zoo, toy_model):
    config = toy_model / "training/config.yaml"
    assert "val_accuracy" in zoo("validate", "--config", config).out
    forms = {
        json.loads(line)["form"] for line in zoo("predict", "--config", config).out.splitlines()
    }
    assert forms == {form for _, form, _ in toy.rows(toy.lemmas(60))}


def test_a_seed_gives_one_result_whatever_the_order_of_rows_and_tags(zoo, fit_toy, tmp_path):
    turned = [(a, b, ";".join(c.split(";")[::-1])) for a, b, c in toy.rows(toy.lemmas(60))[::-1]]
    code, out, err = zoo(*fit_toy, *SHORT, "--output", "a")
    assert code == 0 and out.startswith("accuracy") and "epoch 4/4" in err
    zoo(*fit_toy[:-1], toy.write(tmp_path / "turned", turned), *SHORT, "--output", "b")
    zoo(*fit_toy, *SHORT, "--output", "c", "--seed_everything", 1)
    assert weights("a") == weights("b") != weights("c")


@pytest.mark.parametrize("stop", [("split", 1), ("split", 3), ("all-rows", 0), ("all-rows", 1)])
def test_a_resumed_run_ends_like_an_unbroken_one(zoo, refused, fit_toy, monkeypatch, stop):
    zoo(*fit_toy, *SHORT, "--output", "whole")
    save = ResumePoint.on_train_epoch_end

    def save_and_fail(self, trainer, model):
        save(self, trainer, model)
        if (self.run["phase"], trainer.current_epoch) == stop:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("zoo.training.callbacks.SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(ResumePoint, "on_train_epoch_end", save_and_fail)
        assert "No space" in refused(*fit_toy, *SHORT, "--output", "broken")
    assert "unfinished run" in refused(*fit_toy, *SHORT, "--output", "broken")
    assert zoo(*fit_toy, *SHORT, "--output", "broken", "--resume").code == 0
    assert weights("broken") == weights("whole")
    assert load("broken").card["metrics"] == load("whole").card["metrics"]


@pytest.mark.parametrize(
    "text", ["card: {summary: 2024-13-45}", "[" * 3000, "trainer: {devices: 1}\ntrainer: {}"]
)
def test_a_broken_config_is_named(refused, tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    assert "not valid YAML" in refused("fit", "--config", "mine.yaml")


def test_a_model_is_replaced_only_when_asked(zoo, refused, fit_toy, toy_model):
    shutil.copytree(toy_model, "model")
    Path("model/notes.txt").write_text("mine")
    arguments = (*fit_toy, "--output", "model")
    assert "--overwrite" in refused(*arguments)
    assert "model.lr 0.01" in refused(*arguments, "--resume", "--model.lr=0.5")
    assert "other rows" in refused(*arguments, "--resume", "--data.test=0.2")
    assert "nowhere" in refused(*arguments, "--overwrite", "--data.path", "nowhere")
    for _ in range(2):
        assert "diverged" in refused(*arguments, "--overwrite", "--model.lr=1e9")
    assert weights("model") == weights(toy_model)
    assert load("model/training/replaced/all-rows.ckpt").card == load(toy_model).card
    assert zoo(*arguments, *SHORT, "--overwrite").code == 0
    short = weights("model")
    assert zoo(*arguments, "--trainer.max_epochs", 6, "--resume").code == 0
    assert len({short, weights("model"), weights(toy_model)}) == 3
    assert Path("model/notes.txt").read_text() == "mine"
    assert not Path("model/training/replaced").exists()
    zoo(
        *arguments, "--trainer.max_epochs=6", "--resume", "--card.license=mit", "--card.examples=ke"
    )
    assert load("model").card.items() >= {"license": "mit", "all_rows": True}.items()


def test_a_checkpoint_trains_on_into_another_folder(zoo, fit_toy, toy_model):
    start = ("--ckpt_path", toy_model / "training/all-rows.ckpt", "--finish", 0)
    code, _, err = zoo(*fit_toy, *start, "--trainer.max_epochs", 26, "--output", "longer")
    assert code == 0 and "epoch 25/26" in err and "epoch 0/26" not in err


def test_mixed_precision_trains(zoo, fit_toy):
    assert zoo(*fit_toy, "--trainer.max_epochs=1", "--trainer.precision=bf16-mixed").code == 0


def test_training_stops_early_when_validation_stalls(zoo, fit_toy):
    stalled = ("--model.lr", 1e-30, "--trainer.max_epochs", 30, "--finish", 0)
    assert "epoch 11/30" in zoo(*fit_toy, *stalled, "--output", "model").err
    assert "epoch 12/30" not in zoo(*fit_toy, *stalled, "--output", "model", "--resume").err


def test_a_file_too_small_to_split_still_trains(zoo, tmp_path):
    (tmp_path / "wide.csv").write_text("lemma,1SG.PST,2SG.PST\nka,kan,kas\nmi,min,mis\n")
    assert zoo("fit", "--config", "mcnam-unimorph", "--data.path", "wide.csv").code == 0
    assert "mi 2SG;PST" in zoo("run", "lightning_logs/version_0", "mis").out
    assert "None were measured" in Path("lightning_logs/version_0/README.md").read_text()


def test_a_config_extends_another_and_declares_a_language(zoo, tmp_path):
    (tmp_path / "mine.yaml").write_text(
        """
extends: mcnam-gated
data:
  phones: {t: stop, sh: hiss, n: nasal, a: vowel low, i: vowel high}
  roots: {CVC: 8}
  rules: plural
  declare: {plural: {inflections: [{SG: {}, PL: {prefix: shi}}]}}
trainer: {max_epochs: 60}
card: {limits: "One: a note."}
"""
    )
    assert zoo("fit", "--config", "mine.yaml", "--output", "model").code == 0
    model = load("model")
    root = model.codec.answers[0][0]
    assert [w.analyses[0].features for w in model.predict([root, f"shi{root}"])] == [["SG"], ["PL"]]
    assert model.card["limits"] == "One: a note."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--config mcnam-unimorf", "Did you mean 'mcnam-unimorph'"),
        ("--model.dropout 2", "dropout must be"),
        ("--model.lrr 2", "Did you mean 'lr'"),
        ("--trainer.max_epoch5 2", "Did you mean 'max_epochs'"),
        ("--trainer.val_check_interval 5000 --output out", "val_check_interval"),
        ("--trainer.max_epochs many", "trainer.max_epochs: Expected"),
        ("--card.name [a,b]", "card's name cannot be"),
        ("--data.test 0.9", "at most 0.45"),
        ("--trainer.accelerator abacus", "abacus"),
        ("--model.lr 1e9 --trainer.max_epochs 2", "diverged"),
        ("--ckpt_path nowhere.ckpt", "nowhere.ckpt"),
    ],
)
def test_a_mistake_gets_one_message(refused, fit_toy, arguments, message):
    assert message in refused(*fit_toy, *arguments.split())


def test_a_missing_file_and_a_wrong_rule_are_named(refused):
    assert "no rule 'sufix'" in refused("fit", "--config", "mcnam-paper", "--data.rules", "sufix")
    assert "path" in refused("fit", "--config", "mcnam-unimorph")


def test_a_picked_networks_recipe_gives_it_again_and_a_changed_one_claims_no_pick(zoo):
    name, short = "mcnam-v2-suffix", "--trainer.max_epochs=1"
    assert zoo("fit", "--config", name, "--output", "same").code == 0
    same, bundled = load("same"), load(name)
    assert same.generated_language == bundled.generated_language
    assert same.card["metrics"] == pytest.approx(bundled.card["metrics"], abs=0.16)
    assert "picked by its test score" in Path("same/README.md").read_text()
    assert zoo("fit", "--config", name, short, "--seed_everything=4", "--output=other").code == 0
    other = load("other")
    assert other.generated_language == "suffix/4" and other.seeds == [4]
    assert "selection" not in other.card
    scores = json.loads(zoo("evaluate", name, "morphology-suffix", "--json").out)
    assert scores["root_accuracy"] == pytest.approx(bundled.card["metrics"]["root_accuracy"])


def test_generated_languages_are_not_mixed_up(refused):
    assert "one language" in refused("fit", "--config=mcnam-paper", "--data.rules=[suffix, prefix]")
    assert "lacks it" in refused("test", "--config=mcnam-v2-suffix", "--ckpt_path=mcnam-v2-prefix")
