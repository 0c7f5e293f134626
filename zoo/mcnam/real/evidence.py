"""Gathers what the modules and the lexicon say about each candidate lemma."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.mcnam.real.candidates import Candidates, maximum_by_word, propose
from zoo.mcnam.real.encoding import Words
from zoo.mcnam.real.lexicon import LemmaShapes, Paradigms
from zoo.mcnam.real.network import Network
from zoo.mcnam.real.vocabulary import NO_SCRIPT, Vocabulary

# The kinds of candidate: a new lemma; a known one that a script spells, or that only the root
# units recognise, or that training saw with this very form; and none of the candidates.
NEW, SPELLED, RECOGNISED, TRAINED, NONE = range(5)
CUES = [
    "bias",
    "spelling",
    "root",
    "no script",
    "familiarity",
    "support",
    "shape",
    "length",
    "bundle",
]
TAKEN_CELL = 5.0  # what a taken cell costs a bundle's logit when it speaks for the lemma


class Evidence(NamedTuple):
    """The first three have a row for each of C candidates, then one for each word's NONE."""

    word: Tensor
    kind: Tensor
    cues: Tensor  # [C + B, CUES]
    bundle_logits: Tensor  # [C, bundles]
    taken: Tensor  # [C, bundles]


def gather(
    network: Network,
    vocabulary: Vocabulary,
    shapes: LemmaShapes,
    paradigms: Paradigms,
    folded: Sequence[str],
    words: Words,
) -> tuple[Candidates, Evidence]:
    reading = network(words)
    found = propose(network, vocabulary, folded, words, reading)
    size, count, new = len(found.word), len(folded), found.root < 0
    word = np.concatenate([found.word, np.arange(count)])
    kind = np.full(size + count, NONE)
    kind[:size] = np.where(new, NEW, np.where(found.script == NO_SCRIPT, RECOGNISED, SPELLED))

    cues = np.zeros((size + count, len(CUES)), np.float32)
    cue = dict(zip(CUES, cues.T, strict=True))
    cue["bias"][:] = 1
    cue["spelling"][:size] = found.spelling
    cue["root"][:size] = found.recognition * ~new
    cue["no script"][:] = found.unspelled[word]
    cue["familiarity"][:] = found.familiarity[word] / 4 - 2
    cue["support"][:size] = np.log(vocabulary.support[found.script] + 0.5) / 2 - 1

    # Shape and length only compare a word's new lemmas with each other.
    places = np.flatnonzero(new)
    has_rival = np.bincount(word[places])[word[places]] > 1
    places = places[has_rival]
    rivals = [found.new_lemmas[index] for index in np.flatnonzero(has_rival).tolist()]
    lengths = np.fromiter(map(len, rivals), np.float64, len(rivals))
    for name, values in ("shape", shapes.log_probabilities(rivals)), ("length", lengths):
        cue[name][places] = values - maximum_by_word(values, word[places], count)

    word_, kind_, cues_, fit, root = (
        torch.from_numpy(array).to(words.symbols.device)
        for array in (word, kind, cues, found.fit, found.root)
    )
    logits = network.bundle_logits(words, reading, fit, root)
    is_trained, taken = paradigms(root, words.checksums()[word_[:size]])
    kind_[:size].masked_fill_(is_trained, TRAINED)
    best_bundle = F.logsigmoid(logits.add(taken, alpha=-TAKEN_CELL).amax(1))
    unseen = best_bundle.new_tensor(found.unseen_probability[found.word]).log()
    cues_[:size, CUES.index("bundle")] = best_bundle.maximum(unseen)
    return found, Evidence(word_, kind_, cues_, logits, taken)
