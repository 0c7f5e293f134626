"""Finds the clauses and phrases of labelled English sentences that can serve in new ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from datamodules.teacher.examples import Example
from datamodules.teacher.pieces import Piece
from datamodules.treebank.tree import Word

LONGEST_CLAUSE, LONGEST_PHRASE, LONGEST_QUESTION = 11, 8, 12  # in words
AROUND_A_CLAUSE = ("mark", "cc", "conj", "advcl", "parataxis", "discourse", "vocative")
SINGULAR, PLURAL = ("he", "she", "him", "her", "it"), ("we", "they", "you", "us", "them")
REPORT = "report with "


def index_parts(examples: Iterable[Example]) -> dict[str, list[tuple[Example, int]]]:
    """Returns the parts of each kind, each as its sentence and its top word."""
    parts = defaultdict(list)
    for example in examples:
        for word in Piece.of(example).words:
            if word.upos in ("VERB", "NOUN", "PROPN", "ADJ", "NUM") and _is_whole(word):
                for kind in (*_clause_kinds(word, example), *_phrase_kinds(word, example)):
                    parts[kind].append((example, word.index))
    return dict(parts)


def noun_kind(noun: Word, is_agent: bool) -> str:
    """A noun phrase can replace one of its kind without upsetting the verb."""
    is_plural = noun.form.lower() in PLURAL or (noun.upos == "NOUN" and noun.form.endswith("s"))
    return ("agent" if is_agent else "thing") + "s" * is_plural


def prepositional_kind(noun: Word, preposition: Word) -> str:
    return f"{noun.upos} after {preposition.form.lower()}"


def _is_whole(word: Word) -> bool:
    """Its subtree must be an unbroken run of words, without half of a pair of signs."""
    subtree = word.subtree()
    places = [part.index for part in subtree]
    return max(places) - min(places) < len(places) and all(w.form not in '"()' for w in subtree)


def _has_wh_word(words: Iterable[Word]) -> bool:
    return any(f.startswith(("PronType=Int", "PronType=Rel")) for w in words for f in w.features)


def _clause_kinds(word: Word, example: Example) -> Iterator[str]:
    subtree, subject = word.subtree(), word.dependent("nsubj")
    outer = (part.subtree() for part in word.dependents if part.function in AROUND_A_CLAUSE)
    core = set(subtree).difference(*outer)
    after = [part for part in core if part.index > word.index and part.upos != "PUNCT"]
    if subject and word.head is None and example.forms[-1] == "?":
        if len(subtree) <= LONGEST_QUESTION:
            yield "question"
            if (direct := word.dependent("obj")) and direct.index < subject.index:
                yield "question for the object"
        return
    if _has_wh_word(word.dependents):
        return
    if "VerbForm=Inf" in word.features and word.dependent("obj") and len(after) < LONGEST_CLAUSE:
        yield "command"
    verbs = [word, *(part for part in word.dependents if part.function in ("aux", "cop"))]
    if not (
        subject
        and word.function in ("root", "ccomp", "advcl", "conj")
        and any("VerbForm=Fin" in verb.features for verb in verbs)
        and all(subject.index < verb.index for verb in verbs)
    ):
        return
    if complement := word.dependent("ccomp"):
        is_short = len(core) - len(complement.subtree()) <= LONGEST_PHRASE
        if word.upos == "VERB" and word.index < complement.index and is_short:
            yield REPORT + word.form.lower()
    elif len(core) <= LONGEST_CLAUSE:
        yield "clause"
        if subject.upos == "NOUN":
            yield "clause about a noun"
        if subject.relation == "nsubj:pass" and not word.dependent("xcomp"):
            yield "passive"
        elif word.form.endswith("ed") and word.dependent("obj") and not word.dependent("xcomp"):
            yield "active that could be passive"
        elif word.upos == "VERB" and not after:
            yield "clause that ends in its verb"


def _phrase_kinds(word: Word, example: Example) -> Iterator[str]:
    subtree, head, preposition = word.subtree(), word.head, word.dependent("case")
    if head is None or len(subtree) > LONGEST_PHRASE:
        return
    if word.upos == "NOUN" and word.function in ("nsubj", "obj") and word.dependent("det"):
        if not _has_wh_word(subtree):
            agent, _ = example.roles.get(head.index, {}).get("AGENT ARG0", (None, None))
            yield noun_kind(word, agent == word.index)
    elif head.upos in ("NOUN", "PROPN") and all(head.index < part.index for part in subtree):
        if word.relation in ("nmod", "acl", "acl:relcl", "appos"):
            yield word.relation
    elif word.function == "advcl" and word.form.endswith("ing") and not word.dependent("nsubj"):
        yield "participle"
    if preposition and word.function in ("obl", "nmod") and len(subtree) <= 3:
        yield prepositional_kind(word, preposition)
    if preposition and word.function == "obl" and word.index < head.index:
        yield "aside"
