"""The DataModule for a user's labelled table."""

import logging
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from datasets import Dataset, DatasetDict
from pandas import CategoricalDtype, DataFrame

from datamodules.bad_rows import BadRows
from datamodules.base import SPLITS, CorpusDataModule, check_shares
from datamodules.origins import Origin
from datamodules.tables.columns import as_text, gives_away, is_numeric, why_useless
from datamodules.tables.groups import MIN_GROUPS, find_group
from datamodules.tables.labelled import LabelledTables
from datamodules.tables.reader import Table, read_table, table_of
from datamodules.tables.splitting import MOST_HELD_OUT, split_table
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

MIN_ROWS = 20


class TableDataModule(CorpusDataModule):
    """A table with a header: CSV, TSV, a workbook, JSON Lines, Parquet or a DataFrame.

    Args:
        path: The table, or several with the same columns. Or a corpus's name, a dataset folder
            or a hub id.
        target: The column to predict. By default a trained net's own, or else `label`.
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
        group: A column such as the speaker or the item, whose values are held out whole. By
            default, one within whose values the target hardly varies. With none, rows are mixed.
        exclude: Columns not to learn from.
        task: By default regression for amounts and ratings, and otherwise classification.
        ratings: A column of ratings from which the target's two classes were cut. A search learns
            more from these than from the classes.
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
        group: str | None = None,
        exclude: list[str] | str | None = None,
        task: Literal["regression", "classification"] | None = None,
        ratings: str | None = None,
    ) -> None:
        self.frame = path.rename(columns=str) if isinstance(path, DataFrame) else None
        super().__init__(batch_size, seed, path if self.frame is None else None)
        if self.frame is not None:
            self.path = "the DataFrame"
            self.origin = Origin("a DataFrame", {}, {}, test_file=test_path and str(test_path))
        if task not in (None, "regression", "classification"):
            raise ZooError(f"task must be regression or classification, not {task!r}.")
        self.group, self.exclude, self.task, self.ratings = group, exclude, task, ratings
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
        elif self.frame is not None:
            tables = [_frame_table(self.frame)]
        else:
            tables = [table_of((origin.dataset or {})[split].to_dict(), f"{self.path} ({split})")]
        return LabelledTables(
            tables, target, bad_rows, trained, self.decimal_mark, self.na_is_class, self.task
        )

    @cached_property
    def _content(self) -> tuple[DatasetDict, dict[str, Any]]:
        origin, stored = self.origin, self.origin.manifest.get("facts", {})
        chosen = self.target, self.listed, self.categorical, self.sequence, self.exclude
        is_other_task = self.task not in (None, stored.get("task", "classification"))
        is_chosen = any((*chosen, self.ratings, is_other_task))
        facts = dict(self._followed or ({} if is_chosen else stored))
        training = self._labelled("train", self.target or facts.get("target", "label"), facts)
        suspects: Collection[str] = ()
        if facts:
            earlier, table = facts.pop("group", None), training.tables[0]
            if self.group or len({*table.columns.get(earlier, ())}) >= MIN_GROUPS:
                facts |= self._find_group(training, self.group or earlier, facts["columns"])
            elif self._followed and not origin.splits:
                facts |= self._find_group(training, None, facts["columns"], may_be_feature=False)
            rows = training.rows_for(facts)
        else:
            facts = self._choose_facts(training)
            rows = training.rows_for(facts)
            suspects = () if self.listed or self.sequence else facts["columns"]
        labels = rows[facts["target"]]
        if len(labels) < MIN_ROWS:
            raise ZooError(f"{self.path} has {len(labels)} rows, and needs {MIN_ROWS}.")
        training.check_classes(labels)
        if leaks := [
            name for name in suspects if gives_away(rows[name], labels, training.is_regression)
        ]:
            raise ZooError(
                f"{self.path}: {' and '.join(map(repr, leaks))} alone would give "
                f"{training.target!r} away. Leave it out with --data.exclude, or list the columns "
                "to use in --data.features."
            )
        classes = facts.pop("classes", None) or {*labels}
        if mark := facts.get("decimal_mark") or stored.get("decimal_mark") or training.decimal_mark:
            facts["decimal_mark"] = mark
        shares = {name: 0.0 if origin.splits else share for name, share in self.shares.items()}
        corpus = split_table(
            rows, facts["target"], shares, self.seed, facts.get("group"), training.is_regression
        )
        given = [name for name, split in (origin.dataset or {}).items() if len(split)]
        for split in sorted({*given, *(["test"] if origin.test_file else [])} - {"train"}):
            other = self._labelled(split, training.target, facts | {"classes": classes})
            if any(other.tables[0].columns == table.columns for table in training.tables):
                raise ZooError(f"{other.path} has the training rows, so it cannot test them.")
            held = other.rows_for(facts)
            group = facts.get("group")
            if group in held and (shared := {*held[group]} & {*rows[group]}):
                log.warning(
                    "%s has %d values of %r that training has too.", other.path, len(shared), group
                )
            count = len(held[facts["target"]])
            # Without the column of groups, each of these rows is a group of its own.
            absent = {group: list(map(str, range(count)))} if group else {}
            held = {name: (absent | held).get(name, [None] * count) for name in rows}
            corpus[split] = Dataset.from_dict(held)
        return corpus, facts

    def _choose_facts(self, training: LabelledTables) -> dict[str, Any]:
        table, kinds = training.tables[0], self._choose_columns(training)
        facts: dict[str, Any] = {"target": training.target, "columns": kinds}
        if training.is_regression:
            facts["task"] = "regression"
        if self.ratings:
            if training.is_regression:
                raise ZooError("ratings is for a target of two classes, and this one is numeric.")
            facts["ratings"] = table.find(self.ratings)
        if self.group or not self.origin.splits:
            facts |= self._find_group(training, self.group, kinds)
        if not self.listed:  # no held-out row would have a known group
            kinds.pop(facts.get("group", ""), None)
        if not kinds:
            raise ZooError(f"{self.path} leaves no column to learn from. Give --data.features.")
        return facts

    def _find_group(
        self,
        training: LabelledTables,
        named: str | None,
        features: Collection[str],
        may_be_feature: bool = True,
    ) -> dict[str, str]:
        table = training.tables[0]
        if named and named.casefold() == "none" and named not in table.columns:
            return {}
        if named:
            if (group := table.find(named)) == training.target:
                raise ZooError(f"{group!r} is the target, so it cannot also be the group.")
            if (count := len({*training.column(group, "category")})) < MIN_GROUPS:
                raise ZooError(
                    f"{group!r} has {count} groups. To hold some out, it needs {MIN_GROUPS}."
                )
            return {"group": group}
        skipped = {
            training.target,
            *_named(table, self.ratings),
            *(() if may_be_feature else features),
        }
        columns = {
            name: as_text(training.cells(name))
            for name in table.columns
            if name not in skipped and all(name in other.columns for other in training.tables)
        }
        # A column that the user has listed as a feature is not asked about.
        doubted = () if self.listed or self.sequence else features
        found = find_group(columns, training.labels, training.is_regression, doubted)
        return {"group": found} if found else {}

    def _choose_columns(self, training: LabelledTables) -> dict[str, str]:
        """Returns the kind of each feature."""
        table, target = training.tables[0], training.target
        sequence, categorical = _named(table, self.sequence), _named(table, self.categorical)
        if self.frame is not None:
            dtypes = self.frame.dtypes.items()
            categorical += [name for name, dtype in dtypes if isinstance(dtype, CategoricalDtype)]
        excluded = [target, *_named(table, self.exclude), *_named(table, self.ratings)]
        listed = _named(table, self.listed) or sequence
        if target in listed:
            raise ZooError(f"{target!r} is the target, so it cannot also be a feature.")
        every = listed or _named(table, [n for other in training.tables for n in other.columns])
        kinds = {}
        for name in (name for name in every if name not in excluded):
            is_number = name not in sequence + categorical and is_numeric(training.tables, name)
            kind = "sequence" if name in sequence else "number" if is_number else "category"
            cells = training.column(name, kind)
            if name not in listed + categorical and (reason := why_useless(name, cells)):
                log.info(
                    "Leaving out %r, as %s. To use it, list it in --data.features.", name, reason
                )
            else:
                kinds[name] = kind
        return kinds

    @cached_property
    def dataset(self) -> DatasetDict:
        return self._content[0]

    def facts(self) -> dict[str, Any]:
        return self._content[1]

    def describe_built(self) -> str:
        tested = f" and, for testing, {Path(self.test_path).name}" if self.test_path else ""
        grouped = f", split by {self.facts()['group']}" if "group" in self.facts() else ""
        return f"{self.origin.name}{tested}, {self.size(*SPLITS):,} rows{grouped}"


def _frame_table(frame: DataFrame) -> Table:
    if frame.empty or not frame.columns.is_unique:
        raise ZooError("The DataFrame needs rows, and a name of its own for each column.")
    columns = frame.astype(object).where(frame.notna(), None).to_dict("list")
    return table_of(columns, "the DataFrame")


def _named(table: Table, names: list[str] | str | None) -> list[str]:
    if isinstance(names, str):
        names = [names] if names in table.columns else names.split(",")
    return list(dict.fromkeys(map(table.find, names or [])))
