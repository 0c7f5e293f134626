"""Noun phrases, verb groups, and chains of prepositional phrases that attach by meaning."""

from collections.abc import Sequence
from random import Random

from datamodules.grammar.lexicon import COUNT_NOUNS, MASS_NOUNS, NAMES, Verb, has, words_with
from datamodules.grammar.sentence import Clause, Phrase, Sentence

ANIMATE, PORTABLE = ("human", "human", "animal"), ("thing", "thing", "food", "tool", "clothing")
BE = Verb(frozenset(), "be", "is", "was", "been", "being")
HAVE = Verb(frozenset(), "have", "has", "had", "had", "having")
_CONCRETE = (*ANIMATE, *PORTABLE, "landmark")

# A preposition's class and its noun's kind give the phrase's sense. The sense lists what it
# modifies, by preference: the nearest open noun of these kinds, or any or a physical action.
_SENSES: dict[tuple[str, str], tuple[str, Sequence[Sequence[str] | str]]] = {
    ("near", "landmark"): ("PLACE", [("place",), "physical", _CONCRETE]),
    ("in", "place"): ("PLACE", [("landmark",), "physical", _CONCRETE]),
    ("with", "tool"): ("MANNER", ["physical", ANIMATE]),
    ("with", "clothing"): ("", [ANIMATE]),
    ("with", "human"): ("COMPANION", ["physical"]),
    ("during", "time"): ("TIME", ["any"]),
    ("in", "time"): ("TIME", ["any"]),
    ("for", "human"): ("GOAL", [PORTABLE, "physical"]),
    ("from", "place"): ("", [(*ANIMATE, *PORTABLE)]),
    ("of", "human"): ("", [(*_CONCRETE, "place")]),
}
_SENSE_WEIGHTS = (4, 4, 2, 2, 1, 1, 1, 1, 1, 1)


class Phrases:
    def __init__(self, rng: Random) -> None:
        self.rng, self.sentence = rng, Sentence()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def word(self, *features: str) -> str:
        return self.rng.choice(words_with(*features))

    def noun(
        self, clause: Clause, kinds: Sequence[str], case: str = "object", preposition: str = ""
    ) -> Phrase:
        kind, draw = self.rng.choice(kinds), self.rng.random()
        agreement, is_common = "singular", False
        if draw < 0.25 and kind in NAMES:
            words = [self.rng.choice(NAMES[kind].split())]
        elif draw > (0.78 if kind == "human" else 0.9) and kind in ("human", "thing"):
            words = [self.word("pronoun", kind, case)]
            agreement = next(
                feature for feature in ("first", "plural", "singular") if has(words[0], feature)
            )
        else:
            (words, agreement), is_common = self._common_noun(kind), True
        words = [self.word("preposition", preposition), *words] if preposition else words
        return self.sentence.add(words, clause, kind=kind, is_common=is_common, agreement=agreement)

    def _common_noun(self, kind: str) -> tuple[list[str], str]:
        number = "plural" if self.chance(0.25) else "singular"
        noun, is_bare = getattr(self.rng.choice(COUNT_NOUNS[kind]), number), number == "plural"
        determiner = "the" if self.chance(0.5) else self.word("determiner", number)
        if kind in MASS_NOUNS and self.chance(0.12):
            noun, number, is_bare = self.rng.choice(MASS_NOUNS[kind].split()), "singular", True
            determiner = "the"
        share = 0.6 if self.chance(0.08) else 0.06
        words = [
            self.word(quality) for quality in ("size", "quality", "colour") if self.chance(share)
        ]
        words.append(noun)
        if determiner in ("a", "an"):
            determiner = "an" if words[0][0] in "aeiou" else "a"
        return (words if is_bare and self.chance(0.4) else [determiner, *words]), number

    def verb_group(self, verb: Verb, agreement: str | None, is_passive: bool) -> list[str]:
        """Without agreement, an infinitive."""
        words, form = (["to"], "base") if agreement is None else ([], "finite")
        chain: list[tuple[Verb, str]] = []
        if agreement and self.chance(0.12):
            words, form = [self.word("modal")], "base"
        if agreement and words != ["did"] and self.chance(0.1):
            chain.append((HAVE, "participle"))
        if is_passive:
            chain.append((BE, "participle"))
        elif "physical" in verb.frames and self.chance(0.1):
            chain.append((BE, "progressive"))
        if words == ["did"] and (chain or verb is BE):
            words = ["will"]
        for link, next_form in [*chain, (verb, "")]:
            words.append(self._finite(link, agreement) if form == "finite" else getattr(link, form))
            form = next_form
        if agreement and len(words) > 1 and self.chance(0.12):
            words.insert(1, self.word("negation"))
        return words

    def _finite(self, verb: Verb, agreement: str | None) -> str:
        if self.chance(0.7):
            return "were" if verb is BE and agreement == "plural" else verb.past
        if verb is BE:
            return {"first": "am", "plural": "are"}.get(agreement or "", "is")
        return verb.present if agreement == "singular" else verb.base

    def chain(self, clause: Clause, nouns: list[Phrase], share: float) -> list[Phrase]:
        """Prepositional phrases after `nouns`, the open ones. Returns those open afterwards."""
        used: list[tuple[str, str]] = []
        while len(used) < 3 and self.chance(0.55 if used else share):
            (sense,) = self.rng.choices(list(_SENSES), _SENSE_WEIGHTS)
            role, preferences = _SENSES[sense]
            host = next(
                filter(None, (_host(preference, nouns, clause) for preference in preferences)), None
            )
            is_taken = host is clause.action and any(role == taken for taken, _ in clause.roles)
            if host is None or sense in used or is_taken:
                continue
            phrase = self.noun(clause, sense[1:], preposition=sense[0])
            phrase.modifies = host
            if host is clause.action:
                clause.roles.append((role, phrase))
            nouns = [*nouns[: nouns.index(host) + 1 if host in nouns else 0], phrase]
            used.append(sense)
            self.sentence.constructions.add("attachment")
        if len(used) > 1:
            self.sentence.constructions.add("prepositional_chain")
        return nouns


def _host(preference: Sequence[str] | str, nouns: list[Phrase], clause: Clause) -> Phrase | None:
    if isinstance(preference, str):
        return clause.action if preference == "any" or clause.is_physical else None
    return next((noun for noun in nouns[::-1] if noun.is_common and noun.kind in preference), None)
