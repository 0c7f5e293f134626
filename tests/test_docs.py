"""Runs the examples in the manual. As a script, rewrites the README's table of models."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from zoo import list_models
from zoo.commands.listing import headline
from zoo.pretrained.catalogue import summarise
from zoo.training.quiet import quiet_lightning

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))


def code_in(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def blocks(language):
    return [
        pytest.param(block, id=page.name) for page in PAGES for block in code_in(page, language)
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


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs(page, tmp_path):
    (script := tmp_path / "tutorial.py").write_text("\n".join(code_in(page, "python")), "utf-8")
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES + TUTORIALS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            headings = re.findall("^#+ (.+)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def model_table():
    def table(names):
        lines = ["| Name | What it is | Size | Held-out scores |", "| --- | --- | --- | --- |"]
        for model in map(summarise, names):
            size, scores = f"{model['bytes'] / 1e6:.2f} MB", headline(model["metrics"])
            lines.append(
                f"| `{model['name']}` | {model['summary']} | {size} | {scores.replace('_', ' ')} |"
            )
        return "\n".join(lines)

    paper = [name for name in list_models() if re.match("mcnam-(v1|v2|adaptive|gated)-", name)]
    return (
        f"<!-- models -->\n{table(name for name in list_models() if name not in paper)}\n\n"
        f"<details><summary>The {len(paper)} MCNAMs of generated languages, each the median "
        "network of its study</summary>"
        f"\n\n{table(paper)}\n\n</details>\n<!-- end -->"
    )


def test_the_readmes_table_comes_from_the_checkpoints():
    assert model_table() in PAGES[0].read_text("utf-8")


if __name__ == "__main__":
    readme = PAGES[0].read_text("utf-8")
    PAGES[0].write_text(re.sub("(?s)<!-- models -->.*<!-- end -->", model_table(), readme), "utf-8")
