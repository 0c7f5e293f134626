"""Whether learned gates find the efficient assignment of tasks to modules."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from pandas import DataFrame, Series, concat
from scipy.stats import binomtest, chisquare

from datamodules.artificial.datamodule import ArtificialDataModule
from zoo.io.errors import ZooError
from zoo.mcnam import AdaptiveMCNAM
from zoo.plots.accuracy import counts
from zoo.studies.mcnam.controls import NoInflectionLearning, against_control, fisher_p
from zoo.studies.mcnam.learners import LEARNERS, PLAIN_OPTION, under_both_learners
from zoo.studies.mcnam.sharing import AFFIXES, RULES, WITH_1, WITH_2
from zoo.studies.mcnam.training import (
    ACCURACIES,
    KEYS,
    MEDIANS,
    ROOT_ALONE,
    count_assignments,
    median_networks,
    train,
)
from zoo.studies.statistics import no_difference
from zoo.studies.study import Claim, Findings, Study

TWO, THREE, DELAYED = "two tasks", "three tasks", "three tasks with delay"
COLUMNS = [*KEYS, *ACCURACIES, "assignment", "accuracy"]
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


def _run_learner(settings: Any) -> Findings:
    if settings.delay >= settings.epochs:
        raise ZooError(f"--delay {settings.delay} leaves none of the {settings.epochs} --epochs.")
    if any(len(rule.shape) != 3 for rule in ArtificialDataModule(**settings.data.as_dict()).rules):
        raise ZooError("This study needs rules with two inflections.")
    one_affix = settings.clone()
    one_affix.data.rules = ["suffix", "prefix"]
    delayed = {DELAYED: {"delay": settings.delay}}
    results, control = (
        concat([train(kind, one_affix, {TWO: {}}), train(kind, settings, models)])
        for kind, models in [
            (AdaptiveMCNAM, {THREE: {"delay": 0}} | delayed),
            (NoInflectionLearning, delayed),
        ]
    )
    table, unlearned = count_assignments(results), count_assignments(control)
    return Findings(
        results[COLUMNS],
        [
            *_claims(table, settings.networks),
            *_control_claims(table[ROOT_ALONE], unlearned[ROOT_ALONE], settings.networks),
        ],
        {
            "Networks by assignment": table,
            "Networks by assignment, without inflection learning": unlearned,
            MEDIANS: median_networks(results[results.model == DELAYED]),
        },
        {"assignments": counts("The inflections that share the root's module", table)},
        {"control": control[COLUMNS]},
    )


def _listed(networks_by_rule: Series, networks: int) -> str:
    return "; ".join(f"{rule}: {n} of {networks}" for rule, n in networks_by_rule.items()) + "."


def _claims(table: DataFrame, networks: int) -> Iterator[Claim]:
    table = table.reindex(columns=[ROOT_ALONE, WITH_1, WITH_2], fill_value=0)
    apart = table.loc[TWO][ROOT_ALONE]
    yield Claim(
        "With two tasks, each consistently gets a module of its own.",
        _listed(apart, networks),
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
            p = fisher_p(ours, networks, theirs, PAPER_NETWORKS)
            yield Claim(
                f"With the delay, {rule}: {reading} in {theirs} of {PAPER_NETWORKS}.",
                f"{ours} of {networks} (p = {p:.2f}).",
                no_difference(p <= 0.05, networks),
            )
    if set(RULES) <= set((alone := table[ROOT_ALONE][DELAYED]).index):
        yield Claim(
            "With the delay, the root is alone more often in two-suffix than in prefix-suffix, and "
            "more often there than in two-prefix.",
            _listed(alone[RULES], networks),
            [
                more > fewer and fisher_p(more, networks, fewer, networks) <= 0.05
                for more, fewer in pairwise(alone[RULES])
            ],
        )


def _control_claims(alone: Series, control: Series, networks: int) -> Iterator[Claim]:
    total = networks * len(control[DELAYED])
    p = binomtest(control[DELAYED].sum(), total, 1 / 3).pvalue
    yield Claim(
        "Our control: with the delay but no inflection learning, the root is alone by chance, in a "
        "third of the networks.",
        f"{control[DELAYED].sum()} of {total} (p = {p:.2f}).",
        no_difference(p <= 0.05, networks),
    )
    for model, condition in (DELAYED, "the delay"), (TWO, TWO):
        statement = f"with {condition}, inflection learning changes how often the root is alone."
        yield against_control(statement, alone[model], control[model], networks)


STUDY = Study(
    title="MCNAM: adaptive modules",
    method=(
        "A task is assigned to the module with its most open gate after training. The efficient "
        f"assignment leaves the root alone in its module. {AFFIXES} A count agrees with the "
        "paper's unless Fisher's exact test (for equal frequencies, a chi-squared test) gives p "
        "below 0.05. In the control, the inflections' gates compete as usual, but their errors "
        f"change no weight. {LEARNERS}"
    ),
    run=partial(under_both_learners, _run_learner),
    model=AdaptiveMCNAM,
    data=ArtificialDataModule,
    defaults={"networks": 20, "epochs": 120, "data.rules": RULES},
    options={"delay": (80, "The epochs without inflection targets, in the delayed condition.")}
    | PLAIN_OPTION,
    fixed=["delay", "adaptive"],
    more_results=["plain", "control", "control-plain"],
)
