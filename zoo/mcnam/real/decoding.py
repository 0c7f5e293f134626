"""Turns the probabilities of lemmas and bundles into each word's list of analyses."""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from zoo.mcnam.real.candidates import Candidates, maximum_by_word
from zoo.mcnam.real.vocabulary import Vocabulary
from zoo.tasks.morphology.results import LEAST_PROBABILITY, Analysis


def list_analyses(
    vocabulary: Vocabulary,
    forms: Sequence[str],
    candidates: Candidates,
    probabilities: Sequence[np.ndarray],
    analyses: Sequence[list[Analysis]],
) -> None:
    """Fills each form's list of `analyses`, best first."""
    lemma_probability, bundle_probability = probabilities
    unseen_probability = candidates.unseen_probability[candidates.word]
    seen_share = lemma_probability * (1 - unseen_probability)
    table = bundle_probability * seen_share[:, None]
    best = maximum_by_word(table.max(1), candidates.word, len(forms))
    cells = np.flatnonzero(table >= best.clip(1e-30, LEAST_PROBABILITY)[:, None])
    candidate, bundle = np.divmod(cells, table.shape[1])
    probability = table.ravel()[cells].astype(np.float64)

    bundles = vocabulary.bundles
    if candidates.unseen:
        share = lemma_probability * unseen_probability
        extra = np.flatnonzero(share >= LEAST_PROBABILITY)
        candidate, probability = np.append(candidate, extra), np.append(probability, share[extra])
        bundle = np.append(bundle, len(bundles) + np.arange(len(extra)))
        bundles = bundles + [
            tuple(candidates.unseen[word]) for word in candidates.word[extra].tolist()
        ]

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
    spellings, capitalised = vocabulary.spellings, vocabulary.capitalised
    for word, root, new, script, number, chance in zip(*(c.tolist() for c in columns), strict=True):
        if root < 0:
            folded = candidates.new_lemmas[new]
            lemma = _new_lemma(vocabulary, folded, forms[word], script, number in capitalised)
        elif len(spellings[root]) == 1:
            lemma = spellings[root][0]
        else:
            lemma = _known_lemma(spellings[root], forms[word], number in capitalised)
        analyses[word].append(Analysis(lemma, bundles[number], chance, root >= 0))


def _known_lemma(spellings: list[str], form: str, capitalised: bool) -> str:
    """Picks the root's spelling whose case suits the bundle, or else the form."""
    capital = capitalised or form[:1].isupper()
    return max(spellings, key=lambda lemma: lemma[:1].isupper() == capital)


def _new_lemma(
    vocabulary: Vocabulary, lemma: str, form: str, script: int, capitalised: bool
) -> str:
    """Capitals inside the form carry over. A first capital may be the typist's, so does not."""
    if not vocabulary.orthography.keeps_case:
        if form[1:] != form[1:].lower() and not (form.isupper() or form.istitle()):
            typed = vocabulary.orthography.tidy(form)
            (cased,) = vocabulary.spell([typed[0].lower() + typed[1:]], [0], [script])
            lemma = cased if cased.lower() == lemma else lemma
        if capitalised:
            lemma = lemma[0].title() + lemma[1:]
    return normalize("NFC", lemma)
