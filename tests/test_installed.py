"""Each way to install, used outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from zoo import list_models

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parent.parent


def run(*arguments, **options):
    return subprocess.check_output(list(map(str, arguments)), text=True, **options)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    (sdist,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*.whl")
    shutil.unpack_archive(sdist, folder / "git")
    (repo,) = (folder / "git").iterdir()
    for step in "init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm all":
        run("git", *step.split(), cwd=repo)
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{repo.as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_works_offline_beside_a_users_own_folders(sources, source, tmp_path, toy_file):
    site, work = tmp_path / "site", tmp_path / "work"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, sources[source])
    for name in ("datamodules/__init__.py", "checkpoints/__init__.py", "cli.py"):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("raise RuntimeError('a file of the user')")
    there = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}}

    zoo = site / "bin" / "zoo"
    assert len(run(zoo, "list", **there).splitlines()) == len(list_models())
    assert "morphology-suffix" in run(zoo, "data", "list", **there)
    fit = "fit", "--config", "mcnam-unimorph", "--data.path", toy_file, "--trainer.max_epochs", 20
    run(zoo, *fit, "--output", "mine", **there)
    code = """import zoo, zoo.plots
print(zoo.__file__, *zoo.load('mine').predict(['kekilarda']))
print(zoo.plots.parse('parser-ko', '학생이 책을 읽었다').table.label[0])"""
    printed = run(sys.executable, "-c", code, **there)
    assert printed.startswith(str(site)) and "keki N;LOC;PL" in printed and "AGENT" in printed
