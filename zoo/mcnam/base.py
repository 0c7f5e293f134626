"""What all MCNAMs share as LightningModules: words in, analyses out, and how those are scored."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from zoo.io.errors import ZooError
from zoo.mcnam.core import Core
from zoo.model import Model
from zoo.runtime.hidden_units import HiddenUnits
from zoo.tasks import Rows
from zoo.tasks.morphology.results import MAX_WORD_LENGTH, Word
from zoo.tasks.morphology.scores import AnalysisScores, Question, Questions


class Heard(NamedTuple):
    """The units at the end of B words."""

    hidden: Tensor  # [B, units]
    roots: Tensor  # [B, roots], as probabilities
    tags: Tensor  # [B, tags], the same


class Outputs(NamedTuple):
    names: list[str]
    weights: Tensor  # [names, hidden units]


class MCNAM(Model):
    task = "morphology"

    def __init__(self) -> None:
        super().__init__()
        self.scores = AnalysisScores()

    def analyse(self, words: Sequence[Word]) -> None:
        """Fills in the analyses of words that are within the length limit."""
        raise NotImplementedError

    def knows(self, lemma: str) -> bool:
        raise NotImplementedError

    def hidden_core(self) -> Core:
        raise NotImplementedError

    def phones(self, form: str) -> list[str]:
        """Its phones or letters, or none if the model cannot read it."""
        raise NotImplementedError

    def hear(self, forms: Sequence[str]) -> Heard:
        """For forms that have phones."""
        raise NotImplementedError

    def outputs(self) -> tuple[Outputs, Outputs]:
        """The root units and the inflection units."""
        raise NotImplementedError

    def sample_forms(self) -> list[str]:
        """A few forms each of a few roots that it knows."""
        raise NotImplementedError

    def hidden_units(self) -> dict[str, list[HiddenUnits]]:
        return self.hidden_core().hidden_units()

    def on_train_epoch_end(self) -> None:
        if (wiring := self.hidden_core().wiring).bias is not None:
            gates = wiring.gates()[0].T.detach().double().round(decimals=3).tolist()
            self.history.setdefault("gates", []).append(dict(zip(wiring.tasks, gates, strict=True)))

    def predict(self, forms: Iterable[str]) -> list[Word]:
        """One result for each form, in order."""
        if isinstance(forms, str):
            raise ZooError(f"predict takes a list of words: predict([{forms[:40]!r}]).")
        words = [
            Word(form, [])
            if isinstance(form, str) and len(form) <= MAX_WORD_LENGTH
            else _refuse(form)
            for form in forms
        ]
        # Running text repeats its words, and each is analysed once.
        distinct = {word.form: word for word in words if word.error is None}
        with self.inferring():
            self.analyse(list(distinct.values()))
        for word in words if len(distinct) < len(words) else ():
            if word.error is None and (twin := distinct[word.form]) is not word:
                word.analyses = [own.copy() for own in twin.analyses]
        return words

    def evaluate(self, rows: Rows) -> dict[str, float]:
        scores = AnalysisScores()
        self._score(list(Questions(rows)), scores)
        return {
            name: int(value) if name.endswith("forms") else float(value)
            for name, value in scores.compute().items()
        }

    def _score(self, questions: Sequence[Question], scores: AnalysisScores) -> None:
        scores.update(self.predict([form for form, _ in questions]), questions, self.knows)

    def validation_step(self, batch: Any) -> None:
        self._score(batch, self.scores)

    def test_step(self, batch: Any) -> None:
        self.validation_step(batch)

    def predict_step(self, batch: Sequence[Question | str]) -> list[Word]:
        return self.predict(item.form if isinstance(item, Question) else item for item in batch)

    def log_scores(self, split: str) -> None:
        if self.scores.update_called:
            for name, value in self.scores.compute().items():
                self.log(f"{split}_{name}", value.to(torch.float32), prog_bar=name == "accuracy")
            self.scores.reset()


def _refuse(form: object) -> Word:
    if isinstance(form, str):
        return Word(form, [], f"{len(form):,} characters, and the limit is {MAX_WORD_LENGTH}")
    return Word(str(form), [], f"a word must be a string, not {type(form).__name__}")
