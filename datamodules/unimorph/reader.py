"""Reads an inflection table into rows of lemma, form and features."""

import logging
from collections import Counter, defaultdict
from typing import Any

from datamodules.table import read_table
from datamodules.unimorph.entries import Entry, long_entries, wide_entries
from datamodules.unimorph.layout import Long, find_layout
from datamodules.unimorph.tags import split_tags
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

MAX_WORD_LENGTH = 200

Bundles = dict[tuple[str, str], list[str]]  # the tags for each word class and features cell


def read_unimorph(path: str) -> dict[str, list[Any]]:
    """The columns lemma, form and features: in NFC, sorted, and without duplicates."""
    rows, separator = read_table(path)
    layout = find_layout(rows, path)
    if isinstance(layout, Long):
        entries = list(long_entries(layout, separator, path))
    else:
        entries = list(wide_entries(layout, path))
    if not entries:
        raise ZooError(f"{path} has no rows of data.")
    bundles = _bundles(entries, path)
    identities = {cell: tuple(sorted(tags)) for cell, tags in bundles.items()}
    _check_glosses(entries, identities, path)
    unique: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for line, lemma, form, features, word_class in entries:
        if max(len(lemma), len(form)) > MAX_WORD_LENGTH:
            raise ZooError(f"{path}, line {line}: a word is over {MAX_WORD_LENGTH} characters.")
        cell = (word_class, features)
        unique.setdefault((lemma, form, identities[cell]), bundles[cell])
    keys = sorted(unique)
    log.info("%s: %s rows; %s", path, f"{len(keys):,}", layout)
    return {
        "lemma": [key[0] for key in keys],
        "form": [key[1] for key in keys],
        "features": [unique[key] for key in keys],
    }


def _bundles(entries: list[Entry], path: str) -> Bundles:
    bundles: Bundles = {}
    spellings: Counter[str] = Counter()
    for cell, count in Counter((e.word_class, e.features) for e in entries).items():
        word_class, tags = map(split_tags, cell)
        if not tags:
            line = next(entry.line for entry in entries if entry.features == cell[1])
            raise ZooError(f"{path}, line {line}: cannot read the features {cell[1]!r}.")
        bundles[cell] = word_class + tags
        spellings.update(dict.fromkeys(bundles[cell], count))
    # "sg" and "SG" are one tag, written as the file most often writes it.
    usual = {tag.upper(): tag for tag in sorted(spellings, key=lambda tag: (spellings[tag], tag))}
    return {
        cell: [*dict.fromkeys(usual[t.upper()] for t in tags)] for cell, tags in bundles.items()
    }


def _check_glosses(
    entries: list[Entry], identities: dict[tuple[str, str], tuple[str, ...]], path: str
) -> None:
    """Refuses glosses whose order carries meaning, such as 1SG.A.3SG.P beside 3SG.A.1SG.P."""
    writings = Counter(identities.values())
    forms: dict[Any, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for entry in entries:
        identity = identities[entry.word_class, entry.features]
        if writings[identity] > 1 and ";" not in entry.features:
            forms[entry.lemma, identity][entry.features].add(entry.form)
    for (lemma, _), by_gloss in forms.items():
        if not set.intersection(*by_gloss.values()):
            first, second, *_ = by_gloss
            raise ZooError(
                f"{path}: {first!r} and {second!r} have the same tags, but other forms of "
                f"{lemma!r}. Order and case do not count, so join what belongs together: A1SG.P3SG."
            )
