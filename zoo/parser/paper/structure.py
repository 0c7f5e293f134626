"""The paper's Clause Structure network."""

from torch import Tensor

from zoo.parser.paper.blocks import CLAUSES
from zoo.parser.paper.units import UpperNetwork, reader


class StructureNetwork(UpperNetwork):
    """Each block has a mapping unit for each clause, and one for none."""

    def __init__(self, features: int, units: int, shared: bool) -> None:
        super().__init__()
        self.reader = reader(features, units, shared, marks=1, labels=CLAUSES + 1)

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the hidden units, and each block's clause, [ticks, sentences, BLOCKS, labels]."""
        return self.reader(contents, held, marks, hidden)
