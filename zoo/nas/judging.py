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
from zoo.tasks.table.results import Judgement, UnknownValue

BATCH_ROWS, BATCH_CHARACTERS, BATCH_SLOTS = 16_384, 2**18, 2**20
TRIALS = 64  # the most known values that are tried in the place of an unknown one
# The nth unknown value of a row goes through its known values in the nth of these orders.
_ORDERS = np.array(
    [range(TRIALS), *(np.random.default_rng(n).permutation(TRIALS) for n in range(15))]
)
_RESTS_ON_UNKNOWN = "The verdict would rest on what training never saw: {}."

Logits = Callable[[np.ndarray, np.ndarray], np.ndarray]  # units and values to [rows, classes]


def judge(codec: TableCodec, logits: Logits, inputs: Any) -> list[Judgement]:
    columns, refused = as_columns(inputs, list(codec.kinds))
    first = next(iter(columns.values()))
    results: list[Any] = [None] * len(first)
    if codec.shape.is_sequence:
        for rows in by_length([1 + len(str(cell)) for cell in first], BATCH_CHARACTERS, BATCH_ROWS):
            batch = _judge_batch(codec, logits, select_rows(columns, rows))
            for row, result in zip(rows, batch, strict=True):
                results[row] = result
    else:
        for start in range(0, len(first), BATCH_ROWS):
            span = slice(start, start + BATCH_ROWS)
            cells = {name: column[span] for name, column in columns.items()}
            results[span] = _judge_batch(codec, logits, cells)
    for row, error in refused.items():
        results[row] = Judgement(None, None, error)
    return results


def _judge_batch(codec: TableCodec, logits: Logits, columns: Rows) -> list[Judgement]:
    slots, errors = codec.encode(columns)
    scores = logits(slots.units, slots.values)
    for row in np.flatnonzero(~np.isfinite(scores).all(1)).tolist():
        errors.setdefault(row, "The net's activity overflows on this row.")
    results, unknown = codec.classes.decode(np.nan_to_num(scores)), {}
    if len(rows := np.flatnonzero(slots.is_unknown.any(1))):
        doubtful, choices = Slots(*(part[rows] for part in slots)), scores[rows].argmax(1)
        found, nearest = _explained(codec, select_rows(columns, rows.tolist()), doubtful)
        unknown = dict(zip(rows.tolist(), found, strict=True))
        is_baseless = (
            doubtful.is_unknown | (doubtful.values == PADDING) & codec.shape.is_sequence
        ).all(1)
        is_baseless |= logits(*codec.encode(nearest)[0][:2]).argmax(1) != choices
        rest = np.flatnonzero(~is_baseless)
        size = max(1, BATCH_SLOTS // (TRIALS * slots.units.shape[1]))
        for some in np.split(rest, range(size, len(rest), size)) if len(rest) else ():
            sources, units, values = _with_known_values(codec, Slots(*(a[some] for a in doubtful)))
            has_changed = logits(units, values).argmax(1) != choices[some[sources]]
            is_baseless[some[sources[has_changed]]] = True
        for row in rows[is_baseless].tolist():
            errors.setdefault(row, _RESTS_ON_UNKNOWN.format("; ".join(map(str, unknown[row]))))
    for row, error in errors.items():
        results[row] = Judgement(None, None, error)
    for row, values_of_row in unknown.items():
        results[row].unknown = values_of_row
    return results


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
