import json
from pathlib import Path

import numpy as np
import pytest
from parses import attachments, conllu, roles, texts

from datamodules.grammar.datamodule import GrammarDataModule
from zoo import ZooError, load

FIGURE_2 = "The dog who ate the snake was given a bone"


@pytest.fixture(scope="module")
def parser():
    return load("parser-paper")


def test_figure_2(parser):
    assert str(*parser.predict([FIGURE_2])).splitlines()[1:] == [
        "  Clause 1: [The dog RECIPIENT] [was given ACTION] [a bone PATIENT]",
        "  Clause 2: [who AGENT] [ate ACTION] [the snake PATIENT] (RELATIVE to Clause 1, The dog)",
    ]


def test_the_result_has_the_documented_form(parser):
    def phrase(start, end, clause):
        return {"start": start, "end": end, "head": end - 1, "clause": clause, "modifies": None}

    def clause(action, agent, **links):
        return {"action": action, "roles": [{"role": "AGENT", "phrase": agent}], **links}

    assert parser.predict(["The dog who barked left"])[0].to_dict() == {
        "words": ["The", "dog", "who", "barked", "left"],
        "phrases": [phrase(0, 2, 0), phrase(2, 3, 1), phrase(3, 4, 1), phrase(4, 5, 0)],
        "clauses": [
            clause(3, 0, relation="MAIN", parent=None, antecedent=None),
            clause(2, 1, relation="RELATIVE", parent=0, antecedent=0),
        ],
    }


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    {
        "Fido dug up a bone near the tree in the garden.": {
            "dug": {"AGENT": "Fido", "PATIENT": "bone"}
        },
        "I know the man who John says Mary gave the book": {
            "know": {"AGENT": "I", "PATIENT": "man"},
            "says": {"AGENT": "John", "PATIENT": "gave"},
            "gave": {"AGENT": "Mary", "PATIENT": "book", "RECIPIENT": "who"},
        },
        "John gave the bone to the dog": {
            "gave": {"AGENT": "John", "PATIENT": "bone", "RECIPIENT": "dog"}
        },
        "Peter promised the mitt to the boy": {
            "promised": {"AGENT": "Peter", "PATIENT": "mitt", "RECIPIENT": "boy"}
        },
        "We am happy": {"am": {"PATIENT": "We", "ATTRIBUTE": "happy"}},
        "Peter was gave a bone to Fido": {
            "gave": {"AGENT": "Peter", "PATIENT": "bone", "RECIPIENT": "Fido"}
        },
        "Mary wants to leave": {
            "wants": {"AGENT": "Mary", "PATIENT": "leave"},
            "leave": {"AGENT": "Mary"},
        },
        "John told Mary that he has a dog": {
            "told": {"AGENT": "John", "RECIPIENT": "Mary", "PATIENT": "has"},
            "has": {"AGENT": "he", "PATIENT": "dog"},
        },
        "the the dog ahh chased chased cat": {"chased": {"AGENT": "dog", "PATIENT": "cat"}},
    }.items(),
)
def test_the_papers_sentences_and_spoken_ones(parser, sentence, wanted):
    assert roles(*parser.predict([sentence])) == wanted


def test_attachment_follows_meaning(parser):
    dug, *chased = parser.predict(
        [
            "Fido dug up a bone near the tree in the garden",
            "John chased the dog with a stick",
            "John chased the dog with a collar",
        ]
    )
    assert texts(dug) == ["Fido", "dug up", "a bone", "near the tree", "in the garden"]
    assert attachments(dug) == {"tree": "dug", "garden": "tree"}
    assert list(map(attachments, chased)) == [{"stick": "chased"}, {"collar": "dog"}]


def test_new_patterns(parser):
    data = GrammarDataModule(sentences=1, held_out=600, seed=7)
    assert parser.evaluate(data.rows("test"))["accuracy"] >= 0.98


def fed(parser, text):
    stream = parser.stream()
    for word in text.split():
        stream.feed(word)
    return stream


def test_no_learning_unit_sees_an_id(parser):
    same, also, other = (
        fed(parser, text).activations()
        for text in ("John gave the bone", "Peter showed the mitt", "John gave the dog")
    )
    assert all(np.array_equal(same[name], also[name]) for name in same)
    assert not np.allclose(same["roles.labels"], other["roles.labels"])
    assert same["phrase.gates"].shape == (3, 11, 5) and same["phrase.gates"][-1, 2, 1] > 0.9


