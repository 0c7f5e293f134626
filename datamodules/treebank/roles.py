"""Finds a verb's arguments: from PropBank's labels, or else from its dependency relations."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from datamodules.treebank.tree import Word, highest

_ROLES = {
    "ARG0": "AGENT",
    "ARG1": "PATIENT",
    **dict.fromkeys(("ARG2", "ARG3", "ARG4"), "OTHER"),
    "ARGM-TMP": "TIME",
    "ARGM-LOC": "PLACE",
    "ARGM-DIR": "DIRECTION",
    "ARGM-GOL": "GOAL",
    "ARGM-MNR": "MANNER",
    "ARGM-PRP": "PURPOSE",
    "ARGM-CAU": "CAUSE",
    "ARGM-EXT": "EXTENT",
    "ARGM-COM": "COMPANION",
}


class Argument(NamedTuple):
    role: str
    label: str
    head: Word
    words: list[int]


def transfer_roleset(verb: Word) -> str | None:
    """Returns the verb's roleset if its ARG2 is an indirect object, as with verbs of transfer."""
    indirect = verb.dependent("iobj")
    spans = [span for label, span in verb.spans if label == "ARG2"]
    return verb.roleset if indirect and any(indirect.index in span for span in spans) else None


def from_propbank(verb: Word, words: list[Word], transfer: Collection[str]) -> Iterator[Argument]:
    for label in dict.fromkeys(
        name.removeprefix("R-").removeprefix("C-") for name, _ in verb.spans
    ):
        if label not in _ROLES:
            continue
        role = _ROLES[label]
        if label == "ARG2" and verb.roleset in transfer:
            role = "RECIPIENT"
        elif label == "ARG2" and (verb.roleset or "").startswith("be."):
            role = "ATTRIBUTE"
        # A relative pronoun fills the role in its antecedent's place.
        reference, direct, rest = (
            [span for name, span in verb.spans if name == prefix + label]
            for prefix in ("R-", "", "C-")
        )
        spans = reference + direct + rest
        head = highest(words[index] for index in spans[0])
        yield Argument(role, label, head, sorted({index for span in spans for index in span}))


def from_relations(verb: Word) -> Iterator[Argument]:
    is_passive = _is_passive(verb)
    is_state = verb.upos == "ADJ" or verb.dependent("attr") is not None
    found = {
        "AGENT": next((word for word in verb.dependents if word.relation == "obl:agent"), None),
        "PATIENT": verb.dependent("obj") or verb.dependent("ccomp", "xcomp"),
        "RECIPIENT": verb.dependent("iobj") or next(filter(_is_dative, verb.dependents), None),
        "ATTRIBUTE": verb.dependent("attr"),
    }
    labels = {role: word.function for role, word in found.items() if word}
    labels |= {
        role: word.relation for role, word in found.items() if word and word.function == "obl"
    }
    if subject := _subject(verb):
        role = "PATIENT" if is_passive or is_state else "AGENT"
        if is_passive and verb.dependent("obj", "ccomp") and not found["RECIPIENT"]:
            role = "RECIPIENT"  # "Mary was given a book"
        found[role], labels[role] = subject, "nsubj"
    for role, word in found.items():
        if word is not None:
            yield Argument(role, labels[role], word, sorted(part.index for part in word.subtree()))


def _is_dative(word: Word) -> bool:
    """Tells whether the word is a dative object. A dative after a preposition is none."""
    marked = [word, *(other for other in word.dependents if other.function == "det")]
    is_bare = word.relation == "obl:arg" and not word.dependent("case")
    return is_bare and any("Case=Dat" in other.features for other in marked)


def _is_passive(verb: Word) -> bool:
    while not (
        "Voice=Pass" in verb.features
        or any(word.relation in ("aux:pass", "nsubj:pass", "obl:agent") for word in verb.dependents)
    ):
        # "He was arrested and charged": a bare participle shares the auxiliary.
        is_bare = "VerbForm=Part" in verb.features and not verb.dependent("aux", "nsubj", "obj")
        if verb.head is None or verb.function != "conj" or not is_bare:
            return False
        verb = verb.head
    return True


def _subject(verb: Word) -> Word | None:
    """Returns the verb's subject, or the one that it shares with the verb above it."""
    while not (subject := verb.dependent("nsubj", "csubj")):
        if verb.head is None or verb.function not in ("xcomp", "conj"):
            return None
        if verb.function == "xcomp" and (controller := verb.head.dependent("obj", "iobj")):
            return controller
        verb = verb.head
    return subject
