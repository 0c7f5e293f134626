"""The Interclause network for real text, alone and joined with Clause Structure."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor, nn

from zoo.parser.real.chart import RELATIONS
from zoo.parser.real.foresight import Foresight
from zoo.parser.real.links import Links
from zoo.parser.real.network import Network
from zoo.parser.real.structure import StructureLabels


class InterclauseLabels(nn.Module):
    """Each clause scores the phrases on which it may depend, once for each relation."""

    def __init__(self, vocabulary: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.hosts = Links(settings["pair_units"], len(RELATIONS), settings["reach"])
        self.foresight = Foresight(settings["foresight"], settings["pair_units"], self.hosts.size)
        self.size = self.foresight.size

    def forward(self, features: Tensor, later: Tensor, pairs: Tensor) -> tuple[Tensor]:
        return (self.hosts(self.foresight(features, later), pairs),)  # [pairs, relations]


class InterclauseNetwork(Network):
    label_classes: ClassVar = {"interclause": InterclauseLabels}


class ClausesNetwork(Network):
    """One reader serves the labelling units of both levels."""

    label_classes: ClassVar = {"structure": StructureLabels, "interclause": InterclauseLabels}
