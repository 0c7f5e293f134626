"""Splits raw text into words, as the training treebank does."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from unicodedata import category

_MARKS = "".join(filter(lambda c: category(c)[0] == "M", map(chr, range(0x300, 0x3100))))
_LETTER = rf"[\w{_MARKS}\xad\u200c\u200d]"
_TOKEN = re.compile(
    rf"""(?P<whole>
        (?:https?://|www\.)\S*[\w/]
      | [\w.+-]{{1,64}}@\w[\w.-]*\w
      | (?:[^\W\d]\.){{2,}}(?!\w)
      | [A-HJ-Z]\.(?![\w.])
      | \d+(?:[.,:/]\d+)+{_LETTER}*
      | [:;]-?[()DP](?!\w)
    )
    | (?P<word>{_LETTER}+(?:['’.&-]{_LETTER}+)*(?:['’]|\.(?!\.))?)
    | [.!?]+ | (?P<mark>\S)(?P=mark)*[\ufe0f{_MARKS}]*""",
    re.VERBOSE,
)
_ATOM = re.compile(rf"{_LETTER}+|\S")
_DIGITS = str.maketrans("123456789", "0" * 9)
_LEAST_COUNT, _MOST_PIECES = 3, 20


def learn_conventions(
    tagged: Iterable[tuple[str, str]], contractions: Mapping[str, list[str]]
) -> dict[str, Any]:
    """Returns what a treebank's words, each with its tag, show of how it was cut."""
    pairs = [(_folded(word), tag.startswith("PRON")) for word, tag in tagged]
    counts, pronouns = (
        Counter(word for word, _ in pairs),
        Counter(w for w, is_one in pairs if is_one),
    )
    common = [word for word, count in counts.items() if count >= _LEAST_COUNT and len(word) > 1]
    endings = [word for word in common if re.fullmatch(r"(n?'|-)[^\W\d][\w-]*", word)]
    if any(word[0] == "-" and word in pronouns for word in endings):  # "dit-elle", "a-t-il"
        usual = (
            word for word, count in pronouns.items() if count >= _LEAST_COUNT and word.isalpha()
        )
        endings += [link + word for word in usual for link in ("-", "-t-")]
    splits_hyphens = counts["-"] > sum(n for w, n in counts.items() if re.search(r"\w-[^\W\d]", w))
    contractions = {_folded(token): words for token, words in contractions.items()}
    return {
        "contractions": contractions,
        "endings": sorted({*endings}),
        "beginnings": [word for word in common if re.fullmatch(r"[^\W\d]+'", word)],
        "unbroken": [
            word
            for word in (common if splits_hyphens else counts)
            if re.fullmatch(r"[^\W\d]+([-'.]\w+)*\.?", word)
            and not (word.isalpha() or word in contractions)
            and not (word[-1] == "." and counts[word] < counts[word[:-1]])  # "no." ends sentences
        ],
        "splits_hyphens": splits_hyphens,
        "spaced": _spaced_words([word for word, _ in pairs]),
    }


def _spaced_words(words: list[str]) -> list[str]:
    """Returns the words with a space inside, if their parts are less often words by themselves."""
    forms = list(map(_spaced_form, words))
    joined = Counter(form for form in forms if " " in form)
    apart = Counter(
        form
        for length in {form.count(" ") + 1 for form in joined}
        for start in range(len(forms) - length + 1)
        if (form := " ".join(forms[start : start + length])) in joined
    )
    return sorted(form for form, count in joined.items() if count > apart[form])


def _spaced_form(text: str) -> str:
    """All digits count alike, so that "10 000" also teaches "25 000"."""
    return " ".join(_folded(text).translate(_DIGITS).split())


def _folded(word: str) -> str:
    return word.lower().replace("’", "'")


class Tokeniser:
    def __init__(self, conventions: Mapping[str, Any]) -> None:
        contractions = conventions["contractions"].items()
        self.contractions = {
            token: words for token, words in contractions if len(words) <= _MOST_PIECES
        }
        self.endings, self.beginnings = (
            sorted(conventions[name], key=len, reverse=True) for name in ("endings", "beginnings")
        )
        self.unbroken = {*conventions["unbroken"], *self.endings, *self.beginnings}
        self.splits_hyphens = conventions["splits_hyphens"]
        self.spaced = set(conventions.get("spaced", ()))  # an older model has none
        self.spaced_starts = {
            form[: atom.end()] for form in self.spaced for atom in _ATOM.finditer(form)
        }

    def __call__(self, text: str) -> list[str]:
        words, done = [], 0
        for start, end in self._spaced_spans(text) if self.spaced else ():
            words += [*self._split(text[done:start]), " ".join(text[start:end].split())]
            done = end
        return words + self._split(text[done:])

    def _spaced_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Finds the words with a space inside, the longest first, from left to right."""
        atoms, first = [atom.span() for atom in _ATOM.finditer(text)], 0
        while first < len(atoms):
            start, last = atoms[first][0], first
            # A word does not begin in the middle of "3,5" or "well-known".
            is_inside = re.fullmatch(r"\w[-.,]", text[max(0, start - 2) : start])
            for following in () if is_inside else range(first, len(atoms)):
                form = _spaced_form(text[start : atoms[following][1]])
                if form not in self.spaced_starts:
                    break
                last = following if form in self.spaced else last
            if last > first:
                yield start, atoms[last][1]
            first = last + 1

    def _split(self, text: str) -> list[str]:
        words = []
        for chunk in text.split():
            folded = _folded(chunk)
            if (chunk.isalnum() and folded not in self.contractions) or folded in self.unbroken:
                words.append(chunk)
                continue
            for token in _TOKEN.finditer(chunk):
                words += self._pieces(token[0]) if token["word"] else [token[0]]
        return words

    def _pieces(self, word: str, depth: int = 0) -> Iterator[str]:
        folded = _folded(word)
        if folded in self.unbroken or depth > 8:
            yield word
        elif pieces := self.contractions.get(folded):
            yield from _spelled_like(word, pieces)
        elif cut := self._cut(folded if len(folded) == len(word) else word):
            yield from self._pieces(word[:cut], depth + 1)
            yield from self._pieces(word[cut:], depth + 1)
        else:
            yield from filter(None, re.split("(-)", word)) if self.splits_hyphens else [word]

    def _cut(self, word: str) -> int:
        first = word[: word.find("'") + 1]
        # "lorsqu'" goes like "qu'", but one letter is too little to go by, as in "O'Neil".
        if any(
            first == start or (start[2:] and first.endswith(start)) for start in self.beginnings
        ):
            return len(first) % len(word)
        if word[-1] in ".'":
            return len(word) - 1
        return next(
            (len(word) - len(ending) for ending in self.endings if word.endswith(ending)), 0
        )


def _spelled_like(token: str, pieces: list[str]) -> Iterator[str]:
    """Pieces that add up to the token keep its letters, as in "Do" and "n't"."""
    if sum(map(len, pieces)) != len(token):
        yield pieces[0].capitalize() if token[0].isupper() else pieces[0]
        yield from pieces[1:]
        return
    for piece in pieces:
        yield token[: len(piece)]
        token = token[len(piece) :]
