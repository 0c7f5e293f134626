"""The stream behind `zoo run --input TABLE`, whatever its batches, against the whole reader."""

import csv
import io
from itertools import chain
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.bad_rows import BadRows
from datamodules.tables.reader import table_from_lines
from datamodules.tables.streaming import TableStream, Unreadable
from zoo.io.errors import ZooError


def streamed(text, size, names="ab", **facts):
    lines = text.removesuffix("\n").split("\n")
    batches = (lines[at : at + size] for at in range(0, len(lines), size))
    with patch("datamodules.tables.streaming.line_batches", lambda *_: batches):
        kinds = {name: "number" if name == "a" else "category" for name in names}
        rows = chain.from_iterable(TableStream("file", {"columns": kinds, **facts}))
        return [None if isinstance(row, Unreadable) else tuple(row.values()) for row in rows]


def whole(text):
    table = table_from_lines(text.split("\n"), "file", BadRows())
    return list(zip(table.numbers("a")[0], table.columns["b"], strict=True))


NOTES = ["", "hi\n", '5" pipe', "Hi, Bob,\nthanks", "a\n\nb", '"', "x;y", "NA"]


@given(
    rows=st.lists(
        st.tuples(st.integers(), st.sampled_from(["NA", "é", "null"]), st.sampled_from(NOTES)),
        min_size=1,
    ),
    separator=st.sampled_from(",;\t"),
    size=st.integers(1, 9),
)
def test_what_csv_writes_comes_back_in_any_batches(rows, separator, size):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(
        [("a", "b", "note"), *rows]
    )
    assert streamed(text.getvalue(), size) == [(float(a), b) for a, b, _ in rows]


@pytest.mark.parametrize("size", [1, 2, 99])
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;b\n2,50 €;x\n1.250 €;x\n1.250 €;y", [(2.5, "x"), (1250, "x"), (1250, "y")]),
        ('a\tb\n1\tx\n2\t"\n3\t"\n4\ty', [(1, "x"), (2, '"'), (3, '"'), (4, "y")]),
        ('a\tb\tn\n1\t"x"\tq\n2\ty\t"Hi" he said', [(1, "x"), (2, "y")]),
        ('a,b,n\n1,x,5" pipe\n2,y, "l1\nl2"\na,b,n\n3,x,q', [(1, "x"), (2, "y"), (3, "x")]),
        (f'a,b,n\n1,x,"{"z" * 100_000}"', [(1, "x")]),
        ('{"a": "1,500.5", "b": "x"}\n{"a": 2, "b": "y"}', [(1500.5, "x"), (2, "y")]),
    ],
    ids=["units", "ditto marks", "quoted speech", "inches", "long cell", "objects"],
)
def test_both_readers_agree(text, rows, size):
    assert streamed(text, size) == whole(text) == rows


def test_a_wrapped_header_and_empty_rows():
    assert streamed('Title\na,b,"long\nnote"\n1,x,q\n,,\n\n2,y\n,,\n,,', 9) == [
        (1, "x"),
        (None, None),
        (2, "y"),
    ]
    assert streamed("b\ncat\nb\n\ndog", 1, "b") == [("cat",), ("b",), (None,), ("dog",)]


@pytest.mark.parametrize("bad", ["inf,x", "1_500,x", '3,"z"z', "1,2,3", "5 lb,x"])
def test_a_bad_row_costs_only_itself(bad):
    rows = streamed(f"a,b\n1 kg,x\n2 kg,x\n3 kg,x\n{bad}\n4 kg,y", 1)
    assert rows[2:] == [(3, "x"), None, (4, "y")]


def test_a_decimal_mark_that_shows_too_late_stops_the_stream():
    with pytest.raises(ZooError, match=r"'1\.250' was misread"):
        streamed("a;b\n1.250;x\n2,5;y\n3,5;y", 1)


@pytest.mark.parametrize("size", [1, 99])
@pytest.mark.parametrize(
    "text",
    [
        'a,b\n"1",1.5,"x"\n"2",2,"y"',
        '"a" "b"\n"r" 1.5 "x"\n"s" 2 "y"',
        "sep=|\na|b\n1.5|x\n2|y",
        "a,b\ncm,\n1.5,x\n2,y",
        "a,b,c\n(cm),[name],(s)\n1.5,x,1\n2,y,1",
        "n,a,b\nAnn,1.5,x\nBo,2,y\nTotal,3.5,",
    ],
    ids=["row names", "write.table", "sep=", "units", "units in brackets", "totals"],
)
def test_only_rows_of_data_are_answered(text, size):
    assert streamed(text, size) == [(1.5, "x"), (2, "y")]
    assert streamed(text, size, "b") == [("x",), ("y",)]


def test_rows_that_only_look_odd_keep_their_place():
    assert streamed("a,b\n1,5,x\n2,5,y", 1) == [None, None]
    assert streamed("a,b\nmany,x\n2,y", 1) == [None, (2, "y")]
    assert streamed("a,b\n1,Total\n2,Total", 1) == [(1, "Total"), (2, "Total")]


def test_a_cell_means_what_it_did_in_training_unless_the_file_shows_otherwise():
    assert streamed("a,b\n1.877,x", 1, decimal_mark=",") == [(1877, "x")]
    assert streamed('{"a": "1.877", "b": "x"}', 1, decimal_mark=",") == [(1877, "x")]
    assert streamed("a,b,c\n1.877,x,2.5", 1, decimal_mark=",") == [(1.877, "x")]
    assert streamed("a;b;c\n1.877;x;2,5", 1, decimal_mark=".") == [(1877, "x")]
    many = "".join(f"1.{n},x\n" for n in range(100, 900))
    with pytest.raises(ZooError, match="was misread"):
        streamed(f"a,b\n{many}2.5,y", 100, decimal_mark=",")


@pytest.mark.parametrize("text", ["My patterns\n\np\nNP VP\nVP", "sep=,\nNP VP\nVP"])
def test_patterns_on_a_slow_pipe_get_no_answer_for_a_title(text):
    with patch(
        "datamodules.tables.streaming.line_batches", lambda *_: ([s] for s in text.split("\n"))
    ):
        rows = chain.from_iterable(
            TableStream("-", {"columns": {"p": "sequence"}}, None, str.isupper)
        )
        assert [row if isinstance(row, str) else row["p"] for row in rows] == ["NP VP", "VP"]
