"""Trains a teacher and has it label text. Only this needs the `teacher` extra."""

from random import Random

import torch
from tqdm import tqdm

from datamodules.teacher.examples import Example
from datamodules.teacher.labelling import label
from datamodules.teacher.network import Teacher
from datamodules.teacher.training import label_sets, train
from zoo.io.errors import ZooError

LONGEST_LESSON = 25  # words in a partly labelled sentence; a longer one teaches less for its cost


def teach(
    gold: list[Example],
    others: list[Example],
    encoder: str,
    layers: int,
    tuned_layers: int,
    epochs: int,
    seed: int,
) -> list[Example]:
    """Returns `others` with all their labels. The teacher also learns from those that they have."""
    partial = [e for e in others if (e.tree or e.roles) and len(e.forms) <= LONGEST_LESSON]
    with torch.random.fork_rng():  # the encoder's dropout takes no generator
        torch.manual_seed(seed)
        try:
            teacher = Teacher(encoder, layers, tuned_layers, label_sets(gold + partial))
        except (OSError, ValueError, TypeError, AttributeError) as error:
            cause = str(error).partition("\n")[0]
            raise ZooError(f"Could not load {encoder} as a BERT-like encoder: {cause}") from None
        teacher.to("cuda" if torch.cuda.is_available() else "cpu")
        train(teacher, gold, partial, epochs, Random(seed))
    return list(tqdm(label(teacher, others), "Labelling", len(others), disable=None))
