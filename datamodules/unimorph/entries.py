"""Walks the rows of a long or a wide table, and names those that do not fit its layout."""

import re
from collections.abc import Iterator
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from datamodules.bad_rows import BadRows
from datamodules.unimorph.columns import GAP, holds_bundles, is_named, looks_like_tags, sample
from datamodules.unimorph.layout import Long, Wide
from zoo.io.errors import ZooError

_VARIANT_MARK = re.compile(r"[,/;\n]| ~ ")
_VARIANT_BREAK = re.compile(r" ?[,/;\n] ?| ~ ")
_ROLES = ("lemma", "form", "features")


class Entry(NamedTuple):
    path: str
    line: int
    lemma: str
    form: str
    tags: tuple[str, ...]  # the cells that hold them


def _variants(lemma: str, cell: str) -> list[str]:
    """Splits a cell into forms, unless the lemma shows that its marks are spelling."""
    if not (marks := _VARIANT_MARK.findall(cell)) or all(mark in lemma for mark in marks):
        return [cell]
    return [form for form in _VARIANT_BREAK.split(cell) if form]


def long_entries(layout: Long, separator: str, path: str, bad_rows: BadRows) -> Iterator[Entry]:
    names = layout.header.cells if layout.header else []
    width = max(len(names), 3, max(layout.tags) + 1)
    has_ud = [c for c in layout.tags if any("=" in cell for cell in sample(layout.body, c))]
    bundled = [c for c in layout.tags if c in has_ud or holds_bundles(layout.body, c)]
    features = bundled[0] if bundled else max(layout.tags)
    needed = {"lemma": layout.lemma, "form": layout.form}
    needed |= {"features": features} if (bundled and not has_ud) or len(layout.tags) == 1 else {}
    pick_tags = itemgetter(*layout.tags, features)  # one more, so that it always gives a tuple

    @cache
    def tags_of(cells: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            cell if column in bundled else prefix + cell
            for (column, prefix), cell in zip(layout.tags.items(), cells, strict=False)
            if cell and (column in bundled or not GAP.fullmatch(cell))
        )

    # Paralex writes a blank between the sounds of a form.
    is_spaced = "".join(names[layout.form : layout.form + 1]).lower() == "phon_form"
    for line, given, _ in layout.body:
        cells = given + [""] * (width - len(given))
        lemma, form, bundle = cells[layout.lemma], cells[layout.form], cells[features]
        if bundle.islower() or ";" not in bundle:
            if given == names or all(map(is_named, (lemma, form, bundle), _ROLES)):
                continue  # joined files repeat their header
            if all(any(is_named(cell, role) for cell in (lemma, form, bundle)) for role in _ROLES):
                raise ZooError(f"{path}, line {line}: this header orders the columns differently.")
        tags, fault = tags_of(pick_tags(cells)), ""
        if "" in cells and (empty := [name for name, at in needed.items() if not cells[at]]):
            hint = " Start a title or a comment with #." if len(given) == 1 else ""
            fault = f"column {needed[empty[0]] + 1}, the {empty[0]}, is empty.{hint}"
        elif not tags:
            fault = "the row has no tags."
        elif "\n" in lemma or "\n" in "".join(tags):
            fault = "the lemma or the features have a line break."
        elif separator != "\t" and len(given) > width:  # the separator may have cut tags apart
            fault = (
                f"{len(given)} columns, not {width}. Quote cells that hold {separator!r}, or name "
                "every column in a header line."
            )
        elif ";" in form and ";" not in bundle and form.isupper() and not lemma.isupper():
            fault = "the form and the features seem to have changed places."
        if fault:
            bad_rows.add(path, line, fault)
        elif form == lemma or not GAP.fullmatch(form):
            forms = _variants(lemma, form.replace(" ", "") if is_spaced else form)
            if (
                len(forms) > 1
                and "\n" not in form
                and len({variant.count(" ") for variant in forms}) > 1
            ):
                forms = [form]  # as in "he/she goes"
            for variant in forms:
                yield Entry(path, line, lemma, variant, tags)


def wide_entries(layout: Wide, path: str, bad_rows: BadRows) -> Iterator[Entry]:
    names = layout.header.cells
    for line, given, _ in layout.body:
        if given == names:
            continue
        cells = given + [""] * (len(names) - len(given))
        lemma = cells[layout.lemma]
        word_class = () if layout.word_class is None else (cells[layout.word_class],)
        # R writes NA for a gap. Only a lemma in capitals has such a form.
        filled = {
            column: cells[column]
            for column in layout.cells
            if not GAP.fullmatch(cells[column]) and (cells[column] != "NA" or lemma.isupper())
        }
        if lemma and filled and _is_header(lemma, list(filled.values())):
            raise ZooError(
                f"{path}, line {line}: this looks like a second header. Keep to one table a file."
            )
        unnamed = [c for c, cell in enumerate(cells) if cell and not "".join(names[c : c + 1])]
        if unnamed := [column for column in unnamed if column != layout.lemma]:
            bad_rows.add(path, line, f"column {unnamed[0] + 1} has no heading.")
        elif not lemma or "\n" in lemma:
            bad_rows.add(path, line, "the lemma is empty, or has a line break.")
        elif bracketed := [cell for cell in filled.values() if re.search(r"[(\[]", cell)]:
            bad_rows.add(path, line, f"write {bracketed[0]!r} as forms, without brackets.")
        else:
            for column, cell in filled.items():
                tags = (*filter(None, word_class), layout.cells[column])
                yield from (Entry(path, line, lemma, form, tags) for form in _variants(lemma, cell))


def _is_header(lemma: str, cells: list[str]) -> bool:
    if lemma.lower() == "lemma":  # unless this is the word's own paradigm
        return not any("lemm" in cell.lower() for cell in cells)
    return not lemma.isupper() and all(map(looks_like_tags, cells))
