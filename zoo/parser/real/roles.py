"""The Roles network for real text."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor, nn

from zoo.parser.real.bands import attachment_reach
from zoo.parser.real.foresight import Foresight
from zoo.parser.real.links import Links
from zoo.parser.real.network import Network


class RoleLabels(nn.Module):
    """Each action scores phrases for each role, and each other phrase scores what it modifies.

    The last features of an action are, for each role, the log odds that a later phrase fills it.
    """

    def __init__(self, vocabulary: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        super().__init__()
        roles, units, reach = len(vocabulary["roles"]), settings["pair_units"], settings["reach"]
        self.roles = Links(units, roles, reach)
        self.hosts = Links(max(1, units * 3 // 4), 1, attachment_reach(reach))
        self._sizes = [self.roles.size, self.hosts.size]
        self.foresight = Foresight(settings["foresight"], units, sum(self._sizes))
        self.size = self.foresight.size + roles

    def forward(
        self, features: Tensor, later: Tensor, role_pairs: Tensor, host_pairs: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns [role pairs, roles] and [host pairs, 1]."""
        features = self.foresight(features[:, : self.foresight.size], later)
        for_roles, for_hosts = features.split_with_sizes(self._sizes, 1)
        return self.roles(for_roles, role_pairs), self.hosts(for_hosts, host_pairs)


class RolesNetwork(Network):
    label_classes: ClassVar = {"roles": RoleLabels}
