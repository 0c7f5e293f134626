"""Works out which columns of an inflection table hold what, or says why that is unclear."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from datamodules.table import Row
from datamodules.unimorph.columns import (
    find_column,
    holds_bundles,
    holds_more_tags,
    holds_tags,
    is_named,
    is_repetitive,
    looks_like_tags,
    sample,
    spread,
    tags_in,
)
from datamodules.unimorph.resemblance import is_transposed, resemblances
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

HEADER_WITHIN = 10  # rows of title that may stand above a header
_ANSWERS = ("YES", "NO", "TRUE", "FALSE", "+")
_NAME_THE_COLUMNS = "Name the columns lemma, form and features in a header line."


class Long(NamedTuple):
    """A table with an analysis in each row."""

    body: Sequence[Row]
    lemma: int
    form: int
    tags: dict[int, str]  # the columns of tags, each with a prefix that its tags need
    header: Row | None = None

    def __str__(self) -> str:
        tags = "+".join(str(column + 1) for column in self.tags)
        text = f"lemma, form and features in columns {self.lemma + 1}, {self.form + 1}, {tags}"
        width = max(len(row.cells) for row in spread(self.body))
        names = self.header.cells if self.header else [f"column {n + 1}" for n in range(width)]
        return text + _left_out(names, self.lemma, self.form, *self.tags)


class Wide(NamedTuple):
    """A table with a lemma in each row, and a paradigm cell in each column."""

    body: Sequence[Row]
    lemma: int
    word_class: int | None
    cells: dict[int, str]
    header: Row

    def __str__(self) -> str:
        text = f"lemma in column {self.lemma + 1}, cells {', '.join(self.cells.values())}"
        return text + _left_out(self.header.cells, self.lemma, self.word_class, *self.cells)


def _left_out(names: Sequence[str], *used: int | None) -> str:
    others = [name for column, name in enumerate(names) if name and column not in used]
    return f"; left out: {', '.join(others)}" if others else ""


def find_layout(rows: Sequence[Row], path: str) -> Long | Wide:
    if is_transposed(rows):
        raise ZooError(
            f"{path} is transposed: it has a column for each lemma and a row for each paradigm "
            "cell. Turn it, as Paste Special > Transpose does, so that each lemma has a row."
        )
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
    """Tells whether the row has tags that other lemmas have in the same column."""
    cells = rows[place].cells
    others = [row for row in spread(rows) if row.cells[lemma:][:1] != [cells[lemma]]]
    return any(
        not tags_in([cell]).isdisjoint(tags_in(sample(others, column)))
        and (holds_tags(others, column) or is_repetitive(others, column))
        for column, cell in enumerate(cells[1:3], 1)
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
    tags = {} if form is None else _tag_columns(body, header, (lemma, form), features)
    if form is None or not tags:
        raise ZooError(
            f"{path}, line {header.line}: a header needs both 'form' and 'features' (or a column "
            "for each kind of tag), or else neither, and a paradigm cell in each column."
        )
    return Long(body, lemma, form, tags, header)


def _tag_columns(
    body: Sequence[Row], header: Row | None, words: tuple[int, int], features: int | None
) -> dict[int, str]:
    """Finds all columns of tags, the word class first. Beside bundles, they need a telling name."""
    names = dict(enumerate(header.cells)) if header else {}
    word_class = find_column(header, "class") if header else None
    is_whole = features is not None and holds_bundles(body, features)
    in_capitals = features is not None and holds_tags(body, features)

    def has_tags(column: int, name: str) -> bool:
        if column in (word_class, features) or is_named(name, "dimension"):
            return True
        if is_whole or name.startswith("#") or is_named(name, "remark") or is_named(name, "record"):
            return False
        return holds_more_tags(body, column, in_capitals)

    width = max((len(row.cells) for row in spread(body)), default=0)
    others = [column for column in range(max(width, len(names))) if column not in words]
    columns = [column for column in others if has_tags(column, names.get(column, ""))]
    # A subject's 1 is not an object's 1, and "yes" says nothing without its heading.
    values = {
        c: {*map(str.upper, sample(body, c))} for c in columns if c not in (word_class, features)
    }
    uses = Counter(chain(_ANSWERS, *values.values()))
    unclear = [c for c in values if names.get(c) and any(uses[value] > 1 for value in values[c])]
    return {
        column: re.sub(r"\W+", "_", names[column]) + "=" if column in unclear else ""
        for column in sorted(columns, key=lambda column: column != word_class)
    }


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
    scores = resemblances(body, lemma, [c for c in cells if not holds_tags(body, c)])
    if not is_named(header.cells[lemma], "lemma") and max(scores.values(), default=1) < 0.15:
        raise ZooError(f"{where}: no cells resemble the first column. Name one column 'lemma'.")
    for column in _translations(body, scores, cells, where):
        log.warning(
            "%s: leaving out the column %r, as its cells do not resemble their lemmas. If they "
            "are forms, end its name with !.",
            *(where, cells.pop(column)),
        )
    plain = [
        name
        for c, name in cells.items()
        if not _is_gloss(name) and not name.endswith("!") and sample(body, c)
    ]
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
    return Wide(body, lemma, word_class, {c: name.rstrip("!") for c, name in cells.items()}, header)


def _translations(
    body: Sequence[Row], scores: dict[int, float], cells: dict[int, str], where: str
) -> list[int]:
    """Finds the columns whose cells resemble their lemmas far less than other columns' do."""
    best, found = max(scores.values(), default=0), []
    for column, score in scores.items():
        name = cells[column]
        # A short table of suppletive forms looks the same, so a tag as heading needs more proof.
        is_tag = looks_like_tags(name)
        if name.endswith("!") or (is_tag and len(sample(body, column)) < 8):
            continue
        if best > 0.25 and score < 0.25 * best:
            found.append(column)
        elif not is_tag and (score < 0.4 * best if best > 0.25 else len(cells) == 1):
            raise ZooError(
                f"{where}: the cells of {name!r} hardly resemble their lemmas. If they are forms, "
                "end the column's name with !. If they are translations, start it with #."
            )
    return found


def _long_by_content(rows: Sequence[Row], path: str) -> Long:
    full = [row for row in rows if len(row.cells) >= 3]
    if not full:
        return Long(rows, 0, 1, {2: ""})  # reading it names the first short line
    columns = (2, 1, 0, 3)
    tagged = [c for c in columns if holds_tags(full, c)]
    tagged = tagged or [c for c in (2, 1) if is_repetitive(full, c)]
    tagged = [c for c in tagged if ";" in "".join(sample(full, c))] or tagged
    features = min(tagged, key=lambda c: (c == 3, len(tags_in(sample(full, c)))), default=0)
    if features == 3:  # the word class, or another tag, may stand before the rest
        features = next((c for c in (2, 1) if holds_more_tags(full, c, in_capitals=True)), 3)
    if features in (0, 3) or (holds_tags(full, 3 - features) and not holds_tags(full, 0)):
        raise ZooError(
            f"{path}: the forms and the tags are not in columns 2 and 3. {_NAME_THE_COLUMNS}"
        )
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
    return Long(rows, 0, form, _tag_columns(full, None, (0, form), features))
