"""A learner beyond the paper's: gated cells, full backpropagation through time, and noise."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.mcnam.paper.codec import Words
from zoo.mcnam.paper.gated_network import GatedNetwork
from zoo.mcnam.paper.module import PaperMCNAM
from zoo.mcnam.paper.noise import Noise

MODULES = [
    {"cell": "gru", "units": 16, "backward": True, "tasks": ["root"]},
    {"cell": "time-delay", "units": 32, "tasks": ["root"]},
    {"cell": "gru", "units": 8, "backward": True, "tasks": ["inflection"]},
]


class GatedLearner(PaperMCNAM):
    """One recipe for every rule. It is told nothing about the rule.

    The root modules read words with phones skipped, inserted and swapped, and learn one state for
    all the forms of a root. The inflection modules learn to rely on as few inputs as they can.

    Args:
        modules: The hidden modules, each with `units`, `cell`, `backward` and `tasks`.
        networks: For a stack: each network's `seed` and `language`.
        lr: The peak learning rate.
        skip: The share of phones that the root modules miss.
        insert: The share of phones after which they get a stray one.
        swap: The share of phones that they get wrong.
        blur: The spread of the noise on the input units.
        invariance: How hard the forms of a root are drawn to one state.
        sparsity: The cost of each input unit that the inflection modules use.
        seed: Seeds the weights and the noise.
        vocabulary: Built from the training rows when fitting starts.
    """

    kind = "mcnam-gated"
    network_class = GatedNetwork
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
        self._read_settings()

    def make_optimizer(self) -> torch.optim.Optimizer:
        # Adam treats each weight alone, so the networks of a stack stay independent.
        lr = self.hparams["lr"]
        return torch.optim.AdamW(
            self.parameters(), lr, (0.9, 0.99), weight_decay=0.1, fused=self.can_fuse_optimizer
        )

    def training_step(self, words: Words[Tensor], batch_idx: int) -> Tensor:
        noise = Noise(self.seeds, self.current_epoch, batch_idx, words)
        loss = self._root_loss(words, noise) + self._inflection_loss(words, noise)
        self.log_loss(loss.mean(), words.lengths.shape[1])
        return loss.sum()

    def _root_loss(self, words: Words[Tensor], noise: Noise) -> Tensor:
        settings, network, roots = self.hparams, self.network, words.answers[..., 0]
        phones, lengths = noise.edit(settings["skip"], settings["insert"], settings["swap"])
        inputs = noise.blur(network.inputs(phones), settings["blur"] / 2)
        layers = network.root.source_layers
        _, summaries = self.core(inputs, lengths, layers)
        loss = _cross_entropy(network.root(summaries, self.core.wiring), roots)

        of_root = F.one_hot(roots, network.sizes[0]).to(inputs)  # [P, B, roots]
        for state in (summaries[layer] for layer in layers if roots.shape[1] > 1):
            centres = of_root.mT @ state / of_root.sum(1)[..., None].clamp(min=1)
            spread = (state - of_root @ centres).square().sum(-1).mean(1)
            share = spread / (state.var(1).sum(-1) + 1e-6)
            loss = loss + settings["invariance"] * share / len(layers)
        return loss

    def _inflection_loss(self, words: Words[Tensor], noise: Noise) -> Tensor:
        network, layers = self.network, self.network.inflections.source_layers
        inputs = noise.blur(network.inputs(words.phones), self.hparams["blur"])
        _, summaries = self.core(inputs, words.lengths, layers)
        tasks = network.inflections(summaries, self.core.wiring).split(network.sizes[1:], -1)
        losses = list(map(_cross_entropy, tasks, words.answers.unbind(-1)[1:]))
        for layer in layers:
            weights = getattr(self.core.layers[layer], "input", None)  # a user's cell may lack them
            if isinstance(weights, Tensor) and weights.ndim == 3:
                losses.append(self.hparams["sparsity"] * weights.norm(dim=1).sum(-1))
        return torch.stack(losses).sum(0)


def _cross_entropy(net_inputs: Tensor, answers: Tensor) -> Tensor:
    """Returns each network's mean cross-entropy, [P]."""
    return -net_inputs.log_softmax(-1).gather(-1, answers[..., None]).mean((1, 2))
