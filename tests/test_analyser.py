import copy
from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest
import torch
import toy
from pytorch_lightning import Trainer
from torch.utils.data import DataLoader

from datamodules.unimorph.datamodule import UniMorphDataModule
from datamodules.unimorph.reader import read_unimorph
from zoo import ZooError, load
from zoo.mcnam import Analyser, Analysis, Word
from zoo.tasks.morphology.scores import score_words
from zoo.training.quiet import quiet_lightning


def first(model, form):
    best = model.predict([form])[0].analyses[0]
    return best.lemma, set(best.features), best.known_lemma


def test_the_saved_model_knows_every_row(toy_model):
    rows = toy.rows(toy.lemmas(60))
    for (lemma, _, tags), word in zip(
        rows, load(toy_model).predict(r[1] for r in rows), strict=True
    ):
        sure = [(a.lemma, a.features, a.known_lemma) for a in word.analyses if a.probability > 0.8]
        assert (lemma, tags.split(";"), True) in sure


def test_new_lemmas_are_spelled_out_and_not_forced_onto_known_ones(toy_model, tmp_path):
    new = sorted(set(toy.lemmas(40, seed=1)) - set(toy.lemmas(60)))
    scores = load(toy_model).evaluate(
        read_unimorph(str(toy.write(tmp_path / "new", toy.rows(new))))
    )
    assert scores["new_lemma_accuracy"] > 0.95 and "known_lemma_accuracy" not in scores


def test_a_new_combination_of_familiar_tags_is_found(train, tmp_path):
    marks = {"": "", ";PSS1": "m", ";PSS2": "ng"}
    cases = {"NOM": "", "DAT": "ga", "LOC": "da", "GEN": "nin"}
    rows = [
        (lemma, lemma + plural + mark + ending, f"N;{number};{case}{owner}")
        for lemma in toy.lemmas(25)
        for number, plural in toy.NUMBERS.items()
        for owner, mark in marks.items()
        for case, ending in cases.items()
    ]
    unseen = [row for row in rows if row[2] == "N;PL;DAT;PSS1"]
    data = UniMorphDataModule(toy.write(tmp_path / "a", [row for row in rows if row not in unseen]))
    scores = train(Analyser(), data, 25).evaluate(
        read_unimorph(str(toy.write(tmp_path / "b", unseen)))
    )
    assert scores["accuracy"] > 0.7


@pytest.mark.parametrize(
    "settings",
    [
        {"modules": [{"units": 32, "cell": "gru", "backward": True}]},
        {"modules": [{"units": 16, "cell": "lstm", "backward": True}] * 2, "adaptive": True},
        {
            "modules": [
                {"units": 32, "cell": "time-delay", "tasks": ["root", "SG"]},
                {"units": 16, "cell": "lstm", "backward": True, "tasks": ["inflection"]},
            ]
        },
    ],
    ids=["V1", "adaptive", "own assignment"],
)
def test_any_wiring_learns_and_reloads(settings, train, toy_file, tmp_path):
    data = UniMorphDataModule(toy_file)
    model = train(Analyser(**settings), data, 12)
    scores = model.evaluate(data.rows("test"))
    assert scores["accuracy"] > 0.8
    if settings.get("adaptive"):
        assert (model.network.core.wiring.gates() - 0.5).abs().max() > 0.01
    model.save_pretrained(tmp_path / "model")
    assert load(tmp_path / "model").evaluate(data.rows("test")) == scores


def test_a_loaded_model_fine_tunes_on_new_letters_lemmas_and_tags(toy_model, train, tmp_path):
    rows = toy.rows(toy.lemmas(60)[:10]) + [
        (w, w + "zö", "N;ABL;SG") for w in toy.lemmas(40, seed=2)
    ]
    model = train(load(toy_model), UniMorphDataModule(toy.write(tmp_path / "more", rows), 0, 0), 10)
    assert first(model, rows[-1][1]) == (rows[-1][0], {"N", "ABL", "SG"}, True)
    old = toy.lemmas(60)[-1]
    assert first(model, old + "larda") == (old, {"N", "LOC", "PL"}, True)


def test_fine_tuning_respects_frozen_layers_old_tags_and_the_licence(train, tmp_path):
    model = load("mcnam-fin")
    model.network.core.requires_grad_(False)
    core, tags = copy.deepcopy(model.network.core.state_dict()), len(model.vocabulary.tags)
    rows = [("talo", "talossa", "n;in+ess;sg")]
    train(model, UniMorphDataModule(toy.write(tmp_path / "mine.tsv", rows)), 2)
    torch.testing.assert_close(model.network.core.state_dict(), core, atol=0, rtol=0)
    assert len(model.vocabulary.tags) == tags and model.knows("talo")
    assert model.card["data"].startswith("mine.tsv") and model.card["license"] == "cc-by-sa-3.0"
    assert not model.card.keys() & {"name", "metrics", "command", "language"}


