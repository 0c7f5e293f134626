"""Users' tables, and the generated patterns."""

import csv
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
    "r.txt": lambda frame, path: frame.to_csv(
        path, sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "r.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index_label=False),
    "units.csv": lambda frame, path: path.write_text(
        frame.to_csv(index=False).replace("\n", "\n,,cm,-,,\n", 1) + "Total,,3.5,1800,,\n"
    ),
    "unicode.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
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
        (lambda frame: frame.assign(outcome=frame.note), "400 different values"),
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
    assert max(rows["price"]) == 399.5 and {type(label) for label in rows["outcome"]} == {bool}


def test_a_test_table_is_kept_apart(table_file, tmp_path):
    pandas.read_csv(table_file)[:30].to_parquet(path := tmp_path / "dev.parquet")
    data = TableDataModule(table_file, "outcome", test_path=path)
    assert (data.size("train", "validation"), data.size("test")) == (400, 30)


def test_copies_of_a_row_stay_in_one_split(table_file, tmp_path):
    (path := tmp_path / "twice.csv").write_text(table_file.read_text() * 2)
    data = TableDataModule(path, "outcome")
    train, test = (set(zip(*data.rows(name).values(), strict=True)) for name in ("train", "test"))
    assert train.isdisjoint(test) and data.size(*SPLITS) == 800


@given(
    strategies.lists(strategies.floats(-1e9, 1e9).map(lambda number: round(number, 2)), min_size=1)
)
def test_numbers_survive_a_spreadsheets_spellings(numbers):
    for separator, marks in (",", ",."), (";", ".,"):
        cells = (f"{number:,.2f}".translate(str.maketrans(",.", marks)) for number in numbers)
        lines = [f"x{separator}y", *(f"{json.dumps(cell)}{separator}a" for cell in cells)]
        assert table_from_lines(lines, "file", BadRows()).numbers("x") == (numbers, {})


def test_the_korean_grammar_scrambles_and_elides_and_the_english_does_not():
    examples = ["NP NP VP", "NP VP", "VP", "AP NP PP VP", "CP NP PP VP", "PP NP NP VP"]
    assert all(map(is_grammatical, examples)) and not is_grammatical("NP VP NP")
    assert [
        is_grammatical(pattern, "english") for pattern in ("NP VP NP", "NP NP VP", "VP NP")
    ] == [
        True,
        False,
        False,
    ]


def test_the_patterns_of_four_and_of_all_lengths():
    assert len(set(WordOrderDataModule().rows(*SPLITS)["pattern"])) == 2401
    rows = WordOrderDataModule("english", [2, 8]).rows(*SPLITS)
    assert rows["label"] == [is_grammatical(pattern, "english") for pattern in rows["pattern"]]
    assert {len(pattern.split()) for pattern in rows["pattern"]} == {2, 8} and sum(
        rows["label"]
    ) > 50


@pytest.fixture
def table(tmp_path):
    """Writes columns of cells, repeated to 60 rows, and gives a DataModule of all the features."""

    def write(name="table.csv", separator=";", options=(), **columns):
        columns.setdefault("y", ["a", "b", "b", "a", "b", "a", "a"])
        rows = [[str(cells[row % len(cells)]) for cells in columns.values()] for row in range(60)]
        (tmp_path / name).write_text("".join(f"{separator.join(r)}\n" for r in [columns, *rows]))
        return TableDataModule(tmp_path / name, "y", **dict(options))

    return write


def values(data, name):
    return {*data.rows(*SPLITS)[name]}


def test_a_file_has_one_decimal_mark(table):
    data = table(price=["1.877", "329", "2.040"], size=["2,5", "3"])
    assert values(data, "price") == {1877, 329, 2040} and data.facts()["decimal_mark"] == ","
    assert values(table(price=["1.877", "329"], size=["2.5", "3"]), "price") == {1.877, 329}
    assert "decimal_mark" not in table(size=[2, 3]).facts()
    assert values(table(x=["(2.5)", "1.5-", "３．５"]), "x") == {-2.5, -1.5, 3.5}


def test_thousands_that_nothing_settles_are_asked_about(table):
    price = ["1.877", "329"]
    with pytest.raises(ZooError, match=r"line 2.*'1\.877'.*--data\.decimal_mark"):
        values(table(price=price), "price")
    assert values(table(price=price, options={"decimal_mark": ","}), "price") == {1877, 329}
    later = table(price=price)
    later.use_facts({"target": "y", "columns": {"price": "number"}, "decimal_mark": ","})
    assert values(later, "price") == {1877, 329}


def test_the_spelling_of_numbers_is_no_part_of_the_fingerprint(table):
    assert table(x=["2,5", "3"]).fingerprint == table("b.csv", x=["2.5", "3"]).fingerprint


def test_several_files_are_read_each_in_its_own_way(table):
    first, second = table(x=["2,5", "1.000"]), table("b.tsv", "\t", y=["a", "c"], X=[0.5, 1.125, 7])
    both = TableDataModule([first.path, second.path], "y")
    assert values(both, "x") == {2.5, 1000, 0.5, 1.125, 7} and both.size(*SPLITS) == 120
    assert [file.name for file in both.input_files] == ["table.csv", "b.tsv"]
    with pytest.raises(ZooError, match="has no column 'z'"):
        TableDataModule([first.path, table("c.csv", x=[1, 2], z=[1, 2]).path], "y").facts()


@pytest.mark.parametrize(
    ("labels", "options", "classes", "rows"),
    [
        (["s", "S", "z"], {}, {"s", "S", "z"}, 60),
        (["yes", "no"] * 29 + ["Yes", "NO"], {}, {"yes", "no"}, 60),
        (["yes", "no"] * 9 + ["NA", ""], {}, {"yes", "no"}, 54),
        ([0, 1, "NA"], {}, {0, 1}, 40),
        (["none", "mild", "severe"], {}, {"none", "mild", "severe"}, 60),
        (["EU", "AS", "NA"], {"na_is_class": True}, {"EU", "AS", "NA"}, 60),
        (["EU", "AS", "NA"], {"na_is_class": False}, {"EU", "AS"}, 40),
        (["yes", "no"] * 29 + ["maybe", "no"], {}, {"yes", "no", "maybe"}, 60),
    ],
)
def test_which_labels_are_classes(table, labels, options, classes, rows):
    data = table(x=[1, 5, 2, 8, 3, 4, 9], y=labels, options=options)
    assert values(data, "y") == classes and data.size(*SPLITS) == rows


@pytest.mark.parametrize("labels", [["EU", "AS"] * 9 + ["NA"], ["yes", "no", "NA"]])
def test_na_is_asked_about_where_it_may_be_a_class(table, labels):
    with pytest.raises(ZooError, match=r"is 'NA' a class.*na_is_class"):
        table(x=[1, 5], y=labels).facts()


def test_mixed_codes_are_an_identifier(table):
    codes = [f"K-{n}" if n % 5 == 0 else 7000 + 37 * n for n in range(60)]
    assert table(x=[1, 5], voucher=codes).facts()["columns"] == {"x": "number"}


@pytest.mark.parametrize("rows", ["0.5,blue,no\n1.5,red,yes\n", "big,blue,no\nsmall,red,yes\n"])
def test_a_table_without_a_header_is_refused(tmp_path, rows):
    lines = (rows * 15).splitlines()
    (path := tmp_path / "t.csv").write_text("".join(f"w{n},{r}\n" for n, r in enumerate(lines)))
    with pytest.raises(ZooError, match="line 1: found data in the place of the header"):
        TableDataModule(path, "no").facts()


def test_bad_rows_are_counted_and_can_be_skipped(table):
    cells = [*range(10, 67), "inf", "1;2", "about 3"]
    with pytest.raises(ZooError, match=r"(?s)line 59.*line 60.*line 61.*3 rows"):
        table(x=cells).facts()
    assert values(table(x=cells, options={"skip_bad_rows": True}), "x") == {*range(10, 67)}
