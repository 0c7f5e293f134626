"""Noise on the words of a whole stack. Each network's draws come from its own generator."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from zoo.mcnam.paper.codec import BOUNDARY, Words

MOST_INSERTED = 2


class Noise:
    def __init__(self, seeds: Sequence[int], epoch: int, batch: int, words: Words[Tensor]) -> None:
        self._generators = [np.random.default_rng([seed, epoch, batch]) for seed in seeds]
        self._words = words
        # A network draws for its own longest word, so that its stack makes no difference.
        self._longest = (words.lengths.amax(1) + MOST_INSERTED).tolist()

    def _draw(self, steps: int, width: int, normal: bool) -> Tensor:
        """Returns uniform or normal numbers, [P, steps, B, width]."""
        shape = (max(self._longest), self._words.lengths.shape[1], width)
        draws = np.zeros((len(self._generators), *shape), np.float32)
        for numbers, generator, longest in zip(draws, self._generators, self._longest, strict=True):
            draw = generator.standard_normal if normal else generator.random
            draw(dtype=np.float32, out=numbers[:longest])
        return torch.from_numpy(draws[:, :steps]).to(self._words.phones.device)

    def blur(self, inputs: Tensor, spread: float) -> Tensor:
        return inputs + spread * self._draw(inputs.shape[1], inputs.shape[3], normal=True)

    def edit(self, skip: float, insert: float, swap: float) -> tuple[Tensor, Tensor]:
        """Returns the words' phones and lengths, with phones skipped, inserted and swapped."""
        phones, lengths, _ = self._words
        steps = phones.shape[1]
        skips, inserts, swaps, *picks = self._draw(steps, 5, normal=False).unbind(-1)
        is_phone = phones != BOUNDARY
        inside = torch.arange(steps, device=phones.device)[:, None] < lengths[:, None]

        # Stray phones are as frequent as they are in the language.
        spoken = phones.flatten(1).sort(descending=True).values
        count = is_phone.sum((1, 2))[:, None]
        swapped, stray = (
            spoken.gather(1, (p.flatten(1) * count).long()).view_as(phones) for p in picks
        )
        phones = torch.where(is_phone & (swaps < swap), swapped, phones)

        added = inside & (inserts < insert)
        added &= added.cumsum(1) <= MOST_INSERTED
        kept = torch.stack([inside & ~(is_phone & (skips < skip)), added], 2).flatten(1, 2)
        slots = torch.stack([phones, stray], 2).flatten(1, 2) * kept
        lengths = kept.sum(1)
        order = (~kept).byte().argsort(dim=1, stable=True)[:, : int(lengths.max())]
        return slots.gather(1, order), lengths
