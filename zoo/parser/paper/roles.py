"""The paper's Roles network."""

from typing import Any

import torch
from torch import Tensor, nn

from zoo.parser.paper.blocks import BLOCKS, CLAUSES
from zoo.parser.paper.gold import FIRST_ROLE
from zoo.parser.paper.units import (
    OUTPUT_GAIN,
    BlockReader,
    UnsharedReader,
    UpperNetwork,
    by_distance,
)


class RoleModule(nn.Module):
    """A module labels the blocks for one clause. It also sees the other clauses' blocks, since
    "Mary" in "Mary wants to leave" has a role in a clause that is not hers."""

    def __init__(self, features: int, units: int, roles: int) -> None:
        super().__init__()
        self.reader = BlockReader(features, units, marks=4, labels=FIRST_ROLE + roles)
        self.to_attachment = nn.Linear(units, 32)
        self.by_distance = nn.Parameter(torch.zeros(2 * BLOCKS - 1))

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor, asked: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Runs some ticks from `Below.for_roles`, where a column is one clause of a sentence.

        Returns the hidden units; the roles' scores, [ticks, columns, BLOCKS, labels]; and at the
        ticks in `asked`, [times, columns], a score for each block to modify each block.
        """
        hidden, roles = self.reader(contents, held, marks, hidden)
        ticks = asked[:, None, :, None].expand(-1, BLOCKS, -1, hidden.shape[3])
        then = hidden.gather(0, ticks).transpose(1, 2)  # [times, columns, BLOCKS, units]
        seeks, offers = self.to_attachment(OUTPUT_GAIN * then).chunk(2, -1)
        return hidden, roles, seeks @ offers.transpose(2, 3) + by_distance(self.by_distance)


class OneClauseModule(nn.Module):
    """The paper's module hears only the phrases of its clause, in blocks of the clause's own.

    Each block has a unit for each role, and one for each block that it may modify.
    """

    def __init__(self, features: int, units: int, roles: int) -> None:
        super().__init__()
        self.reader = UnsharedReader(features, units, marks=1, labels=FIRST_ROLE + roles + BLOCKS)

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor, asked: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Does what a `RoleModule` does, from `Below.for_one_clause`."""
        hidden, scores = self.reader(contents, held, marks, hidden)
        ticks = asked[..., None, None].expand(-1, -1, BLOCKS, BLOCKS)
        return hidden, scores[..., :-BLOCKS], scores[..., -BLOCKS:].gather(0, ticks)


class RolesNetwork(UpperNetwork):
    """The clauses share one module, or each has its own."""

    def __init__(
        self, features: int, units: int, roles: int, shared: bool, one_clause: bool
    ) -> None:
        super().__init__()
        module, count = OneClauseModule if one_clause else RoleModule, 1 if shared else CLAUSES
        self.copies: Any = nn.ModuleList(module(features, units, roles) for _ in range(count))

    def forward(
        self, contents: Tensor, held: Tensor, marks: Tensor, hidden: Tensor, asked: Tensor
    ) -> tuple[Tensor, ...]:
        """Does what a module does, for columns that hold all first clauses, then all second..."""
        if (count := len(self.copies)) == 1:
            return self.copies[0](contents, held, marks, hidden, asked)
        shares = held.chunk(count, 2), marks.chunk(count, 2), hidden.chunk(count, 1)
        work = zip(self.copies, *shares, asked.chunk(count, 1), strict=True)
        states, roles, hosts = zip(*(copy(contents, *rest) for copy, *rest in work), strict=True)
        return torch.cat(states, 2), torch.cat(roles, 1), torch.cat(hosts, 1)
