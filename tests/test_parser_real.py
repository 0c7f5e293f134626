from functools import cache

import pytest
from hypothesis import given, strategies
from parses import assert_well_formed, roles

from zoo import load
from zoo.tasks.parsing.scores import count_role_links

parser = cache(load)


def core_roles(name, text):
    return {
        verb: " ".join(fillers.get(role, "-") for role in ("AGENT", "PATIENT"))
        for verb, fillers in roles(*parser(name).predict([text])).items()
    }


@pytest.mark.parametrize(
    ("text", "wanted"),
    {
        "The committee approved the budget.": {"approved": "committee budget"},
        "The budget was rejected by the committee.": {"rejected": "committee budget"},
        "The engineer who designed the engine won an award.": {
            "designed": "who engine",
            "won": "engineer award",
        },
        "The senator who the reporter attacked admitted the error.": {
            "attacked": "reporter who",
            "admitted": "senator error",
        },
        "Which bag did the porter carry?": {"carry": "porter bag"},
        "While the boy ate the dog from next door barked.": {"ate": "boy -", "barked": "dog -"},
        "uh the the waiter um brought our soup": {"brought": "waiter soup"},
        "She didn't open it. We closed the shop!": {"open": "She it", "closed": "We shop"},
    }.items(),
)
def test_everyday_english(text, wanted):
    assert core_roles("parser-en", text) == wanted


def test_roles_keep_their_labels():
    (parse,) = parser("parser-en").predict(["Yesterday she gave me a book."])
    assert [(role.role, role.label) for role in parse.clauses[0].roles] == [
        ("TIME", "ARGM-TMP"),
        ("AGENT", "ARG0"),
        ("RECIPIENT", "ARG2"),
        ("PATIENT", "ARG1"),
    ]


def test_a_stream_expects_a_patient_and_takes_contractions_whole():
    stream = parser("parser-en").stream()
    for word in "i", "don't", "want":
        stream.feed(word)
    assert stream.expectations()[0][:2] == (0, "PATIENT")
    stream.feed("coffee")
    assert roles(stream.finish()) == {"want": {"AGENT": "i", "PATIENT": "coffee"}}


def test_french_and_korean():
    assert core_roles("parser-fr", "vous prenez la première rue") == {"prenez": "vous rue"}
    assert core_roles("parser-fr", "Le vélo a été volé par un voisin.") == {"volé": "voisin vélo"}
    assert core_roles("parser-ko", "학생이 책을 읽었다.") == {"읽었다": "학생이 책을"}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("parser-en", "I can't, Mr. O'Neil's gone...", "I ca n't , Mr. O'Neil 's gone ..."),
        ("parser-en", "(DON’T pay $1,200.50 in the U.S.)", "( DO N’T pay $ 1,200.50 in the U.S. )"),
        ("parser-en", "See http://a.org/b?c, a@b.org :)", "See http://a.org/b?c , a@b.org :)"),
        ("parser-fr", "Aujourd'hui j'allais au parc.", "Aujourd'hui j' allais à le parc ."),
        ("parser-en", "It's late. I said no.", "It 's late . I said no ."),
        ("parser-fr", "Lorsqu'elle a-t-il M. Roy", "Lorsqu' elle a -t-il M. Roy"),
        ("parser-ko", '"학생이 왔다."', '" 학생이 왔다 . "'),
    ],
)
def test_text_is_cut_as_the_treebank_is(name, text, words):
    assert parser(name).tokenise(text) == words.split()


@given(strategies.text() | strategies.text("ab'.-n’t 1"))
def test_any_text_is_parsed_and_no_character_is_lost(text):
    (parse,) = parser("parser-en").predict([text])
    assert_well_formed(parse)
    assert all(parse.words) and "".join(parse.words) == "".join(text.split())


def test_role_links_count_gold_verbs_and_each_argument_once():
    gold = {
        "tags": ["DET", "NOUN", "VERB root", "NOUN", "AUX"],
        "arguments": [
            {"verb": 2, "role": "AGENT", "words": [0, 1]},
            {"verb": 2, "role": "PATIENT", "words": [3]},
        ],
    }
    links = [(2, "AGENT", 0), (2, "AGENT", 1), (2, "PATIENT", 1), (4, "PATIENT", 3)]
    assert count_role_links(links, gold) == (1, 3, 2)
