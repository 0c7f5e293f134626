"""Turns a treebank's sentences into rows with gold parses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from datamodules.parses.rows import Row
from datamodules.treebank.phrases import Chunk, find_phrases, is_action
from datamodules.treebank.reader import Sentence, read_sentences
from datamodules.treebank.roles import Argument, from_propbank, from_relations, transfer_roleset
from datamodules.treebank.tree import Word, promote_copulas
from zoo.io.errors import ZooError

_MODIFIES_NOTHING = {
    *("nsubj", "csubj", "obj", "iobj", "attr", "expl", "xcomp", "ccomp"),
    *("mark", "cc", "discourse", "vocative", "parataxis", "list"),
}
_CORE_ROLES = ("AGENT", "PATIENT", "RECIPIENT")
_TAGGED_FEATURES = ("VerbForm=", "Voice=", "PronType=", "Case=")


class Treebank(NamedTuple):
    rows: list[Row]
    transfer: set[str] | None  # the rolesets of transfer; None without PropBank's labels
    contractions: dict[str, list[str]]  # in lower case, each with its usual words


def read_treebank(path: str, known_transfer: Iterable[str] = ()) -> Treebank:
    sentences = list(read_sentences(path))
    if not sentences:
        raise ZooError(f"{path} holds no sentences.")
    predicates = [word for words, _ in sentences for word in words if word.roleset]
    transfer = (
        {*known_transfer, *filter(None, map(transfer_roleset, predicates))} if predicates else None
    )
    rows = [to_row(words, transfer) for words, _ in sentences]
    return Treebank(rows, transfer, _contractions(sentences))


def _contractions(sentences: Iterable[Sentence]) -> dict[str, list[str]]:
    readings: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    whole: Counter[str] = Counter()
    for words, contractions in sentences:
        forms = [word.form.lower() for word in words]
        whole.update(forms)
        for token, span in contractions:
            readings[token.lower()][tuple(forms[span.start : span.stop])] += 1
    return {
        token: list(counts.most_common(1)[0][0])
        for token, counts in sorted(readings.items())
        if counts.total() > whole[token]
    }


def to_row(words: list[Word], transfer: Collection[str] | None) -> Row:
    """`transfer` holds the rolesets of transfer. With None, roles come from the relations."""
    tags = list(map(_tag, words))
    promote_copulas(words)
    chunks = find_phrases(words)
    phrase_of = {i: number for number, own in enumerate(chunks) for i in range(own.start, own.end)}
    hosts = [
        next((phrase_of[w.index] for w in chunk.head.ancestors() if w.index in phrase_of), None)
        for chunk in chunks
    ]
    tops = [_top_of_clause(number, chunks, hosts) for number in range(len(chunks))]
    clause_of = {top: number for number, top in enumerate(dict.fromkeys(tops))}

    def arguments(verb: Word) -> Iterable[Argument]:
        if transfer is not None:
            return from_propbank(verb, words, transfer)
        return from_relations(verb) if verb.index in phrase_of and is_action(verb) else ()

    clauses: list[dict[str, Any]] = []
    for top in clause_of:
        head, host = chunks[top].head, hosts[top]
        relation = "MAIN" if host is None else _relation(head)
        roles: dict[int, dict[str, Any]] = {}
        for role, label, word, _ in arguments(head) if is_action(head) else ():
            if (phrase := phrase_of.get(word.index, top)) != top:
                roles.setdefault(phrase, {"role": role, "phrase": phrase, "label": label})
        clauses.append(
            {
                "action": top if is_action(head) else None,
                "roles": [roles[phrase] for phrase in sorted(roles)],
                "relation": relation,
                "parent": None if host is None or relation == "MAIN" else clause_of[tops[host]],
                "antecedent": host if relation == "RELATIVE" else None,
            }
        )
    phrases = []
    for number, ((head, start, end), top, host) in enumerate(zip(chunks, tops, hosts, strict=True)):
        own_roles = clauses[clause_of[top]]["roles"]
        is_core = any(r["phrase"] == number and r["role"] in _CORE_ROLES for r in own_roles)
        if top == number or (is_core and host == top) or head.function in _MODIFIES_NOTHING:
            host = None
        place = {"start": start, "end": end, "head": head.index}
        phrases.append({**place, "clause": clause_of[top], "modifies": host})
    return {
        "words": [word.form for word in words],
        "phrases": phrases,
        "clauses": clauses,
        "tags": tags,
        "arguments": [
            {"verb": verb.index, "role": role, "words": span}
            for verb in words
            if verb.upos == "VERB"
            for role, _, _, span in arguments(verb)
            if role in ("AGENT", "PATIENT")
        ],
        "constructions": [],
    }


def _tag(word: Word) -> str:
    side = "" if word.head is None else "<" if word.head.index < word.index else ">"
    features = [feature for feature in word.features if feature.startswith(_TAGGED_FEATURES)]
    return " ".join([word.upos, word.relation + side, *features])


def _top_of_clause(number: int, chunks: list[Chunk], hosts: list[int | None]) -> int:
    while (host := hosts[number]) is not None:
        head = chunks[number].head
        if is_action(head) or head.dependent("nsubj") or head.function == "parataxis":
            break
        number = host
    return number


def _relation(head: Word) -> str:
    if head.function in ("parataxis", "list", "discourse"):
        return "MAIN"
    if head.relation.endswith(":relcl") or (head.function == "acl" and not head.dependent("mark")):
        return "RELATIVE"
    return "COORDINATE" if head.function == "conj" else "SUBORDINATE"
