"""The whole parser: a Word level and four subnets."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from inspect import signature
from os import PathLike
from typing import Any, ClassVar, get_args, get_origin

from torch import nn

from zoo import load
from zoo.io.errors import ZooError, did_you_mean
from zoo.model import Model
from zoo.parser.module import JOINT, SHARED_SETTINGS, ParsingModel, Subnet
from zoo.parser.stream import Stream
from zoo.parser.trace import Trace, trace
from zoo.pretrained.card import passed_on
from zoo.registry import KINDS, find_class
from zoo.tasks.parsing.results import Parse
from zoo.tasks.parsing.scores import LEVELS


class Parser(ParsingModel):
    subnet_classes: ClassVar[Sequence[type[Subnet]]]

    def make_parts(self) -> None:
        """Makes each subnet from the hyperparameter that bears its name."""
        self.require()
        classes = {kind.part_name(): kind for kind in self.subnet_classes}
        is_joint = self.hparams[JOINT] is not None
        if is_joint and (self.hparams["structure"] or self.hparams["interclause"]):
            raise ZooError(f"{JOINT} replaces structure and interclause. Set those two to null.")
        self.parts = nn.ModuleDict()
        for name in ("phrase", JOINT, "roles") if is_joint else LEVELS:
            settings = {"seed": self.hparams["seed"], **(self.hparams[name] or {})}
            stock = classes[name]
            kind = find_class(str(settings.pop("kind", stock.kind)), Subnet)
            if (kind.levels, kind.word_level_class) != (stock.levels, stock.word_level_class):
                raise ZooError(f"A {kind.kind} cannot be the {name} subnet of a {self.kind}.")
            _check_settings(kind, settings)
            self.parts[name] = kind(**settings)
            self.hparams[name] = _part_settings(self.parts[name])
        self.restore()

    def use_seed(self, seed: int) -> None:
        super().use_seed(seed)
        for subnet in self.subnets():
            if not subnet.hparams["seed"]:
                subnet.use_seed(seed)
                self.hparams[subnet.part_name()] = _part_settings(subnet)

    def subnets(self) -> list[Subnet]:
        return list(self.parts.values())  # type: ignore[arg-type]

    def part(self, name: str) -> Subnet:
        """Returns a copy of one subnet that stands alone, to save, score or train further."""
        self.require_vocabulary()
        if name not in self.parts:
            raise ZooError(f"There is no subnet {name!r}. The parts are {', '.join(self.parts)}.")
        part: Any = deepcopy(self.parts[name])
        part.word_level = deepcopy(self.word_level)
        part.hparams["vocabulary"] = part.word_level.vocabulary
        part.card, part.is_trained = _shared_card([self]), self.is_trained
        return part

    def tokenise(self, text: str) -> list[str]:
        """Returns the words that `predict` finds in a string."""
        self.require_vocabulary()
        return self.word_level.tokenise(text)

    def stream(self) -> Stream:
        return Stream(self.pipeline)

    def trace(self, sentence: str | Sequence[str]) -> Trace:
        """Returns each unit's activity, tick by tick."""
        return trace(self.pipeline, sentence)

    def predict(self, inputs: Iterable[str | Sequence[str]]) -> list[Parse]:
        """Returns one parse for each input, which is a string or a list of words."""
        return self.pipeline.predict(inputs)


def _part_settings(subnet: Any) -> dict[str, Any]:
    """Returns a subnet's settings as a parser stores them, with its kind if that is a user's."""
    return subnet.settings() | ({} if subnet.kind in KINDS else {"kind": subnet.kind})


def _check_settings(kind: type[Subnet], settings: Mapping[str, Any]) -> None:
    """LightningCLI checks a model's arguments, but not what is inside a dict."""
    parameters = signature(kind).parameters.items()
    known = {name: p.annotation for name, p in parameters if name not in SHARED_SETTINGS}
    for key, value in settings.items():
        if key not in known:
            hint = did_you_mean(key, known)
            raise ZooError(f"The {kind.part_name()} subnet has no setting {key!r}.{hint}")
        types = tuple(
            get_origin(option) or option for option in get_args(known[key]) or [known[key]]
        )
        if not isinstance(value, (*types, int) if float in types else types):
            raise ZooError(f"The {kind.part_name()} subnet cannot take {value!r} for {key}.")


def assemble(*sources: Model | str | PathLike[str]) -> Parser:
    """Joins subnets into a parser, without training.

    A source is a subnet or a whole parser, or what `load` takes for one. Where several bring the
    same level, the last wins: `assemble("parser-paper", "my-roles")` swaps one subnet.
    """
    named = [
        (f"part {place} ({source.kind})", source)
        if isinstance(source, Model)
        else (str(source), load(source))
        for place, source in enumerate(sources, 1)
    ]
    chosen: dict[str, tuple[str, ParsingModel, Subnet]] = {}
    for name, model in named:
        if not isinstance(model, ParsingModel):
            raise ZooError(f"{name} is a model of {model.task}, not a part of a parser.")
        model.require_vocabulary()
        for subnet in model.subnets():
            chosen |= dict.fromkeys(subnet.levels, (name, model, subnet))
    if missing := [level for level in LEVELS if level not in chosen]:
        raise ZooError(f"The parser still needs these subnets: {', '.join(missing)}.")
    (first_name, first, _), *_ = chosen.values()
    word_level = deepcopy(first.word_level)
    for name, model, subnet in chosen.values():
        if rivals := [
            chosen[level][0] for level in subnet.levels if chosen[level][2] is not subnet
        ]:
            raise ZooError(
                f"{name} has structure and interclause as one module, so {rivals[0]} cannot "
                "replace just one of them. Give both."
            )
        problem = (
            word_level.absorb(model.word_level)
            if type(model.word_level) is type(word_level)
            else "one is for the paper's grammar and the other for treebanks"
        )
        if problem:
            raise ZooError(
                f"The {subnet.part_name()} subnet of {name} does not fit {first_name}: {problem}."
            )
    parts = {subnet.part_name(): subnet for _, _, subnet in chosen.values()}
    kind: Any = next(c for c in Parser.__subclasses__() if c.word_level_class is type(word_level))
    parser = kind(**{name: _part_settings(subnet) for name, subnet in parts.items()})
    parser.install(word_level)
    for name, subnet in parts.items():
        parser.parts[name].network.load_state_dict(subnet.network.state_dict())
    parser.card = _shared_card([model for _, model, _ in chosen.values()])
    parser.card["summary"] = "A parser assembled from separately trained subnets."
    parser.is_trained = True
    return parser.eval()


def _shared_card(models: Sequence[Model]) -> dict[str, Any]:
    """Licence and credit pass on. The sources' figures say nothing of another assembly."""
    keys = ("license", "credit", "citation", "limits", "data")
    return passed_on([model.card for model in models], keys)
