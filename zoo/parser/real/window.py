"""A stream's state, and the window of recent phrases in which its links can still change.

A word is settled once the readers have seen far enough past it, and a phrase's links once all that
they depend on is settled. Nothing settled is computed again, so the cost of a word stays flat.
"""

from dataclasses import dataclass, field
from math import exp
from typing import NamedTuple

import numpy as np

from zoo.parser.real.chart import HEAD, Chart
from zoo.parser.real.linking import LEAST_PROBABILITY, Features, Linker

# What a stream asks of a role whose later head is the last word, or one of the two before it: the
# probability that this word is a head at all, times that of the role.
EARLY_PROBABILITIES = (0.85, 0.7, 0.45)


class Head(NamedTuple):
    place: int
    features: Features  # of all the heads that were labelled with it
    row: int


@dataclass(slots=True)
class Window:
    """A window holds the labels after some words, and what has settled since the window before."""

    before: "Window | None"
    words: list[str]
    hidden: list[list[np.ndarray]]  # each stage's, at the open words
    heads: tuple[Head, ...] = ()  # the recent settled ones
    waiting: int = 0  # how many of those have links that may change
    settled_places: list[int] = field(default_factory=list)
    settled_links: list[list[int]] = field(default_factory=list)
    open_places: list[int] = field(default_factory=list)
    open_links: list[list[int]] = field(default_factory=list)
    open_heads: tuple[Head, ...] = ()  # those with open links

    def whole(self) -> tuple[list[str], list[int], list[list[int]]]:
        """Returns the words, places and links from the start."""
        windows = [self]
        while (before := windows[-1].before) is not None:
            windows.append(before)
        windows.reverse()
        return (
            [word for window in windows for word in window.words],
            [place for window in windows for place in window.settled_places] + self.open_places,
            [links for window in windows for links in window.settled_links] + self.open_links,
        )


@dataclass(slots=True)
class State:
    """A state holds the readers after a word, or after the end. Its window is made on demand."""

    before: "State | None"
    word: str | None
    memories: list[list[np.ndarray]]  # for each stage, each layer's output and cell
    window: Window | None = None

    def hidden(self, stage: int) -> np.ndarray:
        return self.memories[stage][-2]

    def heard(self) -> list["State"]:
        """Returns the state after each word so far."""
        state, states = self, []
        while state.before is not None:
            states += [state] * (state.word is not None)
            state = state.before
        return states[::-1]

    def unlabelled(self) -> tuple[Window, list["State"]]:
        """Returns the latest window, and the states since."""
        state, since = self, []
        while state.window is None:
            assert state.before is not None
            since.append(state)
            state = state.before
        return state.window, since[::-1]


def slide(linker: Linker, old: Window, since: list[State]) -> Window:
    """Returns the window after the states that have followed the old one."""
    is_ended = since[-1].word is None
    heard = since[:-1] if is_ended else since
    hidden = [rows + [state.hidden(n) for state in heard] for n, rows in enumerate(old.hidden)]
    count = len(hidden[0])
    features = linker.features(hidden, is_ended)
    scores = features["phrase"]
    places = scores.argmax(1).tolist()

    settled = count if is_ended else max(0, count - linker.lookahead)
    new = Window(old, [state.word or "" for state in heard], [rows[settled:] for rows in hidden])
    new.settled_places, new.open_places = places[:settled], places[settled:]
    fresh = [index for index, place in enumerate(places) if place >= HEAD]
    heads = old.heads + tuple(Head(places[index], features, n) for n, index in enumerate(fresh))
    if not heads:
        return new
    least = np.full(len(heads), LEAST_PROBABILITY)
    for number, index in enumerate([] if is_ended else fresh, len(old.heads)):
        if index >= max(settled, count - len(EARLY_PROBABILITIES)):
            best = scores[index, places[index]]
            doubt = sum(exp(score - best) for score in scores[index].tolist())
            least[number] = EARLY_PROBABILITIES[count - 1 - index] * doubt
    head_places = np.array([head.place for head in heads])
    chart = Chart.empty(head_places, np.zeros(len(heads)), linker.roles)
    rows = {level: np.array([h.features[level][h.row] for h in heads]) for level in linker.upper}
    linker.link(rows, chart, least)

    # The first heads are only context: their own links were settled before.
    done, known = len(old.heads) - old.waiting, len(heads) - sum(i >= settled for i in fresh)
    final, links = max(done, known - linker.ahead), chart.links[done:].tolist()
    new.heads, new.waiting = heads[max(0, final - linker.back) : known], known - final
    new.settled_links, new.open_links = links[: final - done], links[final - done :]
    new.open_heads = heads[final:]
    return new
