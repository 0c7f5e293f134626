"""We replace only what we wrote and is unchanged, and never an input."""

import os
import pickle
import shlex
import shutil
import signal
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest

from datamodules.word_order.datamodule import WordOrderDataModule
from zoo import ZooError, load
from zoo.io.output_folder import RECORD, OutputFolder
from zoo.training.run_folder import RunFolder

FORMAT_1 = Path(__file__).parent / "data" / "format-1"
FIT = "fit", "--config=mcnam-v1-suffix", "--output=out", "--trainer.max_epochs=1"
FEW = "--search.population=4", "--search.steps=5", "--search.folds=1", "--search.generations=0"
SEARCH = "search", "--config=nas-korean", "--output=out", *FEW
STUDY = "reproduce", "mcnam-rules", "--output=out", "--networks=1", "--epochs=1"
BUILD = "data", "build", "word-order-korean", "--output=out"


def contents(folder="out"):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def put(name, content=b"mine"):
    (path := Path("out", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("run", "names"),
    [
        (FIT, ["training/config.yaml", "README.md", "training"]),
        (SEARCH, ["search/config.yaml", "front.csv", "front/9-weights/README.md"]),
        (STUDY, ["settings.yaml", "figure-2.png", "report.md"]),
        (BUILD, ["README.md", "data/test.parquet"]),
    ],
)
def test_a_users_file_is_never_replaced(refused, run, names):
    for name in names:
        path = put(name)
        refused(*run)
        assert name in refused(*run, "--overwrite") and contents() == {path: b"mine"}
        shutil.rmtree("out")


@pytest.mark.parametrize(
    ("run", "flags"),
    [(FIT, ["--overwrite", "--resume"]), (SEARCH, ["--resume"]), (BUILD, ["--overwrite"])],
)
def test_an_edited_file_is_never_replaced(zoo, refused, run, flags):
    assert zoo(*run).code == 0
    saved = contents()
    for path in (path for path in saved if path.name != RECORD and "version_0" not in path.parts):
        path.write_bytes(saved[path] + b"\n")
        for flag in flags:
            refused(*run, flag)
        assert contents() == saved | {path: saved[path] + b"\n"}
        path.write_bytes(saved[path])
    notes = [put(f"{path.parent.relative_to('out')}/notes.txt") for path in saved]
    assert zoo(*run, "--overwrite").code == 0
    assert all(map(Path.exists, notes)) and not Path("out/kept").exists()


def test_a_study_replaces_its_own_files_and_starts_from_its_settings(zoo, refused):
    assert zoo(*STUDY).code == 0
    settings, photo = Path("out/settings.yaml").read_bytes(), put("photo.png")
    assert zoo(*STUDY, "--config=out/settings.yaml", "--seed=1", "--overwrite").code == 0
    assert Path("out/settings.yaml").read_bytes() == settings
    assert "seed: 1" in Path("out/settings-latest.yaml").read_text()
    other = "reproduce", "parser-dynamics", "--parser=parser-paper"
    assert zoo(*other, "--output=out", "--overwrite").code == 0
    assert {path.stem for path in Path("out").glob("*.png")} == {"figure-3", "figure-4", photo.stem}
    put("report.md")
    assert "has changed" in refused(*STUDY, "--overwrite")


def test_a_run_resumes_from_its_config_but_not_over_another_model(zoo, refused):
    assert zoo(*FIT).code == 0
    config = Path("out/training/config.yaml")
    config.write_text(edited := config.read_text().replace("max_epochs: 1", "max_epochs: 2 # more"))
    assert zoo("fit", "--config", config, "--resume").code == 0 and config.read_text() == edited
    load("nas-korean").save_pretrained("out")
    assert "own any more" in refused("fit", "--config", config, "--resume")
    assert zoo("fit", "--config", config, "--overwrite").code == 0 and config.read_text() == edited


def test_an_input_is_never_replaced(zoo, refused):
    load("parser-paper").save_pretrained("out")
    os.symlink("out", "link")
    assert "is an input" in refused("assemble", "link", "--output=out", "--overwrite")
    assert "is an input" in refused("fit", "--start=link", "--output=out", "--overwrite")
    load("nas-korean").save_pretrained("out")
    assert "is an input" in refused("export", "link", "--output=out/config.json", "--overwrite")
    assert zoo("plot", "link", "genome", "--output", put("net.csv"), "--overwrite").code == 0
    Path("words.csv").write_text("talossa")
    plot = "plot", "mcnam-fin", "clusters", "--input=words.csv", "--overwrite"
    assert "is an input" in refused(*plot, "--output=./words.csv")
    shutil.rmtree("out")
    assert zoo(*SEARCH).code == 0
    os.symlink("out/candidates.csv", "rows.csv")
    table = "search", "--config=nas-table", "--data.path=rows.csv", "--data.target=generation"
    assert "is an input" in refused(*table, "--output=out", "--overwrite")
    WordOrderDataModule().save_dataset("rows")
    with pytest.raises(ZooError, match="is an input"):
        WordOrderDataModule(path="rows").save_dataset("rows", overwrite=True)


def test_a_file_that_turns_up_during_a_run_is_kept_and_so_is_the_run(zoo):
    with RunFolder("out") as folder:
        folder.begin("settings", "split", is_fresh=True)
        put("README.md")
        folder.save_model(load("nas-korean"))
    assert load("out").task == "table" and Path("out/kept/1/README.md").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("sample", "run"),
    [
        ("model", (*FIT, "--overwrite")),
        ("corpus", (*BUILD, "--overwrite")),
        ("search", (*SEARCH, "--overwrite")),
        ("search", ("search", "--config=out/search/config.yaml", "--output=out", "--resume")),
    ],
)
def test_nothing_is_lost_from_a_folder_without_a_record(zoo, sample, run):
    shutil.copytree(FORMAT_1 / sample, "out")
    put("README.md")
    before = contents()
    assert zoo(*run).code == 0 and Path("out/README.md").read_bytes() != b"mine"
    assert {*before.values()} <= {*contents().values()}
    kept = contents("out/kept")
    assert zoo(*run).code == 0 and contents("out/kept") == kept


