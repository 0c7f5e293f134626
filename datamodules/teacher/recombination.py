"""Makes new English sentences from the clauses and phrases of labelled ones.

Real text seldom leaves out a comma or a "that", or puts a long phrase where a pronoun would do,
so a parser learns to lean on such cues. Recombined sentences have the same structures without them.
"""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from datamodules.parses.rows import Row
from datamodules.teacher.examples import Example
from datamodules.teacher.parts import (
    AROUND_A_CLAUSE,
    PLURAL,
    REPORT,
    SINGULAR,
    index_parts,
    noun_kind,
    prepositional_kind,
)
from datamodules.teacher.pieces import Piece
from datamodules.treebank.tree import Word

_COORDINATORS = ("and", "and", "and", "but")
_SUBORDINATORS = (
    "while",
    "when",
    "after",
    "before",
    "as",
    "because",
    "if",
    "although",
    "since",
    "once",
    "until",
    "though",
    "whenever",
    "unless",
)
_FILLERS = ("like", "like", "like", "you know", "i mean", "well", "uh", "um like")
_CORRECTIONS = ("no", "no wait", "i mean", "sorry", "no sorry", "uh no", "or rather", "wait")


class Recombiner:
    """A recombiner indexes the parts of labelled sentences, and draws on them at random."""

    def __init__(self, examples: Sequence[Example], rng: Random) -> None:
        self.rng, self.parts = rng, index_parts(examples)
        # Each verb of saying or thinking is as likely as the others, or "said" would be all.
        self.reports = [k for k, found in self.parts.items() if REPORT in k and len(found) > 1]

    def rows(self, count: int) -> Iterator[Row]:
        """Yields up to `count` sentences: fewer if the examples lack some kind of part."""
        shares: dict[Callable[[], Piece], int] = {
            self.subordinated: 5,
            self.coordinated: 3,
            self.reported: 3,
            self.modified: 3,
            self.with_a_reduced_relative: 5,
            self.with_a_participle: 2,
            self.question: 3,
            self.command: 3,
            self.headline: 2,
            self.disfluent: 2,
        }
        for make in self.rng.choices(list(shares), list(shares.values()), k=count):
            try:
                sentence = make()
            except LookupError:  # there was nothing to choose from
                continue
            first = sentence.words[0]
            first.form = first.form[0].upper() + first.form[1:]
            if make not in (self.headline, self.disfluent):
                sentence.add_sign(len(sentence.words), "?" if make == self.question else ".")
            row = sentence.row()
            if make == self.disfluent:
                row["words"] = [form.lower() for form in row["words"]]
            yield row

    def draw(self, *kinds: str) -> Piece:
        """Returns a new copy of a part of one of these kinds, each kind being as likely."""
        piece = Piece.of(*self.rng.choice(self.parts[self.rng.choice(kinds)]))
        for word in piece.words:
            if word.index == 0 and word.upos != "PROPN" and word.form != "I":
                word.form = word.form.lower()
        return piece

    def clause(self, *kinds: str) -> Piece:
        """Returns a simple clause, in which noun phrases may have replaced pronouns and names."""
        clause = self.draw(*kinds or ("clause", "clause about a noun"))
        clause.prune(AROUND_A_CLAUSE)
        for word in list(clause.top.dependents):
            is_short = word.upos == "PROPN" or word.form.lower() in SINGULAR + PLURAL
            if is_short and word.function in ("nsubj", "obj", "iobj") and self.rng.random() < 0.7:
                kind = noun_kind(word, is_agent=word.form.lower() not in ("it", "them"))
                if not any(part.form[0] in "'’" for part in clause.top.dependents):
                    self.replace(clause, word, self.draw(kind))
        return clause

    def replace(self, sentence: Piece, old: Word, new: Piece) -> None:
        head, (start, _) = old.head, sentence.span(old)
        assert head is not None
        sentence.remove([old])
        sentence.insert(start, new, head, old.relation)
        for word in old, old.dependent("cop"):
            sentence.redirect(word, new.action)

    def modify(self, clause: Piece, kinds: Sequence[str], function: str = "nsubj") -> Piece:
        """Adds a modifier to the clause's subject or object, if that is a noun without one."""
        noun = clause.top.dependent(function)
        if (
            noun
            and noun.upos in ("NOUN", "PROPN")
            and clause.words[clause.span(noun)[1] - 1] is noun
        ):
            modifier = self.draw(kind := self.rng.choice(kinds))
            modifier.redirect(modifier.top.head, noun)
            if kind in ("appos", "aside"):
                modifier.add_sign(0, ",")
                modifier.add_sign(len(modifier.words), ",")
            head, relation = (clause.top, "obl") if kind == "aside" else (noun, kind)
            clause.insert(clause.span(noun)[1], modifier, head, relation)
        return clause

    def longer_clause(self) -> Piece:
        clause = self.clause()
        return self.modify(clause, ("nmod", "nmod", "acl:relcl")) if self.chance(0.4) else clause

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def add_adverbial(self, main: Piece, adverbial: Piece, comma_share: float) -> Piece:
        is_first = self.chance(0.8)
        if is_first and self.chance(comma_share):
            adverbial.add_sign(len(adverbial.words), ",")
        main.insert(0 if is_first else len(main.words), adverbial, main.top, "advcl")
        return main

    def subordinated(self) -> Piece:
        """Returns two clauses, one after a conjunction, mostly without a comma between."""
        adverbial = self.clause("clause", "clause that ends in its verb")
        direct = adverbial.top.dependent("obj")
        if direct and adverbial.span(direct)[1] == len(adverbial.words) and self.chance(0.5):
            adverbial.remove([direct])  # most verbs can leave their object unsaid
        conjunction = Piece.plain(self.rng.choice(_SUBORDINATORS), "SCONJ")
        adverbial.insert(0, conjunction, adverbial.top, "mark")
        return self.add_adverbial(self.longer_clause(), adverbial, 0.25)

    def with_a_participle(self) -> Piece:
        """Returns a clause whose subject is also the implied subject of an "-ing" clause."""
        main, participle = self.clause(), self.draw("participle")
        subject = main.top.dependent("nsubj")
        assert subject is not None
        for word in list(participle.roles.get(participle.top, {}).values()):
            if word not in participle.words:
                participle.redirect(word, subject)
        return self.add_adverbial(main, participle, 0.9)

    def coordinated(self) -> Piece:
        first, second = self.clause(), self.longer_clause()
        second.insert(0, Piece.plain(self.rng.choice(_COORDINATORS), "CCONJ"), second.top, "cc")
        if self.chance(0.2):
            second.add_sign(0, ",")
        first.insert(len(first.words), second, first.top, "conj")
        return first

    def reported(self) -> Piece:
        """Returns a clause as what somebody says or thinks, mostly without "that"."""
        main, complement = self.clause(self.rng.choice(self.reports)), self.longer_clause()
        if self.chance(0.15):
            complement.insert(0, Piece.plain("that", "SCONJ"), complement.top, "mark")
        old = main.top.dependent("ccomp")
        assert old is not None
        self.replace(main, old, complement)
        return main

    def modified(self) -> Piece:
        kinds = ("nmod", "acl", "acl:relcl", "acl:relcl", "appos", "appos", "aside")
        return self.modify(self.clause(), kinds, self.rng.choice(("nsubj", "nsubj", "obj")))

    def with_a_reduced_relative(self) -> Piece:
        """Puts what a passive clause says of its subject after the subject of another clause."""
        main = self.clause("clause about a noun", "clause")
        passive = self.draw("passive", "active that could be passive")
        noun, verb = main.top.dependent("nsubj"), passive.top
        patient = verb.dependent("nsubj")
        if patient and patient.relation != "nsubj:pass":
            patient = verb.dependent("obj")
            verb.features = ["VerbForm=Part", "Voice=Pass"]
        if noun and noun.upos == "NOUN" and patient in passive.roles.get(verb, {}).values():
            passive.remove(w for w in verb.dependents if w.index < verb.index or w is patient)
            passive.prune(AROUND_A_CLAUSE)
            passive.redirect(patient, noun)
            if len(passive.words) > 1:
                main.insert(main.span(noun)[1], passive, noun, "acl")
        return main

    def question(self) -> Piece:
        """Returns a question with other noun phrases, and perhaps another question word."""
        question = self.clause("question", *["question for the object"] * 2)
        asked = question.words[0]
        if asked.form == "what" and asked.function == "obj" and self.chance(0.6):
            if self.chance(0.5):
                asked.form = "who"
            else:
                noun = self.draw("thing", "things", "agent")
                noun.remove(
                    w for w in noun.top.dependents if w.function not in ("amod", "compound")
                )
                determiner = Piece.plain(self.rng.choice(("which", "which", "what")), "DET")
                noun.insert(0, determiner, noun.top, "det")
                self.replace(question, asked, noun)
        return question

    def command(self) -> Piece:
        """Returns an infinitive with all that follows it."""
        command = self.draw("command")
        command.remove(word for word in command.top.dependents if word.index < command.top.index)
        command.prune(AROUND_A_CLAUSE)
        command.top.features = ["VerbForm=Fin"]
        return command

    def headline(self) -> Piece:
        clause = self.clause("clause about a noun")
        clause.remove(
            w for w in clause.words if w.function == "det" and w.form.lower() in ("a", "an", "the")
        )
        return clause

    def disfluent(self) -> Piece:
        """Returns a clause with a filler before a phrase, or a wrong phrase that is corrected."""
        clause = self.command() if self.chance(0.4) else self.clause("clause")
        word = self.rng.choice(
            [w for w in clause.words if w.function in ("obj", "obl", "nmod", "xcomp")]
        )
        start, marker = clause.span(word)[0], word.dependent("case")
        if marker and self.chance(0.8):
            wrong = self.draw(prepositional_kind(word, marker))
            correction = Piece.plain(self.rng.choice(_CORRECTIONS), "INTJ")
            clause.insert(start, correction, clause.top, "discourse")
            clause.insert(start, wrong, clause.top, "reparandum")
        else:
            filler = Piece.plain(self.rng.choice(_FILLERS), "INTJ")
            clause.insert(start, filler, clause.top, "discourse")
        return clause
