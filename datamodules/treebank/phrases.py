"""Cuts a dependency tree into phrases: unbroken runs of words, each around one content word."""

from typing import NamedTuple

from datamodules.treebank.tree import Word

_PART_OF_ITS_HEAD = {
    *("det", "amod", "compound", "nummod", "case", "clf", "flat", "fixed", "goeswith", "aux"),
    *("nmod:poss", "nmod:desc"),
}
# These join a phrase only if they stand between its parts, as in "has never left".
_MAY_INTERVENE = {"punct", "advmod", "discourse", "reparandum", "cc", "dep"}


class Chunk(NamedTuple):
    head: Word
    start: int
    end: int


def is_action(word: Word) -> bool:
    """Tells whether the word heads a clause, as a verb or an adjective with a subject does."""
    if word.upos == "ADJ":
        return word.dependent("nsubj", "csubj") is not None
    return word.upos in ("VERB", "AUX") and word.function not in _PART_OF_ITS_HEAD | {"mark"}


def find_phrases(words: list[Word]) -> list[Chunk]:
    """Returns the phrases in order. Punctuation, fillers and false starts stay outside."""
    chunks: list[Chunk] = []
    waiting = [word for word in words if word.head is None]
    while waiting:
        head = waiting.pop()
        if head.function == "reparandum" or (_is_filler(head) and not head.dependent("conj")):
            continue
        if head.upos == "PUNCT":
            waiting += head.dependents
            continue
        before, start = _grow(head, [w for w in head.dependents if w.index < head.index][::-1], -1)
        after, last = _grow(head, [w for w in head.dependents if w.index > head.index], 1)
        chunks.append(Chunk(head, start, last + 1))
        waiting += [word for word in head.dependents if word not in before + after]
    return sorted(chunks, key=lambda chunk: chunk.start)


def _is_filler(word: Word) -> bool:
    return word.function == "discourse" and word.upos in ("INTJ", "SYM")


def _grow(head: Word, outwards: list[Word], step: int) -> tuple[list[Word], int]:
    """Returns the dependents on one side that join the head's phrase, and its last word there."""
    taken, edge, reached = 0, head.index, head.index
    for count, word in enumerate(outwards, 1):
        subtree = word.subtree()
        places = sorted((part.index for part in subtree), reverse=step < 0)
        is_part = _is_part(word, head)
        if (
            places != list(range(reached + step, reached + step * (len(subtree) + 1), step))
            or not (is_part or word.function in _MAY_INTERVENE)
            or (word.function != "reparandum" and any(map(is_action, subtree)))
        ):
            break
        reached = places[-1]
        if is_part:
            content = [part.index for part in subtree if part.upos != "PUNCT"] or [edge]
            taken, edge = count, min(content) if step < 0 else max(content)
    return outwards[:taken], edge


def _is_part(word: Word, head: Word) -> bool:
    if word.function == "mark":  # the "to" of an infinitive, but no conjunction
        return word.upos in ("PART", "ADP") and is_action(head)
    if word.function == "advmod":  # "very old"
        return (
            word.index < head.index and head.upos in ("ADJ", "ADV", "NUM") and not is_action(head)
        )
    return word.function in _PART_OF_ITS_HEAD or word.relation in _PART_OF_ITS_HEAD
