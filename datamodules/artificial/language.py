"""Draws one language under a rule, and splits its words."""

import random
from typing import NamedTuple

from datamodules.artificial.phones import Inventory
from datamodules.artificial.rules import Rule
from zoo.io.errors import ZooError

ATTEMPTS = 1000


class Entry(NamedTuple):
    lemma: str
    form: str
    features: list[str]
    phones: list[str]


def draw_language(
    rule: Rule, inventory: Inventory, test_share: float, seed: int
) -> tuple[list[Entry], list[Entry]]:
    """Draws the training and test words. No two are homophones, and every root is trained."""
    rng = random.Random(seed)
    paradigms = _draw_paradigms(rule, inventory, rng)
    train = [paradigm.pop(rng.randrange(len(paradigm))) for paradigm in paradigms]
    spare = [entry for paradigm in paradigms for entry in paradigm]
    size = round(test_share * (len(train) + len(spare)))
    if size > len(spare):
        raise ZooError(f"A test share of {test_share} would leave a root with no form to train on.")
    rng.shuffle(spare)
    train, test = sorted(train + spare[size:]), sorted(spare[:size])
    if missing := {tag for e in test for tag in e.features} - {
        t for e in train for t in e.features
    }:
        raise ZooError(f"No training word has the tag {min(missing)}. Use more roots.")
    return train, test


def _draw_paradigms(rule: Rule, inventory: Inventory, rng: random.Random) -> list[list[Entry]]:
    paradigms: dict[str, list[Entry]] = {}
    taken: set[str] = set()
    for shape, count in rule.roots.items():
        if not shape or not all(inventory.classes.get(slot) for slot in shape):
            raise ZooError(
                f"The root shape {shape!r} must consist of C and V, with phones for each. "
                "A V is a phone with the feature 'vowel'."
            )
        for _ in range(count):
            for _ in range(ATTEMPTS):
                root = [rng.choice(inventory.classes[slot]) for slot in shape]
                lemma, words = "".join(root), [rule.inflect(root, b) for b in rule.bundles]
                forms = list(map("".join, words))
                is_new = lemma not in paradigms and taken.isdisjoint(forms)
                if is_new and all(forms) and len(set(forms)) == len(forms):
                    break
            else:
                raise ZooError(
                    f"The rule {rule.name!r} allows no {count} roots of shape {shape} without "
                    "homophones. Use more phones or fewer roots, and give each tag its own mark."
                )
            taken.update(forms)
            paradigms[lemma] = list(map(Entry, [lemma] * len(forms), forms, rule.bundles, words))
    return list(paradigms.values())
