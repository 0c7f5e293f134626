"""A stream's state, and the window of recent phrases in which its links can still change.

A word is settled once the readers have seen far enough past it, and a phrase's links once all that
they depend on is settled. Nothing settled is computed again, so the cost of a word stays flat.
"""

from dataclasses import dataclass, field
from math import exp
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from zoo.parser.real.chart import HEAD, Chart
from zoo.parser.real.labels import LEAST_PROBABILITY
from zoo.parser.real.reader import Memory
from zoo.parser.real.words import END, MAX_LOOKAHEAD, UNSEEN

if TYPE_CHECKING:
    from zoo.parser.real.pipeline import TreebankPipeline

# What a stream asks of a role whose later head is the last word, or one of the two before it: the
# probability that this word is a head at all, times that of the role.
EARLY_PROBABILITIES = (0.85, 0.7, 0.45)


@dataclass(slots=True)
class Window:
    """The labels after some words. It holds what has settled since the window before."""

    before: "Window | None"
    words: list[str]
    hidden: list[list[Tensor]]  # each network's, at the open words
    heads: tuple[tuple[int, Tensor], ...] = ()  # the place and features of recent settled heads
    waiting: int = 0  # how many of those have links that may change
    settled_places: list[int] = field(default_factory=list)
    settled_links: list[list[int]] = field(default_factory=list)
    open_places: list[int] = field(default_factory=list)
    open_links: list[list[int]] = field(default_factory=list)
    open_heads: tuple[tuple[int, Tensor], ...] = ()  # those with open links

    def whole(self) -> tuple[list[str], list[int], list[list[int]]]:
        """The words, places and links from the start."""
        chain = [self]
        while (before := chain[-1].before) is not None:
            chain.append(before)
        chain.reverse()
        return (
            [word for own in chain for word in own.words],
            [place for own in chain for place in own.settled_places] + self.open_places,
            [links for own in chain for links in own.settled_links] + self.open_links,
        )


@dataclass(slots=True)
class State:
    """The readers after a word, or with None after the end. Its window is made on demand."""

    before: "State | None"
    word: str | None
    memories: list[Memory]
    window: Window | None = None

    def heard(self) -> list["State"]:
        """The state after each word so far."""
        state, states = self, []
        while state.before is not None:
            states += [state] * (state.word is not None)
            state = state.before
        return states[::-1]

    def unlabelled(self) -> tuple[Window, list["State"]]:
        """The latest window, and the states since."""
        state, since = self, []
        while state.window is None:
            assert state.before is not None
            since.append(state)
            state = state.before
        return state.window, since[::-1]


def features_of(pipeline: "TreebankPipeline", hidden: list[list[Tensor]], is_ended: bool) -> Tensor:
    """All networks' features side by side, for the last words."""
    count = len(hidden[0])
    ahead = np.arange(count)[:, None] + np.arange(1 + MAX_LOOKAHEAD)
    ahead[ahead >= count] = END if is_ended else UNSEEN
    pairs = zip(pipeline.networks, hidden, strict=True)
    return torch.cat([network.features(own, ahead) for network, own in pairs], 1)


def slide(pipeline: "TreebankPipeline", old: Window, since: list[State]) -> Window:
    is_ended = since[-1].word is None
    heard = since[:-1] if is_ended else since
    hidden = [own + [s.memories[n][-1][0] for s in heard] for n, own in enumerate(old.hidden)]
    count, features = len(hidden[0]), features_of(pipeline, hidden, is_ended)
    scores = features.numpy(force=True)[:, pipeline.columns["phrase"]]
    places = scores.argmax(1).tolist()

    settled = count if is_ended else max(0, count - pipeline.lookahead)
    new = Window(old, [own.word or "" for own in heard], [own[settled:] for own in hidden])
    new.settled_places, new.open_places = places[:settled], places[settled:]
    fresh = [index for index, place in enumerate(places) if place >= HEAD]
    heads = old.heads + tuple((places[index], features[index]) for index in fresh)
    if not heads:
        return new
    least = np.full(len(heads), LEAST_PROBABILITY)
    for number, index in enumerate([] if is_ended else fresh, len(old.heads)):
        if index >= max(settled, count - len(EARLY_PROBABILITIES)):
            doubt = sum(exp(own - scores[index, places[index]]) for own in scores[index].tolist())
            least[number] = EARLY_PROBABILITIES[count - 1 - index] * doubt
    kinds, rows = zip(*heads, strict=True)
    chart = Chart.empty(np.array(kinds), np.zeros(len(heads)), len(pipeline.roles))
    pipeline.link(torch.stack(rows), chart, least)

    # The first heads are only context: their own links were settled before.
    done, known = len(old.heads) - old.waiting, len(heads) - sum(i >= settled for i in fresh)
    final, links = max(done, known - pipeline.ahead), chart.links[done:].tolist()
    new.heads, new.waiting = heads[max(0, final - pipeline.back) : known], known - final
    new.settled_links, new.open_links = links[: final - done], links[final - done :]
    new.open_heads = heads[final:]
    return new
