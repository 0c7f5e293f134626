"""A table's row goes in, and its label or value comes out."""

UNIT = "rows"  # what its scores count
# A list of models shows the first of these pairs that a model has.
HEADLINES = [("mcc", "accuracy"), ("r2", "rmse")]
MEANINGS = {
    "mcc": "Matthews' correlation: 1 if all are right, 0 for a constant guess",
    "accuracy": "The label is right",
    "balanced_accuracy": "The same, as a mean over the classes",
    "log_loss": "The right label's mean negative log probability, without favouring rare classes",
    "r2": "The share of the target's variance that is explained: 1 if all values are right",
    "rmse": "The root of the mean squared error, in the target's units",
    "mae": "The mean absolute error, in the target's units",
    "kept_r2": "The R² against the starting net's values, on made-up rows that were not rehearsed",
    "kept_accuracy": "The label is the starting net's, on made-up rows that were not rehearsed",
}
