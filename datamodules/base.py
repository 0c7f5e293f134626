"""The DataModule that all corpora share: splits, encoding and batches."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from datasets import DatasetDict, Features
from pytorch_lightning import LightningDataModule

from datamodules import publishing
from datamodules.catalogue import GENERATED_CARD
from datamodules.origins import Origin, find_origin
from zoo.io.errors import ZooError
from zoo.io.files import Inputs
from zoo.io.lines import list_paths
from zoo.io.workbooks import local_file
from zoo.tasks import Rows, count_rows, select_rows
from zoo.tasks.corpus import SPLITS, global_seed

EVALUATION_BATCH = 4096


def check_shares(validation: float, test: float, most: float) -> None:
    if min(validation, test) < 0 or validation + test > most:
        raise ZooError(f"validation and test must be 0 or more, and at most {most} together.")


class CorpusDataModule(LightningDataModule):
    """A corpus of plain rows, which the model encodes once for each split.

    `path` is a file or a list of files, a corpus's name, a dataset folder or a hub id. With
    `all_rows` set, training runs over every split and nothing is held out.
    """

    features: ClassVar[Features | None] = None  # what a stored corpus must have
    is_generated: ClassVar[bool] = False

    def __init__(
        self, batch_size: int | None, seed: int, path: str | list[str] | None = None
    ) -> None:
        super().__init__()
        if batch_size is not None and batch_size < 1:
            raise ZooError(f"batch_size must be 1 or more, not {batch_size}.")
        if seed < 0:
            raise ZooError(f"seed must be 0 or more, not {seed}.")
        self.batch_size, self.seed, self.all_rows = batch_size, seed, False
        self.paths = [] if path is None else list_paths(path)
        self.path = ", ".join(self.paths) or None
        self.test_path: str | None = None
        self.settings: dict[str, Any] = {}  # for the dataset card
        self._encode: Callable[[dict[str, list[Any]], str], Any] | None = None
        self._encoded: dict[str, Any] = {}

    @cached_property
    def origin(self) -> Origin:
        origin = find_origin(self.paths, self.features)
        if self.is_generated and self.path and not origin.splits:
            raise ZooError(
                f"{type(self).__name__} generates its rows, so its path must be a corpus from "
                f"`zoo data build`, and {self.path} is none."
            )
        if self.test_path is not None:
            if origin.splits:
                raise ZooError(f"{self.path} brings its own splits, so it takes no test_path.")
            origin = origin._replace(test_file=str(self.test_path))
        return origin

    @property
    def input_files(self) -> list[Path]:
        """The local files and folders that the corpus is read from, `test_path` included."""
        names = [*self.paths, *([str(self.test_path)] if self.test_path else [])]
        return [file for file in map(local_file, names) if file.exists()]

    @property
    def may_train_on_all(self) -> bool:
        """A file that is given for testing is never trained on."""
        return self.origin.test_file is None and self.origin.manifest.get("may_train_on_all", True)

    @property
    def card(self) -> dict[str, Any]:
        """The language, licence, source and credit, as far as they are known."""
        return self.origin.card or (GENERATED_CARD if self.is_generated and not self.path else {})

    def build(self) -> DatasetDict:
        """Generates the rows, or reads them from `origin`."""
        raise NotImplementedError

    def describe_built(self) -> str:
        raise NotImplementedError

    def built_facts(self) -> dict[str, Any]:
        return {}

    @property
    def _description(self) -> str:
        return self.origin.manifest.get("description") or self.describe_built()

    def describe(self) -> str:
        """Returns a phrase about the rows, for the model card."""
        return self._description

    def facts(self) -> dict[str, Any]:
        """Returns what a model needs beside the rows, such as the features of phones."""
        return self.origin.manifest.get("facts") or self.built_facts()

    def use_facts(self, facts: Mapping[str, Any]) -> None:
        """Learns the facts that a trained model was built on, if they bear on reading the data."""

    @cached_property
    def dataset(self) -> DatasetDict:
        return self.origin.splits or self.build()

    def manifest(self) -> dict[str, Any]:
        """Returns what a stored corpus keeps beside its rows."""
        settings = {"class": type(self).__name__, **self.settings, "seed": self.seed}
        return {
            "description": self._description,
            "card": self.card,
            "may_train_on_all": self.may_train_on_all,
            "settings": self.origin.manifest.get("settings", settings),
            "facts": self.facts(),
        }

    def save_dataset(self, directory: str | PathLike[str], overwrite: bool = False) -> None:
        """Writes a folder for `datasets.load_dataset`, and for the `path` of this DataModule."""
        # The path is looked up first, as it may be a corpus's name that the new folder takes too.
        inputs: Inputs = [*self.input_files, *self.origin.files]
        with publishing.CorpusFolder(directory, overwrite, inputs) as folder:
            folder.save(self.dataset, self.manifest())

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, token: str | None = None, force: bool = False
    ) -> str:
        """Uploads that folder, and returns the commit. The options are those of a model's."""
        source = next(iter(self.input_files), None)
        manifest = self.manifest()
        return publishing.upload(self.dataset, manifest, source, repo_id, private, token, force)

    @cached_property
    def _columns(self) -> dict[str, dict[str, list[Any]]]:
        return {str(name): split.to_dict() for name, split in self.dataset.items()}

    def _held(self, splits: tuple[str, ...]) -> list[str]:
        """Returns the stored splits that these stand for in the current phase of training."""
        if self.all_rows:
            splits = SPLITS if "train" in splits else ()
        return [split for split in splits if split in self.dataset]

    def rows(self, *splits: str) -> dict[str, list[Any]]:
        """Returns the rows of these splits, column by column."""
        parts = [self._columns[split] for split in self._held(splits)]
        return {name: [v for part in parts for v in part[name]] for name in self._columns["train"]}

    def size(self, *splits: str) -> int:
        return sum(len(self.dataset[split]) for split in self._held(splits))

    @cached_property
    def fingerprint(self) -> str:
        """A short hash, which changes with the rows and with their split."""
        # The decimal mark says how the rows were spelled, and not what they are.
        facts = {name: fact for name, fact in self.facts().items() if name != "decimal_mark"}
        return hashlib.sha256(json.dumps([self._columns, facts]).encode()).hexdigest()[:16]

    def use_encoder(self, encode: Callable[[dict[str, list[Any]], str], Any]) -> None:
        """Takes the model's encoding, to apply once to each split."""
        self._encode, self._encoded = encode, {}

    def teardown(self, stage: str) -> None:
        self._encode, self._encoded = None, {}  # the next model may not be one of the zoo's

    def encode(self, rows: dict[str, list[Any]], split: str) -> Any:
        """Applies the model's encoding. A model that has none gets batches of plain rows."""
        return PlainRows(rows) if self._encode is None else self._encode(rows, split)

    def _examples(self, split: str) -> Any:
        if split not in self._encoded:
            rows = self.rows(*SPLITS) if split == "predict" else self.rows(split)
            self._encoded[split] = self.encode(rows, split)
        return self._encoded[split]

    def _training_batches(self) -> Any:
        examples = self._examples("train")
        size = self.batch_size or int(np.clip(2 ** round(math.log2(len(examples)) / 2), 16, 256))
        return Batches(examples, size, self.epoch_entropy)

    def _batches(self, split: str) -> Any:
        if split != "predict" and not self.size(split):
            return []
        if split == "train":
            return self._training_batches()
        return Batches(self._examples(split), EVALUATION_BATCH)

    def epoch_entropy(self) -> list[int]:
        """Seeds an epoch's order and noise. A `seed` of 0 follows `seed_everything` here."""
        return [self.seed or global_seed(), self.trainer.current_epoch if self.trainer else 0]

    def train_dataloader(self) -> Any:
        return self._batches("train")

    def val_dataloader(self) -> Any:
        return self._batches("validation")

    def test_dataloader(self) -> Any:
        return self._batches("test")

    def predict_dataloader(self) -> Any:
        return self._batches("predict")


class PlainRows:
    """Rows without an encoding. A batch of them is a dict of columns, as `datasets` gives."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return count_rows(self.rows)

    def __getitem__(self, indices: list[int]) -> dict[str, list[Any]]:
        return select_rows(self.rows, indices)


class Batches:
    """Batches of encoded examples. With `entropy`, they are shuffled, and of like `lengths`."""

    def __init__(
        self, examples: Any, size: int, entropy: Callable[[], list[int]] | None = None
    ) -> None:
        self.examples, self.size, self.entropy = examples, size, entropy

    def __len__(self) -> int:
        return math.ceil(len(self.examples) / self.size)

    def __iter__(self) -> Iterator[Any]:
        order, turns = np.arange(len(self.examples)), np.arange(len(self))
        if self.entropy is not None:
            rng = np.random.default_rng(self.entropy())
            lengths = getattr(self.examples, "lengths", 0)
            order = np.argsort(lengths + rng.normal(0, 0.7, len(order)))
            rng.shuffle(turns)
        batches = np.array_split(order, len(self))
        for turn in turns:
            yield self.examples[batches[turn].tolist()]
