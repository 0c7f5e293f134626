"""The DataModule for a treebank together with more text, which a teacher labels."""

import hashlib
import json
import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

from datasets import DatasetDict, concatenate_datasets

from datamodules.catalogue import corpora
from datamodules.origins import Origin, find_origin
from datamodules.parses.rows import Row, as_corpus
from datamodules.teacher.examples import MAX_WORDS, Example, from_tree
from datamodules.teacher.frames import read_frames
from datamodules.teacher.pieces import Piece
from datamodules.teacher.recombination import Recombiner
from datamodules.treebank.conversion import read_trees
from datamodules.treebank.datamodule import TreebankDataModule
from datamodules.upstream.fetching import cache_home
from zoo.io.errors import ZooError, needed
from zoo.io.files import replacing
from zoo.io.lines import read_lines
from zoo.tasks.parsing.tokeniser import Tokeniser, learn_conventions

log = logging.getLogger(__name__)

MODEL_LABELLED, RECOMBINED = "model_labelled", "recombined"  # in a row's `constructions`


class TaughtDataModule(TreebankDataModule):
    """A treebank with PropBank's labels, and more training sentences that a teacher labels.

    The teacher learns from the training split, and its labels are kept in the cache. Validation
    and test rows come from the treebank alone. Other arguments are as for TreebankDataModule.

    Args:
        texts: Corpora's names or files: plain text with a sentence on each line, CoNLL-U, whose
            trees stand, or a tar archive of PropBank's frame files, whose roles stand.
        encoder: The BERT-like model that the teacher starts from, as a hub id or a folder.
        layers: How many of its first layers the teacher uses.
        tuned_layers: How many of those, from the top, are trained.
        teacher_epochs: The teacher's passes over the treebank.
        recombined: English sentences to make from parts of the labelled ones.
        drawn: The share of the model-labelled and recombined sentences that each epoch draws.
    """

    def __init__(
        self,
        path: str | list[str],
        texts: list[str] | None = None,
        encoder: str = "FacebookAI/roberta-base",
        layers: int = 8,
        tuned_layers: int = 5,
        teacher_epochs: int = 2,
        recombined: int = 0,
        drawn: float = 0.5,
        **kwargs: Any,
    ) -> None:
        super().__init__(path, **kwargs)
        if not 1 <= tuned_layers <= layers or teacher_epochs < 1:
            raise ZooError("tuned_layers must be from 1 to layers, and teacher_epochs 1 or more.")
        if not 0 <= recombined <= 1_000_000:
            raise ZooError(f"recombined must be from 0 to 1,000,000, not {recombined}.")
        if not 0 < drawn <= 1:
            raise ZooError(f"drawn must be above 0 and at most 1, not {drawn}.")
        self.texts, self.recombined, self.drawn = texts or [], recombined, drawn
        self.encoder, self.layers, self.tuned_layers = encoder, layers, tuned_layers
        self.teacher_epochs = teacher_epochs
        self.settings |= {"recombined": recombined}

    @property
    def input_files(self) -> list[Path]:
        files = (Path(text).expanduser() for text in self.texts)
        return [*super().input_files, *filter(Path.exists, files)]

    @property
    def card(self) -> dict[str, Any]:
        """The texts add their sources and their credit to the treebank's."""
        card = dict(super().card)
        if not self.origin.splits:
            for corpus in filter(None, map(corpora().get, self.texts)):
                for key in "source", "credit":
                    card[key] = f"{card.get(key, '')} {corpus.card[key]}".strip()
        return card

    @cached_property
    def fingerprint(self) -> str:
        return f"{super().fingerprint}-{self.drawn:g}"

    def describe_built(self) -> str:
        if not self.texts:
            return super().describe_built()
        marks = list(chain.from_iterable(self.dataset["train"].data["constructions"].to_pylist()))
        names = ", ".join(origin.name for origin in self._text_origins)
        encoder = Path(self.encoder).name if Path(self.encoder).exists() else self.encoder
        return (
            f"{super().describe_built()}. Training also has {marks.count(MODEL_LABELLED):,} "
            f"sentences of {names}, in which all that people had not labelled is model-labelled, "
            f"by a teacher tuned from {encoder}; and {marks.count(RECOMBINED):,} sentences "
            "recombined by rule from parts of the labelled ones"
        )

    def build(self) -> DatasetDict:
        corpus = super().build()
        if not self.texts:
            return corpus
        if self._treebank.transfer is None:
            raise ZooError(f"The teacher needs PropBank's labels, and {self.path} has none.")
        words = {name: split.data["words"].to_pylist() for name, split in corpus.items()}
        trained = set(map(tuple, words["train"]))
        gold = [e for e in self._treebank_examples(self.origin) if tuple(e.forms) in trained]
        # No sentence comes in twice, and none that is held out comes in at all.
        seen = {"", *map(_letters, chain.from_iterable(words.values()))}
        others = []
        for example in chain.from_iterable(map(self._examples_of, self._text_origins)):
            if len(example.forms) <= MAX_WORDS and (key := _letters(example.forms)) not in seen:
                seen.add(key)
                others.append(example)
        labelled = self._labelled(gold, others)
        rows = [
            Piece.of(example).row() | {"constructions": [MODEL_LABELLED]} for example in labelled
        ]
        if self.recombined:
            made = Recombiner(gold + labelled, Random(self.seed)).rows(self.recombined)
            rows += [
                row | {"constructions": [RECOMBINED]}
                for row in made
                if _letters(row["words"]) not in seen
            ]
        extra = as_corpus({"train": rows})["train"]
        corpus["train"] = concatenate_datasets([corpus["train"], extra])
        return corpus

    def draw(self, rows: list[Row], rng: Random) -> list[Row]:
        extra = [row for row in rows if row["constructions"]]
        drawn = rng.sample(extra, round(self.drawn * len(extra)))
        return [row for row in rows if not row["constructions"]] + drawn

    @cached_property
    def _text_origins(self) -> list[Origin]:
        origins = [find_origin([text], None) for text in self.texts]
        for origin in origins:
            if not origin.files:
                raise ZooError(f"{origin.name} is a dataset, and texts must be files.")
        return origins

    def _treebank_examples(self, origin: Origin) -> Iterator[Example]:
        for sentences in read_trees(origin.files, self.encoding, self.skip_bad_rows).values():
            has_roles = any(word.roleset for words, _ in sentences for word in words)
            for words, _ in sentences:
                if len(words) <= MAX_WORDS:
                    yield from_tree(words, self._treebank.transfer if has_roles else None)

    def _examples_of(self, origin: Origin) -> Iterator[Example]:
        (file,) = origin.files
        if {".tar", ".tgz"} & {*Path(file).suffixes}:
            yield from read_frames(file, self._treebank.transfer or ())
        elif ".conllu" in Path(file).suffixes:
            yield from self._treebank_examples(origin)
        else:
            rows = self._treebank.rows
            tagged = (pair for row in rows for pair in zip(row["words"], row["tags"], strict=True))
            tokenise = Tokeniser(learn_conventions(tagged, self._treebank.contractions))
            yield from (Example(tokenise(line)) for line in read_lines(file, self.encoding))

    def _labelled(self, gold: list[Example], others: list[Example]) -> list[Example]:
        """Trains a teacher to label `others`, unless the cache has the result."""
        settings = self.encoder, self.layers, self.tuned_layers, self.teacher_epochs, self.seed
        digest = hashlib.sha256(repr((settings, gold, others)).encode()).hexdigest()[:16]
        file = cache_home() / f"model-labelled-{digest}.jsonl"
        if not file.exists():
            teaching = needed("datamodules.teacher.teaching", "teacher")
            labelled = teaching.teach(gold, others, *settings)
            with replacing(file) as scratch, scratch.open("w", encoding="utf-8") as lines:
                lines.writelines(json.dumps(example.to_list()) + "\n" for example in labelled)
            log.info("Kept the teacher's labels in %s", file)
        with file.open(encoding="utf-8") as lines:
            return [Example.from_list(json.loads(line)) for line in lines]


def _letters(words: list[str]) -> str:
    """Returns what stays of a sentence however it is cased, cut and punctuated."""
    return "".join(filter(str.isalnum, "".join(words).lower()))
