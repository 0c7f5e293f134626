"""Makes up sentences from the lexicon, for rehearsal in fine-tuning."""

from collections.abc import Sequence

import numpy as np

from zoo.parser.paper.blocks import BLOCKS, CLAUSES, SLOTS
from zoo.parser.paper.codec import Lexicon
from zoo.tasks.parsing.results import MAIN
from zoo.tasks.parsing.scores import Row

LONE_WORD_SHARE = 0.35
LIKENESS = 6  # how strongly a word's stand-in is drawn from the words that share its features


def make_up_sentences(lexicon: Lexicon, rows: Sequence[Row], rng: np.random.Generator) -> list[Row]:
    """Strings together the rows' phrases, with similar words, and lone words of every class."""
    word_of = {lexicon.class_of(word): word for word in lexicon.vocabulary["lexicon"]}
    words = [word for word in word_of.values() if not lexicon.is_filler(word)]
    patterns = lexicon.patterns[list(map(lexicon.class_of, words))]
    # Each feature gets the same share, or the many nouns and verbs would crowd out "who".
    lone_odds = (patterns / patterns.sum(0).clip(1)).sum(1)
    phrases = [row["words"][p["start"] : p["end"]] for row in rows for p in row["phrases"]]

    def draw(odds: np.ndarray) -> str:
        return words[(odds / rng.exponential(size=len(odds))).argmax()]

    def similar(word: str) -> str:
        pattern = lexicon.patterns[lexicon.class_of(word)]
        return draw(np.exp(LIKENESS * (patterns @ pattern) / np.maximum(patterns, pattern).sum(1)))

    def phrase() -> list[str]:
        model = phrases[rng.integers(len(phrases))] if phrases else []
        spoken = [word for word in model if not lexicon.is_filler(word)][:SLOTS]
        is_lone = rng.random() < LONE_WORD_SHARE or not spoken
        return [draw(lone_odds)] if is_lone else list(map(similar, spoken))

    lengths = rng.integers(3, BLOCKS + 1, (len(rows) + 1) // 2)  # they are longer than most
    return [_row([phrase() for _ in range(length)], rng) for length in lengths]


def _row(phrases: list[list[str]], rng: np.random.Generator) -> Row:
    """Deals the phrases out to clauses, in runs. The row only simulates each level's input."""
    steps = rng.choice([0, 1, -1], len(phrases) - 1, p=[0.65, 0.27, 0.08]).tolist()
    clauses = [0]
    for step in steps:
        clauses.append(min(max(clauses[-1] + step, 0), CLAUSES - 1))
    ends = np.cumsum(list(map(len, phrases))).tolist()
    return {
        "words": [word for phrase in phrases for word in phrase],
        "phrases": [
            {"start": end - len(words), "end": end, "head": end - 1, "clause": n, "modifies": None}
            for words, end, n in zip(phrases, ends, clauses, strict=True)
        ],
        "clauses": [
            {"action": clauses.index(number), "roles": [], "relation": MAIN, "parent": None}
            for number in range(max(clauses) + 1)
        ],
    }
