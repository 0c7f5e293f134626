"""Works out which columns of an inflection table hold what, or says why that is unclear."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from datamodules.table import Row
from datamodules.unimorph.columns import (
    find_column,
    holds_tags,
    is_named,
    is_repetitive,
    looks_like_tags,
    sample,
    spread,
    tags_in,
)
from zoo.io.errors import ZooError

HEADER_WITHIN = 10  # rows of title that may stand above a header
_NAME_THE_COLUMNS = "Name the columns lemma, form and features in a header line."


class Long(NamedTuple):
    """An analysis a row."""

    body: Sequence[Row]
    lemma: int
    form: int
    features: int
    word_class: int | None = None
    header: Row | None = None

    def __str__(self) -> str:
        return f"lemma, form and features in columns {', '.join(str(c + 1) for c in self[1:4])}"


class Wide(NamedTuple):
    """A lemma a row, and a paradigm cell a column."""

    body: Sequence[Row]
    lemma: int
    word_class: int | None
    cells: dict[int, str]
    header: Row

    def __str__(self) -> str:
        used = (self.lemma, self.word_class, *self.cells)
        others = [name for column, name in enumerate(self.header.cells) if column not in used]
        left_out = f"; left out: {', '.join(others)}" if others else ""
        return f"lemma in column {self.lemma + 1}, cells {', '.join(self.cells.values())}{left_out}"


def find_layout(rows: Sequence[Row], path: str) -> Long | Wide:
    top = range(min(len(rows), HEADER_WITHIN))
    for place in top:
        lemma = find_column(rows[place], "lemma")
        if lemma is not None and len(rows[place].cells) > 1 and not _is_data(rows, place, lemma):
            return _by_header(rows, place, lemma, path)
    for place in top:
        if _is_data(rows, place, 0):
            break
        if _heads_paradigm_cells(rows[place], rows[place + 1 :]):
            first = rows[place].cells[0]
            if is_named(first, "remark") or is_named(first, "class") or first.startswith("#"):
                raise ZooError(f"{path}, line {rows[place].line}: name one column 'lemma'.")
            return _wide(rows, place, 0, path)
    return _long_by_content(_without_comments(rows), path)


def _without_comments(rows: Sequence[Row]) -> list[Row]:
    """A hashtag is no comment: its form starts with # too."""
    return [r for r in rows if r.cells[0][:1] != "#" or any(c[:1] == "#" for c in r.cells[1:3])]


def _is_data(rows: Sequence[Row], place: int, lemma: int) -> bool:
    """Whether the row has tags that other lemmas have in the same column."""
    own = rows[place].cells
    others = [row for row in spread(rows) if row.cells[lemma:][:1] != [own[lemma]]]
    return any(
        not tags_in([cell]).isdisjoint(tags_in(sample(others, column)))
        and (holds_tags(others, column) or is_repetitive(others, column))
        for column, cell in enumerate(own[1:3], 1)
        if cell
    )


def _is_gloss(heading: str) -> bool:
    return looks_like_tags(heading) or bool(re.search(r"\d|\w\.\w", heading))


def _glosses_over_words(header: Row, body: Sequence[Row]) -> int:
    cells = list(enumerate(header.cells))[1:]
    return sum(_is_gloss(cell) and not holds_tags(body, column) for column, cell in cells)


def _heads_paradigm_cells(row: Row, body: Sequence[Row]) -> bool:
    if not body or len(row.cells) < min(len(below.cells) for below in body[:HEADER_WITHIN]):
        return False  # a title
    word_class = find_column(row, "class")
    if any(holds_tags(body, column) for column in (1, 2) if column != word_class):
        return False
    return _glosses_over_words(row, body) >= (2 if word_class is None else 1)


def _by_header(rows: Sequence[Row], place: int, lemma: int, path: str) -> Long | Wide:
    header, body = rows[place], _without_comments(rows[place + 1 :])
    form, features, gloss = (find_column(header, role) for role in ("form", "features", "gloss"))
    if features is None and form is not None and gloss is not None and holds_tags(body, gloss):
        features = gloss
    if form is None and features is None:
        return _wide(rows, place, lemma, path)
    if form is None or features is None:
        raise ZooError(
            f"{path}, line {header.line}: a header needs both 'form' and 'features' (all the tags "
            "in one column), or else neither, and a paradigm cell in each column."
        )
    return Long(body, lemma, form, features, find_column(header, "class"), header)


def _wide(rows: Sequence[Row], place: int, lemma: int, path: str) -> Wide:
    header, body = rows[place], _without_comments(rows[place + 1 :])
    where, word_class = f"{path}, line {header.line}", find_column(header, "class")
    cells = {
        column: " ".join(name.split())
        for column, name in enumerate(header.cells)
        if name and column not in (lemma, word_class)
        if not (name.startswith("#") or is_named(name, "remark"))
    }
    above = dict(enumerate(rows[place - 1].cells)) if place else {}
    overhead = sum(bool(above.get(column)) for column in cells)
    if overhead > 1 or (overhead and not above[0]) or len(set(cells.values())) < len(cells):
        raise ZooError(f"{where}: give each column one heading of its own, on one line.")
    plain = [name for name in cells.values() if not _is_gloss(name)]
    if 0 < len(plain) <= len(cells) / 2:
        raise ZooError(
            f"{where}: is the column {plain[0]!r} a paradigm cell? If so, write its name in "
            "capitals. If it has the lemmas, name it 'lemma'. Otherwise start its name with #."
        )
    for column, name in cells.items():
        are_tags = holds_tags(body, column) and not holds_tags(body, lemma)
        if (are_tags and any(";" in cell for cell in sample(body, column))) or is_repetitive(
            body, column
        ):
            raise ZooError(
                f"{where}: the column {name!r} does not look like forms. Name it 'features' if it "
                "has the tags of a 'form' column. Otherwise start its name with #."
            )
    return Wide(body, lemma, word_class, cells, header)


def _long_by_content(rows: Sequence[Row], path: str) -> Long:
    full = [row for row in rows if len(row.cells) >= 3]
    if not full:
        return Long(rows, 0, 1, 2)  # reading it names the first short line
    columns = (2, 1, 0, 3)
    tagged = [c for c in columns if holds_tags(full, c)]
    tagged = tagged or [c for c in (2, 1) if is_repetitive(full, c)]
    tagged = [c for c in tagged if ";" in "".join(sample(full, c))] or tagged
    features = min(tagged, key=lambda c: (c == 3, len(tags_in(sample(full, c)))), default=0)
    if features in (0, 3):
        raise ZooError(f"{path}: the tags are not in column 2 or 3. {_NAME_THE_COLUMNS}")
    form = 3 - features

    lemmas, forms = (len({row.cells[column] for row in full}) for column in (0, form))
    longer = sum(len(row.cells[0]) > len(row.cells[form]) for row in full)
    if len(full) >= 10 and (
        lemmas > 1.5 * forms or (lemmas >= forms and longer > 0.75 * len(full))
    ):
        raise ZooError(f"{path}: the first column looks like forms. {_NAME_THE_COLUMNS}")

    first, rest = full[0].cells, full[1:]
    is_alone = tags_in([first[features]]).isdisjoint(tags_in(sample(rest, features)))
    is_alone &= ";" not in first[features] and first[0] != first[form]
    is_alone &= all(row.cells[0] != first[0] for row in rest)
    if len(rest) >= 5 and (is_alone or "".join(first).isdigit()):
        raise ZooError(f"{path}, line {full[0].line}: is this a header? {_NAME_THE_COLUMNS}")
    return Long(rows, 0, form, features)
