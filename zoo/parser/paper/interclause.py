"""The paper's Interclause network, alone and joined with Clause Structure."""

from torch import Tensor, nn

from zoo.parser.paper.blocks import CLAUSES
from zoo.parser.paper.gold import RELATIONS
from zoo.parser.paper.units import UpperNetwork, reader

LABELS = CLAUSES * len(RELATIONS)


class InterclauseNetwork(UpperNetwork):
    """Each block has a unit for each way in which each clause can depend on it."""

    def __init__(self, features: int, units: int, shared: bool) -> None:
        super().__init__()
        self.reader = reader(features, units, shared, marks=CLAUSES + 1, labels=LABELS)

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the hidden units, and the scores of each clause's hosts."""
        hidden, scores = self.reader(contents, held, marks, hidden)
        return hidden, _by_clause(scores)


class ClausesNetwork(UpperNetwork):
    """One group of hidden units serves both Clause Structure and Interclause."""

    def __init__(self, features: int, units: int, shared: bool) -> None:
        super().__init__()
        self.reader = reader(features, units, shared, marks=1, labels=CLAUSES + 1 + LABELS)

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        hidden, scores = self.reader(contents, held, marks, hidden)
        return hidden, scores[..., :-LABELS], _by_clause(scores[..., -LABELS:])


def _by_clause(scores: Tensor) -> Tensor:
    """Returns [ticks, sentences, CLAUSES, hosts + 1]. The last score, of 0, is for no host."""
    hosts = scores.unflatten(3, (CLAUSES, -1)).transpose(2, 3).flatten(3)
    return nn.functional.pad(hosts, (0, 1))
