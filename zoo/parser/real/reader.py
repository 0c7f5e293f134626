"""A subnet's hidden units, which read the words from left to right and look a few words on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from zoo.parser.real.codec import UNSEEN

WORD_DROPOUT, UNSEEN_SHARE = 0.15, 0.1

Noise = np.random.Generator | None  # each subnet's own in training, and None otherwise


class Reader(nn.Module):
    def __init__(self, vocabulary: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.lookahead, self.dropout = settings["lookahead"], settings["dropout"]
        units, size = settings["units"], settings["embedding"]
        self.table = nn.Parameter(0.1 * torch.randn(len(vocabulary["features"]) + 1, size))
        self.vector_map = None
        if vocabulary["vector_size"]:
            self.vector_map = nn.Linear(vocabulary["vector_size"], units // 2, bias=False)
            size += units // 2
        sizes = [size] + [units] * (settings["layers"] - 1)
        self.layers: Any = nn.ModuleList(nn.LSTM(inputs, units) for inputs in sizes)
        self.absent = nn.Parameter(torch.zeros(2, units))  # for END and UNSEEN
        self.mix = nn.Linear((1 + self.lookahead) * units, settings["width"])

    def forward(
        self, features: Tensor, vectors: Tensor, grid: Tensor, ahead: Tensor, rng: Noise = None
    ) -> Tensor:
        """Reads whole texts, given as the fields of `Texts`. Returns [words, width]."""
        cells = grid.flatten()
        if rng is None:
            inputs = self.join(embedding(features, self.table), vectors).index_select(0, cells)
        else:  # as if some features were unknown
            is_known = rng.random((len(cells), features.shape[1])) > WORD_DROPOUT
            features = features.index_select(0, cells) * torch.as_tensor(is_known).to(features)
            # index_select has a quicker backward pass than embedding.
            spelling = self.table.index_select(0, features.view(-1)).view(*features.shape, -1)
            inputs = self.join(spelling, vectors.index_select(0, cells))
        hidden = inputs.view(*grid.shape, inputs.shape[1])  # [steps, texts, inputs]
        # Given inputs in half precision, torch asks whether the CPU has a fast LSTM for them.
        device = hidden.device.type
        is_mixed = torch.is_autocast_enabled(device)
        hidden = hidden.to(torch.get_autocast_dtype(device) if is_mixed else self.table.dtype)
        for layer in self.layers:
            hidden, _ = layer(dropout(hidden, self.dropout, rng))
        return self.look(dropout(hidden.flatten(0, 1), self.dropout, rng), ahead, rng)

    def join(self, spelling: Tensor, vectors: Tensor) -> Tensor:
        """Sums each word's embedded features of spelling, and adds its vector beside them."""
        inputs = spelling.sum(1)
        if (vector_map := self.vector_map) is not None:
            inputs = torch.cat([inputs, vector_map(vectors)], 1)
        return inputs  # [words, inputs]

    def step(self, features: Tensor, vectors: Tensor, *memory: Tensor) -> list[Tensor]:
        """Reads one more word. The memory is each layer's output and cell, [1, units] each."""
        inputs, after = self.join(embedding(features, self.table), vectors), []
        for layer, output, cell in zip(self.layers, memory[::2], memory[1::2], strict=True):
            # For one word, calling the layer itself takes too long to start.
            weights = layer.weight_ih_l0, layer.weight_hh_l0, layer.bias_ih_l0, layer.bias_hh_l0
            inputs, cell = torch.lstm_cell(inputs, (output, cell), *weights)
            after += [inputs, cell]
        return after

    def look(self, hidden: Tensor, ahead: Tensor, rng: Noise = None) -> Tensor:
        """Joins the hidden units at each word with those at the next. Returns [words, width]."""
        ahead = ahead[:, : 1 + self.lookahead]
        if rng is not None:  # a stream asks before the next words are there
            heard = rng.integers(0, self.lookahead or 1, (len(ahead), 1))
            is_early = rng.random(heard.shape) < UNSEEN_SHARE
            is_unseen = is_early & (np.arange(1 + self.lookahead) > heard)
            ahead = ahead.masked_fill(torch.as_tensor(is_unseen).to(ahead.device), UNSEEN)
        seen = torch.cat([self.absent, hidden]).index_select(0, ahead.flatten())
        mix = self.mix
        return dropout(mix(seen.view(-1, mix.in_features)).relu_(), self.dropout / 2, rng)


def dropout(values: Tensor, rate: float, rng: Noise) -> Tensor:
    if rng is None or not rate:
        return values
    kept = torch.as_tensor(rng.integers(0, 256, values.shape, np.uint8) >= round(rate * 256))
    return values * kept.to(values).div_(1 - rate)
