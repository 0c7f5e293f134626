"""Folds the ways in which people type a word into the one spelling that the network reads."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

from zoo.io.text import INVISIBLE

APOSTROPHES = "'\u02bc\u2019\u2018\u02bb\u02b9\ua78c`\u00b4"
DOTLESS_I = "\u0131"


class Orthography:
    """Text is read decomposed, so that an accent or a Hangul jamo is a letter of its own."""

    def __init__(self, keeps_case: bool, replacements: dict[str, str]) -> None:
        if any(len(new) > len(old) for old, new in replacements.items()):
            raise ValueError("a replacement must not lengthen a word")
        self.keeps_case = keeps_case
        self._replacements = replacements | dict.fromkeys(INVISIBLE, "")
        several = sorted((old for old in self._replacements if len(old) > 1), key=len, reverse=True)
        single = re.escape("".join(old for old in self._replacements if len(old) == 1))
        self._replaced = re.compile("|".join([*map(re.escape, several), f"[{single}]"]))

    @staticmethod
    def settings(forms: Iterable[str]) -> dict[str, Any]:
        """Returns the constructor's arguments for a language with these forms."""
        forms = [normalize("NFD", form) for form in forms]
        letters = Counter("".join(forms))
        # In transcriptions such as SAMPA a capital is another sound, and stands inside words.
        inner = sum(form != form.upper() and form[1:] != form[1:].lower() for form in forms)
        keeps_case = inner > 0.2 * len(forms)
        replacements = {}
        usual = max(APOSTROPHES, key=letters.__getitem__)
        for mark in APOSTROPHES:
            if letters[mark] < 0.05 * letters[usual]:
                replacements[mark] = usual
        if letters[DOTLESS_I] and not keeps_case:
            replacements |= {"I\u0307": "i", "I": DOTLESS_I}
        return {"keeps_case": keeps_case, "replacements": replacements}

    def tidy(self, text: str) -> str:
        """Returns the text in the language's own characters, with its case as typed."""
        return " ".join(self._replaced.sub(self._replace, normalize("NFD", text)).split())

    def _replace(self, match: re.Match[str]) -> str:
        return self._replacements[match[0]]

    def fold(self, text: str) -> str:
        text = self.tidy(text)
        return text if self.keeps_case else text.lower()

    def fold_all(self, texts: Sequence[str]) -> list[str]:
        """Folds many words as one text, which is several times faster."""
        folded = self.fold("\0".join(texts)).replace(" \0", "\0").replace("\0 ", "\0").split("\0")
        return folded if len(folded) == len(texts) else list(map(self.fold, texts))
