"""The DataModule for a CoNLL-U treebank."""

from functools import cached_property, reduce
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from datasets import DatasetDict, concatenate_datasets

from datamodules.base import SPLITS, check_shares
from datamodules.parses.datamodule import MAX_JOINED, ParseDataModule
from datamodules.parses.rows import Row, as_corpus, join
from datamodules.treebank.conversion import Treebank, read_treebank
from datamodules.treebank.generated import generated_rows
from datamodules.treebank.speech import DISFLUENCY, as_speech, contracted, without_last_stop
from zoo.io.errors import ZooError
from zoo.tasks import to_records

JOINED_SHARE, UNSTOPPED_SHARE, CONTRACTED_SHARE = 0.12, 0.15, 0.15


class TreebankDataModule(ParseDataModule):
    """A treebank's sentences, split so that no text is in two splits.

    Args:
        path: One or more CoNLL-U files, with or without PropBank's labels. Or a corpus's
            name, a dataset folder or a hub id.
        test_path: Another such file, only ever to test on. All of `path` is then trained on.
        validation: The share of the sentences held out for validation.
        test: The same for testing.
        noise: The share of training sentences that, in each epoch, are made to look like speech.
        generated: English sentences from the paper parser's grammar to add to the training rows.
        batch_size: Words in a batch.
        seed: Seeds the split, the noise and the order of the batches.
        encoding: The files' text encoding, such as cp1252. By default UTF-8, or UTF-16 with a BOM.
        skip_bad_rows: Whether to leave out what cannot be read, instead of stopping.
    """

    def __init__(
        self,
        path: str | list[str],
        test_path: str | None = None,
        validation: float = 0.05,
        test: float = 0.05,
        noise: float = 0.3,
        generated: int = 0,
        batch_size: int = 512,
        seed: int = 0,
        encoding: str | None = None,
        skip_bad_rows: bool = False,
    ) -> None:
        super().__init__(noise, batch_size, seed, path)
        self.encoding, self.skip_bad_rows = encoding, skip_bad_rows
        check_shares(validation, test, most=0.45)
        if not 0 <= generated <= 100_000:
            raise ZooError(f"generated must be from 0 to 100,000, not {generated}.")
        self.validation, self.test = validation, test
        self.generated, self.test_path = generated, test_path
        self.settings = {"validation": validation, "test": test, "generated": generated}

    @cached_property
    def _treebank(self) -> Treebank:
        if rows := self.origin.rows():
            return Treebank(to_records(rows), None, {})
        return read_treebank(self.origin.files, (), self.encoding, self.skip_bad_rows)

    def build(self) -> DatasetDict:
        splits: dict[str, list[Row]] = {name: [] for name in SPLITS}
        for row in self._treebank.rows:
            splits[self._split(row) if self.may_train_on_all else "train"].append(row)
        if (other := self.origin.test_file) is not None:
            transfer = self._treebank.transfer or ()
            splits["test"] = read_treebank(other, transfer, self.encoding, self.skip_bad_rows).rows
            trained = {tuple(row["words"]) for row in splits["train"]}
            if (
                sum(tuple(row["words"]) in trained for row in splits["test"])
                > len(splits["test"]) / 2
            ):
                raise ZooError(f"{other} has the training sentences, so it cannot test them.")
        if not any(row["phrases"] for row in splits["train"]):
            raise ZooError(f"{self.path} leaves no sentences to train on.")
        return as_corpus(splits)

    @cached_property
    def dataset(self) -> DatasetDict:
        dataset = super().dataset
        if self.generated and not self.origin.manifest.get("settings", {}).get("generated"):
            clauses = chain.from_iterable(dataset["train"][:1000]["clauses"])
            if not any(role["label"] == "ARG1" for clause in clauses for role in clause["roles"]):
                raise ZooError(
                    f"Generated sentences need PropBank's labels, and {self.path} has none."
                )
            extra = as_corpus({"train": generated_rows(self.generated, self.seed)})
            dataset["train"] = concatenate_datasets([dataset["train"], extra["train"]])
        return dataset

    def _split(self, row: Row) -> str:
        text = " ".join(row["words"]).lower()
        draw = Random(self.seed << 32 | crc32(text.encode())).random()
        return (
            "test" if draw < self.test else "validation" if draw > 1 - self.validation else "train"
        )

    def built_facts(self) -> dict[str, Any]:
        return {"contractions": {} if self.origin.splits else self._treebank.contractions}

    def describe_built(self) -> str:
        if self.origin.dataset is not None:
            return f"{self.origin.name}, {self.size(*SPLITS):,} sentences"
        source = _FROM_RELATIONS if self._treebank.transfer is None else "PropBank's labels"
        extra = f", and {self.generated:,} rule-generated sentences" if self.generated else ""
        extra += f"; tested on {Path(other).name}" if (other := self.origin.test_file) else ""
        count = len(self._treebank.rows)
        return f"{self.origin.name}, {count:,} sentences with roles from {source}{extra}"

    @cached_property
    def _spellings(self) -> dict[Any, str]:
        return {
            tuple(words): token for token, words in self.facts().get("contractions", {}).items()
        }

    def vary(self, rows: list[Row], rng: Random) -> list[Row]:
        texts, waiting = [], rng.sample(rows, len(rows))
        while waiting:
            count = rng.randint(2, MAX_JOINED) if rng.random() < JOINED_SHARE else 1
            texts.append(self._varied(reduce(join, waiting[-count:]), rng))
            del waiting[-count:]
        return texts

    def _varied(self, row: Row, rng: Random) -> Row:
        if rng.random() < CONTRACTED_SHARE and self._spellings:
            row = contracted(row, self._spellings)
        if rng.random() < self.noise:
            return as_speech(row, rng, rng.choice((0, DISFLUENCY, DISFLUENCY, 1.5 * DISFLUENCY)))
        return without_last_stop(row) if rng.random() < UNSTOPPED_SHARE else row


_FROM_RELATIONS = (
    "dependency relations (in English, those agree with PropBank's 75-90% of the time)"
)
