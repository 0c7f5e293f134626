"""A word goes in, and its lemma and features come out."""

UNIT = "forms"  # what its scores count
COLUMNS = {"form", "lemma", "features"}  # what its labelled rows must have
# A list of models shows the first of these pairs that a model has.
HEADLINES = [
    ("known_lemma_accuracy", "new_lemma_accuracy"),
    ("root_accuracy", "inflection_accuracy"),
]
MEANINGS = {
    "accuracy": "The first analysis has the lemma and the features of a gold analysis",
    "known_lemma_accuracy": "The same, for new forms of lemmas seen in training",
    "new_lemma_accuracy": "The same, for forms of lemmas never seen",
    "root_accuracy": "The lemma is right",
    "inflection_accuracy": "The inflections are right",
    "gold_probability": "The mean probability of the likeliest right analysis",
    "calibration_error": "Expected calibration error of the first analysis, over 10 bins",
    "kept_accuracy": "Of the first model's training forms that it got right and that fine-tuning "
    "did not rehearse, the share that is still right",
}
