"""Scores analyses against gold rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.functional.classification import binary_calibration_error
from torchmetrics.utilities import dim_zero_cat

from zoo.tasks import Rows
from zoo.tasks.morphology.results import Word, bundle_key


class Question(NamedTuple):
    """A form with all its gold analyses."""

    form: str
    gold: set[tuple[str, frozenset[str]]]


class Questions:
    def __init__(self, rows: Rows) -> None:
        gold = defaultdict(set)
        for form, lemma, tags in zip(rows["form"], rows["lemma"], rows["features"], strict=True):
            gold[form].add((lemma, bundle_key(tags)))
        self._questions = [Question(*item) for item in gold.items()]

    def __len__(self) -> int:
        return len(self._questions)

    def __iter__(self) -> Iterator[Question]:
        return iter(self._questions)

    def __getitem__(self, indices: Iterable[int]) -> list[Question]:
        return [self._questions[index] for index in indices]


class AnalysisScores(Metric):
    """A word is right when its first analysis has the lemma and the tags of any gold analysis.

    A word counts as known when the model knows any of its gold lemmas.
    """

    full_state_update = False
    outcomes: list[Tensor]

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)  # each process scores all the words
        self.add_state("outcomes", [], dist_reduce_fx="cat")

    def update(
        self, words: Sequence[Word], questions: Sequence[Question], knows: Callable[[str], bool]
    ) -> None:
        outcomes = []
        for word, (_, gold) in zip(words, questions, strict=True):
            lemmas = {lemma for lemma, _ in gold}
            right = [(each.lemma, bundle_key(each.features)) in gold for each in word.analyses]
            outcome = [0.0] * 5
            if word.analyses:
                first = word.analyses[0]
                best_right = word.analyses[right.index(True)].probability if any(right) else 0.0
                has_tags = bundle_key(first.features) in {tags for _, tags in gold}
                outcome = [right[0], first.lemma in lemmas, has_tags, first.probability, best_right]
            outcomes.append([any(map(knows, lemmas)), *outcome])
        self.outcomes.append(torch.tensor(outcomes, dtype=torch.float64, device=self.device))

    def compute(self) -> dict[str, Tensor]:
        outcomes = dim_zero_cat(self.outcomes).T.contiguous()
        known, right, right_lemma, right_tags, confidence, best_right = outcomes
        scores = {"accuracy": right.mean(), "forms": right.new_tensor(len(right))}
        for kind, own in ("known_lemma", right[known == 1]), ("new_lemma", right[known == 0]):
            if len(own):
                scores[f"{kind}_accuracy"] = own.mean()
                scores[f"{kind}_forms"] = own.new_tensor(len(own))
        return scores | {
            "root_accuracy": right_lemma.mean(),
            "inflection_accuracy": right_tags.mean(),
            "gold_probability": best_right.mean(),
            "calibration_error": binary_calibration_error(confidence, right.long(), n_bins=10),
        }
