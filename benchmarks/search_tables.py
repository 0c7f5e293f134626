"""The default search beside scikit-learn's default gradient boosting, on public tables.

python benchmarks/search_tables.py TABLES SPLITS [TABLE ...]

TABLES is a folder with the files named below. Both learn from the training and validation rows,
and both choose how far to favour rare classes by the same rule on the same folds.
"""

import logging
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import torch
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import matthews_corrcoef, r2_score
from threadpoolctl import threadpool_limits

from datamodules.tables.datamodule import TableDataModule
from zoo.nas import Search, Settings
from zoo.nas.training import ADJUSTMENTS

BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes")
FILES = {
    "glass": "glass.csv",
    "sonar": "sonar.csv",
    "ionosphere": "ionosphere.csv",
    "horse-colic": "horse-colic.csv",
    "banknote": "banknote_authentication.csv",
    "abalone": "abalone.csv",
    "wine-quality": "winequality-white.csv",
    "diamonds-price": "diamonds.csv.gz",
    "diamonds-cut": "diamonds.csv.gz",
}


def read(folder: str, name: str) -> tuple[pandas.DataFrame, str]:
    if name in BUNDLED:
        return getattr(datasets, f"load_{name}")(as_frame=True).frame, "target"
    if name.startswith("diamonds"):
        return pandas.read_csv(Path(folder, FILES[name])), name.partition("-")[2]
    frame = pandas.read_csv(Path(folder, FILES[name]), header=None, na_values="?")
    if name == "horse-colic":  # without its identifier and its other outcomes
        frame = frame.drop(columns=[2, 22, 24, 25, 26, 27])
    return frame.rename(columns=str), str(frame.columns[-1])


def boosting(search: Search) -> float:
    facts, folds, seed = search.corpus.facts(), search.trainer.folds, search.settings.seed
    frame = pandas.DataFrame(search.corpus.rows("train", "validation", "test"))
    kinds = {"number": float, "category": "category"}
    cells = frame[[*facts["columns"]]].astype({n: kinds[k] for n, k in facts["columns"].items()})
    known, unseen = cells[: len(folds)], cells[len(folds) :]
    if facts.get("task") == "regression":
        amounts, truth = np.split(frame[facts["target"]].to_numpy(), [len(folds)])
        model = HistGradientBoostingRegressor(random_state=seed).fit(known, amounts)
        return r2_score(truth, model.predict(unseen))
    labels, truth = np.split(
        np.unique(frame[facts["target"]], return_inverse=True)[1], [len(folds)]
    )
    priors = np.bincount(labels) / len(labels)

    def probabilities(is_learned: np.ndarray, rows: Any) -> np.ndarray:
        model = HistGradientBoostingClassifier(random_state=seed)
        return model.fit(known[is_learned], labels[is_learned]).predict_proba(rows)

    held, is_held = np.zeros((len(labels), len(priors))), folds >= 0
    for fold in range(folds.max() + 1):
        held[folds == fold] = probabilities(folds != fold, known[folds == fold])

    def gain(step: float) -> float:
        choices = (held[is_held] / priors**step).argmax(1)
        return matthews_corrcoef(labels[is_held], choices) - step / np.sqrt(is_held.sum())

    final = probabilities(np.ones(len(labels), bool), unseen) / priors ** max(ADJUSTMENTS, key=gain)
    return matthews_corrcoef(truth, final.argmax(1))


def contest(frame: pandas.DataFrame, target: str, seed: int) -> list[float]:
    start = time.process_time()
    search = Search(TableDataModule(frame, target, seed=seed), Settings(seed=seed))
    net = search.run()
    seconds, name = time.process_time() - start, search.outcome.main_score
    ours, linear = (net.card["metrics"][key] for key in (name, f"{name}_linear"))
    result = [ours, boosting(search), linear, net.description()["parameters"], seconds]
    print(f"{name} {np.round(result, 3).tolist()} {net.genome}", file=sys.stderr)
    return result


def main(folder: str, splits: str, *names: str) -> None:
    torch.set_num_threads(1)
    logging.disable()
    print("| Table | Rows | Splits | Search | Boosting | Lead | Linear | Weights | CPU seconds |")
    for name in names or (*BUNDLED, *FILES):
        frame, target = read(folder, name)
        with threadpool_limits(1):
            runs = np.array([contest(frame, target, seed) for seed in range(int(splits))])
        ours, theirs, linear, _, seconds = runs.mean(0)
        scores = f"{ours:.3f} | {theirs:.3f} | {ours - theirs:+.3f} | {linear:.3f}"
        costs = f"{np.median(runs[:, 3]):,.0f} | {seconds:.0f}"
        print(f"| {name} | {len(frame):,} | {splits} | {scores} | {costs} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
