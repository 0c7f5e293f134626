"""A search of categories beside Optuna over MLPs, at equal CPU time, and beside boosting.

python benchmarks/search_accuracy.py TASK [SPLITS]

TASK is korean, or a folder with MegaAcceptability's train.tsv and dev.tsv. All get the same
encoded rows, choose on validation rows, and are refitted with those.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

import neat
import numpy as np
import optuna
import torch
from scipy.sparse import csr_matrix
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss, matthews_corrcoef
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from datamodules.tables.datamodule import TableDataModule
from datamodules.word_order.datamodule import WordOrderDataModule
from zoo.commands.labelled import read_labelled
from zoo.nas import Search, Settings
from zoo.nas.examples import Examples
from zoo.tasks.table.scores import mcc


def corpus(task: str, seed: int) -> Any:
    if task == "korean":
        return WordOrderDataModule(seed=seed)
    return TableDataModule(f"{task}/train.tsv", features="verb,frame", test=0, seed=seed)


def matrix(examples: Examples, inputs: int) -> tuple[Any, np.ndarray]:
    starts = np.arange(0, examples.units.numel() + 1, examples.units.shape[1], np.int32)
    rows = csr_matrix(
        (examples.values.ravel(), examples.units.ravel(), starts), (len(examples), inputs)
    )
    return rows if inputs > 500 else rows.toarray(), examples.labels.numpy()


def mlp(trial: Any, rows: int, seed: int) -> MLPClassifier:
    depth = trial.suggest_int("depth", 1, 3)
    return MLPClassifier(
        [trial.suggest_int(f"units_{n}", 2, 128, log=True) for n in range(depth)],
        trial.suggest_categorical("activation", ["relu", "tanh"]),
        alpha=trial.suggest_float("alpha", 1e-5, 3, log=True),
        learning_rate_init=trial.suggest_float("lr", 1e-3, 0.1, log=True),
        batch_size=64 if rows < 2500 else 512,
        max_iter=trial.suggest_int("epochs", 5, 100 if rows < 2500 else 30, log=True),
        random_state=seed,
    )


def tuned_mlp(
    inputs: Any, labels: np.ndarray, held: int, seconds: float, seed: int
) -> MLPClassifier:
    def loss(trial: Any) -> float:
        model = mlp(trial, len(labels), seed).fit(inputs[:-held], labels[:-held])
        return log_loss(labels[-held:], model.predict_proba(inputs[-held:]))

    study, start = (
        optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)),
        time.process_time(),
    )
    while time.process_time() - start < seconds:
        study.optimize(loss, n_trials=1)
    return mlp(study.best_trial, len(labels), seed).fit(inputs, labels)


def evolved_by_neat(
    inputs: np.ndarray, labels: np.ndarray, unseen: np.ndarray, seconds: float
) -> list[bool]:
    """Runs NEAT with the settings in neat.ini, and the MCC on all rows as its fitness."""
    kinds = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    config = neat.Config(*kinds, str(Path(__file__).with_name("neat.ini")))

    def guesses(genome: Any, rows: np.ndarray) -> list[bool]:
        net = neat.nn.FeedForwardNetwork.create(genome, config)
        return [net.activate(row)[0] > 0.5 for row in rows.tolist()]

    def judge(genomes: Any, _: Any) -> None:
        for _, genome in genomes:
            genome.fitness = mcc(np.array(guesses(genome, inputs), int), labels, 2)

    population, start = neat.Population(config), time.process_time()
    while time.process_time() - start < seconds:
        population.run(judge, 1)
    return guesses(population.best_genome, unseen)


def contest(task: str, seed: int) -> list[float]:
    data = corpus(task, seed)
    judged = data.size("train", "validation") if task == "korean" else data.size("validation")
    cost = 0.25 / judged**0.5
    settings = Settings(40, 15, size_cost=cost, screening=1, calibrated=False, seed=seed)
    search, start = Search(data, settings), time.process_time()
    ours = search.run()
    seconds = time.process_time() - start
    test = data.rows("test") if data.size("test") else read_labelled(ours, f"{task}/dev.tsv")
    inputs, labels = matrix(search.trainer.examples, ours.codec.shape.inputs)
    unseen, truth = matrix(Examples(*ours.codec.labelled(test)), ours.codec.shape.inputs)
    peer = tuned_mlp(inputs, labels, data.size("validation"), seconds, seed)
    boosted = np.nan
    if isinstance(inputs, np.ndarray):
        guesses = (
            HistGradientBoostingClassifier(random_state=seed).fit(inputs, labels).predict(unseen)
        )
        boosted = matthews_corrcoef(truth, guesses)
    evolved = np.nan
    if task == "korean":
        evolved = matthews_corrcoef(truth, evolved_by_neat(inputs, labels, unseen, seconds))
    size = sum(weights.size for weights in peer.coefs_ + peer.intercepts_)
    theirs = matthews_corrcoef(truth, peer.predict(unseen))
    return [
        ours.evaluate(test)["mcc"],
        theirs,
        boosted,
        evolved,
        ours.description()["parameters"],
        size,
        seconds,
    ]


def main(task: str, splits: str = "5") -> None:
    torch.set_num_threads(1)
    optuna.logging.disable_default_handler()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        results = np.array([contest(task, seed) for seed in range(int(splits))])
    print("| Task | MCC | Optuna | Boosting | NEAT | Weights | Optuna's | CPU seconds |")
    cells = [f"{mean:.3f}" for mean in results[:, :4].mean(0)]
    cells += [f"{mean:,.0f}" for mean in np.exp(np.log(results[:, 4:]).mean(0))]
    print(f"| {Path(task).name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
