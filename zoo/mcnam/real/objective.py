"""The noise and the loss under which the network for real languages learns."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.mcnam.real.encoding import Targets, Words
from zoo.mcnam.real.network import AnalyserNetwork, States
from zoo.mcnam.real.reranker import IMPOSSIBLE, log_softmax_by_word, logsumexp_by_word
from zoo.mcnam.real.vocabulary import CAPITAL_START, FIRST_LETTER, NO_SCRIPT, START, UNKNOWN
from zoo.mcnam.wiring import competition

SAMPLED_ROOTS = 2048  # with a larger lexicon, a step compares only this many rivals


class Noise:
    """Random numbers from a generator of their own, and the same on every device."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._generator, self._device = torch.Generator().manual_seed(seed), device

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator).to(self._device)

    def integers(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._generator).to(self._device)


def _noisy_symbols(
    network: AnalyserNetwork, words: Words[Tensor], right_fits: Tensor, rate: float, noise: Noise
) -> Tensor:
    """Changes letters of the stem, so that affixes are learned apart from the lemmas they met.

    It also capitalises some words, as users do.
    """
    symbols, shape = words.symbols, words.symbols.shape
    ends = torch.zeros_like(words.lengths).repeat(2, 1)
    right_ends = network.script_ends[:, words.fit_script[right_fits]]
    ends.scatter_reduce_(1, words.fit_word[right_fits].expand(2, -1), right_ends, "amax")
    place = torch.arange(len(symbols), device=symbols.device)[:, None]
    in_stem = (place > ends[0]) & (place < words.lengths - 1 - ends[1])

    letters = symbols[symbols >= FIRST_LETTER]
    other = letters[noise.integers(len(letters), *shape)] if len(letters) else symbols
    other = other.masked_fill(noise.uniform(*shape) < 0.5, UNKNOWN)
    symbols = torch.where(in_stem & (noise.uniform(*shape) < rate), other, symbols)
    symbols[0].masked_fill_(noise.uniform(shape[1]) < 0.02, START)
    symbols[0].masked_fill_(noise.uniform(shape[1]) < 0.1, CAPITAL_START)
    return symbols


def loss(
    network: AnalyserNetwork,
    words: Words[Tensor],
    targets: Targets[Tensor],
    noise_rate: float,
    noise: Noise,
    process: int = 0,
    processes: int = 1,
    is_partial: bool = False,
) -> Tensor:
    """Returns the loss of this process's share. The mean over the processes is the batch's loss.

    With `is_partial`, the rows may list only some readings of an ambiguous form.
    """
    noisy = _noisy_symbols(network, words, targets.right_fits, noise_rate, noise)
    batch_roots, share = targets.roots, slice(None)
    if 1 < processes <= (size := len(batch_roots)):
        share = slice(size * process // processes, size * (process + 1) // processes)
        fits = (words.fit_word >= share.start) & (words.fit_word < share.stop)
        targets = Targets(batch_roots[share], targets.bundles[share], targets.right_fits[fits])
        fit_word, fit_script = words.fit_word[fits] - share.start, words.fit_script[fits]
        words = Words(words.symbols[:, share], words.lengths[share], fit_word, fit_script)

    def draw(*shape: int) -> Tensor:
        return noise.uniform(len(batch_roots), *shape)[share]

    states = network.hidden_states(words, noisy[:, share], draw)
    word, count = words.fit_word, len(words.lengths)

    # A new word often needs a script that training never saw. Hiding rare ones teaches how often.
    hidden = network.is_rare[words.fit_script] & (draw() < 0.3)[word]
    right = targets.right_fits & ~hidden
    spelled = torch.zeros_like(targets.roots).index_add_(0, word, right.long()) > 0
    no_script = words.fit_script == NO_SCRIPT
    right = torch.where(spelled[word], right, no_script)
    log_probs = log_softmax_by_word(states.fit_scores.masked_fill(hidden, IMPOSSIBLE), word, count)
    right_log_probs = log_probs.masked_fill(~right, IMPOSSIBLE)
    total = -logsumexp_by_word(right_log_probs, word, count).mean()

    # The bundle is learned given the likeliest right script and the root, or without them.
    with torch.no_grad():
        table = log_probs.new_full([count, int(word.bincount().max())], 2 * IMPOSSIBLE)
        first = no_script.nonzero()[:, 0]
        table[word, torch.arange(len(word), device=word.device) - first[word]] = right_log_probs
        fits = first + table.argmax(1) * (draw() >= 0.1)
    roots = targets.roots.masked_fill(draw() < 0.5, -1)
    fit = states.fit_states.index_select(0, fits), states.fit_scripts.index_select(0, fits)
    logits = network.bundle_logits(states.bundle_context, *fit, roots)
    bundles = targets.bundles
    if is_partial:
        # Leaving a reading out should hold for this lemma, and not for every word like it.
        is_likely = (logits.detach() > 0).to(bundles)
        agrees = ((is_likely * bundles).amax(1) > 0) & (roots < 0)
        bundles = bundles.maximum(is_likely * agrees[:, None])
    shares = bundles / bundles.sum(1, keepdim=True).clamp(min=1)
    total = total + 0.5 * F.cross_entropy(logits, shares)
    total = total + 0.5 * F.binary_cross_entropy_with_logits(logits, bundles) * shares.shape[1]
    total = total + 0.2 * _dimension_loss(network, states, shares)
    total = total + _root_loss(network, states, batch_roots, share, noise)
    if network.core.wiring.bias is not None:
        total = total + 0.01 * torch.cat(competition(network.core.wiring.gates())).sum()
    return total if count == len(batch_roots) else total * (count * processes / len(batch_roots))


def _dimension_loss(network: AnalyserNetwork, states: States, bundle_shares: Tensor) -> Tensor:
    shares = F.pad(bundle_shares @ network.bundle_tags, (0, 2))[:, network.dimension_tags]
    shares[..., 0] = bundle_shares.sum(1, keepdim=True) - shares.sum(-1)
    log_probs = network.by_dimension(network.tag_logits(states)).log_softmax(1)
    return -(shares * log_probs.permute(2, 0, 1)).sum((1, 2)).mean()


def _root_loss(
    network: AnalyserNetwork, states: States, roots: Tensor, share: slice, noise: Noise
) -> Tensor:
    lexicon, units, known = network.root.bias.shape[1], None, roots >= 0
    if lexicon > SAMPLED_ROOTS:
        rivals = noise.integers(lexicon, SAMPLED_ROOTS)
        units, places = torch.cat([roots.clamp(min=0), rivals]).unique(return_inverse=True)
        roots = places[: len(roots)]
    logits = network.root_logits(states, units)
    return (
        F.cross_entropy(logits, roots[share].clamp(min=0), reduction="none") * known[share]
    ).mean()
