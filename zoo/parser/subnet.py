"""A subnet: one level of the parser, which trains alone on simulated output of those below."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from zoo.io.errors import ZooError
from zoo.parser.base import ParsingModel
from zoo.runtime.seeding import SeededWeights
from zoo.tasks.parsing.results import Parse
from zoo.tasks.parsing.scores import LEVELS

JOINT = "clauses"  # the name of the Clause Structure and Interclause levels as one module
NOT_OWN = ("vocabulary", "word_level")  # the hyperparameters of the Word level


class Subnet(ParsingModel):
    levels: ClassVar[tuple[str, ...]]
    network: Any

    @classmethod
    def part_name(cls) -> str:
        return JOINT if len(cls.levels) > 1 else cls.levels[0]

    def build(self, vocabulary: dict[str, Any]) -> nn.Module:
        raise NotImplementedError

    def loss(self, batch: Any, rng: np.random.Generator) -> Tensor:
        raise NotImplementedError

    def subnets(self) -> list["Subnet"]:
        return [self]

    def own_parameters(self) -> list[nn.Parameter]:
        return [weight for weight in self.network.parameters() if weight.requires_grad]

    def own_settings(self) -> dict[str, Any]:
        return {k: v for k, v in self.hparams.items() if k not in NOT_OWN}

    def noise(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.hparams["seed"], LEVELS.index(self.levels[0]), step + 1])

    def build_seeded(self, vocabulary: dict[str, Any]) -> None:
        with SeededWeights(int(self.noise(-1).integers(2**63))):
            self.network = self.build(vocabulary)

    def description(self) -> dict[str, Any]:
        self.card["examples"] = []  # a subnet alone parses nothing
        return super().description()

    def predict(self, inputs: Iterable[Any]) -> list[Parse]:
        if list(inputs):
            raise ZooError(
                f"This is the {self.part_name()} subnet alone. Join it to the others with "
                "`zoo assemble` or zoo.parser.assemble."
            )
        return []
