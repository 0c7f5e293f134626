"""The paper's future work: evolved recurrent nets, against a plain one, in two languages."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from pandas import DataFrame

from datamodules.word_order.datamodule import WordOrderDataModule, patterns
from datamodules.word_order.grammars import GRAMMARS
from zoo.nas import Genome, Settings
from zoo.plots import graph
from zoo.plots.accuracy import bars
from zoo.studies.nas.searching import STAND_IN, options, search, seeds
from zoo.studies.statistics import Estimate, estimates, no_difference
from zoo.studies.study import Claim, Findings, Study

SEEN, LONGER = [2, 3, 4, 5], [6, 7, 8]
FOUND, PLAIN = "found", "plain RNN"
SETTINGS = Settings(
    population=12, generations=6, folds=1, steps=400, batch_size=64, screening=1, calibrated=False
)
RNN = Genome.chain((32, "tanh", True), lr=0.03, weight_decay=0.03)


def run(given: Any) -> Findings:
    records = []
    found: dict[str, Genome] = {}
    for language in GRAMMARS:
        for seed in seeds(given):
            data = WordOrderDataModule(language, SEEN, seed=seed)
            settings = replace(SETTINGS, size_cost=0.25 / data.size("validation") ** 0.5)
            one_net = SimpleNamespace(population=2, generations=0, device=given.device)
            nets = {
                FOUND: search(language, data, settings, given)[1],
                PLAIN: search(PLAIN, data, replace(settings, start=RNN.to_dict()), one_net)[1],
            }
            found.setdefault(f"{language.capitalize()}, seed {seed}", nets[FOUND].genome)
            tests = {"2-5": data.rows("test")}
            for length in LONGER:
                labels = patterns(language, length, seed)
                tests[str(length)] = {"pattern": list(labels), "label": list(labels.values())}
            for name, net in nets.items():
                keys = {"language": language, "model": name, "seed": seed}
                keys |= {"parameters": net.description()["parameters"], "genome": str(net.genome)}
                records += [
                    keys | {"length": n, "mcc": net.evaluate(rows)["mcc"]}
                    for n, rows in tests.items()
                ]
    results = DataFrame(records)
    longer = results[results.length != "2-5"].groupby(["model", "language", "seed"]).mcc.mean()
    means = {language: Estimate.of(longer[FOUND, language]) for language in GRAMMARS}
    leads = {
        language: Estimate.of(longer[FOUND, language] - longer[PLAIN, language])
        for language in GRAMMARS
    }
    sizes = results[results.model == FOUND].groupby(["language", "seed"]).parameters.first()
    gap = Estimate.of(sizes["english"] - sizes["korean"])

    def listed(by_language: dict[str, Estimate]) -> str:
        return ", ".join(
            f"{language.capitalize()} {value}" for language, value in by_language.items()
        )

    claims = [
        Claim(
            "Found nets carry over to longer patterns.",
            f"MCC {listed(means)}; 0.8 counts.",
            [estimate.mean >= 0.8 for estimate in means.values()],
        ),
        Claim(
            "They do so better than a plain RNN.",
            f"Their lead is {listed(leads)}.",
            [estimate.is_above(0) for estimate in leads.values()] if given.runs > 1 else [],
        ),
        Claim(
            "The found architecture depends on the language.",
            f"The English nets have {gap} more weights.",
            [not same for same in no_difference(abs(gap.mean) > gap.margin, given.runs)],
        ),
    ]
    wide = results.pivot_table("mcc", ["length", "model", "seed"], "language", sort=False)
    table = estimates(wide.reset_index(), ["length", "model"], list(GRAMMARS))
    firsts = dict(list(found.items())[:: given.runs])
    figures = {
        "lengths": bars("MCC by the length of the pattern, after training on 2 to 5", table, {}),
        "found": graph.genomes("Found nets", firsts, 7, 1),
    }
    return Findings(results, claims, {"MCC by length": table}, figures)


STUDY = Study(
    title="Architecture search: recurrent nets, in Korean and English",
    method=(
        f"Nets are found on patterns of 2 to 5 phrases, and tested on longer ones. {STAND_IN} The "
        "plain RNN has 32 tanh units, and the same training. Figures are means over seeds, with "
        "95% confidence intervals."
    ),
    run=run,
    options=options(3, SETTINGS),
    claimant="Hypothesis",
)
