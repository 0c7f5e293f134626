"""The paper's Figures 3 and 4: what the units do while its example sentence is heard."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pandas import concat

from datamodules.grammar.datamodule import PAPER_SENTENCES, GrammarDataModule
from zoo import ZooError, load
from zoo.parser import PaperParser
from zoo.parser.paper.blocks import TICKS
from zoo.parser.trace import Trace
from zoo.plots.activity import traces, unit_table
from zoo.studies.parser.training import DEFAULTS, SHARED, TRAINING_METHOD, Run, each_run
from zoo.studies.study import Claim, Findings, Study

WORDS = PAPER_SENTENCES[0].split()
SHOWN_BLOCKS = 6
ROLES = ("AGENT", "PATIENT", "RECIPIENT")
FIGURE_2 = [
    "  Clause 1: [The dog RECIPIENT] [was given ACTION] [a bone PATIENT]",
    "  Clause 2: [who AGENT] [ate ACTION] [the snake PATIENT] (RELATIVE to Clause 1, The dog)",
]


class Watched(NamedTuple):
    seed: int
    trace: Trace
    is_right: bool


def _watched(parser: PaperParser, seed: int) -> Watched:
    lines = str(parser.predict([WORDS])[0]).splitlines()
    return Watched(seed, parser.trace(WORDS), lines[1:] == FIGURE_2)


def _records(seeded: Run) -> list[Watched]:
    return [_watched(seeded.parsers[SHARED], seeded.seed)]


def run(settings: Any) -> Findings:
    if not settings.parser:
        watched = each_run(_records, settings, unshared=False)
    elif isinstance(parser := load(settings.parser), PaperParser):
        watched = [_watched(parser, parser.hparams["seed"])]
    else:
        raise ZooError(f"{settings.parser} is not an assembled parser of the paper's kind.")
    units = watched[0].trace.units
    results = concat([unit_table(trace).assign(seed=seed) for seed, trace, _ in watched])
    mapping = {
        (f"Clause {clause}", f"phrase {block}"): units[
            "structure", f"Clause {clause}", f"phrase {block}"
        ]
        for clause in (1, 2)
        for block in range(1, SHOWN_BLOCKS + 1)
    }
    group = "Clause 1, phrase 1"
    roles = {(group, role): units["roles", group, role] for role in ROLES}
    figures = {
        "figure-3": traces("Clause Structure: the mapping units", mapping, WORDS, TICKS),
        "figure-4": traces('Clause Roles: the labels of "The dog"', roles, WORDS, TICKS),
    }
    return Findings(results, list(_claims(watched)), {}, figures)


def _claims(watched: list[Watched]) -> Iterator[Claim]:
    def after(word: str, level: str, group: str, unit: str) -> np.ndarray:
        """Returns the unit's activity in each parser."""
        tick = -1 if word == "end" else TICKS * (WORDS.index(word) + 1) - 1
        return np.array([trace.units[level, group, unit][tick] for _, trace, _ in watched])

    def above(statement: str, measure: str, values: np.ndarray, least: float = 0.5) -> Claim:
        listed = ", ".join(f"{value:.2f}" for value in values)
        return Claim(statement, f"{measure} {listed}; over {least} counts.", list(values > least))

    def mapped(statement: str, word: str, clause: int, blocks: range, least: float = 0.5) -> Claim:
        values = [after(word, "structure", f"Clause {clause}", f"phrase {b}") for b in blocks]
        span = f"phrases {blocks[0]} to {blocks[-1]}"
        measure = f'After "{word}", the weakest of {span} is in clause {clause} at'
        return above(statement, measure, np.min(values, 0), least)

    def leading(statement: str, word: str, role: str) -> Claim:
        labels = {name: after(word, "roles", "Clause 1, phrase 1", name) for name in ROLES}
        lead = labels.pop(role) - np.max(list(labels.values()), 0)
        return above(statement, f'After "{word}", {role} leads by', lead, 0)

    right = [is_right for *_, is_right in watched]
    yield Claim("The parse is that of Figure 2.", f"In {sum(right)} of {len(right)}.", right)
    yield mapped("The first determiner already suggests an embedded clause.", "The", 2, range(2, 5))
    yield mapped('"ate" settles an embedded clause of three phrases.', "ate", 2, range(2, 5), 0.75)
    yield mapped("The main clause resumes after it.", "given", 1, range(5, 7))
    yield above(
        "The relative link is there with the embedded clause.",
        'After "who", it is at',
        after("who", "interclause", "Clause 2", "RELATIVE to phrase 1"),
    )
    yield leading("The first phrase is taken for the agent until the main verb.", "snake", "AGENT")
    yield leading('"was given" at once makes it the recipient.', "given", "RECIPIENT")
    yield leading("The recipient reading stands at the end.", "end", "RECIPIENT")
    yield above(
        'An agent ("by Mary") is then expected.',
        'On the empty block after "bone", it is at',
        after("bone", "roles", "Clause 1, phrase 7", "AGENT"),
        0.25,
    )
    wanted = enumerate(("AGENT", "ACTION", "PATIENT"), 2)
    yield above(
        "Agent, action and patient are predicted for the second clause.",
        'After "ate", the weakest is at',
        np.min([after("ate", "roles", f"Clause 2, phrase {b}", role) for b, role in wanted], 0),
    )


STUDY = Study(
    title="The incremental parser: dynamic behaviour",
    method=(
        f'Each parser hears "{PAPER_SENTENCES[0]}", a pattern that training leaves out, with '
        f"{TICKS} ticks to a word. {TRAINING_METHOD} A claim has a value for each parser, and the "
        "figures show the first parser."
    ),
    run=run,
    model=PaperParser,
    data=GrammarDataModule,
    defaults=DEFAULTS,
    options={"parser": ("", "A trained parser to watch, in the place of new ones.")},
)
