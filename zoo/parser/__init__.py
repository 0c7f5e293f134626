"""Jain and Waibel's hierarchical incremental parser: as in the paper, and for real text."""

from zoo.parser.assembly import Parser, assemble
from zoo.parser.paper.models import (
    PaperClauses,
    PaperInterclause,
    PaperParser,
    PaperPhrase,
    PaperRoles,
    PaperStructure,
)
from zoo.parser.real.models import (
    TreebankClauses,
    TreebankInterclause,
    TreebankParser,
    TreebankPhrase,
    TreebankRoles,
    TreebankStructure,
)
from zoo.parser.stream import Stream
from zoo.tasks.parsing.results import Parse

__all__ = [
    "PaperClauses",
    "PaperInterclause",
    "PaperParser",
    "PaperPhrase",
    "PaperRoles",
    "PaperStructure",
    "Parse",
    "Parser",
    "Stream",
    "TreebankClauses",
    "TreebankInterclause",
    "TreebankParser",
    "TreebankPhrase",
    "TreebankRoles",
    "TreebankStructure",
    "assemble",
]
