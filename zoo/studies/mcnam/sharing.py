"""The three ways to share two modules among a root and two inflections."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

from pandas import DataFrame

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.mcnam import Learner
from zoo.plots.accuracy import bars
from zoo.studies.mcnam.learners import LEARNERS, PLAIN_OPTION, under_both_learners
from zoo.studies.mcnam.training import KEYS, ROOT_ALONE, final, train
from zoo.studies.statistics import Estimate, estimates
from zoo.studies.study import Claim, Findings, Study

RULES = ["two-suffix", "prefix-suffix", "two-prefix"]
AFFIXES = (
    "Inflection 1 is the affix next to the root in the two-suffix and two-prefix languages, and "
    "the prefix in the prefix-suffix language."
)
MEASURES = ["root_accuracy", "inflection_1_accuracy", "inflection_2_accuracy"]
WITH_1, WITH_2 = "root with 1", "root with 2"


def _run_learner(settings: Any) -> Findings:
    units = {"root": settings.root_units}
    units |= dict.fromkeys(("inflection-1", "inflection-2"), settings.inflection_units)
    groups = {
        ROOT_ALONE: (["root"], ["inflection-1", "inflection-2"]),
        WITH_1: (["root", "inflection-1"], ["inflection-2"]),
        WITH_2: (["root", "inflection-2"], ["inflection-1"]),
    }
    models = {
        name: {
            "modules": [
                {"units": sum(map(units.__getitem__, tasks)), "tasks": tasks} for tasks in pair
            ]
        }
        for name, pair in groups.items()
    }
    results = train(Learner, settings, models)
    table = estimates(final(results), ["rule", "model"], MEASURES)
    return Findings(
        results[[*KEYS, "root_accuracy", "inflection_accuracy", *MEASURES[1:]]],
        list(_claims(final(results))),
        {"Accuracy on test words": table},
        {"sharing": bars("Accuracy on test words, by the way of sharing", table, {})},
    )


def _claims(results: DataFrame) -> Iterator[Claim]:
    if not set(RULES) <= set(results.rule):
        return
    runs = results.set_index(["rule", "model", "seed"]).sort_index()

    def lead(rule: str, measure: str, model: str, rival: str) -> Estimate:
        return Estimate.of(runs[measure][rule, model] - runs[measure][rule, rival])

    def leads_alone(measure: str) -> dict[str, list[Estimate]]:
        return {
            r: [lead(r, measure, ROOT_ALONE, rival) for rival in (WITH_1, WITH_2)] for r in RULES
        }

    def listed(leads: dict[str, list[Estimate]]) -> str:
        return "; ".join(f"{rule} {a} and {b}" for rule, (a, b) in leads.items())

    roots, affixes = leads_alone("root_accuracy"), leads_alone("inflection_accuracy")
    yield Claim(
        "Roots are identified best when the two inflections share a module.",
        f"Lead over the other two ways: {listed(roots)}.",
        [all(each.is_above(0) for each in pair) for pair in roots.values()],
    )
    yield Claim(
        "That way is best for the affixes in the two-suffix language only.",
        f"Lead over the other two ways: {listed(affixes)}.",
        [
            all(e.is_above(0) for e in pair) == (rule == "two-suffix")
            for rule, pair in affixes.items()
        ],
    )
    losses = [lead("prefix-suffix", MEASURES[2], model, WITH_2) for model in (ROOT_ALONE, WITH_1)]
    yield Claim(
        "In the prefix-suffix language, the suffix suffers when it shares with the root.",
        f"The other two ways lead by {losses[0]} and {losses[1]}.",
        [loss.is_above(0) for loss in losses],
    )
    pairs = list(combinations((ROOT_ALONE, WITH_1, WITH_2), 2))
    gaps = [max(abs(lead("two-prefix", m, *pair).mean) for pair in pairs) for m in MEASURES[1:]]
    yield Claim(
        "In the two-prefix language, the way of sharing matters little to either prefix.",
        f"The largest gaps are {gaps[0]:.2f} and {gaps[1]:.2f}; under 0.05 counts as little.",
        [gap < 0.05 for gap in gaps],
    )


STUDY = Study(
    title="MCNAM: sharing two modules among three tasks",
    method=(
        f"Each task brings its own units to its module. {AFFIXES} Figures are means over seeds, "
        "with 95% confidence intervals. A lead counts when the interval of the paired differences "
        f"lies above 0. {LEARNERS}"
    ),
    run=partial(under_both_learners, _run_learner),
    model=Learner,
    data=ArtificialDataModule,
    defaults={"networks": 10, "epochs": 150, "data.rules": RULES},
    options={
        "root_units": (20, "The hidden units that the root brings."),
        "inflection_units": (3, "The hidden units that each inflection brings."),
        **PLAIN_OPTION,
    },
    fixed=["modules"],
    more_results=["plain"],
)
