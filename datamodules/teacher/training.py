"""Tunes the teacher on the trees and roles that people have labelled."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from tqdm import tqdm

from datamodules.teacher.examples import Example
from datamodules.teacher.network import IMPOSSIBLE, Teacher
from datamodules.treebank.conversion import TAGGED_FEATURES

PIECES_IN_A_BATCH = 700
ENCODER_RATE, SCORER_RATE, WARM_UP = 1.2e-4, 1e-3, 0.06
LOWER_CASE_SHARE = 0.06  # of the batches
OTHERS_SHARE = 0.25  # the words that an epoch draws from other corpora, for each of the treebank's


def label_sets(examples: Sequence[Example]) -> dict[str, list[str]]:
    trees = [example.tree for example in examples if example.tree]
    features = {name for tree in trees for name in chain(*tree.features)}
    return {
        "classes": sorted({name for tree in trees for name in tree.classes}),
        "features": sorted(name for name in features if name.startswith(TAGGED_FEATURES)),
        "relations": sorted({name for tree in trees for name in tree.relations}),
        "roles": sorted({name for example in examples for name in chain(*example.roles.values())}),
    }


def batches(teacher: Teacher, examples: Sequence[Example], pieces: int) -> Iterator[list[Example]]:
    """Yields sentences of like length, about `pieces` word pieces at a time."""
    batch: list[Example] = []
    sized = [(teacher.count_pieces(example.forms), example) for example in examples]
    for length, example in sorted(sized, key=lambda pair: pair[0]):
        if batch and (len(batch) + 1) * length > pieces:
            yield batch
            batch = []
        batch.append(example)
    if batch:
        yield batch


def fastest_precision(device: torch.device) -> AbstractContextManager[object]:
    """Computes in bfloat16 where the hardware has it; emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(False))
    return torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))


def train(
    teacher: Teacher, treebank: list[Example], others: list[Example], epochs: int, rng: Random
) -> None:
    """Each epoch has all of the treebank, and a fresh sample of the partly labelled `others`."""
    words = [sum(len(example.forms) for example in examples) for examples in (treebank, others)]
    drawn = round(len(others) * min(1, OTHERS_SHARE * words[0] / max(1, words[1])))
    steps: list[list[Example]] = []
    for _ in range(epochs):
        examples = rng.sample(treebank, len(treebank)) + rng.sample(others, drawn)
        epoch = list(batches(teacher, rng.sample(examples, len(examples)), PIECES_IN_A_BATCH))
        steps += rng.sample(epoch, len(epoch))
    scorers = [w for name, w in teacher.named_parameters() if not name.startswith("encoder.")]
    groups = [{"params": teacher.tuned.parameters(), "lr": ENCODER_RATE}, {"params": scorers}]
    optimizer = torch.optim.AdamW(groups, SCORER_RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / len(steps) / WARM_UP, 1 - step / len(steps))
    )
    teacher.eval().tuned.train()
    for batch in tqdm(steps, "Training the teacher", disable=None):
        with fastest_precision(scorers[0].device):
            loss = _loss(teacher, batch, rng) / PIECES_IN_A_BATCH
        loss.backward()
        torch.nn.utils.clip_grad_norm_(teacher.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    teacher.eval()


def _loss(teacher: Teacher, batch: list[Example], rng: Random) -> Tensor:
    is_lowered = rng.random() < LOWER_CASE_SHARE
    sentences = [example.forms for example in batch]
    states, is_word = teacher(
        [[*map(str.lower, s)] for s in sentences] if is_lowered else sentences
    )
    return _tree_loss(teacher, batch, states, is_word) + _role_loss(teacher, batch, states, is_word)


def _tree_loss(teacher: Teacher, batch: list[Example], states: Tensor, is_word: Tensor) -> Tensor:
    trees = [example.tree for example in batch if example.tree]
    if not trees:
        return states.new_zeros(())
    is_word = is_word & is_word.new_tensor([[bool(example.tree)] for example in batch])

    def targets(column: str) -> Tensor:
        names = chain.from_iterable(getattr(tree, column) for tree in trees)
        return torch.tensor(list(map(teacher.labels[column].index, names)), device=states.device)

    heads = torch.tensor([head for tree in trees for head in tree.heads], device=states.device)
    choices = (
        (teacher.head_scores(states, is_word)[is_word], heads),
        (teacher.relation_scores(states, is_word, heads), targets("relations")),
        (teacher.classes(states[is_word]).float(), targets("classes")),
    )
    words = [features for tree in trees for features in tree.features]
    features = states.new_tensor(
        [[n in word for n in teacher.labels["features"]] for word in words]
    )
    # Some treebanks have no features, and say nothing about them.
    is_known = states.new_tensor([[word != ["_"]] for word in words])
    return 0.3 * binary_cross_entropy_with_logits(
        teacher.features(states[is_word]).float(), features, is_known, reduction="sum"
    ) + sum(cross_entropy(scores, chosen, reduction="sum") for scores, chosen in choices)


def _role_loss(teacher: Teacher, batch: list[Example], states: Tensor, is_word: Tensor) -> Tensor:
    verbs = [(number, verb) for number, example in enumerate(batch) for verb in example.roles]
    if not verbs:
        return states.new_zeros(())
    scores = teacher.role_scores(states, is_word, torch.tensor(verbs, device=states.device))
    spans = [
        [batch[number].roles[verb].get(role, (verb, verb)) for role in teacher.labels["roles"]]
        for number, verb in verbs
    ]
    bounds = torch.tensor(spans, device=states.device)
    places = torch.arange(states.shape[1], device=states.device)
    is_outside = (places < bounds[..., :1]) | (places > bounds[..., 1:])
    return -scores.masked_fill(is_outside, IMPOSSIBLE).logsumexp(2).sum()
