"""V1 against V2 on seven kinds of rule: the paper's Figure 2."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pandas import DataFrame

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import Learner
from zoo.plots.accuracy import bars, curves
from zoo.studies.mcnam.learners import LEARNERS, PLAIN_OPTION, under_both_learners
from zoo.studies.mcnam.training import (
    ACCURACIES,
    KEYS,
    MEDIANS,
    chance_levels,
    final,
    median_networks,
    train,
)
from zoo.studies.statistics import Estimate, estimates, no_difference
from zoo.studies.study import Claim, Findings, Study

WELL_ABOVE = 0.1
RULES = ["suffix", "prefix", "infix", "circumfix", "mutation", "deletion", "template"]
DEFAULTS = {"networks": 10, "epochs": 150, "data.rules": RULES}


def versions(units: int) -> dict[str, dict[str, Any]]:
    halves = [
        {"units": units - units // 2, "tasks": ["root"]},
        {"units": units // 2, "tasks": ["inflection"]},
    ]
    return {"v1": {"modules": [{"units": units}]}, "v2": {"modules": halves}}


def _run_learner(settings: Any) -> Findings:
    results = train(Learner, settings, versions(settings.units))
    table = estimates(final(results), ["rule", "model"], ACCURACIES)
    overall = estimates(
        final(results).groupby(["model", "seed"])[ACCURACIES].mean(), ["model"], ACCURACIES
    )
    learning = estimates(results, ["rule", "model", "epoch"], ACCURACIES)
    return Findings(
        results[[*KEYS, *ACCURACIES, "accuracy"]],
        list(_claims(final(results), table)),
        {
            "Accuracy on test words": table,
            "Mean over the rules": overall,
            MEDIANS: median_networks(results),
        },
        {
            "figure-2": bars(
                "Accuracy on test words after training", table, chance_levels(results)
            ),
            "learning-curves": curves("Accuracy on test words during training", learning),
        },
    )


def _claims(results: DataFrame, table: DataFrame) -> Iterator[Claim]:
    rules = list(results.rule.unique())
    runs = results.set_index(["model", "rule", "seed"]).sort_index()
    v1, v2 = runs.loc["v1"], runs.loc["v2"]
    tasks = ("root", "inflection")

    def lead_over_chance(rule: str, task: str) -> Estimate:
        return Estimate.of((v1[f"{task}_accuracy"] - v1[f"{task}_chance"]).loc[rule])

    cases = [
        (rule, task) for rule in rules for task in tasks if (rule, task) != ("circumfix", "root")
    ]
    above = {case: lead_over_chance(*case).is_above(WELL_ABOVE) for case in cases}
    others = ", ".join(" ".join(case) for case, holds in above.items() if not holds)
    yield Claim(
        "V1 is well above chance, apart from the roots of the circumfix rule.",
        f"Not clearly {WELL_ABOVE} above chance: {others or 'none'}.",
        list(above.values()),
    )
    if "circumfix" in rules:
        yield Claim(
            "V1 is near chance on the roots of the circumfix rule.",
            f"{table.root_accuracy['circumfix', 'v1']}.",
            no_difference(
                lead_over_chance("circumfix", "root").is_above(0), results.seed.nunique()
            ),
        )
    if {"prefix", "suffix"} <= set(rules):
        for task, poor, good in ("root", "prefix", "suffix"), ("inflection", "suffix", "prefix"):
            metric = f"{task}_accuracy"
            yield Claim(
                f"V1 is notably poor on the {task}s of the {poor} rule.",
                f"{table[metric][poor, 'v1']}, against {table[metric][good, 'v1']} "
                f"for the {good} rule.",
                [Estimate.of(v1[metric].loc[good] - v1[metric].loc[poor]).is_above(0)],
            )
    for task in tasks:
        gains = (v2[ACCURACIES] - v1[ACCURACIES])[f"{task}_accuracy"]
        by_rule = {rule: Estimate.of(gains.loc[rule]) for rule in rules}
        yield Claim(
            f"V2 identifies {task}s better than V1 under every rule.",
            "Gain: " + "; ".join(f"{rule} {gain}" for rule, gain in by_rule.items()) + ".",
            [gain.is_above(0) for gain in by_rule.values()],
        )
    worst = min(rules, key=lambda rule: table.root_accuracy[rule, "v2"].mean)
    yield Claim(
        "V2 is still far from perfect under some rules.",
        f"Its roots are at {table.root_accuracy[worst, 'v2']} under the {worst} rule.",
        [table.root_accuracy[worst, "v2"].mean < 0.8],
    )


STUDY = Study(
    title="MCNAM: V1 and V2 on each kind of rule",
    method=(
        "Each seed draws its own roots, split, weights and word order, and V1 and V2 share that "
        "language. Figures are means over seeds, with 95% confidence intervals. A difference "
        f"counts when the interval of the paired differences lies above 0. {LEARNERS}"
    ),
    run=partial(under_both_learners, _run_learner),
    model=Learner,
    data=ArtificialDataModule,
    defaults=DEFAULTS,
    options={"units": (30, "Hidden units in all. V2 gives half to each module.")} | PLAIN_OPTION,
    fixed=["modules"],
    more_results=["plain"],
)
