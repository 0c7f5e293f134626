"""Role F1 on the paper's constructions, with everyday words that the grammar does not have.

python benchmarks/parser_everyday.py [MODEL]

The sentences are rule-generated from the frames below.
"""

import sys
from random import Random

import spacy_roles

from datamodules.grammar.lexicon import lexicon
from zoo import load
from zoo.tasks.parsing.scores import role_links

PEOPLE = """senator reporter manager customer waiter driver judge artist soldier banker tourist
dentist actor editor landlord professor detective coach mayor engineer"""
VERBS = """attacked praised interviewed blamed hired sued ignored thanked invited accused
criticized rescued insulted greeted trusted questioned defended fired married recognized"""
# Each frame's links: the verb, its agent and its patient, by their places among the words.
FRAMES = {
    "active": ("The N V the N .", [(2, 1, 4)]),
    "passive": ("The N was V by the N .", [(3, 6, 1)]),
    "subject relative": ("The N who V the N V the N .", [(3, 2, 5), (6, 1, 8)]),
    "object relative": ("The N who the N V V the N .", [(5, 4, 2), (6, 1, 8)]),
    "the same, without a pronoun": ("The N the N V V the N .", [(4, 3, 1), (5, 1, 7)]),
    "passive in a relative": ("The N that was V by the N V the N .", [(4, 7, 2), (8, 1, 10)]),
    "relative in a passive": ("The N that the N V was V by the N .", [(5, 4, 2), (7, 10, 1)]),
    "double centre embedding": (
        "The N who the N who the N V V V the N .",
        [(8, 7, 5), (9, 4, 2), (10, 1, 12)],
    ),
}
COUNT = 100


def main(name: str = "parser-en") -> None:
    model, rng = load(name), Random(0)
    words = {"N": PEOPLE.split(), "V": VERBS.split()}
    assert lexicon().keys().isdisjoint(words["N"] + words["V"])
    print(f"| Construction | {name} | spaCy |\n| --- | --- | --- |")
    for title, (frame, links) in FRAMES.items():
        slots = frame.split()
        sentences = [[rng.choice(words.get(slot, [slot])) for slot in slots] for _ in range(COUNT)]
        wanted = {(v, role, n) for v, a, p in links for role, n in (("AGENT", a), ("PATIENT", p))}
        ours = [role_links(parse.to_dict()) for parse in model.predict(sentences)]
        theirs = list(map(spacy_roles.role_links, spacy_roles.parse(sentences)))
        cells = []
        for found in ours, theirs:
            # A relative pronoun and the noun before it count as the same argument.
            found_links = [
                {
                    (
                        v,
                        r,
                        n
                        + (slots[n + 1 : n + 2] in (["who"], ["that"]) and (v, r, n + 1) in wanted),
                    )
                    for v, r, n in each
                }
                for each in found
            ]
            right = sum(len(links & wanted) for links in found_links)
            cells.append(f"{200 * right / (sum(map(len, found_links)) + COUNT * len(wanted)):.0f}")
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
