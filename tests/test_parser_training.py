"""Fitting subnets alone and together, and assembling them."""

import json
from pathlib import Path

import pytest
import torch
from parses import NOUNS, VERBS, conllu, roles, toy_treebank
from safetensors.torch import save_file

from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.treebank.datamodule import TreebankDataModule
from zoo import ZooError, load
from zoo.parser import PaperParser, PaperPhrase, PaperRoles, TreebankParser, assemble

LEVELS = ["phrase", "structure", "roles", "interclause"]
FEW = ["--data.sentences", 40, "--data.held_out", 10]


@pytest.fixture
def fit(zoo, treebank_file):
    def run(config, output, *more, epochs=2):
        data = FEW if "paper" in config else ["--data.path", treebank_file, "--finish", 0]
        arguments = ["--config", config, *data, "--trainer.max_epochs", epochs, *more]
        assert zoo("fit", *arguments, "--output", output).code == 0
        return load(output)

    return run


def same_weights(first, second):
    first, second = first.state_dict(), second.state_dict()
    return first.keys() == second.keys() and all(first[k].equal(second[k]) for k in first)


@pytest.mark.parametrize("config", ["parser-paper", "parser-treebank"])
def test_subnets_fitted_alone_assemble_into_the_parser_fitted_at_once(config, fit, zoo, refused):
    whole = fit(config, "whole")
    for level in LEVELS:
        assert "accuracy" in fit(f"{config}-{level}", level).card["metrics"]
    assert zoo("assemble", *LEVELS, "--output", "joined").code == 0
    assert same_weights(load("joined"), whole) and "metrics" not in load("joined").card
    assert not same_weights(fit(config, "other", "--seed_everything", 1), whole)
    assert "needs these subnets: roles, interclause" in refused(
        "assemble", *LEVELS[:2], "--output=x"
    )
    assert "--overwrite" in refused("assemble", *LEVELS, "--output", "joined")
    assert "zoo assemble" in refused("run", "roles", "John left")


@pytest.mark.parametrize("config", ["parser-paper", "parser-treebank"])
def test_structure_and_interclause_as_one_module(config, fit):
    whole, joint = fit(config, "whole", "--model.clauses", "{}"), fit(f"{config}-clauses", "joint")
    assert list(whole.parts) == ["phrase", "clauses", "roles"]
    assert same_weights(assemble(whole, joint), whole)
    stream = whole.stream()
    stream.feed("dog")
    assert stream.finish() == whole.predict(["dog"])[0]
    with pytest.raises(ZooError, match="one module"):
        assemble(whole, fit(f"{config}-structure", "structure"))


def test_one_subnet_is_swapped_and_the_rest_stay(fit):
    old, new = load("parser-paper"), fit("parser-paper-roles", "mine", "--model.units", 8)
    swapped = assemble("parser-paper", "mine")
    assert same_weights(swapped.part("roles"), new)
    assert same_weights(swapped.part("phrase"), old.part("phrase"))
    old.part("roles").save_pretrained("old-roles")
    assert same_weights(assemble(swapped, "old-roles"), old)


def test_parts_that_do_not_fit_are_refused_by_name(fit, refused, zoo):
    fit("parser-treebank-roles", "mine", epochs=1)
    for whole in "parser-paper", "parser-fr":
        message = refused("assemble", whole, "mine", "--output", "out")
        assert f"The roles subnet of mine does not fit {whole}" in message
    assert "mcnam-fin is a model of morphology" in refused("assemble", "mcnam-fin", "--output=out")
    fit("parser-treebank-roles", "fitting", "--model.word_level.like", "parser-fr", epochs=1)
    assert zoo("assemble", "parser-fr", "fitting", "--output", "out").code == 0


def test_a_borrowed_word_level_learns_roles_that_are_labelled_otherwise(fit):
    small = "--model.units", 32, "--data.batch_size", 64
    model = fit(
        "parser-treebank-roles", "m", "--model.word_level.like", "parser-en", *small, epochs=6
    )
    assert model.card["metrics"]["role_f1"] > 0.9


@pytest.mark.parametrize("config", ["parser-paper", "parser-treebank"])
def test_a_resumed_run_ends_like_an_unbroken_one(config, fit):
    every_epoch = json.dumps(
        {
            "class_path": "ModelCheckpoint",
            "init_args": {"dirpath": "steps", "save_top_k": -1, "filename": "{epoch}"},
        }
    )
    whole = fit(config, "whole", "--trainer.callbacks", every_epoch, epochs=3)
    assert same_weights(
        fit(config, "resumed", "--ckpt_path", "steps/epoch=0.ckpt", epochs=3), whole
    )
    assert load("steps/epoch=0.ckpt").predict(["the dog"])[0].words == ["the", "dog"]


def test_a_users_treebank_with_the_defaults(zoo, treebank_file):
    assert (
        zoo(
            "fit", "--config", "parser-treebank", "--data.path", treebank_file, "--output", "m"
        ).code
        == 0
    )
    (parse,) = load("m").predict(["A zebra was helped by the cat"])
    assert roles(parse) == {"helped": {"PATIENT": "zebra", "AGENT": "cat"}}
    assert json.loads(zoo("evaluate", "m", treebank_file, "--json").out)["role_f1"] > 0.98
    card = Path("m/README.md").read_text()
    assert "roles from dependency relations" in card and str(treebank_file.parent) not in card


