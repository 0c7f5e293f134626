"""One recipe that learns every rule from the paper's 40 words, reduplication included."""

from typing import Any

from pandas import concat

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import MCNAMV2, GatedLearner
from zoo.plots.accuracy import bars, curves
from zoo.studies.mcnam.rules import RULES
from zoo.studies.mcnam.training import ACCURACIES, KEYS, chance_levels, final, train
from zoo.studies.statistics import estimates
from zoo.studies.study import Claim, Findings, Study

REDUPLICATION = "reduplication"


def run(settings: Any) -> Findings:
    results = train(GatedLearner, settings, {"best": {}})
    as_in_paper = settings.clone()
    as_in_paper.model, as_in_paper.epochs = type(settings)(), MCNAMV2.epochs
    both = concat([final(train(MCNAMV2, as_in_paper, {"v2": {}})), final(results)])
    table = estimates(both, ["rule", "model"], ACCURACIES)

    claims = []
    for rule in results.rule.unique():
        root, inflection = table.loc[rule, "best"]
        goal = 0.9 if rule == REDUPLICATION else 0.95
        result = f"Root {root}, inflection {inflection}."
        reached = [round(each.mean, 9) >= goal for each in (root, inflection)]
        claims.append(Claim(f"Our goal: {goal} on both tasks of the {rule} rule.", result, reached))
        if rule == REDUPLICATION:
            root, inflection = table.loc[rule, "v2"]
            claims.append(
                Claim(
                    "The paper: V2 cannot learn reduplication (we ask that it miss 0.9 on a task).",
                    f"Root {root}, inflection {inflection}.",
                    [min(root.mean, inflection.mean) < goal],
                )
            )
    learning = estimates(results, ["rule", "model", "epoch"], ACCURACIES)
    return Findings(
        results[KEYS + ACCURACIES],
        claims,
        {"Accuracy on test words": table},
        {
            "accuracy": bars(
                "Accuracy on test words after training", table, chance_levels(results)
            ),
            "learning-curves": curves("Accuracy on test words during training", learning),
        },
    )


STUDY = Study(
    title="MCNAM beyond the paper: one recipe for every rule",
    method=(
        "`best` is the GatedLearner, with the same settings under every rule. `v2` is the paper's "
        "V2 on the same words. Figures are means over seeds, with 95% confidence intervals."
    ),
    run=run,
    model=GatedLearner,
    data=ArtificialDataModule,
    defaults={"networks": 10, "epochs": GatedLearner.epochs, "data.rules": [*RULES, REDUPLICATION]},
    claimant="Claim",
)
