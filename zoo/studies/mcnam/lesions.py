"""Whether damage parts the root from the inflections in V2, and in V1."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import torch
from pandas import DataFrame, concat
from torch import Tensor

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.cluster import spread
from zoo.io.errors import ZooError
from zoo.lesions import SEVERITIES, choose
from zoo.mcnam import Learner
from zoo.plots.accuracy import curves
from zoo.studies.mcnam.learners import LEARNERS, PLAIN_OPTION, under_both_learners
from zoo.studies.mcnam.rules import DEFAULTS, versions
from zoo.studies.mcnam.training import ACCURACIES, KEYS, Job, jobs
from zoo.studies.statistics import Estimate, estimates
from zoo.studies.study import Claim, Findings, Study

HALF = 15
MODULES, RANDOM, SORTED = "V2, modules", "V1, random halves", "V1, sorted halves"
TASKS = ("root", "inflection")
SPARED = 0.1


def _root_halves(stack: Any) -> dict[str, Tensor]:
    """Marks, for each division, the half of the units that should serve the root: [P, units]."""
    output = stack.network.output
    weights, task = output.weight.detach().cpu(), output.task_of_unit.cpu()
    # What a unit adds to all the answers of a task alike decides nothing.
    root, *others = (weights[:, task == number].std(1) for number in range(int(task.max()) + 1))
    leaning = root / torch.stack(others).mean(0)
    first = (torch.arange(2 * HALF) < HALF).expand_as(leaning)
    return {MODULES: first, RANDOM: first, SORTED: leaning.argsort(1).argsort(1) >= HALF}


def _lesioned(repeats: int, job: Job) -> DataFrame:
    stack, tests = job.fit()
    units, rows = stack.core.layer_units(0), []
    intact = {name: weight.clone() for name, weight in stack.state_dict().items()}
    generator = torch.Generator().manual_seed(job.data["seed"])
    conditions = product(_root_halves(stack).items(), TASKS, SEVERITIES, range(repeats))
    for (division, half), damaged, share, repeat in conditions:
        within, chosen = half == (damaged == "root"), torch.zeros_like(half)
        chosen[within] = choose((len(half), HALF), share, generator).flatten()
        units.silence(chosen.to(stack.device))
        scores = stack.accuracies(tests.words).tolist()
        stack.load_state_dict(intact)
        rows += [
            (*member, job.epochs, root, sum(rest) / len(rest), division, damaged, share, repeat)
            for member, (root, *rest) in zip(job.members, scores, strict=True)
            if division.lower().startswith(member[1])
        ]
    return DataFrame(rows, columns=[*KEYS, *ACCURACIES, "division", "damaged", "share", "repeat"])


def _run_learner(settings: Any) -> Findings:
    if not 1 <= settings.repeats <= 100:
        raise ZooError("Give from 1 to 100 --repeats.")
    stacks = jobs(Learner, settings, versions(2 * HALF))
    results = concat(spread(partial(_lesioned, settings.repeats), stacks, otherwise=map))
    keys = ["division", "damaged", "share"]
    means = results.groupby([*keys, "seed"], sort=False)[ACCURACIES].mean()
    table = estimates(means, keys, ACCURACIES)
    named = table.rename(lambda task: f"lesion of the {task} half", level="damaged")
    figure = curves("Accuracy on test words after lesions", named, "Share silenced", 3)
    shown = table[table.index.get_level_values("share").isin([0, 0.5, 1])]
    tables = {"Accuracy on test words, as a mean over the rules": shown}
    return Findings(results, list(_claims(means.sort_index())), tables, {"lesions": figure})


def _claims(means: DataFrame) -> Iterator[Claim]:
    for division, statement in {
        MODULES: "V2 shows a double dissociation: each module's loss spares the other task.",
        RANDOM: "V1 shows none between random halves of its units.",
        SORTED: "V1 shows none even when its units are sorted by the task that they serve most.",
    }.items():
        scores, checks, figures = means.loc[division], [], []
        for damaged, spared in TASKS, TASKS[::-1]:
            fall = scores.loc[damaged, 0.0] - scores.loc[damaged, 1.0]
            harm, side = (fall[f"{task}_accuracy"] for task in (damaged, spared))
            checks.append(Estimate.of(harm).is_above(SPARED) and side.mean() < SPARED)
            figures.append(
                f"Without the {damaged} half, {damaged}s fall by {Estimate.of(harm)} and "
                f"{spared}s by {Estimate.of(side)}."
            )
        yield Claim(statement, " ".join(figures), [all(checks) == (division == MODULES)])


STUDY = Study(
    title="MCNAM: lesions",
    method=(
        "Trained networks lose a share of the units of one half, and are tested without further "
        "training. V2's halves are its modules, whose wiring alone makes each spare the other's "
        "task. V1's are random, or sorted by how much more a unit's outgoing weights tell roots "
        "apart than inflections. A double dissociation counts when each half's loss clearly costs "
        f"its own task over {SPARED}, and the other task less. Figures are means over seeds, with "
        f"95% confidence intervals. {LEARNERS}"
    ),
    run=partial(under_both_learners, _run_learner),
    model=Learner,
    data=ArtificialDataModule,
    defaults=DEFAULTS,
    options={"repeats": (5, "Random lesions of each severity.")} | PLAIN_OPTION,
    fixed=["modules"],
    claimant="Hypothesis",
    more_results=["plain"],
)
