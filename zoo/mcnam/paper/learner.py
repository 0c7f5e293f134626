"""The paper's learner: Elman networks, squared error at every phone, an update after each word."""

from contextlib import nullcontext
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.io.errors import ZooError
from zoo.mcnam.base import Outputs
from zoo.mcnam.cells import Elman
from zoo.mcnam.core import Readout
from zoo.mcnam.paper.online import Lessons, Pace, learn_online
from zoo.mcnam.paper.stack import Stack
from zoo.mcnam.paper.vocabulary import Words
from zoo.mcnam.wiring import competition, interference
from zoo.runtime.threads import one_core_each

V1_MODULES = [{"units": 30}]
V2_MODULES = [{"units": 15, "tasks": ["root"]}, {"units": 15, "tasks": ["inflection"]}]
ADAPTIVE_MODULES = [{"units": 15}, {"units": 15}]
PHONE = "phone"  # the auto-associative output, which hears every module
WORDS_PER_GATE_UPDATE = 20


class Learner(Stack):
    """One network or a stack of them, with any assignment of tasks to modules.

    Args:
        modules: The hidden modules, each with `units` and the `tasks` that it serves: "root",
            "inflection", or "inflection-1" and so on. Without `tasks`, it serves all.
        networks: For a stack: each network's `seed`, `language`, `modules` and `delay`.
        lr: The learning rate.
        update_after: Change the weights after each "word", or after each "phone".
        flat_spot: Added to the slope of the output units, which keeps saturated ones learning.
        weight_range: Weights start within this distance of 0.
        delay: The epochs for which inflection targets are withheld.
        adaptive: Learn the gates between modules and tasks.
        gate_lr: The learning rate of the gates.
        task_competition: How hard modules compete for each task.
        module_competition: How hard tasks compete for each module.
        interference: How hard tasks repel each other from a module when their errors differ.
        seed: Seeds the weights and the order of the words.
        vocabulary: Built from the training rows when fitting starts.
    """

    kind = "mcnam-learner"
    epochs = 150
    own_settings = Stack.own_settings | {"delay"}
    default_modules: ClassVar[list[Any]] = V2_MODULES
    adapts: ClassVar[bool] = False

    def __init__(
        self,
        modules: list[dict[str, Any]] | None = None,
        networks: list[dict[str, Any]] | None = None,
        lr: float = 0.5,
        update_after: Literal["word", "phone"] = "word",
        flat_spot: float = 0.1,
        weight_range: float = 0.5,
        delay: int = 0,
        adaptive: bool | None = None,
        gate_lr: float = 0.1,
        task_competition: float = 0.1,
        module_competition: float = 0.3,
        interference: float = 0.0,
        seed: int = 0,
        vocabulary: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        modules = self.default_modules if modules is None else modules
        adaptive = self.adapts if adaptive is None else adaptive
        self.save_hyperparameters(logger=False)
        self.require(positive=["lr", "weight_range"], shares=["flat_spot"])
        self.automatic_optimization = False
        self._lessons: Lessons | None = None
        self._start()
        if any(m.cell != "elman" or m.backward for modules in self._specs for m in modules):
            raise ZooError("The paper's learner has forward Elman modules. Use the GatedLearner.")

    def build_outputs(self) -> None:
        features = self.vocabulary.features.shape[1]
        self.output = Readout(self.core, [PHONE] * features + self.vocabulary.task_of_each_answer())

    def outputs(self) -> tuple[Outputs, Outputs]:
        phone_units = self.vocabulary.features.shape[1]
        return self._outputs(self.output.matrix(self.core.wiring)[phone_units:])

    def _by_task(self, outputs: Tensor) -> tuple[Tensor, ...]:
        return outputs[..., self.vocabulary.features.shape[1] :].split(self.vocabulary.sizes, -1)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        _, summaries = self.core(inputs, lengths)
        return self._by_task(self.output(summaries, self.core.wiring))

    def probabilities(self, net_inputs: Tensor) -> Tensor:
        return F.logsigmoid(net_inputs).softmax(-1)

    def configure_optimizers(self) -> None:
        return None

    def on_train_start(self) -> None:
        self._lessons = None  # an interrupted fit leaves its own behind
        self._read_gates()

    def on_train_end(self) -> None:
        self._lessons = None

    def _read_gates(self) -> None:
        """Kept between steps: for a large stack, spreading gates over the weights is slow."""
        self._gates = self.output.gates(self.core.wiring).detach()

    def lessons(self, words: Words) -> Lessons:
        inputs = self.inputs(words.phones.mT)  # [P, B, T, features]
        steps = inputs.shape[2]
        meanings = map(F.one_hot, words.answers.unbind(-1), self.vocabulary.sizes)
        meaning = torch.cat(list(meanings), -1)[:, :, None].to(inputs).expand(-1, -1, steps, -1)
        present = torch.arange(steps, device=self.device) < words.lengths[..., None]
        return Lessons(torch.cat([inputs, meaning], -1), present[..., None].to(inputs))

    def training_step(self, words: Words) -> None:
        """A whole epoch. One network gains nothing from more cores, and would round otherwise."""
        with one_core_each() if len(self.seeds) == 1 else nullcontext():
            self._learn(words)

    def _learn(self, words: Words) -> None:
        if self._lessons is None:
            self._lessons = self.lessons(words)
        cell, wiring, settings = self.core.layers[0], self.core.wiring, self.hparams
        pace = Pace(settings["lr"], settings["flat_spot"], settings["update_after"] == "phone")
        assert isinstance(cell, Elman)
        order = word_order(self.seeds, self.current_epoch, words.lengths.shape[1]).to(self.device)
        has_begun = torch.tensor(self.each("delay"), device=self.device) <= self.current_epoch
        taught = (self.output.task_of_unit <= 0) | has_begun[:, None]  # the phone and the root
        for part in [order] if wiring.bias is None else order.split(WORDS_PER_GATE_UPDATE, 1):
            gates = self._gates
            learn_online(cell, self.output, gates, taught.to(gates), self._lessons, part, pace)
            if wiring.bias is not None:
                member = torch.arange(len(part), device=self.device)[:, None]
                self._adapt_gates(
                    Lessons(*(each[member, part] for each in self._lessons)), has_begun
                )

    def errors(self, lessons: Lessons) -> Tensor:
        """Half the squared error of each output unit, [P, B, T, outputs]."""
        phones = lessons.targets[..., : self.vocabulary.features.shape[1]]
        states, _ = self.core(phones.transpose(1, 2), lessons.present.sum((2, 3)).long())
        activity = self.output(states, self.core.wiring).transpose(1, 2).sigmoid()
        return (activity - lessons.targets).square() * lessons.present / 2

    def _adapt_gates(self, lessons: Lessons, has_begun: Tensor) -> None:
        wiring, settings = self.core.wiring, self.hparams
        assert wiring.bias is not None
        errors, gates = self.errors(lessons), wiring.gates()
        for_tasks, for_modules = competition(gates)
        # Until the inflections have targets, they neither compete nor move their gates.
        pressure = settings["task_competition"] * for_tasks
        pressure = pressure + settings["module_competition"] * for_modules * has_begun
        if settings["interference"]:
            is_last = -lessons.present.diff(dim=2, append=lessons.present[:, :, :1] * 0)
            at_end = self._by_task((errors.detach() * is_last).sum((1, 2)))
            difficulty = torch.stack([task.sum(-1) for task in at_end], -1)
            pressure = (
                pressure + settings["interference"] * interference(gates, difficulty) * has_begun
            )
        (slope,) = torch.autograd.grad(errors.sum() + errors.shape[1] * pressure.sum(), wiring.bias)
        slope[:, :, 1:] *= has_begun[:, None, None]
        wiring.bias.data.sub_(slope, alpha=settings["gate_lr"])
        self._read_gates()


class MCNAMV1(Learner):
    """One recurrent hidden layer for all tasks."""

    kind = "mcnam-v1"
    default_modules = V1_MODULES


class MCNAMV2(Learner):
    """A module for the root, and another for the inflections."""

    kind = "mcnam-v2"


class AdaptiveMCNAM(Learner):
    """Two modules, and gates that learn which task each serves."""

    kind = "mcnam-adaptive"
    epochs = 120
    default_modules = ADAPTIVE_MODULES
    adapts = True


def word_order(seeds: list[int], epoch: int, words: int) -> Tensor:
    """[P, words]: a shuffle for each seed, by hashing, since a generator each would be slow."""
    keys = np.array(seeds, np.uint64)[:, None]
    for part in (np.uint64(epoch), np.arange(words, dtype=np.uint64), np.uint64(0)):
        keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + part
        keys = (keys ^ (keys >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return torch.from_numpy(keys.argsort(1))
