"""Tells a word from what was typed or pasted along with it."""

from collections.abc import Callable
from unicodedata import category


def is_mark(character: str) -> bool:
    """Tells whether the character combines with the one before it, as an accent does."""
    return category(character)[0] == "M"


def is_punctuation(character: str) -> bool:
    """Punctuation here includes symbols, blanks and control characters."""
    return category(character)[0] in "PSZ" or category(character) == "Cc"


def without_edges(text: str, is_stray: Callable[[str], bool]) -> str:
    return text.strip("".join(filter(is_stray, set(text))))
