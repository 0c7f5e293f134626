"""The noise and the loss under which the network for real languages learns."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.mcnam.real.encoding import Targets, Words
from zoo.mcnam.real.network import (
    IMPOSSIBLE,
    Network,
    Reading,
    log_softmax_by_word,
    logsumexp_by_word,
)
from zoo.mcnam.real.vocabulary import (
    CAPITAL_START,
    FIRST_LETTER,
    NO_SCRIPT,
    START,
    UNKNOWN,
)
from zoo.mcnam.wiring import competition

SAMPLED_ROOTS = 2048  # with a larger lexicon, a step compares only this many rivals


def _chance(like: Tensor, rate: float | Tensor) -> Tensor:
    return torch.rand(like.shape, device=like.device) < rate


def add_noise(network: Network, words: Words, targets: Targets, rate: float) -> Words:
    """Changes letters of the stem, so that affixes are learned apart from the lemmas they met.

    Also capitalises some words, as users do.
    """
    symbols, right = words.symbols, targets.right_fits
    ends = torch.zeros_like(words.lengths).repeat(2, 1)
    own_ends = network.script_ends[:, words.fit_script[right]]
    ends.scatter_reduce_(1, words.fit_word[right].expand(2, -1), own_ends, "amax")
    place = torch.arange(len(symbols), device=symbols.device)[:, None]
    in_stem = (place > ends[0]) & (place < words.lengths - 1 - ends[1])

    letters = symbols[symbols >= FIRST_LETTER]
    other = letters[torch.randint_like(symbols, len(letters))] if len(letters) else symbols
    other = other.masked_fill(_chance(symbols, 0.5), UNKNOWN)
    symbols = torch.where(in_stem & _chance(symbols, rate), other, symbols)
    symbols[0].masked_fill_(_chance(symbols[0], 0.02), START)
    symbols[0].masked_fill_(_chance(symbols[0], 0.1), CAPITAL_START)
    return words._replace(symbols=symbols)


def loss(
    network: Network, words: Words, targets: Targets, process: int = 0, processes: int = 1
) -> Tensor:
    """Of this process's share of the batch. The mean over the processes is the batch's loss."""
    batch_roots, own = targets.roots, slice(None)
    if 1 < processes <= (size := len(batch_roots)):
        own = slice(size * process // processes, size * (process + 1) // processes)
        fits = (words.fit_word >= own.start) & (words.fit_word < own.stop)
        targets = Targets(batch_roots[own], targets.bundles[own], targets.right_fits[fits])
        words = Words(
            words.symbols[:, own],
            words.echoes[:, own],
            words.lengths[own],
            words.fit_word[fits] - own.start,
            words.fit_script[fits],
        )

    def draw(*shape: int) -> Tensor:
        return torch.rand(len(batch_roots), *shape, device=batch_roots.device)[own]

    reading = network(words, draw)
    word, count = words.fit_word, len(words.lengths)

    # A new word often needs a script that training never saw. Hiding rare ones teaches how often.
    hidden = network.is_rare[words.fit_script] & (draw() < 0.3)[word]
    right = targets.right_fits & ~hidden
    spelled = torch.zeros_like(targets.roots).index_add_(0, word, right.long()) > 0
    no_script = words.fit_script == NO_SCRIPT
    right = torch.where(spelled[word], right, no_script)
    log_probs = log_softmax_by_word(reading.fit_scores.masked_fill(hidden, IMPOSSIBLE), word, count)
    right_log_probs = log_probs.masked_fill(~right, IMPOSSIBLE)
    total = -logsumexp_by_word(right_log_probs, word, count).mean()

    # The bundle is learned given the likeliest right script and the root, or without them.
    with torch.no_grad():
        table = log_probs.new_full([count, int(word.bincount().max())], 2 * IMPOSSIBLE)
        first = no_script.nonzero()[:, 0]
        table[word, torch.arange(len(word), device=word.device) - first[word]] = right_log_probs
        fits = first + table.argmax(1) * (draw() >= 0.1)
    roots = targets.roots.masked_fill(draw() < 0.5, -1)
    logits = network.bundle_logits(words, reading, fits, roots)
    shares = targets.bundles / targets.bundles.sum(1, keepdim=True).clamp(min=1)
    total = total + 0.5 * F.cross_entropy(logits, shares)
    total = (
        total + 0.5 * F.binary_cross_entropy_with_logits(logits, targets.bundles) * shares.shape[1]
    )
    total = total + 0.2 * _dimension_loss(network, reading, shares)
    total = total + _root_loss(network, reading, batch_roots, own)
    if network.core.wiring.bias is not None:
        total = total + 0.01 * torch.cat(competition(network.core.wiring.gates())).sum()
    return total if count == len(batch_roots) else total * (count * processes / len(batch_roots))


def _dimension_loss(network: Network, reading: Reading, bundle_shares: Tensor) -> Tensor:
    shares = F.pad(bundle_shares @ network.bundle_tags, (0, 2))[:, network.dimension_tags]
    shares[..., 0] = bundle_shares.sum(1, keepdim=True) - shares.sum(-1)
    log_probs = network.by_dimension(network.tag_logits(reading)).log_softmax(1)
    return -(shares * log_probs.permute(2, 0, 1)).sum((1, 2)).mean()


def _root_loss(network: Network, reading: Reading, roots: Tensor, own: slice) -> Tensor:
    lexicon, units, known = network.root.bias.shape[1], None, roots >= 0
    if lexicon > SAMPLED_ROOTS:
        rivals = torch.randint(lexicon, [SAMPLED_ROOTS], device=roots.device)
        units, places = torch.cat([roots.clamp(min=0), rivals]).unique(return_inverse=True)
        roots = places[: len(roots)]
    logits = network.root_logits(reading, units)
    return (F.cross_entropy(logits, roots[own].clamp(min=0), reduction="none") * known[own]).mean()
