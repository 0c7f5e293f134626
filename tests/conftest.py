import os
import sys
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import loopback

SERVER, HOME = loopback.Server(), TemporaryDirectory()
os.environ |= SERVER.environment(HOME.name)

import parses
import pytest
import torch
import toy
from hypothesis import settings
from pytorch_lightning import Trainer

from zoo.commands.main import main
from zoo.training.quiet import quiet_lightning

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)

SILENT = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar"), False)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def zoo(capfd, tmp_path, monkeypatch):
    """Runs the CLI in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        return Outcome(main(list(map(str, arguments))), *capfd.readouterr())

    return run


@pytest.fixture(autouse=True)
def no_global_seed():
    """`seed_everything` leaves its seed in the environment, where the next test would find it."""
    yield
    os.environ.pop("PL_GLOBAL_SEED", None)


@pytest.fixture
def hub():
    SERVER.requests.clear()
    return SERVER


@pytest.fixture
def refused(zoo):
    """Runs a mistaken command, and returns its message."""

    def run(*arguments):
        code, out, err = zoo(*arguments)
        assert code == 1 and not out and "Traceback" not in err and "Namespace" not in err
        return err

    return run


@pytest.fixture(scope="session")
def command():
    return [sys.executable, "-m", "zoo"]


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return toy.write(tmp_path_factory.mktemp("data") / "toy.tsv", toy.rows(toy.lemmas(60)))


@pytest.fixture(scope="session")
def treebank_file(tmp_path_factory):
    return parses.toy_treebank(tmp_path_factory.mktemp("data") / "toy.conllu")


@pytest.fixture(scope="session")
def table_file(tmp_path_factory):
    rng, lines = Random(0), ["id,note,length,count,region,outcome"]
    for number in range(400):
        length, count = round(rng.gauss(0, 1), 2), rng.randrange(10)
        region = rng.choice(["North", "South", "NA"])
        outcome = "yes" if length + (count - 4.5) / 4 + (region == "North") > 0.3 else "no"
        cells = (
            number,
            f"seen on day {number}",
            length if number % 20 else "",
            count,
            region,
            outcome,
        )
        lines.append(",".join(map(str, cells)))
    (path := tmp_path_factory.mktemp("data") / "table.csv").write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="session")
def fit_toy(toy_file):
    return ["fit", "--config", "mcnam-unimorph", "--data.path", str(toy_file)]


@pytest.fixture(scope="session")
def toy_model(fit_toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "toy"
    assert main([*fit_toy, "--output", str(folder), "--trainer.max_epochs", "25"]) == 0
    return folder


@pytest.fixture(scope="session")
def train():
    def run(model, data, epochs):
        with quiet_lightning():
            Trainer(accelerator="cpu", max_epochs=epochs, **SILENT).fit(model, datamodule=data)
        return model

    return run
