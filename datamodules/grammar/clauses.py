"""Generates sentences of up to three clauses, from left to right."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from datamodules.grammar.lexicon import ALL_VERBS, Verb, has
from datamodules.grammar.phrases import ANIMATE, BE, HAVE, PORTABLE, Phrases
from datamodules.grammar.sentence import CLAUSES, Clause, DeadEndError, Phrase, Sentence

_ANY = (*ANIMATE, *ANIMATE, *PORTABLE, "landmark", "place")


class Slot(NamedTuple):
    role: str
    kinds: Sequence[str]
    preposition: str = ""


_AGENT, _BY = Slot("AGENT", ANIMATE), Slot("AGENT", ANIMATE, "by")
_RECIPIENT, _TO = Slot("RECIPIENT", ANIMATE), Slot("RECIPIENT", ANIMATE, "to")
_GIFT, _GIFT_OR_PET = Slot("PATIENT", PORTABLE), Slot("PATIENT", (*PORTABLE, "animal"))
_FRAME_WEIGHTS = {
    "intransitive": 2,
    "transitive": 6,
    "phrasal": 1.5,
    "ditransitive": 4.5,
    "copula": 1.5,
    "possessive": 0.7,
}
_EMBEDDING_WEIGHTS = {
    "reporting": 4,
    "intending": 2,
    "wishing": 0.8,
    "directing": 1.2,
    "informing": 1.2,
    "vowing": 0.3,
}
_PASSIVE_FRAMES = ("transitive", "phrasal", "ditransitive", "directing", "informing")
_VERBS = {
    frame: [verb for verb in ALL_VERBS if frame in verb.frames]
    or [BE if frame == "copula" else HAVE]
    for frame in _FRAME_WEIGHTS | _EMBEDDING_WEIGHTS
}


class Filler(NamedTuple):
    """A filler takes a noun's role away from its usual place: "who", for "the man"."""

    phrase: Phrase
    noun: Phrase


