"""Imports run one way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FAMILIES = {"zoo.mcnam", "zoo.parser", "zoo.nas"}
JOINERS = {"zoo.configs", "zoo.training", "zoo.commands", "zoo.studies"}


def package(module):
    return ".".join(module.split(".")[: 2 if module.startswith("zoo") else 1])


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (package(own.name) for own in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (package(f"{node.module}.{own.name}") for own in node.names)


@pytest.mark.parametrize("folder", ["datamodules", "zoo"])
def test_imports_run_one_way(folder):
    for file in ROOT.glob(f"{folder}/**/*.py"):
        own, used = (
            package(".".join(file.relative_to(ROOT).with_suffix("").parts)),
            {*imports(file)},
        )
        if own == "datamodules":
            assert {name for name in used if name.startswith("zoo")} <= {"zoo.io", "zoo.tasks"}, (
                file
            )
        elif own == "zoo.plots":
            assert not used & {"datamodules", *JOINERS}, file
        elif own not in (*JOINERS, "zoo.__main__"):
            assert not used & {"datamodules", "zoo.plots", *JOINERS, *FAMILIES} - {own}, file
