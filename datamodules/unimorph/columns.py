"""What a heading or a column of an inflection table looks like."""

import re
from collections.abc import Sequence

from datamodules.table import Row

NAMES = {
    "lemma": "lemma lemmas lexeme headword citation citationform base baseform root stem",
    "form": "form forms wordform inflectedform inflected surfaceform surface word token inflection",
    "features": "features feats feature tags tag msd unimorph bundle analysis morphology",
    "gloss": "gloss",
    "class": "pos upos partofspeech wordclass",
    "remark": "gloss meaning translation english definition note notes comment comments source id "
    "remark remarks ipa phonetic speaker date example class",
}
SAMPLE = 2000


def is_named(heading: str, role: str) -> bool:
    return _key(heading) in NAMES[role].split()


def find_column(header: Row, role: str) -> int | None:
    keys = list(map(_key, header.cells))
    return next((keys.index(name) for name in NAMES[role].split() if name in keys), None)


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def spread(rows: Sequence[Row]) -> Sequence[Row]:
    """At most SAMPLE rows, from all over the table."""
    return rows[:: len(rows) // SAMPLE + 1]


def sample(rows: Sequence[Row], column: int) -> list[str]:
    """Filled cells from all over the column."""
    return [r.cells[column] for r in spread(rows) if column < len(r.cells) and r.cells[column]]


def looks_like_tags(cell: str) -> bool:
    """Digits and dots alone do not count: forms have tone numbers and syllable breaks."""
    is_gloss = cell.isascii() and (cell.isupper() or bool(re.search(r"\b\d(sg|du|pl)\b", cell)))
    return is_gloss or bool(re.search(r"\S;\S|=", cell))


def holds_tags(rows: Sequence[Row], column: int) -> bool:
    cells = sample(rows, column)
    return sum(map(looks_like_tags, cells)) > 0.6 * len(cells)


def is_repetitive(rows: Sequence[Row], column: int) -> bool:
    """Whether the column draws on a small stock of words, as tags do and forms do not."""
    cells = [cell for cell in sample(rows, column) if any(map(str.isalnum, cell))]
    return len(cells) >= 8 and len(tags_in(cells)) <= len(cells) / 4


def tags_in(cells: Sequence[str]) -> set[str]:
    return set(re.split("[;.,|]", ";".join(cells).upper()))
