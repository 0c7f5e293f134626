"""Park, Shin and Yoo's architecture search with chromosome non-disjunction, and what it finds."""

from zoo.nas.genome import Genome
from zoo.nas.model import FoundNet
from zoo.nas.search import Search
from zoo.nas.settings import Settings

__all__ = ["FoundNet", "Genome", "Search", "Settings"]
