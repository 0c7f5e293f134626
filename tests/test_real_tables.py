"""Experimental data: numeric targets, repeated speakers and items, and skewed columns."""

import json
import logging
from pathlib import Path

import numpy as np
import onnxruntime
import pandas
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from datamodules.tables.datamodule import TableDataModule
from zoo import ZooError, load, plots
from zoo.nas import EvolvedClassifier, EvolvedRegressor, FoundNet, Search, Settings
from zoo.nas.genome import ENCODINGS, Genome
from zoo.nas.surrogate import most_promising

SMALL = Settings(population=8, generations=1, steps=100)
SIZES = "--search.population", 8, "--search.generations", 1, "--search.steps", 100
SPLITS = "train", "validation", "test"


def reaction_times(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame({"frequency": rng.lognormal(3, 3, rows), "noise": rng.random(rows)})
    frame["primed"] = rng.choice(["yes", "no"], rows)
    slowing = 80 * (frame.primed == "no") - 30 * np.log(frame.frequency)
    return frame.assign(rt=(700 + slowing + rng.normal(0, 20, rows)).round())


def speakers(name="speaker"):
    """Each speaker has a voice, and a label by the toss of a coin."""
    rng, who = np.random.default_rng(0), np.arange(60).repeat(8)
    voices = rng.normal(size=(60, 3))[who] + rng.normal(0, 0.02, (480, 3))
    labels = rng.integers(2, size=60)[who] ^ (rng.random(480) < 0.04)
    frame = pandas.DataFrame(voices, columns=["pitch", "rate", "tilt"])
    return frame.assign(**{name: [f"s{n}" for n in who]}, y=labels)


def test_reaction_times_from_the_search_to_fine_tuning(zoo):
    reaction_times().to_csv("rt.csv", index=False)
    data = "--data.path", "rt.csv", "--data.target", "rt"
    code, out, err = zoo("search", "--config", "nas-table", *data, *SIZES, "--output", "net")
    assert code == 0 and "Regression on 'rt'" in err
    assert all(part in out for part in ("r2", "95% interval", "constant guess", "linear model"))
    net = load("net")
    scores = net.card["metrics"]
    assert scores["r2_linear"] < 0.6 < 0.85 < scores["r2_low"] < scores["r2"] < scores["r2_high"]
    assert 15 < scores["rmse"] < 35 and net.genome.encoding != "standard"
    assert list(plots.importance("net").table.column) == ["frequency", "primed", "noise"]
    assert "| frequency |" in Path("net/README.md").read_text()
    for view in "importance", "lesions":
        assert zoo("plot", "net", view, "--input", "rt.csv", "--output", f"{view}.csv").code == 0

    row = {"frequency": 20, "noise": 0.5, "primed": "yes"}
    answer = json.loads(zoo("run", "net", "--json", json.dumps(row)).out)
    assert answer == {"value": pytest.approx(610, abs=25)}
    assert "a gap in frequency" in net.predict([row | {"frequency": None}])[0].error
    assert net.predict([row | {"noise": None}])[0].value == pytest.approx(610, abs=25)
    assert json.loads(zoo("evaluate", "net", "rt.csv", "--json").out)["r2_low"] > 0.85

    new = reaction_times(60, 1).assign(primed="masked")
    new.assign(rt=reaction_times(60, 1).eval("900 - 30 * log(frequency)")).to_csv("new.csv")
    tune = "--start", "net", "--data.path", "new.csv", "--trainer.max_epochs", 40
    assert "kept_r2" in zoo("fit", *tune, "--output", "tuned").out
    tuned, old = load("tuned"), reaction_times(400, 2).to_dict("list")
    assert tuned.predict([row | {"primed": "masked"}])[0].value == pytest.approx(810, abs=40)
    assert tuned.evaluate(old)["r2"] > net.evaluate(old)["r2"] - 0.01


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_saves_and_exports(encoding, train, tmp_path):
    frame = reaction_times().assign(noise=lambda frame: frame.noise.where(frame.index % 9 > 0))
    net = FoundNet({"layers": [{"units": 4}], "lr": 0.1, "encoding": encoding})
    train(net, TableDataModule(frame, "rt"), 2).save_pretrained(tmp_path / "net")
    assert load(tmp_path / "net").predict(frame) == net.predict(frame)
    net.export_onnx(tmp_path / "net.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    (values,) = session.run(["value"], {"rows": net.onnx_inputs(frame)})
    assert values == pytest.approx([result.value for result in net.predict(frame)], abs=0.1)


def test_pieces_grow_beyond_the_old_range_and_keep_the_old_answers():
    old, new = (
        [{"x": x, "label": x**2} for x in np.arange(*ends, 0.02)] for ends in [(0, 1), (-1, 2)]
    )
    net = FoundNet({"layers": [{"units": 4}], "encoding": "pieces"})
    net.build_vocabulary(old)
    before, inputs = net.predict(old), net.codec.shape.inputs
    net.build_vocabulary(new)
    values = [result.value for result in net.predict(old)]
    assert net.codec.shape.inputs == inputs + 8
    assert np.clip(values, 0, old[-1]["label"]) == pytest.approx(
        [r.value for r in before], abs=1e-3
    )


@pytest.mark.parametrize(
    ("name", "make", "task"),
    [
        ("y", lambda x, codes: (4 + 1.5 * x).round().clip(1, 7), "regression"),
        ("y", lambda x, codes: codes, None),
        ("y", lambda x, codes: (x > 0) * 1, None),
        ("y", lambda x, codes: (x > 0) * 0.5, None),
        ("y", lambda x, codes: np.sign(x.round()), None),
        ("rating", lambda x, codes: np.sign(x.round()), "regression"),
        ("label", lambda x, codes: x, "regression"),
    ],
)
def test_the_task_follows_from_the_target(name, make, task):
    rng = np.random.default_rng(0)
    x, codes = rng.normal(size=300), rng.integers(1, 7, 300)
    frame = pandas.DataFrame(np.eye(7)[codes] + rng.normal(0, 0.5, (300, 7)))
    frame = frame.assign(x=x + rng.normal(size=300), **{name: make(x, codes)})
    assert TableDataModule(frame, name).facts().get("task") == task
    assert TableDataModule(frame, name, task="regression").facts()["task"] == "regression"


def test_speakers_are_held_out_whole_in_selection_and_in_testing(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("datamodules"), "propagate", True)
    with caplog.at_level(logging.INFO, "datamodules"):
        search = Search(data := TableDataModule(speakers(), "y"), SMALL)
    assert "values of 'speaker'" in caplog.text and "speaker" not in data.facts()["columns"]
    assert sum(len({*data.rows(split)["speaker"]}) for split in SPLITS) == 60
    pooled = data.rows("train", "validation")["speaker"]
    assert len({*zip(pooled, search.trainer.folds, strict=True)}) == len({*pooled})
    scores = search.run().card["metrics"]
    assert scores["mcc_low"] < 0 < scores["mcc_high"] - 0.2
    mixed = Search(TableDataModule(speakers(), "y", group="none"), SMALL).run()
    assert mixed.card["metrics"]["mcc_low"] > 0.6


def test_a_group_is_noticed_by_its_values_or_asked_about():
    def group(frame, **options):
        return TableDataModule(frame, "y", **options).facts().get("group")

    with pytest.raises(ZooError, match=r"--data\.group village.*--data\.group none"):
        group(speakers("village"))
    assert group(speakers("village"), exclude="village") == "village"
    assert group(speakers("village"), group="Village") == "village"
    assert group(speakers().assign(recording=np.arange(480) // 4)) == "speaker"
    assert group(speakers().assign(y=np.arange(480) % 2)) is None
    ages = np.random.default_rng(0).integers(40, size=480)
    assert group(speakers().assign(age=ages, y=ages + speakers().pitch)) is None
    with pytest.raises(ZooError, match="has 2 groups"):
        group(speakers().assign(sex=np.arange(480) % 2), group="sex")


def test_a_frame_reads_as_its_file_does(table_file):
    frame = pandas.read_csv(table_file, keep_default_na=False, na_values=[""]).convert_dtypes()
    read, given = (
        TableDataModule(path, "outcome", exclude="count") for path in (table_file, frame)
    )
    assert given.fingerprint == read.fingerprint and [*given.facts()["columns"]] == [
        "length",
        "region",
    ]


def test_classes_are_learned_from_their_ratings():
    frame = reaction_times().assign(slow=lambda frame: frame.rt > 650)
    net = Search(TableDataModule(frame, "slow", ratings="rt"), SMALL).run()
    (result,) = net.predict([{"frequency": 0.1, "noise": 0, "primed": "no"}])
    assert result.label is True and net.card["metrics"]["mcc"] > 0.7
    assert result.probabilities == {
        False: pytest.approx(1 - result.probability),
        True: result.probability,
    }
    assert result.to_dict()["probabilities"].keys() == {"false", "true"}
    with pytest.raises(ZooError, match="one class above"):
        Search(TableDataModule(frame, "slow", ratings="noise", exclude="rt"))


def test_screening_picks_offspring_like_the_fit_candidates():
    fitness = {
        Genome.chain((units,)): -abs(np.log2(units / 32)) for units in (1, 2, 8, 24, 48, 250)
    }
    offspring = [Genome.chain((units,)) for units in (3, 200, 30, 5)]
    assert most_promising(offspring, fitness, 1) == [offspring[2]]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [EvolvedClassifier, EvolvedRegressor])
def test_the_estimators_pass_scikit_learns_checks(kind):
    check_estimator(kind(population=4, generations=0, settings={"steps": 50}), on_skip=None)


def test_the_estimators_take_frames_in_pipelines_and_cross_validation():
    frame, small = reaction_times(), {"population": 6, "generations": 0, "settings": {"steps": 100}}
    times = frame.pop("rt")
    frame.loc[::10, "primed"] = None
    pipeline = make_pipeline(FunctionTransformer(), EvolvedRegressor(**small))
    assert cross_val_score(pipeline, frame, times, cv=2).min() > 0.7
    speeds = np.where(times > 650, "slow", "fast")
    model = EvolvedClassifier(**small).fit(frame, speeds, groups=frame.index // 4)
    assert model.score(frame.assign(primed="never seen"), speeds) > 0.7
    assert [result.label for result in model.net_.predict(frame)] == list(model.predict(frame))


def test_the_ablation_runs_on_a_table(zoo):
    reaction_times(60).to_csv("rt.csv")
    sizes = "--runs", 2, "--population", 3, "--generations", 2
    assert (
        zoo(
            "reproduce",
            "nas-ablation",
            "--path",
            "rt.csv",
            "--target",
            "rt",
            *sizes,
            "--output",
            "o",
        ).code
        == 0
    )
    results = pandas.read_csv("o/results.csv").dropna(subset="test")
    assert len(results) == 10 and "half its candidates" in Path("o/report.md").read_text()
