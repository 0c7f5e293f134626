"""The recipe that takes a model from its data to a model folder."""
