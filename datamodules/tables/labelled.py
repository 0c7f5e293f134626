"""Joins the tables of one or more files into labelled rows, for training and for scoring."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from datamodules.bad_rows import BadRows
from datamodules.tables.columns import as_text, is_numeric
from datamodules.tables.header import is_totals
from datamodules.tables.labels import read_labels
from datamodules.tables.numbers import note_other_mark
from datamodules.tables.reader import Table
from datamodules.tables.targets import why_amounts
from zoo.io.errors import ZooError
from zoo.io.workbooks import is_workbook
from zoo.tasks import select_rows

log = logging.getLogger(__name__)

MAX_CLASSES, MAX_SYMBOLS = 100, 200


class LabelledTables:
    """The rows that have a label. `trained` holds the facts of a net's own training rows."""

    def __init__(
        self,
        tables: Sequence[Table],
        target: str,
        bad_rows: BadRows,
        trained: Mapping[str, Any],
        decimal_mark: str | None = None,
        na_is_class: bool | None = None,
        task: str | None = None,
    ) -> None:
        self.tables, self.bad_rows = tables, bad_rows
        self.path, self.target = ", ".join(table.path for table in tables), tables[0].find(target)
        shown = {table.shown_mark for table in tables} - {None}
        self.decimal_mark = decimal_mark or (shown.pop() if len(shown) == 1 else None)
        for table in tables:
            table.given_mark = decimal_mark
            table.usual_mark = self.decimal_mark or trained.get("decimal_mark")
            if table.separator and not decimal_mark and not is_workbook(table.path):
                note_other_mark(table.path, table.shown_mark, trained.get("decimal_mark"))
            _drop_totals(table)
        self._faults: dict[str, dict[int, str]] = {}
        if trained:
            found = trained.get("task", "classification")
            if task not in (None, found):
                raise ZooError(f"The net was built for {found}, so it cannot do {task}.")
            task = found
        self.is_regression = task == "regression" if task else self._looks_like_amounts()
        self.labels = self._read_labels(trained.get("classes", ()), na_is_class)

    def _looks_like_amounts(self) -> bool:
        if not is_numeric(self.tables, self.target):
            return False
        amounts: list[float | None] = []
        for table in self.tables:
            amounts += map(table.readings(self.target).get, table.cells(self.target))
        others = [name for name in self.tables[0].columns if name != self.target]
        sample = {name: self.tables[0].cells(name) for name in others}
        if reason := why_amounts(self.target, amounts, sample):
            log.info(
                "Regression on %r, as %s. For classes, give --data.task classification.",
                *(self.target, reason),
            )
        elif len({*amounts} - {None}) > 2:
            log.info(
                "Classification: the numbers in %r look like codes. If their order matters, give "
                "--data.task regression.",
                self.target,
            )
        return bool(reason)

    def _read_amounts(self) -> list[float | None]:
        amounts = self.column(self.target, "number")
        for number in self._faults[self.target]:
            table, row = self._find_row(number)
            cell = str(table.cells(self.target)[row])[:40]
            cause = f"{cell!r} is no number, which {self.target!r} needs for regression."
            self.bad_rows.add(table.path, table.lines[row], cause, table.counted_in)
        self.bad_rows.settle(good=len(amounts) - len(self._faults[self.target]))
        return amounts

    def _read_labels(self, classes: Collection[Any], na_is_class: bool | None) -> list[Any]:
        place = f"{self.path}, column {self.target!r}"
        if self.is_regression:
            labels: list[Any] = self._read_amounts()
        else:
            labels = read_labels(as_text(self.cells(self.target)), place, classes, na_is_class)
        if not (kept := [label for label in labels if label is not None]):
            raise ZooError(f"{place}: no row has a label.")
        if len(kept) < len(labels):
            table, row = self._find_row(labels.index(None))
            count = f"{len(labels) - len(kept):,} of the {len(labels):,} rows"
            log.warning("Leaving out %s, as they have no label. See %s.", count, table.place(row))
            remaining = iter(labels)
            for table in self.tables:
                table.drop([row for row in range(len(table.lines)) if next(remaining) is None])
        return kept

    def cells(self, name: str) -> list[Any]:
        return list(chain.from_iterable(table.cells(name) for table in self.tables))

    def _find_row(self, row: int) -> tuple[Table, int]:
        for table in self.tables:
            if row < len(table.lines):
                break
            row -= len(table.lines)
        return table, row

    def column(self, name: str, kind: str) -> list[Any]:
        """Reads a column as numbers, categories or symbols, and remembers its faults."""
        faults = self._faults[name] = {}
        cells: list[Any] = []
        if kind == "number":
            for table in self.tables:
                numbers, causes = table.numbers(name)
                faults |= {len(cells) + row: cause for row, cause in causes.items()}
                cells += numbers
            return cells
        cells = as_text(self.cells(name))
        if kind != "category":
            lengths = [len((cell or "").split()) for cell in cells]
            usual = Counter(lengths).most_common(1)[0][0]
            least, most = (usual, usual) if kind == "slots" else (1, MAX_SYMBOLS)
            wanted = f"{least} to {most}" if least < most else usual
            for row in (row for row, count in enumerate(lengths) if not least <= count <= most):
                faults[row] = f"{name!r} has {lengths[row]} symbols, not {wanted}."
        return cells

    def good_rows(self, columns: Mapping[str, list[Any]], target: str) -> dict[str, list[Any]]:
        """Returns these columns and the labels, after stopping at the bad rows or skipping them."""
        faults = {row: cause for name in columns for row, cause in self._faults[name].items()}
        for number, cause in faults.items():
            table, row = self._find_row(number)
            self.bad_rows.add(table.path, table.lines[row], cause, table.counted_in)
        self.bad_rows.settle(good=len(self.labels) - len(faults))
        good = [row for row in range(len(self.labels)) if row not in faults]
        return select_rows({**columns, target: self.labels}, good)

    def rows_for(self, facts: Mapping[str, Any]) -> dict[str, list[Any]]:
        """Returns the columns that a net was built on, under the net's names for them."""
        columns = {name: self.column(name, kind) for name, kind in facts["columns"].items()}
        for key, kind in ("group", "category"), ("ratings", "number"):
            name = facts.get(key)
            if name and name not in columns and all(name in t.columns for t in self.tables):
                columns[name] = self.column(name, kind)
        return self.good_rows(columns, facts["target"])

    def check_classes(self, labels: list[Any]) -> None:
        counts, place = Counter(labels), f"{self.path}: column {self.target!r}"
        if len(counts) == 1:
            raise ZooError(
                f"{place} has only one {'value' if self.is_regression else 'class'}, {labels[0]!r}."
            )
        if self.is_regression:
            return
        if len(counts) > min(MAX_CLASSES, len(labels) / 2):
            raise ZooError(
                f"{place} has {len(counts):,} different values in {len(labels):,} rows. The "
                f"target must be a number, or a class: at most {MAX_CLASSES}."
            )
        for label in (label for label, count in counts.items() if count == 1):
            table, row = self._find_row(self.labels.index(label))
            log.warning(
                "%s: no other row has the class %r, so it is trained on but cannot be tested.",
                *(table.place(row), label),
            )


def _drop_totals(table: Table) -> None:
    """Drops the last row if it holds totals, unless "Total" is a value that other rows have too."""
    rows = zip(*table.columns.values(), strict=True)
    if is_totals([str(cells[-1] or "") for cells in table.columns.values()]) and (
        sum(is_totals([str(cell or "") for cell in row]) for row in rows) == 1 < len(table.lines)
    ):
        log.info("%s: leaving out a row of totals.", table.place(-1))
        table.drop([len(table.lines) - 1])
