"""What all MCNAMs share as LightningModules: words in, analyses out, and how those are scored."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from torch import Tensor

from zoo.io.errors import ZooError
from zoo.mcnam.core import Core
from zoo.model import Model
from zoo.runtime.hidden_units import HiddenUnits
from zoo.tasks import Rows
from zoo.tasks.inputs import list_inputs
from zoo.tasks.morphology.results import MAX_WORD_LENGTH, Word
from zoo.tasks.morphology.scores import Gold, GoldBatch, gold_analyses, score_words


class Activations(NamedTuple):
    """The units at the end of B words."""

    hidden: Tensor  # [B, units]
    roots: Tensor  # [B, roots], as probabilities
    tags: Tensor  # [B, tags], as probabilities


class OutputUnits(NamedTuple):
    names: list[str]
    weights: Tensor  # [names, hidden units]


class MCNAM(Model):
    """An MCNAM holds a `codec`, between text and arrays, and a `network`."""

    task = "morphology"
    stored_prefixes: ClassVar[dict[str, str]] = {}  # where a weight's key is not its path
    network: Any

    def __init__(self) -> None:
        super().__init__()
        self._gold: Gold = {}  # what the validation or test steps have gathered
        self.register_state_dict_post_hook(_to_stored_keys)
        self.register_load_state_dict_pre_hook(_from_stored_keys)

    def analyse(self, forms: Sequence[str]) -> list[Word]:
        """Analyses distinct forms that are within the length limit."""
        raise NotImplementedError

    def knows(self, lemma: str) -> bool:
        raise NotImplementedError

    def phones(self, form: str) -> list[str]:
        """Returns the form's phones or letters, or none if the model cannot read it."""
        raise NotImplementedError

    def activations(self, forms: Sequence[str]) -> Activations:
        """Runs the network on forms that it can read."""
        raise NotImplementedError

    def output_units(self) -> tuple[OutputUnits, OutputUnits]:
        """Returns the root units and the inflection units."""
        raise NotImplementedError

    def sample_forms(self) -> list[str]:
        """Returns a few forms each of a few roots that the model knows."""
        raise NotImplementedError

    @property
    def core(self) -> Core:
        return self.network.core

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        return self.core.hidden_units()

    def predict(self, forms: Iterable[str]) -> list[Word]:
        """Returns one result for each form, in order."""
        forms = list_inputs(forms, "words")
        # Running text repeats its words, and each is analysed once.
        distinct = list(dict.fromkeys(filter(_is_short_string, forms)))
        with self.inferring():
            words = self.analyse(distinct)
        if len(words) == len(forms):
            return words
        analysed = dict(zip(distinct, words, strict=True))
        unused = analysed.copy()
        return [
            (unused.pop(form) if form in unused else analysed[form].copy())
            if _is_short_string(form)
            else _refuse(form)
            for form in forms
        ]

    def evaluate(self, rows: Rows) -> dict[str, float]:
        return self.score(gold_analyses(rows))

    def score(self, gold: Gold) -> dict[str, float]:
        if not gold:
            raise ZooError("There are no rows to score.")
        return score_words(self.predict(list(gold)), gold, self.knows)

    def log_loss(self, loss: Tensor, words: int) -> None:
        if not self.trainer.barebones:
            self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=words)

    def on_train_epoch_end(self) -> None:
        if (wiring := self.core.wiring).bias is not None:
            gates = wiring.gates()[0].T.numpy(force=True).astype(float).round(3).tolist()
            self.history.setdefault("gates", []).append(dict(zip(wiring.tasks, gates, strict=True)))

    def validation_step(self, batch: GoldBatch) -> None:
        # Scoring waits for the last batch, since a user's DataLoader may part a form's analyses.
        for form, analyses in batch.gold.items():
            self._gold[form] = analyses.union(self._gold.get(form, ()))

    def test_step(self, batch: GoldBatch) -> None:
        self.validation_step(batch)

    def predict_step(self, batch: GoldBatch | Sequence[str]) -> list[Word]:
        return self.predict(list(batch.gold) if isinstance(batch, GoldBatch) else batch)

    def log_scores(self, split: str) -> None:
        gold, self._gold = self._gold, {}
        for name, value in self.score(gold).items() if gold else ():
            self.log(f"{split}_{name}", float(value), prog_bar=name == "accuracy")


def _is_short_string(form: object) -> bool:
    return isinstance(form, str) and len(form) <= MAX_WORD_LENGTH


def _refuse(form: object) -> Word:
    if isinstance(form, str):
        return Word(form, [], f"{len(form):,} characters, and the limit is {MAX_WORD_LENGTH}")
    return Word(str(form), [], f"a word must be a string, not {type(form).__name__}")


def _rename(weights: dict[str, Any], prefix: str, changes: Iterable[tuple[str, str]]) -> None:
    for old, new in changes:
        for key in [key for key in weights if key.startswith(prefix + old)]:
            weights[prefix + new + key.removeprefix(prefix + old)] = weights.pop(key)


def _to_stored_keys(model: MCNAM, weights: dict[str, Any], prefix: str, *_: Any) -> None:
    _rename(weights, prefix, model.stored_prefixes.items())


def _from_stored_keys(model: MCNAM, weights: dict[str, Any], prefix: str, *_: Any) -> None:
    _rename(weights, prefix, [(stored, path) for path, stored in model.stored_prefixes.items()])
