"""MCNAM: a word in, its root and inflections out."""

from zoo.mcnam.paper.gated import GatedLearner
from zoo.mcnam.paper.learner import MCNAMV1, MCNAMV2, AdaptiveMCNAM, Learner
from zoo.mcnam.real.analyser import Analyser
from zoo.tasks.morphology.results import Analysis, Word

__all__ = [
    "MCNAMV1",
    "MCNAMV2",
    "AdaptiveMCNAM",
    "Analyser",
    "Analysis",
    "GatedLearner",
    "Learner",
    "Word",
]
