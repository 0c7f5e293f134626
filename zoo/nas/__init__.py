"""Park, Shin and Yoo's architecture search with chromosome non-disjunction, and what it finds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zoo.nas.genome import Genome
from zoo.nas.settings import Settings

if TYPE_CHECKING:
    from zoo.nas.estimators import EvolvedClassifier as EvolvedClassifier
    from zoo.nas.estimators import EvolvedRegressor as EvolvedRegressor
    from zoo.nas.module import FoundNet
    from zoo.nas.network import GenomeNetwork
    from zoo.nas.search import Search

__all__ = ["FoundNet", "Genome", "GenomeNetwork", "Search", "Settings"]
# These need torch, so they are imported on first use, and the codec can be imported without it.
_MODULES = {"FoundNet": "module", "GenomeNetwork": "network", "Search": "search"}
_MODULES |= dict.fromkeys(("EvolvedClassifier", "EvolvedRegressor"), "estimators")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
