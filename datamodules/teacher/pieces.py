"""Labelled sentences, and parts of them, that can be cut and joined without losing their labels."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from datamodules.parses.rows import Row
from datamodules.teacher.examples import Example
from datamodules.treebank.conversion import to_row
from datamodules.treebank.roles import Argument
from datamodules.treebank.tree import Word


@dataclass(slots=True)
class Piece:
    """`top` is the word on which the others depend, and `roles` holds each verb's fillers."""

    words: list[Word]
    top: Word
    roles: dict[Word, dict[str, Word]]

    @classmethod
    def of(cls, example: Example, top: int | None = None) -> "Piece":
        """Returns a new copy of the whole sentence, or of the subtree under the word at `top`."""
        assert example.tree is not None
        words = example.tree.words(example.forms)
        roles = {
            words[verb]: {role: words[head] for role, (head, _) in spans.items()}
            for verb, spans in example.roles.items()
        }
        if top is None:
            return cls(words, next(word for word in words if word.head is None), roles)
        piece = cls(sorted(words[top].subtree(), key=lambda word: word.index), words[top], roles)
        piece.trim()
        return piece

    @classmethod
    def plain(cls, text: str, upos: str) -> "Piece":
        """Returns words that have no roles, such as a conjunction or a filler."""
        top, *others = words = [Word(0, form, upos, "fixed", []) for form in text.split()]
        for word in others:
            word.attach(top, "fixed")
        return cls(words, top, {})

    @property
    def action(self) -> Word:
        """The word that stands for the clause in roles."""
        return self.top.dependent("cop") or self.top

    def span(self, word: Word) -> tuple[int, int]:
        """Returns where the word's subtree starts and stops."""
        places = list(map(self.words.index, word.subtree()))
        return min(places), max(places) + 1

    def remove(self, words: Iterable[Word]) -> None:
        """Takes out the words, with all that depends on them."""
        for word in list(words):
            gone = word.subtree()
            self.words = [kept for kept in self.words if kept not in gone]
            word.attach(None, word.relation)

    def prune(self, functions: Collection[str]) -> None:
        self.remove(word for word in self.top.dependents if word.function in functions)
        self.trim()

    def trim(self) -> None:
        """Takes off the punctuation at both ends."""
        for end in 0, -1:
            while (word := self.words[end]).upos == "PUNCT" and word is not self.top:
                self.remove([word])

    def insert(self, place: int, piece: "Piece", head: Word, relation: str) -> None:
        self.words[place:place] = piece.words
        self.roles |= piece.roles
        piece.top.attach(head, relation)

    def add_sign(self, place: int, sign: str) -> None:
        self.insert(place, Piece.plain(sign, "PUNCT"), self.top, "punct")

    def redirect(self, old: Word | None, new: Word) -> None:
        """Gives the roles of one word to another."""
        for fillers in self.roles.values():
            fillers.update({role: new for role, word in fillers.items() if word is old})

    def row(self) -> Row:
        self.top.attach(None, "root")
        for index, word in enumerate(self.words):
            word.index = index
        for word in self.words:
            word.dependents.sort(key=lambda dependent: dependent.index)
        present = set(self.words)
        arguments = {
            verb: [
                Argument(role.split()[0], role.split()[1], word, [word.index])
                for role, word in fillers.items()
                if word in present
            ]
            for verb, fillers in self.roles.items()
        }
        return to_row(self.words, None, arguments)