def test_two_runs_never_share_a_folder(zoo, refused):
    with RunFolder(None) as first, RunFolder(None) as second:
        assert (first.path.name, second.path.name) == ("version_0", "version_1")
    with RunFolder("out"):
        for run in FIT, SEARCH, STUDY, BUILD, ("demo", "nas-korean", "--space=out"):
            assert "Another run" in refused(*run)
    assert not Path("out").exists() and not os.listdir("lightning_logs")


def test_other_ddp_processes_agree_on_the_folder_and_write_nothing(zoo, monkeypatch):
    with RunFolder(None) as first:
        assert pickle.loads(pickle.dumps(first)).path == first.path
        before = contents(".")
        monkeypatch.setenv("NODE_RANK", "1")
        with RunFolder(None) as other, other.writing(other.checkpoint("split")):
            other.begin("settings", "split", is_fresh=True)
            other.save_model(load("nas-korean"))
        assert other.path == first.path and contents(".") == before


def test_the_record_is_true_wherever_a_kill_falls(tmp_path, monkeypatch):
    """The folder is copied before each change to it, as a kill at that moment would leave it."""
    copies, numbers = [], count()

    def copying(change):
        def call(*arguments, **options):
            copies.append(shutil.copytree(tmp_path / "out", tmp_path / str(next(numbers))))
            return change(*arguments, **options)

        return call

    with OutputFolder(tmp_path / "out", record=RECORD) as folder, monkeypatch.context() as patch:
        for name in "rename", "replace", "unlink":
            patch.setattr(os, name, copying(getattr(os, name)))
        for content in b"old", b"new":
            folder.write({"a": content, "inner/b": content})
            with folder.writing(folder.path / "c") as partial:
                partial.write_bytes(content)
            folder.move("c", "d")
    assert len(copies) > 20
    for copy in copies:
        with OutputFolder(copy, record=RECORD) as folder:
            folder.check(["a", "inner/b", "c", "d"])
            pair = [(copy / name).read_bytes() for name in folder.existing(["a", "inner/b"])]
        assert pair in ([], [b"old"] * 2, [b"new"] * 2) and not (copy / "kept").exists()


def test_a_space_is_uploaded_privately_and_without_cuda(zoo):
    code, _, err = zoo("demo", "nas-korean", "--space", "my space; $HOME")
    upload = shlex.split(err.splitlines()[-1])
    assert code == 0 and upload[3:] == ["my space; $HOME", "--repo-type", "space", "--private"]
    index, *pins = Path(upload[3], "requirements.txt").read_text().splitlines()
    assert index.endswith("/whl/cpu") and all("==" in pin for pin in pins)
    assert [pin for pin in pins if pin.startswith("torch==") and pin.endswith("+cpu")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "advice"),
    [((*SEARCH, "--search.generations=9999"), "--resume"), ((*STUDY, "--epochs=99999"), "again")],
)
def test_sigterm_is_a_failure_with_advice(zoo, command, run, advice):
    with subprocess.Popen([*command, *run], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not Path("out").exists():
            time.sleep(0.05)
        time.sleep(2)
        process.terminate()
        assert advice in process.communicate(timeout=60)[1].splitlines()[-1]
    assert process.returncode == 128 + signal.SIGTERM
