"""Trains the paper's network under Lightning. network.py has the model and its learning rule."""

from contextlib import nullcontext
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor
from torch.optim import SGD, Optimizer
from torch.optim.lr_scheduler import ReduceLROnPlateau

from zoo.io.errors import ZooError
from zoo.mcnam.paper import online
from zoo.mcnam.paper.codec import Words
from zoo.mcnam.paper.module import PaperMCNAM
from zoo.mcnam.paper.network import (
    ADAPTIVE_MODULES,
    V1_MODULES,
    V2_MODULES,
    Batch,
    ElmanNetwork,
    LearningRule,
)
from zoo.mcnam.wiring import competition, interference
from zoo.runtime.threads import one_core_each

WORDS_PER_GATE_UPDATE = 20
# A preset: the paper's learning rule with nothing added, as in MCNAMV2(**PLAIN_BACKPROPAGATION).
PLAIN_BACKPROPAGATION: dict[str, Any] = {"flat_spot": 0.0, "update_after": "phone"}


class Learner(PaperMCNAM):
    """One network or a stack of them, with any assignment of tasks to modules.

    The weights change after every word, and Lightning counts one step for each batch. From a
    DataModule, a batch is the whole epoch.

    Args:
        modules: The hidden modules, each with `units`, `cell` and the `tasks` that it serves:
            "root", "inflection", or "inflection-1" and so on. Without `tasks`, it serves all.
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
    network_class = ElmanNetwork
    epochs = 150
    network_settings = PaperMCNAM.network_settings | {"delay"}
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
        self._read_settings()
        if any(module.backward for modules in self._specs for module in modules):
            raise ZooError("The paper's learner reads words forwards only. Use the GatedLearner.")

    def training_batch(self, words: Words[Tensor]) -> Batch:
        return self.network.batch(*words)

    def make_optimizer(self) -> Optimizer:
        groups: list[dict[str, Any]] = [{"params": self.network.weights()}]
        if (gates := self.core.wiring.bias) is not None:
            groups.append({"params": [gates], "lr": self.hparams["gate_lr"]})
        return SGD(groups, self.hparams["lr"])

    def configure_optimizers(self) -> Any:
        return self.make_optimizer()  # the paper's rate is constant

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        # The first checkpoints have no optimiser, and counted no steps.
        if checkpoint.get("global_step") == 0 and not any(checkpoint.get("optimizer_states", [1])):
            checkpoint["optimizer_states"], loop = [], checkpoint["loops"]["fit_loop"]
            steps = loop["epoch_loop.batch_progress"]["total"]["completed"]
            progress = loop["epoch_loop.manual_optimization.optim_step_progress"]
            progress["total"] = {"ready": steps, "completed": steps}

    def on_train_start(self) -> None:
        self._kernel_agrees: bool | None = None  # it is tried on the first batch
        self._delays = torch.tensor(self.per_network("delay"), device=self.device)
        self._read_gates()

    def _read_gates(self) -> None:
        """The gates are kept between steps, because spreading them over a large stack is slow."""
        self._gates = self.network.output.gates(self.core.wiring).detach()

    def training_step(self, batch: Batch) -> None:
        # One network gains nothing from more cores, and would round otherwise.
        cores = one_core_each() if len(self.seeds) == 1 else nullcontext()
        # Half precision would lose the small changes that a single word makes.
        with cores, torch.autocast(self.device.type, enabled=False):
            error = self._learn(batch, self.trainer.optimizers[0]) / batch.lengths.numel()
        self.log_loss(error, batch.lengths.shape[1])
        self._count_step(error)

    def _learn(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        """Learns the batch word by word, and returns the summed error."""
        network, is_adaptive = self.network, self.core.wiring.bias is not None
        order = word_order(self.seeds, self.current_epoch, batch.lengths.shape[1]).to(self.device)
        has_begun = self._delays <= self.current_epoch
        is_delayed = network.output.task_of_unit > 0  # all but the phone and the root
        taught = (~is_delayed | has_begun[:, None]).to(batch.targets)
        lr, total = self._kernel_rate(batch, optimizer), taught.new_zeros(())
        for part in order.split(WORDS_PER_GATE_UPDATE, 1) if is_adaptive else [order]:
            total += self._teach(batch, part, taught, lr)
            if is_adaptive:
                self._adapt_gates(batch.select(part), has_begun, optimizer)
        return total

    def _teach(self, batch: Batch, order: Tensor, taught: Tensor, lr: float | None) -> Tensor:
        """Changes the weights for the words `order`: by the kernel at `lr`, or else by autograd."""
        network, total = self.network, taught.new_zeros(())
        rule = LearningRule(self.hparams["flat_spot"], self.hparams["update_after"] == "phone")
        if lr is not None:
            return online.learn_online(network, self._gates, taught, batch, order, rule, lr)
        for word in order.split(1, 1):
            for loss, error in network.losses(batch.select(word), taught, rule):
                _descend(self.trainer.optimizers[0], loss, network.weights())
                total += error
        return total

    def _kernel_rate(self, batch: Batch, optimizer: Optimizer) -> float | None:
        """Returns the learning rate if the hand-written kernel would do just what autograd does."""
        group = optimizer.param_groups[0]
        is_plain = (
            type(optimizer) is SGD
            and not (group["momentum"] or group["weight_decay"] or group["maximize"])
            and set(self.network.weights()) <= set(group["params"])
        )
        if not (is_plain and online.is_stock(self.network)):
            return None
        if self._kernel_agrees is None:
            flat_spot = self.hparams["flat_spot"]
            self._kernel_agrees = online.agrees_with_autograd(self.network, batch, flat_spot)
        return float(group["lr"]) if self._kernel_agrees else None

    def _adapt_gates(self, words: Batch, has_begun: Tensor, optimizer: Optimizer) -> None:
        network, wiring, settings = self.network, self.core.wiring, self.hparams
        if wiring.bias is None or not wiring.bias.requires_grad:
            return
        net_inputs = network.net_inputs(words)
        errors = network.error(net_inputs, words.targets) * words.present
        gates = wiring.gates()
        for_tasks, for_modules = competition(gates)
        # Until the inflections have targets, they neither compete nor move their gates.
        pressure = settings["task_competition"] * for_tasks
        pressure = pressure + settings["module_competition"] * for_modules * has_begun
        if settings["interference"]:
            difficulty = network.relative_errors(net_inputs.detach(), words)
            pressure = (
                pressure + settings["interference"] * interference(gates, difficulty) * has_begun
            )
        (slope,) = torch.autograd.grad(errors.sum() + errors.shape[1] * pressure.sum(), wiring.bias)
        slope[:, :, 1:] *= has_begun[:, None, None]
        wiring.bias.grad = slope
        optimizer.step()
        wiring.bias.grad = None
        self._read_gates()

    def _count_step(self, error: Tensor) -> None:
        """Takes a step without gradients, which Lightning counts, and advances any schedulers."""
        optimizer: Any = self.optimizers()
        if scaler := self.trainer.scaler:  # it takes no step without a gradient that it has scaled
            weight = optimizer.param_groups[0]["params"][-1]
            weight.grad = scaler.scale(torch.zeros_like(weight))
        optimizer.step()
        if scaler:
            weight.grad = None
        for config in self.trainer.lr_scheduler_configs:
            if config.interval == "step" or self.trainer.is_last_batch:
                watches = isinstance(config.scheduler, ReduceLROnPlateau)
                self.lr_scheduler_step(config.scheduler, error if watches else None)


def _descend(optimizer: Optimizer, loss: Tensor, weights: list[torch.nn.Parameter]) -> None:
    if free := [weight for weight in weights if weight.requires_grad]:
        loss.backward(inputs=free)
        optimizer.step()
        for weight in free:
            weight.grad = None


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
    """Shuffles the words for each seed, [P, words], by hashing: a generator each would be slow."""
    keys = np.array(seeds, np.uint64)[:, None]
    for part in (np.uint64(epoch), np.arange(words, dtype=np.uint64), np.uint64(0)):
        keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + part
        keys = (keys ^ (keys >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return torch.from_numpy(keys.argsort(1))
