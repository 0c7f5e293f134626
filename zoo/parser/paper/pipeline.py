"""Runs the paper's subnets tick by tick, on many sentences at once or on one more word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.parser.interfaces import Pipeline, Unit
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
)
from zoo.parser.paper.gold import FIRST_ROLE, NO_CLAUSE, NO_HOST, RELATIONS, Gold
from zoo.parser.paper.reading import Outcome, Reading
from zoo.parser.paper.upper import Below
from zoo.parser.paper.words import Lexicon
from zoo.tasks.parsing.results import MAIN, Expectation, Parse
from zoo.tasks.parsing.scores import Row


@dataclass(slots=True)
class State:
    """Some sentences after a run of ticks."""

    slots: np.ndarray  # [2, sentences, ALL_BLOCKS, GATES]: at the last two ticks
    gates: np.ndarray  # [2, sentences]
    mapping: np.ndarray  # [sentences, BLOCKS]
    hidden: dict[str, Tensor] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    activity: dict[str, Tensor] = field(default_factory=dict)  # [ticks, sentences, ...]
    words: tuple[str, ...] = ()  # of a stream

    @classmethod
    def at_rest(cls, count: int) -> "State":
        slots = np.zeros((2, count, ALL_BLOCKS, GATES), np.int64)
        return cls(slots, np.full((2, count), CLOSED), np.full((count, BLOCKS), NO_CLAUSE))


class PaperPipeline(Pipeline):
    word_level: Lexicon
    batch_sentences = 64

    def parse_batch(self, rows: Sequence[Row], simulated: bool) -> Iterator[Parse]:
        gold = self.word_level.encode(rows).gold if simulated else None
        state = self._run(self.word_level.timeline(rows), State.at_rest(len(rows)), gold)
        for row, outcome in zip(rows, state.outcomes, strict=True):
            yield Reading(row["words"], outcome, self.word_level).parse()

    def _run(self, timeline: Timeline, before: State, gold: Gold | None = None) -> State:
        """No level hears one above it, so each runs over all the ticks in its turn."""
        after, patterns = replace(before, hidden={}, activity={}), self.word_level.patterns
        networks: dict[str, Any] = {level: own.network for level, own in self.subnets.items()}
        everyone = np.arange(len(timeline.last))
        end = timeline.last - 1, everyone
        final = {} if gold is None else self._as_scores(gold)

        if "phrase" in networks:
            slots, gates, hidden, activity = networks["phrase"].run(
                patterns, timeline, before.slots, before.gates, before.hidden.get("phrase")
            )
            after.slots, after.gates, slots = slots[-2:], gates[-2:], slots[1:]
            self._keep(after, "phrase", hidden)
            after.activity["phrase.gates"] = activity[..., :CLOSED].unflatten(2, (-1, GATES))
        else:
            assert gold is not None
            slots = gold.slots
        blocks = Blocks.of(slots, timeline)
        below = Below.of(patterns, blocks, timeline)
        final["slots"] = slots[1:][end]
        if "phrase" in networks:
            final["heads"] = networks["phrase"].head_scores(
                patterns, blocks.contents[below.held[1:][end]]
            )

        hosts = None
        if "structure" in networks:
            hidden, clauses, hosts = networks["structure"](
                below, None, before.hidden.get("structure")
            )
            mapping = np.where(below.held[1:] > 0, clauses.numpy(force=True).argmax(3), NO_CLAUSE)
            mapping = np.concatenate([before.mapping[None], mapping])
            self._keep(after, "structure", hidden)
            after.activity["structure.mapping"], final["clauses"] = clauses.softmax(3), clauses[end]
        else:
            assert gold is not None
            mapping = gold.mapping()
        after.mapping = mapping[-1]

        if "interclause" in networks:
            if networks["interclause"] is not networks.get("structure"):
                hidden, _, hosts = networks["interclause"](
                    below, mapping, before.hidden.get("interclause")
                )
                self._keep(after, "interclause", hidden)
            assert hosts is not None
            after.activity["interclause.hosts"], final["hosts"] = hosts.softmax(3), hosts[end]
        if "roles" in networks:
            hidden, roles, final["modifies"] = self._run_roles(
                below, mapping, before, timeline.last
            )
            after.hidden["roles"], after.activity["roles.hidden"] = hidden[-1], hidden
            after.activity["roles.labels"], final["roles"] = roles, roles[end]
        columns = (torch.as_tensor(final[name]).numpy(force=True) for name in Outcome._fields)
        after.outcomes = [Outcome(*own) for own in zip(*columns, strict=True)]
        return after

    @staticmethod
    def _keep(state: State, level: str, hidden: Tensor) -> None:
        state.hidden[level], state.activity[f"{level}.hidden"] = hidden[-1], hidden.transpose(1, 2)

    def _run_roles(
        self, below: Below, mapping: np.ndarray, before: State, last: np.ndarray
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The hidden and the labelling units, [ticks, sentences, CLAUSES, BLOCKS, ...], and the
        attachments at the last tick."""
        network: Any = self.subnets["roles"].network
        count, earlier, results = len(last), before.hidden.get("roles"), []
        for module, sentences, clauses in network.groups(np.ones((count, CLAUSES), bool)):
            start = None if earlier is None else earlier[sentences, clauses].transpose(0, 1)
            hidden, roles = module(below[sentences], mapping[:, sentences], clauses, start)
            hidden = hidden.transpose(1, 2)
            modifies = module.attachments(hidden[last[sentences] - 1, np.arange(len(sentences))])
            results.append(
                [
                    own.unflatten(1, (count, -1))
                    for own in (hidden, roles.softmax(3), modifies[None])
                ]
            )
        hidden, roles, modifies = (
            torch.cat(own, 2) if own[1:] else own[0] for own in zip(*results, strict=True)
        )
        return hidden, roles, modifies[0]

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
        readings = (Reading(state.words, own, self.word_level) for own in state.outcomes)
        return [expectation for reading in readings for expectation in reading.expectations()]

    def activations(self, state: State) -> dict[str, np.ndarray]:
        return {name: own[:, 0].numpy(force=True).copy() for name, own in state.activity.items()}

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
        return {f"phrase {n + 1}": " ".join(state.words[i] for i in own) for n, own in held.items()}
