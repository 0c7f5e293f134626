import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch

from datamodules.tables.datamodule import TableDataModule
from datamodules.word_order.datamodule import WordOrderDataModule
from zoo import load
from zoo.nas import Genome, Search, Settings
from zoo.nas.training import validate_all

SMALL = Settings(population=6, generations=3, steps=100, folds=1)


@pytest.fixture
def search(zoo, table_file):
    def arguments(output, *more):
        data = "--data.path", table_file, "--data.target", "outcome"
        sizes = "--search.population", 6, "--search.generations", 2, "--search.steps", 100
        return "search", "--config", "nas-table", *data, *sizes, "--output", output, *more

    def run(output, *more):
        code, out, _ = zoo(*arguments(output, *more))
        assert code == 0 and "mcc" in out
        return load(output)

    run.arguments = arguments
    return run


def files(folder):
    names = "model.safetensors", "history.csv", "front.csv", "candidates.csv"
    return [Path(folder, name).read_bytes() for name in names]


def test_a_search_writes_the_best_net_and_a_loadable_front(search, table_file, zoo):
    best = search("out")
    assert best.card["metrics"]["mcc"] > 0.7 and 78 < best.card["metrics"]["rows"] < 82
    front = pandas.read_csv("out/front.csv")
    assert (
        front.parameters.is_monotonic_increasing and front.validation_loss.is_monotonic_decreasing
    )
    assert [load(f"out/{folder}").description()["parameters"] for folder in front.folder] == list(
        front.parameters
    )
    assert list(pandas.read_csv("out/history.csv").generation) == [0, 1, 2]

    rows = [
        {"length": 2.0, "count": 9, "region": "North"},
        {"LENGTH": "-2", "count": None, "region": "Mars"},
    ]
    results = best.predict(
        [*rows, {"lenght": 1, "count": 1, "region": ""}, rows[0] | {"count": "many"}]
    )
    assert [result.label for result in results] == ["yes", "no", None, None]
    assert "no 'length'. Is it 'lenght'?" in results[2].error and "count" in results[3].error
    lines = zoo("run", "out", "--json", "--input", table_file).out.splitlines()
    assert len(lines) == 400 and json.loads(lines[0]).keys() == {
        "label",
        "probability",
        "probabilities",
    }
    assert zoo("run", "out", json.dumps(rows[0])).out.startswith("yes\t")
    assert json.loads(zoo("evaluate", "out", table_file, "--json").out)["mcc"] > 0.7


def test_a_search_resumes_exactly_and_the_seed_decides_it(search, refused):
    search("whole", "--search.generations", 4)
    search("parts", "--search.seconds", 0)
    assert len(pandas.read_csv("parts/history.csv")) == 1
    torch.set_num_threads(2)
    try:
        search("parts", "--resume", "--search.generations", 4)
    finally:
        torch.set_num_threads(1)
    assert files("parts") == files("whole")
    assert {path.name for path in Path("parts/front").iterdir()} == {
        path.name for path in Path("whole/front").iterdir()
    }
    search("other", "--seed", 1, "--search.generations", 4)
    assert files("other")[1] != files("whole")[1]
    assert "--overwrite" in refused(*search.arguments("whole"))
    assert "ran with steps 100" in refused(
        *search.arguments("whole", "--resume", "--search.steps", 9)
    )
    assert "population" in refused(*search.arguments("new", "--search.population", 0))
    assert "cycle" in refused(
        *search.arguments(
            "new", "--search.start", "{layers: [{units: 2}], links: [[0,2],[2,2],[2,1]]}"
        )
    )


def test_no_candidate_is_trained_twice_and_test_rows_never_steer(table_file, monkeypatch):
    trained = []
    monkeypatch.setattr(
        "zoo.nas.search.validate_all",
        lambda trainers, new: trained.extend(new) or validate_all(trainers, new),
    )
    data = TableDataModule(table_file, "outcome")
    list((search := Search(data, SMALL)).generations())
    assert 6 < len(trained) == len({genome.canonical for genome in trained}) < 24
    first = search.run()
    data._columns["test"]["outcome"].reverse()
    second = Search(data, SMALL).run()
    assert (
        first.stored_weights()["stack.theta"].equal(second.stored_weights()["stack.theta"])
        and first.card != second.card
    )


