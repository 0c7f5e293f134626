"""A learner beyond the paper's: gated cells, full backpropagation through time, and noise."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.mcnam.base import Outputs
from zoo.mcnam.core import Readout
from zoo.mcnam.echoes import echoes
from zoo.mcnam.paper.noise import Noise
from zoo.mcnam.paper.stack import Stack
from zoo.mcnam.paper.vocabulary import BOUNDARY, Words

MODULES = [
    {"cell": "gru", "units": 16, "backward": True, "tasks": ["root"]},
    {"cell": "time-delay", "units": 32, "tasks": ["root"]},
    {"cell": "gru", "units": 8, "backward": True, "tasks": ["inflection"]},
]


class GatedLearner(Stack):
    """One recipe for every rule. It is told nothing about the rule.

    The root modules hear words with phones skipped, inserted and swapped, and learn one state for
    all the forms of a root. The inflection modules learn to rely on as few inputs as they can.

    Args:
        modules: The hidden modules, each with `units`, `cell`, `backward` and `tasks`.
        networks: For a stack: each network's `seed` and `language`.
        lr: The peak learning rate.
        skip: The share of phones that the root modules miss.
        insert: The share of phones after which they hear a stray one.
        swap: The share of phones that they mishear.
        blur: The spread of the noise on the input units.
        invariance: How hard the forms of a root are drawn to one state.
        sparsity: The cost of each input unit that the inflection modules use.
        seed: Seeds the weights and the noise.
        vocabulary: Built from the training rows when fitting starts.
    """

    kind = "mcnam-gated"
    epochs = 400

    def __init__(
        self,
        modules: list[dict[str, Any]] | None = None,
        networks: list[dict[str, Any]] | None = None,
        lr: float = 0.02,
        skip: float = 0.1,
        insert: float = 0.1,
        swap: float = 0.05,
        blur: float = 0.25,
        invariance: float = 4.0,
        sparsity: float = 0.01,
        seed: int = 0,
        vocabulary: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        modules = MODULES if modules is None else modules
        self.save_hyperparameters(logger=False)
        self.require(positive=["lr"], shares=["skip", "insert", "swap"])
        self._start()

    def build_outputs(self) -> None:
        tasks = self.vocabulary.task_of_each_answer()
        roots = self.vocabulary.sizes[0]
        self.root = Readout(self.core, tasks[:roots])
        self.inflections = Readout(self.core, tasks[roots:])

    def outputs(self) -> tuple[Outputs, Outputs]:
        readouts = self.root, self.inflections
        return self._outputs(torch.cat([own.matrix(self.core.wiring) for own in readouts]))

    def inputs(self, phones: Tensor) -> Tensor:
        features = (2 * super().inputs(phones) - 1) * (phones != BOUNDARY)[..., None]
        return torch.cat([features, echoes(phones, BOUNDARY + 1)], -1)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        _, summaries = self.core(inputs, lengths)
        return self.root(summaries, self.core.wiring), *self._inflections(summaries)

    def _inflections(self, summaries: list[Tensor]) -> tuple[Tensor, ...]:
        return self.inflections(summaries, self.core.wiring).split(self.vocabulary.sizes[1:], -1)

    def probabilities(self, net_inputs: Tensor) -> Tensor:
        return net_inputs.softmax(-1)

    def make_optimizer(self) -> torch.optim.Optimizer:
        # Adam treats each weight alone, so the networks of a stack stay independent.
        lr = self.hparams["lr"]
        return torch.optim.AdamW(
            self.parameters(), lr, (0.9, 0.99), weight_decay=0.1, fused=self.can_fuse_optimizer
        )

    def training_step(self, words: Words) -> Tensor:
        noise = Noise(self.seeds, self.current_epoch, words)
        loss = self._root_loss(words, noise) + self._inflection_loss(words, noise)
        self.log("train_loss", loss.mean(), on_step=False, on_epoch=True, batch_size=1)
        return loss.sum()

    def _root_loss(self, words: Words, noise: Noise) -> Tensor:
        settings, layers, roots = self.hparams, self.root.heard_layers, words.answers[..., 0]
        phones, lengths = noise.edit(settings["skip"], settings["insert"], settings["swap"])
        inputs = noise.blur(self.inputs(phones), settings["blur"] / 2)
        _, summaries = self.core(inputs, lengths, layers)
        loss = _cross_entropy(self.root(summaries, self.core.wiring), roots)

        of_root = F.one_hot(roots, self.vocabulary.sizes[0]).to(inputs)  # [P, B, roots]
        for state in (summaries[layer] for layer in layers):
            centres = of_root.mT @ state / of_root.sum(1)[..., None]
            spread = (state - of_root @ centres).square().sum(-1).mean(1)
            share = spread / (state.var(1).sum(-1) + 1e-6)
            loss = loss + settings["invariance"] * share / len(layers)
        return loss

    def _inflection_loss(self, words: Words, noise: Noise) -> Tensor:
        layers = self.inflections.heard_layers
        inputs = noise.blur(self.inputs(words.phones), self.hparams["blur"])
        _, summaries = self.core(inputs, words.lengths, layers)
        tasks = zip(self._inflections(summaries), words.answers.unbind(-1)[1:], strict=True)
        losses = [_cross_entropy(*task) for task in tasks]
        for layer in layers:
            reliance = self.core.layers[layer].get_parameter("input").norm(dim=1).sum(-1)
            losses.append(self.hparams["sparsity"] * reliance)
        return torch.stack(losses).sum(0)


def _cross_entropy(net_inputs: Tensor, answers: Tensor) -> Tensor:
    """[P]"""
    return -net_inputs.log_softmax(-1).gather(-1, answers[..., None]).mean((1, 2))
