from pathlib import Path

import pandas
import pytest

from zoo.pretrained.catalogue import summarise
from zoo.studies import FIGURES, STUDIES
from zoo.studies.mcnam.training import median_networks
from zoo.studies.statistics import Estimate, no_difference
from zoo.studies.study import Claim

COLUMNS = ["rule", "model", "seed", "epoch", "root_accuracy", "inflection_accuracy"]
SMALL = ("--networks", 2, "--epochs", 3)


@pytest.fixture
def reproduce(zoo):
    def run(study, *arguments, output="out"):
        code, out, _ = zoo("reproduce", study, "--output", output, *arguments)
        assert code == 0 and out.strip() in Path(output, "report.md").read_text()
        assert {figure.stem for figure in Path(output).glob("*.png")} <= {*FIGURES[study]}
        return pandas.read_csv(Path(output, "results.csv"))

    return run


def test_the_rules_study_finds_v2_ahead(reproduce):
    results = reproduce("mcnam-rules", "--plain", "false")
    assert list(results.columns) == [*COLUMNS, "accuracy"] and len(results) == 7 * 2 * 10 * 6
    assert sorted(set(results.epoch)) == [25, 50, 75, 100, 125, 150]
    means = results[results.epoch == 150].groupby("model")[COLUMNS[-2:]].mean()
    assert means.root_accuracy["v2"] > means.root_accuracy["v1"] + 0.2 > 0.45
    assert means.inflection_accuracy["v2"] > means.inflection_accuracy["v1"]
    assert not list(Path("out").glob("*plain*"))
    # Another processor rounds differently, so the seeds may differ, but not the means by much.
    for (rule, model), networks in results[results.epoch == 150].groupby(["rule", "model"]):
        card = summarise(f"mcnam-{model}-{rule}")["metrics"]
        score = (card["root_accuracy"] + card["inflection_accuracy"]) / 2
        assert score == pytest.approx(networks[COLUMNS[-2:]].mean(axis=1).median(), abs=0.08)


def test_the_median_network_is_a_middle_one_nearest_the_means():
    scores = [(0.1, 0.1), (0.9, 0.1), (0.5, 0.5), (0.5, 0.5), (0.9, 0.9), (0.55, 0.55)]
    rows = [("suffix", "v1", seed, 1, *pair, min(pair)) for seed, pair in enumerate(scores)]
    medians = median_networks(pandas.DataFrame(rows, columns=[*COLUMNS, "accuracy"]))
    assert medians.seed.tolist() == [2]
    assert medians.inflection_accuracy.tolist() == ["0.50 (mean 0.44)"]


def test_the_plain_results_are_those_of_the_preset(reproduce):
    base = "mcnam-rules", "--networks", 2, "--epochs", 10, "--data.rules", "prefix"
    faster, plain = reproduce(*base), pandas.read_csv("out/results-plain.csv")
    preset = "--model.flat_spot", 0, "--model.update_after", "phone"
    assert plain.equals(reproduce(*base, *preset, "--overwrite")) and not plain.equals(faster)
    assert not list(Path("out").glob("*plain*"))  # they would be those of the earlier run


def test_no_competition_holds_the_answer(reproduce):
    """Networks that learn nothing about the inflections must not find the efficient assignment."""
    options = "--plain", "false", "--data.rules", "two-suffix", "--data.roots", "{CVC: 8}"
    for study, *more in ("mcnam-adaptive", "--delay", 30), ("mcnam-self-organising",):
        reproduce(study, *options, *more, "--epochs", 60, output=study)
        control = pandas.read_csv(Path(study, "results-control.csv")).query("epoch == 60")
        control = control[control.model.isin(["three tasks with delay", "2 modules"])]
        assert len(control) == 20 and (control.assignment == "root alone").sum() <= 12
        assert control.inflection_accuracy.mean() < 0.6


@pytest.mark.parametrize("study", [name for name in STUDIES if name.startswith("mcnam")])
def test_each_study_writes_results_figures_and_verdicts(reproduce, study):
    delay = ("--delay", 1) if study == "mcnam-adaptive" else ()
    assert list(reproduce(study, *SMALL, *delay).columns[:6]) == COLUMNS
    report, figures = Path("out/report.md").read_text(), list(Path("out").glob("*.png"))
    assert figures and all(f"({figure.name})" in report for figure in figures)
    assert "did not hold" in report  # three epochs are too few, and the checks must notice
    assert report.count("**Plain backpropagation.**") == report.count("**Faster learner.**") > 0


def test_the_parsers_units_are_traced(reproduce, refused):
    results = reproduce("parser-dynamics", "--parser=parser-paper")
    results = results.set_index(["group", "unit", "word"]).sort_index()
    agent = results.activation["Clause 1, phrase 1", "AGENT"]
    assert agent["snake"].min() > 0.5 > agent["bone"].max()
    assert {figure.name for figure in Path("out").glob("*.png")} == {"figure-3.png", "figure-4.png"}
    assert "paper's kind" in refused(
        "reproduce", "parser-dynamics", "--output=x", "--parser=parser-fr"
    )


