"""The GatedLearner's network: any cells, and a softmax for each task at the end of the word."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.mcnam.core import Core, Readout
from zoo.mcnam.echoes import ECHO_REACH, echoes
from zoo.mcnam.paper.codec import BOUNDARY, PaperCodec
from zoo.mcnam.wiring import ModuleSpec


class GatedNetwork(nn.Module):
    features: Tensor  # [phones, features]

    def __init__(
        self, codec: PaperCodec, modules: Sequence[Sequence[ModuleSpec]], adaptive: bool, seed: int
    ) -> None:
        super().__init__()
        self.register_buffer("features", torch.tensor(codec.features), persistent=False)
        self.sizes, tasks = codec.sizes, codec.task_of_each_answer()
        self.core = Core(self.features.shape[1] + ECHO_REACH, modules, codec.tasks, adaptive, seed)
        self.root = Readout(self.core, tasks[: self.sizes[0]])
        self.inflections = Readout(self.core, tasks[self.sizes[0] :])

    def forward(self, phones: Tensor, lengths: Tensor) -> Tensor:
        """Returns the net input of the root units and the inflection units, [P, B, answers]."""
        _, summaries = self.core(self.inputs(phones), lengths)
        readouts = self.root, self.inflections
        return torch.cat([readout(summaries, self.core.wiring) for readout in readouts], -1)

    def inputs(self, phones: Tensor) -> Tensor:
        """Returns each phone's features as -1 and 1, and its echoes: [P, T, B, inputs]."""
        features = (2 * F.embedding(phones, self.features) - 1) * (phones != BOUNDARY)[..., None]
        return torch.cat([features, echoes(phones, BOUNDARY + 1)], -1)

    def probabilities(self, phones: Tensor, lengths: Tensor) -> list[Tensor]:
        return [task.softmax(-1) for task in self(phones, lengths).split(self.sizes, -1)]

    def answer_weights(self) -> Tensor:
        """Returns the weights to the first network's root and tag units, [answers, units]."""
        readouts = self.root, self.inflections
        return torch.cat([readout.matrix(self.core.wiring) for readout in readouts])
