"""Turns a treebank's sentences into rows with gold parses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from datamodules.bad_rows import BadRows
from datamodules.parses.rows import Row
from datamodules.treebank.phrases import Chunk, find_phrases, is_action
from datamodules.treebank.reader import Sentence, read_sentences
from datamodules.treebank.roles import Argument, from_propbank, from_relations, transfer_roleset
from datamodules.treebank.tree import Word, promote_copulas
from datamodules.treebank.versions import mark_agents, upgrade
from zoo.io.errors import ZooError
from zoo.io.lines import list_paths

_MODIFIES_NOTHING = {
    *("nsubj", "csubj", "obj", "iobj", "attr", "expl", "xcomp", "ccomp"),
    *("mark", "cc", "discourse", "vocative", "parataxis", "list"),
}
_CORE_ROLES = ("AGENT", "PATIENT", "RECIPIENT")
TAGGED_FEATURES = ("VerbForm=", "Voice=", "PronType=", "Case=")


class Treebank(NamedTuple):
    rows: list[Row]
    transfer: set[str] | None  # the rolesets of transfer; None without PropBank's labels
    contractions: dict[str, list[str]]  # in lower case, each with its usual words


def read_trees(
    path: str | Sequence[str], encoding: str | None = None, skip_bad_rows: bool = False
) -> dict[str, list[Sentence]]:
    """Returns the sentences of each file, by the conventions of today's UD."""
    bad_rows = BadRows(skip_bad_rows, "sentence")
    files = {file: list(read_sentences(file, encoding, bad_rows)) for file in list_paths(path)}
    bad_rows.settle(good=sum(map(len, files.values())))
    for file, sentences in files.items():
        if not sentences:
            raise ZooError(f"{file} holds no sentences.")
        upgrade(words := [word for sentence in sentences for word in sentence.words])
        mark_agents(words)
    return files


def read_treebank(
    path: str | Sequence[str],
    known_transfer: Iterable[str] = (),
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> Treebank:
    """Reads one or more files. One without PropBank's labels gets roles from its relations."""
    files = read_trees(path, encoding, skip_bad_rows)
    words = {file: [w for sentence in files[file] for w in sentence.words] for file in files}
    predicates = {file: [word for word in words[file] if word.roleset] for file in files}
    rolesets = map(transfer_roleset, chain.from_iterable(predicates.values()))
    transfer, rows = {*known_transfer, *filter(None, rolesets)}, []
    for file, sentences in files.items():
        converted = [to_row(s.words, transfer if predicates[file] else None) for s in sentences]
        if not predicates[file]:
            _check_roles(converted, words[file], file)
        rows += converted
    contractions = _contractions(chain.from_iterable(files.values()))
    return Treebank(rows, transfer if any(predicates.values()) else None, contractions)


def _check_roles(rows: list[Row], words: list[Word], path: str) -> None:
    """Refuses other schemes of relations, which would teach a parser that nothing has roles."""
    with_roles = sum(any(clause["roles"] for clause in row["clauses"]) for row in rows)
    is_sud = any(word.function in ("subj", "comp") for word in words)
    if with_roles < len(rows) / 10 and (is_sud or len(rows) >= 10):
        common = Counter(word.relation for word in words).most_common(5)
        found = "SUD's" if is_sud else ", ".join(relation for relation, _ in common)
        raise ZooError(
            f"{path}: only {with_roles:,} of its {len(rows):,} sentences yield any role. Roles "
            "come from the relations nsubj, obj and iobj under a VERB, as in UD, "
            f"and this file's relations are {found}. Give its UD version, or convert it to UD."
        )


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


def to_row(
    words: list[Word],
    transfer: Collection[str] | None,
    given: Mapping[Word, Iterable[Argument]] | None = None,
) -> Row:
    """Roles are the `given` ones, or else PropBank's, or else they follow from the relations.

    `transfer` holds PropBank's rolesets of transfer, and is None for a treebank without labels.
    """
    tags = list(map(_tag, words))
    promote_copulas(words)
    chunks = find_phrases(words)
    phrase_of = {
        i: number for number, chunk in enumerate(chunks) for i in range(chunk.start, chunk.end)
    }
    hosts = [
        next((phrase_of[w.index] for w in chunk.head.ancestors() if w.index in phrase_of), None)
        for chunk in chunks
    ]
    tops = [_top_of_clause(number, chunks, hosts) for number in range(len(chunks))]
    clause_of = {top: number for number, top in enumerate(dict.fromkeys(tops))}

    def arguments(verb: Word) -> Iterable[Argument]:
        if given is not None:
            return given.get(verb, ())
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
        clause_roles = clauses[clause_of[top]]["roles"]
        is_core = any(r["phrase"] == number and r["role"] in _CORE_ROLES for r in clause_roles)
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
    features = [feature for feature in word.features if feature.startswith(TAGGED_FEATURES)]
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
