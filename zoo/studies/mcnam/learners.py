"""Runs a study under plain backpropagation, as the paper has it, and under our faster learner."""

from collections.abc import Callable
from typing import Any

from zoo.mcnam import PLAIN_BACKPROPAGATION
from zoo.studies.study import Claim, Findings

PLAIN, FASTER = "plain backpropagation", "faster learner"
PLAIN_OPTION = {"plain": (True, "Repeat the study under plain backpropagation.")}
LEARNERS = (
    "Plain backpropagation changes the weights after each phone, and adds nothing to the paper's "
    "rule. The faster learner is the one that the `--model` options describe: by default it "
    "changes them after each word, and adds `flat_spot` to the slope of the output units."
)


def as_plain(settings: Any) -> Any:
    settings = settings.clone()
    for name, value in PLAIN_BACKPROPAGATION.items():
        settings.model[name] = value
    return settings


def labelled(claim: Claim, learner: str) -> Claim:
    return claim._replace(result=f"**{learner.capitalize()}.** {claim.result}")


def under_both_learners(run: Callable[[Any], Findings], settings: Any) -> Findings:
    """Sets each claim's two results side by side. The plain run's files end in `-plain`."""
    faster = run(settings)
    if not settings.plain or PLAIN_BACKPROPAGATION.items() <= settings.model.as_dict().items():
        return faster
    runs = {PLAIN: (plain := run(as_plain(settings))), FASTER: faster}
    for learner, findings in runs.items():
        for figure in findings.figures.values():
            figure.suptitle(f"{figure.get_suptitle()} ({learner})")

    def renamed(files: dict[str, Any]) -> dict[str, Any]:
        return {f"{name}-plain": content for name, content in files.items()}

    return Findings(
        faster.results,
        [
            labelled(claim, learner)
            for pair in zip(plain.claims, faster.claims, strict=True)
            for learner, claim in zip(runs, pair, strict=True)
        ],
        {
            f"{heading} ({learner})": findings.tables[heading]
            for heading in faster.tables
            for learner, findings in runs.items()
        },
        renamed(plain.figures) | faster.figures,
        {"plain": plain.results} | renamed(plain.more_results) | faster.more_results,
    )
