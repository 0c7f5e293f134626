"""Runs the paper's subnets tick by tick, on many sentences at once or on one more word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from zoo.parser.codec import softmax
from zoo.parser.paper.blocks import (
    ALL_BLOCKS,
    BLOCKS,
    CLAUSES,
    CLOSED,
    CLOSING_TICKS,
    GATES,
    SLOTS,
    TICKS,
    Blocks,
    Timeline,
    gated,
)
from zoo.parser.paper.codec import Lexicon
from zoo.parser.paper.gold import FIRST_ROLE, NO_CLAUSE, NO_HOST, RELATIONS, Gold
from zoo.parser.paper.inputs import Arrays, Below, at_rest, phrase_inputs
from zoo.parser.paper.reading import Outcome, Reading
from zoo.parser.pipeline import Pipeline, Unit
from zoo.tasks.parsing.results import MAIN, Expectation, Parse
from zoo.tasks.parsing.scores import Row

_OUTPUT_UNITS = {
    "phrase": "gates",
    "structure": "mapping",
    "interclause": "hosts",
    "roles": "labels",
}


@dataclass(slots=True)
class State:
    """A state holds some sentences after a run of ticks."""

    slots: np.ndarray  # [2, sentences, ALL_BLOCKS, GATES]: at the last two ticks
    gates: np.ndarray  # [2, sentences]
    mapping: np.ndarray  # [sentences, BLOCKS]
    hidden: dict[str, np.ndarray] = field(default_factory=dict)  # [ticks, blocks, columns, units]
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # [ticks, sentences, ...]
    outcomes: list[Outcome] = field(default_factory=list)
    words: tuple[str, ...] = ()  # of a stream

    @classmethod
    def at_rest(cls, count: int) -> "State":
        slots = np.zeros((2, count, ALL_BLOCKS, GATES), np.int64)
        return cls(slots, np.full((2, count), CLOSED), np.full((count, BLOCKS), NO_CLAUSE))


class PaperPipeline(Pipeline):
    word_level: Lexicon
    batch_sentences = 64

    def parse_batch(self, rows: Sequence[Row]) -> Iterator[Parse]:
        return (reading.parse() for reading in self.readings(rows))

    def readings(self, rows: Sequence[Row]) -> Iterator[Reading]:
        """Yields the final units of a batch of rows with known words. Use it in `inferring`."""
        gold = None if self.is_whole else self.word_level.encode(rows).gold
        state = self._run(self.word_level.timeline(rows), State.at_rest(len(rows)), gold)
        for row, outcome in zip(rows, state.outcomes, strict=True):
            yield Reading(row["words"], outcome, self.word_level)

    def _run(self, timeline: Timeline, before: State, gold: Gold | None = None) -> State:
        """No level hears one above it, so each runs over all the ticks in its turn."""
        after, patterns = replace(before, hidden={}, scores={}), self.word_level.patterns
        count, stages = len(timeline.last), self.stage_of
        end = timeline.last - 1, np.arange(count)
        one_clause = "roles" in stages and stages["roles"].settings.get("one_clause")
        final = {} if gold is None else self._as_scores(gold)

        def run(level: str, inputs: Arrays, *more: np.ndarray) -> list[np.ndarray]:
            hidden = self._hidden(before, level, *inputs[1].shape[1:])
            after.hidden[level], *scores = stages[level].run("forward", *inputs, hidden, *more)
            after.scores.update(zip(stages[level].levels, scores, strict=False))
            return scores

        if "phrase" in stages:
            slots = self._run_gates(timeline, before, after)
        else:
            assert gold is not None
            slots = gold.slots
        below = Below.of(patterns, Blocks.of(slots, timeline), timeline)
        final["slots"] = slots[1:][end]
        if "phrase" in stages:
            classes = timeline.classes_of(final["slots"][None, :, :BLOCKS, :SLOTS])[0]
            (final["heads"],) = stages["phrase"].run("heads", patterns[classes])

        if "structure" in stages:
            clauses = run("structure", below.for_structure())[0]
            mapping = clauses.argmax(3)
            if one_clause:  # a block that no module heard could get no role
                said = timeline.classes_of(slots[1:])
                is_repeated = ((said[:, :, :-1] == said[:, :, 1:]) | (said[:, :, :-1] == 0)).all(3)
                mapping = np.where(is_repeated, mapping, clauses[..., :CLAUSES].argmax(3))
            mapping = np.where(slots[1:, :, :BLOCKS].any(3), mapping, NO_CLAUSE)
            mapping, final["clauses"] = (
                np.concatenate([before.mapping[None], mapping]),
                clauses[end],
            )
        else:
            assert gold is not None
            mapping = gold.mapping()
        after.mapping = mapping[-1]

        if "interclause" in stages:
            if "interclause" not in after.scores:  # as one module, it has run with the structure
                run("interclause", below.for_interclause(mapping))
            final["hosts"] = after.scores["interclause"][end]
        if "roles" in stages:
            clauses, sentences = np.divmod(np.arange(CLAUSES * count), count)
            asked = end[0][None, sentences]
            if one_clause:
                inputs, blocks = below.for_one_clause(mapping, sentences, clauses)
                outputs = blocks.scatter(asked, *run("roles", inputs, asked))
            else:
                outputs = tuple(run("roles", below.for_roles(mapping, sentences, clauses), asked))
            roles, modifies = (
                scores.reshape(-1, CLAUSES, count, *scores.shape[2:]).swapaxes(1, 2)
                for scores in outputs
            )
            after.scores["roles"] = roles
            final["roles"], final["modifies"] = softmax(roles[end]), modifies[0]
        columns = (final[name] for name in Outcome._fields)
        after.outcomes = [Outcome(*units) for units in zip(*columns, strict=True)]
        return after

    def _hidden(self, state: State, level: str, blocks: int, columns: int) -> np.ndarray:
        if level in state.hidden:
            return state.hidden[level][-1]
        return at_rest(blocks, columns, self.stage_of[level].settings["units"])

    def _run_gates(self, timeline: Timeline, before: State, after: State) -> np.ndarray:
        """Runs the Phrase level a tick at a time, since it hears the slots that its gates fill.

        Returns the slots from the tick before the first.
        """
        slots, gates, states, scores = list(before.slots), list(before.gates), [], []
        hidden = self._hidden(before, "phrase", ALL_BLOCKS, len(timeline.last))
        run, patterns = self.stage_of["phrase"].run, self.word_level.patterns
        spoken = timeline.word * (timeline.classes_of(timeline.word) > 0)
        for tick in range(1, len(timeline.word)):
            now = slice(tick - 1, tick + 1)
            moment = replace(timeline, word=timeline.word[now], onset=timeline.onset[now])
            blocks = Blocks.of(np.array(slots[-2:]), timeline)
            inputs = phrase_inputs(patterns, moment, blocks, np.array(gates[-2:]))
            (hidden,), (gate_scores,) = run("forward", *inputs, hidden)
            states.append(hidden)
            scores.append(gate_scores)
            gates.append(gate_scores.argmax(1))
            slots.append(gated(slots[-1], gates[-1], spoken[tick]))
        after.slots, after.gates = np.array(slots[-2:]), np.array(gates[-2:])
        after.hidden["phrase"], after.scores["phrase"] = np.array(states), np.array(scores)
        return np.array(slots[1:])

    def _as_scores(self, gold: Gold) -> dict[str, Any]:
        labels, roles = gold.labels, FIRST_ROLE + len(self.word_level.vocabulary["roles"])
        return {
            "heads": np.eye(SLOTS)[labels.heads.clip(0)],
            "clauses": np.eye(CLAUSES + 1)[labels.clauses],
            "roles": np.eye(roles)[labels.roles],
            "modifies": np.eye(BLOCKS)[labels.modifies][:, None].repeat(CLAUSES, 1),
            "hosts": np.eye(NO_HOST + 1)[labels.hosts],
        }

    def start(self) -> State:
        return State.at_rest(1)

    def advance(self, state: State, word: str | None) -> State:
        words = state.words if word is None else (*state.words, word)
        whole = self.word_level.timeline([{"words": words}])
        first, count = TICKS * len(state.words), CLOSING_TICKS if word is None else TICKS
        now = slice(first, first + count + 1)
        timeline = Timeline(
            whole.classes, whole.word[now], whole.onset[now], whole.ended[now], np.array([count])
        )
        return replace(self._run(timeline, state), words=words)

    def read(self, state: State) -> Parse:
        if not state.outcomes:
            return Parse.empty()
        return Reading(state.words, state.outcomes[0], self.word_level).parse()

    def expectations(self, state: State) -> list[Expectation]:
        readings = (Reading(state.words, outcome, self.word_level) for outcome in state.outcomes)
        return [expectation for reading in readings for expectation in reading.expectations()]

    def activations(self, state: State) -> dict[str, np.ndarray]:
        activity = {}
        for level, scores in state.scores.items():
            if level in state.hidden:  # only the Roles level has several columns for a sentence
                hidden = state.hidden[level].swapaxes(1, 2).copy()
                activity[f"{level}.hidden"] = hidden if level == "roles" else hidden[:, 0]
            chances = softmax(scores[:, 0])
            if level == "phrase":
                chances = chances[:, :CLOSED].reshape(-1, ALL_BLOCKS, GATES)
            activity[f"{level}.{_OUTPUT_UNITS[level]}"] = chances
        return activity

    def labelling_units(self, state: State) -> dict[Unit, np.ndarray]:
        names = "phrase.gates", "structure.mapping", "roles.labels", "interclause.hosts"
        gates, mapping, roles, hosts = map(self.activations(state).__getitem__, names)
        labels, units = ["ACTION", *self.word_level.vocabulary["roles"]], {}
        for block, slot in product(range(BLOCKS), range(SLOTS)):
            units["phrase", f"phrase {block + 1}", f"slot {slot + 1}"] = gates[:, block, slot]
        for clause, block in product(range(CLAUSES), range(BLOCKS)):
            group, phrase = f"Clause {clause + 1}", f"phrase {block + 1}"
            units["structure", group, phrase] = mapping[:, block, clause]
            for number, label in enumerate(labels, 1):
                units["roles", f"{group}, {phrase}", label] = roles[:, clause, block, number]
            units["interclause", group, MAIN] = hosts[:, clause, NO_HOST]
            for number, relation in enumerate(RELATIONS, block * len(RELATIONS)):
                units["interclause", group, f"{relation} to {phrase}"] = hosts[:, clause, number]
        return units

    def contents(self, state: State) -> dict[str, str]:
        held = Reading(state.words, state.outcomes[0], self.word_level).held
        return {
            f"phrase {n + 1}": " ".join(state.words[i] for i in indices)
            for n, indices in held.items()
        }
