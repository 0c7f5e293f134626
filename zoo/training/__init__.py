"""The recipe that takes a model from its data to a model folder."""

from zoo.training.recipe import FitResult, fit

__all__ = ["FitResult", "fit"]
