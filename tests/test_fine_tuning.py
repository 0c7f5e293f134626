"""`zoo fit --start`"""

from pathlib import Path

import toy

from zoo import load


def test_an_analyser_learns_new_letters_lemmas_and_tags(zoo, toy_model):
    old = toy.lemmas(60)
    new = [(lemma, lemma + "ßy", "N;VOC;SG") for lemma in [*old, "žuri"]] + toy.rows([*old, "žuri"])
    data = "--data.path", toy.write(Path("new.tsv"), new), "--trainer.max_epochs", 8
    assert zoo("fit", "--start", toy_model, *data, "--model.lr", 0.005, "--output", "m").code == 0
    model = load("m")
    best = [word.analyses[0] for word in model.predict(["žurißy", "kekilarda"])]
    assert [(analysis.lemma, analysis.features[1]) for analysis in best] == [
        ("žuri", "VOC"),
        ("keki", "LOC"),
    ]
    assert model.hparams["lr"] == 0.005 and "Trained further" in model.card["source"]


def test_a_paper_model_keeps_its_modules_for_another_language(zoo):
    options = "--data.rules", "prefix", "--data.seed", 5, "--model.lr", 1e-6
    fit = "fit", "--start", "mcnam-v2-suffix", *options, "--trainer.max_epochs", 1, "--output", "m"
    assert zoo(*fit).code == 0
    old, new = load("mcnam-v2-suffix"), load("m")
    assert new.codec.answers != old.codec.answers
    assert new.core.layers[0].input.allclose(old.core.layers[0].input, atol=1e-3)


def test_a_paper_model_goes_on_with_its_own_language(zoo):
    assert zoo("fit", "--start=mcnam-v2-prefix", "--trainer.max_epochs=1", "--output=m").code == 0
    assert load("m").generated_language == load("mcnam-v2-prefix").generated_language
    assert "before_accuracy" in load("m").card["fine_tuning"]


def test_a_parser_keeps_what_it_knew_and_its_credit(zoo, treebank_file):
    data = "--data.path", treebank_file, "--trainer.max_epochs", 1, "--finish", 0
    assert zoo("fit", "--start", "parser-fr", *data, "--output", "m").code == 0
    old, new = load("parser-fr"), load("m")
    assert "[vous AGENT] [prenez ACTION]" in str(new.predict(["vous prenez la rue"])[0])
    before, after = (model.hparams["vocabulary"]["features"] for model in (old, new))
    assert after[: len(before)] == before and len(after) > len(before)
    assert new.card["credit"] == old.card["credit"] and "name" not in new.card
    assert any(not weight.equal(old.state_dict()[k]) for k, weight in new.state_dict().items())


def test_a_found_net_learns_a_new_category(zoo):
    frames = load("nas-acceptability").hparams["vocabulary"]["columns"][1]["values"]
    rows = [
        f"{verb}\t{frame}\t{n}" for frame in frames for n, verb in enumerate(["blick", "glorp"])
    ]
    Path("new.tsv").write_text("\n".join(["verb\tframe\tlabel", *rows]))
    fit = "fit", "--start", "nas-acceptability", "--data.path", "new.tsv", "--model.lr", 1
    assert zoo(*fit, "--output", "m").code == 0
    judged = load("m").predict({"verb": verb, "frame": frames[0]} for verb in ("blick", "glorp"))
    assert [result.label for result in judged] == [0, 1]


def test_it_resumes_only_from_the_same_start(zoo, refused, toy_model, fit_toy):
    fit = *fit_toy, "--finish=0", "--output=m", "--trainer.max_epochs"
    assert zoo(*fit, 1, "--start", toy_model).code == 0
    assert "another --start" in refused(*fit, 2, "--resume")
    assert "would remove" in refused(*fit, 2, "--overwrite", "--start=m/training/split.ckpt")
    assert zoo(*fit, 2, "--resume", "--start", toy_model).code == 0


def test_the_card_says_when_the_first_model_may_have_seen_the_test_rows(zoo, treebank_file):
    Path("dev.conllu").write_text(treebank_file.read_text().replace("he\t", "hat\t"))
    data = "--data.path", treebank_file, "--data.test_path=dev.conllu", "--trainer.max_epochs=1"
    assert zoo("fit", "--start", "parser-fr", *data, "--output", "m").code == 0
    assert "The earlier model may have" in Path("m/README.md").read_text()


def test_sizes_and_classes_cannot_change(refused, toy_model, toy_file):
    start = "fit", "--start", toy_model, "--data.path", toy_file
    assert "keeps its sizes" in refused(*start, "--model.letter_units", 5)
    assert "another class" in refused(*start, "--model", "zoo.mcnam.MCNAMV1")


def test_data_for_another_task_is_refused(refused, fit_toy, treebank_file):
    trees = "--config", "parser-treebank", "--data.path", treebank_file
    assert "not a corpus for morphology" in refused("fit", "--start", "mcnam-tgl", *trees)
    assert "not a corpus for parsing" in refused("test", "--ckpt_path", "parser-en", *fit_toy[1:])
