"""Corrupts generated sentences in the ways of spoken language. The gold parse follows."""

from collections.abc import Callable
from random import Random

from datamodules.grammar.lexicon import ALL_VERBS, has, words_with
from datamodules.grammar.sentence import BLOCKS
from datamodules.parses.rows import Row, rewrite

Noise = Callable[[Row, Random], Row]
Words = list[tuple[str, int | None]]

SILENCE = "..."
_AGREEING = [["am", "is", "are"], ["was", "were"], ["has", "have"]]
_AGREEING += [[verb.base, verb.present] for verb in ALL_VERBS]
_DISAGREEING = {word: [w for w in forms if w != word] for forms in _AGREEING for word in forms}


def _words(row: Row) -> Words:
    return [(word, index) for index, word in enumerate(row["words"])]


def _action_starts(row: Row) -> list[int]:
    return [row["phrases"][clause["action"]]["start"] for clause in row["clauses"]]


def wrong_agreement(row: Row, rng: Random) -> Row:
    """Each verb that agrees with its subject no longer does: "We am happy"."""
    words = _words(row)
    for index in _action_starts(row):
        if others := _DISAGREEING.get(row["words"][index]):
            words[index] = (rng.choice(others), index)
    return rewrite(row, words)


def stray_auxiliaries(row: Row, rng: Random) -> Row:
    """ "Peter was gave a bone", where the past is not also the participle."""
    words, starts = _words(row), set(_action_starts(row))
    strays = [i for i in sorted(starts) if has(words[i][0], "verb") and has(words[i][0], "past")]
    strays = [index for index in strays if not has(words[index][0], "participle")]
    for index in reversed(strays):
        words.insert(index, (rng.choice(("was", "was", "were", "is", "has")), None))
    result = rewrite(row, words)
    for phrase, old in zip(result["phrases"], row["phrases"], strict=True):
        phrase["start"] -= old["start"] in strays
    return result


def _deleting(*features: str, rate: float = 0.5, in_actions: bool = False) -> Noise:
    def delete(row: Row, rng: Random) -> Row:
        heads = {phrase["head"] for phrase in row["phrases"]}
        starts = _action_starts(row)
        kept = [
            (word, index)
            for word, index in _words(row)
            if index in heads
            or not has(word, *features)
            or (index in starts) != in_actions
            or rng.random() >= rate
        ]
        return rewrite(row, kept)

    return delete


def _inserting(choices: list[str], rate: float) -> Noise:
    """At least once, and never after the last word."""

    def insert(row: Row, rng: Random) -> Row:
        words = _words(row)
        places = [index for index in range(len(words)) if rng.random() < rate]
        for index in reversed(places or [rng.randrange(len(words))]):
            words.insert(index, (rng.choice(choices), None))
        return rewrite(row, words)

    return insert


def repetitions(row: Row, rng: Random) -> Row:
    """One phrase, or at times two, is begun, or said in full, and then said again."""
    words, count = _words(row), min(rng.choice((1, 1, 1, 2)), len(row["phrases"]))
    chosen = sorted(rng.sample(row["phrases"], count), key=lambda phrase: -phrase["start"])
    for phrase in chosen[: max(0, BLOCKS - len(row["phrases"]))]:  # a repeat may need a block
        start = phrase["start"]
        words[start:start] = [
            (w, None) for w in row["words"][start : rng.randint(start + 1, phrase["end"])]
        ]
    return rewrite(row, words)


def at_speed(*ticks: int) -> Noise:
    """Each word lasts one of these numbers of ticks."""
    return lambda row, rng: {**row, "ticks": rng.choices(ticks, k=len(row["words"]))}


NOISES: dict[str, Noise] = {
    "wrong agreement": wrong_agreement,
    "stray auxiliaries": stray_auxiliaries,
    "deleted determiners": _deleting("determiner"),
    "deleted prepositions": _deleting("preposition"),
    "deleted infinitive to": _deleting("to", rate=1, in_actions=True),
    "repetitions": repetitions,
    "interjections": _inserting(words_with("interjection"), 0.1),
    "silences": _inserting([SILENCE], 0.2),
    "fast words": at_speed(2),
    "slow words": at_speed(5),
    "uneven speed": at_speed(1, 2, 3, 4, 5),
}
# How often a noisy training sentence gets each. Lost prepositions would teach wrong roles.
_TRAINING_SHARES = {
    "wrong agreement": 0.2,
    "stray auxiliaries": 0.15,
    "deleted determiners": 0.3,
    "repetitions": 0.5,
    "interjections": 0.2,
    "silences": 0.08,
    "uneven speed": 0.15,
}


def mixed(row: Row, rng: Random) -> Row:
    for name, share in _TRAINING_SHARES.items():
        if rng.random() < share:
            row = NOISES[name](row, rng)
    return row