def test_the_stream_predicts_and_revises(parser):
    stream = fed(parser, "The dog")
    assert stream.parse.clauses[0].roles[0].role == "AGENT"
    assert stream.expectations()[0][:2] == (0, "ACTION")
    stream.feed("was")
    assert roles(stream.feed("chased")) == {"chased": {"PATIENT": "dog"}}
    assert (0, "AGENT") in [expected[:2] for expected in stream.expectations()]


@pytest.mark.parametrize(
    ("sentence", "limit"),
    {
        "The big old brown dog barked": "4 words",
        "John gave the dog with a collar a bone near the tree in the garden behind the fence "
        "with a shovel during the storm for Mary with Peter": "10 phrases",
        "John says Mary thinks Peter knows Fido barked": "3 clauses",
        "John left. Mary left.": "one sentence",
        "ahh " * 101: "100 words",
        "The gardn barked": "'gardn' is not in the lexicon. Did you mean 'garden'?",
    }.items(),
)
def test_what_does_not_fit_is_refused_by_name(parser, sentence, limit):
    refused, fine = parser.predict([sentence, "John left"])
    assert limit in refused.error and not refused.phrases and fine.error is None


def test_sentences_that_it_cannot_read_are_counted(parser, zoo, treebank_file):
    treebank = treebank_file.read_text()
    Path("odd.conllu").write_text(treebank.replace("horse", "zebra") + conllu("um/NOUN/0/root"))
    parser.part("roles").save_pretrained("roles")
    for model in "parser-paper", "roles":
        scores = json.loads(zoo("evaluate", model, "odd.conllu", "--json").out)
        assert scores["refused_sentences"] == treebank.count("horse")


def test_a_word_is_added_without_training(zoo, refused):
    parser = load("parser-paper")
    parser.add_word("wolf", like="dog")
    parser.add_word("Zoë", features=["noun", "singular", "name", "human"])
    parser.save_pretrained("more")
    assert zoo("assemble", "more", "--word", "fed=gave", "--output", "most").code == 0
    (parse,) = load("most").predict(["Zoë fed the wolf a bone"])
    assert roles(parse) == {"fed": {"AGENT": "Zoë", "RECIPIENT": "wolf", "PATIENT": "bone"}}
    assert load("parser-paper").predict(["the wolf left"])[0].error
    with pytest.raises(ZooError, match="Did you mean 'animal'"):
        parser.add_word("elk", features=["animals"])
    assert "'doog' is not in" in refused("assemble", "more", "--word", "elk=doog", "--output", "x")


def test_run_shows_the_parse_growing(zoo, refused):
    out = zoo("run", "parser-paper", "--incremental", "The dog was chased").out
    assert out.index("[The dog AGENT]") < out.index("[The dog PATIENT]") < out.index("Finished")
    assert "expects ACTION of Clause 1" in out
    lines = zoo("run", "parser-paper", "--incremental", "--json", "John left").out.splitlines()
    steps = list(map(json.loads, lines))
    assert [(len(step["words"]), step["final"]) for step in steps] == [
        (1, False),
        (2, False),
        (2, True),
    ]
    assert "--incremental" in refused("run", "mcnam-fin", "--incremental", "talossa")


def test_run_keeps_lines_aligned_and_evaluate_reads_its_output(zoo):
    Path("in.txt").write_text(f"John left\n\nJohn googled\n{FIGURE_2}\n")
    code, out, _ = zoo("run", "parser-paper", "--json", "--input", "in.txt")
    lines = out.splitlines()
    assert code == 1 and ["error" in json.loads(line) for line in lines] == [
        False,
        False,
        True,
        False,
    ]
    Path("gold.jsonl").write_text(f"{lines[0].replace('AGENT', 'PATIENT')}\n{lines[3]}\n")
    scores = json.loads(zoo("evaluate", "parser-paper", "gold.jsonl", "--json").out)
    assert (
        scores.items() >= {"accuracy": 0.5, "role_f1": 0.75, "phrase_f1": 1, "sentences": 2}.items()
    )
