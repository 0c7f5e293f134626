"""What non-disjunction, and evolution itself, add."""

from dataclasses import replace
from typing import Any

from pandas import DataFrame

from datamodules.word_order.datamodule import WordOrderDataModule
from zoo.nas import Genome, Settings
from zoo.plots import evolution
from zoo.studies.nas import table_ablation
from zoo.studies.nas.searching import STAND_IN, options, search, seeds
from zoo.studies.statistics import Estimate, estimates
from zoo.studies.study import Claim, Findings, Study

SMALL, LARGE = (Genome.chain(*layers).to_dict() for layers in ([(5,)], [(48,)] * 4))
BASE = Settings(
    population=16,
    generations=30,
    folds=1,
    steps=300,
    start=SMALL,
    screening=1,
    calibrated=False,
    size_cost=0.25 / 384**0.5,
)
FULL, WITHOUT, RANDOM = "from 5 units", "without non-disjunction", "random search"
OVERSIZED, STUCK = "from 4 layers of 48", "the same, without non-disjunction"
CONDITIONS = {
    FULL: BASE,
    WITHOUT: replace(BASE, non_disjunction=0),
    RANDOM: replace(BASE, strategy="random"),
    OVERSIZED: replace(BASE, start=LARGE),
    STUCK: replace(BASE, start=LARGE, non_disjunction=0),
}


def run(given: Any) -> Findings:
    if given.path:
        return table_ablation.run(given)
    results = DataFrame(
        line
        for seed in seeds(given)
        for name, settings in CONDITIONS.items()
        for line in search(name, WordOrderDataModule(seed=seed), settings, given)[2]
    )
    last = results[results.generation == given.generations]
    runs = last.set_index(["condition", "seed"]).sort_index()

    def lead(statement: str, measure: str, condition: str, rival: str) -> Claim:
        difference = Estimate.of(runs[measure][condition] - runs[measure][rival])
        result = f"In {measure}, '{condition}' is above '{rival}' by {difference}."
        return Claim(statement, result, [difference.is_above(0)] if given.runs > 1 else [])

    sizes, before = (
        runs.parameters[OVERSIZED],
        results[results.condition == OVERSIZED].parameters.iloc[0],
    )
    claims = [
        Claim(
            "The search need not start from a minimal net: it also shrinks one.",
            f"From {before:,} weights to {', '.join(map('{:,}'.format, sizes))}; half counts.",
            list(sizes < before / 2),
        ),
        lead("Non-disjunction is what removes chromosomes.", "chromosomes", STUCK, OVERSIZED),
        lead("Non-disjunction finds better nets from a small start.", "test_mcc", FULL, WITHOUT),
        lead("Evolution does better than random search.", "test_mcc", FULL, RANDOM),
    ]
    table = estimates(last, ["condition"], ["test_mcc", "parameters", "chromosomes", "trained"])
    figure = evolution.generations("The fittest net of each generation", results)
    return Findings(results, claims, {"The final nets": table}, {"ablation": figure})


STUDY = Study(
    title="Architecture search: ablations",
    method=(
        "With --path, default searches run on that table. Without, searches with no screening run "
        f"on the patterns of four Korean phrases, and then this holds: {STAND_IN} "
        "Random search draws chains of up to three layers, and trains more distinct nets in as "
        "many generations. Figures are means over seeds, with 95% confidence intervals. A lead "
        "counts when the interval of the paired differences lies above 0."
    ),
    run=run,
    options=options(4, BASE)
    | {
        "path": ("", "A table to search on, in place of the Korean patterns."),
        "target": ("", "Its target."),
    },
    claimant="Claim",
)
