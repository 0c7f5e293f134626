"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
FAMILIES = {"zoo.mcnam", "zoo.parser", "zoo.nas"}
JOINERS = {"zoo.commands", "zoo.configs", "zoo.studies", "zoo.training", "zoo.__main__"}
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for folder in ("zoo", "datamodules")
    for file in ROOT.glob(f"{folder}/**/*.py")
}


def package(module):
    return ".".join(module.split(".")[: 2 if module.startswith("zoo") else 1])


def imports(module):
    """Gives the project's modules that this one names, also in functions and for type checking."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            assert not node.level
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


def test_packages_import_one_way():
    for module in MODULES:
        home, used = package(module), {*map(package, imports(module))}
        if home == "datamodules":
            assert used <= {"datamodules", "zoo.io", "zoo.tasks"}, module
        elif home == "zoo.plots":
            assert not used & {"datamodules", *JOINERS}, module
        elif home not in JOINERS:
            assert not used & {"datamodules", "zoo.plots", *JOINERS, *FAMILIES} - {home}, module


def test_no_imports_run_in_a_circle():
    TopologicalSorter({module: {*imports(module)} for module in MODULES}).prepare()


def test_a_codec_needs_no_torch():
    def reached(module, seen):
        for name in {*imports(module)} - seen:
            seen.add(name)
            reached(name, seen)
        return seen

    codecs = [module for module in MODULES if "codec" in module]
    assert {*map(package, codecs)} == FAMILIES
    for codec in codecs:
        for module in reached(codec, {codec}):
            for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    assert "torch" not in ast.unparse(node), f"{codec} needs {module}"
