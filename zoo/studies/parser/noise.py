"""How parsers trained on clean sentences cope with corrupted ones."""

from collections.abc import Iterator
from random import Random
from typing import Any

from pandas import DataFrame

from datamodules.grammar.datamodule import GrammarDataModule, within_clauses
from datamodules.grammar.noise import NOISES
from datamodules.parses.rows import Row
from zoo import load
from zoo.parser import PaperParser
from zoo.plots.accuracy import bars
from zoo.runtime.batching import by_length
from zoo.studies.parser.scoring import is_understood, overruled
from zoo.studies.parser.training import (
    DEFAULTS,
    SHARED,
    SHARING,
    TRAINING_METHOD,
    UNSHARED,
    Run,
    each_run,
    lead,
)
from zoo.studies.statistics import Estimate, estimates
from zoo.studies.study import Claim, Findings, Study

SHIPPED, CLEAN = "parser-paper", "none"
TRAINING, NEW, SINGLE, SEVERAL = "training", "new", "one", "several"
SAMPLE = 500
DISFLUENCIES = ["interjections", "repetitions"]
ACTED, HELPED = "acted: ", "acted and right: "


def _corrupted(rows: list[Row], rng: Random) -> Iterator[tuple[dict[str, str], list[Row]]]:
    for clauses in SINGLE, SEVERAL:
        chosen = [row for row in rows if (len(row["clauses"]) == 1) == (clauses == SINGLE)]
        yield {"noise": CLEAN, "clauses": clauses}, chosen[:SAMPLE]
        for name, noise in NOISES.items():
            changed = [new for row in chosen[: 4 * SAMPLE] if (new := noise(row, rng)) != row]
            yield {"noise": name, "clauses": clauses}, changed[:SAMPLE]


def _measured(parser: Any, rows: list[Row], like_paper: bool) -> dict[str, float]:
    """Returns the share of parses that are right, and of those that each read-out rule changed."""
    pipeline, marks = parser.pipeline, []
    lengths = [len(row["words"]) for row in rows]
    for batch in by_length(lengths, pipeline.batch_words, pipeline.batch_sentences):
        golds = [rows[index] for index in batch]
        with parser.inferring():
            readings = list(pipeline.readings(golds))
        for reading, gold in zip(readings, golds, strict=True):
            parse = reading.unchecked_parse()
            found = within_clauses(parse.to_dict()) if like_paper else parse.to_dict()
            is_right = is_understood(found, gold, parser.word_level.is_filler)
            marks.append({"accuracy": is_right})
            for rule, acted in overruled(reading, parse).items():
                marks[-1] |= {ACTED + rule: acted, HELPED + rule: acted and is_right}
    return {"count": len(rows), **DataFrame(marks).mean()}


def _read_out(results: DataFrame) -> DataFrame:
    """Pools the sentences of all seeds, with the corrupted ones of all kinds of noise."""
    results = results[results.model != UNSHARED]
    kinds = results.noise.map(lambda noise: "clean" if noise == CLEAN else "corrupted")
    columns = {}
    for name, group in results.groupby(results.model + ", " + kinds + " " + results.sentences):
        acted, helped = (
            group["count"] @ group.filter(like=prefix) / group["count"].sum()
            for prefix in (ACTED, HELPED)
        )
        columns[name] = [f"{b:.1%} of {a:.1%}" for a, b in zip(acted, helped, strict=True)]
    return DataFrame(columns, acted.index.str.removeprefix(ACTED)).rename_axis("Rule")


def _records(seeded: Run) -> list[dict[str, Any]]:
    records = []
    for sentences, split in (TRAINING, "train"), (NEW, "test"):
        parsers: dict[str, Any] = seeded.parsers | (
            {SHIPPED: load(SHIPPED)} if sentences == NEW else {}
        )
        for condition, rows in _corrupted(seeded.rows(split), Random(seeded.seed)):
            for model, parser in parsers.items():
                keys = {"model": model, "seed": seeded.seed, "sentences": sentences, **condition}
                records.append(keys | _measured(parser, rows, seeded.data.like_paper))
    return records


def run(settings: Any) -> Findings:
    results = DataFrame(each_run(_records, settings)).dropna()
    tables, figures = {}, {}
    for sentences, group in results.groupby("sentences", sort=False):
        wide = group.pivot_table("accuracy", ["noise", "model", "seed"], "clauses", sort=False)
        wide.columns = [f"{name}_clause{'s' * (name == SEVERAL)}" for name in wide.columns]
        table = estimates(wide.reset_index(), ["noise", "model"], list(wide.columns))
        title = f"Whole parses right, on corrupted {sentences} sentences"
        tables[title], figures[f"{sentences}-sentences"] = table, bars(title, table, {})
    heading = "The read-out's rules: sentences that end right, of those where a rule acted"
    tables[heading] = _read_out(results)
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
    yield level("Interjections and repetitions do harm.", DISFLUENCIES, most=0.75)
    is_clean, is_new = results.noise == CLEAN, results.sentences == NEW
    gain = lead(results[is_clean & is_new], SHARED, UNSHARED)
    corrupted = results[~is_clean & ~is_new]
    # The paper makes its guess about these two kinds of noise.
    cost = lead(corrupted[corrupted.noise.isin(DISFLUENCIES)], UNSHARED, SHARED)
    yield Claim(
        "Weight sharing buys generalisation at the price of noise tolerance (a guess).",
        f"Sharing leads by {gain} on clean new sentences. Not sharing leads by {cost} on training "
        "sentences with interjections or repetitions, which led to the guess, and by "
        f"{lead(corrupted, UNSHARED, SHARED)} over all noise.",
        [gain.is_above(0) and cost.is_above(0)] if results.seed.nunique() > 1 else [],
    )


STUDY = Study(
    title="The incremental parser: tolerance to noise",
    method=(
        f"{TRAINING_METHOD} The bundled {SHIPPED}, trained with noise, is there for comparison. "
        "Only sentences that the noise changed are counted, and determiners and prepositions go "
        "with probability one half. A repeated word counts as the word that it repeats, and a "
        "filler or a spare copy may stand anywhere if it takes no other role. The paper's parser "
        "refuses nothing, so a sentence that the read-out would refuse is scored by its units. The "
        "claims are judged on training sentences, as in the paper. The read-out's figures are "
        f"shares of all sentences. {SHARING}"
    ),
    run=run,
    model=PaperParser,
    data=GrammarDataModule,
    defaults=DEFAULTS,
)
