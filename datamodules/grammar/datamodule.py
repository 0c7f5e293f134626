"""The DataModule of generated English sentences."""

from functools import cached_property
from random import Random
from typing import Any
from zlib import crc32

from datasets import DatasetDict

from datamodules.grammar import noise
from datamodules.grammar.clauses import sentences
from datamodules.grammar.lexicon import has, lexicon, pattern
from datamodules.grammar.sentence import Sentence
from datamodules.parses.datamodule import ParseDataModule
from datamodules.parses.rows import Row, as_corpus
from zoo.io.errors import ZooError
from zoo.tasks.parsing.scores import role_links

PAPER_SENTENCES = [
    "The dog who ate the snake was given a bone",
    "Fido dug up a bone near the tree in the garden",
    "I know the man who John says Mary gave the book",
    "John gave the bone to the dog",
    "Peter promised the mitt to the boy",
    "We am happy",
    "Peter was gave a bone to Fido",
]
ROLES = ["AGENT", "PATIENT", "RECIPIENT", "ATTRIBUTE"]
MAX_SENTENCES = 200_000
_RESERVED = {pattern(sentence.split()) for sentence in PAPER_SENTENCES}
_OVERSIZED_SHARE = 0.05


def split_of(words: list[str]) -> str | None:
    """A pattern is in the same split under every seed. The paper's examples are in none."""
    word_classes = pattern(words)
    if word_classes in _RESERVED:
        return None
    return {0: "test", 1: "validation"}.get(crc32(word_classes.encode()) % 10, "train")


def paper_row(sentence: Sentence) -> Row:
    """Returns the sentence as a row, with only the roles that the paper's parser has units for."""
    row = sentence.to_row()
    for clause in row["clauses"]:
        clause["roles"] = [
            {**role, "label": None} for role in clause["roles"] if role["role"] in ROLES
        ]
    return row


def within_clauses(row: Row) -> Row:
    """Returns a row or a parse without the roles that a clause gives to another's phrases."""
    owners = [phrase["clause"] for phrase in row["phrases"]]
    clauses = [
        {**clause, "roles": [role for role in clause["roles"] if owners[role["phrase"]] == number]}
        for number, clause in enumerate(row["clauses"])
    ]
    return {**row, "clauses": clauses}


def _share_kept(sentence: Sentence) -> float:
    """Thins the grammar's sentences to the two frequencies that the paper gives for its corpus.

    Single clauses dominate, and a large majority of the sentences that begin with a determiner
    have an embedded clause after their first phrase. We also take three clauses as rarer than two.
    """
    first, second, *_ = sentence.phrases
    clauses = len({phrase.clause for phrase in sentence.phrases})
    share = 0.25 if clauses > 2 else 1.0
    if has(first.words[0], "determiner"):
        return share * (0.03 if second.clause is first.clause else 1)
    return share * (0.4 if clauses > 1 else 1)


class GrammarDataModule(ParseDataModule):
    """Rule-generated sentences, each of a word-class pattern of its own.

    Args:
        sentences: Training sentences. One in twenty is too long, to teach the overflow gates.
        held_out: Validation sentences, and as many test sentences.
        noise: The share of training sentences that are corrupted in each epoch.
        batch_size: Words in a batch.
        seed: Seeds the sentences, the noise and the order of the batches.
        path: A stored corpus to use in the place of a new one: a name, a folder or a hub id.
        like_paper: Whether the sentences have the frequencies that the paper describes, and roles
            only within a clause.
    """

    is_generated = True

    def __init__(
        self,
        sentences: int = 46_000,
        held_out: int = 3000,
        noise: float = 0.5,
        batch_size: int = 320,
        seed: int = 0,
        path: str | None = None,
        like_paper: bool = False,
    ) -> None:
        super().__init__(noise, batch_size, seed, path)
        if not (0 < sentences <= MAX_SENTENCES and 0 <= held_out <= MAX_SENTENCES // 10):
            raise ZooError(
                f"Give from 1 to {MAX_SENTENCES:,} sentences, "
                f"and up to {MAX_SENTENCES // 10:,} held_out."
            )
        self.sizes = {"train": sentences, "validation": held_out, "test": held_out}
        self.settings = {"sentences": sentences, "held_out": held_out}
        self.settings |= {"like_paper": True} if like_paper else {}
        self.like_paper = like_paper

    @cached_property
    def trees(self) -> dict[str, list[Sentence]]:
        splits: dict[str, dict[str, Sentence]] = {name: {} for name in self.sizes}
        rng, oversized = Random(self.seed), int(_OVERSIZED_SHARE * self.sizes["train"])
        drawn = sentences(rng)
        while any(len(splits[name]) < size for name, size in self.sizes.items()):
            sentence = next(drawn)
            if self.like_paper and rng.random() >= _share_kept(sentence):
                continue
            words = [word for phrase in sentence.phrases for word in phrase.words]
            if (name := split_of(words)) is None or len(splits[name]) == self.sizes[name]:
                continue
            if not sentence.fits():
                if name != "train" or not oversized:
                    continue
                oversized -= 1
            splits[name].setdefault(pattern(words), sentence)
        return {name: list(by_pattern.values()) for name, by_pattern in splits.items()}

    def row(self, sentence: Sentence) -> Row:
        row = paper_row(sentence)
        if not self.like_paper:
            return row
        row = within_clauses(row)
        links = role_links(row)
        row["arguments"] = [
            argument
            for argument in row["arguments"]
            if (argument["verb"], argument["role"], *argument["words"]) in links
        ]
        return row

    def build(self) -> DatasetDict:
        return as_corpus({name: list(map(self.row, trees)) for name, trees in self.trees.items()})

    def built_facts(self) -> dict[str, Any]:
        return {"lexicon": lexicon(), "roles": ROLES}

    def describe_built(self) -> str:
        return f"{self.size('train'):,} rule-generated training sentences (seed {self.seed})"

    def describe(self) -> str:
        kind = f"{self.noise:.0%} of them corrupted in each epoch" if self.noise else "all clean"
        return f"{super().describe()}, {kind}"

    def vary(self, rows: list[Row], rng: Random) -> list[Row]:
        varied = [noise.mixed(row, rng) if rng.random() < self.noise else row for row in rows]
        # Noise must not turn a sentence into one of the paper's.
        return [
            old if new is not old and pattern(new["words"]) in _RESERVED else new
            for old, new in zip(rows, varied, strict=True)
        ]
