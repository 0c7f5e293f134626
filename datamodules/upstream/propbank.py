"""Joins PropBank's stand-off labels to the English Web Treebank, by document and position."""

import logging
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from importlib.resources.abc import Traversable

from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

_TAG, _ROLESET, _FIRST_PREDICATE = 4, 7, 8  # the columns of a .gold_skel file
_XPOS, _MISC = 4, 9
LEAST_AGREEMENT = 0.5  # of a sentence's tags; the treebank has corrected some since


def join_propbank(treebank: Traversable, propbank: Traversable) -> dict[str, bytes]:
    """Returns CoNLL-U for train and dev. Without upstream's lists, all is for training."""
    extras = treebank / "not-to-release"
    documents = dict(_documents(extras / "sources", ".xml.conllu"))
    labels = dict(_documents(propbank / "data" / "google" / "ewt", ".xml.gold_skel"))
    if not documents.keys() & labels.keys():
        raise ZooError(
            "Found no document in both UD_English-EWT/not-to-release/sources and "
            "propbank-release/data/google/ewt."
        )
    lists = {split: extras / "file-lists" / f"files.{split}" for split in ("train", "dev")}
    splits = {
        split: [line.rpartition("/")[2].partition(".xml")[0] for line in _text(listing).split()]
        for split, listing in lists.items()
        if listing.is_file()
    } or {"train": sorted(documents)}
    contents = {}
    for split, names in splits.items():
        sentences = [
            sentence
            for name in names
            if name in documents
            for sentence in _join(_text(documents[name]), _text(labels.get(name)))
        ]
        kept = [sentence for sentence in sentences if sentence]
        log.info("%s: %d of %d sentences line up with PropBank", split, len(kept), len(sentences))
        contents[split] = "".join(kept).encode()
    return contents


def _text(file: Traversable | None) -> str:
    return "" if file is None else file.read_text(encoding="utf-8")


def _documents(folder: Traversable, ending: str) -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir() if folder.is_dir() else ():
        if entry.name.endswith(ending):
            yield entry.name.removesuffix(ending), entry
        else:
            yield from _documents(entry, ending)


def _blocks(text: str) -> list[list[str]]:
    return [block.split("\n") for block in re.split(r"\n\s*\n", text.strip()) if block]


def _join(document: str, skeletons: str) -> list[str | None]:
    """Returns each sentence with its labels, or None where they do not line up."""
    sentences, labels = _blocks(document), _blocks(skeletons)
    if len(sentences) != len(labels):
        return [None] * len(sentences)
    return list(map(_labelled, sentences, labels))


def _labelled(sentence: list[str], skeleton: list[str]) -> str | None:
    lines = [line.split("\t") for line in sentence if not line.startswith(("# newdoc", "# newpar"))]
    words, rows = [line for line in lines if line[0].isdigit()], [line.split() for line in skeleton]
    predicates = [
        number for number, row in enumerate(rows) if row[_ROLESET:][:1] not in ([], ["-"])
    ]
    if len(words) != len(rows) or any(
        len(row) < _FIRST_PREDICATE + len(predicates) for row in rows
    ):
        return None
    if not _line_up([word[_XPOS] for word in words], [row[_TAG] for row in rows], predicates):
        return None
    for column, number in enumerate(predicates, _FIRST_PREDICATE):
        if not (spans := _spans([row[column] for row in rows])):
            return None
        notes = [words[number][_MISC], f"PbArgs={spans}", f"PbRoleset={rows[number][_ROLESET]}"]
        words[number][_MISC] = "|".join(note for note in notes if note != "_")
    return "".join("\t".join(line) + "\n" for line in lines) + "\n"


def _line_up(tags: list[str], labelled_tags: list[str], predicates: list[int]) -> bool:
    """Tells corrected tags from shifted ones.

    Where the treebank has split one word and joined two others, the counts still agree. The tags
    between them then match better a place further on.
    """
    agree = [ours == theirs for ours, theirs in zip(tags, labelled_tags, strict=True)]
    blocks = SequenceMatcher(None, tags, labelled_tags, autojunk=False).get_matching_blocks()
    gain = sum(block.size for block in blocks) - sum(agree)
    allowed = 1 if all(agree[number] for number in predicates) else 0
    return sum(agree) >= LEAST_AGREEMENT * len(tags) and gain <= allowed


def _spans(cells: list[str]) -> str | None:
    """Reads one predicate's spans from brackets such as "(ARG0*" and "*)"."""
    spans, unclosed = [], []
    for position, cell in enumerate(cells, 1):
        unclosed += [(label, position) for label in re.findall(r"\(([^(*]+)", cell)]
        for _ in range(cell.count(")")):
            if not unclosed:
                return None
            label, start = unclosed.pop()
            spans.append(f"{label}:{start}-{position}")
    return None if unclosed else ",".join(spans)
