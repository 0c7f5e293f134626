"""Runs the subnets on real text: many texts at once, or one word at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from zoo.parser.codec import softmax
from zoo.parser.pipeline import LEAST_EXPECTED, Pipeline, Unit
from zoo.parser.real.chart import HEAD, RELATIONS, Chart, read_chart
from zoo.parser.real.codec import OpenVocabulary
from zoo.parser.real.linking import Linker
from zoo.parser.real.window import State, Window, slide
from zoo.tasks.parsing.results import Expectation, Parse
from zoo.tasks.parsing.scores import Row

MAX_UNLABELLED = 16  # words that a stream reads before it labels them unasked
PLACE_NAMES = ("in no phrase", "before a head", "after a head", "head", "verb")


class TreebankPipeline(Pipeline):
    word_level: OpenVocabulary

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.roles = self.word_level.vocabulary["roles"]
        self.linker = Linker(self.stages, len(self.roles))

    def parse_batch(self, rows: Sequence[Row]) -> Iterator[Parse]:
        if self.is_whole:
            texts = self.word_level.texts([row["words"] for row in rows])
        else:
            texts, places, chart, _ = self.word_level.encode(rows)
        heads: dict[str, np.ndarray] = {}
        for stage in self.stages:
            if "phrase" in stage.levels:
                places = stage.run("forward", *texts.inputs)[0].argmax(1)
                is_head = places >= HEAD
                chart = Chart.empty(places[is_head], texts.owners[is_head], len(self.roles))
            else:
                inputs = texts._replace(ahead=texts.ahead[places >= HEAD]).inputs
                heads.update(zip(stage.levels, stage.run("forward", *inputs), strict=True))
        self.linker.link(heads, chart)

        counts = np.bincount(texts.owners[places >= HEAD], minlength=len(rows)).tolist()
        all_places, word, phrase = places.tolist(), 0, 0
        for words, count in zip((row["words"] for row in rows), counts, strict=True):
            # Lists that last for one text alone cost the garbage collector nothing.
            links = chart.links[phrase : phrase + count].tolist()
            yield Parse(read_chart(words, all_places[word : word + len(words)], links, self.roles))
            word, phrase = word + len(words), phrase + count

    def start(self) -> State:
        memories = [
            [np.zeros((1, stage.settings["units"]), np.float32)] * 2 * stage.settings["layers"]
            for stage in self.stages
        ]
        return State(None, None, memories, Window(None, [], [[] for _ in self.stages]))

    def advance(self, state: State, word: str | None) -> State:
        memories = state.memories
        if word is not None:
            entry, pairs = self.word_level.look_up([word]), zip(self.stages, memories, strict=True)
            memories = [stage.run("reader.step", *entry, *memory) for stage, memory in pairs]
        after = State(state, word, memories)
        if len(after.unlabelled()[1]) >= MAX_UNLABELLED:
            self._window(after)
        return after

    def _window(self, state: State) -> Window:
        if state.window is None:
            window, since = state.unlabelled()
            if state.word is None and len(since) == 1 and not window.hidden[0]:
                # Without lookahead every word is settled, and the end changes nothing.
                state.window = window
            else:
                with self.inferring():
                    state.window = slide(self.linker, window, since)
        return state.window

    def read(self, state: State) -> Parse:
        return Parse(lambda: read_chart(*self._window(state).whole(), self.roles))

    def expectations(self, state: State) -> list[Expectation]:
        """Returns the roles that the latest clause waits for, once it has its action."""
        window = self._window(state)
        if not window.open_links:
            return []
        parse, count = self.read(state), len(window.whole()[2])
        number = parse.phrases[count - 1].clause
        clause, first = parse.clauses[number], count - len(window.open_links)
        if clause.action is None or clause.action < first:
            return []
        action = window.open_heads[clause.action - first]
        odds = action.features["roles"][action.row, -len(self.roles) :]
        chances: Any = Counter()
        for (role, _), chance in zip(self.roles, np.exp(-np.logaddexp(0, -odds)), strict=True):
            chances[role] += float(chance)
        return [
            Expectation(number, role, min(1.0, chance))
            for role, chance in chances.items()
            if chance >= LEAST_EXPECTED and all(role != filled.role for filled in clause.roles)
        ]

    def activations(self, state: State) -> dict[str, np.ndarray]:
        stages = enumerate(self.stages)
        return {f"{stage.levels[0]}.hidden": state.hidden(n).copy() for n, stage in stages}

    def labelling_units(self, state: State) -> dict[Unit, np.ndarray]:
        heard, units = state.heard(), Counter[Unit]()
        hidden = [[past.hidden(n) for past in heard] for n in range(len(self.stages))]
        features = self.linker.features(hidden, is_ended=state.word is None)
        places = softmax(features["phrase"])
        for (word, place), chance in np.ndenumerate(places):
            units["phrase", f"word {word + 1}", PLACE_NAMES[place]] = chance
        words = np.flatnonzero(places.argmax(1) >= HEAD)
        chart = Chart.empty(places.argmax(1)[words], np.zeros(len(words)), len(self.roles))
        self.linker.link(features, chart)
        names = {
            "structure": ["in the clause of"],
            "roles": [f"{role} is" for role, _ in self.roles],
            "interclause": [f"{relation} to" for relation in RELATIONS],
        }
        for level in self.linker.upper if len(words) else ():
            band, scores = self.linker.scores(level, features, chart)[0]
            # Each role chooses a phrase, but a clause chooses its host and its relation at once.
            chances = softmax(scores, 1 if level == "roles" else (1, 2))
            for (row, column, label), chance in np.ndenumerate(chances):
                if band.allowed[row, column] and (step := column - band.back):
                    source, target = words[band.sources[row] + [0, step]] + 1
                    units[level, f"word {source}", f"{names[level][label]} word {target}"] += chance
        return {unit: np.array([chance]) for unit, chance in units.items()}

    def contents(self, state: State) -> dict[str, str]:
        return {f"word {n}": past.word or "" for n, past in enumerate(state.heard(), 1)}
