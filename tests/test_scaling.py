"""Two DDP processes, and a two-worker Ray on loopback, against one process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from datamodules.word_order.datamodule import WordOrderDataModule
from zoo import load
from zoo.cluster import on_ray
from zoo.nas import Search, Settings
from zoo.nas.training import CandidateTrainer

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def two_cores():
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


@pytest.mark.parametrize(
    "options",
    [
        "--config mcnam-unimorph --data.path {toy} --trainer.max_epochs 6",
        "--config mcnam-adaptive-two-suffix --trainer.max_epochs 4",
        "--config parser-treebank --data.path {treebank} --trainer.max_epochs 2",
        "--config nas-fit --model.genome.layers [{{units:\t4}}] --data.path word-order-korean",
    ],
    ids=["analyser", "learner", "parser", "found-net"],
)
def test_ddp_agrees_with_one_process(options, zoo, command, toy_file, treebank_file):
    fit = ["fit", *options.format(toy=toy_file, treebank=treebank_file).split(" ")]
    alone = zoo(*fit, "--output", "one")
    ddp = "--trainer.devices=2", "--trainer.strategy=ddp", "--trainer.accelerator=cpu"
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    both = subprocess.run(
        [*command, *fit, *ddp, "--output=two"], capture_output=True, text=True, env=loopback
    )
    assert alone.code == both.returncode == 0, both.stderr
    assert both.stderr.count("Saved the model") == 1
    assert len(both.stdout.splitlines()) == len(alone.out.splitlines())
    assert load("two").card["metrics"] == pytest.approx(load("one").card["metrics"], abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        (
            "search --config nas-korean --search.generations 2",
            ["model.safetensors", "candidates.csv"],
        ),
        ("reproduce mcnam-rules --networks 24 --epochs 3", ["results.csv"]),
    ],
    ids=["search", "reproduce"],
)
def test_ray_gives_the_result_of_one_process(zoo, arguments, files):
    Path("datamodules.py").write_text("raise RuntimeError('a file of the user')")
    assert zoo(*arguments.split(), "--output", "one").code == 0
    spread = zoo(*arguments.split(), "--ray", "--output", "two")
    assert spread.code == 0 and "Ray has 2 cores" in spread.err
    for name in files:
        assert Path("two", name).read_bytes() == Path("one", name).read_bytes()


def test_a_running_ray_is_joined_by_its_address(zoo, command):
    search = "search", "--config=nas-korean", "--search.generations=0", "--search.population=4"
    assert zoo(*search, "--output=one").code == 0
    with on_ray():
        address = sys.modules["ray"].get_runtime_context().gcs_address
        assert address.startswith("127.")
        subprocess.run([*command, *search, "--output=two", "--ray", address], check=True)
    assert (
        load("one")
        .stored_weights()["stack.theta"]
        .equal(load("two").stored_weights()["stack.theta"])
    )


def test_ray_stays_on_loopback_when_the_user_has_imported_it_first():
    code = """import os, ray, zoo.cluster
before = dict(os.environ)
with zoo.cluster.on_ray():
    assert ray.get_runtime_context().gcs_address.startswith("127.")
assert dict(os.environ) == before"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_no_model_assumes_the_cpu(toy_file, treebank_file):
    script = Path(__file__).with_name("other_device.py")
    subprocess.run([sys.executable, script, toy_file, treebank_file], check=True)


def test_a_killed_worker_loses_nothing(tmp_path):
    def search():
        return Search(WordOrderDataModule(), Settings(population=8, generations=2, steps=50))

    class Doomed(CandidateTrainer):
        def refit(self, genome):
            if not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().refit(genome)

    whole, broken = search(), search()
    broken.trainer.__class__ = Doomed
    with on_ray():
        model = broken.run()
    assert (tmp_path / "killed").exists() and model.stored_weights()["stack.theta"].equal(
        whole.run().stored_weights()["stack.theta"]
    )
    assert broken.progress == whole.progress
