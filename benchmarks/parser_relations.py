"""The share of a treebank's subjects and objects of verbs to which a parser gives a core role.

python benchmarks/parser_relations.py TREEBANK.conllu [MODEL] [CONFIG]

This needs no labelled roles, so it measures a parser on any treebank of its language. With a
CONFIG, only the sentences that this recipe holds out for testing count.
"""

import sys
from collections import Counter

from datamodules.treebank.conversion import read_trees
from datamodules.treebank.datamodule import TreebankDataModule
from datamodules.treebank.tree import Word
from zoo import load
from zoo.configs import read_config
from zoo.tasks.parsing.results import Parse

RELATIONS = ("nsubj", "nsubj:pass", "obj", "iobj", "obl:agent")
CORE_ROLES = ("AGENT", "PATIENT", "RECIPIENT")


def has_core_role(word: Word, verb: Word, parse: Parse) -> bool:
    """The word's phrase must fill a core role of the verb's phrase."""
    spans = [range(phrase.start, phrase.end) for phrase in parse.phrases]
    return any(
        role.role in CORE_ROLES and word.index in spans[role.phrase]
        for clause in parse.clauses
        if clause.action is not None and verb.index in spans[clause.action]
        for role in clause.roles
    )


def main(path: str, name: str = "parser-en", config: str | None = None) -> None:
    trees = [sentence.words for sentence in read_trees(path)[path]]
    if config is not None:
        data = TreebankDataModule(**read_config(config)["data"]["init_args"])
        held_out = set(map(tuple, data.rows("test")["words"]))
        trees = [words for words in trees if tuple(word.form for word in words) in held_out]
    parses = load(name).predict([[word.form for word in words] for words in trees])
    found, total = Counter[str](), Counter[str]()
    for words, parse in zip(trees, parses, strict=True):
        for word in words:
            if word.relation in RELATIONS and word.head and word.head.upos == "VERB":
                total.update([word.relation, "All"])
                found.update([word.relation, "All"] * has_core_role(word, word.head, parse))
    print("| Relation | With a core role | Words |\n| --- | --- | --- |")
    for relation in filter(total.get, (*RELATIONS, "All")):
        print(f"| {relation} | {100 * found[relation] / total[relation]:.1f} | {total[relation]} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
