"""Finds words to show a model with. It stores no forms, only a checksum for each paradigm cell."""

from unicodedata import normalize

import numpy as np
import torch

from zoo.mcnam.real.encoding import encode_words
from zoo.mcnam.real.lexicon import Paradigms
from zoo.mcnam.real.scripts import DROP, KEEP
from zoo.mcnam.real.vocabulary import Vocabulary

ROOTS, FORMS, TRIED_ROOTS, TRIED_SCRIPTS = 6, 5, 60, 30


def trained_forms(vocabulary: Vocabulary, paradigms: Paradigms) -> list[str]:
    """Runs the commonest scripts backwards from some lemmas, and keeps what training saw."""
    scripts = [vocabulary.scripts[number] for number in np.argsort(-vocabulary.support)]
    scripts = [own for own in scripts if not {KEEP, DROP} & {*"".join(own)}]
    found = []
    for lemma, root in [*vocabulary.roots.items()][:: len(vocabulary.roots) // TRIED_ROOTS + 1]:
        guesses = (
            start + lemma.removeprefix(old_start).removesuffix(old_end) + end
            for start, old_start, end, old_end in scripts
            if lemma.startswith(old_start) and lemma.endswith(old_end)
        )
        forms = [*filter(None, dict.fromkeys([lemma, *guesses]))][:TRIED_SCRIPTS]
        checksums = encode_words(vocabulary, forms, [False]).checksums()
        is_trained = torch.isin(checksums, paradigms.cells[1 + root].cpu()).numpy()
        found.append([normalize("NFC", forms[n]) for n in np.flatnonzero(is_trained)[:FORMS]])
    return [form for own in sorted(found, key=len, reverse=True)[:ROOTS] for form in own]
