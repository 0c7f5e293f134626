"""The DataModule of rule-labelled patterns."""

from itertools import product
from typing import Any

import numpy as np
from datasets import DatasetDict, Features, Value

from datamodules.base import SPLITS, CorpusDataModule, check_shares
from datamodules.tables.splitting import MOST_HELD_OUT, split_table
from datamodules.word_order.grammars import GRAMMARS, LETTERS, spelled
from zoo.io.errors import ZooError

LENGTHS = range(2, 9)
ALL_UP_TO, SAMPLE, DRAWS = 4, 600, 400_000


def patterns(language: str, length: int, seed: int) -> dict[str, int]:
    """Returns patterns with their labels: all of a short length, and a sample of a longer one.

    Nearly all long patterns are bad. So the sample has three equal parts: good ones, their
    neighbours with one phrase changed, and any.
    """
    accepts = GRAMMARS[language].fullmatch
    if length <= ALL_UP_TO:
        chosen = list(map("".join, product(LETTERS, repeat=length)))
    else:
        rng = np.random.default_rng([seed, length])
        codes = rng.choice(np.frombuffer(LETTERS.encode(), np.uint8), (DRAWS, length))
        drawn = codes.view(f"S{length}").ravel().astype(str).tolist()
        good = list(dict.fromkeys(filter(accepts, drawn)))[:SAMPLE]
        places, letters = rng.integers(length, size=len(good)), rng.choice([*LETTERS], len(good))
        near = [p[:i] + new + p[i + 1 :] for p, i, new in zip(good, places, letters, strict=True)]
        chosen = good + near + drawn[-len(good) :]
    return {spelled(letters): int(accepts(letters) is not None) for letters in chosen}


class WordOrderDataModule(CorpusDataModule):
    """Rows of a `pattern`, such as "NP NP PP VP", and a rule-generated `label`: 1 if grammatical.

    Args:
        language: korean or english.
        lengths: Each from 2 to 8. With several, the pattern is read phrase by phrase, which needs
            a recurrent layer. By default 4, as in the paper.
        validation: The share of the rows held out for validation.
        test: The same for testing.
        batch_size: Rows in a batch of `zoo fit`.
        seed: Seeds the sample of longer patterns, the split and the order of the batches.
        path: A stored corpus to use in the place of a new one: a name, a folder or a hub id.
    """

    features = Features(pattern=Value("string"), label=Value("int64"))
    is_generated = True

    def __init__(
        self,
        language: str = "korean",
        lengths: list[int] | None = None,
        validation: float = 0.16,
        test: float = 0.2,
        batch_size: int | None = None,
        seed: int = 0,
        path: str | None = None,
    ) -> None:
        super().__init__(batch_size, seed, path)
        self.language, self.lengths = language.lower(), sorted({*(lengths or [4])})
        check_shares(validation, test, MOST_HELD_OUT)
        self.shares = {"validation": validation, "test": test}
        self.settings = {"language": self.language, "lengths": self.lengths, **self.shares}
        if self.language not in GRAMMARS:
            raise ZooError(f"language must be {' or '.join(GRAMMARS)}, not {language!r}.")
        if not {*self.lengths} <= {*LENGTHS}:
            raise ZooError(f"lengths must be from 2 to 8, not {self.lengths}.")

    def build(self) -> DatasetDict:
        labels: dict[str, int] = {}
        for length in self.lengths:
            labels |= patterns(self.language, length, self.seed)
        columns: dict[str, Any] = {"pattern": list(labels), "label": list(labels.values())}
        return split_table(columns, "label", self.shares, self.seed)

    def built_facts(self) -> dict[str, Any]:
        lengths = {len(pattern.split()) for pattern in self.rows("train")["pattern"]}
        kind = "sequence" if len(lengths) > 1 else "slots"
        return {"target": "label", "columns": {"pattern": kind}, "closed": True}

    def describe_built(self) -> str:
        labels, lengths = self.rows(*SPLITS)["label"], ", ".join(map(str, self.lengths))
        return (
            f"{len(labels):,} {self.language.capitalize()} patterns of {lengths} phrases, "
            f"{sum(labels):,} of them grammatical; the labels are rule-generated, not the paper's"
        )
