"""Keeps what a parser knows while it learns from other sentences, without its old data.

The starting model stays on as a teacher. Each batch is repeated with other words from the
teacher's own vocabulary, and on that made-up text every subnet must respond as it did before.
"""

from collections.abc import Sequence
from itertools import chain, cycle, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.parser.pipeline import Pipeline
from zoo.tasks.parsing.results import Parse
from zoo.tasks.parsing.scores import LEVELS, LINKED_ROLES, Row, agreement

RATE_SHARE = 0.25  # of the usual learning rates
DISTANCE_WEIGHT = 0.02  # of the squared distance from the starting weights
FEW_WORDS, MOST_WEIGHT = 750, 20
PROBES = 300  # rows from which sentences are made up to measure what was kept


class Rehearsal:
    """`teacher` is a copy of the starting model, and `rows` are the new training sentences."""

    def __init__(self, teacher: Any, rows: Sequence[Row], weight: float) -> None:
        # More data means more steps in which to forget, so keeping must weigh more.
        size = sum(len(row["words"]) for row in rows) / FEW_WORDS
        self.weight = weight * min(max(1, size), MOST_WEIGHT)
        self.teacher, self._probe_rows = teacher.requires_grad_(False).eval(), rows[:PROBES]
        self._teachers = {subnet.part_name(): subnet for subnet in teacher.subnets()}
        clauses = chain.from_iterable(row["clauses"] for row in rows)
        self._taught = {(r["role"], r["label"]) for clause in clauses for r in clause["roles"]}

    def with_old_roles(self, rows: list[Row]) -> list[Row]:
        """Adds the roles that the teacher finds, of the kinds that the new data never labels.

        Otherwise a treebank without TIME would teach that nothing is a TIME.
        """
        if "roles" not in self._teachers:
            return rows
        parses = self.teacher.pipeline_of([self._teachers["roles"]]).parse(rows)
        return [self._completed(row, parse) for row, parse in zip(rows, parses, strict=True)]

    def _completed(self, row: Row, parse: Parse) -> Row:
        phrase_at = {phrase["head"]: number for number, phrase in enumerate(row["phrases"])}
        gold_phrase = [phrase_at.get(phrase.head) for phrase in parse.phrases]
        found = {gold_phrase[c.action]: c.roles for c in parse.clauses if c.action is not None}
        clauses = []
        for clause in row["clauses"]:
            roles = list(clause["roles"])
            for role in found.get(clause["action"], ()) if clause["action"] is not None else ():
                phrase = gold_phrase[role.phrase]
                is_free = all(role.role != r["role"] and phrase != r["phrase"] for r in roles)
                if phrase is not None and is_free and not self._is_taught(role.role, role.label):
                    roles.append({"role": role.role, "phrase": phrase, "label": role.label})
            clauses.append({**clause, "roles": roles})
        return {**row, "clauses": clauses}

    def _is_taught(self, role: str, label: str | None) -> bool:
        """Agents and patients are taught in full under any label, unlike, say, recipients."""
        if role in LINKED_ROLES:
            return any(role == taught for taught, _ in self._taught)
        return (role, label) in self._taught

    def made_up(self, rows: Sequence[Row], seed: int, step: int) -> list[Row]:
        """Returns the text to rehearse at this step, which differs from every other step's."""
        return self.teacher.make_up(rows, np.random.default_rng([seed, len(LEVELS), step + 1]))

    def drift(self, subnet: Any, batch: Any, teachers_batch: Any) -> Tensor:
        """Returns a loss for how far the subnet has moved from its teacher, on made-up text."""
        teacher = self._teachers[subnet.part_name()]
        pairs = zip(subnet.network.parameters(), teacher.network.parameters(), strict=True)
        # The vocabulary may have grown at the ends of the tables.
        distances = [(new[: len(old)] - old).square().sum() for new, old in pairs]
        loss = subnet.drift(batch, teacher, teachers_batch)
        return self.weight * (loss + DISTANCE_WEIGHT * torch.stack(distances).sum())

    def kept_scores(self, pipeline: Pipeline) -> dict[str, float]:
        """Compares the pipeline's parses with the teacher's, on text that was not rehearsed."""
        rows = list(islice(cycle(self._probe_rows), PROBES))
        probes = self.teacher.make_up(rows, np.random.default_rng(0))
        before, after = (p.parse(probes) for p in (self.teacher.pipeline, pipeline))
        pairs = [
            (new.to_dict(), old.to_dict())
            for new, old in zip(after, before, strict=True)
            if old.error is None
        ]
        scores = agreement(pairs, pipeline.stage_of) | {"sentences": len(pairs)}
        return {f"kept_{name}": value for name, value in scores.items()}
