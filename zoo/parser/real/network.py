"""The body of a subnet for real text: a reader, and the labelling units of its levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from zoo.parser.real.chart import HEAD, PLACES
from zoo.parser.real.labels import LABELS
from zoo.parser.real.links import choice_loss
from zoo.parser.real.reader import Reader
from zoo.parser.real.words import Batch, Texts
from zoo.runtime.hidden_units import HiddenUnits, lstm_units

WORDS_IN_A_LOSS = 512  # a fixed divisor, so that a word weighs the same in any batch


class Network(nn.Module):
    def __init__(self, levels: Sequence[str], vocabulary: dict[str, Any], settings: Any) -> None:
        super().__init__()
        self.reader, self.tag_weight = Reader(vocabulary, settings), settings["tag_weight"]
        self.labels: Any = nn.ModuleDict(
            {level: LABELS[level](vocabulary, settings) for level in levels if level in LABELS}
        )
        self.sizes: dict[str, Any] = {level: own.size for level, own in self.labels.items()} or {
            "phrase": len(PLACES)
        }
        self.project = nn.Linear(settings["width"], sum(self.sizes.values()))
        # Naming each word's class and relation is a second task, which only helps training.
        self.tags = nn.Linear(settings["width"], len(vocabulary["tags"]))
        nn.init.constant_(self.tags.bias, -4.0)

    def hidden_units(self) -> list[HiddenUnits]:
        layers = self.reader.layers
        return [lstm_units(*(own.data[None] for own in layer.parameters())) for layer in layers]

    def read(self, texts: Texts, rng: np.random.Generator | None = None) -> Tensor:
        inputs = self.reader.embed(texts.features, texts.vectors, rng)
        return self.reader.read(inputs, texts.width, rng)

    def features(self, hidden: list[Tensor], ahead: np.ndarray) -> Tensor:
        """What the labelling units of all its levels need of these words."""
        return self.project(self.reader.look(hidden, ahead))

    def loss(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        seen = self.reader.look([self.read(batch.texts, rng)], batch.texts.ahead, rng)
        is_tagged = batch.tags.amax(1, keepdim=True)
        loss = self.tag_weight * binary_cross_entropy_with_logits(
            self.tags(seen).float(), batch.tags, is_tagged, reduction="sum"
        )
        if not self.labels:
            return (loss + choice_loss(self.project(seen).float(), batch.places)) / WORDS_IN_A_LOSS
        heads = torch.as_tensor(np.flatnonzero(batch.places >= HEAD), device=seen.device)
        features = self.project(seen.index_select(0, heads)).split(list(self.sizes.values()), 1)
        for labels, own in zip(self.labels.values(), features, strict=True):
            loss = loss + labels.loss(own, batch.chart, rng)
        return loss / WORDS_IN_A_LOSS
