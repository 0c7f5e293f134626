"""A sentence with whatever people have labelled in it: its tree, some verbs' roles, or nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datamodules.treebank.phrases import is_action
from datamodules.treebank.roles import from_propbank
from datamodules.treebank.tree import Word, promote_copulas

MAX_WORDS = 120  # so that the word pieces of a sentence fit the 512 positions of an encoder

# For a verb's index, each role ("AGENT ARG0") with the first and last word that may be its head.
Roles = dict[int, dict[str, tuple[int, int]]]


class Tree(NamedTuple):
    classes: list[str]
    features: list[list[str]]
    heads: list[int]  # the root is its own head
    relations: list[str]

    @classmethod
    def of(cls, words: list[Word]) -> "Tree":
        return cls(
            [word.upos for word in words],
            [word.features for word in words],
            [(word.head or word).index for word in words],
            [word.relation for word in words],
        )

    def words(self, forms: list[str]) -> list[Word]:
        columns = zip(forms, self.classes, self.relations, self.features, strict=True)
        words = [Word(index, *cells) for index, cells in enumerate(columns)]
        for word, head in zip(words, self.heads, strict=True):
            if head != word.index:
                word.attach(words[head], word.relation)
        return words


@dataclass(slots=True)
class Example:
    forms: list[str]
    tree: Tree | None = None
    roles: Roles = field(default_factory=dict)

    def to_list(self) -> list[Any]:
        return [self.forms, self.tree, list(self.roles.items())]

    @classmethod
    def from_list(cls, fields: list[Any]) -> "Example":
        forms, tree, roles = fields
        return cls(forms, Tree(*tree), dict(roles))


def from_tree(words: list[Word], transfer: Collection[str] | None) -> Example:
    """`transfer` holds the rolesets of transfer, or is None where no roles are labelled."""
    example = Example([word.form for word in words], Tree.of(words))
    if transfer is not None:
        promote_copulas(words)
        for verb in filter(is_action, words):
            example.roles[verb.index] = {
                f"{role} {label}": (head.index, head.index)
                for role, label, head, _ in from_propbank(verb, words, transfer)
            }
    return example
