"""A parse as nested boxes: each clause lies inside the one that it depends on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from pandas import DataFrame

from zoo.io.errors import ZooError, at_most
from zoo.parser.assembly import Parser
from zoo.plots.fonts import is_right_to_left, isolated, width
from zoo.plots.style import COLOURS, short
from zoo.plots.view import View, opened
from zoo.tasks.parsing.results import Parse

MAX_WORDS = 60
# In points.
WORD, LABEL, HEADING, BOX, INSET, GAP, MARGIN = 13, 8, 18, 37, 6, 9, 10
ROLE_COLOURS = {"AGENT": COLOURS[0], "ACTION": COLOURS[2], "PATIENT": COLOURS[6]}
COLUMNS = ["phrase", "text", "first_word", "last_word", "clause", "label", "relation", "parent"]


def parse(model: Any, sentence: str | Sequence[str]) -> View:
    """Draws the parse as nested, labelled phrases and clauses."""
    (parsed,) = opened(model, Parser, "an assembled parser").predict([sentence])
    return nested(parsed)


def _labels(parse: Parse) -> list[str]:
    labels = [
        "" if phrase.modifies is None else f"→ {_head(parse, phrase.modifies)}"
        for phrase in parse.phrases
    ]
    for number, clause in enumerate(parse.clauses):
        named = [(role.phrase, role.role) for role in clause.roles] + [(clause.action, "ACTION")]
        for phrase, name in named:
            if phrase is not None and parse.phrases[phrase].clause == number:
                labels[phrase] = name
    return labels


def _head(parse: Parse, phrase: int) -> str:
    return isolated(short(parse.words[parse.phrases[phrase].head], 16))


def _heading(parse: Parse, number: int) -> str:
    """Names a clause, its link, and the roles that it gives to phrases outside it."""
    clause = parse.clauses[number]
    link = "" if clause.antecedent is None else f" to {_head(parse, clause.antecedent)}"
    parts = [f"Clause {number + 1}, {clause.relation}{link}"]
    for role in clause.roles:
        other = parse.phrases[role.phrase].clause
        if other != number:
            is_clause = parse.clauses[other].action == role.phrase
            filler = f"Clause {other + 1}" if is_clause else _head(parse, role.phrase)
            parts.append(f"{role.role}: {filler}")
    return ";  ".join(parts)


def _within(parse: Parse, clause: int | None) -> Iterator[int]:
    """Yields the clauses inside one, each followed by those inside it."""
    for number, child in enumerate(parse.clauses):
        if child.parent == clause:
            yield from (number, *_within(parse, number))


def _edges(parse: Parse, labels: list[str]) -> np.ndarray:
    """[words, 2]: where each word's place begins and ends."""
    sizes = np.array([width(short(word), WORD) + GAP for word in parse.words])
    before = np.zeros(len(sizes) + 1)
    for phrase, label in zip(parse.phrases, labels, strict=True):
        widths = sizes[phrase.start : phrase.end]
        widths += max(0, width(label, LABEL) + GAP - widths.sum()) / len(widths)
        before[[phrase.start, phrase.end]] += 3
    for number in range(len(parse.clauses)):
        members = {number, *_within(parse, number)}
        phrases = [member for member in parse.phrases if member.clause in members]
        before[[phrases[0].start, phrases[-1].end]] += INSET
    ends = np.cumsum(sizes + before[:-1])
    return np.column_stack([ends - sizes, ends])


@dataclass
class _Frame:
    left: float
    right: float
    top: float = 0
    height: float = HEADING + BOX + INSET
    depth: int = 0

    def hits(self, other: "_Frame") -> bool:
        is_above = self.top < other.top + other.height and other.top < self.top + self.height
        return is_above and self.left < other.right and other.left < self.right


