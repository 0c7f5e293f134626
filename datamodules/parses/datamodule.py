"""The DataModule of parsed sentences: batches of like length, with fresh noise in each epoch."""

from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from datamodules.base import CorpusDataModule, PlainRows
from datamodules.parses.rows import FEATURES, Row, as_columns
from zoo.io.errors import ZooError
from zoo.tasks import to_records

MAX_JOINED = 4  # sentences that `vary` may make into one text


class ParseDataModule(CorpusDataModule):
    """The corpus holds clean sentences. `batch_size` counts words."""

    features = FEATURES

    def __init__(
        self, noise: float, batch_size: int, seed: int, path: str | list[str] | None
    ) -> None:
        super().__init__(batch_size, seed, path)
        if not 0 <= noise <= 1:
            raise ZooError(f"noise must be from 0 to 1, not {noise}.")
        self.noise = noise

    @cached_property
    def fingerprint(self) -> str:
        return f"{super().fingerprint}-{self.noise:g}-{self.seed}"

    def draw(self, rows: list[Row], rng: Random) -> list[Row]:
        """Returns the training sentences of one epoch, which must be as many in each."""
        return rows

    def vary(self, rows: list[Row], rng: Random) -> list[Row]:
        """Returns the training sentences as the network is to meet them in one epoch."""
        raise NotImplementedError

    def _training_batches(self) -> Any:
        return _FreshBatches(self)


class _FreshBatches:
    """Each epoch has as many batches, of about as many words each."""

    def __init__(self, data: ParseDataModule) -> None:
        self.data, self.rows = data, to_records(data.rows("train"))
        lengths = [len(row["words"]) for row in data.draw(self.rows, Random(0))]
        self.count = max(1, min(sum(lengths) // (data.batch_size or 1), len(lengths) // MAX_JOINED))

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        rng = np.random.default_rng(self.data.epoch_entropy())
        noise = Random(int(rng.integers(2**63)))
        rows = self.data.vary(self.data.draw(self.rows, noise), noise)
        lengths = np.array([len(row["words"]) for row in rows])
        order = np.argsort(lengths + rng.normal(0, 0.4, len(rows)))
        totals, numbers = lengths[order].cumsum(), np.arange(1, self.count)
        cuts = totals.searchsorted(totals[-1] * numbers / self.count)
        # No batch may be empty, even beside a sentence longer than a batch.
        spare = np.maximum.accumulate((cuts - numbers).clip(0, len(rows) - self.count))
        batches = np.split(order, numbers + spare)
        for turn in rng.permutation(self.count):
            batch = self.data.encode(as_columns([rows[i] for i in batches[turn]]), "train")
            yield batch.rows if isinstance(batch, PlainRows) else batch
