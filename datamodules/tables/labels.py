"""Reads the column of classes: which cells are labels, and which spellings are one class."""

import logging
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from zoo.io.errors import ZooError
from zoo.io.numbers import GAPS
from zoo.tasks.table.spellings import rare_spellings

log = logging.getLogger(__name__)

_COMMON = 0.2  # a marker in this share of the rows may be a class
# Programs write these for a missing value. Words such as "none" and "unknown" are classes.
_MARKERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "?", "."}
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})(\.0)?")


def read_labels(
    texts: list[str | None], place: str, classes: Collection[Any], na_is_class: bool | None
) -> list[Any]:
    """Returns whole numbers, truth values or text, and None where a row has no label.

    `classes` are those of the training rows, if these rows are others.
    """
    counts, known = Counter(filter(None, texts)), {*map(str, classes)}
    filled = [text for text in counts if text.casefold() not in GAPS]
    kept = [text for text in counts if text in known or na_is_class]
    labels: dict[str, Any]
    if filled and all(map(_WHOLE.fullmatch, {*filled, *kept})):
        labels = {text: int(text.removesuffix(".0")) for text in filled}
    elif filled and {text.casefold() for text in (*filled, *kept)} <= {"true", "false"}:
        labels = {text: text.casefold() == "true" for text in filled}
    else:
        for marker in [text for text in counts if text.casefold() in _MARKERS and text not in kept]:
            if na_is_class is None and not known and _may_be_class(marker, counts):
                raise ZooError(
                    f"{place}: is {marker!r} a class, or a missing label? Say which, with "
                    "--data.na_is_class true or false."
                )
            del counts[marker]
        labels = _usual_spellings(counts, known, place)
    return [labels.get(text or "") for text in texts]


def _may_be_class(marker: str, counts: Counter[str]) -> bool:
    """NA may be North America beside EU, and "null" a kind of subject."""

    def shape(text: str) -> list[tuple[bool, bool]]:
        return [(sign.isalnum(), sign.isupper()) for sign in text]

    others = [text for text in counts if text.casefold() not in _MARKERS]
    is_common = counts[marker] >= _COMMON * counts.total()
    return is_common or marker == "null" or shape(marker) in map(shape, others)


def _usual_spellings(counts: Counter[str], known: Collection[str], place: str) -> dict[str, str]:
    """Keeps a known class as it is, and merges a rare spelling of a class with the usual one."""
    folded = {text.casefold(): text for text in sorted(known)}
    merged = rare_spellings(counts) | {
        t: folded[t.casefold()] for t in counts if t.casefold() in folded
    }
    labels = {text: text if text in known else merged.get(text, text) for text in counts}
    if changed := [f"{text!r} as {label!r}" for text, label in labels.items() if text != label]:
        log.info("%s: reading %s.", place, ", ".join(changed))
    return labels
