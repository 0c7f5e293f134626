"""Works out which columns of an inflection table hold what, or says why that is unclear."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

from datamodules.errors import DataError
from datamodules.table import Row

log = logging.getLogger(__name__)

NAMES = {
    "lemma": "lemma lemmas lexeme headword citation citationform base baseform root stem",
    "form": "form forms wordform inflectedform inflected surfaceform surface word token inflection",
    "features": "features feats feature tags tag msd unimorph bundle analysis morphology gloss",
    "class": "pos upos partofspeech wordclass",
    "remark": "gloss meaning translation english definition note notes comment comments source id",
}
HEADER_WITHIN = 10  # rows of title that may stand above a header
_ASK_FOR_HEADER = "Add a header line that names the columns: lemma, form, features."


class Long(NamedTuple):
    """An analysis a row."""

    body: Sequence[Row]
    lemma: int
    form: int
    features: int
    width: int | None = None  # the header's, if there is one


class Wide(NamedTuple):
    """A lemma a row, and a paradigm cell a column."""

    body: Sequence[Row]
    lemma: int
    word_class: int | None
    cells: dict[int, str]
    header: Row


def find_layout(rows: Sequence[Row], path: str) -> Long | Wide:
    for place, row in enumerate(rows[:HEADER_WITHIN]):
        lemma, form, features = (_named(row, name) for name in ("lemma", "form", "features"))
        body = rows[place + 1 :]
        if _has_tags(row, body):
            break
        glosses = _glosses_over_words(row, body)
        if lemma is not None and form is not None:
            if features is None or glosses >= 2:
                raise DataError(
                    f"{path}, line {row.line}: a header needs a 'features' column beside 'form', "
                    "or else a paradigm cell in each column, and no 'form'."
                )
            return Long(body, lemma, form, features, len(row.cells))
        if _is_wide_header(row, body, lemma is not None, glosses):
            return _wide(row, body, lemma or 0, path)
    return _long_by_content([r for r in rows if len(r.cells) > 1 or r.cells[0][0] != "#"], path)


def _named(header: Row, role: str) -> int | None:
    cells = [re.sub(r"[\W_]", "", cell.lower()) for cell in header.cells]
    return next((cells.index(name) for name in NAMES[role].split() if name in cells), None)


def _looks_like_tags(cell: str) -> bool:
    return ";" in cell or (
        cell.isascii() and (cell.isupper() or bool(re.search(r"\d|\w\.\w", cell)))
    )


def _column(rows: Sequence[Row], column: int) -> list[str]:
    sample = rows[:: len(rows) // 2000 + 1]
    return [row.cells[column] for row in sample if column < len(row.cells) and row.cells[column]]


def _holds_tags(rows: Sequence[Row], column: int) -> bool:
    cells = _column(rows, column)
    return sum(map(_looks_like_tags, cells)) > 0.6 * len(cells)


def _has_tags(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row is data: its tags turn up again further down the same column."""
    return any(
        _looks_like_tags(cell) and not _tags([cell]).isdisjoint(_tags(_column(body, column)))
        for column, cell in enumerate(row.cells[1:3], 1)
        if _holds_tags(body, column)
    )


def _tags(cells: Sequence[str]) -> set[str]:
    return set(re.split("[;.]", ";".join(cells).upper()))


def _glosses_over_words(row: Row, body: Sequence[Row]) -> int:
    """How many cells after the first look like tags, above a column that does not."""
    cells = list(enumerate(row.cells))[1:]
    return sum(_looks_like_tags(cell) and not _holds_tags(body, column) for column, cell in cells)


def _is_wide_header(row: Row, body: Sequence[Row], names_lemma: bool, glosses: int) -> bool:
    if len(row.cells) < 2 or not body:
        return False
    if names_lemma:
        return glosses > 0 or not any(_holds_tags(body, column) for column in (1, 2))
    is_title = len(row.cells) < min(len(below.cells) for below in body[:HEADER_WITHIN])
    return glosses >= 2 and not is_title


def _wide(header: Row, body: Sequence[Row], lemma: int, path: str) -> Wide:
    word_class = _named(header, "class")
    cells = {}
    for column, name in enumerate(header.cells):
        if name.startswith("#") or name.lower() in NAMES["remark"].split():
            log.info("%s: the column %r is left out.", path, name)
        elif name and column not in (lemma, word_class):
            cells[column] = name
    plain = [name for name in cells.values() if not _looks_like_tags(name)]
    if 0 < len(plain) <= len(cells) / 2:
        raise DataError(
            f"{path}, line {header.line}: is the column {plain[0]!r} a paradigm cell? If so, write "
            "its name in capitals. If not, start its name with #."
        )
    return Wide(body, lemma, word_class, cells, header)


def _long_by_content(rows: Sequence[Row], path: str) -> Long:
    full = [row for row in rows if len(row.cells) >= 3]
    if not full:
        return Long(rows, 0, 1, 2)  # reading it names the first short line
    variety = [len(_tags(_column(full, column))) for column in range(3)]
    tagged = [column for column in (2, 1, 0) if _holds_tags(full, column)]
    tagged = tagged or [c for c in (2, 1) if variety[c] <= len(_column(full, c)) / 4]
    tagged = [c for c in tagged if ";" in "".join(_column(full, c))] or tagged
    features = min(tagged, key=variety.__getitem__, default=0)
    if features == 0:
        raise DataError(
            f"{path}: neither the second nor the third column holds tags. {_ASK_FOR_HEADER}"
        )
    form = 3 - features
    lemmas, forms = (len({row.cells[column] for row in full}) for column in (0, form))
    if lemmas > 1.5 * forms and len(full) >= 10:
        raise DataError(f"{path}: the first column looks like forms, not lemmas. {_ASK_FOR_HEADER}")

    first, *rest = _column(full, features)
    is_alone = _tags([first]).isdisjoint(_tags(rest))
    if rest and is_alone and not _looks_like_tags(first) and all(map(_looks_like_tags, rest)):
        raise DataError(
            f"{path}, line {full[0].line}: {first!r} does not look like tags. If this line is a "
            "header, name the columns lemma, form, features."
        )
    return Long(rows, 0, form, features)
