"""The paper's own configuration, and the scoring of its studies."""

import numpy as np
import pytest
from parses import assert_well_formed

from datamodules.grammar.datamodule import GrammarDataModule, within_clauses
from datamodules.grammar.lexicon import has
from zoo import ZooError, load
from zoo.lesions import lesion
from zoo.parser import PaperPhrase
from zoo.parser.paper.gold import ACTION, FIRST_ROLE, NO_CLAUSE, NO_HOST
from zoo.parser.paper.reading import Reading
from zoo.studies.parser.scoring import is_understood, overruled
from zoo.tasks import to_records


def test_the_config_learns_its_sentences_with_roles_that_hear_one_clause(zoo):
    sizes = "--data.sentences=16", "--data.held_out=4", "--data.batch_size=30"
    arguments = "--config=parser-1990", *sizes, "--trainer.max_epochs=30", "--output=m"
    assert zoo("fit", *arguments).code == 0
    parser, data = load("m"), GrammarDataModule(sentences=16, held_out=4, like_paper=True)
    assert list(parser.parts) == ["phrase", "clauses", "roles"]
    rows = to_records(data.rows("train"))
    assert parser.evaluate(data.rows("train"))["accuracy"] > 0.85
    assert lesion(parser, "roles").evaluate(data.rows("train"))["accuracy"] < 0.6
    for row in rows[:6]:
        stream = parser.stream()
        for word in row["words"]:
            assert_well_formed(stream.feed(word))
        assert stream.finish() == parser.predict([row["words"]])[0]

    # With gold clauses, another embedded clause of the same length leaves the main one alone.
    texts = "The dog who barked left", "The dog John chased left"
    golds = [parse.to_dict() for parse in load("parser-paper").predict(texts)]
    with (part := parser.part("roles")).inferring():
        first, second = (reading.outcome.roles for reading in part.pipeline.readings(golds))
    assert np.allclose(first[0], second[0], atol=1e-6) and not np.allclose(first[1], second[1])
    with pytest.raises(ZooError, match="Only the roles"):
        PaperPhrase(one_clause=True)


def test_a_corpus_like_the_papers_has_its_frequencies_and_its_roles():
    rows = to_records(GrammarDataModule(400, 0, like_paper=True).rows("train"))
    assert np.mean([len(row["clauses"]) == 1 for row in rows]) > 0.5
    after_determiner = [r["phrases"][1] for r in rows if has(r["words"][0].lower(), "determiner")]
    assert np.mean([phrase["clause"] for phrase in after_determiner]) > 0.66
    assert all(within_clauses(row) == row for row in rows)
    assert any(within_clauses(r) != r for r in to_records(GrammarDataModule(50, 0).rows("train")))


def clause_of(text):
    """Reads "[words:ROLE]" as a phrase whose head is its last word, and the rest as outside any."""
    words, phrases, roles = [], [], []
    for piece in text.replace("[", "|[").replace("]", "|").split("|"):
        said, _, role = piece.lstrip("[").partition(":")
        start, words = len(words), words + said.split()
        if piece.startswith("["):
            roles += [{"role": role, "phrase": len(phrases)}] if role else []
            span = {"start": start, "end": len(words), "head": len(words) - 1}
            phrases.append(span | {"clause": 0, "modifies": None})
    action = next(role["phrase"] for role in roles if role["role"] == "V")
    clause = {"action": action, "roles": roles, "parent": None}
    return {"words": words, "phrases": phrases, "clauses": [clause]}


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        (
            "the dog [the dog:A] [left:V]",
            ["[the dog:A] [the dog:A] [left:V]", "[the dog:A] [the dog] [left:V]"],
            ["[the dog:P] [the dog:A] [left:V]", "[the dog] [the dog] [left:V]"],
        ),
        (
            "[John:A] [saw:V] the [the dog:P]",
            ["[John:A] [saw:V] [the the dog:P]", "[John:A] [saw:V] [the] [the dog:P]"],
            ["[John:A] [saw:V] [the:R] [the dog:P]", "[John:A] [saw:V] the the [dog:P]"],
        ),
        (
            "[John:A] ahh [left:V]",
            ["[John:A] [ahh left:V]", "[John:A] [ahh] [left:V]"],
            ["[John] [ahh:A] [left:V]", "[John ahh left:V]"],
        ),
    ],
)
def test_a_repetition_or_a_filler_need_not_be_dropped_but_must_not_mislead(gold, right, wrong):
    for text in gold, *right, *wrong:
        is_right = is_understood(clause_of(text), clause_of(gold), {"ahh"}.__contains__)
        assert is_right == (text not in wrong), text


@pytest.mark.parametrize(
    ("units", "place", "winner", "rule"),
    [
        ("clauses", 0, NO_CLAUSE, "Only a repeated block is dropped"),
        ("roles", (0, 2), FIRST_ROLE, "A role goes to one phrase"),
        ("roles", (1, 1), ACTION, "An action is in its own clause"),
        ("modifies", (0, 0), 9, "A link ends on a phrase"),
        ("hosts", 0, NO_HOST - 1, "A link ends on a phrase"),
        ("hosts", 0, 8, "Links form no circle"),
    ],
)
def test_each_rule_of_the_read_out_is_noticed_when_it_acts(units, place, winner, rule):
    parser, words = load("parser-paper"), ["John", "chased", "the", "dog", "who", "barked"]
    with parser.inferring():
        (reading,) = parser.pipeline.readings([{"words": words}])
    assert not any(overruled(reading, reading.unchecked_parse()).values())
    getattr(reading.outcome, units)[place][winner] = 1e3
    reading = Reading(words, reading.outcome, parser.word_level)
    assert overruled(reading, reading.unchecked_parse())[rule]
