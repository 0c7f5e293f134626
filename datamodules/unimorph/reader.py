"""Reads an inflection table into rows of lemma, form and features."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from datamodules.errors import DataError
from datamodules.table import read_table
from datamodules.unimorph.layout import Long, Wide, find_layout

MAX_WORD_LENGTH = 200
_GAP = re.compile(r"[-\u2013\u2014?*_.]*|n/a", re.IGNORECASE)
_VARIANTS = re.compile(r" ?[,/~;] ?")
# Glosses such as 1SG.PST part at dots and blanks, but UniMorph's V.PTCP is one tag.
_GLOSS_BREAK = re.compile(r"\.(?!(?<=\bV\.)(?:PTCP|MSDR|CVB))| ")


class Entry(NamedTuple):
    line: int
    lemma: str
    form: str
    features: str


def read_unimorph(path: str) -> dict[str, list[Any]]:
    """The columns lemma, form and features: in NFC, sorted, and without duplicates."""
    rows, separator = read_table(path)
    layout = find_layout(rows, path)
    entries = list(
        _long(layout, separator, path) if isinstance(layout, Long) else _wide(layout, path)
    )
    if not entries:
        raise DataError(f"{path} has no rows of data.")
    bundles = _bundles(entries, path)
    unique: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for line, lemma, form, features in entries:
        if max(len(lemma), len(form)) > MAX_WORD_LENGTH:
            raise DataError(f"{path}, line {line}: a word is over {MAX_WORD_LENGTH} characters.")
        key, tags = bundles[features]
        unique.setdefault((lemma, form, key), tags)
    keys = sorted(unique)
    return {
        "lemma": [key[0] for key in keys],
        "form": [key[1] for key in keys],
        "features": [unique[key] for key in keys],
    }


def _long(layout: Long, separator: str, path: str) -> Iterator[Entry]:
    columns = {"lemma": layout.lemma, "form": layout.form, "features": layout.features}
    header = None
    for line, cells in layout.body:
        for name, column in columns.items():
            if column >= len(cells) or not cells[column]:
                raise DataError(
                    f"{path}, line {line}: column {column + 1}, the {name}, is missing or empty."
                )
        # Cells past the last column could be tags that the separator has cut apart.
        if separator in ",;" and len(cells) > (layout.width or 3):
            raise DataError(
                f"{path}, line {line}: {len(cells)} columns, not {layout.width or 3}. Quote cells "
                f"that hold {separator!r}, or name every column in a header line."
            )
        entry = Entry(line, cells[layout.lemma], cells[layout.form], cells[layout.features])
        header = (entry.lemma.lower(), entry.form.lower()) == ("lemma", "form")
        if not header:  # joined files repeat theirs
            yield entry


def _wide(layout: Wide, path: str) -> Iterator[Entry]:
    names = layout.header.cells
    for line, cells in layout.body:
        if cells == names:
            continue
        for column, cell in enumerate(cells):
            if cell and column != layout.lemma and not "".join(names[column : column + 1]):
                raise DataError(f"{path}, line {line}: column {column + 1} has no heading.")
        cells = cells + [""] * (len(names) - len(cells))
        if not cells[layout.lemma]:
            raise DataError(f"{path}, line {line}: the lemma is empty.")
        word_class = "" if layout.word_class is None else cells[layout.word_class]
        for column, gloss in layout.cells.items():
            if not _GAP.fullmatch(cells[column]):
                features = (";" if ";" in gloss else " ").join([word_class, gloss])
                for form in filter(None, _VARIANTS.split(cells[column])):
                    yield Entry(line, cells[layout.lemma], form, features)


def _bundles(entries: list[Entry], path: str) -> dict[str, tuple[tuple[str, ...], list[str]]]:
    """For each features cell, its tags: sorted, and as written."""
    counts = Counter(entry.features for entry in entries)
    are_glosses = not any(";" in cell for cell in counts)
    parsed = {
        cell: _split_tags(_GLOSS_BREAK.sub(";", cell) if are_glosses else cell) for cell in counts
    }
    spellings: Counter[str] = Counter()
    for cell, tags in parsed.items():
        if not tags:
            line = next(entry.line for entry in entries if entry.features == cell)
            raise DataError(f"{path}, line {line}: cannot read the features {cell!r}.")
        spellings.update(dict.fromkeys(tags, counts[cell]))
    # "sg" and "SG" are one tag, written as the file most often writes it.
    usual = {tag.upper(): tag for tag in sorted(spellings, key=lambda tag: (spellings[tag], tag))}
    unified = {
        cell: list(dict.fromkeys(usual[t.upper()] for t in tags)) for cell, tags in parsed.items()
    }
    return {cell: (tuple(sorted(tags)), tags) for cell, tags in unified.items()}


def _split_tags(cell: str) -> list[str]:
    """Splits at semicolons outside brackets. Brackets that do not pair give no tags."""
    tags, tag = [], ""
    for piece in cell.split(";"):
        tag += piece
        if tag.count("(") == tag.count(")"):
            tags.append(tag.strip())
            tag = ""
        else:
            tag += ";"
    return [] if tag else list(filter(None, tags))
