"""MCNAM: a word goes in, and its root and inflections come out.

The classes are imported on first use, so that a codec can be imported without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zoo.tasks.morphology.results import Analysis, Word

if TYPE_CHECKING:
    from zoo.mcnam.cells import GRU, LSTM, Cell, Elman, Recurrent, TimeDelay
    from zoo.mcnam.paper.gated import GatedLearner
    from zoo.mcnam.paper.learner import (
        MCNAMV1,
        MCNAMV2,
        PLAIN_BACKPROPAGATION,
        AdaptiveMCNAM,
        Learner,
    )
    from zoo.mcnam.real.analyser import Analyser

__all__ = [
    "GRU",
    "LSTM",
    "MCNAMV1",
    "MCNAMV2",
    "PLAIN_BACKPROPAGATION",
    "AdaptiveMCNAM",
    "Analyser",
    "Analysis",
    "Cell",
    "Elman",
    "GatedLearner",
    "Learner",
    "Recurrent",
    "TimeDelay",
    "Word",
]


def __getattr__(name: str) -> Any:
    for path in ("cells", "paper.learner", "paper.gated", "real.analyser") * (name in __all__):
        if hasattr(module := import_module(f"{__name__}.{path}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
