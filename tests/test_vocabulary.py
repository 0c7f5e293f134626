from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo.mcnam.real.dimensions import infer_dimensions
from zoo.mcnam.real.encoding import encode_words
from zoo.mcnam.real.lexicon import LemmaShapes
from zoo.mcnam.real.orthography import Orthography
from zoo.mcnam.real.scripts import DROP, KEEP
from zoo.mcnam.real.vocabulary import NO_SCRIPT, Vocabulary, build_vocabulary

words = st.text("abcä", min_size=1, max_size=7)


def vocabulary_of(pairs):
    lemmas, forms = zip(*pairs, strict=True)
    return Vocabulary(
        build_vocabulary({"lemma": lemmas, "form": forms, "features": [["N"]] * len(pairs)})
    )


def proposals(vocabulary, forms):
    forms = vocabulary.orthography.fold_all(forms)
    batch = encode_words(vocabulary, forms, [False])
    fits = batch.fit_word.tolist(), batch.fit_script.tolist()
    spelled = zip(*fits, vocabulary.spell(forms, *fits), strict=True)
    return forms, [fit for fit in spelled if fit[1] != NO_SCRIPT]


@given(st.lists(st.tuples(words, words), min_size=1, max_size=12))
def test_some_script_spells_each_lemma_that_shares_a_letter_with_its_form(pairs):
    vocabulary = vocabulary_of(pairs)
    forms, fits = proposals(vocabulary, [form for _, form in pairs])
    for index, (lemma, _) in enumerate(pairs):
        lemma = vocabulary.orthography.fold(lemma)
        spelled = {text for word, _, text in fits if word == index}
        assert (lemma in spelled) or not set(lemma) & set(forms[index])


@given(st.lists(st.tuples(words, words), min_size=1, max_size=12), st.lists(words, min_size=1))
def test_bit_sets_find_exactly_the_scripts_that_fit(pairs, others):
    def matches(pattern, text):
        return all(a in (KEEP, DROP, b) for a, b in zip(pattern, text, strict=False))

    vocabulary = vocabulary_of(pairs)
    forms, fits = proposals(vocabulary, others)
    assert {fit[:2] for fit in fits} == {
        (word, number)
        for word, form in enumerate(forms)
        for number, (start, _, end, _) in enumerate(vocabulary.scripts)
        if number != NO_SCRIPT
        and len(start + end) < len(form)
        and matches(start, form)
        and matches(end[::-1], form[::-1])
    }


def test_reduplication_carries_over_to_new_syllables():
    stems = ["basa", "kain", "luto", "sulat", "tulog", "pili", "dala", "hiram"]
    vocabulary = vocabulary_of([(stem, f"nag{stem[:2]}{stem}") for stem in stems])
    assert "mura" in {text for *_, text in proposals(vocabulary, ["nagmumura"])[1]}


def test_lemma_shapes_are_a_distribution_that_favours_the_familiar():
    vocabulary = vocabulary_of([(lemma, lemma) for lemma in ("ab", "abab", "b", "bab")])
    shapes, strings, longest = LemmaShapes(vocabulary), [""], [""]
    for _ in range(10):
        longest = [text + letter for text in longest for letter in "ab"]
        strings += longest
    assert 0.7 < np.exp(shapes.log_probabilities(strings)).sum() <= 1
    familiar, strange = shapes.log_probabilities(["babab", "bbaaa"])
    assert familiar > strange + 2
    assert shapes.log_probabilities(["bbaaa"])[0] == pytest.approx(strange)


def test_dimensions_follow_contrasts():
    bundles = [[person, tense] for person in ("1SG", "2SG", "3PL") for tense in ("PST", "FUT")]
    assert infer_dimensions(bundles) == [["1SG", "2SG", "3PL"], ["FUT", "PST"]]


@given(st.lists(st.sets(st.sampled_from("ABCDEFGH"), min_size=1), min_size=1))
def test_each_tag_has_one_dimension_and_no_companion_in_it(bundles):
    dimensions = infer_dimensions(bundles)
    assert sorted(tag for tags in dimensions for tag in tags) == sorted(set().union(*bundles))
    for tags in dimensions:
        assert not any({a, b} <= bundle for a, b in combinations(tags, 2) for bundle in bundles)


@pytest.mark.parametrize(
    ("forms", "typed", "same_as"),
    [
        (["naʼa"], "Na’A", "naʼa"),
        (["kapı", "iş"], "KAPI İŞ", "kapı iş"),
        (["λόγος"], "ΛΌΓΟΣ", "λόγος"),
        (["an bád"], " an\u00a0 ba\u0301d ", "an bád"),
    ],
)
def test_typing_habits_fold_away(forms, typed, same_as):
    fold = Orthography(**Orthography.settings(forms)).fold
    assert fold(typed) == fold(same_as)


def test_contrasts_of_the_language_do_not_fold_away():
    fold = Orthography(**Orthography.settings(["taNa", "tana", "kaS", "k'a", "kʼa"])).fold
    assert fold("taNa") != fold("tana") and fold("k'a") != fold("kʼa")


@given(st.lists(st.text("aΣ'\u0301 \t\0İ", max_size=5)))
def test_folding_in_bulk_equals_folding_each(texts):
    orthography = Orthography(**Orthography.settings(["aʼ"]))
    assert orthography.fold_all(texts) == list(map(orthography.fold, texts))
