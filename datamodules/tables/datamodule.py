"""The DataModule for a user's labelled table."""

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from datamodules.base import SPLITS, CorpusDataModule, check_shares
from datamodules.tables.columns import (
    as_text,
    check_classes,
    gives_away,
    is_numeric,
    read_labels,
    why_useless,
)
from datamodules.tables.reader import Table, read_table, table_of
from datamodules.tables.splitting import MOST_HELD_OUT, split_table
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

MIN_ROWS = 20


class TableDataModule(CorpusDataModule):
    """A table with a header: CSV, TSV, JSON Lines or Parquet.

    Args:
        path: The table. Or a corpus's name, a dataset folder or a hub id.
        target: The column of classes. By default a trained net's own, or else `label`.
        features: The columns to learn from. By default, all but identifiers and free text.
        categorical: Columns to read as categories, although they look like numbers.
        sequence: A column of symbols between spaces, to be read one by one by a recurrent net.
        test_path: Another such table, only ever to test on, in place of a share of `path`.
        validation: The share of the rows held out for validation.
        test: The same for testing.
        batch_size: Rows in a batch of `zoo fit`.
        seed: Seeds the split and the order of the batches.
        encoding: The files' text encoding, such as cp1252. By default UTF-8, or UTF-16 with a BOM.
        skip_bad_rows: Whether to leave out what cannot be read, instead of stopping.
    """

    def __init__(
        self,
        path: str | list[str],
        target: str | None = None,
        features: list[str] | str | None = None,
        categorical: list[str] | str | None = None,
        sequence: str | None = None,
        test_path: str | None = None,
        validation: float = 0.16,
        test: float = 0.2,
        batch_size: int | None = None,
        seed: int = 0,
        encoding: str | None = None,
        skip_bad_rows: bool = False,
    ) -> None:
        super().__init__(batch_size, seed, path)
        self.encoding, self.skip_bad_rows = encoding, skip_bad_rows
        self.target, self.sequence = target, sequence
        self.listed, self.categorical = features, categorical
        test = 0.0 if test_path else test
        check_shares(validation, test, MOST_HELD_OUT)
        self.settings = self.shares = {"validation": validation, "test": test}
        self.test_path = test_path
        self._followed: Mapping[str, Any] = {}

    def use_facts(self, facts: Mapping[str, Any]) -> None:
        if facts != self._followed:
            self._followed = facts
            for name in "_content", "dataset", "_columns", "fingerprint":
                vars(self).pop(name, None)

    @cached_property
    def _content(self) -> tuple[DatasetDict, dict[str, Any]]:
        origin, stored = self.origin, self.origin.manifest.get("facts", {})
        given = {
            name: table_of(rows.to_dict(), f"{self.path} ({name})")
            for name, rows in (origin.dataset or {}).items()
            if len(rows)
        }
        table = given.pop("train", None) or read_table(*origin.files)
        if len(table.lines) < MIN_ROWS:
            raise ZooError(f"{self.path} has {len(table.lines)} rows, and needs {MIN_ROWS}.")
        is_chosen = self.target or self.listed or self.categorical or self.sequence
        facts = self._followed or ({} if is_chosen else stored)
        found = table.find(self.target or facts.get("target", "label"))
        labels = read_labels(table, found)
        check_classes(table, found, labels)
        if facts:
            columns = {name: _cells(table, name, kind) for name, kind in facts["columns"].items()}
        else:
            kinds, columns = self._choose_columns(table, found, labels)
            facts = {"target": found, "columns": kinds}
        shares = {name: 0.0 if origin.splits else own for name, own in self.shares.items()}
        corpus = split_table(
            columns | {facts["target"]: labels}, facts["target"], shares, self.seed
        )
        if origin.test_file is not None:
            given["test"] = read_table(origin.test_file)
        for split, other in given.items():
            if other.columns == table.columns:
                raise ZooError(f"{other.path} has the training rows, so it cannot test them.")
            rows = {name: _cells(other, name, kind) for name, kind in facts["columns"].items()}
            rows[facts["target"]] = read_labels(other, other.find(found))
            corpus[split] = Dataset.from_dict(rows)
        return corpus, dict(facts)

    def _choose_columns(
        self, table: Table, target: str, labels: list[Any]
    ) -> tuple[dict[str, str], dict[str, list[Any]]]:
        sequence, categorical = _named(table, self.sequence), _named(table, self.categorical)
        listed = _named(table, self.listed) or sequence
        if target in listed:
            raise ZooError(f"{target!r} is the target, so it cannot also be a feature.")
        kinds, columns = {}, {}
        for name in listed or [own for own in table.columns if own != target]:
            is_number = name not in sequence + categorical and is_numeric(table, name)
            kind = "sequence" if name in sequence else "number" if is_number else "category"
            cells = _cells(table, name, kind)
            if name not in listed + categorical and (reason := why_useless(name, cells)):
                log.info(
                    "Leaving out %r, as %s. To use it, list it in --data.features.", name, reason
                )
            else:
                kinds[name], columns[name] = kind, cells
        if not columns:
            raise ZooError(f"{self.path} leaves no column to learn from. Give --data.features.")
        if leaks := [name for name in columns if not listed and gives_away(columns[name], labels)]:
            raise ZooError(
                f"{self.path}: {' and '.join(map(repr, leaks))} alone would give {target!r} away. "
                "List the columns to use in --data.features, with or without it."
            )
        return kinds, columns

    @cached_property
    def dataset(self) -> DatasetDict:
        return self._content[0]

    def facts(self) -> dict[str, Any]:
        return self._content[1]

    def describe_built(self) -> str:
        tested = f" and, for testing, {Path(self.test_path).name}" if self.test_path else ""
        return f"{self.origin.name}{tested}, {self.size(*SPLITS):,} rows"


def _cells(table: Table, name: str, kind: str) -> list[Any]:
    own = table.find(name)
    return table.numbers(own) if kind == "number" else as_text(table.columns[own])


def _named(table: Table, names: list[str] | str | None) -> list[str]:
    if isinstance(names, str):
        names = [names] if names in table.columns else names.split(",")
    return list(dict.fromkeys(map(table.find, names or [])))
