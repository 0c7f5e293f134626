"""Reads the example sentences of PropBank's frame files, each of which labels one predicate."""

import re
import tarfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, fromstring

from datamodules.teacher.examples import Example
from datamodules.treebank.roles import from_propbank
from datamodules.treebank.tree import Word

# The Penn Treebank's empty elements, such as *trace* and *T*-1, and its bracketed indices.
_TRACE = re.compile(r"\*|\[|\]|^0$")
_SIGNS = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LCB-": "(", "-RCB-": ")"}


def read_frames(path: str, transfer: Collection[str]) -> list[Example]:
    """Reads a tar archive of frame files. A sentence that is quoted twice gets both predicates."""
    examples: dict[tuple[str, ...], Example] = {}
    for roleset in _rolesets(path):
        for element in roleset.iter("example"):
            if example := _example(element, roleset.get("id", ""), transfer):
                examples.setdefault(tuple(example.forms), example).roles.update(example.roles)
    return list(examples.values())


def _rolesets(path: str) -> Iterator[Element]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.endswith(".xml") and (file := archive.extractfile(member)):
                with suppress(ParseError):  # upstream's check.xml is not well formed
                    yield from fromstring(file.read()).iter("roleset")


def _example(element: Element, roleset: str, transfer: Collection[str]) -> Example | None:
    """Returns the sentence without roles if their positions do not match the words they quote."""
    tokens = element.findtext("text", "").split()
    if not tokens or any(map(_TRACE.search, tokens)):
        return None
    example = Example([_SIGNS.get(token, token) for token in tokens])
    try:
        (predicate,) = element.findall("propbank/rel")
        places = [int(place) for place in predicate.get("relloc", "").split()]
        arguments = element.findall("propbank/arg")
        spans = [range(int(arg.attrib["start"]), int(arg.attrib["end"]) + 1) for arg in arguments]
        quoted = [[tokens[index] for index in span] for span in (places, *spans)]
    except (ValueError, IndexError, KeyError):
        return example
    if all(quoted) and quoted == [(part.text or "").split() for part in (predicate, *arguments)]:
        words = [Word(index, form, "X", "dep", []) for index, form in enumerate(example.forms)]
        verb = words[places[0]]
        verb.roleset = roleset
        verb.spans = [
            (arg.get("type", ""), span) for arg, span in zip(arguments, spans, strict=True)
        ]
        example.roles[verb.index] = {
            f"{role} {label}": next((s[0], s[-1]) for s in spans if head.index in s)
            for role, label, head, _ in from_propbank(verb, words, transfer)
        }
    return example
