"""Runs that are killed, or that run out of disk."""

import random
import resource
import subprocess
import time
from pathlib import Path

import pytest

from zoo import load

pytestmark = pytest.mark.slow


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


def test_sigterm_leaves_a_checkpoint_and_says_how_to_resume(command, fit_toy, tmp_path):
    fit = [*command, *fit_toy, "--trainer.max_epochs=100"]
    checkpoint = tmp_path / "lightning_logs/version_0/training/split.ckpt"
    with subprocess.Popen(fit, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.02)
        process.terminate()
        message = process.stderr.read()
    assert process.returncode == 143 and "Traceback" not in message
    assert "--resume --output lightning_logs/version_0" in message and load(checkpoint)


def test_a_search_killed_again_and_again_ends_like_an_unbroken_one(command, tmp_path):
    def search(name):
        settings = "--config", "nas-korean", "--search.generations", "8", "--search.folds", "1"
        return [*command, "search", *settings, "--resume", "--output", tmp_path / name]

    subprocess.run(search("whole"), check=True)
    rng, state = random.Random(0), tmp_path / "killed" / "search" / "state.json"
    for _ in range(2):
        size, process = (
            state.stat().st_size if state.exists() else 0,
            subprocess.Popen(search("killed")),
        )
        while process.poll() is None and not (state.exists() and state.stat().st_size > size):
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.3))
        process.kill()
        assert process.wait() != 0
    subprocess.run(search("killed"), check=True)
    for name in "model.safetensors", "candidates.csv":
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize("kind", ["fit", "search"])
def test_a_full_disk_spares_the_last_model_and_the_run_resumes(zoo, command, fit_toy, kind):
    def weights(folder):
        return Path(folder, "model.safetensors").read_bytes()

    def fill_the_disk():  # a write past this size fails, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    fit, search = [*fit_toy, "--trainer.max_epochs"], "search --config nas-korean --search.steps 30"
    run = fit if kind == "fit" else [*search.split(), "--search.generations"]
    for folder in "whole", "broken":
        assert zoo(*run, 1, "--output", folder).code == 0
    old, more = weights("broken"), [*run, "2", "--resume", "--output"]
    failed = subprocess.run(
        [*command, *more, "broken"], preexec_fn=fill_the_disk, capture_output=True, text=True
    )
    assert failed.returncode == 1 and "too large" in failed.stderr, failed.stderr
    assert "Traceback" not in failed.stderr and weights("broken") == old and load("broken")
    assert zoo(*more, "broken").code == zoo(*more, "whole").code == 0
    assert weights("broken") == weights("whole") and not list(Path("broken").rglob("*.partial"))
