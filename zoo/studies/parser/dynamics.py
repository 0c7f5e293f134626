"""The paper's Figures 3 and 4: what the units do while its example sentence is heard."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from datamodules.grammar.datamodule import PAPER_SENTENCES
from zoo import ZooError, load
from zoo.parser import PaperParser
from zoo.parser.paper.blocks import TICKS
from zoo.plots.activity import traces, unit_table
from zoo.studies.study import Claim, Findings, Study

WORDS = PAPER_SENTENCES[0].split()
SHOWN_BLOCKS = 6


def run(settings: Any) -> Findings:
    parser = load(settings.parser)
    if not isinstance(parser, PaperParser):
        raise ZooError(f"{settings.parser} is not an assembled parser of the paper's kind.")
    trace = parser.trace(WORDS)
    units, results = trace.units, unit_table(trace)
    mapping = {
        (f"Clause {clause}", f"phrase {block}"): units[
            "structure", f"Clause {clause}", f"phrase {block}"
        ]
        for clause in (1, 2)
        for block in range(1, SHOWN_BLOCKS + 1)
    }
    group = "Clause 1, phrase 1"
    roles = {
        (group, role): units["roles", group, role] for role in ("AGENT", "PATIENT", "RECIPIENT")
    }
    figures = {
        "figure-3": traces("Clause Structure: the mapping units", mapping, WORDS, TICKS),
        "figure-4": traces('Clause Roles: the labels of "The dog"', roles, WORDS, TICKS),
    }
    return Findings(results, list(_claims(units)), {}, figures)


def _claims(units: dict[tuple[str, str, str], np.ndarray]) -> Iterator[Claim]:
    def after(word: str, *key: str) -> float:
        tick = -1 if word == "end" else TICKS * (WORDS.index(word) + 1) - 1
        return float(units[key][tick])  # type: ignore[index]

    def mapped(statement: str, word: str, clause: int, blocks: range, least: float = 0.5) -> Claim:
        values = [after(word, "structure", f"Clause {clause}", f"phrase {b}") for b in blocks]
        listed = ", ".join(f"{value:.2f}" for value in values)
        span = f"phrases {blocks[0]} to {blocks[-1]}"
        result = f'After "{word}", {span} are in clause {clause} at {listed}; {least} counts.'
        return Claim(statement, result, [min(values) > least])

    def first_phrase(word: str) -> dict[str, float]:
        roles = ("AGENT", "PATIENT", "RECIPIENT")
        return {role: after(word, "roles", "Clause 1, phrase 1", role) for role in roles}

    def leading(statement: str, word: str, role: str) -> Claim:
        labels = first_phrase(word)
        listed = ", ".join(f"{name} {value:.2f}" for name, value in labels.items())
        return Claim(
            statement, f'After "{word}": {listed}.', [labels[role] == max(labels.values())]
        )

    yield mapped("The first determiner already suggests an embedded clause.", "The", 2, range(2, 5))
    yield mapped('"ate" settles an embedded clause of three phrases.', "ate", 2, range(2, 5), 0.75)
    yield mapped("The main clause resumes after it.", "given", 1, range(5, 7))
    relative = after("who", "interclause", "Clause 2", "RELATIVE to phrase 1")
    yield Claim(
        "The relative link is there with the embedded clause.",
        f'{relative:.2f} after "who".',
        [relative > 0.5],
    )
    yield leading("The first phrase is taken for the agent until the main verb.", "snake", "AGENT")
    yield leading('"was given" at once makes it the recipient.', "given", "RECIPIENT")
    yield leading("The recipient reading stands at the end.", "end", "RECIPIENT")
    agent = after("bone", "roles", "Clause 1, phrase 7", "AGENT")
    yield Claim(
        'An agent ("by Mary") is then expected.',
        f'{agent:.2f} on the empty block after "bone"; 0.25 counts.',
        [agent >= 0.25],
    )
    wanted = enumerate(("AGENT", "ACTION", "PATIENT"), 2)
    least = min(after("ate", "roles", f"Clause 2, phrase {block}", role) for block, role in wanted)
    yield Claim(
        "Agent, action and patient are predicted for the second clause.",
        f'The weakest is {least:.2f} after "ate".',
        [least > 0.5],
    )


STUDY = Study(
    title="The incremental parser: dynamic behaviour",
    method=(
        f'A trained parser hears "{PAPER_SENTENCES[0]}", a pattern that training leaves out. Each '
        f"word lasts {TICKS} ticks. What it predicts reflects our grammar's frequencies, which are "
        "not those of the paper's corpus. Nothing here is random, so the seed changes nothing."
    ),
    run=run,
    options={"parser": ("parser-paper", "The trained parser to watch.")},
)
