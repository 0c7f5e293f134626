"""Reads CoNLL-U into checked dependency trees."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from conllu.exceptions import ParseException
from conllu.parser import parse_dict_value, parse_id_value, parse_int_value

from datamodules.treebank.tree import Word
from zoo.io.errors import ZooError
from zoo.io.lines import read_lines

MAX_WORDS = 1000
COLUMNS = 10
_SPAN = re.compile(r"(.+):(\d+)-(\d+)")


class Sentence(NamedTuple):
    words: list[Word]
    contractions: list[tuple[str, range]]  # the multiword tokens, with the words that they hold


def read_sentences(path: str) -> Iterator[Sentence]:
    block: list[tuple[int, list[str]]] = []
    for number, line in enumerate(read_lines(path), 1):
        line = line.lstrip("\ufeff").strip()
        # Split here: the library also splits at two spaces, which a form may hold.
        cells = [cell.strip() for cell in normalize("NFC", line).split("\t")]
        is_comment = line.startswith(("#", '"#'))
        if block and (not line or _begins_anew(cells[0], block[-1][1][0])):
            yield _sentence(block, path)
            block = []
        if line and not is_comment:
            block.append((number, cells))
    if block:
        yield _sentence(block, path)


def _begins_anew(own_id: str, last_id: str) -> bool:
    """Files that were joined, or lost their empty lines, still have ids that start again."""
    return own_id.partition("-")[0] == "1" and not last_id.startswith(("1-", "0."))


def _sentence(block: list[tuple[int, list[str]]], path: str) -> Sentence:
    sentence, lines = Sentence([], []), []
    heads: list[int | None] = []
    try:
        for line, cells in block:
            if len(cells) != COLUMNS:
                raise ParseException(
                    f"CoNLL-U has {COLUMNS} columns between tabs, and this line has {len(cells)}."
                )
            own_id = parse_id_value(cells[0])
            if isinstance(own_id, tuple):  # an empty node, like 8.1, is no word of the text
                if own_id[1] == "-":
                    sentence.contractions.append((cells[1], range(own_id[0] - 1, own_id[2])))
                continue
            if own_id != len(heads) + 1:
                raise ParseException(f"expected word {len(heads) + 1}, not {cells[0]}.")
            if own_id > MAX_WORDS:
                raise ParseException(f"a training sentence may have up to {MAX_WORDS:,} words.")
            sentence.words.append(_word(len(heads), cells))
            heads.append(parse_int_value(cells[6]))
            lines.append(line)
        for word, head, line in zip(sentence.words, heads, lines, strict=True):  # noqa: B007
            _link(word, head, sentence.words)
        line = block[0][0]
        if not heads or any(own.stop > len(heads) for _, own in sentence.contractions):
            raise ParseException("this sentence is cut short.")
    except ParseException as error:
        raise ZooError(f"{path}, line {line}: {error}") from None
    return sentence


def _word(index: int, cells: list[str]) -> Word:
    _, form, _, upos, _, features, _, relation, _, misc = cells
    for name, cell in ("UPOS", upos), ("DEPREL", relation):
        if cell in ("", "_"):
            raise ParseException(f"the word has no {name}, which the parser needs.")
    if not form:
        raise ParseException("the word has no FORM.")
    word = Word(index, form, upos.upper(), relation.lower(), features.split("|"))
    if "PbArgs=" in misc:
        notes: Any = parse_dict_value(misc)
        word.roleset = notes.get("PbRoleset") or form
        for text in (notes.get("PbArgs") or "").split(","):
            if not (span := _SPAN.fullmatch(text)):
                raise ParseException(f"{text!r} is no PropBank span, such as ARG0:1-2.")
            word.spans.append((span[1], range(int(span[2]) - 1, int(span[3]))))
    return word


def _link(word: Word, head: int | None, words: list[Word]) -> None:
    if head is None or not 0 <= head <= len(words):
        raise ParseException(f"the word's HEAD must be from 0 to {len(words)}.")
    if any(not 0 <= span.start < span.stop <= len(words) for _, span in word.spans):
        raise ParseException(f"a PropBank span lies outside the {len(words)} words.")
    if head:
        parent = words[head - 1]
        if parent is word or word in parent.ancestors():
            raise ParseException("the heads form a cycle.")
        word.head = parent
        parent.dependents.append(word)
