"""The search as scikit-learn estimators, for pipelines and cross-validation."""

from typing import Any, ClassVar, Self

import numpy as np
from pandas.api.types import is_numeric_dtype
from scipy.special import softmax

from zoo.io.errors import needed
from zoo.nas.categories import spelling
from zoo.nas.search import CROSS_VALIDATED_BELOW, Search
from zoo.nas.settings import Settings
from zoo.tasks.corpus import TrainingRows

needed("sklearn", "sklearn")
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class _Evolved(BaseEstimator):
    """Searches for a net in `fit`, and keeps it as `net_`.

    A DataFrame's columns of text or categories are categories, and all others are numbers. Every
    row gets an answer: a category that training never saw counts as no evidence.

    Args:
        population: Genomes in a generation.
        generations: Generations after the first.
        settings: Further arguments of `Settings`, such as {"seconds": 10}.
        random_state: Seeds the search.
    """

    task: ClassVar[str]

    def __init__(
        self,
        population: int = Settings.population,
        generations: int = Settings.generations,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.population, self.generations = population, generations
        self.settings, self.random_state = settings, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With `groups`, such as each row's speaker, candidates are judged on unseen groups."""
        is_text = [not is_numeric_dtype(dtype) for dtype in getattr(X, "dtypes", ())]
        cells, y = validate_data(self, *_checked(X, any(is_text), y), **_options(any(is_text)))
        if len(y) < 2:
            raise ValueError("A search needs more than 1 sample.")
        names = list(getattr(self, "feature_names_in_", map("x{}".format, range(cells.shape[1]))))
        kinds = dict.fromkeys(names, "number")
        kinds |= {name: "category" for name, text in zip(names, is_text, strict=False) if text}
        rows, target = dict(zip(names, cells.T.tolist(), strict=True)), _unused("target", names)
        rows[target] = self._labels(y)
        facts = {"target": target, "columns": kinds, "task": self.task}
        if groups is not None:
            facts["group"] = _unused("group", names)
            rows[facts["group"]] = list(map(spelling, groups))
            if len(rows[facts["group"]]) != len(y):
                raise ValueError("groups must name the group of each row.")
        seed = self.random_state
        settings: dict[str, Any] = {
            "population": self.population,
            "generations": self.generations,
            "seed": seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31)),
            "folds": 3 if len(y) < CROSS_VALIDATED_BELOW else 1,
        } | (self.settings or {})
        search = Search(TrainingRows(rows, facts), Settings(**settings), follow_global_seed=False)
        self.net_: Any = search.run().double()  # so a row's answer is the same in any batch
        return self

    def _labels(self, y: np.ndarray) -> list[Any]:
        return y.astype(float).tolist()

    def _readout(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        codec = self.net_.codec
        has_text = "category" in codec.kinds.values()
        cells = validate_data(self, *_checked(X, has_text), reset=False, **_options(has_text))
        return self.net_.readout(dict(zip(codec.kinds, cells.T.tolist(), strict=True)))


def _checked(X: Any, has_text: bool, *y: Any) -> tuple[Any, ...]:
    """Turns every kind of gap in a frame of mixed columns into None."""
    return X.astype(object).where(X.notna(), None) if has_text and hasattr(X, "notna") else X, *y


def _options(has_text: bool) -> dict[str, Any]:
    return {"dtype": object if has_text else float, "ensure_all_finite": "allow-nan"}


def _unused(name: str, names: list[str]) -> str:
    return _unused(f"{name}_", names) if name in names else name


class EvolvedClassifier(ClassifierMixin, _Evolved):
    __doc__, task = _Evolved.__doc__, "classification"

    def _labels(self, y: np.ndarray) -> list[Any]:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs more than one class.")
        return y.tolist()

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._readout(X), 1)

    def predict(self, X: Any) -> np.ndarray:
        choices = self._readout(X).argmax(1)
        return self.classes_[choices]


class EvolvedRegressor(RegressorMixin, _Evolved):
    __doc__, task = _Evolved.__doc__, "regression"

    def predict(self, X: Any) -> np.ndarray:
        standardised = self._readout(X)[:, 0]
        return self.net_.codec.outcome.centre + self.net_.codec.outcome.scale * standardised
