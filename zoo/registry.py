"""The table of kinds. A stored model names its kind, and never any code to import."""

import re
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from zoo.io.errors import ZooError

ENTRY_POINTS = "zoo.kinds"  # where an installed package lists the kinds that it registers

Class = TypeVar("Class", bound=type)


class Kind(NamedTuple):
    class_path: str
    task: str
    config: str  # the bundled config that trains it


KINDS = {
    "mcnam-analyser": Kind("zoo.mcnam.Analyser", "morphology", "mcnam-unimorph"),
    "mcnam-learner": Kind("zoo.mcnam.Learner", "morphology", "mcnam-paper"),
    "mcnam-v1": Kind("zoo.mcnam.MCNAMV1", "morphology", "mcnam-paper"),
    "mcnam-v2": Kind("zoo.mcnam.MCNAMV2", "morphology", "mcnam-paper"),
    "mcnam-adaptive": Kind("zoo.mcnam.AdaptiveMCNAM", "morphology", "mcnam-paper"),
    "mcnam-gated": Kind("zoo.mcnam.GatedLearner", "morphology", "mcnam-paper"),
    "nas-net": Kind("zoo.nas.FoundNet", "table", "nas-fit"),
    **{
        f"parser-{body}-{part}".lower().removesuffix("-parser"): Kind(
            f"zoo.parser.{body}{part}",
            "parsing",
            f"parser-{body}-{part}".lower().removesuffix("-parser"),
        )
        for body in ("Paper", "Treebank")
        for part in ("Parser", "Phrase", "Structure", "Roles", "Interclause", "Clauses")
    },
}
_registered: dict[str, type] = {}


def register(cls: Class) -> Class:
    """Lets `load` open a user's own model, subnet or cell. Use it as a class decorator.

    A model is stored under its `kind`. A class that sets none has its own name in lower case,
    with hyphens: `LeakyCell` is "leaky-cell".
    """
    if not isinstance(cls, type) or not isinstance(kind := getattr(cls, "kind", None), str):
        raise ZooError(f"register takes a subclass of a model or of a cell, not {cls!r}.")
    if kind in KINDS:
        raise ZooError(f"The kind {kind!r} is the zoo's own. Give {cls.__name__} another `kind`.")
    # A notebook defines its classes again each time that it runs.
    if (rival := _registered.get(kind, cls)).__qualname__ != cls.__qualname__:
        raise ZooError(f"The kind {kind!r} belongs to {rival.__qualname__}. Choose another.")
    _registered[kind] = cls
    return cls


def default_kind(cls: type) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()


def find_class(kind: str, base: type) -> Any:
    """Returns the subclass of `base` that the zoo or the user has given this kind."""
    if kind in KINDS:
        module, _, name = KINDS[kind].class_path.rpartition(".")
        found = getattr(import_module(module), name)
    else:
        if kind not in _registered:
            from importlib.metadata import entry_points  # slow to import, and seldom needed

            for entry in entry_points(group=ENTRY_POINTS, name=kind):
                entry.load()
        found = _registered.get(kind)
    if found is None or not issubclass(found, base):
        raise ZooError(
            f"No {base.__name__.lower()} of the kind {kind[:80]!r} is registered. If it is your "
            "own, decorate its class with @zoo.register, and import that first, as in: zoo "
            "--import MODULE run ..."
        )
    return found


def stock_kind(cls: type) -> Kind | None:
    """Returns the table's row for the class, or for the nearest of its parents that has one."""
    kinds = (getattr(parent, "kind", "") for parent in cls.__mro__)
    return next((KINDS[kind] for kind in kinds if kind in KINDS), None)
