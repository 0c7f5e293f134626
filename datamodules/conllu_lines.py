"""Cuts CoNLL-U, or CoNLL-U Plus, into sentences of token lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from zoo.io.errors import ZooError

COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_FIRST_TOKEN = re.compile(r"1(-\d+)?(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")


class Token(NamedTuple):
    """A line's cells. A column that the file lacks holds "_"."""

    line: int
    fault: str  # why the line cannot be cut into its columns, if so
    id: str
    form: str = "_"
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: str = "_"
    deprel: str = "_"
    deps: str = "_"
    misc: str = "_"


def is_conllu(first_lines: Sequence[str]) -> bool:
    first_token = next((line for line in first_lines if not line.startswith("#")), "")
    return bool(_FIRST_TOKEN.fullmatch(first_token)) or any(map(_GLOBAL_COLUMNS.match, first_lines))


def sentences(lines: Iterable[str], path: str, needed: Sequence[str]) -> Iterator[list[Token]]:
    """`needed` names the columns that a CoNLL-U Plus file must declare, beside ID."""
    columns, tokens = COLUMNS, list[Token]()
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff").strip()
        # The conllu library would also split at two spaces, which a form may hold.
        cells = [cell.strip() for cell in normalize("NFC", line).split("\t")]
        token = None
        if not line.startswith(("#", '"#')):
            token = _token(number, cells, columns) if line else None
        elif declared := _GLOBAL_COLUMNS.match(line):
            columns = declared[1].upper().split()
            if missing := [name for name in ("ID", *needed) if name not in columns]:
                raise ZooError(f"{path}, line {number}: global.columns lacks {', '.join(missing)}.")
        if tokens and (not line or (token and _begins_anew(token.id, tokens[-1].id))):
            yield tokens
            tokens = []
        if token:
            tokens.append(token)
    if tokens:
        yield tokens


def _token(line: int, cells: list[str], columns: list[str]) -> Token:
    if len(cells) != len(columns):
        fault = f"CoNLL-U has {len(columns)} columns between tabs, and this line has {len(cells)}."
        return Token(line, fault, cells[0])
    if columns is not COLUMNS:
        named = dict(zip(columns, cells, strict=True))
        cells = [named.get(name, "_") for name in COLUMNS]
    return Token(line, "", *cells)


def _begins_anew(token_id: str, last_id: str) -> bool:
    """Files that were joined, or lost their empty lines, still have ids that start again."""
    return token_id.partition("-")[0] == "1" and not last_id.startswith(("1-", "0."))
