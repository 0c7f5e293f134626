"""Gates that find the efficient assignment from the tasks' errors alone."""

from typing import Any

from pandas import concat

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import AdaptiveMCNAM
from zoo.plots.accuracy import counts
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


def run(settings: Any) -> Findings:
    results = concat(
        train(
            AdaptiveMCNAM,
            settings,
            {f"{count} modules": {"modules": [{"units": settings.units // count}] * count}},
        )
        for count in (2, 3)
    )
    table = count_assignments(results)
    efficient = table.reindex(columns=[ROOT_ALONE], fill_value=0)[ROOT_ALONE]
    claims = [
        Claim(
            f"With {model}, {rule}: the root has a module to itself in at least 19 of 20.",
            f"{count} of {settings.networks}.",
            [count >= 0.95 * settings.networks],
        )
        for (model, rule), count in efficient.items()
    ]
    accuracy = estimates(final(results), ["model", "rule"], ACCURACIES)
    return Findings(
        results[[*KEYS, *ACCURACIES, "assignment"]],
        claims,
        {"Networks by assignment": table, "Accuracy on test words": accuracy},
        {"assignments": counts("The inflections that share the root's module", table)},
    )


STUDY = Study(
    title="MCNAM beyond the paper: modules that organise themselves",
    method=(
        "All tasks have targets from the start, and the gates treat them alike. In place of the "
        "paper's competition for modules, two tasks repel each other from a module in proportion "
        "to the difference between their errors. A task is assigned to the module with its most "
        "open gate; the efficient assignment leaves the root alone in its module."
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
    options={"units": (30, "Hidden units in all, divided equally among the modules.")},
    fixed=["modules", "adaptive"],
    claimant="Our goal",
)
