"""The ablation on a user's table: evolution and its parts, against random search."""

from dataclasses import replace
from typing import Any

from pandas import DataFrame
from tqdm import tqdm

from datamodules.tables.datamodule import TableDataModule
from zoo.nas import Search, Settings
from zoo.plots import evolution
from zoo.studies.nas.searching import seeds
from zoo.studies.statistics import Estimate
from zoo.studies.study import Claim, Findings

FULL, HALF, RANDOM = "evolution", "evolution, stopped at half", "random search"
UNSCREENED, WITHOUT = "without screening", "without non-disjunction"
CONDITIONS: dict[str, dict[str, Any]] = {
    RANDOM: {"strategy": "random"},
    FULL: {},
    UNSCREENED: {"screening": 1},
    WITHOUT: {"non_disjunction": 0},
}


def _histories(given: Any, seed: int) -> list[dict[str, Any]]:
    """Runs each condition on one split. A condition's last line has its test score."""
    data = TableDataModule(given.path, given.target or None, seed=seed)
    base = Settings(population=given.population, generations=given.generations, seed=seed)
    lines: list[dict[str, Any]] = []
    for name, changes in tqdm(CONDITIONS.items(), f"Seed {seed}", mininterval=5):
        search = Search(data, replace(base, **changes), given.device, follow_global_seed=False)
        if name == FULL:  # it has half of random search's candidates at most, or one generation
            most = lines[-1]["trained"] / 2 - given.population
            halfway = (line for line in search.generations() if line["trained"] > most)
            lines.append({"condition": HALF, "seed": seed, **next(halfway, {}), **_scores(search)})
        list(search.generations())
        lines += [{"condition": name, "seed": seed, **line} for line in search.progress.history]
        lines[-1] |= _scores(search)
    return lines


def _scores(search: Search) -> dict[str, float]:
    best = search.best()
    metrics = search.finished([best])[best].card["metrics"]
    return {"fitness": search.fitness(best), "test": metrics[search.outcome.main_score]}


def _shown(values: Any) -> str:
    return "{:.3f} ± {:.3f}".format(*Estimate.of(values)).removesuffix(" ± inf")


def run(given: Any) -> Findings:
    results = DataFrame(line for seed in seeds(given) for line in _histories(given, seed))
    runs = results.dropna(subset="test").set_index(["condition", "seed"]).sort_index()

    def lead(statement: str, measure: str, condition: str, rival: str) -> Claim:
        gains = runs[measure][condition] - runs[measure][rival]
        result = f"In {measure}, '{condition}' is above '{rival}' by {_shown(gains)}."
        return Claim(statement, result, [Estimate.of(gains).is_above(0)] if given.runs > 1 else [])

    reached = runs.fitness[HALF] >= runs.fitness[RANDOM]
    claims = [
        Claim(
            "Evolution reaches random search's best fitness in half its candidates.",
            f"It did in {reached.sum()} of {len(reached)} runs.",
            list(reached),
        ),
        lead("Evolution finds fitter nets than random search.", "fitness", FULL, RANDOM),
        lead("They also do better on the test rows.", "test", FULL, RANDOM),
        lead("Screening finds fitter nets.", "fitness", FULL, UNSCREENED),
        lead("Non-disjunction finds fitter nets.", "fitness", FULL, WITHOUT),
    ]
    by_condition = runs.groupby("condition")
    table = by_condition[["fitness", "test"]].agg(_shown)
    table = table.join(by_condition[["parameters", "trained"]].median())
    lines = results[results.condition != HALF]
    figure = evolution.generations("The fittest net of each generation", lines)
    return Findings(results, claims, {"The final nets": table}, {"ablation": figure})
