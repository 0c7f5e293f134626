"""The slow tier: the wheel outside the checkout, and runs that are killed."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from zoo import list_models

pytestmark = pytest.mark.slow


def test_the_wheel_works_offline_beside_a_users_own_folders(tmp_path, toy_file):
    def run(*arguments, **options):
        return subprocess.check_output(list(map(str, arguments)), text=True, **options)

    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", Path(__file__).parent.parent)
    site, work = tmp_path / "site", tmp_path / "work"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        site,
        *tmp_path.glob("dist/*.whl"),
    )
    for name in ("datamodules/__init__.py", "checkpoints/__init__.py", "cli.py"):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("raise RuntimeError('a file of the user')")
    there = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}}

    zoo = site / "bin" / "zoo"
    assert len(run(zoo, "list", **there).splitlines()) == len(list_models())
    assert "talo N;IN+ESS;SG" in run(zoo, "run", "mcnam-fin", "linjassa", "talossa", **there)
    assert "[Mary AGENT]" in run(zoo, "run", "parser-en", "Mary opened the door.", **there)
    run(
        zoo,
        "fit",
        "--config",
        "mcnam-unimorph",
        "--data.path",
        toy_file,
        "--output",
        "mine",
        **there,
    )
    code = "import zoo; print(zoo.__file__, *zoo.load('mine').predict(['kekilarda']))"
    printed = run(sys.executable, "-c", code, **there)
    assert printed.startswith(str(site)) and "keki N;LOC;PL" in printed


def test_a_run_killed_again_and_again_ends_like_an_unbroken_one(command, fit_toy, tmp_path):
    def fit(name):
        return [
            *command,
            *fit_toy,
            "--trainer.max_epochs=45",
            f"--output={tmp_path / name}",
            "--resume",
        ]

    subprocess.run(fit("whole"), check=True)
    rng, checkpoint = random.Random(0), tmp_path / "killed/training/split.ckpt"
    for _ in range(3):
        with subprocess.Popen(fit("killed"), stderr=subprocess.PIPE) as process:
            process.stderr.read(1)  # the data has been read, so training is about to start
            time.sleep(rng.uniform(1, 3))
            process.kill()
    assert checkpoint.exists()
    subprocess.run(fit("killed"), check=True)
    whole, killed = (tmp_path / name / "model.safetensors" for name in ("whole", "killed"))
    assert whole.read_bytes() == killed.read_bytes()


def test_a_search_killed_again_and_again_ends_like_an_unbroken_one(command, tmp_path):
    def search(name):
        settings = "--config", "nas-korean", "--search.generations", "8", "--search.folds", "1"
        return [*command, "search", *settings, "--resume", "--output", tmp_path / name]

    subprocess.run(search("whole"), check=True)
    state = tmp_path / "killed" / "search" / "state.json"
    for _ in range(2):
        size, process = (
            state.stat().st_size if state.exists() else 0,
            subprocess.Popen(search("killed")),
        )
        while process.poll() is None and not (state.exists() and state.stat().st_size > size):
            time.sleep(0.02)
        process.kill()
        assert process.wait() != 0
    subprocess.run(search("killed"), check=True)
    for name in "model.safetensors", "candidates.csv":
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
