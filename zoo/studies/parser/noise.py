"""How parsers trained on clean sentences cope with corrupted ones."""

from collections.abc import Iterator
from random import Random
from typing import Any

from pandas import DataFrame

from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.grammar.noise import NOISES
from datamodules.parses.rows import Row
from zoo import load
from zoo.parser import PaperParser
from zoo.plots.accuracy import bars
from zoo.studies.parser.training import (
    PAPER_SIZE,
    SHARED,
    SHARING,
    UNSHARED,
    Pair,
    each_pair,
    lead,
    measured,
)
from zoo.studies.statistics import Estimate, estimates
from zoo.studies.study import Claim, Findings, Study

SHIPPED, CLEAN = "parser-paper", "none"
TRAINING, NEW, SINGLE, SEVERAL = "training", "new", "one", "several"
SAMPLE = 500


def _corrupted(rows: list[Row], rng: Random) -> Iterator[tuple[dict[str, str], list[Row]]]:
    for clauses in SINGLE, SEVERAL:
        chosen = [row for row in rows if (len(row["clauses"]) == 1) == (clauses == SINGLE)]
        yield {"noise": CLEAN, "clauses": clauses}, chosen[:SAMPLE]
        for name, noise in NOISES.items():
            changed = [new for row in chosen[: 4 * SAMPLE] if (new := noise(row, rng)) != row]
            yield {"noise": name, "clauses": clauses}, changed[:SAMPLE]


def _records(pair: Pair) -> list[dict[str, Any]]:
    records = []
    for sentences, split in (TRAINING, "train"), (NEW, "test"):
        parsers: dict[str, Any] = pair.parsers | (
            {SHIPPED: load(SHIPPED)} if sentences == NEW else {}
        )
        for condition, rows in _corrupted(pair.rows(split), Random(pair.seed)):
            for model, parser in parsers.items():
                keys = {"model": model, "seed": pair.seed, "sentences": sentences, **condition}
                records.append(keys | measured(parser, rows))
    return records


def run(settings: Any) -> Findings:
    results = DataFrame(each_pair(_records, settings)).dropna()
    tables, figures = {}, {}
    for sentences, group in results.groupby("sentences", sort=False):
        wide = group.pivot_table("accuracy", ["noise", "model", "seed"], "clauses", sort=False)
        wide.columns = [f"{name}_clause{'s' * (name == SEVERAL)}" for name in wide.columns]
        table = estimates(wide.reset_index(), ["noise", "model"], list(wide.columns))
        title = f"Whole parses right, on corrupted {sentences} sentences"
        tables[title], figures[f"{sentences}-sentences"] = table, bars(title, table, {})
    return Findings(results, list(_claims(results)), tables, figures)


def _claims(results: DataFrame) -> Iterator[Claim]:
    seen = results[(results.model == SHARED) & (results.sentences == TRAINING)]

    def accuracy(noise: str, *clauses: str) -> Estimate:
        rows = seen[(seen.noise == noise) & seen.clauses.isin(clauses or (SINGLE, SEVERAL))]
        right, count = (
            (rows.accuracy * rows["count"]).groupby(rows.seed),
            rows.groupby("seed")["count"],
        )
        return Estimate.of(right.sum() / count.sum())

    def level(statement: str, noises: list[str], least: float = 0, most: float = 1) -> Claim:
        found = {noise: accuracy(noise) for noise in noises}
        figures = ", ".join(f"{noise} {value}" for noise, value in found.items())
        bar = f"{least} or more" if least else f"{most} or less"
        checks = [least <= value.mean <= most for value in found.values()]
        return Claim(statement, f"{figures}; {bar} counts.", checks)

    single, several = (accuracy("deleted determiners", clauses) for clauses in (SINGLE, SEVERAL))
    yield level("Ungrammatical verbs cause no difficulty.", ["wrong agreement"], least=0.9)
    yield level("Badly corrupted verb groups get reasonable readings.", ["stray auxiliaries"], 0.5)
    yield Claim(
        "With determiners deleted, 85% of single-clause sentences come out right.",
        f"{single}.",
        [single.mean >= 0.85],
    )
    yield Claim("Longer sentences suffer more.", f"{several}.", [several.mean < single.mean])
    yield level("Deleted prepositions cause few errors.", ["deleted prepositions"], least=0.75)
    yield level('A deleted "to" causes serious problems.', ["deleted infinitive to"], most=0.5)
    yield level(
        "Word speed matters somewhat.", ["fast words", "slow words", "uneven speed"], most=0.95
    )
    yield level("Silences are tolerated.", ["silences"], least=0.9)
    yield level(
        "Interjections and repetitions do harm.", ["interjections", "repetitions"], most=0.75
    )
    is_clean, is_new = results.noise == CLEAN, results.sentences == NEW
    gain = lead(results[is_clean & is_new], SHARED, UNSHARED)
    cost = lead(results[~is_clean & ~is_new], UNSHARED, SHARED)
    yield Claim(
        "Weight sharing buys generalisation at the price of noise tolerance (a guess).",
        f"Sharing leads by {gain} on clean new sentences. Not sharing leads by {cost} on "
        "corrupted training sentences.",
        [gain.is_above(0) and cost.is_above(0)] if results.seed.nunique() > 1 else [],
    )


STUDY = Study(
    title="The incremental parser: tolerance to noise",
    method=(
        "Parsers train on clean, rule-generated sentences, with each word lasting 3 ticks. The "
        f"bundled {SHIPPED}, trained with noise, is there for comparison. Only sentences that the "
        "noise changed are counted, and determiners and prepositions go with probability one half. "
        f"The claims are judged on training sentences, as in the paper. {SHARING}"
    ),
    run=run,
    model=PaperParser,
    data=GrammarDataModule,
    defaults={"networks": 3, "epochs": 30, **PAPER_SIZE},
)
