"""Predicts with a codec and any network, and refuses a verdict that would rest on unknown values.

A network takes an unknown value for no evidence, and still answers. So each such row is judged
again with known values in its place. The verdict stands only if none of them changes it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from zoo.nas.categories import spelling
from zoo.nas.codec import TableCodec
from zoo.nas.columns import PADDING, CategoryColumn, Slots
from zoo.nas.rows import as_columns
from zoo.runtime.batching import by_length
from zoo.tasks import Rows, select_rows
from zoo.tasks.table.results import Result, UnknownValue, listed

BATCH_ROWS, BATCH_CHARACTERS, BATCH_SLOTS = 16_384, 2**18, 2**20
TRIALS = 64  # the most known values that are tried in the place of an unknown one
# The nth unknown value of a row goes through its known values in the nth of these orders.
_ORDERS = np.array(
    [range(TRIALS), *(np.random.default_rng(n).permutation(TRIALS) for n in range(15))]
)

# From units and values to a logit for each class, or to the standardised amount.
Readout = Callable[[np.ndarray, np.ndarray], np.ndarray]


def judge(codec: TableCodec, readout: Readout, inputs: Any) -> list[Result]:
    columns, refused = as_columns(inputs, list(codec.kinds))
    first = next(iter(columns.values()))
    results: list[Any] = [None] * len(first)
    if codec.shape.is_sequence:
        for rows in by_length([1 + len(str(cell)) for cell in first], BATCH_CHARACTERS, BATCH_ROWS):
            batch = _judge_batch(codec, readout, select_rows(columns, rows))
            for row, result in zip(rows, batch, strict=True):
                results[row] = result
    else:
        size = min(BATCH_ROWS, 1 + BATCH_SLOTS // sum(column.slots for column in codec.columns))
        for start in range(0, len(first), size):
            span = slice(start, start + size)
            cells = {name: column[span] for name, column in columns.items()}
            results[span] = _judge_batch(codec, readout, cells)
    for row, error in refused.items():
        results[row] = codec.outcome.refusal(error)
    return results


def _judge_batch(codec: TableCodec, readout: Readout, columns: Rows) -> list[Result]:
    slots, errors = codec.encode(columns)
    scores = readout(slots.units, slots.values)
    if not np.isfinite(scores).all():
        for row in np.flatnonzero(~np.isfinite(scores).all(1)).tolist():
            errors.setdefault(row, "The net's activity overflows on this row.")
            scores[row] = 0
    results: list[Any] = codec.outcome.decode(scores)
    for row, error in errors.items():
        results[row] = codec.outcome.refusal(error)
    if slots.is_unknown.any():
        rows = np.flatnonzero(slots.is_unknown.any(1)).tolist()
        doubtful = _select(slots, rows)
        unknown, nearest = _explained(codec, select_rows(columns, rows), doubtful)
        rests = _rests_on_unknown(codec, readout, doubtful, nearest, scores[rows])
        for row, values, is_refused in zip(rows, unknown, rests.tolist(), strict=True):
            if is_refused and row not in errors:
                error = f"The verdict would rest on what training never saw: {listed(values)}."
                results[row] = codec.outcome.refusal(error, values)
            else:
                results[row] = results[row]._replace(unknown=values)
    return results


def _select(slots: Slots, rows: Any) -> Slots:
    return Slots(*(part[rows] for part in slots))


def _rests_on_unknown(
    codec: TableCodec, readout: Readout, slots: Slots, nearest: Rows, answers: np.ndarray
) -> np.ndarray:
    """Tells for each row whether it has nothing known, or known values would change its answer."""
    is_padding = (slots.values == PADDING) & codec.shape.is_sequence
    rests = (slots.is_unknown | is_padding).all(1)
    rests |= codec.outcome.differ(readout(*codec.encode(nearest)[0][:2]), answers)
    undecided, size = np.flatnonzero(~rests), 1 + BATCH_SLOTS // (TRIALS * slots.units.shape[1])
    for start in range(0, len(undecided), size):
        rows = undecided[start : start + size]
        sources, units, values = _with_known_values(codec, _select(slots, rows))
        has_changed = codec.outcome.differ(readout(units, values), answers[rows[sources]])
        rests[rows[sources[has_changed]]] = True
    return rests


def _explained(
    codec: TableCodec, columns: dict[str, list[Any]], slots: Slots
) -> tuple[list[tuple[UnknownValue, ...]], Rows]:
    """Returns each row's unknown values, and the rows with the nearest known ones in place."""
    unknown: list[tuple[UnknownValue, ...]] = [()] * len(slots.units)
    for column, _, span in codec.spans():
        cells, explanations = columns[column.name], {}
        for row in np.flatnonzero(slots.is_unknown[:, span].any(1)).tolist():
            if (text := spelling(cells[row])) not in explanations:
                explanations[text] = column.explain(cells[row])
            found, cells[row] = explanations[text]
            unknown[row] += tuple(found)
    return unknown, columns


def _with_known_values(codec: TableCodec, slots: Slots) -> tuple[np.ndarray, ...]:
    """Returns copies of the rows with known values filled in: their sources, units and values."""
    trials = np.full(len(slots.units), TRIALS)
    is_single = slots.is_unknown.sum(1) == 1
    for column, _, span in codec.spans():
        if isinstance(column, CategoryColumn) and column.count < TRIALS:
            trials[is_single & slots.is_unknown[:, span].any(1)] = column.count
    sources = np.repeat(np.arange(len(trials)), trials)
    turns = np.arange(len(sources)) - (trials.cumsum() - trials)[sources]
    ranks = (slots.is_unknown.cumsum(1) - 1) % len(_ORDERS)
    units, values = slots.units[sources], slots.values[sources]
    for column, start, span in codec.spans():
        if slots.is_unknown[:, span].any():
            is_unknown = slots.is_unknown[sources, span]
            shares = (_ORDERS[ranks[sources, span], turns[:, None]] + 0.5) / trials[sources, None]
            known_units, known_values = column.known(shares)
            units[:, span] = np.where(is_unknown, start + known_units, units[:, span])
            values[:, span] = np.where(is_unknown, known_values, values[:, span])
    return sources, units, values
