"""The lemmas that the network puts forward for each word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.mcnam.real.encoding import Reading, Words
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
    unseen: dict[int, list[str]]  # for some words, a bundle that training never saw
    unseen_probability: np.ndarray  # [B]


def propose(
    vocabulary: Vocabulary,
    folded: Sequence[str],
    words: Words[np.ndarray],
    reading: Reading[np.ndarray],
) -> Candidates:
    fit_word, fit_script = words.fit_word, words.fit_script
    probability, root_probability = reading.fit_probability, reading.root_probability
    no_script = np.flatnonzero(fit_script == NO_SCRIPT)
    # No script was learned for a bundle that was never seen, so those that fit are misleading.
    unseen, unseen_probability = _unseen_bundles(vocabulary, reading)
    if unseen:
        probability *= 1 - unseen_probability[fit_word]
        probability[no_script] += unseen_probability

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
        unseen=unseen,
        unseen_probability=unseen_probability,
    )


def _unseen_bundles(
    vocabulary: Vocabulary, reading: Reading[np.ndarray]
) -> tuple[dict[int, list[str]], np.ndarray]:
    """Finds the words whose dimensions, each on its own, are sure of a new combination of tags."""
    words = np.flatnonzero(reading.is_new_bundle)
    logits = reading.tag_logits[..., words]  # [dimensions, values, words]
    chances = (1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)).prod(0)
    unseen, probability = {}, np.zeros(len(reading.is_new_bundle), np.float32)
    for word, values, chance in zip(words, logits.argmax(1).T.tolist(), chances, strict=True):
        if chance > 0.5 and any(values):
            chosen = zip(vocabulary.dimensions, values, strict=True)
            unseen[int(word)] = vocabulary.in_order([tags[n - 1] for tags, n in chosen if n])
            probability[word] = chance
    return unseen, probability


def mark_right(
    vocabulary: Vocabulary, found: Candidates, gold: Sequence[set[tuple[str, frozenset[str]]]]
) -> tuple[np.ndarray, np.ndarray]:
    """Marks the right candidates [C] and their right bundles, given each word's gold analyses."""
    fold, roots, numbers = (
        vocabulary.orthography.fold,
        [*vocabulary.roots],
        vocabulary.bundle_numbers,
    )
    new_lemmas, is_right = iter(found.new_lemmas), np.zeros(len(found.word), bool)
    bundles = np.zeros((len(found.word), len(vocabulary.bundles)), np.float32)
    for row, (word, root) in enumerate(zip(found.word, found.root, strict=True)):
        lemma = roots[root] if root >= 0 else next(new_lemmas)
        right = [tags for gold_lemma, tags in gold[word] if fold(gold_lemma) == lemma]
        is_right[row] = bool(right)
        bundles[row, [numbers[tags] for tags in right if tags in numbers]] = 1
    return is_right, bundles


def maximum_by_word(values: np.ndarray, word: np.ndarray, count: int) -> np.ndarray:
    """Returns, for each value, the largest among those of its word."""
    largest = np.full(count, -np.inf, values.dtype)
    np.maximum.at(largest, word, values)
    return largest[word]
