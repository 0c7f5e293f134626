"""The DataModule for a user's labelled table."""

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from datamodules.bad_rows import BadRows
from datamodules.base import SPLITS, CorpusDataModule, check_shares
from datamodules.tables.columns import gives_away, is_numeric, why_useless
from datamodules.tables.labelled import LabelledTables
from datamodules.tables.reader import Table, read_table, table_of
from datamodules.tables.splitting import MOST_HELD_OUT, split_table
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

MIN_ROWS = 20


class TableDataModule(CorpusDataModule):
    """A table with a header: CSV, TSV, a workbook, JSON Lines or Parquet.

    Args:
        path: The table, or several with the same columns. Or a corpus's name, a dataset folder
            or a hub id.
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
        decimal_mark: "." or ",", for files that do not show which they use.
        na_is_class: Whether a label such as NA is a class, where it could also be a missing one.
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
        decimal_mark: str | None = None,
        na_is_class: bool | None = None,
    ) -> None:
        super().__init__(batch_size, seed, path)
        self.encoding, self.skip_bad_rows = encoding, skip_bad_rows
        if decimal_mark not in (None, ".", ","):
            raise ZooError(f"decimal_mark must be . or , and not {decimal_mark!r}.")
        self.decimal_mark, self.na_is_class = decimal_mark, na_is_class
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

    def _labelled(self, split: str, target: str, trained: Mapping[str, Any]) -> LabelledTables:
        origin, bad_rows = self.origin, BadRows(self.skip_bad_rows)
        if files := origin.files if split == "train" else origin.test_file and [origin.test_file]:
            tables = [read_table(file, self.encoding, bad_rows) for file in files]
        else:
            tables = [table_of((origin.dataset or {})[split].to_dict(), f"{self.path} ({split})")]
        return LabelledTables(
            tables, target, bad_rows, trained, self.decimal_mark, self.na_is_class
        )

    @cached_property
    def _content(self) -> tuple[DatasetDict, dict[str, Any]]:
        origin, stored = self.origin, self.origin.manifest.get("facts", {})
        is_chosen = self.target or self.listed or self.categorical or self.sequence
        facts = dict(self._followed or ({} if is_chosen else stored))
        training = self._labelled("train", self.target or facts.get("target", "label"), facts)
        if facts:
            rows, suspects = training.rows_for(facts), {}
        else:
            kinds, rows = self._choose_columns(training)
            facts = {"target": training.target, "columns": kinds}
            suspects = {} if self.listed or self.sequence else kinds
        labels = rows[facts["target"]]
        if len(labels) < MIN_ROWS:
            raise ZooError(f"{self.path} has {len(labels)} rows, and needs {MIN_ROWS}.")
        training.check_classes(labels)
        if leaks := [name for name in suspects if gives_away(rows[name], labels)]:
            raise ZooError(
                f"{self.path}: {' and '.join(map(repr, leaks))} alone would give "
                f"{training.target!r} away. List the columns to use in --data.features, with or "
                "without it."
            )
        classes = facts.pop("classes", None) or {*labels}
        if mark := facts.get("decimal_mark") or stored.get("decimal_mark") or training.decimal_mark:
            facts["decimal_mark"] = mark
        shares = {name: 0.0 if origin.splits else share for name, share in self.shares.items()}
        corpus = split_table(rows, facts["target"], shares, self.seed)
        given = [name for name, split in (origin.dataset or {}).items() if len(split)]
        for split in sorted({*given, *(["test"] if origin.test_file else [])} - {"train"}):
            other = self._labelled(split, training.target, facts | {"classes": classes})
            if any(other.tables[0].columns == table.columns for table in training.tables):
                raise ZooError(f"{other.path} has the training rows, so it cannot test them.")
            corpus[split] = Dataset.from_dict(other.rows_for(facts))
        return corpus, facts

    def _choose_columns(
        self, training: LabelledTables
    ) -> tuple[dict[str, str], dict[str, list[Any]]]:
        """Returns the kind of each feature, and the rows."""
        table, target = training.tables[0], training.target
        sequence, categorical = _named(table, self.sequence), _named(table, self.categorical)
        listed = _named(table, self.listed) or sequence
        if target in listed:
            raise ZooError(f"{target!r} is the target, so it cannot also be a feature.")
        every = listed or _named(table, [n for other in training.tables for n in other.columns])
        kinds, columns = {}, {}
        for name in (name for name in every if name != target):
            is_number = name not in sequence + categorical and is_numeric(training.tables, name)
            kind = "sequence" if name in sequence else "number" if is_number else "category"
            cells = training.column(name, kind)
            if name not in listed + categorical and (reason := why_useless(name, cells)):
                log.info(
                    "Leaving out %r, as %s. To use it, list it in --data.features.", name, reason
                )
            else:
                kinds[name], columns[name] = kind, cells
        if not columns:
            raise ZooError(f"{self.path} leaves no column to learn from. Give --data.features.")
        return kinds, training.good_rows(columns, target)

    @cached_property
    def dataset(self) -> DatasetDict:
        return self._content[0]

    def facts(self) -> dict[str, Any]:
        return self._content[1]

    def describe_built(self) -> str:
        tested = f" and, for testing, {Path(self.test_path).name}" if self.test_path else ""
        return f"{self.origin.name}{tested}, {self.size(*SPLITS):,} rows"


def _named(table: Table, names: list[str] | str | None) -> list[str]:
    if isinstance(names, str):
        names = [names] if names in table.columns else names.split(",")
    return list(dict.fromkeys(map(table.find, names or [])))
