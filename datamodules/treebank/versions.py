"""Brings trees up to the conventions of version 2 of Universal Dependencies."""

from collections import Counter
from collections.abc import Sequence

from datamodules.treebank.tree import Word

_RENAMED = {
    "dobj": "obj",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "name": "flat",
    "foreign": "flat",
    "mwe": "fixed",
    "neg": "advmod",
    "remnant": "orphan",
}


def upgrade(words: Sequence[Word]) -> None:
    """Changes a file's words in place, if they have relations that only version 1 had."""
    if not any(word.function in _RENAMED for word in words):
        return
    # A few stray names in a newer file are renamed, but its other relations mean what they say.
    is_old = not any(word.function in ("obj", "obl") for word in words)
    for word in words:
        head, function = word.head, word.function
        name = (
            "det" if (function, word.upos) == ("neg", "DET") else _RENAMED.get(function, function)
        )
        if is_old and head and function == "nmod" and head.upos in ("VERB", "AUX", "ADJ", "ADV"):
            name = "obl"
        if is_old and head and function == "cc" and head.index < word.index:
            later = (w for w in head.dependents if w.function == "conj" and w.index > word.index)
            head = next(later, head)  # a conjunction now belongs to the conjunct after it
        word.attach(head, name + word.relation.removeprefix(function))
        word.upos = "CCONJ" if word.upos == "CONJ" else word.upos


def mark_agents(words: Sequence[Word]) -> None:
    """Marks the agents of passives throughout a file that marks them only in part.

    That happens where treebanks are joined. The marked agents show the preposition, such as "par".
    """

    def preposition(word: Word) -> str | None:
        return case.form.lower() if (case := word.dependent("case")) else None

    marked = Counter(preposition(word) for word in words if word.relation == "obl:agent")
    for usual, count in marked.most_common(1):
        unmarked = [
            word
            for word in words
            if word.relation in ("obl", "obl:arg") and usual and preposition(word) == usual
            if (verb := word.head) and "VerbForm=Part" in verb.features
            if not verb.dependent("aux") or any(w.relation == "aux:pass" for w in verb.dependents)
        ]
        # A few are as they should be, like "finished by Friday".
        for word in unmarked if len(unmarked) > count / 2 else ():
            word.relation = "obl:agent"
