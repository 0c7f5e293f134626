"""Walks the rows of a long or a wide table, and names those that do not fit its layout."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from datamodules.unimorph.columns import is_named, looks_like_tags
from datamodules.unimorph.layout import Long, Wide
from zoo.io.errors import ZooError

_GAP = re.compile(r"[-\u2013\u2014?*_.]*|#?[nN]/[aA]")
_VARIANTS = re.compile(r" ?[,/;\n] ?| ~ ")


class Entry(NamedTuple):
    line: int
    lemma: str
    form: str
    features: str
    word_class: str


def _word_class(cells: list[str], column: int | None) -> str:
    return "" if column is None else "".join(cells[column : column + 1])


def long_entries(layout: Long, separator: str, path: str) -> Iterator[Entry]:
    columns = {"lemma": layout.lemma, "form": layout.form, "features": layout.features}
    width = len(layout.header.cells) if layout.header else 3
    for line, cells in layout.body:
        where = f"{path}, line {line}"
        for name, column in columns.items():
            if column >= len(cells) or not cells[column]:
                hint = " Start a title or a comment with #." if len(cells) == 1 else ""
                raise ZooError(f"{where}: column {column + 1}, the {name}, is empty.{hint}")
            if "\n" in cells[column]:
                raise ZooError(f"{where}: column {column + 1}, the {name}, has a line break.")
        # Cells past the last column could be tags that the separator has cut apart.
        if separator != "\t" and len(cells) > width:
            raise ZooError(
                f"{where}: {len(cells)} columns, not {width}. Quote cells that hold "
                f"{separator!r}, or name every column in a header line."
            )
        lemma, form, features = cells[layout.lemma], cells[layout.form], cells[layout.features]
        if features.islower() or ";" not in features:
            own = (lemma, form, features)
            if all(any(is_named(cell, role) for cell in own) for role in columns):
                if all(map(is_named, own, columns)):
                    continue  # joined files repeat their header
                raise ZooError(f"{where}: this header orders the columns differently.")
            if ";" in form and looks_like_tags(form) and ";" not in features:
                raise ZooError(f"{where}: the form and the features seem to have changed places.")
        if form == lemma or not _GAP.fullmatch(form):
            yield Entry(line, lemma, form, features, _word_class(cells, layout.word_class))


def wide_entries(layout: Wide, path: str) -> Iterator[Entry]:
    names = layout.header.cells
    for line, cells in layout.body:
        where = f"{path}, line {line}"
        if cells == names:
            continue
        for column, cell in enumerate(cells):
            if cell and column != layout.lemma and not "".join(names[column : column + 1]):
                raise ZooError(f"{where}: column {column + 1} has no heading.")
        cells = cells + [""] * (len(names) - len(cells))
        lemma = cells[layout.lemma]
        if not lemma or "\n" in lemma:
            raise ZooError(f"{where}: the lemma is empty, or has a line break.")
        # R writes NA for a gap. Only a lemma in capitals has such a form.
        filled = {
            column: cells[column]
            for column in layout.cells
            if not _GAP.fullmatch(cells[column]) and (cells[column] != "NA" or lemma.isupper())
        }
        if filled and _is_header(lemma, list(filled.values())):
            raise ZooError(f"{where}: this looks like a second header. Keep to one table a file.")
        for column, cell in filled.items():
            if re.search(r"[(\[]", cell):
                raise ZooError(f"{where}: write {cell!r} as forms, without brackets.")
            for form in filter(None, _VARIANTS.split(cell)):
                yield Entry(
                    line, lemma, form, layout.cells[column], _word_class(cells, layout.word_class)
                )


def _is_header(lemma: str, cells: list[str]) -> bool:
    if lemma.lower() == "lemma":  # unless this is the word's own paradigm
        return not any("lemm" in cell.lower() for cell in cells)
    return not lemma.isupper() and all(map(looks_like_tags, cells))
