"""`zoo fit --start`: a trained model, with the training settings that the user changes."""

from typing import Any

from zoo.commands.configs import merged
from zoo.io.errors import ZooError
from zoo.model import Model

# The config that fits a kind of model, by the start of its name.
_CONFIGS = {
    "mcnam-analyser": "mcnam-unimorph",
    "mcnam": "mcnam-paper",
    "parser-paper": "parser-paper",
    "parser-treebank": "parser-treebank",
    "nas": "nas-fit",
}


def usual_config(model: Model) -> str:
    return next(own for kind, own in _CONFIGS.items() if model.kind.startswith(kind))


def class_path(model: Model) -> str:
    return f"zoo.{model.kind.partition('-')[0]}.{type(model).__name__}"


def with_settings(model: Model, changes: dict[str, Any]) -> Model:
    """Its own settings do not pass through the config parser, which imports what they name."""
    if not changes:
        return model
    changed = type(model)(**merged(dict(model.hparams), changes))
    weights = model.state_dict()
    shapes = ({name: own.shape for name, own in m.state_dict().items()} for m in (model, changed))
    if next(shapes) != next(shapes):
        raise ZooError("With --start, the network keeps its sizes. Only its training can change.")
    changed.load_state_dict(weights)
    changed.card, changed.history = model.card, model.history
    changed.is_trained = True
    return changed
