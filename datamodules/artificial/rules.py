"""Morphological rules: what each tag does to a string of phones."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from datamodules.artificial.phones import Inventory
from zoo.io.errors import ZooError

MAX_WORDS = 20_000

Phones = list[str]
Operation = Callable[[Phones], Phones]
OPERATIONS = {
    "prefix": str,
    "suffix": str,
    "infix": str,
    "template": str,
    "mutate": dict,
    "delete": int,
    "reduplicate": int,
}


@cache
def built_in_rules() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


class Rule:
    def __init__(
        self, name: str, declared: Any, inventory: Inventory, roots: Mapping[str, int]
    ) -> None:
        if not re.fullmatch(r"\w[\w-]*", name):
            raise ZooError(
                f"A rule's name consists of letters, digits and hyphens, unlike {name!r}."
            )
        self.name, self._inventory = name, inventory
        inflections = declared.get("inflections") if isinstance(declared, dict) else None
        if (
            not isinstance(inflections, list)
            or not inflections
            or declared.keys() - {"inflections", "roots"}
            or not all(isinstance(tags, dict) and len(tags) > 1 for tags in inflections)
        ):
            raise ZooError(
                f"The rule {name!r} must hold `inflections`, and at most `roots` besides: a list "
                "in which each inflection maps two or more tags to their operations."
            )
        self.roots = declared.get("roots", roots)
        counts = list(self.roots.values()) if isinstance(self.roots, dict) else []
        if not counts or not all(isinstance(count, int) and count > 0 for count in counts):
            raise ZooError(f"roots maps shapes to counts, as in {{CVC: 15}}, not {self.roots!r}.")
        self.shape = (sum(counts), *map(len, inflections))  # the answers to each task
        if math.prod(self.shape) > MAX_WORDS:
            raise ZooError(f"The rule {name!r} gives more than the limit of {MAX_WORDS:,} words.")
        self._marks = {
            str(tag): self._operations(mark or {})
            for tags in inflections
            for tag, mark in tags.items()
        }
        if len(self._marks) < sum(map(len, inflections)):
            raise ZooError(f"The rule {name!r} uses a tag in two inflections.")
        self.bundles = [list(map(str, bundle)) for bundle in product(*inflections)]

    def inflect(self, root: Phones, bundle: list[str]) -> Phones:
        for tag in bundle:
            for operation in self._marks[tag]:
                root = operation(root)
        return root

    def _operations(self, mark: Any) -> list[Operation]:
        if not isinstance(mark, dict):
            raise ZooError(f"In the rule {self.name!r}, {mark!r} should read like {{suffix: a}}.")
        return [self._operation(kind, value) for kind, value in mark.items()]

    def _operation(self, kind: str, value: Any) -> Operation:
        if kind not in OPERATIONS:
            raise ZooError(
                f"The rule {self.name!r} has no operation {kind!r}. Use {', '.join(OPERATIONS)}."
            )
        expected: Any = OPERATIONS[kind]
        if not isinstance(value, expected) or (expected is int and (value is True or value < 1)):
            wanted = {str: "phones, in quotes", int: "a count", dict: "a mapping"}[expected]
            raise ZooError(f"In the rule {self.name!r}, {kind} takes {wanted}, not {value!r}.")
        # Partials, unlike lambdas, can be pickled for the processes of ddp_spawn.
        parse = self._inventory.parse
        if kind == "mutate":
            value = {"".join(parse(str(old))): parse(str(new)) for old, new in value.items()}
        elif expected is str:
            value = parse(value, also="C" if kind == "template" else "")
        return partial(self._apply, kind, value)

    def _apply(self, kind: str, value: Any, stem: Phones) -> Phones:
        match kind:
            case "prefix":
                return value + stem
            case "suffix":
                return stem + value
            case "infix":
                return self._infix(stem, value)
            case "template":
                return self._template(stem, value)
            case "mutate":
                return _mutate(stem, value)
            case "delete":
                return stem[:-value]
        return stem[:value] + stem  # reduplicate

    def _infix(self, stem: Phones, infix: Phones) -> Phones:
        """An infix goes after the first vowel, or else after the first phone."""
        at = 1 + next((n for n, phone in enumerate(stem) if self._inventory.is_vowel(phone)), 0)
        return stem[:at] + infix + stem[at:]

    def _template(self, stem: Phones, pattern: Phones) -> Phones:
        if pattern.count("C") != len(stem):
            raise ZooError(
                f"In the rule {self.name!r}, the template {''.join(pattern)} needs roots of "
                f"{pattern.count('C')} phones, and {''.join(stem)!r} has {len(stem)}."
            )
        radicals = iter(stem)
        return [next(radicals) if slot == "C" else slot for slot in pattern]


def _mutate(stem: Phones, changes: Mapping[str, Phones]) -> Phones:
    """Changes the last phone that can change."""
    for at in reversed(range(len(stem))):
        if stem[at] in changes:
            return stem[:at] + changes[stem[at]] + stem[at + 1 :]
    return stem
