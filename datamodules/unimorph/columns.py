"""What a heading or a column of an inflection table looks like."""

import re
from collections.abc import Sequence

from datamodules.table import Row
from datamodules.unimorph.tags import split_tags

NAMES = {
    "lemma": "lemma lemmas lexeme headword citation citationform base baseform root stem",
    "form": "form forms wordform orthform phonform inflectedform inflected surfaceform surface "
    "word token inflection",
    "features": "features feats feature tags tag msd unimorph bundle analysis morphology cell",
    "gloss": "gloss",
    "class": "pos upos partofspeech wordclass",
    "remark": "gloss meaning translation english definition note notes comment comments source id "
    "remark remarks ipa phonetic speaker date example class",
    "dimension": "case number person gender tense aspect mood voice polarity definiteness animacy "
    "degree possessor evidentiality politeness finiteness subject object",
    "record": "dialect variety language freq frequency count page segmentation",
}
GAP = re.compile(r"[-\u2013\u2014?*_.]*|#?[nN]/[aA]|#(DEF|MISSING)#")  # the last are Paralex's
SAMPLE = 2000
_PERSONS = {"1", "2", "3", "4"}


def is_named(heading: str, role: str) -> bool:
    return _key(heading) in NAMES[role].split()


def find_column(header: Row, role: str) -> int | None:
    keys = list(map(_key, header.cells))
    return next((keys.index(name) for name in NAMES[role].split() if name in keys), None)


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def spread(rows: Sequence[Row]) -> Sequence[Row]:
    """Returns at most SAMPLE rows, from all over the table."""
    return rows[:: len(rows) // SAMPLE + 1]


def sample(rows: Sequence[Row], column: int) -> list[str]:
    """Returns filled cells from all over the column."""
    cells = (row.cells[column] for row in spread(rows) if column < len(row.cells))
    return [cell for cell in cells if not GAP.fullmatch(cell)]


def looks_like_tags(cell: str) -> bool:
    """Digits and dots alone do not count: forms have tone numbers and syllable breaks."""
    is_gloss = cell.isascii() and (cell.isupper() or bool(re.search(r"\b\d(sg|du|pl)\b", cell)))
    return is_gloss or bool(re.search(r"\S;\S|=", cell))


def holds_tags(rows: Sequence[Row], column: int) -> bool:
    cells = sample(rows, column)
    return sum(map(looks_like_tags, cells)) > 0.6 * len(cells)


def is_repetitive(rows: Sequence[Row], column: int) -> bool:
    """Tells whether the column draws on a small stock of words, as tags do and forms do not."""
    cells = [cell for cell in sample(rows, column) if any(map(str.isalnum, cell))]
    return len(cells) >= 8 and len(tags_in(cells)) <= len(cells) / 4


def holds_bundles(rows: Sequence[Row], column: int) -> bool:
    """Tells whether the column has several tags in a cell, and so may have all of them."""
    cells = sample(rows, column)
    return sum(len(split_tags(cell)) > 1 for cell in cells) > len(cells) / 2


def holds_more_tags(rows: Sequence[Row], column: int, in_capitals: bool) -> bool:
    """Tells a further column of tags, such as the number, from one of glosses or frequencies."""
    cells = sample(rows, column)
    stock = tags_in(cells)
    if all(map(str.isdigit, cells)):
        return len(stock) > 1 and stock <= _PERSONS
    if sum(looks_like_tags(cell) or cell in _PERSONS for cell in cells) > 0.6 * len(cells):
        return len(stock) <= max(8, len(cells) / 2)
    lemmas = {row.cells[0] for row in spread(rows)}
    is_gloss = len({(r.cells[0], *r.cells[column : column + 1]) for r in spread(rows)}) == len(
        lemmas
    )
    is_gloss &= len(stock) > min(4, len(lemmas) / 2)
    return not in_capitals and not is_gloss and len(stock) <= 30 and is_repetitive(rows, column)


def tags_in(cells: Sequence[str]) -> set[str]:
    return set(re.split("[;.,|]", ";".join(cells).upper()))
