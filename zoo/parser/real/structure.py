"""The Clause Structure network for real text."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor, nn

from zoo.parser.real.foresight import Foresight
from zoo.parser.real.links import Links
from zoo.parser.real.network import Network


class StructureLabels(nn.Module):
    """Each phrase that is no action scores its anchors: the phrases whose clause it may join."""

    def __init__(self, vocabulary: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.anchors = Links(settings["pair_units"], 1, settings["reach"])
        self.foresight = Foresight(settings["foresight"], settings["pair_units"], self.anchors.size)
        self.size = self.foresight.size

    def forward(self, features: Tensor, later: Tensor, pairs: Tensor) -> tuple[Tensor]:
        return (self.anchors(self.foresight(features, later), pairs),)  # [pairs, 1]


class StructureNetwork(Network):
    label_classes: ClassVar = {"structure": StructureLabels}
