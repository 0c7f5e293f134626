"""Edit scripts: the ways in which a language's forms turn into their lemmas.

A script rewrites the two ends of a form and keeps the stem between them. It only proposes a
lemma; the network chooses among the scripts that fit.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from zoo.io.errors import at_most

# Folded text holds no white space but the blank, so these cannot clash with a letter.
KEEP = "\t"  # any letter, carried over to the lemma
DROP = "\n"  # any letter, left out of the lemma

MAX_SCRIPTS = 8192
MAX_END_LENGTH = 24


class Script(NamedTuple):
    form_start: str
    lemma_start: str
    form_end: str
    lemma_end: str

    def pieces(self) -> list[str | slice]:
        """Returns the lemma as letters to write and slices of the form to copy."""
        start, end = len(self.form_start), len(self.form_end)
        return [
            *_end_pieces(self.form_start, self.lemma_start, 0),
            slice(start, -end or None),
            *_end_pieces(self.form_end, self.lemma_end, -end),
        ]

    def parts(self) -> list[tuple[str, ...]]:
        """Lists what this script shares with others. Its embedding sums those of its parts."""
        return [
            ("start", self.form_start, self.lemma_start),
            ("end", self.form_end, self.lemma_end),
            ("added", self.lemma_start.replace(KEEP, ""), self.lemma_end.replace(KEEP, "")),
            ("start shape", _shape(self.form_start), self.lemma_start),
            ("end shape", _shape(self.form_end), self.lemma_end),
        ]


def _shape(end: str) -> str:
    return "".join(letter if letter == KEEP else DROP for letter in end)


def _end_pieces(form_end: str, lemma_end: str, offset: int) -> list[str | slice]:
    kept = (offset + place for place, letter in enumerate(form_end) if letter == KEEP)
    pieces: list[str | slice] = []
    for letter in lemma_end:
        piece: str | slice = letter
        if letter == KEEP:
            place = next(kept)
            piece = slice(place, place + 1 or None)
        last = pieces[-1] if pieces else None
        if isinstance(last, str) and isinstance(piece, str):
            pieces[-1] = last + piece
        elif isinstance(last, slice) and isinstance(piece, slice) and last.stop == piece.start:
            pieces[-1] = slice(last.start, piece.stop)
        else:
            pieces.append(piece)
    return pieces


class Speller:
    """Applies scripts. Most copy one slice between two strings, which needs no inner loop."""

    def __init__(self, scripts: Sequence[Script]) -> None:
        self._plans: list[tuple[str, slice, str, list[tuple[slice, str]]]] = []
        for script in scripts:
            head, copies = "", list[tuple[slice, str]]()
            for piece in script.pieces():
                if isinstance(piece, slice):
                    copies.append((piece, ""))
                elif copies:
                    copies[-1] = (copies[-1][0], piece)
                else:
                    head = piece
            self._plans.append((head, *copies[0], copies[1:]))

    def __call__(
        self, forms: Sequence[str], words: Iterable[int], scripts: Iterable[int]
    ) -> list[str]:
        """Spells the lemma for each pair of an index into `forms` and a script."""
        pairs = zip(
            map(forms.__getitem__, words), map(self._plans.__getitem__, scripts), strict=True
        )
        return [
            f"{head}{form[stem]}{tail}{_copy(form, more) if more else ''}"
            for form, (head, stem, tail, more) in pairs
        ]


def _copy(form: str, copies: Sequence[tuple[slice, str]]) -> str:
    text = ""
    for part, added in copies:
        text = f"{text}{form[part]}{added}"
    return text


def derive(form: str, lemma: str) -> Script | None:
    """Finds the script that turns `form` into `lemma`, if they have a stem in common."""
    start = form.find(lemma)
    if start >= 0:
        script = Script(form[:start], "", form[start + len(lemma) :], "")
    else:
        *blocks, _ = SequenceMatcher(None, form, lemma, autojunk=False).get_matching_blocks()
        if not blocks:
            return None
        for a, b, size in blocks:
            form = form[:a] + KEEP * size + form[a + size :]
            lemma = lemma[:b] + KEEP * size + lemma[b + size :]
        a, b, size = max(blocks, key=lambda block: block.size)
        script = Script(form[:a], lemma[:b], form[a + size :], lemma[b + size :])
    return script if max(map(len, script)) <= MAX_END_LENGTH else None


def collect(examples: Iterable[tuple[str, str, int]]) -> dict[Script, int]:
    """Finds the scripts of (form, lemma, bundle) examples, and counts the lemmas behind each."""
    lemmas: dict[Script, set[str]] = defaultdict(set)
    by_bundle: dict[int, list[Script]] = defaultdict(list)
    for (form, lemma), analyses in groupby(examples, key=lambda example: example[:2]):
        if script := derive(form, lemma):
            lemmas[script].add(lemma)
            for _, _, bundle in analyses:
                by_bundle[bundle].append(script)
    support = {script: len(users) for script, users in lemmas.items()}
    support = _recombined(by_bundle.values()) | _generalised(support) | support
    best = sorted(support, key=lambda script: (-support[script], script))[:MAX_SCRIPTS]
    return {script: support[script] for script in best}


def _generalised(support: Mapping[Script, int]) -> dict[Script, int]:
    """Scripts that drop any letter where many rare scripts differ: reduplication, gemination."""
    variants: Counter[Script] = Counter()
    for script in (script for script, lemmas in support.items() if lemmas <= 2):
        for field, size in product(("form_start", "form_end"), (1, 2, 3)):
            end = getattr(script, field)
            for at in range(len(end) - size + 1):
                if KEEP not in end[at : at + size]:
                    variants[
                        script._replace(**{field: end[:at] + DROP * size + end[at + size :]})
                    ] += 1
    return {
        script: count
        for script, count in variants.items()
        if count >= 2 + 2 * (script.form_start + script.form_end).count(DROP)
    }


def _recombined(bundles: Iterable[Sequence[Script]]) -> dict[Script, int]:
    """Starts and ends that mark the same bundle so often that they should also meet."""
    scripts = {}
    for seen in bundles:
        starts, ends = Counter(s[:2] for s in seen), Counter(s[2:] for s in seen)
        for (start, m), (end, n) in product(starts.most_common(30), ends.most_common(30)):
            if min(m, n) > 1 and m * n >= 0.3 * len(seen):
                scripts[Script(*start, *end)] = 0
    return scripts


class Matcher:
    """Finds the scripts that fit each word of a batch, by intersecting bit sets."""

    def __init__(self, scripts: Sequence[Script], symbols: Mapping[str, int], size: int) -> None:
        """`symbols` numbers the letters, all below `size`."""
        named = sorted({c for s in scripts for c in s.form_start + s.form_end} - {KEEP, DROP})
        at_most(MAX_SCRIPTS**2, len(named) * len(scripts), "pairs of a letter and a script")
        at_most(MAX_END_LENGTH, max(len(end) for s in scripts for end in s), "letters in an affix")
        self._column = np.zeros(size, np.intp)  # column 0: letters that no script names
        self._column[[symbols[letter] for letter in named]] = np.arange(1, len(named) + 1)
        columns = {letter: column for column, letter in enumerate(named, 1)}
        self._starts = _letter_sets([s.form_start for s in scripts], columns)
        self._ends = _letter_sets([s.form_end[::-1] for s in scripts], columns)
        consumed = np.array([len(s.form_start) + len(s.form_end) for s in scripts])
        self._leave_a_stem = _pack(consumed < np.arange(2 * MAX_END_LENGTH + 2)[:, None])

    def __call__(self, letters: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the word and the script of every fit to the words [T, B], ordered by word."""
        columns, words = self._column[letters], np.arange(len(lengths))
        fits = self._leave_a_stem[np.minimum(lengths, len(self._leave_a_stem) - 1)]
        for sets, column in zip(self._starts, columns, strict=False):
            fits &= sets.take(column, 0)
        for depth, sets in enumerate(self._ends[: len(columns)]):
            fits &= sets.take(columns[lengths - 1 - depth, words], 0)
        octets = np.flatnonzero(fits.ravel() != 0)
        bits = np.flatnonzero(np.unpackbits(fits.ravel()[octets]).view(bool))
        word, octet = np.divmod(octets, fits.shape[1])
        return word[bits >> 3], octet[bits >> 3] * 8 + (bits & 7)


def _letter_sets(ends: Sequence[str], columns: Mapping[str, int]) -> list[np.ndarray]:
    """Lists the scripts that allow each letter at each depth into a word."""
    sets = []
    for depth in range(max(map(len, ends))):
        needs = np.array([columns.get(end[depth : depth + 1], 0) for end in ends])
        sets.append(_pack((needs == 0) | (needs == np.arange(len(columns) + 1)[:, None])))
    return sets


def _pack(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, axis=-1)
