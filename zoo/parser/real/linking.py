"""Asks the subnets to score links between phrases, and writes the best ones into a chart."""

from collections.abc import Mapping, Sequence

import numpy as np

from zoo.parser.codec import softmax
from zoo.parser.pipeline import Stage
from zoo.parser.real.bands import Band, anchor_band, clause_band, later_phrases, role_bands
from zoo.parser.real.chart import ANCHOR, HEAD, HOST, MODIFIES, RELATION, RELATIONS, ROLES, Chart
from zoo.parser.real.codec import ahead_of_last_words

LEAST_PROBABILITY = 0.35  # of a role; below a half, since F1 gains from such guesses

Features = Mapping[str, np.ndarray]  # for each level, a row for each word or for each head


class Linker:
    """A linker runs the labelling units of a pipeline's stages, from the lowest level up."""

    def __init__(self, stages: Sequence[Stage], roles: int) -> None:
        self.stages, self.roles = stages, roles
        self.upper = {level: s for s in stages for level in s.levels if level != "phrase"}
        self.lookahead = max(stage.settings["lookahead"] for stage in stages)
        # Roles depend on the anchors within reach, and those on the phrases within theirs.
        reaches = zip(*(stage.settings["reach"] for stage in stages), strict=True)
        self.back, self.ahead = (2 * max(phrases) for phrases in reaches)
        # Foresight adds to that, but above Clause Structure it starts from a single reach.
        one_reach = self.ahead // 2
        for level, stage in self.upper.items():
            reached = one_reach * (2 if level == "structure" else 1)
            self.ahead = max(self.ahead, reached + stage.settings["foresight"])

    def features(self, hidden: Sequence[Sequence[np.ndarray]], is_ended: bool) -> Features:
        """Returns the features of a text's last words, from each stage's hidden units there.

        The Phrase level has a row for each word, and the others for each head, if there is any.
        """
        ahead = ahead_of_last_words(len(hidden[0]), is_ended)
        (scores,) = self.stages[0].run("look", np.concatenate(hidden[0]), ahead)
        features, ahead = {"phrase": scores}, ahead[scores.argmax(1) >= HEAD]
        for stage, rows in zip(self.stages[1:], hidden[1:], strict=True) if len(ahead) else ():
            looked = stage.run("look", np.concatenate(rows), ahead)
            features.update(zip(stage.levels, looked, strict=True))
        return features

    def scores(self, level: str, heads: Features, chart: Chart) -> list[tuple[Band, np.ndarray]]:
        """Returns each of the level's bands, with its scores as [sources, band, labels]."""
        stage = self.upper[level]
        reach = stage.settings["reach"]
        if level == "structure":
            bands = [anchor_band(chart, reach)]
        elif level == "roles":
            bands = list(role_bands(chart, reach))
        else:
            bands = [clause_band(chart, chart.links[:, ANCHOR] == 0, reach)]
        later = later_phrases(chart, stage.settings["foresight"])
        scores = stage.run(f"labels.{level}", heads[level], later, *(band.pairs for band in bands))
        return [(band, band.spread(rows)) for band, rows in zip(bands, scores, strict=True)]

    def link(self, heads: Features, chart: Chart, least: np.ndarray | None = None) -> None:
        """Fills in the chart. `least` is the probability that a role needs at each phrase."""
        if len(chart.links) < 2:
            return
        if "structure" in self.upper:
            ((band, anchors),) = self.scores("structure", heads, chart)
            chart.links[band.sources, ANCHOR] = anchors[..., 0].argmax(1) - band.back
        if "roles" in self.upper:
            (actions, roles), (band, hosts) = self.scores("roles", heads, chart)
            chart.links[band.sources, MODIFIES] = hosts[..., 0].argmax(1) - band.back
            chart.links[actions.sources, ROLES:] = _role_steps(actions, roles, least)
        if "interclause" in self.upper and np.count_nonzero(chart.links[:, ANCHOR] == 0) > 1:
            ((band, hosts),) = self.scores("interclause", heads, chart)
            columns, relations = np.divmod(hosts.reshape(len(hosts), -1).argmax(1), len(RELATIONS))
            chart.links[band.sources, HOST] = columns - band.back
            chart.links[band.sources, RELATION] = relations


def _role_steps(band: Band, scores: np.ndarray, least: np.ndarray | None) -> np.ndarray:
    """Returns the step from each action to the phrase that fills each role, or 0 for none."""
    chances = softmax(scores, 1)
    chances[:, band.back] = 0
    chances *= chances == chances.max(2, keepdims=True)  # a phrase has one role in a clause
    steps, needed = chances.argmax(1) - band.back, LEAST_PROBABILITY
    if least is not None:
        needed = least[band.sources[:, None] + np.maximum(steps, 0)]
    return steps * (chances.max(1) > needed)
