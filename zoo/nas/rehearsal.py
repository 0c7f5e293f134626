"""Made-up rows with a trained net's own answers, which keep it from forgetting them."""

import numpy as np
import torch

from zoo.nas.codec import TableCodec
from zoo.nas.columns import PADDING, NumberColumn
from zoo.nas.examples import Examples
from zoo.nas.judging import Readout
from zoo.nas.outcomes import Amounts
from zoo.tasks import Rows

DRAWS, MAX_SLOTS, ROUNDS = 40_000, 2_000_000, 3
PROBES, BATCH_ROWS, CORRELATED_ROWS = 2000, 512, 200
WORTH = 3000  # the rehearsed rows count for as much as so many new ones


class Rehearsal:
    """Holds the `rehearsed` rows with the answers to them, and other rows, the `probes`."""

    def __init__(
        self, codec: TableCodec, readout: Readout, adjustment: float, new_rows: Rows, seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        new = codec.encode(new_rows)[0]
        units, values = _made_up_rows(codec, readout, new.values, rng)
        # The new rows have labels of their own, which the old answers must not contradict.
        hashes, firsts = np.unique(_hashes(units, values), return_index=True)
        rows = rng.permutation(firsts[~np.isin(hashes, _hashes(new.units, new.values))])
        scores = readout(units, values)
        rows = rows[np.isfinite(scores[rows]).all(1)]
        probes, rest = np.split(rows, [min(PROBES, len(rows) // 20)])
        if isinstance(codec.outcome, Amounts):
            answers = scores[:, 0].astype(np.float32)
            choices = answers[probes]
        else:
            answers = torch.as_tensor(scores).softmax(1).float().numpy()
            choices = (scores[probes] - adjustment * np.log(codec.outcome.priors)).argmax(1)
        self.probes = Examples(units[probes], values[probes], choices)
        self.rehearsed = Examples(units[rest], values[rest], answers[rest])
        self.weight = min(WORTH, len(rest)) / len(new.units)

    def batch(self, rng: np.random.Generator) -> Examples:
        return self.rehearsed[rng.integers(len(self.rehearsed), size=BATCH_ROWS)]

    def renumber(self, places: torch.Tensor) -> None:
        """Follows the input units to their places in a vocabulary that has grown."""
        for examples in self.rehearsed, self.probes:
            examples.units = places[examples.units.long()].int()


def _made_up_rows(
    codec: TableCodec, readout: Readout, new_values: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draws rows at random, and then variants of them, with each class equally often.

    Few random rows belong to a class such as the grammatical patterns, but many of their
    neighbours do.
    """
    count = min(DRAWS, MAX_SLOTS // sum(column.slots for column in codec.columns))
    rounds = [codec.sample(count, rng)]
    _correlate_numbers(codec, rounds[0][1], new_values, rng)
    cells = np.arange(rounds[0][0].shape[1])  # all slots of a number change together
    for column, _, span in codec.spans():
        if isinstance(column, NumberColumn):
            cells[span] = span.start
    for _ in range(ROUNDS):
        choices = readout(*rounds[-1]).argmax(1)
        chances = 1 / np.bincount(choices)[choices]
        parents = rng.choice(count, count, p=chances / chances.sum())
        units, values = (part[parents] for part in rounds[-1])
        drawn_units, drawn_values = codec.sample(count, rng)
        is_changed = rng.random(units.shape) < max(0.2, 1 / len(np.unique(cells)))
        is_changed = is_changed[:, cells]
        if codec.shape.is_sequence:
            is_changed &= (values != PADDING) & (drawn_values != PADDING)
        units[is_changed], values[is_changed] = drawn_units[is_changed], drawn_values[is_changed]
        rounds.append((units, values))
    units, values = map(np.concatenate, zip(*rounds, strict=True))
    return units, values


def _correlate_numbers(
    codec: TableCodec, values: np.ndarray, new_values: np.ndarray, rng: np.random.Generator
) -> None:
    """Draws the numbers again, over their old ranges, but correlated as in the new rows.

    Real columns go together, as height and weight do. Drawn one by one, few rows would lie where
    the old data did.
    """
    sample = rng.permutation(new_values)[:CORRELATED_ROWS]
    mixtures = rng.standard_normal((len(values), len(sample)), np.float32)
    for column, _, span in codec.spans():
        if isinstance(column, NumberColumn) and (cells := sample[:, span.start]).std():
            ranks = (mixtures @ (cells - cells.mean())).argsort().argsort()
            values[:, span] = column.known(ranks[:, None] / len(ranks))[1]


def _hashes(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns a number for each row, which is equal for equal rows however they are padded."""
    factors = np.random.default_rng(0).integers(2**63, size=units.shape[1], dtype=np.uint64)
    slots = units.astype(np.uint64) << np.uint64(32) | values.view(np.uint32)
    return ((slots * (values != PADDING))[:, ::-1] * factors).sum(1)
