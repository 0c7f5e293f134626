"""Which hidden units form which module, and which modules serve which task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from zoo.io.errors import ZooError, at_most, did_you_mean
from zoo.mcnam.cells import find_cell
from zoo.runtime.hidden_units import MAX_UNITS

ROOT = "root"
INFLECTION = "inflection"
MAX_MODULES = 64


@dataclass(frozen=True)
class ModuleSpec:
    """One hidden module.

    `tasks` names the tasks that it serves; "inflection" stands for every task that no module
    names, and None for all tasks. With `backward`, a second set of units reads the word from its
    end.
    """

    units: int
    tasks: Sequence[str] | None = None
    cell: str = "elman"
    backward: bool = False

    @classmethod
    def parse(cls, settings: dict[str, Any]) -> "ModuleSpec":
        for key in settings.keys() - cls.__annotations__.keys():
            raise ZooError(f"A module has no {key!r}.{did_you_mean(key, cls.__annotations__)}")
        if not isinstance(settings.get("units"), int) or settings["units"] < 1:
            raise ZooError(f"The module {settings} needs a positive number of 'units'.")
        at_most(MAX_UNITS, settings["units"], "units in a module")
        spec = cls(**settings)
        if not isinstance(spec.cell, str):
            raise ZooError(f"A module names its cell with a string, not with {spec.cell!r}.")
        find_cell(spec.cell)
        return spec

    @classmethod
    def parse_all(cls, modules: Sequence[dict[str, Any]]) -> list["ModuleSpec"]:
        at_most(MAX_MODULES, len(modules), "modules")
        return list(map(cls.parse, modules))

    @property
    def width(self) -> int:
        return self.units * (2 if self.backward else 1)


def module_names(modules: Sequence[ModuleSpec]) -> list[str]:
    """Names the modules after their tasks, and numbers those that would share a name."""
    names = ["+".join(spec.tasks or ["module" if modules[1:] else "hidden"]) for spec in modules]
    return [
        f"{name}-{names[:place].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names, 1)
    ]


def _assign(modules: Sequence[ModuleSpec], tasks: Sequence[str]) -> Tensor:
    """Returns [modules, tasks], with 1 where a module serves a task."""
    named = {task for module in modules for task in module.tasks or ()}
    for task in sorted(named - {*tasks, INFLECTION}):
        raise ZooError(f"There is no task {task!r}. The tasks are {', '.join(tasks)}.")
    roles = [task if task in named or task == ROOT else INFLECTION for task in tasks]
    serves = torch.tensor(
        [[module.tasks is None or role in module.tasks for role in roles] for module in modules]
    )
    for task, served in zip(tasks, serves.any(0), strict=True):
        if not served:
            raise ZooError(f"No module serves the task {task!r}.")
    return serves.float()


class Wiring(nn.Module):
    """The gates between modules and tasks, for each network of a population.

    Fixed gates are 0 or 1. Adaptive gates have a learned bias and no other input; a module that
    lists its tasks competes only for those.
    """

    membership: Tensor  # [P, units, modules]
    serves: Tensor  # [P, modules, tasks]

    def __init__(
        self, networks: Sequence[Sequence[ModuleSpec]], tasks: Sequence[str], adaptive: bool
    ) -> None:
        super().__init__()
        self.tasks = list(tasks)
        most, width = max(map(len, networks)), sum(module.width for module in networks[0])
        membership = torch.zeros(len(networks), width, most)
        serves = torch.zeros(len(networks), most, len(tasks))
        for index, modules in enumerate(networks):
            widths = torch.tensor([module.width for module in modules])
            if widths.sum() != width:
                raise ZooError("The networks of a stack must have the same number of hidden units.")
            membership[index] = torch.eye(most)[: len(modules)].repeat_interleave(widths, 0)
            serves[index, : len(modules)] = _assign(modules, tasks)
        self.register_buffer("membership", membership, persistent=False)
        self.register_buffer("serves", serves, persistent=False)
        self.bias = nn.Parameter(torch.zeros_like(serves)) if adaptive else None

    def gates(self) -> Tensor:
        """Returns how far each module serves each task, [P, modules, tasks]."""
        return self.serves if self.bias is None else self.bias.sigmoid() * self.serves

    def unit_gates(self) -> Tensor:
        """Returns how far each task reads each hidden unit, [P, tasks, units]."""
        return (self.membership @ self.gates()).mT


def competition(gates: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the adaptive model's competition terms, each [P], for gates [P, modules, tasks].

    Modules compete for a task: its gates should be 0 or 1, and sum to 1. Tasks compete for a
    module: it should serve at least one of them, and not all. Between those extremes the term is
    flat, since a pull towards an even load would itself decide which tasks share.
    """
    for_tasks = (gates.sum(1) - 1).square().sum(1) + (gates * (1 - gates)).sum((1, 2))
    _, modules, tasks = gates.shape
    load, even = gates.sum(2), tasks / modules
    allowed = load.clamp(min(1, even), max(tasks - 1, even))
    return for_tasks, (load - allowed).square().sum(1)


def interference(gates: Tensor, errors: Tensor) -> Tensor:
    """Returns how much easy and hard tasks share modules, [P], given `errors` [P, tasks]."""
    difficulty = errors / errors.sum(1, keepdim=True)
    mismatch = (difficulty[:, :, None] - difficulty[:, None]).abs()
    shares = gates / gates.sum(1, keepdim=True)
    return (shares.mT @ shares * mismatch).sum((1, 2)) / 2