def test_a_test_file_stays_out_of_training(fit, tmp_path):
    other = toy_treebank(tmp_path / "dev.conllu", 7)
    other.write_text(other.read_text().replace("he\t", "hat\t"))
    card = fit("parser-treebank", "m", "--data.test_path", other, "--finish", 1, epochs=1).card
    assert card["metrics"]["sentences"] == 7 and "all_rows" not in card


def test_distilled_vectors_need_their_model_only_for_training(fit, tmp_path):
    (source := tmp_path / "bert").mkdir()
    pieces = ["[PAD]", "the", "##s", *NOUNS, *VERBS]
    (source / "vocab.txt").write_text("\n".join(pieces))
    table = torch.randn(len(pieces), 8, generator=torch.Generator().manual_seed(0))
    save_file({"embeddings.word_embeddings.weight": table}, source / "model.safetensors")
    settings = "--model.word_level.vectors", source, "--model.word_level.vector_size", 4
    fit("parser-treebank", "m", *settings, epochs=1)
    source.rename(tmp_path / "gone")
    _, vectors = load("m").word_level.look_up(["dog", "DOG", "dogs", "???"])
    assert (vectors[0] == vectors[1]).all() and (vectors[0] != vectors[2]).any()
    assert not vectors[3].any()
    assert str(tmp_path) not in Path("m/config.json").read_text()


def test_only_shared_gates_serve_blocks_that_training_never_filled(train):
    class Short(GrammarDataModule):
        def vary(self, rows, rng):
            return [row for row in rows if len(row["phrases"]) <= 4] * 3

    data = Short(sentences=400, held_out=100, batch_size=160)
    shared, unshared = (
        train(PaperPhrase(shared=is_shared), data, 6) for is_shared in (True, False)
    )
    scores = [model.evaluate(data.rows("test"))["phrase_f1"] for model in (shared, unshared)]
    assert scores[0] > scores[1] + 0.1


def test_unshared_role_modules_stream_like_batches(train):
    data = GrammarDataModule(sentences=40, held_out=0)
    parser = assemble("parser-paper", train(PaperRoles(shared=False), data, 3))
    stream = parser.stream()
    for word in (words := "The dog who John says barked left".split()):  # noqa: SIM905
        stream.feed(word)
    assert stream.finish() == parser.predict([words])[0]


def test_without_rehearsal_a_parser_soon_learns_another_language(train, treebank_file):
    model = load("parser-fr")
    model.hparams["rehearsal"] = 0
    train(model, TreebankDataModule(treebank_file), 6)
    assert roles(*model.predict(["The cat chased a dog"]))["chased"]["PATIENT"] == "dog"
    assert "metrics" not in model.card


def test_subnets_in_threads_learn_as_they_do_in_turn(train):
    data, models = GrammarDataModule(sentences=40, held_out=0), []
    for cores in 2, 1:
        torch.set_num_threads(cores)
        models.append(train(PaperParser(), data, 2))
    torch.testing.assert_close(*(model.state_dict() for model in models), atol=5e-3, rtol=0)


def test_mistaken_settings_are_named(refused, treebank_file):
    fit = "fit", "--config", "parser-treebank", "--data.path", treebank_file
    assert "Did you mean 'units'" in refused(*fit, "--model.roles.unit", 8)
    assert "lookahead" in refused(*fit, "--model.phrase.lookahead", 9)
    assert "units" in refused(*fit, "--model.phrase.units", "many")
    assert "reach" in refused(*fit, "--model.roles.reach", "[2.5, 3]")
    assert (
        refused("fit", "--config=parser-paper", "--data.test_path=x").count("another config") == 1
    )
    assert "PropBank" in refused(*fit, "--data.generated", 10)
    with pytest.raises(ZooError, match="no vocabulary"):
        PaperParser().predict(["John left"])


def test_foresight_lets_a_far_later_verb_revise_a_role(train, tmp_path):
    """Five phrases after a noun, a verb shows that the noun was its subject, and no object."""

    def sentence(noun, verb, goes_on):
        last = "left/VERB/0/root" if goes_on else "now/ADV/1/advmod"
        start = (
            f"{verb}/VERB/8/advcl {noun}/NOUN/8/nsubj"
            if goes_on
            else f"{verb}/VERB/0/root {noun}/NOUN/1/obj"
        )
        return conllu(f"{start} {'here/ADV/2/advmod ' * 5}{last}")

    cases = [(noun, verb, goes_on) for noun in NOUNS for verb in VERBS for goes_on in (False, True)]
    (file := tmp_path / "paths.conllu").write_text("".join(sentence(*case) for case in cases))
    small = {"units": 24, "width": 24, "pair_units": 16, "dropout": 0.0, "lr": 0.02}
    # The clauses would give the answer away, so they are out of the Structure subnet's reach.
    model = TreebankParser(
        small, small | {"reach": [2, 2]}, small | {"foresight": 8, "muon": True}, small
    )
    model = train(model, TreebankDataModule(str(file), None, 0, 0, noise=0, batch_size=64), 10)
    stream = model.stream()
    *_, before = (stream.feed(word) for word in ["called", "dog", *["here"] * 5])
    stream.feed("now")
    assert roles(stream.finish()) == {"called": {"PATIENT": "dog"}}
    stream.revoke()
    stream.feed("left")
    assert roles(stream.finish()) == {"called": {}, "left": {"AGENT": "dog"}}
    assert stream.parse == model.predict([[*before.words, "left"]])[0]
