"""The catalogue, the model folder format and model cards."""
