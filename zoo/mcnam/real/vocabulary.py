"""A language's letters, lemmas, tags, bundles and edit scripts, each with its number."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import combining, normalize

import numpy as np

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.real.dimensions import infer_dimensions
from zoo.mcnam.real.orthography import Orthography
from zoo.mcnam.real.scripts import MAX_SCRIPTS, Matcher, Script, Speller, collect
from zoo.tasks import Rows
from zoo.tasks.morphology.results import MAX_WORD_LENGTH, bundle_key

PADDING, START, CAPITAL_START, END, UNKNOWN, FIRST_LETTER = range(6)
NO_SCRIPT = 0  # fits every word, and stands for a lemma that no script spells
LIMITS = {"letters": 20_000, "lemmas": 200_000, "tags": 1_000, "bundles": 20_000}
MAX_CELLS = 100_000_000


def _inventories(rows: Rows, old: Mapping[str, Any]) -> dict[str, Any]:
    """Lists the letters, lemmas, tags and bundles, and refuses too many."""
    forms = list(set(rows["form"]))
    if len(longest := max(forms, key=len, default="")) > MAX_WORD_LENGTH:
        raise ZooError(f"The form {longest[:40]!r}... is over {MAX_WORD_LENGTH} characters.")
    settings = old["orthography"] or Orthography.settings(forms)
    lemmas = _extended(old["lemmas"], (normalize("NFC", lemma) for lemma in set(rows["lemma"])))

    # A bundle is shown in the order in which the rows most often write it.
    written = {bundle_key(bundle): bundle for bundle in old["bundles"]}
    spellings = {tag.upper(): tag for tag in old["tags"]}
    counts = Counter(map(tuple, rows["features"]))
    commonest = sorted(counts, key=lambda bundle: (-counts[bundle], bundle))
    for bundle in sorted(commonest, key=sorted):
        written.setdefault(bundle_key(bundle), [spellings.setdefault(t.upper(), t) for t in bundle])
    vocabulary = {
        "orthography": settings,
        "letters": _extended(old["letters"], "".join(Orthography(**settings).fold_all(forms))),
        "lemmas": lemmas,
        "tags": _extended(old["tags"], spellings.values()),
        "bundles": list(written.values()),
    }
    _check_limits(vocabulary)
    return vocabulary


def check_room(rows: Rows, old: Mapping[str, Any]) -> None:
    """Refuses rows that would take the vocabulary `old` past a limit."""
    letters = _inventories(rows, old)["letters"]
    if len(letters) * (len(old["scripts"]) + MAX_SCRIPTS) > MAX_SCRIPTS**2:
        Vocabulary(build_vocabulary(rows, old))  # the Matcher's limit is within reach


def build_vocabulary(rows: Rows, old: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Returns the rows' vocabulary as plain JSON. Entries of `old` stay, and keep their numbers."""
    old = defaultdict(list, old or {})
    vocabulary = _inventories(rows, old)
    fold = Orthography(**vocabulary["orthography"]).fold_all
    numbers = {bundle_key(bundle): number for number, bundle in enumerate(vocabulary["bundles"])}
    bundles = [numbers[bundle_key(bundle)] for bundle in rows["features"]]

    capitals: Counter[int] = Counter()
    for lemma, bundle_number in zip(rows["lemma"], bundles, strict=True):
        capitals[bundle_number] += 1 if lemma[:1].isupper() else -1
    capitalised = {*old["capitalised"], *(bundle for bundle, lead in capitals.items() if lead > 0)}

    support = collect(sorted(zip(fold(rows["form"]), fold(rows["lemma"]), bundles, strict=True)))
    scripts = {Script(*ends): count for *ends, count in old["scripts"]}
    scripts |= {s: max(count, scripts.get(s, 0)) for s, count in support.items()}
    return vocabulary | {
        "dimensions": infer_dimensions(vocabulary["bundles"]),
        "capitalised": sorted(capitalised),
        "scripts": [[*script, count] for script, count in scripts.items()],
    }


def _check_limits(vocabulary: Mapping[str, Any]) -> None:
    for name, limit in LIMITS.items():
        at_most(limit, len(vocabulary[name]), name)
    cells = len(vocabulary["lemmas"]) * len(vocabulary["bundles"])
    at_most(MAX_CELLS, cells, "paradigm cells, which is lemmas times bundles")


def _extended(old: Sequence[str], entries: Iterable[str]) -> list[str]:
    return [*old, *sorted(set(entries).difference(old))]


class Vocabulary:
    """The look-up tables for the output of `build_vocabulary`."""

    def __init__(self, entries: Mapping[str, Any]) -> None:
        _check_limits(entries)
        at_most(
            len(entries["tags"]), sum(len(tags) or 1 for tags in entries["dimensions"]), "values"
        )
        self.orthography = Orthography(**entries["orthography"])
        symbols = {letter: n for n, letter in enumerate(entries["letters"], FIRST_LETTER)}
        self.letters = frozenset(symbols)
        self.symbol_count = FIRST_LETTER + len(symbols)
        self._symbol_of_code = np.full(max(map(ord, symbols)) + 2, UNKNOWN)
        self._symbol_of_code[list(map(ord, symbols))] = list(symbols.values())

        # A root is a folded lemma: German "Essen" and "essen" are two spellings of one root.
        spellings: dict[str, list[str]] = defaultdict(list)
        for lemma in entries["lemmas"]:
            spellings[self.orthography.fold(lemma)].append(lemma)
        self.roots = {root: number for number, root in enumerate(spellings)}
        self.spellings = list(spellings.values())

        self.tags = {tag: number for number, tag in enumerate(entries["tags"])}
        self.dimensions: list[list[str]] = entries["dimensions"]
        self.bundles: list[tuple[str, ...]] = list(map(tuple, entries["bundles"]))
        self.bundle_numbers = {bundle_key(tags): n for n, tags in enumerate(self.bundles)}
        self.capitalised = set(entries["capitalised"])

        self.scripts = [Script("", "", "", ""), *(Script(*s[:4]) for s in entries["scripts"])]
        self.support = np.array([0, *(script[4] for script in entries["scripts"])])
        self.spell = Speller(self.scripts)
        self.match = Matcher(self.scripts, symbols, self.symbol_count)

    def symbols(self, text: str) -> np.ndarray:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return self._symbol_of_code.take(codes, mode="clip")

    def resembles(self, folded: str) -> bool:
        """Tells whether at least a third of the word's letters were met in training."""
        if self.letters.issuperset(folded):
            return bool(folded)
        letters = [letter for letter in folded if letter != " " and not combining(letter)]
        known = [letter for letter in letters if letter in self.letters]
        return any(map(str.isalpha, known)) and 3 * len(known) >= len(letters)

    def in_order(self, tags: Sequence[str]) -> list[str]:
        """Orders the tags of a new bundle by where the known bundles put them."""
        return sorted(tags, key=lambda tag: next(b.index(tag) for b in self.bundles if tag in b))
