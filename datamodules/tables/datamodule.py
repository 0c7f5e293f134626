"""The DataModule for a user's labelled table."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from datamodules.base import SPLITS, CorpusDataModule
from datamodules.errors import DataError
from datamodules.tables.columns import as_text, gives_away, is_numeric, read_labels, why_useless
from datamodules.tables.reader import Table, read_table
from datamodules.tables.splitting import check_shares, split_table

log = logging.getLogger(__name__)

MIN_ROWS = 20


class TableDataModule(CorpusDataModule):
    """A table with a header: CSV, TSV, JSON Lines or Parquet.

    Args:
        path: The table.
        target: The column of classes.
        features: The columns to learn from. By default, all but identifiers and free text.
        categorical: Columns to read as categories, although they look like numbers.
        sequence: A column of symbols between spaces, to be read one by one by a recurrent net.
        test_path: Another such table, only ever to test on, in place of a share of `path`.
        validation: The share of the rows held out for validation.
        test: The same for testing.
        batch_size: Rows in a batch of `zoo fit`.
        seed: Seeds the split and the order of the batches.
    """

    def __init__(
        self,
        path: str,
        target: str = "label",
        features: list[str] | str | None = None,
        categorical: list[str] | str | None = None,
        sequence: str | None = None,
        test_path: str | None = None,
        validation: float = 0.16,
        test: float = 0.2,
        batch_size: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(batch_size, seed)
        self.path, self.target, self.sequence = str(path), target, sequence
        self.features, self.categorical = features, categorical
        self.shares = check_shares(validation, 0.0 if test_path else test)
        self.test_path, self.may_train_on_all = test_path, test_path is None

    @cached_property
    def _content(self) -> tuple[DatasetDict, dict[str, Any]]:
        table = read_table(self.path)
        target = table.find(self.target)
        if len(table.lines) < MIN_ROWS:
            raise DataError(f"{self.path} has {len(table.lines)} rows, and needs {MIN_ROWS}.")
        labels = read_labels(table, target)
        listed = _named(table, self.features) or _named(
            table, [self.sequence] if self.sequence else None
        )
        if target in listed:
            raise DataError(f"{target!r} is the target, so it cannot also be a feature.")
        categorical, columns, kinds = _named(table, self.categorical), {}, {}
        for name in listed or [own for own in table.columns if own != target]:
            is_sequence = self.sequence is not None and name == table.find(self.sequence)
            is_number = not is_sequence and name not in categorical and is_numeric(table, name)
            cells = table.numbers(name) if is_number else as_text(table.columns[name])
            if not listed and (reason := why_useless(name, cells)):
                log.info("Leaving out the column %r, which is %s.", name, reason)
                continue
            columns[name] = cells
            kinds[name] = "sequence" if is_sequence else "number" if is_number else "category"
        if not columns:
            raise DataError(f"{self.path} leaves no column to learn from. Give --data.features.")
        if leaks := [name for name in columns if not listed and gives_away(columns[name], labels)]:
            raise DataError(
                f"{self.path}: {' and '.join(map(repr, leaks))} alone would give {target!r} away. "
                "List the columns to use in --data.features, with or without it."
            )
        corpus = split_table(columns | {target: labels}, target, self.shares, self.seed)
        if self.test_path is not None:
            other = read_table(str(self.test_path))
            rows = {
                name: other.numbers(other.find(name))
                if kind == "number"
                else as_text(other.columns[other.find(name)])
                for name, kind in kinds.items()
            }
            corpus["test"] = Dataset.from_dict(
                rows | {target: read_labels(other, other.find(target))}
            )
        return corpus, {"target": target, "columns": kinds}

    def build(self) -> DatasetDict:
        return self._content[0]

    def facts(self) -> dict[str, Any]:
        return self._content[1]

    def describe(self) -> str:
        names = [Path(own).name for own in (self.path, self.test_path) if own]
        return f"{' and, for testing, '.join(names)}, {self.size(*SPLITS):,} rows"


def _named(table: Table, names: list[str] | str | None) -> list[str]:
    if isinstance(names, str):
        names = [names] if names in table.columns else names.split(",")
    return list(dict.fromkeys(map(table.find, names or [])))