def test_an_oversized_start_shrinks_and_a_tiny_one_grows():
    data, settings = (
        WordOrderDataModule(),
        replace(SMALL, population=10, generations=12, size_cost=0.05, screening=1),
    )
    for start, factor in (Genome.chain(*[(48,)] * 4), 0.5), (Genome.chain((1,)), 1):
        found = Search(data, replace(settings, start=start.to_dict())).run().genome
        ratio = found.parameters(28, 1) / start.parameters(28, 1)
        assert ratio < factor if factor < 1 else ratio > factor


def test_a_rare_class_is_named_though_it_is_never_the_likeliest(tmp_path):
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame(rng.normal(size=(6000, 2)), columns=["a", "b"])
    frame["label"] = ((frame.a > 1.5) & (rng.random(6000) < 0.3)).astype(int)
    frame.to_csv(path := tmp_path / "rare.csv", index=False)
    model = Search(TableDataModule(path), SMALL).run()
    (result,) = model.predict([{"a": 2, "b": 0}])
    assert model.card["metrics"]["mcc"] > 0.3 and result.label == 1 and result.probability > 0.5
    assert model.hparams["tilt"] > 0


def test_three_classes_and_a_users_sequences(tmp_path):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice([*"abc"], rng.integers(3, 9))) for _ in range(400)]
    pandas.DataFrame({"s": texts, "label": [text[-3] for text in texts]}).to_csv(
        path := tmp_path / "s.csv"
    )
    model = Search(TableDataModule(path, sequence="s"), SMALL).run()
    assert [result.label for result in model.predict(["b c a", "a a a a c a a a a b c"])] == [
        "c",
        "b",
    ]


def test_a_found_net_trains_further(zoo, table_file, search):
    old = search("out", "--search.steps", 3, "--search.generations", 0)
    data = "--data.path", table_file, "--data.target", "outcome"
    assert (
        zoo("fit", "--config", "nas-fit", "--model.start", "out", *data, "--output", "more").code
        == 0
    )
    new = load("more")
    assert (
        new.genome == old.genome
        and new.card["metrics"]["log_loss"] < old.card["metrics"]["log_loss"]
    )


def test_further_training_reads_columns_as_the_net_does_and_claims_no_seen_rows(
    zoo, refused, search, table_file
):
    search("out", "--data.categorical", "count", "--seed", 3)
    data = "--config", "nas-fit", "--data.path", table_file
    further = "fit", *data, "--output", "out", "--overwrite", "--model.start"
    assert "is an input" in refused(*further, "out")
    load("out").save_pretrained("found")
    assert zoo(*further, "found", "--trainer.max_epochs", 10).code == 0
    assert "metrics" not in load("out").card
    assert float(zoo("test", *data, "--ckpt_path", "out").out.split()[1]) > 0.7
    assert "not the search's own" in refused(*search.arguments("out", "--resume"))


def test_run_answers_every_row(zoo, search):
    search("out")
    Path("in.csv").write_text("length,count,region\n1,2,North\n,,\nlong,2,NA\n3,9,\n")
    Path("in.jsonl").write_text('{"length": 3, "count": 9, "region": null}\n{"count": 2}\n')
    for name, refusals in ("in.csv", [False, True, True, False]), ("in.jsonl", [False, True]):
        assert [
            "refused" in line for line in zoo("run", "out", "--input", name).out.splitlines()
        ] == refusals


def test_the_korean_models_take_patterns(zoo):
    good, bad, short, typo = load("nas-korean").predict(
        ["NP NP PP VP", {"pattern": "vp np pp np"}, "NP VP", "NP NP PP VB"]
    )
    assert (good.label, bad.label) == (1, 0) and "reads 4" in short.error and "'VB'" in typo.error
    Path("in.txt").write_text("NP VP\nVP NP NP\nPP AdvP AP NP PP AdvP CP NP VP AuxP\n")
    lines = zoo("run", "nas-korean-recurrent", "--input", "in.txt").out.splitlines()
    assert [line[0] for line in lines] == ["1", "0", "1"]
