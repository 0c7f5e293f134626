"""New sentences made from known ones, by swapping a word, a phrase or a clause."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from random import Random
from typing import Any

from datamodules.grammar.lexicon import ALL_VERBS, COUNT_NOUNS, Verb, has, words_with
from datamodules.grammar.phrases import PORTABLE
from datamodules.grammar.sentence import CLAUSES, Clause, Phrase, Sentence

# Changes the first sentence, perhaps with material from the second, and says whether it could.
Substitution = Callable[[Sentence, Sentence, Random], bool]


def _word(sentence: Sentence, donor: Sentence, rng: Random) -> bool:
    phrase = rng.choice(sentence.phrases)
    place = rng.randrange(len(phrase.words))
    others = _alternatives(phrase.words[place], phrase, sentence)
    if others:
        phrase.words[place] = rng.choice(others)
    return bool(others)


def _alternatives(word: str, phrase: Phrase, sentence: Sentence) -> list[str]:
    """Words that leave the sentence meaningful, and its parse as it is."""
    if has(word, "determiner") and phrase.is_common:
        return words_with("determiner", phrase.agreement)
    if has(word, "adjective"):
        return words_with("adjective")
    is_eaten = any(has(spoken, "eating") for other in sentence.phrases for spoken in other.words)
    if has(word, "noun") and phrase.kind in PORTABLE and not (phrase.modifies or is_eaten):
        return [getattr(noun, phrase.agreement) for kind in PORTABLE for noun in COUNT_NOUNS[kind]]
    for verb in (other for other in ALL_VERBS if word in other[1:]):
        forms = [form for form in Verb._fields[1:] if getattr(verb, form) == word]
        return [
            getattr(other, forms[0])
            for other in ALL_VERBS
            if other.frames >= verb.frames
            and not (other.frames - verb.frames) & {"physical", "eating", "handling", "phrasal"}
            and len({getattr(other, form) for form in forms}) == 1
        ]
    return []


def _phrase(sentence: Sentence, donor: Sentence, rng: Random) -> bool:
    pairs = [
        (old, new)
        for old in sentence.phrases
        for new in donor.phrases
        if old.is_common
        and new.is_common
        and (old.kind, old.agreement) == (new.kind, new.agreement)
    ]
    if not pairs:
        return False
    old, new = rng.choice(pairs)
    old.words = (
        old.words[: has(old.words[0], "preposition")]
        + new.words[has(new.words[0], "preposition") :]
    )
    old.head = len(old.words) - 1
    return True


def _clause(sentence: Sentence, donor: Sentence, rng: Random) -> bool:
    pairs = [(a, b) for a in _movable(sentence) for b in _movable(donor) if a[0] == b[0]]
    if not pairs:
        return False
    (_, old, taken), (_, new, given) = rng.choice(pairs)
    assert old.parent is not None and new.action is not None
    for clause in {phrase.clause for phrase in given}:
        clause.roles = [
            (role, old.antecedent or filler if filler is new.antecedent else filler)
            for role, filler in clause.roles
        ]
    old.parent.roles = [
        (role, new.action if filler is old.action else filler) for role, filler in old.parent.roles
    ]
    new.parent, new.antecedent = old.parent, old.antecedent
    start = sentence.phrases.index(taken[0])
    sentence.phrases[start : start + len(taken)] = given
    return len({phrase.clause for phrase in sentence.phrases}) <= CLAUSES


def _movable(sentence: Sentence) -> Iterator[tuple[Any, Clause, list[Phrase]]]:
    """Dependent clauses that need nothing outside but an antecedent just before them, each with
    what another must share to take its place."""
    for clause in dict.fromkeys(phrase.clause for phrase in sentence.phrases):
        members = [p for p in sentence.phrases if clause in (p.clause, p.clause.parent)]
        noun, start = clause.antecedent, sentence.phrases.index(members[0])
        fillers = {filler for phrase in members for _, filler in phrase.clause.roles}
        if clause.parent is None or clause.action is None or not fillers <= {*members, noun}:
            continue
        if noun is None:
            is_adverbial, is_infinitive = (
                has(members[0].words[0], "conjunction"),
                clause.action.words[0] == "to",
            )
            yield (is_adverbial, is_infinitive), clause, members
        elif sentence.phrases[start - 1] is noun:
            yield (noun.kind, noun.agreement), clause, members


SUBSTITUTIONS: dict[str, Substitution] = {"word": _word, "phrase": _phrase, "clause": _clause}


def substituted(
    known: Sequence[Sentence], kind: str, rng: Random, tries: int
) -> Iterator[Sentence]:
    for _ in range(tries):
        sentence, donor = (deepcopy(rng.choice(known)) for _ in range(2))
        if SUBSTITUTIONS[kind](sentence, donor, rng):
            sentence.constructions = set()
            yield sentence
