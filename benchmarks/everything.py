"""Times every feature through the API and the CLI, at a usual size and at ten times it.

python benchmarks/everything.py UNIMORPH_FOLDER ENGLISH.conllu [PATTERN]

Each case runs in a fresh process. The API's time leaves out importing Lightning and reading the
inputs of a prediction; the CLI's leaves out nothing. The peers follow. PATTERN picks cases by name.
"""

import re
import subprocess
import sys
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from shlex import split
from tempfile import TemporaryDirectory
from typing import NamedTuple

from timing import Cost, cost


class Case(NamedTuple):
    name: str
    size: int  # 0 for a case that has none
    api: str  # what stands before a "|" is not timed
    cli: str


LINES = "lines = open('{input}', encoding='utf-8').read().splitlines() | "
FIT = (
    "from {0}.datamodule import {1} as D; from zoo.{2} import {3} as M; "
    "Trainer(max_epochs=3, barebones=True).fit(M(), D('{{input}}'))"
)
CASES = {
    "": [
        Case("help", 0, "", "--help"),
        Case("list", 0, "", "list"),
        Case("first word", 0, "load('mcnam-fin').predict(['talossa'])", "run mcnam-fin talossa"),
        Case("first sentence", 0, "load('parser-en').predict(['I ran'])", "run parser-en 'I ran'"),
        Case(
            "first row",
            0,
            "load('nas-korean').predict(['NP NP PP VP'])",
            "run nas-korean 'NP NP PP VP'",
        ),
        Case(
            "reproduce, one learner: networks a condition",
            10,
            "from zoo.commands.main import main; main('reproduce mcnam-rules --networks {size} "
            "--plain false --output out'.split())",
            "reproduce mcnam-rules --networks {size} --plain false --output out",
        ),
        Case(
            "data build: sentences",
            5000,
            "from datamodules.grammar.datamodule import GrammarDataModule as D; "
            "D({size}, {size} // 10).save_dataset('out')",
            "data build parser-grammar --data.sentences {size} --data.held_out {tenth} "
            "--output out",
        ),
    ],
    "words": [
        Case(
            "predict: words",
            100_000,
            LINES + "load('mcnam-fin').predict(lines)",
            "run mcnam-fin --input {input} --json",
        ),
        Case(
            "plot: words projected",
            400,
            LINES + "from zoo import plots; plots.projection('mcnam-fin', lines).save('a.png')",
            "plot mcnam-fin projection --input {input} --output a.png",
        ),
    ],
    "sentences": [
        Case(
            "predict: sentences",
            10_000,
            LINES + "load('parser-en').predict(lines)",
            "run parser-en --input {input} --json",
        ),
        Case(
            "stream: sentences",
            300,
            LINES + "m = load('parser-en'); [s.feed(word).clauses for line in lines "
            "for s in [m.stream()] for word in m.tokenise(line)]",
            "run parser-en --input {input} --incremental --json",
        ),
    ],
    "items": [
        Case(
            "predict: rows",
            100_000,
            "import csv; rows = [*csv.DictReader(open('{input}'))] | "
            "load('nas-acceptability').predict(rows)",
            "run nas-acceptability --input {input} --json",
        ),
    ],
    "forms": [
        Case(
            "evaluate: forms",
            20_000,
            "from datamodules.unimorph.reader import read_unimorph as read; "
            "load('mcnam-fin').evaluate(read('{input}'))",
            "evaluate mcnam-fin {input}",
        ),
        Case(
            "fit: forms, 3 epochs",
            10_000,
            FIT.format("datamodules.unimorph", "UniMorphDataModule", "mcnam", "Analyser"),
            "fit --config mcnam-unimorph --data.path {input} --trainer.max_epochs 3 --finish 0",
        ),
    ],
    "trees": [
        Case(
            "evaluate: trees",
            2000,
            "from zoo.commands.labelled import read_labelled; m = load('parser-en'); "
            "m.evaluate(read_labelled(m, '{input}'))",
            "evaluate parser-en {input}",
        ),
        Case(
            "fit: trees, 3 epochs",
            500,
            FIT.format("datamodules.treebank", "TreebankDataModule", "parser", "TreebankParser"),
            "fit --config parser-treebank --data.path {input} --trainer.max_epochs 3 --finish 0",
        ),
    ],
    "table": [
        Case(
            "search: rows, 5 generations",
            5000,
            "from datamodules.tables.datamodule import TableDataModule as D; from zoo import nas; "
            "nas.Search(D('{input}'), nas.Settings(generations=5)).run()",
            "search --config nas-table --data.path {input} --search.generations 5 --output out",
        ),
    ],
}
_TIMED = """import time; from pytorch_lightning import Trainer; {0}
start = time.perf_counter(); from zoo import load; {1}
print(flush=True); print(time.perf_counter() - start)"""