def test_the_dynamics_are_judged_on_each_newly_trained_parser(reproduce):
    results = reproduce("parser-dynamics", *SMALL[:2], "--epochs=1", "--data.sentences=12")
    assert set(results.seed) == {0, 1} and "In 0 of 2." in Path("out/report.md").read_text()
    assert "one_clause: true" in Path("out/settings.yaml").read_text()


@pytest.mark.parametrize("study", ["parser-generalisation", "parser-noise"])
def test_a_parser_study_compares_shared_and_unshared_weights(reproduce, study):
    results = reproduce(
        study, *SMALL[:2], "--epochs=1", "--data.sentences=12", "--data.held_out=12"
    )
    assert {"shared", "unshared"} <= set(results.model) and set(results.seed) == {0, 1}
    assert results.accuracy.between(0, 1).all() and list(Path("out").glob("*.png"))
    assert "did not hold" in Path("out/report.md").read_text()


@pytest.mark.slow
def test_a_parser_trained_on_clean_sentences_tolerates_lost_determiners(reproduce):
    results = reproduce("parser-noise", "--networks", 1)
    accuracy = results.groupby(["model", "sentences", "noise", "clauses"]).accuracy.mean()
    assert accuracy["shared", "training", "none", "one"] > 0.95
    assert accuracy["shared", "training", "deleted determiners", "one"] > 0.7
    assert accuracy["unshared", "training", "repetitions", "one"] > 0.5
    assert accuracy["parser-paper", "new", "deleted determiners", "one"] > 0.95


def test_the_search_papers_claims_are_judged_across_its_open_settings(reproduce, refused):
    small = "--runs=1", "--population=3", "--generations=1", "--size_costs=[0.01]"
    results = reproduce("nas-paper", *small, "--steps=[1, 100]")
    first = results[results.generation == 0].set_index(["steps", "output bias"]).loss
    assert first[1, "random"] > 0.15 > first[1, "prior"] > first[100, "prior"]
    report = Path("out/report.md").read_text()
    assert "partly (1 of 4)" in report and report.count("| untestable |") == 2
    assert {figure.stem for figure in Path("out").glob("*.png")} == {*FIGURES["nas-paper"]}
    for mistake in "--steps=[]", "--steps=[many]", "--steps=[0]":
        assert "steps" in refused("reproduce", "nas-paper", "--output=other", mistake)


@pytest.mark.parametrize("study", ["nas-ablation", "nas-recurrent"])
def test_a_search_study_writes_results_figures_and_verdicts(reproduce, study):
    results = reproduce(study, "--runs", 2, "--population", 3, "--generations", 1)
    report, figures = Path("out/report.md").read_text(), list(Path("out").glob("*.png"))
    assert set(results.seed) == {0, 1} and "did not hold" in report
    assert figures and all(f"({figure.name})" in report for figure in figures)


def test_seeds_and_settings_decide_the_results(reproduce):
    base = ("mcnam-rules", "--networks", 1, "--epochs", 10, "--data.rules", "[prefix, two-suffix]")
    base += "--plain", "false"
    first = reproduce(*base, output="a")
    assert first.equals(reproduce("mcnam-rules", "--config", "a/settings.yaml", output="b"))
    for change in ("--seed", 1), ("--model.update_after", "phone"), ("--units", 8):
        assert not first.equals(reproduce(*base, *change, output=change[0][2:]))


def test_mistakes_are_named(refused, reproduce):
    assert "Did you mean 'mcnam-rules'" in refused("reproduce", "mcnam-rule", "--output", "out")
    assert "output" in refused("reproduce", "mcnam-rules")
    assert "no task 'inflection-2'" in refused(
        "reproduce", "mcnam-sharing", "--output=out", "--data.rules=suffix"
    )
    assert "--delay 80" in refused("reproduce", "mcnam-adaptive", "--output=out", *SMALL)
    assert "two inflections" in refused(
        "reproduce", "mcnam-adaptive", "--output=out", "--data.rules=suffix"
    )
    reproduce("mcnam-rules", *SMALL)
    assert "--overwrite" in refused("reproduce", "mcnam-rules", "--output", "out")


def test_intervals_and_verdicts():
    assert Estimate.of([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-3)
    assert not Estimate.of([1]).is_above(0)
    verdicts = [Claim("", "", checks).verdict for checks in ([True], [True, False], [False])]
    assert verdicts == ["held", "partly (1 of 2)", "did not hold"]
    assert Claim("", "", no_difference(False, networks=2)).verdict == "too few networks to tell"


@pytest.mark.slow
def test_one_recipe_learns_every_rule(reproduce):
    results = reproduce("mcnam-beyond", "--seed", 1, "--plain", "false")
    means = results[results.epoch == results.epoch.max()].groupby("rule")[COLUMNS[-2:]].mean()
    assert set(results.model) == {"best"} and len(means) == 8
    assert means.drop("reduplication").min(axis=None) >= 0.95 and means.min(axis=None) >= 0.9


@pytest.mark.slow
def test_modules_organise_themselves(reproduce):
    results = reproduce("mcnam-self-organising", "--seed", 1, "--plain", "false")
    last = results[results.epoch == results.epoch.max()]
    efficient = (last.assignment == "root alone").groupby([last.model, last.rule]).sum()
    assert len(efficient) == 8 and efficient.min() >= 16
    assert efficient.drop("three-affix", level="rule").min() >= 18
