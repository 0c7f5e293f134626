"""Users' tables, and the generated patterns."""

import json
import logging

import pandas
import pytest
from hypothesis import given, strategies

from datamodules.bad_rows import BadRows
from datamodules.tables.datamodule import TableDataModule
from datamodules.tables.reader import table_from_lines
from datamodules.word_order.datamodule import WordOrderDataModule
from datamodules.word_order.grammars import is_grammatical
from zoo.io.errors import ZooError

SPLITS = "train", "validation", "test"


def content(path, **options):
    data = TableDataModule(path, "outcome", **options)
    return data.facts()["columns"], data.rows(*SPLITS)


def test_kinds_of_columns_and_what_is_left_out(table_file, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("datamodules"), "propagate", True)
    with caplog.at_level(logging.INFO, "datamodules"):
        kinds, rows = content(table_file)
    assert kinds == {"length": "number", "count": "number", "region": "category"}
    assert "'id', as an identifier" in caplog.text and "'note', as free text" in caplog.text
    assert None in rows["length"] and "NA" in rows["region"] and len(rows["outcome"]) == 400
    assert content(table_file, features="ID,region", categorical=["id"])[0] == {
        "id": "category",
        "region": "category",
    }


SAVERS = {
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "de.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "index.csv": lambda frame, path: frame.to_csv(
        path, lineterminator="\r\n", encoding="utf-8-sig"
    ),
    "title.csv": lambda frame, path: path.write_text(
        f"My table, March,\n\n{frame.to_csv(index=False)},,,\n"
    ),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("ending", SAVERS)
def test_a_table_reads_the_same_however_it_was_saved(ending, table_file, tmp_path):
    frame = pandas.read_csv(table_file, keep_default_na=False, na_values=[""])
    SAVERS[ending](frame, path := tmp_path / f"table.{ending}")
    assert content(path) == content(table_file)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.rename(columns={"outcome": "outcomes"}), "Did you mean 'outcomes'"),
        (lambda frame: frame.assign(outcome="yes"), "only one class, 'yes'"),
        (
            lambda frame: frame.assign(length=["1,5", *(1.001 + frame.id[1:]).round(3)]),
            "line 2.*'1,5'",
        ),
        (lambda frame: frame.assign(outcome=frame.id < 3, rare=frame.id < 3), "'rare' alone"),
        (lambda frame: frame.assign(outcome=frame.id), "400 different values"),
        (lambda frame: frame.assign(length=[*frame.length[1:], "12 cm"]), "line 401.*'12 cm'"),
        (lambda frame: frame.assign(copy=frame.outcome.str[0]), "'copy' alone would give"),
        (lambda frame: frame.assign(s=(frame.outcome == "yes") + frame.id / 999), "'s' alone"),
    ],
)
def test_faults_are_named(change, message, table_file, tmp_path):
    change(pandas.read_csv(table_file)).to_csv(path := tmp_path / "bad.csv", index=False)
    with pytest.raises(ZooError, match=message):
        content(path)


def test_a_listed_column_may_give_the_target_away(table_file, tmp_path):
    pandas.read_csv(table_file).eval("copy = outcome").to_csv(path := tmp_path / "leak.csv")
    assert content(path, features=["copy"])[0] == {"copy": "category"}


def test_prices_and_measures_are_numbers_and_patients_are_not(table_file, tmp_path):
    frame = pandas.read_csv(table_file)
    frame = frame.assign(patient_id=frame.id // 2, outcome=frame.outcome == "yes")
    frame = frame.assign(price=frame.id.map("${}.50".format), mass=frame.id.map("{}.2 kg".format))
    frame.to_csv(path := tmp_path / "more.csv", index=False)
    kinds, rows = content(path)
    assert list(kinds) == ["length", "count", "region", "price", "mass"]
    assert max(rows["price"]) == 399.5 and {type(own) for own in rows["outcome"]} == {bool}


def test_a_test_table_is_kept_apart(table_file, tmp_path):
    pandas.read_csv(table_file)[:30].to_parquet(path := tmp_path / "dev.parquet")
    data = TableDataModule(table_file, "outcome", test_path=path)
    assert (data.size("train", "validation"), data.size("test")) == (400, 30)


def test_copies_of_a_row_stay_in_one_split(table_file, tmp_path):
    (path := tmp_path / "twice.csv").write_text(table_file.read_text() * 2)
    data = TableDataModule(path, "outcome")
    train, test = (set(zip(*data.rows(name).values(), strict=True)) for name in ("train", "test"))
    assert train.isdisjoint(test) and data.size(*SPLITS) == 800


@given(strategies.lists(strategies.floats(-1e9, 1e9).map(lambda own: round(own, 2)), min_size=1))
def test_numbers_survive_a_spreadsheets_spellings(numbers):
    for separator, marks in (",", ",."), (";", ".,"):
        cells = (f"{own:,.2f}".translate(str.maketrans(",.", marks)) for own in numbers)
        lines = [f"x{separator}y", *(f"{json.dumps(cell)}{separator}a" for cell in cells)]
        assert table_from_lines(lines, "file", BadRows()).numbers("x") == (numbers, {})


def test_the_korean_grammar_scrambles_and_elides_and_the_english_does_not():
    examples = ["NP NP VP", "NP VP", "VP", "AP NP PP VP", "CP NP PP VP", "PP NP NP VP"]
    assert all(map(is_grammatical, examples)) and not is_grammatical("NP VP NP")
    assert [is_grammatical(own, "english") for own in ("NP VP NP", "NP NP VP", "VP NP")] == [
        True,
        False,
        False,
    ]


def test_the_patterns_of_four_and_of_all_lengths():
    assert len(set(WordOrderDataModule().rows(*SPLITS)["pattern"])) == 2401
    rows = WordOrderDataModule("english", [2, 8]).rows(*SPLITS)
    assert rows["label"] == [is_grammatical(own, "english") for own in rows["pattern"]]
    assert {len(own.split()) for own in rows["pattern"]} == {2, 8} and sum(rows["label"]) > 50
