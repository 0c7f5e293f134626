"""What an MCNAM makes of text that is not simply one word."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import toy

from datamodules.unimorph.datamodule import UniMorphDataModule
from zoo import ZooError, load
from zoo.mcnam import Analyser

stored = cache(load)


@pytest.mark.parametrize(
    ("name", "word", "typed"),
    [
        ("mcnam-deu", "Zeitungen", ["Zeitungen,", "„Zeitungen“.", "(Zeitungen)", "Zeitungen-"]),
        ("mcnam-fin", "talossa", ["'talossa'", "talossa?!", "ta\u0301lossa", "- talossa …\n"]),
        ("mcnam-heb", "כתבתי", ["כָּתַבְתִּי", "כתבתי."]),
        ("mcnam-v2-suffix", "zikeza", ["Zikeza,", "zi\u0301keza"]),
    ],
)
def test_stray_punctuation_and_unseen_marks_change_nothing(name, word, typed):
    plain, *others = stored(name).predict([word, *typed])
    assert plain.analyses and [other.form for other in others] == typed
    for other in others:
        assert other.analyses[0].lemma == plain.analyses[0].lemma
        assert other.analyses[0].probability == pytest.approx(plain.analyses[0].probability, 1e-3)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mcnam-deu", "Die Kinder lesen Zeitungen.", "several words"),
        ("mcnam-deu", "Zeitungen\t12", "columns"),
        ("mcnam-deu", "Zeitungen;12", "';'"),
        ("mcnam-gle", "Tá an aimsir go breá inniu", "several words"),
        ("mcnam-gle", "bagún 12", "several words"),
        ("mcnam-heb", "הילד כתב מכתב", "several words"),
    ],
)
def test_what_is_not_one_word_is_refused_by_its_cause(name, text, cause):
    (word,) = stored(name).predict([text])
    assert cause in word.error and not word.analyses


def test_blanks_and_punctuation_that_training_had_are_read(train, tmp_path):
    lemmas = [*toy.lemmas(120), "etc."]
    rows = [(lemma, f"on {lemma}nut", "V;PRF") for lemma in lemmas[:-1]]
    rows += [(lemma, lemma + "'", "V;IMP") for lemma in lemmas[:40]]
    rows += [(lemma, lemma, "V;NFIN") for lemma in lemmas]
    model = train(Analyser(), UniMorphDataModule(toy.write(tmp_path / "a", sorted(rows)), 0, 0), 8)
    *words, sentence = model.predict(["on kamotunut.", "kamotu'", "etc.", "kamotu.", "se on etc."])
    assert [(word.analyses[0].lemma, word.analyses[0].features[1]) for word in words] == [
        ("kamotu", "PRF"),
        ("kamotu", "IMP"),
        ("etc.", "NFIN"),
        ("kamotu", "NFIN"),
    ]
    assert sentence.error


def test_predict_takes_the_cells_of_a_table_and_never_its_names():
    model, forms = stored("mcnam-fin"), ["talossa", "linjassa"]
    table = pd.DataFrame({"sana": forms})
    for inputs in table, table.sana, table.to_numpy(), np.array(forms), iter(forms):
        assert model.predict(inputs) == model.predict(forms)
    for inputs in table.assign(count=1), {"sana": forms}, b"talossa", None:
        with pytest.raises(ZooError, match="list of words"):
            model.predict(inputs)


def test_results_share_no_list():
    first, second, other = stored("mcnam-fin").predict(["talossa", "talossa", "linjassa"])
    first.analyses[0].features.append("MINE")
    assert second.analyses[0].features == other.analyses[0].features != first.analyses[0].features
