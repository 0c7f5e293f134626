"""The DataModule for generated languages."""

from itertools import product
from typing import Any

from datasets import Dataset, DatasetDict, Features, List, Value

from datamodules.artificial.language import Entry, draw_language
from datamodules.artificial.phones import Inventory
from datamodules.artificial.rules import Rule, built_in_rules
from datamodules.base import CorpusDataModule
from zoo.io.errors import ZooError

_TEXT = Value("string")
FEATURES = Features(
    language=_TEXT, lemma=_TEXT, form=_TEXT, features=List(_TEXT), phones=List(_TEXT)
)


class ArtificialDataModule(CorpusDataModule):
    """Rule-generated words: for each rule, `languages` languages with roots of their own.

    Args:
        rules: Names of built-in or declared rules.
        declare: Rules of your own, by name. Each has `inflections`, and may have `roots`.
        roots: How many roots of each shape. By default 15 CVC and 15 CVCVC.
        phones: Each phone's features, separated by blanks. By default the 19 built-in phones.
        extra_phones: Phones that occur in no root, but in affixes and mutations.
        test: The share of the words held out.
        languages: How many languages each rule gets.
        seed: The first language's seed; the others count on from it.
        path: A stored corpus to use in the place of a new one: a name, a folder or a hub id.
    """

    features, is_generated = FEATURES, True

    def __init__(
        self,
        rules: list[str] | str = "suffix",
        declare: dict[str, Any] | None = None,
        roots: dict[str, int] | None = None,
        phones: dict[str, str] | None = None,
        extra_phones: dict[str, str] | None = None,
        test: float = 1 / 3,
        languages: int = 1,
        seed: int = 0,
        path: str | None = None,
    ) -> None:
        super().__init__(None, seed, path)
        names = [rules] if isinstance(rules, str) else list(dict.fromkeys(rules))
        if not (names and languages > 0 and 0 <= test < 1):
            raise ZooError("Give at least one rule and one language, and a test share under 1.")
        known = built_in_rules() | (declare or {})
        for name in set(names) - known.keys():
            raise ZooError(f"There is no rule {name!r}. The rules are {', '.join(known)}.")
        self.inventory = Inventory(phones, extra_phones)
        shapes = {"CVC": 15, "CVCVC": 15} if roots is None else roots
        self.rules = [Rule(name, known[name], self.inventory, shapes) for name in names]
        self.test, self.seeds = test, range(seed, seed + languages)
        self.settings = {"rules": names, "declare": {name: known[name] for name in names}}
        self.settings |= {"roots": shapes, "phones": phones, "extra_phones": extra_phones}
        self.settings |= {"test": test, "languages": languages}

    @staticmethod
    def language(rule: str, seed: int) -> str:
        """Returns a language's value in the `language` column."""
        return f"{rule}/{seed}"

    def build(self) -> DatasetDict:
        rows: dict[str, list[tuple[Any, ...]]] = {"train": [], "test": []}
        for rule, seed in product(self.rules, self.seeds):
            splits = draw_language(rule, self.inventory, self.test, seed)
            for records, entries in zip(rows.values(), splits, strict=True):
                records += [(self.language(rule.name, seed), *entry) for entry in entries]
        names = ("language", *Entry._fields)
        return DatasetDict(
            {
                split: Dataset.from_dict(
                    {name: [row[n] for row in records] for n, name in enumerate(names)}, FEATURES
                )
                for split, records in rows.items()
            }
        )

    def built_facts(self) -> dict[str, Any]:
        return {"phones": self.inventory.vectors()}

    def describe_built(self) -> str:
        rules = ", ".join(rule.name for rule in self.rules)
        return f"{self.size('train')} rule-generated training words ({rules}; seed {self.seed})"
