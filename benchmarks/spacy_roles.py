"""spaCy's small English pipeline as a source of role links, by rules from its dependencies."""

from collections.abc import Iterator
from typing import Any

import spacy
from spacy.tokens import Doc

# Neither entities nor lemmas are needed for roles.
NLP = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])


def parse(sentences: list[list[str]], batch_size: int = 64) -> list[Doc]:
    return list(NLP.pipe((Doc(NLP.vocab, words) for words in sentences), batch_size=batch_size))


def parse_one(words: list[str]) -> Doc:
    return NLP(Doc(NLP.vocab, words))


def role_links(doc: Doc) -> set[tuple[int, str, int]]:
    verbs = (word for word in doc if word.pos_ in ("VERB", "AUX") and word.dep_[:3] != "aux")
    return {(verb.i, role, word.i) for verb in verbs for role, word in dict(_roles(verb)).items()}


def _roles(verb: Any) -> Iterator[tuple[str, Any]]:
    """A later phrase for a role replaces an earlier one."""
    dependents = {child.dep_: child for child in verb.children}
    is_passive = "auxpass" in dependents or (verb.tag_ == "VBN" and verb.dep_ == "acl")
    for relation in ("ccomp", "xcomp", "dobj"):
        if relation in dependents:
            yield "PATIENT", dependents[relation]
    if (subject := _subject(verb)) is not None:
        if not (is_passive and "dobj" in dependents):
            yield "PATIENT" if is_passive or verb.pos_ == "AUX" else "AGENT", subject
        if (
            verb.dep_ == "relcl"
            and subject.tag_[0] != "W"
            and not dependents.keys() & {"dobj", "ccomp", "xcomp", "advmod"}
        ):
            yield from [] if is_passive else [("PATIENT", verb.head)]
    if "agent" in dependents:
        yield from (("AGENT", word) for word in dependents["agent"].children if word.dep_ == "pobj")


def _subject(verb: Any) -> Any:
    for child in verb.children:
        if child.dep_ in ("nsubj", "nsubjpass", "csubj"):
            return child
    if verb.dep_ == "acl":
        return verb.head
    if verb.dep_ in ("xcomp", "conj", "advcl"):
        objects = (c for c in verb.head.children if c.dep_ == "dobj" and verb.dep_ == "xcomp")
        return next(objects, None) or _subject(verb.head)
    return None
