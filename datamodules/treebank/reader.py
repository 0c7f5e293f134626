"""Reads CoNLL-U into checked dependency trees."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import parse_dict_value, parse_id_value, parse_int_value

from datamodules import conllu_lines
from datamodules.bad_rows import BadRows
from datamodules.conllu_lines import Token
from datamodules.treebank.tree import Word
from zoo.io.lines import read_lines

MAX_WORDS = 1000
_SPAN = re.compile(r"(.+):(\d+)-(\d+)")
_OF_SPACES = ("SPACE", "X", "PUNCT", "SYM", "_", "")  # the classes that tools give white space


class Sentence(NamedTuple):
    words: list[Word]
    contractions: list[tuple[str, range]]  # the multiword tokens, with the words that they hold


def read_sentences(path: str, encoding: str | None, bad_rows: BadRows) -> Iterator[Sentence]:
    """Leaves out the broken sentences, and adds them to `bad_rows`."""
    lines = read_lines(path, encoding)
    for tokens in conllu_lines.sentences(lines, path, ("FORM", "UPOS", "HEAD", "DEPREL")):
        try:
            sentence = _sentence(tokens)
        except ParseException as error:
            bad_rows.add(path, *error.args)
        else:
            if sentence.words:
                yield sentence


def _sentence(tokens: list[Token]) -> Sentence:
    """Raises a ParseException that holds the line and the cause."""
    sentence, word_tokens = Sentence([], []), list[Token]()
    try:
        for token in tokens:
            if token.fault:
                raise ParseException(token.fault)
            number, expected = parse_id_value(token.id), len(word_tokens) + 1
            if isinstance(number, tuple):  # an empty node, like 8.1, is no word of the text
                if number[1] == "-":
                    sentence.contractions.append((token.form, range(number[0] - 1, number[2])))
                continue
            if number != expected:
                raise ParseException(f"expected word {expected}, not {token.id}.")
            if number > MAX_WORDS:
                raise ParseException(f"a training sentence may have up to {MAX_WORDS:,} words.")
            sentence.words.append(_word(expected - 1, token))
            word_tokens.append(token)
        for word, token in zip(sentence.words, word_tokens, strict=True):
            _link(word, parse_int_value(token.head), sentence.words)
        token = tokens[0]
        if not word_tokens or any(s.stop > len(word_tokens) for _, s in sentence.contractions):
            raise ParseException("this sentence is cut short.")
    except ParseException as error:
        raise ParseException(token.line, str(error)) from None
    return sentence if all(word.form for word in sentence.words) else _without_spaces(sentence)


def _word(index: int, token: Token) -> Word:
    for name, cell in ("UPOS", token.upos), ("DEPREL", token.deprel):
        if token.form and cell in ("", "_"):
            raise ParseException(f"the word has no {name}, which the parser needs.")
    if not token.form and (token.lemma not in ("", "_") or token.upos.upper() not in _OF_SPACES):
        raise ParseException("the word has no FORM.")
    word = Word(index, token.form, token.upos.upper(), token.deprel.lower(), token.feats.split("|"))
    if "PbArgs=" in token.misc:
        notes: Any = parse_dict_value(token.misc)
        word.roleset = notes.get("PbRoleset") or token.form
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


def _without_spaces(sentence: Sentence) -> Sentence:
    """Leaves out the tokens of white space that spaCy writes, and renumbers the rest."""
    for space in (word for word in sentence.words if not word.form):
        for dependent in list(space.dependents):
            dependent.attach(space.head, dependent.relation)
        space.attach(None, space.relation)
    words = [word for word in sentence.words if word.form]
    kept = [word.index for word in words]

    def renumbered(spans: list[tuple[str, range]]) -> list[tuple[str, range]]:
        moved = [
            (n, range(bisect_left(kept, s.start), bisect_left(kept, s.stop))) for n, s in spans
        ]
        return [(name, span) for name, span in moved if span]

    for index, word in enumerate(words):
        word.index, word.spans = index, renumbered(word.spans)
    return Sentence(words, renumbered(sentence.contractions))
