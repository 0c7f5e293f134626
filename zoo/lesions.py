"""Damages copies of a model, and measures what breaks."""

import math
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import product
from typing import TYPE_CHECKING, TypeVar

import torch
from torch import Tensor

from zoo.io.errors import ZooError, at_most, did_you_mean
from zoo.model import Model
from zoo.pretrained.card import further_card
from zoo.tasks import Rows
from zoo.tasks.scores import explain

if TYPE_CHECKING:
    from pandas import DataFrame

AnyModel = TypeVar("AnyModel", bound=Model)
SEVERITIES = (0.0, 0.25, 0.5, 0.75, 1.0)
MAX_LESIONS, MAX_NOISE = 10_000, 100


def parts(model: Model) -> list[str]:
    """Returns the names of the model's modules, subnets or layers."""
    with model.inferring():
        return list(model.hidden_units())


def choose(shape: Sequence[int], share: float, generator: torch.Generator) -> Tensor:
    """Marks a share of [copies, units]. Under one seed, a larger share includes a smaller one."""
    ranks = torch.rand(*shape, generator=generator).argsort(1)
    return ranks < math.floor(share * shape[1] + 0.5)


def _check(model: Model, part: str, share: float, noise: float | None, seed: int) -> None:
    if part not in (known := parts(model)):
        hint = did_you_mean(part, known) or f" Its parts are: {', '.join(known) or 'none'}."
        raise ZooError(f"The model has no part {part!r}.{hint}")
    if not (0 <= share <= 1 and 0 <= (noise or 0) <= MAX_NOISE and 0 <= seed < 2**62):
        raise ZooError(
            f"A lesion takes a share from 0 to 1, noise from 0 to {MAX_NOISE}, and a seed of 0 or "
            "more."
        )


def _damage(model: Model, part: str, share: float, noise: float | None, seed: int) -> None:
    generator = torch.Generator().manual_seed(seed)
    for units in model.hidden_units()[part]:
        chosen = choose(units.shape, share, generator).to(model.device)
        if noise is None:
            units.silence(chosen)
        else:
            units.disturb(chosen, noise, generator)


def lesion(
    model: AnyModel, part: str, share: float = 1.0, noise: float | None = None, seed: int = 0
) -> AnyModel:
    """Returns a copy of the model in which a share of the part's units are silenced.

    With `noise`, their incoming weights are disturbed instead. A noise of 1 is as large as the
    weights themselves.
    """
    _check(model, part, share, noise, seed)
    damaged = deepcopy(model)
    _damage(damaged, part, share, noise, seed)
    how = "silenced" if noise is None else f"given noise of {noise:g}"
    damaged.card = further_card(model.card, {"examples": model.card.get("examples", [])})
    damaged.card["source"] = (
        f"A lesioned copy of {model.card.get('name', 'another model')}: {share:.0%} of the units "
        f"of {part} were {how}."
    )
    return damaged


def sweep(
    model: Model,
    rows: Rows,
    only: Iterable[str] | str | None = None,
    severities: Iterable[float] = SEVERITIES,
    repeats: int = 5,
    noisy: bool = False,
    seed: int = 0,
) -> "DataFrame":
    """Scores the model on labelled rows, for each part, severity and repeat.

    A severity is the share of units silenced or, if `noisy`, the noise on all of them.
    """
    from pandas import DataFrame

    names = parts(model) if only is None else [only] if isinstance(only, str) else list(only)
    severities = list(map(float, severities))
    if repeats < 1 or not severities or not names:
        raise ZooError("A sweep needs a part with hidden units, a severity and a repeat.")
    at_most(MAX_LESIONS, len(names) * len(severities) * repeats, "lesions")
    harms: dict[float, tuple[float, float | None]] = {
        severity: (1.0, severity) if noisy else (severity, None) for severity in severities
    }
    for part, harm in product(names, harms.values()):
        _check(model, part, *harm, seed)
    damaged, weights, records = deepcopy(model), model.state_dict(), []
    scores: dict[object, dict[str, float]] = {}
    for part, severity, repeat in product(names, harms, range(repeats)):
        is_random = noisy or severity < 1
        key = severity and (part, severity, is_random * repeat)  # equal lesions are scored once
        if key not in scores:
            damaged.load_state_dict(weights)
            _damage(damaged, part, *harms[severity], seed * repeats + repeat)
            scores[key] = {score.name: score.value for score in explain(damaged.evaluate(rows))}
        harm_name = "noise" if noisy else "share"
        records.append({"part": part, harm_name: severity, "repeat": repeat, **scores[key]})
    return DataFrame(records)
