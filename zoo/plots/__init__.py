"""Views into the networks. Each gives a `View`: a figure, and its numbers as a data frame."""

from zoo.plots.activity import activity, hidden
from zoo.plots.connections import gates, weights
from zoo.plots.damage import lesions
from zoo.plots.evolution import front, genome, history, importance
from zoo.plots.nesting import parse
from zoo.plots.phone_by_phone import recognition
from zoo.plots.similarity import clusters, projection
from zoo.plots.view import View

__all__ = [
    "View",
    "activity",
    "clusters",
    "front",
    "gates",
    "genome",
    "hidden",
    "history",
    "importance",
    "lesions",
    "parse",
    "projection",
    "recognition",
    "weights",
]
