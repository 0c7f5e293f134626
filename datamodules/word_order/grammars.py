"""Two small grammars of the order of phrases in a clause. They are ours, not the paper's."""

import re

CATEGORIES = ("NP", "VP", "PP", "AP", "AdvP", "CP", "AuxP")
LETTERS = "nvpadcx"  # one for each category

GRAMMARS = {
    # The predicate comes last but for its auxiliaries. What depends on it comes in any order
    # (scrambling) and may be left out (ellipsis). An adjective stands just before its noun.
    "korean": re.compile(
        r"""(?!(.*n){3}) (?!(.*c){3})  # at most two noun phrases, and two clauses
        (a*[np] | d | c)*
        [va] x{0,2}""",
        re.VERBOSE,
    ),
    # Subject, verb, objects, in this order, and the subject cannot be left out.
    "english": re.compile(
        r"""(a*p | d | c)?  # one fronted adverbial
        a*n (a*p)?
        x{0,2} d? v
        ((a*n){0,2} | a)
        (a*p | d)* c?""",
        re.VERBOSE,
    ),
}


def spelled(letters: str) -> str:
    return " ".join(CATEGORIES[LETTERS.index(letter)] for letter in letters)


def is_grammatical(pattern: str, language: str = "korean") -> bool:
    """Judges a pattern such as "NP NP PP VP"."""
    letters = "".join(LETTERS[CATEGORIES.index(category)] for category in pattern.split())
    return GRAMMARS[language].fullmatch(letters) is not None
