import pickle
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.artificial.language import draw_language
from datamodules.artificial.rules import built_in_rules
from zoo.io.errors import ZooError


@pytest.mark.parametrize(
    ("name", "root", "forms"),
    [
        ("suffix", "vibun", "vibuni vibuna"),
        ("prefix", "vibun", "ivibun avibun"),
        ("infix", "vibun", "vikbun vinbun"),
        ("circumfix", "vibun", "ivibuni avibuna"),
        ("mutation", "vibun", "vibun vibũn"),
        ("deletion", "vibun", "vibun vibu"),
        ("template", "vbn", "vaban vbaan"),
        ("reduplication", "vibun", "vibun vivibun"),
        ("two-suffix", "migon", "migonis migonik migonas migonak"),
        ("two-prefix", "migon", "simigon kimigon samigon kamigon"),
        ("prefix-suffix", "migon", "umigoni umigona emigoni emigona"),
    ],
)
def test_each_rule_gives_its_forms(name, root, forms):
    (rule,) = ArtificialDataModule(name).rules
    assert ["".join(rule.inflect(list(root), bundle)) for bundle in rule.bundles] == forms.split()


@given(st.sampled_from(list(built_in_rules())), st.integers(0, 10**6))
def test_a_language_has_no_homophones_and_trains_every_root(name, seed):
    data = ArtificialDataModule(name)
    train, test = draw_language(data.rules[0], data.inventory, 1 / 3, seed)
    assert len(train) == 2 * len(test) == 20 * len(data.rules[0].bundles)
    assert len({entry.form for entry in train + test}) == len(train + test)
    roots = {entry.lemma for entry in train}
    assert roots >= {entry.lemma for entry in test}
    assert Counter(map(len, roots)) == ({3: 30} if name == "template" else {3: 15, 5: 15})
    assert (train, test) == draw_language(data.rules[0], data.inventory, 1 / 3, seed)


def test_there_are_19_phones_and_24_with_nasal_vowels():
    for rule, count in ("suffix", 19), ("mutation", 24):
        rows = ArtificialDataModule(rule, languages=5).rows("train")
        assert len({phone for word in rows["phones"] for phone in word}) == count


def declared(mark, **more):
    return {"rules": "mine", "declare": {"mine": {"inflections": [{"A": {}, "B": mark}]}}, **more}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (declared({"sufix": "a"}), "no operation 'sufix'"),
        (declared({"suffix": "x"}), "'x', which is not a phone"),
        (declared({"suffix": False}), "in quotes"),
        (declared({}), "without homophones"),
        (declared({"template": "CaC"}), "needs roots of 2 phones"),
        ({"rules": "=cmd", "declare": {"=cmd": {}}}, "letters, digits and hyphens"),
        ({"roots": {"CV": 71}}, "no 71 roots"),
        ({"roots": {"CXC": 3}}, "must consist of C and V"),
        ({"roots": {"CVCVC": 10**6}}, "limit"),
        ({"phones": {"p": "stop", "t": "stop"}}, "equal features"),
        ({"test": 0.9}, "no form to train on"),
    ],
)
def test_a_bad_declaration_is_named(settings, message):
    with pytest.raises(ZooError, match=message):
        ArtificialDataModule(**settings).rows("train")


def test_every_rule_can_be_pickled_for_spawned_processes():
    data = ArtificialDataModule(list(built_in_rules()))
    assert pickle.loads(pickle.dumps(data)).rows("train") == data.rows("train")
