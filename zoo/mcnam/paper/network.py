"""The paper's network and its learning rule: V1, V2 and the adaptive model, from top to bottom.

A word arrives phone by phone. Each hidden module sees the phone's features and a copy of its own
last state. After every phone, the output units should give the phone again, the root and each
inflection. The three models differ only in their modules, and in which tasks read which module.

Shapes count P networks of a stack, T steps and B words.
"""

from collections.abc import Iterator, Sequence
from inspect import signature
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.mcnam.cells import last_step
from zoo.mcnam.core import Core, Readout
from zoo.mcnam.paper.codec import PaperCodec
from zoo.mcnam.wiring import ModuleSpec

V1_MODULES = [{"units": 30}]
V2_MODULES = [{"units": 15, "tasks": ["root"]}, {"units": 15, "tasks": ["inflection"]}]
ADAPTIVE_MODULES = [{"units": 15}, {"units": 15}]  # gates learn which task each serves
PHONE = "phone"  # the auto-associative output, which reads every module


class Batch(NamedTuple):
    """Words, with the target of each output unit after each phone."""

    phones: Tensor  # [P, B, T]
    lengths: Tensor  # [P, B]
    targets: Tensor  # [P, B, T, outputs]: the phone's features, then each task's one-hot answer
    present: Tensor  # [P, B, T, 1], 0 for padding

    def select(self, words: Tensor) -> "Batch":
        """Returns each network's `words`, [P, count]."""
        network = torch.arange(len(words), device=words.device)[:, None]
        return Batch(*(part[network, words] for part in self))


class LearningRule(NamedTuple):
    flat_spot: float  # added to the slope of the output units
    by_phone: bool  # the weights change after each phone, not after each word


class ElmanNetwork(nn.Module):
    features: Tensor  # [phones, features]

    def __init__(
        self, codec: PaperCodec, modules: Sequence[Sequence[ModuleSpec]], adaptive: bool, seed: int
    ) -> None:
        super().__init__()
        self.register_buffer("features", torch.tensor(codec.features), persistent=False)
        self.sizes = [self.features.shape[1], *codec.sizes]  # the output units of each task
        self.core = Core(self.sizes[0], modules, codec.tasks, adaptive, seed)  # the hidden modules
        self.output = Readout(self.core, [PHONE] * self.sizes[0] + codec.task_of_each_answer())

    def forward(
        self,
        phones: Tensor,
        lengths: Tensor,
        every_step: bool = False,
        context: dict[int, Tensor] | None = None,
    ) -> Tensor:
        """Returns the output units' net input at the end of each word, or after every phone."""
        states, _ = self.core(self.inputs(phones), lengths, context=context)  # [P, T, B, units]
        if not every_step:
            states = [last_step(layer, lengths) for layer in states]  # [P, B, units]
        return self.output(states, self.core.wiring)  # [P, (T,) B, outputs]

    def inputs(self, phones: Tensor) -> Tensor:
        return F.embedding(phones, self.features)  # [P, T, B, features]

    def probabilities(self, phones: Tensor, lengths: Tensor) -> list[Tensor]:
        """Returns each task's output activations, scaled to sum to 1: [P, B, answers]."""
        _, *tasks = self(phones, lengths).split(self.sizes, -1)
        return [F.logsigmoid(net_input).softmax(-1) for net_input in tasks]

    def answer_weights(self) -> Tensor:
        """Returns the weights to the first network's root and tag units, [answers, units]."""
        return self.output.matrix(self.core.wiring)[self.sizes[0] :]

    # Learning.

    def weights(self) -> list[nn.Parameter]:
        """Returns what the learning rule changes, which is every parameter but the gates."""
        return [weight for weight in self.parameters() if weight is not self.core.wiring.bias]

    def batch(self, phones: Tensor, lengths: Tensor, answers: Tensor) -> Batch:
        features = F.embedding(phones.mT, self.features)  # [P, B, T, features]
        steps = torch.arange(phones.shape[1], device=phones.device)
        meaning = torch.cat(list(map(F.one_hot, answers.unbind(-1), self.sizes[1:])), -1)
        meaning = meaning[:, :, None].to(features).expand(-1, -1, len(steps), -1)
        present = (steps < lengths[..., None])[..., None].to(features)
        return Batch(phones.mT, lengths, torch.cat([features, meaning], -1), present)

    def net_inputs(self, words: Batch, context: dict[int, Tensor] | None = None) -> Tensor:
        """Returns the output units' net input, laid out as the targets are."""
        return self(words.phones.mT, words.lengths, True, context).transpose(1, 2)

    def error(self, net_inputs: Tensor, targets: Tensor) -> Tensor:
        return (net_inputs.sigmoid() - targets).square() / 2

    def relative_errors(self, net_inputs: Tensor, words: Batch) -> Tensor:
        """Returns each task's error at the words' ends as a share of a guesser's, [P, tasks].

        Every untrained task scores about 1. A sum over output units would instead tell the root
        from the inflections by the size of its layer, before anything is learned.
        """
        is_last = -words.present.diff(dim=2, append=words.present[:, :, :1] * 0)
        _, *tasks = F.logsigmoid((net_inputs * is_last).sum(2)).split(self.sizes, -1)
        _, *wrong_answers = (1 - words.targets[:, :, 0]).split(self.sizes, -1)
        errors = [
            (task.softmax(-1) * is_wrong).sum(-1).mean(1) * size / max(size - 1, 1)
            for task, is_wrong, size in zip(tasks, wrong_answers, self.sizes[1:], strict=True)
        ]
        return torch.stack(errors, -1)

    def losses(
        self, word: Batch, taught: Tensor, rule: LearningRule
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Yields a loss, and its plain error, whenever the weights should change during a word.

        `taught` [P, outputs] is 0 where a target is withheld.
        """
        for net_inputs, targets, present in self._spans(word, rule.by_phone):
            counted = present * taught[:, None, None]
            error = (self.error(net_inputs, targets) * counted).sum()
            # Cross-entropy adds a constant to the slope, which keeps saturated units learning.
            entropy = F.binary_cross_entropy_with_logits(net_inputs, targets, reduction="none")
            yield error + rule.flat_spot * (entropy * counted).sum(), error.detach()

    def _spans(self, word: Batch, by_phone: bool) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        if not by_phone:
            yield self.net_inputs(word), word.targets, word.present
            return
        # A cell that cannot be handed its last state reads the word again from the start.
        goes_on = all("state" in signature(cell.forward).parameters for cell in self.core.layers)
        context: dict[int, Tensor] | None = {} if goes_on else None
        for step in range(int(word.lengths.max())):
            phones = word.phones[..., step if goes_on else 0 : step + 1]
            so_far = word._replace(phones=phones, lengths=word.lengths.clamp(max=phones.shape[2]))
            net_inputs, now = self.net_inputs(so_far, context), slice(step, step + 1)
            yield net_inputs[:, :, -1:], word.targets[:, :, now], word.present[:, :, now]