class Generator(Phrases):
    def __init__(self, rng: Random, clauses: int) -> None:
        super().__init__(rng)
        self.spare = clauses - 1

    def generate(self) -> None:
        main = Clause()
        has_adverbial = self.spare > 0 and self.chance(0.1)
        self.spare -= has_adverbial
        if has_adverbial and self.chance(0.5):
            self._adverbial(main)
            has_adverbial = False
        self.clause(main)
        if has_adverbial:
            if self.sentence.phrases[-1].clause is not main:
                raise DeadEndError  # it could belong to either clause
            self._adverbial(main)

    def _adverbial(self, main: Clause) -> None:
        clause, conjunction = Clause("SUBORDINATE", main), self.word("conjunction")
        self.sentence.add([conjunction], clause)
        self.clause(clause)
        if conjunction != "although" and clause.action:
            main.roles.append(("CAUSE" if conjunction == "because" else "TIME", clause.action))
        self.sentence.constructions.add("adverbial_clause")

    def clause(
        self,
        clause: Clause,
        subject: Filler | None = None,
        gap: Filler | None = None,
        is_infinitive: bool = False,
    ) -> None:
        """`subject` is one that stands elsewhere, and `gap` waits for a later role."""
        frame, verb, (first, *slots), is_passive = self._plan(subject, gap)
        embeds = frame in _EMBEDDING_WEIGHTS
        self.spare -= embeds
        if subject is None:
            noun = self.noun(clause, first.kinds, "object" if is_infinitive else "subject")
            subject = Filler(noun, noun)
            if self._modify([noun], 0.12):
                self.sentence.constructions.add("centre_embedding")
        clause.roles.append((first.role, subject.phrase))

        words = self.verb_group(verb, None if is_infinitive else subject.noun.agreement, is_passive)
        particle = [self.word("particle")] if frame == "phrasal" else []
        is_split = bool(particle) and not is_passive and not gap and self.chance(0.3)
        clause.action = self.sentence.add(words + particle * (not is_split), clause, len(words) - 1)
        clause.is_physical = "physical" in verb.frames
        self.sentence.constructions.add("passive" if is_passive else "active")
        if name := {"phrasal": "particle", "ditransitive": frame, "copula": frame}.get(frame):
            self.sentence.constructions.add(name)

        if embeds:
            self._complement(clause, frame, subject, gap)
        elif frame == "copula":
            self._attribute(clause, subject.noun)
        else:
            self._objects(clause, slots, gap, particle if is_split else [])

    def _plan(
        self, subject: Filler | None, gap: Filler | None
    ) -> tuple[str, Verb, list[Slot], bool]:
        weights = _FRAME_WEIGHTS | (_EMBEDDING_WEIGHTS if self.spare else {})
        if gap and self.spare:
            weights["reporting"] *= 3
        for _ in range(30):
            (frame,) = self.rng.choices(list(weights), list(weights.values()))
            verb = self.rng.choice(_VERBS[frame])
            is_passive = frame in _PASSIVE_FRAMES and self.chance(0.3)
            slots = self._slots(frame, verb, is_passive)
            takes_gap = not gap or frame in _EMBEDDING_WEIGHTS or _places(slots[1:], gap)
            if takes_gap and (not subject or subject.noun.kind in slots[0].kinds):
                return frame, verb, slots, is_passive
        raise DeadEndError

    def _slots(self, frame: str, verb: Verb, is_passive: bool) -> list[Slot]:
        """Returns the slots that the verb must fill, with that of the subject first."""
        by = [_BY] if self.chance(0.55) else []
        if frame == "ditransitive" and self.chance(0.5):
            return [_RECIPIENT, _GIFT, *by] if is_passive else [_AGENT, _RECIPIENT, _GIFT]
        if frame == "ditransitive":
            return [_GIFT_OR_PET, _TO, *by] if is_passive else [_AGENT, _GIFT_OR_PET, _TO]
        if frame in ("transitive", "phrasal"):
            kinds: Sequence[str] = _ANY
            if "eating" in verb.frames:
                kinds = ("food", "animal")
            elif "handling" in verb.frames:
                kinds = (*PORTABLE, "thing", "animal")
            patient = Slot("PATIENT", kinds)
            return [patient, *by] if is_passive else [_AGENT, patient]
        if frame == "possessive":
            return [_AGENT, _GIFT_OR_PET]
        if is_passive:  # "Mary was told to leave"
            return [_RECIPIENT]
        return [Slot("PATIENT", _ANY) if frame == "copula" else _AGENT]

    def _objects(
        self, clause: Clause, slots: list[Slot], gap: Filler | None, particle: list[str]
    ) -> None:
        missing = self.rng.choice(_places(slots, gap)) if gap else None
        nouns: list[Phrase] = []
        for slot in slots:
            if nouns and self._modify(nouns, 0, 0.25 if slot is not _BY else 0):
                self.sentence.constructions.add("centre_embedding")
            if gap and slot is missing:
                clause.roles.append((slot.role, gap.phrase))
                if slot.preposition:  # "the man who Mary gave the book to"
                    self.sentence.add([slot.preposition], clause, modifies=clause.action)
                nouns = []
            else:
                nouns = [self.noun(clause, slot.kinds, preposition=slot.preposition)]
                clause.roles.append((slot.role, nouns[0]))
        if particle:
            self.sentence.add(particle, clause, modifies=clause.action)
            nouns = []
        self._modify(nouns, 0.33, 0.7, clause)

    def _attribute(self, clause: Clause, subject: Phrase) -> None:
        draw = self.rng.random()
        if draw < 0.6:
            attribute = self.sentence.add([self.word("adjective")], clause)
        elif draw < 0.8:
            attribute = self.noun(clause, [subject.kind])
        else:
            preposition, kind = self.rng.choice([("in", "place"), ("near", "landmark")])
            attribute = self.noun(clause, [kind], preposition=preposition)
        clause.roles.append(("ATTRIBUTE", attribute))
        self._modify([attribute], 0.15, 0.5)

    def _complement(self, clause: Clause, frame: str, subject: Filler, gap: Filler | None) -> None:
        inner = Clause("SUBORDINATE", clause)
        if gap:
            self.sentence.constructions.add("extraction")
        is_finite, hearer = frame in ("reporting", "informing"), subject
        self.sentence.constructions.add("that_clause" if is_finite else "infinitive")
        if frame in ("directing", "informing", "vowing") and clause.roles[-1][0] != "RECIPIENT":
            noun = self.noun(clause, ANIMATE)
            clause.roles.append(("RECIPIENT", noun))
            self._modify([noun], 0, 0.2)
            hearer = Filler(noun, noun)
        if frame == "reporting" and gap and self.chance(0.3):
            self.clause(inner, subject=gap)  # "the man who John says left"
        elif is_finite:
            if self.chance(0.35 if gap else 0.7):
                self.sentence.add(["that"], inner)
            self.clause(inner, gap=gap)
        else:
            doer = {"directing": hearer, "wishing": None}.get(frame, subject)
            self.clause(inner, doer, gap, is_infinitive=True)
        assert inner.action is not None
        clause.roles.append(("PATIENT", inner.action))

    def _modify(
        self, nouns: list[Phrase], chain: float, relative: float = 0.4, clause: Clause | None = None
    ) -> bool:
        """Adds prepositional phrases, and perhaps a relative clause, which it reports."""
        nouns = self.chain(clause or nouns[0].clause, nouns, chain)
        if not (nouns and self.spare and self.chance(relative)):
            return False
        noun, pronouns = nouns[-1], ["that", "which", ""]
        if noun.kind not in ANIMATE and self.chance(0.7):
            # "the man in the garden who left": only "who" reaches back past a thing.
            noun = next((earlier for earlier in nouns[::-1] if earlier.kind in ANIMATE), noun)
        if noun.kind in ANIMATE:
            pronouns = ["who"] if noun is not nouns[-1] else ["who", "who", "that", ""]
            pronouns += ["which"] * (noun.kind == "animal" and noun is nouns[-1])
        if not noun.is_common:
            return False
        self.spare -= 1
        inner, pronoun = Clause("RELATIVE", noun.clause, noun), self.rng.choice(pronouns)
        filler = Filler(self.sentence.add([pronoun], inner) if pronoun else noun, noun)
        if pronoun and self.chance(0.55):
            self.sentence.constructions.add("subject_relative")
            self.clause(inner, subject=filler)
        else:
            self.sentence.constructions.add("object_relative")
            self.clause(inner, gap=filler)
        return True


def _places(slots: list[Slot], gap: Filler) -> list[Slot]:
    return [slot for slot in slots if gap.noun.kind in slot.kinds and slot is not _BY]


def _runs_together(first: Phrase, second: Phrase) -> bool:
    """Tells whether a listener would take the two for one phrase, which a gate cannot undo."""
    last, word = first.words[-1], second.words[0]
    if has(last, "to"):
        return has(word, "to", "base", "determiner", "adjective", "noun", "pronoun")
    if has(last, "have"):
        return has(word, "participle", "negation")
    return has(last, "adjective", "determiner") and has(word, "adjective", "noun")


def sentences(rng: Random) -> Iterator[Sentence]:
    """Without end. Some are past the paper's capacity."""
    while True:
        generator = Generator(rng, rng.choices(range(1, CLAUSES + 1), (2, 3, 5))[0])
        try:
            generator.generate()
        except DeadEndError:
            continue
        if not any(_runs_together(*pair) for pair in pairwise(generator.sentence.phrases)):
            yield generator.sentence
