"""Gathers what the modules and the lexicon say about each candidate lemma."""

from typing import Generic, NamedTuple

import numpy as np

from zoo.mcnam.real.candidates import Candidates, maximum_by_word
from zoo.mcnam.real.encoding import Array, Reading, Words
from zoo.mcnam.real.lexicon import LemmaShapes, Paradigms, checksums
from zoo.mcnam.real.vocabulary import NO_SCRIPT, Vocabulary

# The kinds of candidate: a new lemma; a known one that a script spells, or that only the root
# units recognise, or that training saw with this very form; and none of the candidates.
NEW, SPELLED, RECOGNISED, TRAINED, NONE = range(5)
CUES = ["bias", "spelling", "root", "no script", "familiarity", "support", "shape", "length"]


class Evidence(NamedTuple, Generic[Array]):
    """The first three have a row for each of C candidates, then one for each word's NONE."""

    word: Array
    kind: Array
    cues: Array  # [C + B, CUES]
    taken: Array  # [C, bundles], 1 where training saw another form in that cell of the paradigm
    unseen_probability: Array  # [C], of a bundle that training never saw
    root: Array  # [C], -1 for a new lemma
    fit_states: Array  # [C, script units]
    fit_scripts: Array  # [C, script units]
    bundle_context: Array  # [C, bundle units]


def gather(
    vocabulary: Vocabulary,
    shapes: LemmaShapes,
    paradigms: Paradigms,
    words: Words[np.ndarray],
    reading: Reading[np.ndarray],
    found: Candidates,
) -> Evidence[np.ndarray]:
    size, count, new = len(found.word), len(words.lengths), found.root < 0
    is_trained, taken = paradigms.look_up(found.root, checksums(words.symbols)[found.word])
    word = np.concatenate([found.word, np.arange(count)])
    kind = np.full(size + count, NONE)
    is_unspelled = found.script == NO_SCRIPT
    kind[:size] = np.select([is_trained, new, is_unspelled], [TRAINED, NEW, RECOGNISED], SPELLED)

    cues = np.zeros((size + count, len(CUES)), np.float32)
    cue = dict(zip(CUES, cues.T, strict=True))
    cue["bias"][:] = 1
    cue["spelling"][:size] = found.spelling
    cue["root"][:size] = found.recognition * ~new
    cue["no script"][:] = found.unspelled[word]
    cue["familiarity"][:] = reading.familiarity[word] / 4 - 2
    cue["support"][:size] = np.log(vocabulary.support[found.script] + 0.5) / 2 - 1

    # Shape and length only compare a word's new lemmas with each other.
    places = np.flatnonzero(new)
    has_rival = np.bincount(word[places])[word[places]] > 1
    places = places[has_rival]
    rivals = [found.new_lemmas[index] for index in np.flatnonzero(has_rival).tolist()]
    lengths = np.fromiter(map(len, rivals), np.float64, len(rivals))
    for name, values in ("shape", shapes.log_probabilities(rivals)), ("length", lengths):
        cue[name][places] = values - maximum_by_word(values, word[places], count)

    fit = reading.fit_states.take(found.fit, 0), reading.fit_scripts.take(found.fit, 0)
    unseen, context = found.unseen_probability[found.word], reading.bundle_context[found.word]
    return Evidence(word, kind, cues, taken, unseen, found.root, *fit, context)
