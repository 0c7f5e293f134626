"""What the four networks for real text share: a reader, and features for the labelling units."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from zoo.parser.real.reader import Reader
from zoo.runtime.hidden_units import HiddenUnits, lstm_units


class Network(nn.Module):
    """A network gives each word a row of features for each of its levels.

    `labels` holds each level's labelling units, which score links from the features of the
    phrases' heads. A pipeline calls those, `forward`, `look` and `reader.step`.
    """

    label_classes: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, vocabulary: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.reader = Reader(vocabulary, settings)
        self.labels: Any = nn.ModuleDict(
            {level: labels(vocabulary, settings) for level, labels in self.label_classes.items()}
        )
        self.sizes = self.feature_sizes()
        self.project = nn.Linear(settings["width"], sum(self.sizes))
        # Naming each word's class and relation is a second task, which only helps training.
        self.tags = nn.Linear(settings["width"], len(vocabulary["tags"]))
        nn.init.constant_(self.tags.bias, -4.0)

    def feature_sizes(self) -> list[int]:
        return [labels.size for labels in self.labels.values()]

    def forward(
        self, features: Tensor, vectors: Tensor, grid: Tensor, ahead: Tensor
    ) -> Sequence[Tensor]:
        """Returns the features of the words in `ahead`, from whole texts."""
        return self.features(self.reader(features, vectors, grid, ahead))

    def look(self, hidden: Tensor, ahead: Tensor) -> Sequence[Tensor]:
        """Returns the same from hidden units that `reader.step` has given."""
        return self.features(self.reader.look(hidden, ahead))

    def features(self, seen: Tensor) -> Sequence[Tensor]:
        return self.project(seen).split_with_sizes(self.sizes, 1)

    def hidden_units(self) -> list[HiddenUnits]:
        return [
            lstm_units(*(weight.data[None] for weight in layer.parameters()))
            for layer in self.reader.layers
        ]
