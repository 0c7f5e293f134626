"""What holds for both kinds of parser, word by word and in batches."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import copy, deepcopy
from functools import cache
from itertools import islice
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from pandas import DataFrame
from parses import assert_well_formed

from datamodules.grammar.clauses import sentences
from datamodules.grammar.lexicon import lexicon
from datamodules.grammar.noise import mixed
from zoo import ZooError, load

parser = cache(load)
both = pytest.mark.parametrize("name", ["parser-paper", "parser-en"])
any_word = strategies.sampled_from([*lexicon(), ",", "", "🙂", "서울"])


def spoken(seed):
    rng = Random(seed)
    return mixed(next(sentences(rng)).to_row(), rng)["words"]


texts = strategies.integers(0, 2**32).map(spoken) | strategies.lists(any_word, max_size=12)


def finished(name, words):
    stream = parser(name).stream()
    for word in words:
        stream.feed(word)
    return stream.finish()


@both
@given(texts)
def test_finish_equals_predict_and_every_step_is_well_formed(name, words):
    stream = parser(name).stream()
    for count, word in enumerate(words, 1):
        parse = stream.feed(word)
        assert_well_formed(parse)
        assert parse.words == words[:count]
        assert all(expectation.clause < len(parse.clauses) for expectation in stream.expectations())
    assert stream.finish() == parser(name).predict([words, spoken(0)])[0]


@both
@settings(max_examples=25)
@given(texts, strategies.lists(any_word, min_size=1, max_size=3), strategies.integers(0, 20))
def test_feed_then_revoke_leaves_no_trace(name, words, detour, place):
    stream = parser(name).stream()
    for word in words[:place]:
        stream.feed(word)
    parse, expected, activity = stream.parse, stream.expectations(), stream.activations()
    for word in detour:
        stream.feed(word)
    stream.finish()
    for _ in detour:
        stream.revoke()
    assert (stream.parse, stream.expectations()) == (parse, expected)
    assert all(np.array_equal(units, activity[key]) for key, units in stream.activations().items())
    for word in words[place:]:
        stream.feed(word)
    assert stream.finish() == finished(name, words)


@pytest.mark.parametrize("stop", [["."], []])
def test_a_long_text_streams_in_a_window_and_loses_nothing(stop):
    rows = (sentence.to_row() for sentence in islice(sentences(Random(0)), 100))
    words = [word for row in rows for word in row["words"] + stop]
    stream = parser("parser-en").stream()
    steps = [stream.feed(word) for word in words]
    parse = stream.finish()
    assert len(words) > 1000 and parse == parser("parser-en").predict([words])[0]
    assert_well_formed(parse)
    assert parse.phrases[-1].end >= len(words) - 1 and len(parse.clauses) > 150
    assert steps[700].words == words[:701] and steps[700].phrases[:200] == parse.phrases[:200]


@both
def test_misuse_is_named(name):
    model, stream = parser(name), parser(name).stream()
    for action, message in (stream.revoke, "no word"), (lambda: stream.feed(3), "string"):
        with pytest.raises(ZooError, match=message):
            action()
    assert stream.finish().to_dict() == {"words": [], "phrases": [], "clauses": []}
    with pytest.raises(ZooError, match="finished"):
        stream.feed("John")
    with pytest.raises(ZooError, match="list of sentences"):
        model.predict("John left")
    results = model.predict([None, ["John", 1], "John left", "John " * 5001])
    assert [result.error is None for result in results] == [False, False, True, False]


@both
def test_threads_share_a_model_and_results_can_be_pickled(name):
    inputs = list(map(spoken, range(12)))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda words: finished(name, words), inputs))
    assert pickle.loads(pickle.dumps(results)) == parser(name).predict(inputs)


@both
@pytest.mark.parametrize("duplicate", [copy, deepcopy])
def test_a_copy_of_a_stream_goes_its_own_way(name, duplicate):
    stream = parser(name).stream()
    for word in "John", "chased":
        stream.feed(word)
    twin = duplicate(stream)
    twin.revoke()
    twin.feed("left")
    stream.feed("Mary")
    assert [twin.finish(), stream.finish()] == parser(name).predict(
        ["John left", "John chased Mary"]
    )


@both
def test_a_table_of_one_column_gives_its_cells(name):
    sentences = ["John left", "Mary barked"]
    assert parser(name).predict(DataFrame({"text": sentences})) == parser(name).predict(sentences)
