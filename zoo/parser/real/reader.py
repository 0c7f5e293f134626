"""A subnet's hidden units: they read the words from left to right, and look a few words on."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.parser.base import dropout
from zoo.parser.real.words import UNSEEN
from zoo.runtime.precision import float32_on_cpu

Memory = list[tuple[Tensor, Tensor]]  # each layer's output and cell
WORD_DROPOUT, UNSEEN_SHARE = 0.15, 0.1


class Reader(nn.Module):
    def __init__(self, vocabulary: dict[str, Any], settings: Any) -> None:
        super().__init__()
        self.lookahead, self.dropout = settings["lookahead"], settings["dropout"]
        units, size = settings["units"], settings["embedding"]
        self.table = nn.Parameter(0.1 * torch.randn(len(vocabulary["features"]) + 1, size))
        self.vector_map = None
        if vocabulary["vector_size"]:
            self.vector_map = nn.Linear(vocabulary["vector_size"], units // 2, bias=False)
            size += units // 2
        sizes = [size] + [units] * (settings["layers"] - 1)
        self.layers: Any = nn.ModuleList(nn.LSTM(own, units) for own in sizes)
        self.absent = nn.Parameter(torch.zeros(2, units))  # for END and UNSEEN
        self.mix = nn.Linear((1 + self.lookahead) * units, settings["width"])

    def embed(
        self, features: Tensor, vectors: Tensor, rng: np.random.Generator | None = None
    ) -> Tensor:
        if rng is not None:  # as if some features were unknown
            features = features * torch.as_tensor(rng.random(features.shape) > WORD_DROPOUT).to(
                features
            )
        inputs = self.table.index_select(0, features.view(-1)).view(*features.shape, -1).sum(1)
        if self.vector_map is not None:
            inputs = torch.cat([inputs, self.vector_map(vectors)], 1)
        return inputs

    def read(self, inputs: Tensor, texts: int, rng: np.random.Generator | None = None) -> Tensor:
        """[grid, inputs] to [grid, units]."""
        hidden = inputs.view(-1, texts, inputs.shape[1])
        with float32_on_cpu(inputs.device):
            for layer in self.layers:
                hidden, _ = layer(dropout(hidden.float(), self.dropout, rng))
        return dropout(hidden.flatten(0, 1), self.dropout, rng)

    def rest(self) -> Memory:
        return [(zeros := torch.zeros_like(self.absent[:1]), zeros) for _ in self.layers]

    def step(self, inputs: Tensor, memory: Memory) -> Memory:
        """`read` for one more word of one text. The fused LSTM takes too long to start."""
        after: Memory = []
        for layer, own in zip(self.layers, memory, strict=True):
            after.append(torch.lstm_cell(inputs, own, *layer.all_weights[0]))
            inputs = after[-1][0]
        return after

    def look(
        self, hidden: list[Tensor], ahead: np.ndarray, rng: np.random.Generator | None = None
    ) -> Tensor:
        """[words, width], from the hidden units at each word and at those after it."""
        table = torch.cat([*hidden, self.absent])
        ahead = ahead[:, : 1 + self.lookahead]
        if rng is not None:  # a stream asks before the next words are there
            heard = rng.integers(0, self.lookahead or 1, (len(ahead), 1))
            is_early = rng.random(heard.shape) < UNSEEN_SHARE
            ahead = np.where(is_early & (np.arange(1 + self.lookahead) > heard), UNSEEN, ahead)
        rows = torch.as_tensor(ahead.ravel() % len(table), device=table.device)
        seen = table.index_select(0, rows).view(len(ahead), self.mix.in_features)
        return dropout(self.mix(seen).relu_(), self.dropout / 2, rng)
