"""A table's row goes in, and its label comes out."""

UNIT = "rows"  # what its scores count
# A list of models shows the first of these pairs that a model has.
HEADLINES = [("mcc", "accuracy")]
MEANINGS = {
    "mcc": "Matthews' correlation: 1 if all are right, 0 for a constant guess",
    "accuracy": "The label is right",
    "balanced_accuracy": "The same, as a mean over the classes",
    "log_loss": "The right label's mean negative log probability, without favouring rare classes",
    "kept_accuracy": "The label is the starting net's, on made-up rows that were not rehearsed",
}
