"""What the recipe adds for a model that comes trained: new settings, and further scores."""

from contextlib import suppress
from typing import Any

from safetensors.torch import save

from zoo.configs import merged
from zoo.io.checksums import checksum
from zoo.io.errors import ZooError
from zoo.model import Model
from zoo.tasks import UNITS, Rows, count_rows, select_rows

MOST_SCORED = 2000  # of the training rows
_MAIN_SCORES = ("role_f1", "mcc", "r2", "accuracy")  # a model reports the first that it has


def with_settings(model: Model, changes: dict[str, Any]) -> Model:
    """Returns the model with other hyperparameters, and the same weights."""
    if changes.get("vocabulary", {}) is None:  # as in every config that `zoo fit` saves
        changes = changes | {"vocabulary": model.hparams["vocabulary"]}
    if not changes:
        return model
    # Its own settings must not pass through the config parser, which imports what they name.
    changed = type(model)(**merged(dict(model.hparams), changes))
    if _shapes(changed) != _shapes(model):
        raise ZooError("With --start, the network keeps its sizes. Only its training can change.")
    changed.load_state_dict(model.state_dict())
    changed.card, changed.history, changed.is_trained = model.card, model.history, True
    return changed


def _shapes(model: Model) -> dict[str, Any]:
    return {name: weight.shape for name, weight in model.state_dict().items()}


def digest(model: Model) -> str:
    weights = {name: weight.cpu().contiguous() for name, weight in model.state_dict().items()}
    return checksum(save(weights))


def scores_before(model: Model, test_rows: Rows | None) -> dict[str, float]:
    """Scores the starting model on the new test rows, to show what fine-tuning gains."""
    with suppress(ZooError):  # it may not be able to read them yet
        if test_rows and count_rows(test_rows):
            return _main_score(model, test_rows, "before")
    return {}


def scores_after(model: Model, training_rows: Rows) -> dict[str, float]:
    """Measures how well the model has learned its new rows, and how much it has kept."""
    count = count_rows(training_rows)
    sample = select_rows(training_rows, range(0, count, 1 + count // MOST_SCORED))
    return _main_score(model, sample, "learned") | model.kept_scores()


def _main_score(model: Model, rows: Rows, prefix: str) -> dict[str, float]:
    scores = model.evaluate(rows)
    main = next(filter(scores.__contains__, _MAIN_SCORES), "")
    names = main, f"{main}_low", f"{main}_high", UNITS.get(model.task, "")
    return {f"{prefix}_{name}": scores[name] for name in names if name in scores}
