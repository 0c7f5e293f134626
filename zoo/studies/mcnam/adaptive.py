"""Whether learned gates find the efficient assignment of tasks to modules."""

from collections.abc import Iterator
from typing import Any

from pandas import DataFrame, concat
from scipy.stats import chisquare, fisher_exact

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.io.errors import ZooError
from zoo.mcnam import AdaptiveMCNAM
from zoo.plots.accuracy import counts
from zoo.studies.mcnam.sharing import AFFIXES, RULES, WITH_1, WITH_2
from zoo.studies.mcnam.training import ACCURACIES, KEYS, ROOT_ALONE, count_assignments, train
from zoo.studies.statistics import no_difference
from zoo.studies.study import Claim, Findings, Study

TWO, THREE, DELAYED = "two tasks", "three tasks", "three tasks with delay"
PAPER_NETWORKS = 20
# With the delay: the language, an assignment, how it reads, and the paper's count.
PAPER_COUNTS = [
    ("two-suffix", ROOT_ALONE, "the suffixes share a module", 20),
    ("prefix-suffix", ROOT_ALONE, "the affixes share a module", 12),
    ("prefix-suffix", WITH_1, "the root shares with the prefix", 8),
    ("prefix-suffix", WITH_2, "the root shares with the suffix", 0),
    ("two-prefix", ROOT_ALONE, "the prefixes share a module", 0),
    ("two-prefix", WITH_2, "the root shares with the word's first prefix", 20),
]


def run(settings: Any) -> Findings:
    if settings.delay >= settings.epochs:
        raise ZooError(f"--delay {settings.delay} leaves none of the {settings.epochs} --epochs.")
    if any(len(rule.shape) != 3 for rule in ArtificialDataModule(**settings.data.as_dict()).rules):
        raise ZooError("This study needs rules with two inflections.")
    one_affix = settings.clone()
    one_affix.data.rules = ["suffix", "prefix"]
    models = {THREE: {"delay": 0}, DELAYED: {"delay": settings.delay}}
    results = concat(
        [train(AdaptiveMCNAM, one_affix, {TWO: {}}), train(AdaptiveMCNAM, settings, models)]
    )
    table = count_assignments(results)
    return Findings(
        results[[*KEYS, *ACCURACIES, "assignment"]],
        list(_claims(table, settings.networks)),
        {"Networks by assignment": table},
        {"assignments": counts("The inflections that share the root's module", table)},
    )


def _claims(table: DataFrame, networks: int) -> Iterator[Claim]:
    table = table.reindex(columns=[ROOT_ALONE, WITH_1, WITH_2], fill_value=0)
    apart = table.loc[TWO][ROOT_ALONE]
    yield Claim(
        "With two tasks, each consistently gets a module of its own.",
        "; ".join(f"{rule}: {count} of {networks}" for rule, count in apart.items()) + ".",
        list(apart >= 0.9 * networks),
    )
    ways = table.loc[THREE].sum()
    p = chisquare(ways).pvalue if ways.any() else 0.0
    yield Claim(
        "With three tasks and no delay, the three assignments are about equally frequent.",
        f"{', '.join(f'{name}: {count}' for name, count in ways.items())} (p = {p:.2f}).",
        no_difference(p <= 0.05, networks),
    )
    for rule, assignment, reading, theirs in PAPER_COUNTS:
        if (DELAYED, rule) in table.index:
            ours = table[assignment][DELAYED, rule]
            p = fisher_exact([[ours, networks - ours], [theirs, PAPER_NETWORKS - theirs]]).pvalue
            yield Claim(
                f"With the delay, {rule}: {reading} in {theirs} of {PAPER_NETWORKS}.",
                f"{ours} of {networks} (p = {p:.2f}).",
                no_difference(p <= 0.05, networks),
            )


STUDY = Study(
    title="MCNAM: adaptive modules",
    method=(
        "A task is assigned to the module with its most open gate after training. The efficient "
        f"assignment leaves the root alone in its module. {AFFIXES} A count agrees with the "
        "paper's unless Fisher's exact test (for equal frequencies, a chi-squared test) gives p "
        "below 0.05."
    ),
    run=run,
    model=AdaptiveMCNAM,
    data=ArtificialDataModule,
    defaults={"networks": 20, "epochs": 120, "data.rules": RULES},
    options={"delay": (80, "The epochs without inflection targets, in the delayed condition.")},
    fixed=["delay", "adaptive"],
)
