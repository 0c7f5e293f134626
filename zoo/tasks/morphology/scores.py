"""Scores analyses against gold rows."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torchmetrics.functional.classification import binary_calibration_error

from zoo.tasks import Rows
from zoo.tasks.morphology.results import Word, bundle_key

Gold = dict[str, set[tuple[str, frozenset[str]]]]  # each form's right lemmas, with their tags


def gold_analyses(rows: Rows) -> Gold:
    gold: Gold = {}
    for form, lemma, tags in zip(rows["form"], rows["lemma"], rows["features"], strict=True):
        gold.setdefault(form, set()).add((lemma, bundle_key(tags)))
    return gold


class GoldForms:
    """Labelled rows, grouped by form."""

    def __init__(self, rows: Rows) -> None:
        self._forms = list(gold_analyses(rows).items())

    def __len__(self) -> int:
        return len(self._forms)

    def __getitem__(self, indices: Iterable[int]) -> "GoldBatch":
        return GoldBatch(dict(self._forms[index] for index in indices))


class GoldBatch:
    """Keeps Lightning from searching every gold analysis for tensors to move."""

    def __init__(self, gold: Gold) -> None:
        self.gold = gold


def score_words(
    words: Sequence[Word], gold: Gold, knows: Callable[[str], bool]
) -> dict[str, float]:
    """A word is right when its first analysis has the lemma and the tags of any gold analysis.

    A word counts as known when the model knows any of its gold lemmas.
    """
    outcomes = []
    for word in words:
        wanted = gold[word.form]
        lemmas = {lemma for lemma, _ in wanted}
        is_right = [(a.lemma, bundle_key(a.features)) in wanted for a in word.analyses]
        outcome = [0.0] * 5
        if word.analyses:
            first = word.analyses[0]
            chance = word.analyses[is_right.index(True)].probability if any(is_right) else 0.0
            has_tags = bundle_key(first.features) in {tags for _, tags in wanted}
            outcome = [is_right[0], first.lemma in lemmas, has_tags, first.probability, chance]
        outcomes.append([any(map(knows, lemmas)), *outcome])
    table = torch.tensor(outcomes, dtype=torch.float64, device="cpu").view(-1, 6).T.contiguous()
    known, right, right_lemma, right_tags, confidence, best_right = table
    scores = {"accuracy": right.mean().item(), "forms": len(right)}
    for kind, part in ("known_lemma", right[known == 1]), ("new_lemma", right[known == 0]):
        if len(part):
            scores |= {f"{kind}_accuracy": part.mean().item(), f"{kind}_forms": len(part)}
    return scores | {
        "root_accuracy": right_lemma.mean().item(),
        "inflection_accuracy": right_tags.mean().item(),
        "gold_probability": best_right.mean().item(),
        "calibration_error": binary_calibration_error(confidence, right.long(), n_bins=10).item(),
    }
