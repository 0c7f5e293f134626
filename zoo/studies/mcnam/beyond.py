"""One recipe that learns every rule from the paper's 40 words, reduplication included."""

from typing import Any

from pandas import concat

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import MCNAMV2, GatedLearner
from zoo.plots.accuracy import bars, curves
from zoo.studies.mcnam.learners import FASTER, PLAIN, PLAIN_OPTION, as_plain, labelled
from zoo.studies.mcnam.rules import RULES
from zoo.studies.mcnam.training import (
    ACCURACIES,
    KEYS,
    MEDIANS,
    chance_levels,
    final,
    median_networks,
    train,
)
from zoo.studies.statistics import estimates
from zoo.studies.study import Claim, Findings, Study

REDUPLICATION = "reduplication"


def run(settings: Any) -> Findings:
    results = train(GatedLearner, settings, {"best": {}})
    as_in_paper = settings.clone()
    as_in_paper.model, as_in_paper.epochs = type(settings)(), MCNAMV2.epochs
    baselines = {"v2 plain": (PLAIN, as_plain(as_in_paper))} if settings.plain else {}
    baselines["v2"] = FASTER, as_in_paper
    runs = [train(MCNAMV2, learner, {model: {}}) for model, (_, learner) in baselines.items()]
    table = estimates(concat(map(final, [*runs, results])), ["rule", "model"], ACCURACIES)

    claims = []
    for rule in results.rule.unique():
        root, inflection = table.loc[rule, "best"]
        goal = 0.9 if rule == REDUPLICATION else 0.95
        result = f"Root {root}, inflection {inflection}."
        reached = [round(task.mean, 9) >= goal for task in (root, inflection)]
        claims.append(Claim(f"Our goal: {goal} on both tasks of the {rule} rule.", result, reached))
        for model, (learner, _) in baselines.items() if rule == REDUPLICATION else ():
            root, inflection = table.loc[rule, model]
            claim = Claim(
                "The paper: V2 cannot learn reduplication (we ask that it miss 0.9 on a task).",
                f"Root {root}, inflection {inflection}.",
                [min(root.mean, inflection.mean) < goal],
            )
            claims.append(labelled(claim, learner))
    learning = estimates(results, ["rule", "model", "epoch"], ACCURACIES)
    return Findings(
        results[[*KEYS, *ACCURACIES, "accuracy"]],
        claims,
        {"Accuracy on test words": table, MEDIANS: median_networks(results)},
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
        "V2 on the same words under our faster learner, and `v2 plain` under plain "
        "backpropagation. Figures are means over seeds, with 95% confidence intervals."
    ),
    run=run,
    model=GatedLearner,
    data=ArtificialDataModule,
    defaults={"networks": 10, "epochs": GatedLearner.epochs, "data.rules": [*RULES, REDUPLICATION]},
    options=PLAIN_OPTION,
    claimant="Claim",
)
