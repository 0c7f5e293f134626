"""Runs the examples in the manual, and checks the direction of imports that it states."""

import re
import shutil
from pathlib import Path

import pytest

from zoo.commands.quiet import quiet_lightning

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=page.name)
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, toy_file, treebank_file, table_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(toy_file, "my-language.tsv")
    shutil.copy(table_file, "my-table.csv")
    shutil.copy(treebank_file, "train.conllu")
    with quiet_lightning():
        exec(code, {})


@pytest.mark.parametrize("config", blocks("yaml"))
def test_study_configs_run(config, zoo):
    Path("mine.yaml").write_text(config, encoding="utf-8")
    arguments = "reproduce mcnam-rules --config mine.yaml --output out --networks 2 --epochs 2"
    assert zoo(*arguments.split()).code == 0


def test_the_readme_shows_what_the_demo_prints(zoo):
    assert zoo("run", "mcnam-fin", "linjassa", "talossa").out in PAGES[0].read_text("utf-8")
    assert zoo("run", "parser-en", "The report that Ann wrote was ignored.").out in PAGES[
        0
    ].read_text("utf-8")


def test_only_commands_and_studies_join_models_and_data():
    def importers(package, pattern):
        statement = re.compile(rf"^\s*(from|import) {package}\b", re.MULTILINE)
        files = (file for file in ROOT.glob(pattern) if statement.search(file.read_text("utf-8")))
        return {file.relative_to(ROOT).parts[1] for file in files}

    assert importers("zoo", "datamodules/**/*.py") == set()
    assert importers("datamodules", "zoo/**/*.py") == {"commands", "studies"}