def _frames(parse: Parse, edges: np.ndarray, parent: int | None = None) -> dict[int, _Frame]:
    """Frames the clauses inside `parent`, below its first row. Neighbours may share a row."""
    frames: dict[int, _Frame] = {}
    for number in (n for n, child in enumerate(parse.clauses) if child.parent == parent):
        inner = _frames(parse, edges, number)
        spans = [
            edges[phrase.start : phrase.end] for phrase in parse.phrases if phrase.clause == number
        ]
        sides = np.concatenate([*spans, *([[box.left, box.right]] for box in inner.values())])
        frame = _Frame(sides.min() - INSET, sides.max() + INSET)
        heading = width(_heading(parse, number), LABEL) * 1.03 + 2 * INSET
        frame.right = max(frame.right, frame.left + heading)
        frame.height += max((box.top + box.height + INSET for box in inner.values()), default=0)
        while hit := next(filter(frame.hits, frames.values()), None):
            frame.top = hit.top + hit.height + INSET
        for box in inner.values():
            box.top, box.depth = (box.top + frame.top + _Frame.height, box.depth + 1)
        frames |= {number: frame} | inner
    return frames


def _box(axis: Any, frame: _Frame, **style: Any) -> None:
    size, shape = (frame.right - frame.left, frame.height), "round,pad=0,rounding_size=5"
    axis.add_patch(FancyBboxPatch((frame.left, frame.top), *size, shape, **style))


def nested(parse: Parse, before: Parse | None = None) -> View:
    """Phrases whose label has changed since `before` get a heavy outline."""
    if parse.error is not None or not parse.words:
        raise ZooError(parse.error or "There are no words to parse.")
    at_most(MAX_WORDS, len(parse.words), "words to draw")
    labels, before, figure = _labels(parse), before or Parse.empty(), Figure()
    frames = _frames(parse, edges := _edges(parse, labels))
    axis, is_mirrored = figure.add_axes((0, 0, 1, 1)), is_right_to_left(" ".join(parse.words))
    for number, frame in frames.items():
        _box(axis, frame, fc=("0.96", "white")[frame.depth % 2], ec="0.55")
        place, side = (frame.left + INSET, frame.top + 13), "right" if is_mirrored else "left"
        axis.text(*place, _heading(parse, number), size=LABEL, color="0.25", ha=side)

    old = dict(zip((phrase.start for phrase in before.phrases), _labels(before), strict=True))
    tops: dict[int, float] = {}
    for phrase, label in zip(parse.phrases, labels, strict=True):
        span, top = edges[phrase.start : phrase.end], frames[phrase.clause].top + HEADING
        colour = ROLE_COLOURS.get(label, COLOURS[4] if label[:1].isalpha() else COLOURS[3])
        is_revised = old.get(phrase.start, "") not in ("", label)
        outline = {"ec": "black", "lw": 2.2} if is_revised else {"ec": colour}
        _box(axis, _Frame(span.min(), span.max(), top, BOX), fc=to_rgba(colour, 0.3), **outline)
        axis.text((span.min() + span.max()) / 2, top + BOX - 6, label, size=LABEL, ha="center")
        tops |= dict.fromkeys(range(phrase.start, phrase.end), top)
    for number, word in enumerate(parse.words):
        top, shade = tops.get(number, HEADING), "black" if number in tops else "0.3"
        axis.text(edges[number].mean(), top + 17, short(word), size=WORD, ha="center", color=shade)

    whole = [_Frame(edges.min(), edges.max()), *frames.values()]
    left, right = (
        min(box.left for box in whole) - MARGIN,
        max(box.right for box in whole) + MARGIN,
    )
    bottom = max(box.top + box.height for box in whole) + MARGIN
    axis.set(xlim=(right, left) if is_mirrored else (left, right), ylim=(bottom, -MARGIN))
    axis.set_axis_off()
    figure.set_size_inches((right - left) / 72, (bottom + MARGIN) / 72)
    return View(figure, _table(parse, labels))


def _table(parse: Parse, labels: list[str]) -> DataFrame:
    """It counts from 1, as the figure does."""
    rows = [
        (
            n,
            parse.text(n),
            phrase.start,
            phrase.end,
            phrase.clause,
            label,
            clause.relation,
            clause.parent,
        )
        for n, (phrase, label) in enumerate(zip(parse.phrases, labels, strict=True))
        for clause in [parse.clauses[phrase.clause]]
    ]
    table = DataFrame(rows, columns=COLUMNS).astype({"parent": "Int64"})
    table[["phrase", "first_word", "clause", "parent"]] += 1
    return table
