"""A small agglutinative language, to train on in seconds."""

import random
from itertools import product

NUMBERS = {"SG": "", "PL": "lar"}
CASES = {"NOM": "", "ACC": "", "DAT": "gä", "LOC": "da"}


def lemmas(count, seed=0):
    rng, found = random.Random(seed), set()
    while len(found) < count:
        syllables = [rng.choice("ptkmns") + rng.choice("eiou") for _ in range(rng.randint(2, 3))]
        found.add("".join(syllables))
    return sorted(found)


def rows(words):
    return [
        (lemma, lemma + NUMBERS[number] + CASES[case], f"N;{case};{number}")
        for lemma, number, case in product(words, NUMBERS, CASES)
    ]


def write(path, table):
    path.write_text("".join("\t".join(row) + "\n" for row in table), encoding="utf-8")
    return path
