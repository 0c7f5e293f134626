from collections import Counter
from itertools import islice
from random import Random

import pytest
from hypothesis import given, strategies
from parses import assert_well_formed, attachments, heads, roles

from datamodules.grammar.clauses import sentences
from datamodules.grammar.datamodule import PAPER_SENTENCES, GrammarDataModule, paper_row, split_of
from datamodules.grammar.lexicon import has, lexicon, pattern
from datamodules.grammar.noise import NOISES, mixed
from datamodules.grammar.substitutions import SUBSTITUTIONS, substituted
from datamodules.parses.rows import join
from zoo.tasks import to_records

seeds = strategies.integers(0, 2**32)


@pytest.fixture(scope="module")
def data():
    return GrammarDataModule(sentences=5000, held_out=300)


def test_the_lexicon_is_large_and_has_the_papers_words():
    assert len(lexicon()) >= 300
    assert set(" ".join(PAPER_SENTENCES).lower().split()) <= lexicon().keys()


def test_each_sentence_has_a_pattern_of_its_own_and_none_is_the_papers(data):
    patterns = list(map(pattern, data.rows("train", "validation", "test")["words"]))
    assert len(set(patterns)) == len(patterns) == 5600
    assert not {pattern(sentence.split()) for sentence in PAPER_SENTENCES} & set(patterns)
    assert split_of(["Susan", "sold", "the", "ball", "to", "the", "cat"]) is not None
    assert split_of(["Susan", "gave", "the", "ball", "to", "the", "cat"]) is None


def test_no_seed_trains_on_another_seeds_test_patterns(data):
    other = GrammarDataModule(sentences=10, held_out=300, seed=1)
    trained = set(map(pattern, data.rows("train")["words"]))
    assert trained.isdisjoint(map(pattern, other.rows("test")["words"]))
    assert other.fingerprint == GrammarDataModule(sentences=10, held_out=300, seed=1).fingerprint


def test_every_construction_is_common(data):
    counts = Counter(name for names in data.rows("train")["constructions"] for name in names)
    assert len(counts) == 14 and min(counts.values()) > 100


def test_one_preposition_attaches_by_meaning(data):
    hosts = {"tool": Counter(), "clothing": Counter()}
    for row in to_records(data.rows("train")):
        for noun, host in attachments(row).items():
            for kind in (feature for feature in hosts if has(noun, feature)):
                hosts[kind][has(host, "verb")] += 1
    assert hosts["tool"][True] > hosts["tool"][False] > 0
    assert hosts["clothing"][False] > 50 and not hosts["clothing"][True]


@given(seeds)
def test_sentences_are_well_formed(seed):
    rows = [sentence.to_row() for sentence in islice(sentences(Random(seed)), 5)]
    for row in rows:
        assert_well_formed(row)
        assert len(row["clauses"]) <= 3 and all(word.lower() in lexicon() for word in row["words"])
        assert [clause["relation"] for clause in row["clauses"]].count("MAIN") == 1
    both = join(*rows[:2])
    assert_well_formed(both)
    assert heads(both) == heads(rows[0]) + heads(rows[1])


@given(seeds)
def test_noise_changes_the_words_and_keeps_the_parse(seed):
    rng = Random(seed)
    row = paper_row(next(sentences(rng)))
    assert_well_formed(mixed(row, rng))
    for name, noise in NOISES.items():
        noisy = noise(row, rng)
        assert_well_formed(noisy)
        assert noisy["clauses"] == row["clauses"]
        assert name == "wrong agreement" or roles(noisy) == roles(row)
    assert len(NOISES["interjections"](row, rng)["words"]) > len(row["words"])


@pytest.mark.parametrize("kind", SUBSTITUTIONS)
def test_substitutions_give_new_sentences_and_leave_the_old(kind, data):
    known = data.trees["train"][:100]
    before = list(map(paper_row, known))
    rows = list(map(paper_row, substituted(known, kind, Random(0), 400)))
    for row in rows:
        assert_well_formed(row)
    assert len({pattern(row["words"]) for row in rows} - {pattern(r["words"]) for r in before}) > 10
    assert list(map(paper_row, known)) == before