class Inputs:
    """Seeded files of any size. Past the first copy of the Finnish rows, the stems are made up."""

    def __init__(self, unimorph: Path, treebank: Path) -> None:
        from zoo.io.lines import read_lines

        self._forms = [line.split("\t") for line in read_lines(str(unimorph / "fin.tsv")) if line]
        self._trees = "\n".join(read_lines(str(treebank))).strip().split("\n\n")

    def forms(self, count: int) -> list[str]:
        starts = ["", *(a + b for a in "ptkslmnrhv" for b in "aeiou")]
        rows = (f"{start}{a}\t{start}{b}\t{c}" for start in starts for a, b, c in self._forms)
        return list(islice(rows, count))

    def words(self, count: int) -> list[str]:
        return [row.split("\t")[1] for row in self.forms(count)]

    def trees(self, count: int) -> list[str]:
        return [f"{tree}\n" for tree in islice(cycle(self._trees), count)]

    def sentences(self, count: int) -> list[str]:
        return [" ".join(re.findall(r"(?m)^\d+\t(.+?)\t", tree)) for tree in self.trees(count)]

    def items(self, count: int) -> list[str]:
        """Pairs the verbs and frames that the net knows, since it refuses most others."""
        from zoo.pretrained.catalogue import BUNDLED
        from zoo.pretrained.folder import read_config

        vocabulary = read_config(BUNDLED / "nas-acceptability")["hyperparameters"]["vocabulary"]
        pairs = product(*(column["values"] for column in vocabulary["columns"]))
        return ["verb,frame", *(f'{verb},"{frame}"' for verb, frame in islice(cycle(pairs), count))]

    def table(self, count: int) -> list[str]:
        rng = Random(0)
        rows = ([round(rng.gauss(0, 1), 3) for _ in range(12)] for _ in range(count))
        lines = (f"{str(x)[1:-1]}, {int(x[0] * x[1] + x[2] > rng.gauss(0, 0.3))}" for x in rows)
        return [",".join([*"abcdefghijkl", "label"]), *lines]


def measure(case: Case, size: int, lines: list[str]) -> list[Cost | None]:
    values = {"size": size, "tenth": size // 10, "input": "input.txt"}
    before, _, timed = case.api.format(**values).rpartition(" | ")
    costs: list[Cost | None] = []
    for command in (
        ["-c", _TIMED.format(before, timed)],
        ["-m", "zoo", *split(case.cli.format(**values))],
    ):
        with TemporaryDirectory() as folder:
            Path(folder, "input.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
            costs.append(cost([sys.executable, *command], Path(folder)) if timed or costs else None)
    if costs[0] is not None:
        costs[0] = costs[0]._replace(seconds=float(costs[0].last_line))
    return costs


def main(unimorph: Path, treebank: Path, pattern: str = "") -> None:
    inputs = Inputs(unimorph, treebank)
    print("| Case | Size | API | CLI | API, ten times | CLI, ten times |\n" + "| --- " * 6 + "|")
    for kind, case in ((kind, case) for kind, cases in CASES.items() for case in cases):
        if re.search(pattern, case.name):
            costs = [
                cost
                for size in dict.fromkeys([case.size, 10 * case.size])
                for cost in measure(case, size, getattr(inputs, kind)(size) if kind else [])
            ]
            cells = [
                f"{cost.seconds:.2f} s, {cost.gigabytes:.2f} GB" if cost else "" for cost in costs
            ]
            cells = [case.name, f"{case.size:,}" * bool(case.size), *cells, "", ""][:6]
            print(f"| {' | '.join(cells)} |", flush=True)
    for script, *arguments in [
        ["predict_speed", unimorph],
        *(["yoyodyne_peer", unimorph / f"{language}.tsv"] for language in ("gle", "tgl")),
        ["stack_speed"],
        ["parser_speed", treebank],
        ["search_speed"],
        ["ray_speed"],
    ]:
        if re.search(pattern, script):
            print(f"\n{script}.py\n", flush=True)
            path = Path(__file__).with_name(f"{script}.py")
            subprocess.run([sys.executable, path, *arguments], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), *sys.argv[3:])
