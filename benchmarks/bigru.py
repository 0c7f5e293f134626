"""The peer that the Analyser is measured against. It predicts with the same result type."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from zoo.mcnam import Analysis, Word

Rows = dict[str, list[Any]]


class BiGRU(nn.Module):
    """One layer of 128 units each way, with a softmax over lemmas and one over bundles.

    Words are batched by length, so nothing is padded or packed.
    """

    def __init__(self, rows: Rows) -> None:
        super().__init__()
        self.letters = {c: n for n, c in enumerate(sorted(set("".join(rows["form"]))), 1)}
        self.lemmas = sorted(set(rows["lemma"]))
        self.bundles = sorted({tuple(sorted(tags)) for tags in rows["features"]})
        self.embedding = nn.Embedding(len(self.letters) + 1, 32)
        self.gru = nn.GRU(32, 128, bidirectional=True)
        self.dropout = nn.Dropout(0.3)
        self.heads = nn.Linear(256, len(self.lemmas) + len(self.bundles))

    def forward(self, forms: Sequence[str]) -> tuple[torch.Tensor, ...]:
        letters = np.array([self.letters.get(c, 0) for c in "".join(forms)]).reshape(len(forms), -1)
        _, last = self.gru(self.embedding(torch.from_numpy(letters.T)))
        logits = self.heads(self.dropout(torch.cat(tuple(last), 1)))
        return logits.split([len(self.lemmas), len(self.bundles)], 1)

    def fit(self, rows: Rows, epochs: int = 25) -> "BiGRU":
        lemmas, bundles = (
            {x: n for n, x in enumerate(names)} for names in (self.lemmas, self.bundles)
        )
        pairs = zip(rows["lemma"], rows["features"], strict=True)
        targets = torch.tensor([(lemmas[lemma], bundles[tuple(sorted(t))]) for lemma, t in pairs])
        rng, forms = np.random.default_rng(0), rows["form"]
        size = 128 if len(forms) > 8000 else 32
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.1, fused=True)
        steps = epochs * len(_batches(forms, range(len(forms)), size))
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
        for _ in range(epochs):
            batches = _batches(forms, rng.permutation(len(forms)), size)
            for turn in rng.permutation(len(batches)):
                batch = batches[turn]
                tasks = zip(self([forms[n] for n in batch]), targets[batch].T, strict=True)
                loss = sum(nn.functional.cross_entropy(*task, reduction="sum") for task in tasks)
                optimiser.zero_grad()
                (loss / size).backward()
                optimiser.step()
                schedule.step()
        return self.eval()

    @torch.inference_mode()
    def predict(self, forms: Sequence[str], batch_size: int = 256) -> list[Word]:
        words = [Word(form, []) for form in forms]
        for batch in _batches(forms, range(len(forms)), batch_size):
            lemma, bundle = (task.softmax(1).max(1) for task in self([forms[n] for n in batch]))
            columns = (lemma.indices, bundle.indices, lemma.values * bundle.values)
            for n, a, b, chance in zip(batch, *(c.tolist() for c in columns), strict=True):
                words[n].analyses.append(
                    Analysis(self.lemmas[a], list(self.bundles[b]), chance, True)
                )
        return words


def _batches(forms: Sequence[str], order: Any, size: int) -> list[list[int]]:
    by_length: dict[int, list[int]] = {}
    for index in order:
        by_length.setdefault(len(forms[index]), []).append(index)
    return [
        group[at : at + size] for group in by_length.values() for at in range(0, len(group), size)
    ]
