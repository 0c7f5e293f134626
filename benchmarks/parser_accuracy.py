"""parser-en on held-out PropBank sentences: final, streamed and spoken, beside spaCy.

python benchmarks/parser_accuracy.py DEV.conllu [MODEL]
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np
import spacy_roles
import torch

from datamodules.treebank.conversion import read_treebank
from datamodules.treebank.speech import as_speech
from zoo import load
from zoo.tasks.parsing.scores import RoleLink, Row, count_role_links, role_links, score

History = list[set[RoleLink]]  # after each word, and at the end
DELAYS = (0, 1, 2, 3, 5, 8)


def role_f1(links: Iterable[set[RoleLink]], golds: list[Row]) -> str:
    right, found, wanted = np.sum(list(map(count_role_links, links, golds)), 0)
    return f"{200 * right / (found + wanted):.1f}"


def after_delay(history: History, delay: int) -> set[RoleLink]:
    """Each link as it stands so many words after its later head, or else at the end."""
    words = len(history) - 1
    return {
        link
        for time, links in enumerate(history)
        for link in links
        if min(max(link[0], link[2]) + delay, words) == time
    }


def edit_overhead(histories: list[History]) -> str:
    """The share of all additions and removals that the final links did not need."""
    edits = sum(len(a ^ b) for history in histories for a, b in pairwise([set(), *history]))
    return f"{1 - sum(len(history[-1]) for history in histories) / edits:.3f}"


def streamed(model: Any, words: list[str]) -> Iterator[set[RoleLink]]:
    stream = model.stream()
    for word in words:
        yield role_links(stream.feed(word).to_dict())
    yield role_links(stream.finish().to_dict())


def reparsed(words: list[str]) -> History:
    docs = spacy_roles.parse([words[: end + 1] for end in range(len(words))])
    return [spacy_roles.role_links(doc) for doc in [*docs, docs[-1]]]


def main(path: str, name: str = "parser-en") -> None:
    torch.set_num_threads(1)
    model, golds, rng = load(name), read_treebank(path).rows, Random(0)
    sentences = [row["words"] for row in golds]
    both = [list(streamed(model, words)) for words in sentences], list(map(reparsed, sentences))

    def line(title: str, cells: Iterable[str]) -> None:
        print(f"| {title} | {' | '.join(cells)} |", flush=True)

    line("", [name, "spaCy"])
    line("---", ["---"] * 2)
    line("Role F1", (role_f1((history[-1] for history in histories), golds) for histories in both))
    for delay in DELAYS:
        cells = (role_f1((after_delay(history, delay) for history in each), golds) for each in both)
        line(f"Role F1, {delay} words of delay", cells)
    line("Edit overhead", map(edit_overhead, both))
    spoken = [as_speech(row, rng) for row in golds]
    ours = (role_links(parse.to_dict()) for parse in model.predict(row["words"] for row in spoken))
    theirs = map(spacy_roles.role_links, spacy_roles.parse([row["words"] for row in spoken]))
    line("Role F1 as speech", (role_f1(links, spoken) for links in (ours, theirs)))
    print("\n| F1 | Parser | Gold parses |\n| --- | --- | --- |")
    scores, ceiling = (
        score((p.to_dict() for p in model.predict(sentences)), golds),
        score(golds, golds),
    )
    for measure in (name for name in scores if name.endswith("_f1")):
        line(measure, (f"{100 * column[measure]:.1f}" for column in (scores, ceiling)))


if __name__ == "__main__":
    main(*sys.argv[1:])
