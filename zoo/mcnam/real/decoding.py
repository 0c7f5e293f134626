"""Turns the probabilities of lemmas and bundles into each word's list of analyses."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from zoo.mcnam.real.candidates import Candidates, maximum_by_word
from zoo.mcnam.real.spelling import known_lemma, new_lemma
from zoo.mcnam.real.vocabulary import Vocabulary
from zoo.tasks.morphology.results import LEAST_PROBABILITY, Analysis


def list_analyses(
    vocabulary: Vocabulary,
    forms: Sequence[str],
    candidates: Candidates,
    lemma_probability: Tensor,
    bundle_probability: Tensor,
) -> list[list[Analysis]]:
    unseen_probability = candidates.unseen_probability[candidates.word]
    seen_share = lemma_probability * lemma_probability.new_tensor(1 - unseen_probability)
    joint = bundle_probability * seen_share[:, None]
    best = maximum_by_word(joint.amax(1).cpu().numpy(), candidates.word, len(forms))
    table = joint.cpu().numpy()
    cells = np.flatnonzero(table >= best.clip(1e-30, LEAST_PROBABILITY)[:, None])
    candidate, bundle = np.divmod(cells, table.shape[1])
    probability = table.ravel()[cells].astype(np.float64)

    bundles = vocabulary.bundles
    if candidates.unseen:
        share = lemma_probability.cpu().numpy() * unseen_probability
        extra = np.flatnonzero(share >= LEAST_PROBABILITY)
        candidate, probability = np.append(candidate, extra), np.append(probability, share[extra])
        bundle = np.append(bundle, len(bundles) + np.arange(len(extra)))
        bundles = bundles + [candidates.unseen[word] for word in candidates.word[extra].tolist()]

    # Ranking the rounded figures keeps float noise from reordering equal analyses.
    probability = probability.round(4)
    order = np.argsort(-probability, kind="stable")
    candidate = candidate[order]
    new_index = np.cumsum(candidates.root < 0) - 1
    columns = (
        candidates.word[candidate],
        candidates.root[candidate],
        new_index[candidate],
        candidates.script[candidate],
        bundle[order],
        probability[order],
    )
    analyses: list[list[Analysis]] = [[] for _ in forms]
    spellings, capitalised = vocabulary.spellings, vocabulary.capitalised
    for word, root, new, script, number, chance in zip(*(c.tolist() for c in columns), strict=True):
        if root < 0:
            folded = candidates.new_lemmas[new]
            lemma = new_lemma(vocabulary, folded, forms[word], script, number in capitalised)
        elif len(spellings[root]) == 1:
            lemma = spellings[root][0]
        else:
            lemma = known_lemma(spellings[root], forms[word], number in capitalised)
        analyses[word].append(Analysis(lemma, bundles[number].copy(), chance, root >= 0))
    return analyses
