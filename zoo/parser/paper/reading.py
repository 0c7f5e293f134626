"""Reads a parse off the slots and the labelling units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.parser.paper.blocks import BLOCKS, CLAUSES, SLOTS
from zoo.parser.paper.codec import Lexicon
from zoo.parser.paper.gold import ACTION, FIRST_ROLE, NO_CLAUSE, NO_HOST, NO_ROLE, RELATIONS
from zoo.parser.pipeline import LEAST_EXPECTED
from zoo.tasks.parsing.results import MAIN, Draft, Expectation, Parse, Role, put_together


class Outcome(NamedTuple):
    """One sentence's units at one tick."""

    slots: np.ndarray  # [ALL_BLOCKS, GATES]
    heads: np.ndarray  # [BLOCKS, SLOTS]
    clauses: np.ndarray  # [BLOCKS, CLAUSES + 1]
    roles: np.ndarray  # [CLAUSES, BLOCKS, labels], as probabilities
    modifies: np.ndarray  # [CLAUSES, BLOCKS, BLOCKS]
    hosts: np.ndarray  # [CLAUSES, hosts + 1]


class Reading:
    def __init__(self, words: Sequence[str], outcome: Outcome, lexicon: Lexicon) -> None:
        self.words, self.outcome, self.lexicon = list(words), outcome, lexicon
        held = ([word - 1 for word in slots if word] for slots in outcome.slots[:BLOCKS].tolist())
        self.held = {block: slots for block, slots in enumerate(held) if slots}
        heads = outcome.slots[np.arange(BLOCKS), outcome.heads.argmax(1)].tolist()
        self.heads = [word - 1 for word in heads]
        # The network may drop a block as a false start, but only one that is said again.
        is_dropped = (outcome.clauses.argmax(1) == NO_CLAUSE).tolist()
        self.blocks = [b for b in self.held if not (is_dropped[b] and self._is_repeated(b))]
        self.keys = outcome.clauses[self.blocks, :CLAUSES].argmax(1).tolist()

    def _is_repeated(self, block: int) -> bool:
        said, following = (
            [self.words[i].lower() for i in self.held.get(b, ())] for b in (block, block + 1)
        )
        return said == following[: len(said)]

    def refusal(self) -> str | None:
        slots, features = self.outcome.slots, self.lexicon.features
        if slots[BLOCKS].any():
            return f"It has more than {BLOCKS} phrases, which is this parser's limit."
        if slots[:, SLOTS].any():
            return f"A phrase has more than {SLOTS} words, which is this parser's limit."
        heads = (
            self.words[self.heads[block]] for block in self.blocks if not self._is_repeated(block)
        )
        if sum(not {"verb", "be", "have"}.isdisjoint(features(word)) for word in heads) > CLAUSES:
            return f"It has more than {CLAUSES} clauses, which is this parser's limit."
        spoken = [
            index for index, word in enumerate(self.words) if not self.lexicon.is_filler(word)
        ]
        if spoken and {".", "!", "?"} & {*self.words[spoken[0] : spoken[-1]]}:
            return "It has more than one sentence, which is this parser's limit."
        placed = {index for indices in self.held.values() for index in indices}
        for index in spoken:
            if index not in placed and self.lexicon.is_content(self.words[index]):
                return f"No gate opened for {self.words[index]!r}: it does not fit the grammar."
        return None

    def parse(self) -> Parse:
        problem = self.refusal()
        return Parse.refused(self.words, problem) if problem else self.unchecked_parse()

    def unchecked_parse(self) -> Parse:
        """Returns what the units say, also of a sentence that `parse` would refuse."""
        blocks, names = self.blocks, self.lexicon.vocabulary["roles"]
        spans = [(min(self.held[b]), max(self.held[b]) + 1, self.heads[b]) for b in blocks]
        hosts = (
            self.outcome.modifies[self.keys, blocks][:, blocks].argmax(1).tolist() if blocks else []
        )
        modifies = [None if host == number else host for number, host in enumerate(hosts)]
        drafts = {}
        for key in set(self.keys):
            filled = self._filled(key)
            action = filled.pop(ACTION, None)
            roles = [Role(names[label - FIRST_ROLE], phrase) for label, phrase in filled.items()]
            roles.sort(key=lambda role: role.phrase)
            is_member = action is not None and self.keys[action] == key
            drafts[key] = Draft(action if is_member else None, roles, *self._host(key))
        return Parse(put_together(self.words, spans, modifies, self.keys, drafts))

    def _filled(self, key: int) -> dict[int, int]:
        """Returns each label that wins on some phrase, with the phrase where it is strongest."""
        chances = self.outcome.roles[key, self.blocks]
        labels = chances.argmax(1).tolist()
        order = np.argsort(chances.max(1), kind="stable").tolist()
        return {labels[phrase]: phrase for phrase in order if labels[phrase] != NO_ROLE}

    def _host(self, key: int) -> tuple[str, int | None]:
        choice = int(self.outcome.hosts[key].argmax())
        block, relation = divmod(choice, len(RELATIONS))
        if choice == NO_HOST or block not in self.blocks:  # or on a block that is still to come
            return MAIN, None
        return RELATIONS[relation], self.blocks.index(block)

    def expectations(self) -> list[Expectation]:
        """Returns the labels that are active on blocks that are still empty."""
        names = ["", "ACTION", *self.lexicon.vocabulary["roles"]]
        empty = [block for block in range(BLOCKS) if block not in self.held]
        return [
            Expectation(number, names[label], min(1.0, chance))
            for number, key in enumerate(dict.fromkeys([] if self.refusal() else self.keys))
            for label, chance in enumerate(self.outcome.roles[key, empty].sum(0).tolist())
            if label != NO_ROLE and chance >= LEAST_EXPECTED and label not in self._filled(key)
        ]
