"""The share of model-written sentences in which every agent, patient and recipient is right.

python benchmarks/parser_sentences.py benchmarks/sentences/everyday.txt [MODEL]
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from zoo import load
from zoo.tasks.parsing.results import Parse

ROLES = ("AGENT", "PATIENT", "RECIPIENT")
NONE = "-"


def read_sentences(path: str) -> dict[str, list[list[str]]]:
    """Returns the sentences of each kind, each as its text and its expected roles."""
    kinds, kind = defaultdict(list), ""
    for line in Path(path).read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            kinds[kind].append(line.split(" | "))
    return kinds


def is_right(parse: Parse, expected: str) -> bool:
    """Each listed verb must have exactly its fillers, and no other word may be a verb."""
    words = [parse.words[phrase.start : phrase.end] for phrase in parse.phrases]
    clauses = [clause for clause in parse.clauses if clause.action is not None]
    frames = re.findall(r"(\S+)\((.*?)\)", expected)
    if len(clauses) != len(frames):
        return False
    for clause, (verb, fillers) in zip(
        sorted(clauses, key=lambda clause: clause.action), frames, strict=True
    ):
        if verb not in words[clause.action]:
            return False
        for role, answers in zip(ROLES, [*fillers.split(", "), NONE, NONE], strict=False):
            found = [words[link.phrase] for link in clause.roles if link.role == role] or [[NONE]]
            if any(set(answers.split("/")).isdisjoint(phrase) for phrase in found):
                return False
    return True


def main(path: str, name: str = "parser-en") -> None:
    model, marks = load(name), []
    print("| Kind | Right | Sentences |\n| --- | --- | --- |")
    for kind, sentences in read_sentences(path).items():
        texts, expected = zip(*sentences, strict=True)
        right = list(map(is_right, model.predict(texts), expected))
        print(f"| {kind} | {sum(right)} | {len(right)} |")
        marks += right
    print(f"| All | {sum(marks)} ({sum(marks) / len(marks):.0%}) | {len(marks)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
