"""Runs the subnets on real text: many texts at once, or one word at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.parser.base import ParsingModel
from zoo.parser.interfaces import LEAST_EXPECTED, Pipeline, Unit
from zoo.parser.real.chart import HEAD, RELATIONS, Chart, read_chart
from zoo.parser.real.window import State, Window, features_of, slide
from zoo.parser.real.words import OpenVocabulary, Texts
from zoo.tasks.parsing.results import Expectation, Parse
from zoo.tasks.parsing.scores import LEVELS, Row

MAX_UNLABELLED = 8  # words that a stream reads before it labels them unasked
PLACE_NAMES = ("in no phrase", "before a head", "after a head", "head", "verb")


class TreebankPipeline(Pipeline):
    word_level: OpenVocabulary

    def __init__(self, model: ParsingModel) -> None:
        super().__init__(model)
        ordered = [self.subnets[level] for level in LEVELS if level in self.subnets]
        self.networks: list[Any] = list(dict.fromkeys(subnet.network for subnet in ordered))
        self.readers = [network.reader for network in self.networks]
        self.labels = {name: own for net in self.networks for name, own in net.labels.items()}
        self.roles = self.word_level.vocabulary["roles"]
        self.lookahead = max(reader.lookahead for reader in self.readers)
        # Roles depend on the anchors within reach, and those on the phrases within theirs.
        reaches = [subnet.hparams["reach"] for subnet in ordered]
        self.back, self.ahead = (2 * max(own) for own in zip(*reaches, strict=True))
        self.columns, start = {}, 0  # each level's, among all networks' features side by side
        for level, size in (pair for network in self.networks for pair in network.sizes.items()):
            self.columns[level], start = slice(start, start + size), start + size

    def parse_batch(self, rows: Sequence[Row], simulated: bool) -> Iterator[Parse]:
        if simulated:
            gold = self.word_level.encode(rows)
            texts, places, chart = gold.texts, gold.places, gold.chart
        else:
            texts = self.word_level.texts([row["words"] for row in rows])
        features = []
        for network in self.networks:
            hidden = [network.read(texts)]
            if network.labels:
                features.append(network.features(hidden, texts.ahead[places >= HEAD]))
            else:
                scores = network.features(hidden, texts.ahead)
                places = scores.numpy(force=True).argmax(1)
                heads = np.flatnonzero(places >= HEAD)
                chart = Chart.empty(places[heads], texts.owners[heads], len(self.roles))
                features.append(scores[heads])
        self.link(torch.cat(features, 1), chart)
        return self._read_texts(rows, texts, places, chart)

    def link(self, features: Tensor, chart: Chart, least: np.ndarray | None = None) -> None:
        for level, labels in self.labels.items():
            labels.write(features[:, self.columns[level]], chart, least)

    def _read_texts(
        self, rows: Sequence[Row], texts: Texts, places: np.ndarray, chart: Chart
    ) -> Iterator[Parse]:
        counts = np.bincount(texts.owners[places >= HEAD], minlength=texts.width).tolist()
        own_places, links, word, phrase = places.tolist(), chart.links.tolist(), 0, 0
        for words, count in zip((row["words"] for row in rows), counts, strict=True):
            own = own_places[word : word + len(words)], links[phrase : phrase + count]
            yield Parse(read_chart(words, *own, self.roles))
            word, phrase = word + len(words), phrase + count

    def start(self) -> State:
        window = Window(None, [], [[] for _ in self.readers])
        return State(None, None, [reader.rest() for reader in self.readers], window)

    def advance(self, state: State, word: str | None) -> State:
        memories = state.memories
        if word is not None:
            entry = self.word_level.look_up([word])
            pairs = zip(self.readers, memories, strict=True)
            memories = [reader.step(reader.embed(*entry), memory) for reader, memory in pairs]
        after = State(state, word, memories)
        if len(after.unlabelled()[1]) >= MAX_UNLABELLED:
            self._window(after)
        return after

    def _window(self, state: State) -> Window:
        if state.window is None:
            with self.inferring():
                state.window = slide(self, *state.unlabelled())
        return state.window

    def read(self, state: State) -> Parse:
        return Parse(lambda: read_chart(*self._window(state).whole(), self.roles))

    def expectations(self, state: State) -> list[Expectation]:
        """Those of the latest clause, once it has its action."""
        window = self._window(state)
        if not window.open_links:
            return []
        parse, count = self.read(state), len(window.whole()[2])
        number = parse.phrases[count - 1].clause
        clause, first = parse.clauses[number], count - len(window.open_links)
        if clause.action is None or clause.action < first:
            return []
        features = window.open_heads[clause.action - first][1][None, self.columns["roles"]]
        odds = self.labels["roles"].to_come(features)[0]
        chances: Any = Counter()
        for (role, _), chance in zip(self.roles, odds.sigmoid().tolist(), strict=True):
            chances[role] += chance
        return [
            Expectation(number, role, min(1.0, chance))
            for role, chance in chances.items()
            if chance >= LEAST_EXPECTED and all(role != own.role for own in clause.roles)
        ]

    def activations(self, state: State) -> dict[str, np.ndarray]:
        return {
            f"{next(iter(network.sizes))}.hidden": memory[-1][0].numpy(force=True).copy()
            for network, memory in zip(self.networks, state.memories, strict=True)
        }

    def labelling_units(self, state: State) -> dict[Unit, np.ndarray]:
        heard, units = state.heard(), Counter[Unit]()
        hidden = [[own.memories[n][-1][0] for own in heard] for n in range(len(self.networks))]
        features = features_of(self, hidden, is_ended=state.word is None)
        places = features[:, self.columns["phrase"]].softmax(1).numpy(force=True)
        for (word, place), chance in np.ndenumerate(places):
            units["phrase", f"word {word + 1}", PLACE_NAMES[place]] = chance
        heads = np.flatnonzero(places.argmax(1) >= HEAD)
        chart = Chart.empty(places.argmax(1)[heads], np.zeros(len(heads)), len(self.roles))
        names = {
            "structure": ["in the clause of"],
            "roles": [f"{role} is" for role, _ in self.roles],
            "interclause": [f"{relation} to" for relation in RELATIONS],
        }
        for level, labels in self.labels.items() if len(heads) else ():
            own = features[heads, self.columns[level]]
            labels.write(own, chart)
            band, chances = labels.chances(own, chart)
            for (row, column, label), chance in np.ndenumerate(chances.numpy(force=True)):
                source, target = heads[[band.sources[row], band.targets[row, column]]] + 1
                if band.allowed[row, column] and source != target:
                    units[level, f"word {source}", f"{names[level][label]} word {target}"] += chance
        return {unit: np.array([chance]) for unit, chance in units.items()}

    def contents(self, state: State) -> dict[str, str]:
        return {f"word {n}": own.word or "" for n, own in enumerate(state.heard(), 1)}
