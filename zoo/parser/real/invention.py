"""Makes up text from a parser's own vocabulary, for rehearsal in fine-tuning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

RARE_SHARE, CAPITAL_SHARE = 0.25, 0.3


def draw_words(vocabulary: Mapping[str, Any], count: int, rng: np.random.Generator) -> list[str]:
    """Draws words about as often as the training text had them, by Zipf's law.

    A rare word is a whole word piece, or else a known beginning joined to a known ending.
    """

    def draw(options: list[str], offset: float) -> list[str]:
        weights = 1 / (np.arange(len(options)) + offset)
        chosen = rng.choice(len(options), count, p=weights / weights.sum()).tolist()
        return [options[index] for index in chosen]

    def features(slots: str) -> list[str]:
        return [name[1:] for name in vocabulary["features"] if name[0] in slots] or ["?"]

    if pieces := [piece for piece in vocabulary["pieces"].split() if piece.isalnum()]:
        rare = draw([piece for piece in pieces if len(piece) > 2] or pieces, 2000)
    else:
        rare = list(map(str.__add__, draw(features("bc"), 300), draw(features("1234"), 30)))
    chances = rng.random(count) / RARE_SHARE
    return [
        common if chance > 1 else word.capitalize() if chance < CAPITAL_SHARE else word
        for common, word, chance in zip(draw(features("w"), 3), rare, chances, strict=True)
    ]
