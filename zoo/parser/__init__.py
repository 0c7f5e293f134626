"""Jain and Waibel's hierarchical incremental parser: as in the paper, and for real text.

The names are imported on first use, so that the codecs and pipelines load without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zoo.parser.assembly import Parser, assemble
    from zoo.parser.paper.module import (
        PaperClauses,
        PaperInterclause,
        PaperParser,
        PaperPhrase,
        PaperRoles,
        PaperStructure,
    )
    from zoo.parser.real.module import (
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


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"Pap": "paper.module", "Tre": "real.module"}.get(name[:3], "assembly")
    return getattr(import_module(f"{__name__}.{module}"), name)
