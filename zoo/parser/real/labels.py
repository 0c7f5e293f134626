"""The labelling units of each level: what they learn from a gold chart, and write into one."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from zoo.parser.real.chart import ANCHOR, HOST, MODIFIES, RELATION, RELATIONS, ROLES, Chart
from zoo.parser.real.links import Band, Links, choice_loss, clause_marks

NEIGHBOURS = 4  # how far back a phrase looks for an anchor that is no verb
MISPLACED_SHARE = 0.15
LEAST_PROBABILITY = 0.35  # of a role; below a half, since F1 gains from such guesses


class Labels(nn.Module):
    size: int  # of the features that it needs for each phrase

    def loss(self, features: Tensor, gold: Chart, rng: np.random.Generator) -> Tensor:
        raise NotImplementedError

    def write(self, features: Tensor, chart: Chart, least: np.ndarray | None = None) -> None:
        """`least` holds the probability that a role needs if this phrase is part of it."""
        raise NotImplementedError

    def chances(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        """The probability of each link, [sources, band, labels]."""
        raise NotImplementedError


def simulated(gold: Chart, rng: np.random.Generator) -> Chart:
    """The gold clauses with mistakes like the Clause Structure level's: a neighbour's anchor."""
    numbers = np.arange(len(gold.links))
    neighbours = (numbers + rng.normal(0, 3, len(numbers)).round().astype(int)).clip(
        gold.first, gold.stop - 1
    )
    is_wrong = (rng.random(len(numbers)) < MISPLACED_SHARE * 2) & ~gold.is_action
    links = gold.links.copy()
    links[is_wrong, ANCHOR] = (neighbours + gold.links[neighbours, ANCHOR] - numbers)[is_wrong]
    return replace(gold, links=links)


class StructureLabels(Labels):
    """Each phrase that is no action picks its anchor."""

    def __init__(self, vocabulary: dict[str, Any], settings: Any) -> None:
        super().__init__()
        self.anchors = Links(settings["pair_units"], 1, settings["reach"])
        self.size = self.anchors.size
        self._is_near = (self.anchors.steps <= 0) & (self.anchors.steps >= -NEIGHBOURS)

    def _scores(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        band = self.anchors.band(chart, ~chart.is_action)
        is_action = chart.is_action[band.targets]
        band = band._replace(allowed=band.allowed & (is_action | self._is_near))
        return band, self.anchors(features, band, is_action)

    def loss(self, features: Tensor, gold: Chart, rng: np.random.Generator) -> Tensor:
        band, scores = self._scores(features, gold)
        return choice_loss(
            scores, self.anchors.columns(band, gold.links[band.sources, ANCHOR, None])
        )

    def write(self, features: Tensor, chart: Chart, least: np.ndarray | None = None) -> None:
        band, scores = self._scores(features, chart)
        chart.links[band.sources, ANCHOR] = _array(scores)[..., 0].argmax(1) - self.anchors.back

    def chances(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        band, scores = self._scores(features, chart)
        return band, scores.softmax(1)


class RoleLabels(Labels):
    """Each action picks a phrase for each role, and each other phrase what it modifies."""

    def __init__(self, vocabulary: dict[str, Any], settings: Any) -> None:
        super().__init__()
        count, units = len(vocabulary["roles"]), settings["pair_units"]
        self.roles = Links(units, count, settings["reach"])
        self.hosts = Links(max(1, units * 3 // 4), 1, [own * 2 // 3 for own in settings["reach"]])
        self._ends = self.roles.size, self.roles.size + self.hosts.size
        self.size = self._ends[1] + count

    def _role_scores(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        band = self.roles.band(chart, chart.is_action)
        return band, self.roles(features[:, : self._ends[0]], band, clause_marks(chart, band))

    def _host_scores(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        band = self.hosts.band(chart, ~chart.is_action)
        return band, self.hosts(features[:, slice(*self._ends)], band, clause_marks(chart, band))

    def chances(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        band, scores = self._role_scores(features, chart)
        return band, scores.softmax(1)

    def to_come(self, features: Tensor) -> Tensor:
        """For each action and role, the log odds that a later phrase fills it."""
        return features[:, self._ends[1] :]

    def loss(self, features: Tensor, gold: Chart, rng: np.random.Generator) -> Tensor:
        chart = simulated(gold, rng)
        verbs, roles = self._role_scores(features, chart)
        others, hosts = self._host_scores(features, chart)
        steps, modified = (
            gold.links[verbs.sources, ROLES:],
            gold.links[others.sources, MODIFIES, None],
        )
        odds = self.to_come(features)[verbs.sources].float()
        is_later = torch.as_tensor(steps > 0).to(odds)
        return (
            choice_loss(roles, self.roles.columns(verbs, steps))
            + choice_loss(hosts, self.hosts.columns(others, modified))
            + 0.2 * binary_cross_entropy_with_logits(odds, is_later, reduction="sum")
        )

    def write(self, features: Tensor, chart: Chart, least: np.ndarray | None = None) -> None:
        if len(chart.links) < 2:
            return
        others, hosts = self._host_scores(features, chart)
        chart.links[others.sources, MODIFIES] = _array(hosts)[..., 0].argmax(1) - self.hosts.back
        if len(others.sources) == len(chart.links):
            return
        verbs, roles = self.chances(features, chart)
        chances = _array(roles)
        chances[:, self.roles.back] = 0
        chances *= chances == chances.max(2, keepdims=True)  # a phrase has one role in a clause
        steps, needed = chances.argmax(1) - self.roles.back, LEAST_PROBABILITY
        if least is not None:
            needed = least[verbs.sources[:, None] + np.maximum(steps, 0)]
        chart.links[verbs.sources, ROLES:] = steps * (chances.max(1) > needed)


class InterclauseLabels(Labels):
    """Each clause picks a phrase to depend on, and how."""

    def __init__(self, vocabulary: dict[str, Any], settings: Any) -> None:
        super().__init__()
        self.hosts = Links(settings["pair_units"], len(RELATIONS), settings["reach"])
        self.size = self.hosts.size

    def _scores(self, features: Tensor, chart: Chart, tops: np.ndarray) -> tuple[Band, Tensor]:
        band = self.hosts.band(chart, tops)
        return band, self.hosts(features, band, clause_marks(chart, band)).flatten(1)

    def loss(self, features: Tensor, gold: Chart, rng: np.random.Generator) -> Tensor:
        band, scores = self._scores(features, simulated(gold, rng), gold.links[:, ANCHOR] == 0)
        links = gold.links[band.sources]
        columns = self.hosts.columns(band, links[:, HOST, None])[:, 0]
        relations = links[:, RELATION] * (columns != self.hosts.back)
        return choice_loss(scores, columns * len(RELATIONS) + relations)

    def write(self, features: Tensor, chart: Chart, least: np.ndarray | None = None) -> None:
        if np.count_nonzero(tops := chart.links[:, ANCHOR] == 0) < 2:
            return
        band, scores = self._scores(features, chart, tops)
        columns, relations = np.divmod(_array(scores).argmax(1), len(RELATIONS))
        chart.links[band.sources, HOST] = columns - self.hosts.back
        chart.links[band.sources, RELATION] = relations

    def chances(self, features: Tensor, chart: Chart) -> tuple[Band, Tensor]:
        band, scores = self._scores(features, chart, chart.links[:, ANCHOR] == 0)
        return band, scores.softmax(1).unflatten(1, (-1, len(RELATIONS)))


def _array(scores: Tensor) -> np.ndarray:
    return scores.numpy(force=True)


LABELS: dict[str, Any] = {
    "structure": StructureLabels,
    "roles": RoleLabels,
    "interclause": InterclauseLabels,
}
