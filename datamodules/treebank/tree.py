"""A sentence's dependency tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

# What belongs to a clause, rather than to the noun or adjective that is its predicate.
_OF_THE_CLAUSE = {
    *("nsubj", "csubj", "expl", "aux", "mark", "advcl", "obl", "cc", "punct"),
    *("discourse", "vocative", "dislocated", "parataxis", "reparandum"),
}


@dataclass(eq=False, slots=True)
class Word:
    index: int
    form: str
    upos: str
    relation: str  # such as nsubj:pass
    features: list[str]  # such as VerbForm=Fin
    roleset: str | None = None
    spans: list[tuple[str, range]] = field(default_factory=list)  # PropBank's, with their labels
    head: "Word | None" = field(default=None, repr=False)
    dependents: list["Word"] = field(default_factory=list, repr=False)

    @property
    def function(self) -> str:
        """The relation without its subtype."""
        return self.relation.partition(":")[0]

    def dependent(self, *functions: str) -> "Word | None":
        return next((word for word in self.dependents if word.function in functions), None)

    def subtree(self) -> list["Word"]:
        """Returns the word and all below it, each head before its dependents."""
        words = [self]
        for word in words:
            words += word.dependents
        return words

    def ancestors(self) -> Iterator["Word"]:
        word = self
        while word.head is not None:
            word = word.head
            yield word

    def attach(self, head: "Word | None", relation: str) -> None:
        if self.head is not None:
            self.head.dependents.remove(self)
        self.head, self.relation = head, relation
        if head is not None:
            head.dependents.append(self)
            head.dependents.sort(key=lambda word: word.index)


def highest(words: Iterable[Word]) -> Word:
    """Returns the head of a span: the word nearest the root, and punctuation only if all is."""
    return min(words, key=lambda word: (word.upos == "PUNCT", sum(1 for _ in word.ancestors())))


def promote_copulas(words: list[Word]) -> None:
    """Makes each copula the head of its clause, with the predicate as its `attr`."""
    for copula in [word for word in words if word.function == "cop"]:
        predicate = copula.head
        if predicate is None:
            continue
        copula.attach(predicate.head, predicate.relation)
        predicate.attach(copula, "attr")
        for word in list(predicate.dependents):
            if _is_of_the_clause(word, predicate, copula):
                word.attach(copula, word.relation)


def _is_of_the_clause(word: Word, predicate: Word, copula: Word) -> bool:
    if predicate.upos == "VERB":  # "The plan is to leave": the predicate is a clause itself
        return word.relation.endswith(":outer") or word.index < copula.index < predicate.index
    if word.function == "conj":
        return word.upos in ("VERB", "AUX") or word.dependent("cop", "nsubj") is not None
    if word.function == "advmod":
        return word.upos == "PART" or word.index != predicate.index - 1 or predicate.upos != "ADJ"
    return word.function in _OF_THE_CLAUSE
