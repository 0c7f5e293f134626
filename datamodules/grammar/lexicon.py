"""The grammar's words, each with its syntactic and semantic features."""

from collections import defaultdict
from functools import cache
from random import Random
from typing import NamedTuple

NOUNS = {
    "human": "man/men woman/women boy girl child/children teacher doctor farmer student friend "
    "neighbour nurse pilot lawyer baker singer",
    "animal": "dog cat snake horse bird mouse/mice rat rabbit cow fox/foxes goat lion",
    "thing": "bone book mitt ball letter toy box/boxes coin key cup gift picture ticket bag",
    "food": "apple cake cookie carrot sandwich/sandwiches egg banana",
    "tool": "shovel stick hammer telescope knife/knives spoon rope",
    "clothing": "hat collar coat scarf/scarves ribbon",
    "landmark": "tree fence table bench/benches wall door bridge gate",
    "place": "garden park house kitchen yard forest field town barn",
    "time": "morning evening night storm party/parties holiday",
}
MASS_NOUNS = {"food": "bread cheese meat rice", "thing": "money paper wood"}
NAMES = {"human": "John Mary Peter Susan Bill Anna Tom Alice", "animal": "Fido Rex Felix"}

# The frames of a verb: what may follow it. An irregular verb gives its past and its participle.
VERBS = {
    "intransitive physical": "bark sleep/slept/slept run/ran/run laugh smile cry walk jump dance "
    "sing/sang/sung swim/swam/swum work",
    "intransitive transitive physical": "leave/left/left call",
    "intransitive transitive physical eating": "eat/ate/eaten",
    "transitive physical": "chase see/saw/seen bite/bit/bitten find/found/found watch follow push "
    "kick catch/caught/caught help visit meet/met/met",
    "transitive": "like love hate admire fear need",
    "transitive physical handling": "take/took/taken buy/bought/bought break/broke/broken carry "
    "hide/hid/hidden bury wash steal/stole/stolen drop",
    "transitive physical handling phrasal": "dig/dug/dug pick throw/threw/thrown knock",
    "ditransitive physical": "give/gave/given send/sent/sent show/showed/shown sell/sold/sold "
    "offer hand lend/lent/lent bring/brought/brought",
    "ditransitive physical intending informing vowing": "promise",
    "reporting": "say/said/said think/thought/thought claim",
    "reporting transitive": "know/knew/known believe remember",
    "reporting intending": "hope decide",
    "intending": "try refuse plan",
    "intending wishing transitive": "want expect",
    "directing": "ask",
    "directing informing": "tell/told/told teach/taught/taught warn remind",
}
_DOUBLED = {"run", "swim", "dig", "drop", "plan"}

OTHERS = {
    "determiner singular plural": "the my your his her our their",
    "determiner singular": "a an this every",
    "determiner plural": "some these two",
    "adjective size": "big small tall little huge",
    "adjective quality": "happy sad old young new hungry angry nice quiet clever",
    "adjective colour": "red brown black white green",
    "pronoun human subject first singular": "I",
    "pronoun human subject singular": "he she",
    "pronoun human subject plural": "we they",
    "pronoun human subject object plural": "you",
    "pronoun human object singular": "me him her",
    "pronoun human object plural": "us them",
    "pronoun thing subject object singular": "it",
    "relative human animal": "who",
    "relative thing animal": "which",
    "relative complementiser": "that",
    "conjunction": "because when while although",
    "preposition to": "to",
    "preposition by": "by",
    "preposition near": "near under behind beside",
    "preposition in": "in",
    "preposition with": "with",
    "preposition during": "during after before",
    "preposition of": "of",
    "preposition from": "from",
    "preposition for": "for",
    "particle": "up down out away",
    "be present first singular": "am",
    "be present singular": "is",
    "be present plural": "are",
    "be past singular": "was",
    "be past plural": "were",
    "be base": "be",
    "be participle": "been",
    "have present singular": "has",
    "have base": "have",
    "have past participle": "had",
    "modal": "will can must would should may did",
    "negation": "not never",
    "interjection": "ahh uh um er oh hmm",
}


class Verb(NamedTuple):
    frames: frozenset[str]
    base: str
    present: str
    past: str
    participle: str
    progressive: str


class Noun(NamedTuple):
    singular: str
    plural: str


def _verb(entry: str, frames: str) -> Verb:
    base, *irregular = entry.split("/")
    stem = (
        base + base[-1] if base in _DOUBLED else base.removesuffix("e") if base != "see" else base
    )
    bent = base[:-1] + "i" if base[-1] == "y" and base[-2] not in "aeiou" else None
    present = f"{bent}es" if bent else base + ("es" if base.endswith(("sh", "ch")) else "s")
    past, participle = irregular or [f"{bent or stem}ed"] * 2
    return Verb(frozenset(frames.split()), base, present, past, participle, f"{stem}ing")


ALL_VERBS = [_verb(entry, frames) for frames, entries in VERBS.items() for entry in entries.split()]
COUNT_NOUNS = {
    kind: [Noun(*f"{entry}/{entry}s".split("/")[:2]) for entry in entries.split()]
    for kind, entries in NOUNS.items()
}


@cache
def lexicon() -> dict[str, list[str]]:
    """Returns each word, in lower case, with its features. Equal features make a class."""
    words: dict[str, set[str]] = defaultdict(set)
    for kind, nouns in COUNT_NOUNS.items():
        for noun in nouns:
            for number, word in noun._asdict().items():
                words[word] |= {"noun", kind, number}
    for verb in ALL_VERBS:
        for form in Verb._fields[1:]:
            words[getattr(verb, form)] |= {"verb", form, *verb.frames}
    lists = OTHERS | {
        f"noun singular mass {kind}": spellings for kind, spellings in MASS_NOUNS.items()
    }
    lists |= {f"noun singular name {kind}": spellings for kind, spellings in NAMES.items()}
    for features, spellings in lists.items():
        for word in spellings.lower().split():
            words[word] |= set(features.split())
    return {word: sorted(features) for word, features in words.items()}


@cache
def words_with(*features: str) -> list[str]:
    """Returns the words with these features, among those that are neither nouns nor verbs."""
    return [
        w
        for names, words in OTHERS.items()
        if {*features} <= {*names.split()}
        for w in words.split()
    ]


def has(word: str, *features: str) -> bool:
    """Tells whether the word has any of these features."""
    return any(feature in features for feature in lexicon().get(word.lower(), ()))


@cache
def _word_class(word: str) -> str:
    return "+".join(lexicon().get(word.lower(), ()))


def with_other_ids(words: list[str], rng: Random) -> list[str]:
    """Replaces each word by one of its class."""
    return [rng.choice(_members(_word_class(word))) for word in words]


@cache
def _members(word_class: str) -> list[str]:
    return [word for word in lexicon() if _word_class(word) == word_class]


def pattern(words: list[str]) -> str:
    """Returns the sentence as the network sees it: its words' classes, without their IDs."""
    return " ".join(map(_word_class, words))
