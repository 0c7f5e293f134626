"""Has the teacher fill in whatever people have not labelled in a sentence."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from datamodules.teacher.examples import Example, Tree
from datamodules.teacher.network import Teacher
from datamodules.teacher.training import batches, fastest_precision
from datamodules.treebank.phrases import is_action
from datamodules.treebank.tree import highest, promote_copulas

PIECES_IN_A_BATCH = 1500
LEAST_PROBABILITY = 0.4  # of a role


def label(teacher: Teacher, examples: Sequence[Example]) -> Iterator[Example]:
    """Yields each sentence with a tree and the head of every role, from the shortest up."""
    for batch in batches(teacher, examples, PIECES_IN_A_BATCH):
        with torch.inference_mode(), fastest_precision(teacher.norm.weight.device):
            labelled = _label_batch(teacher, batch)
        yield from labelled


def _label_batch(teacher: Teacher, batch: list[Example]) -> list[Example]:
    states, is_word = teacher([example.forms for example in batch])
    labelled, sentences = [], []
    for example, tree in zip(batch, _trees(teacher, batch, states, is_word), strict=True):
        labelled.append(Example(example.forms, tree))
        sentences.append(tree.words(example.forms))
        promote_copulas(sentences[-1])
    verbs = [
        (n, word.index) for n, words in enumerate(sentences) for word in filter(is_action, words)
    ]
    if not verbs:
        return labelled
    scores = teacher.role_scores(states, is_word, torch.tensor(verbs, device=states.device))
    for (number, verb), chances in zip(verbs, scores.exp().numpy(force=True), strict=True):
        words, spans = sentences[number], batch[number].roles.get(verb)
        if spans is None:
            heads = _likely_heads(chances, verb, teacher.labels["roles"])
        else:
            heads = {role: highest(words[a : b + 1]).index for role, (a, b) in spans.items()}
        # An indirect object marks a verb of transfer, also one that the treebank lacks.
        if "OTHER ARG2" in heads and words[heads["OTHER ARG2"]].relation == "iobj":
            heads["RECIPIENT ARG2"] = heads.pop("OTHER ARG2")
        labelled[number].roles[verb] = {role: (head, head) for role, head in heads.items()}
    return labelled


def _trees(
    teacher: Teacher, batch: list[Example], states: Tensor, is_word: Tensor
) -> Iterator[Tree]:
    """People's trees stand, but get the teacher's features, which some treebanks lack."""
    scores = teacher.head_scores(states, is_word).log_softmax(2).numpy(force=True)
    lengths = [len(example.forms) for example in batch]
    heads = [best_heads(table[:n, :n]) for table, n in zip(scores, lengths, strict=True)]
    chosen = torch.tensor([head for row in heads for head in row], device=states.device)
    columns = (
        teacher.classes(states[is_word]).argmax(1).split(lengths),
        (teacher.features(states[is_word]) > 0).split(lengths),
        teacher.relation_scores(states, is_word, chosen).argmax(1).split(lengths),
    )
    names = teacher.labels
    for example, row, classes, flags, relations in zip(batch, heads, *columns, strict=True):
        features = [list(compress(names["features"], word)) for word in flags.tolist()]
        if example.tree:
            yield example.tree._replace(features=features)
        else:
            yield Tree(
                [names["classes"][n] for n in classes.tolist()],
                features,
                row,
                [names["relations"][n] for n in relations.tolist()],
            )


def best_heads(scores: np.ndarray) -> list[int]:
    """The surest word chooses first, and each takes its best head that closes no circle."""
    heads = list(range(len(scores)))
    for word in np.argsort(-scores.max(1)).tolist():
        for head in np.argsort(-scores[word]).tolist():
            top = head
            while heads[top] != top:
                top = heads[top]
            if head == word or top != word:
                heads[word] = head
                break
    return heads


def _likely_heads(chances: np.ndarray, verb: int, roles: list[str]) -> dict[str, int]:
    """`chances` is [roles, words]. A word fills at most one role of a verb."""
    chances[:, verb] = 0
    chances *= chances == chances.max(0)
    likely = np.flatnonzero(chances.max(1) > LEAST_PROBABILITY)
    return {roles[role]: int(chances[role].argmax()) for role in likely}