def test_a_trainer_predicts_plain_words():
    with quiet_lightning():
        trainer = Trainer(accelerator="cpu", barebones=True)
        (words,) = trainer.predict(load("mcnam-fin"), DataLoader(["on", "ei"], batch_size=2))
    assert [word.form for word in words] == ["on", "ei"]


def test_hangul_is_analysed_below_the_syllable(train, tmp_path):
    def past(stem):  # adds the final consonant of 갔
        return stem[:-1] + chr(ord(stem[-1]) + 20) + "다"

    stems = [a + b for a in "가나도무비서" for b in "가자서타파"]
    rows = [(s + "다", f, t) for s in stems for f, t in ((past(s), "V;PST"), (s + "고", "V;CVB"))]
    model = train(Analyser(), UniMorphDataModule(toy.write(tmp_path / "kor", rows), 0, 0), 40)
    assert first(model, past("무나")) == ("무나다", {"V", "PST"}, False)


def test_finnish_known_and_new_lemmas():
    finnish = load("mcnam-fin")
    assert first(finnish, "linjassa") == ("linja", {"N", "IN+ESS", "SG"}, True)
    assert first(finnish, "talossa") == ("talo", {"N", "IN+ESS", "SG"}, False)
    assert first(finnish, "linjastossa") == ("linjasto", {"N", "IN+ESS", "SG"}, False)


@pytest.mark.parametrize(
    ("name", "form", "typed"),
    [
        ("mcnam-fin", "talossa", ["Talossa", "TALOSSA", " talossa\u200e "]),
        ("mcnam-fin", "kylässä", [normalize("NFD", "kylässä")]),
        ("mcnam-nav", "naʼashʼąąh", ["na'ash'ąąh", "Na’ash’ąąh"]),
        ("mcnam-deu", "Sicheln", ["sicheln", "SICHELN"]),
    ],
)
def test_typing_habits_do_not_change_the_lemma(name, form, typed):
    model = load(name)
    assert {first(model, each)[0] for each in typed} == {first(model, form)[0]}


def test_german_nouns_keep_their_capital_and_list_each_case():
    (word,) = load("mcnam-deu").predict(["Zeitungen"])
    assert {(a.lemma, a.features[1]) for a in word.analyses if a.probability > 0.5} == {
        ("Zeitung", case) for case in ("NOM", "ACC", "DAT", "GEN")
    }


def test_odd_inputs_keep_their_places():
    forms = ["", "привет", "linjassa", "a" * 201, "😀", None, "12", "\ud800\0", "a" * 200, "ää\n"]
    words = load("mcnam-fin").predict(forms)
    assert [bool(word.analyses) for word in words] == [0, 0, 1, 0, 0, 0, 0, 0, 1, 1]
    assert [index for index, word in enumerate(words) if "error" in word.to_dict()] == [3, 5]
    assert load("mcnam-fin").predict([]) == []
    with pytest.raises(ZooError, match="list of words"):
        load("mcnam-fin").predict("talossa")


def test_a_prediction_depends_neither_on_its_batch_nor_on_other_threads():
    model = load("mcnam-fin")
    forms = [stem + end for stem in toy.lemmas(400) for end in ("ssa", "iden", "llensa" * 3)]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda form: model.predict([form])[0], forms[::20]))
    for one, many in zip(alone, model.predict(forms)[::20], strict=True):
        chances = [[a.probability for a in word.analyses] for word in (one, many)]
        assert chances[0] == pytest.approx(chances[1], abs=2e-4)
        assert chances[0] == sorted(chances[0], reverse=True)
        assert one.analyses[0].lemma == many.analyses[0].lemma


def test_scores_count_any_gold_analysis_and_calibration():
    gold = {("a", frozenset("X")), ("a", frozenset("Y"))}
    guesses = [("a", "Y", 0.95), ("a", "Z", 0.95), ("b", "X", 0.25)]
    words = [Word("f", [Analysis(lemma, [tag], p, True)]) for lemma, tag, p in guesses]
    result = score_words([*words, Word("g", [])], {"f": gold, "g": gold}, lambda lemma: True)
    assert (result["accuracy"], result["root_accuracy"], result["inflection_accuracy"]) == (
        0.25,
        0.5,
        0.5,
    )
    assert result["calibration_error"] == pytest.approx((2 * 0.45 + 0.25) / 4)
