"""How far a parser trained on a few sentences gets with others."""

from collections.abc import Iterator
from random import Random
from typing import Any

from pandas import DataFrame

from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.grammar.lexicon import pattern, with_other_ids
from datamodules.grammar.substitutions import SUBSTITUTIONS, substituted
from datamodules.parses.rows import Row
from zoo.parser import PaperParser
from zoo.plots.accuracy import bars
from zoo.studies.parser.training import (
    DEFAULTS,
    SHARED,
    SHARING,
    TRAINING_METHOD,
    UNSHARED,
    Run,
    each_run,
    lead,
    measured,
)
from zoo.studies.statistics import Estimate, estimates
from zoo.studies.study import Claim, Findings, Study
from zoo.tasks.parsing.scores import score

TRAINING, IDS, NEW = "training sentences", "other IDs", "new patterns"
TRIES = 1000


def _tests(seeded: Run) -> dict[str, list[Row]]:
    rng, training = Random(seeded.seed), seeded.rows("train")[:TRIES]
    known = {pattern(words) for words in seeded.data.rows("train")["words"]}
    tests = {
        TRAINING: training,
        IDS: [{**row, "words": with_other_ids(row["words"], rng)} for row in training],
    }
    for kind in SUBSTITUTIONS:
        sentences = substituted(seeded.data.trees["train"], kind, rng, TRIES)
        rows = (seeded.data.row(sentence) for sentence in sentences if sentence.fits())
        novel = {pattern(row["words"]): row for row in rows}
        tests[f"{kind} substituted"] = [row for key, row in novel.items() if key not in known]
    return tests | {NEW: seeded.rows("test")}


def _subnets(parser: PaperParser, rows: list[Row]) -> Iterator[dict[str, Any]]:
    parses = [parse.to_dict() for parse in parser.parse_rows(rows)]
    for name in parser.parts:
        part = parser.part(name)
        yield {"test": f"{name} subnet, simulated input", **measured(part, rows)}
        real = score(parses, rows, part.levels)["accuracy"]
        yield {"test": f"{name} subnet, real input", "count": len(rows), "accuracy": real}


def _records(seeded: Run) -> list[dict[str, Any]]:
    records, tests = [], _tests(seeded)
    for model, parser in seeded.parsers.items():
        measures = [{"test": test, **measured(parser, rows)} for test, rows in tests.items()]
        measures += _subnets(parser, tests[NEW])
        records += [{"model": model, "seed": seeded.seed, **record} for record in measures]
    return records


def run(settings: Any) -> Findings:
    results = DataFrame(each_run(_records, settings)).dropna()
    is_part = results.test.str.contains("subnet")
    whole, parts = (
        estimates(results[chosen], ["test", "model"], ["accuracy"])
        for chosen in (~is_part, is_part)
    )
    return Findings(
        results,
        list(_claims(results)),
        {
            "Whole parses": whole.accuracy.unstack(sort=False),
            "Each subnet's own level, on new patterns": parts.accuracy.unstack(sort=False),
        },
        {"generalisation": bars("Whole parses right, with and without shared weights", whole, {})},
    )


def _claims(results: DataFrame) -> Iterator[Claim]:
    tests = results[results.model == SHARED].groupby("test").accuracy
    shared = {test: Estimate.of(values) for test, values in tests}
    yield Claim(
        "The separately trained subnets work together, without further training.",
        f"{shared[TRAINING]} on the training sentences; 0.95 counts.",
        [shared[TRAINING].mean >= 0.95],
    )
    yield Claim(
        "Words that differ only in their ID part need no training.",
        f"{shared[IDS]}, against {shared[TRAINING]}.",
        [shared[IDS].mean >= shared[TRAINING].mean - 0.01],
    )
    for kind, statement, least in [
        ("word", "Substituting a single word is tolerated almost without exception.", 0.95),
        ("phrase", "Substituting a phrase causes only some errors.", 0.75),
        ("clause", "Interchanging the clauses of familiar sentences works quite well.", 0.75),
    ]:
        if estimate := shared.get(f"{kind} substituted"):
            yield Claim(statement, f"{estimate}; {least} counts.", [estimate.mean >= least])
    gain = lead(results[results.test == NEW], SHARED, UNSHARED)
    yield Claim(
        "Weight sharing helps with novel sentences.",
        f"Its lead on new patterns is {gain}.",
        [gain.is_above(0)] if results.seed.nunique() > 1 else [],
    )


STUDY = Study(
    title="The incremental parser: generalisation",
    method=(
        f"{TRAINING_METHOD} A substitution changes a training "
        "sentence into a word-class pattern that training never had; phrases and clauses come from "
        f"other training sentences. {SHARING}"
    ),
    run=run,
    model=PaperParser,
    data=GrammarDataModule,
    defaults=DEFAULTS,
)
