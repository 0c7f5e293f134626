"""What each level for real text learns from a batch of gold charts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, mse_loss

from zoo.parser.real.bands import (
    IMPOSSIBLE,
    Band,
    anchor_band,
    clause_band,
    later_phrases,
    role_bands,
)
from zoo.parser.real.chart import ANCHOR, HEAD, HOST, MODIFIES, RELATION, RELATIONS, ROLES, Chart
from zoo.parser.real.codec import Batch
from zoo.parser.real.network import Network
from zoo.parser.tensors import as_tensors

WORDS_IN_A_LOSS = 512  # a fixed divisor, so that a word weighs the same in any batch
MISPLACED_SHARE = 0.15
UNHEARD_SHARE = 0.2  # of the phrases, whose foresight is cut short
EXPECTATION_WEIGHT = 0.2
DRIFT_WEIGHT = 100.0  # of rehearsal, beside the new sentences

Rng = np.random.Generator


def network_loss(network: Network, batch: Batch, settings: Any, rng: Rng) -> Tensor:
    inputs = as_tensors(network.reader.table, *batch.texts.inputs, batch.tags)
    seen, tags = network.reader(*inputs[:-1], rng), inputs[-1]
    loss = settings["tag_weight"] * binary_cross_entropy_with_logits(
        network.tags(seen).to(tags), tags, tags.amax(1, keepdim=True), reduction="sum"
    )
    if not network.labels:
        return (loss + _choice_loss(network.features(seen)[0], batch.places)) / WORDS_IN_A_LOSS
    heads = seen.index_select(0, *as_tensors(seen, np.flatnonzero(batch.places >= HEAD)))
    levels = zip(network.labels.items(), network.features(heads), strict=True)
    for (level, labels), features in levels:
        loss = loss + _LOSSES[level](labels, features, batch.chart, settings["reach"], rng)
    return loss / WORDS_IN_A_LOSS


def feature_drift(
    network: Network, batch: Batch, teacher: Network, teachers_batch: Batch
) -> Tensor:
    """Compares the features of every word, which says far more than the links chosen from them."""
    now, before = (
        net(*as_tensors(net.reader.table, *words.texts.inputs))
        for net, words in ((network, batch), (teacher, teachers_batch))
    )
    errors = [
        mse_loss(new[:, : old.shape[1]].float(), old.float()) / old.float().square().mean()
        for new, old in zip(now, before, strict=True)
    ]
    return DRIFT_WEIGHT * torch.stack(errors).sum() * len(batch.places) / WORDS_IN_A_LOSS


def structure_loss(
    labels: Any, heads: Tensor, gold: Chart, reach: Sequence[int], rng: Rng
) -> Tensor:
    band = anchor_band(gold, reach)
    (scores,) = _scores(labels, heads, gold, rng, band)
    return _choice_loss(scores, band.columns(gold.links[band.sources, ANCHOR, None]))


def roles_loss(labels: Any, heads: Tensor, gold: Chart, reach: Sequence[int], rng: Rng) -> Tensor:
    actions, others = role_bands(_with_mistakes(gold, rng), reach)
    roles, hosts = _scores(labels, heads, gold, rng, actions, others)
    steps, modified = gold.links[actions.sources, ROLES:], gold.links[others.sources, MODIFIES]
    sources, is_later = as_tensors(roles, actions.sources, (steps > 0).astype(np.float32))
    odds = heads[:, -steps.shape[1] :].index_select(0, sources).float()
    return (
        _choice_loss(roles, actions.columns(steps))
        + _choice_loss(hosts, others.columns(modified[:, None]))
        + EXPECTATION_WEIGHT * binary_cross_entropy_with_logits(odds, is_later, reduction="sum")
    )


def interclause_loss(
    labels: Any, heads: Tensor, gold: Chart, reach: Sequence[int], rng: Rng
) -> Tensor:
    band = clause_band(_with_mistakes(gold, rng), gold.links[:, ANCHOR] == 0, reach)
    (scores,), links = _scores(labels, heads, gold, rng, band), gold.links[band.sources]
    columns = band.columns(links[:, HOST, None])[:, 0]
    relations = links[:, RELATION] * (columns != band.back)
    return _choice_loss(scores.flatten(1), columns * len(RELATIONS) + relations)


_LOSSES: dict[str, Callable[..., Tensor]] = {
    "structure": structure_loss,
    "roles": roles_loss,
    "interclause": interclause_loss,
}


def _with_mistakes(gold: Chart, rng: Rng) -> Chart:
    """Simulates the Clause Structure level, which sometimes gives a phrase a neighbour's anchor."""
    numbers = np.arange(len(gold.links))
    neighbours = numbers + rng.normal(0, 3, len(numbers)).round().astype(int)
    neighbours = neighbours.clip(gold.first, gold.stop - 1)
    is_wrong = (rng.random(len(numbers)) < MISPLACED_SHARE * 2) & ~gold.is_action
    links = gold.links.copy()
    links[is_wrong, ANCHOR] = (neighbours + gold.links[neighbours, ANCHOR] - numbers)[is_wrong]
    return replace(gold, links=links)


def _scores(labels: Any, heads: Tensor, gold: Chart, rng: Rng, *bands: Band) -> list[Tensor]:
    """Returns the scores of each band as [sources, band, labels]."""
    later = later_phrases(gold, count := labels.foresight.phrases)
    if count:  # a stream asks before the next phrases are there
        later *= np.arange(count) < rng.integers(0, count / UNHEARD_SHARE, (len(later), 1))
    tables, scores = [], labels(heads, *as_tensors(heads, later, *(band.pairs for band in bands)))
    for band, rows in zip(bands, scores, strict=True):
        table = rows.float().new_full((band.allowed.size, rows.shape[1]), IMPOSSIBLE)
        table.index_copy_(0, *as_tensors(rows, np.flatnonzero(band.allowed)), rows.float())
        tables.append(table.unflatten(0, band.allowed.shape))
    return tables


def _choice_loss(scores: Tensor, choices: np.ndarray) -> Tensor:
    return cross_entropy(scores.float(), as_tensors(scores, choices)[0], reduction="sum")
