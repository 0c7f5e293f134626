"""Gates that find the efficient assignment from the tasks' errors alone."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pandas import DataFrame, Series, concat

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import AdaptiveMCNAM
from zoo.plots.accuracy import counts
from zoo.studies.mcnam.controls import NoLearning, against_control
from zoo.studies.mcnam.learners import LEARNERS, PLAIN_OPTION, under_both_learners
from zoo.studies.mcnam.sharing import RULES
from zoo.studies.mcnam.training import (
    ACCURACIES,
    KEYS,
    ROOT_ALONE,
    count_assignments,
    final,
    train,
)
from zoo.studies.statistics import estimates
from zoo.studies.study import Claim, Findings, Study

COLUMNS = [*KEYS, *ACCURACIES, "assignment"]


def run(settings: Any) -> Findings:
    control = _train(NoLearning, settings)  # the learner makes no difference to it
    findings = under_both_learners(partial(_run_learner, control), settings)
    findings.tables["Networks by assignment, without learning"] = count_assignments(control)
    findings.more_results["control"] = control[COLUMNS]
    return findings


def _train(kind: type[AdaptiveMCNAM], settings: Any) -> DataFrame:
    return concat(
        train(
            kind,
            settings,
            {f"{count} modules": {"modules": [{"units": settings.units // count}] * count}},
        )
        for count in (2, 3)
    )


def _run_learner(control: DataFrame, settings: Any) -> Findings:
    results = _train(AdaptiveMCNAM, settings)
    table = count_assignments(results)
    accuracy = estimates(final(results), ["model", "rule"], ACCURACIES)
    return Findings(
        results[COLUMNS],
        list(_claims(table[ROOT_ALONE], count_assignments(control)[ROOT_ALONE], settings.networks)),
        {"Networks by assignment": table, "Accuracy on test words": accuracy},
        {"assignments": counts("The inflections that share the root's module", table)},
    )


def _claims(alone: Series, control: Series, networks: int) -> Iterator[Claim]:
    for model in alone.index.unique("model"):
        yield Claim(
            f"With {model}, the root has a module to itself in at least 19 of 20.",
            f"Of {networks}: {'; '.join(f'{rule} {n}' for rule, n in alone[model].items())}.",
            list(alone[model] >= 0.95 * networks),
        )
        statement = f"with {model}, learning changes how often the root is alone."
        yield against_control(statement, alone[model], control[model], networks)


STUDY = Study(
    title="MCNAM beyond the paper: modules that organise themselves",
    method=(
        "All tasks have targets from the start, and the gates treat them alike. In place of the "
        "paper's competition for modules, two tasks repel each other from a module in proportion "
        "to the difference between their errors, each taken as a share of the error of guessing. "
        "A task is assigned to the module with its most open gate; the efficient assignment leaves "
        "the root alone in its module. In the control, only the gates move, and no weight learns. "
        f"Counts differ when Fisher's exact test gives p below 0.05. {LEARNERS}"
    ),
    run=run,
    model=AdaptiveMCNAM,
    data=ArtificialDataModule,
    defaults={
        "networks": 20,
        "epochs": 120,
        "data.rules": [*RULES, "three-affix"],
        "model.interference": 3.0,
        "model.module_competition": 0.0,
    },
    options={"units": (30, "Hidden units in all, divided equally among the modules.")}
    | PLAIN_OPTION,
    fixed=["modules", "adaptive"],
    claimant="Our goal",
    more_results=["plain", "control"],
)
