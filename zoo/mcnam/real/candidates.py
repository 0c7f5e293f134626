"""The lemmas that the network puts forward for each word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.mcnam.real.encoding import Words
from zoo.mcnam.real.network import Network, Reading, log_softmax_by_word
from zoo.mcnam.real.vocabulary import NO_SCRIPT, Vocabulary

LEAST_SCRIPT = 1e-3  # the least probable script whose lemma is spelled out
LEAST_ROOT = 0.03  # the least probable root that stands without a script
LEAST_SHARE = 0.01  # the weakest candidate that is kept, as a share of the word's strongest
FLOOR = 1e-6


class Candidates(NamedTuple):
    """C lemmas for B words, ordered by word."""

    word: np.ndarray  # [C]
    root: np.ndarray  # [C], -1 for a new lemma
    fit: np.ndarray  # [C], the likeliest script that spells it, else the word's NO_SCRIPT
    script: np.ndarray  # [C], that fit's script
    spelling: np.ndarray  # [C], log-probability under the speller
    recognition: np.ndarray  # [C], log-probability under the root units
    new_lemmas: list[str]  # the folded lemma of each candidate without a root
    unspelled: np.ndarray  # [B], log-probability that no script gives the lemma
    familiarity: np.ndarray  # [B], the net input of the most active root unit
    unseen: dict[int, list[str]]  # for some words, a bundle that training never saw
    unseen_probability: np.ndarray  # [B]


def propose(
    network: Network, vocabulary: Vocabulary, folded: Sequence[str], words: Words, reading: Reading
) -> Candidates:
    fit_word, fit_script = words.fit_word.cpu().numpy(), words.fit_script.cpu().numpy()
    log_probs = log_softmax_by_word(reading.fit_scores, words.fit_word, len(folded))
    probability = log_probs.exp().cpu().numpy()
    no_script = np.flatnonzero(fit_script == NO_SCRIPT)
    # No script was learned for a bundle that was never seen, so those that fit are misleading.
    unseen, unseen_probability = _unseen_bundles(network, vocabulary, reading)
    if unseen:
        probability *= 1 - unseen_probability[fit_word]
        probability[no_script] += unseen_probability
    root_logits = network.root_logits(reading)
    familiarity = root_logits.amax(1).cpu().numpy()
    root_probability = root_logits.softmax(1).cpu().numpy()

    # Spelled lemmas, likeliest first. New ones are numbered on from the end of the lexicon.
    fits = np.flatnonzero((probability >= LEAST_SCRIPT) & (fit_script != NO_SCRIPT))
    fits = fits[np.argsort(-probability[fits])]
    lexicon = len(vocabulary.roots)
    lemmas = vocabulary.spell(folded, fit_word[fits].tolist(), fit_script[fits].tolist())
    places = range(lexicon, lexicon + len(lemmas))
    new: dict[str, int] = {}
    numbers = map(vocabulary.roots.get, lemmas, map(new.setdefault, lemmas, places))

    # Recognised lemmas need no script, which covers suppletion and heavy stem change.
    word, root = np.divmod(np.flatnonzero(root_probability >= LEAST_ROOT), lexicon)
    number = np.concatenate([np.fromiter(numbers, np.int64, len(lemmas)), root])
    spelling = np.concatenate([probability[fits], np.zeros(len(word))])
    fits = np.concatenate([fits, no_script[word]])

    # Scripts that agree on a lemma pool their probability.
    keys = fit_word[fits] * places.stop + number
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    spelling = np.bincount(group, spelling).clip(min=FLOOR)
    word, root = fit_word[fits[first]], np.where(number[first] < lexicon, number[first], -1)
    recognition = root_probability[word, root].clip(min=FLOOR)

    # A rough strength, generous to known lemmas, spares the later layers the hopeless ones.
    as_known = 200 * np.sqrt(spelling * recognition) + 0.5 * recognition**2
    strength = np.where(root < 0, spelling, as_known)
    kept = strength >= LEAST_SHARE * maximum_by_word(strength, word, len(folded))
    first, root = first[kept], root[kept]
    return Candidates(
        word=word[kept],
        root=root,
        fit=fits[first],
        script=fit_script[fits[first]],
        spelling=np.log(spelling[kept]),
        recognition=np.log(recognition[kept]),
        new_lemmas=[lemmas[place] for place in first[root < 0].tolist()],
        unspelled=np.log(probability[no_script].clip(min=FLOOR)),
        familiarity=familiarity,
        unseen=unseen,
        unseen_probability=unseen_probability,
    )


def _unseen_bundles(
    network: Network, vocabulary: Vocabulary, reading: Reading
) -> tuple[dict[int, list[str]], np.ndarray]:
    """The words whose dimensions, each on its own, are sure of a new combination of tags."""
    tags = network.tag_logits(reading)
    values = network.by_dimension(tags)  # [dimensions, values, B]
    is_new = values.amax(1).sum(0) > (network.bundle_tags @ tags).amax(0) + 1e-3
    words = is_new.nonzero()[:, 0]
    log_probs, choices = values[..., words].log_softmax(1).max(1)
    chosen = network.dimension_tags.gather(1, choices).T.tolist()
    names, unseen, probability = list(vocabulary.tags), {}, np.zeros(len(is_new), np.float32)
    for word, own, chance in zip(
        words.tolist(), chosen, log_probs.sum(0).exp().tolist(), strict=True
    ):
        if chance > 0.5 and min(own) < len(names):
            unseen[word] = vocabulary.in_order([names[tag] for tag in own if tag < len(names)])
            probability[word] = chance
    return unseen, probability


def maximum_by_word(values: np.ndarray, word: np.ndarray, count: int) -> np.ndarray:
    """For each value, the largest among those of its word."""
    largest = np.full(count, -np.inf, values.dtype)
    np.maximum.at(largest, word, values)
    return largest[word]
