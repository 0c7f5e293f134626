"""Holds out forms of known lemmas, and whole lemmas, so that no form is in two splits."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

MOST_HELD_OUT = 2000  # forms of each kind in a split; more would only slow validation


def split_rows(
    lemmas: Sequence[str],
    forms: Sequence[str],
    shares: Mapping[str, float],
    seed: int,
    most: int = MOST_HELD_OUT,
) -> list[str]:
    """The split of each row: "train", or a key of `shares`.

    A split takes its share of the lemmas with all their forms, and the same share of the forms
    from lemmas that keep a form in training. Case does not make a form or a lemma new.
    """
    forms_of, lemmas_of = defaultdict(set), defaultdict(set)
    for lemma, form in zip(lemmas, forms, strict=True):
        forms_of[lemma.casefold()].add(form.casefold())
        lemmas_of[form.casefold()].add(lemma.casefold())
    rng = random.Random(seed)
    lemma_order, form_order = sorted(forms_of), sorted(lemmas_of)
    rng.shuffle(lemma_order)
    rng.shuffle(form_order)
    shares = {name: min(share, most / len(form_order)) for name, share in shares.items()}

    held_out: dict[str, str] = {}
    for name, share in shares.items():
        for _ in range(int(share * len(forms_of))):
            held_out = dict.fromkeys(forms_of[lemma_order.pop()], name) | held_out
    if len(held_out) == len(form_order):
        held_out = {}
    spare = (form for form in form_order if form not in held_out)
    left = Counter(
        lemma for form in form_order if form not in held_out for lemma in lemmas_of[form]
    )
    for name, share in shares.items():
        wanted = int(share * len(form_order))
        while wanted and (form := next(spare, "")):
            if all(left[lemma] > 1 for lemma in lemmas_of[form]):
                left.subtract(lemmas_of[form])
                held_out[form] = name
                wanted -= 1
    return [held_out.get(form.casefold(), "train") for form in forms]
