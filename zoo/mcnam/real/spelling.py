"""Writes a folded lemma as a user expects to see it: composed, and in the right case."""

from unicodedata import normalize

from zoo.mcnam.real.vocabulary import Vocabulary


def known_lemma(spellings: list[str], form: str, capitalised: bool) -> str:
    """Of a root's spellings, the one whose case suits the bundle, or else the form."""
    capital = capitalised or form[:1].isupper()
    return max(spellings, key=lambda lemma: lemma[:1].isupper() == capital)


def new_lemma(vocabulary: Vocabulary, lemma: str, form: str, script: int, capitalised: bool) -> str:
    """Capitals inside the form carry over. A first capital may be the typist's, so does not."""
    if not vocabulary.orthography.keeps_case:
        if form[1:] != form[1:].lower() and not (form.isupper() or form.istitle()):
            typed = vocabulary.orthography.tidy(form)
            (cased,) = vocabulary.spell([typed[0].lower() + typed[1:]], [0], [script])
            lemma = cased if cased.lower() == lemma else lemma
        if capitalised:
            lemma = lemma[0].title() + lemma[1:]
    return normalize("NFC", lemma)
