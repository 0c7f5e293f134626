import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file, save_file

from zoo import ZooError, list_models, load
from zoo.io.checksums import file_checksum, saved_checksums
from zoo.pretrained.catalogue import BUNDLED
from zoo.pretrained.folder import read_config

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1 / "model", tmp_path / "model")


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | changes))


@pytest.mark.parametrize("name", ["model", "model.ckpt"])
def test_format_1_still_opens(name):
    best = load(FORMAT_1 / name).predict(["kekilarda"])[0].analyses[0]
    assert (best.lemma, best.features) == ("keki", ["N", "LOC", "PL"])


@pytest.mark.parametrize("name", ["paper-parser", "treebank-parser"])
def test_format_1_parsers_still_open(name):
    (parse,) = load(FORMAT_1 / name).predict(["The dog chased a cat"])
    assert "[The dog AGENT] [chased ACTION] [a cat PATIENT]" in str(parse)


def test_a_format_1_search_still_opens_and_resumes(zoo):
    shutil.copytree(FORMAT_1 / "search", "old")
    results = load("old").predict(["NP NP PP VP", "VP NP PP NP"])
    assert [result.label for result in results] == [1, 0]
    config = "--config", "old/search/config.yaml", "--search.generations", 2
    assert zoo("search", *config, "--output", "old", "--resume").code == 0


@pytest.mark.parametrize(
    "name",
    [
        "parser-paper",
        "parser-en",
        "nas-acceptability",
        "mcnam-tgl",
        "mcnam-v2-suffix",
        "mcnam-adaptive-two-prefix",
    ],
)
def test_a_saved_copy_predicts_the_same(name, tmp_path):
    model = load(name)
    model.save_pretrained(tmp_path / "copy")
    copy = load(str(tmp_path / "copy"))
    assert type(copy) is type(model) and not copy.training
    assert copy.predict(model.card["examples"]) == model.predict(model.card["examples"])
    assert sorted(os.listdir(tmp_path / "copy")) == [
        "README.md",
        "config.json",
        "model.safetensors",
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99}, "format version 99.*Upgrade"),
        ({"kind": "os.system"}, "kind 'os.system' is registered"),
        ({"hyperparameters": {"colour": 1}}, "make no model"),
        ({"hyperparameters": None}, "does not describe"),
    ],
)
def test_a_bad_config_is_named(folder, changes, message):
    edit_config(folder, **changes)
    with pytest.raises(ZooError, match=message):
        load(folder)


def test_missing_and_cut_weights_are_refused(folder):
    path = folder / "model.safetensors"
    save_file({k: v for k, v in load_file(path).items() if k != "network.parts"}, path)
    with pytest.raises(ZooError, match=r"network\.parts"):
        load(folder)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ZooError, match="cut short"):
        load(folder)


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"state_dict": {}, "zoo": Trap()}, tmp_path / "trap.ckpt")
    with pytest.raises(ZooError, match="not a checkpoint of plain weights"):
        load(tmp_path / "trap.ckpt")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("step", range(8))
def test_a_save_stopped_at_any_step_leaves_one_whole_model(folder, step, monkeypatch):
    old, new, calls = load(folder), load("mcnam-v1-suffix"), iter(range(99))

    def failing(function):
        def call(*arguments, **options):
            if next(calls) >= step:
                raise OSError(28, "No space left on device")
            return function(*arguments, **options)

        return call

    with monkeypatch.context() as patch, pytest.raises(OSError):
        for name in ("fsync", "rename", "replace", "rmdir"):
            patch.setattr(os, name, failing(getattr(os, name)))
        new.save_pretrained(folder)
    assert load(folder).kind == (old.kind if step <= 3 else new.kind)
    old.save_pretrained(folder)
    assert load(folder).kind == old.kind


def test_a_save_spares_files_that_are_not_ours(tmp_path):
    (tmp_path / "README.md").write_text("my thesis")
    with pytest.raises(ZooError, match=r"README\.md is not part of a model"):
        load("mcnam-v1-suffix").save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "my thesis"


def test_a_users_text_stays_text_in_the_card(folder):
    model = load(folder)
    model.card |= {"data": "x\n---\n<script>[a](b)", "command": "zoo fit\n```\n<img>"}
    model.save_pretrained(folder)
    card = ModelCard.load(folder / "README.md")
    assert card.data.eval_results[0].dataset_name == model.card["data"]
    assert r"\<script\>\[a\](b)" in card.text and "\n<img>" not in card.text


def test_a_folder_with_a_bundled_name_is_not_passed_over(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    folder.rename("mcnam-fin")
    with pytest.raises(ZooError, match="both a bundled model and a folder"):
        load("mcnam-fin")
    assert load("./mcnam-fin").knows("keki")


def test_weights_with_a_zeroed_tail_are_refused(tmp_path):
    load("nas-korean").save_pretrained(tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-16] + bytes(16))
    with pytest.raises(ZooError, match="does not have the checksum"):
        load(tmp_path)


@pytest.mark.parametrize("name", list_models())
def test_a_bundled_model_has_the_checksums_of_its_three_files(name):
    found = {file.name: file_checksum(file) for file in (BUNDLED / name).iterdir()}
    assert saved_checksums("config.json", read_config(BUNDLED / name)) == found
