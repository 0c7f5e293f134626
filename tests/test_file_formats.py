"""Workbooks, compressed files and encodings, and what the commands make of users' files."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys
from zipfile import ZipFile

import pytest

from datamodules.tables.datamodule import TableDataModule
from datamodules.unimorph.reader import read_unimorph
from zoo import load
from zoo.io.errors import ZooError
from zoo.io.lines import read_lines

LINES = ["pää\tpäät\tN;PL", "talo\ttalot\tN;PL"]
TEXT = "".join(f"{line}\r\n" for line in LINES)


def write_workbook(path, merged=(), **sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{kind}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    merges = merges and f"<mergeCells>{merges}</mergeCells>"
    with ZipFile(path, "w") as book:
        book.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="b" Type="{kind}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
        )
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            content = f"<worksheet><sheetData>{data}</sheetData>{merges}</worksheet>"
            book.writestr(f"xl/worksheets/{name}.xml", content)
    return str(path)


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_a_compressed_file_is_unpacked_or_said_to_be_damaged(tmp_path, ending, library):
    path, packed = tmp_path / f"words.tsv.{ending}", library.compress(TEXT.encode("utf-16"))
    path.write_bytes(packed)
    assert list(read_lines(str(path))) == LINES
    for damaged in packed[:-12], b"plain text, and more of it":
        path.write_bytes(damaged)
        with pytest.raises(ZooError, match="is not a whole"):
            list(read_lines(str(path)))


def test_a_zip_must_hold_one_file(tmp_path):
    with ZipFile(path := str(tmp_path / "words.zip"), "w") as archive:
        archive.writestr("words.tsv", TEXT)
        archive.writestr("__MACOSX/._words.tsv", "")
    assert list(read_lines(path)) == LINES
    with ZipFile(path, "a") as archive:
        archive.writestr("more.tsv", TEXT)
    with pytest.raises(ZooError, match="holds 2 files"):
        list(read_lines(path))


def test_a_workbook_with_several_sheets_needs_the_name_of_one(tmp_path):
    nouns = [("lemma", "SG", "PL"), ('"a', '"a', '"at\n"et')]
    path = write_workbook(tmp_path / "a.xlsx", Empty=[], Notes=[["Read me"]], Nouns=nouns)
    assert read_unimorph(path)["form"] == ['"a', '"at', '"et']
    path = write_workbook(tmp_path / "b.xlsx", Nouns=nouns, Verbs=[("ka", "kan", "V;1")])
    with pytest.raises(ZooError, match=r"'Nouns', 'Verbs'.*b\.xlsx#Nouns"):
        read_unimorph(path)
    assert len(read_unimorph([f"{path}#Nouns", f"{path}#Verbs"])["form"]) == 4
    (tmp_path / "c.xlsx").write_text(TEXT)
    with pytest.raises(ZooError, match="cannot be read as a workbook"):
        read_unimorph(tmp_path / "c.xlsx")


def test_a_merged_cell_fills_all_that_it_covers_unless_it_is_a_title(tmp_path):
    rows = [["Nouns"], ["lemma", "SG", "PL"], ["ka", "kan"], ["", "kas", "kat"]]
    path = write_workbook(tmp_path / "a.xlsx", ["A1:C1", "A3:A4", "B3:C3"], Sheet=rows)
    assert [*read_lines(path)] == ["Nouns", "lemma\tSG\tPL", "ka\tkan\tkan", "ka\tkas\tkat"]


def test_a_workbooks_numbers_keep_their_values_and_its_rows_their_numbers(tmp_path):
    rows = [("x", "note", "y"), *((n + 1.125, "two\nlines", n % 2) for n in range(30))]
    data = TableDataModule(write_workbook(tmp_path / "a.xlsx", Sheet=rows), "y")
    data.use_facts({"target": "y", "columns": {"x": "number"}, "decimal_mark": ","})
    assert max(data.rows("train", "validation", "test")["x"]) == 30.125
    with pytest.raises(ZooError, match="line 32: 'many'"):
        path = write_workbook(tmp_path / "b.xlsx", Sheet=[*rows, ("many", "", 1)])
        TableDataModule(path, "y").facts()


def test_another_encoding_is_refused_with_the_option_that_reads_it(zoo, refused, tmp_path):
    (tmp_path / "old.tsv").write_bytes(f"{TEXT}talo\n".encode("cp1252"))
    (tmp_path / "words").write_bytes("pää\n".encode("cp1252"))
    assert "--encoding" in refused("run", "mcnam-fin", "--input", "words")
    assert "no text encoding" in refused("run", "mcnam-fin", "--input=words", "--encoding=hex")
    answer = zoo("run", "mcnam-fin", "--input", "words", "--encoding", "cp1252", "--json").out
    assert json.loads(answer)["form"] == "pää"
    evaluate = "evaluate", "mcnam-fin", "old.tsv", "--encoding", "cp1252", "--json"
    assert "--skip-bad-rows" in refused(*evaluate)
    assert json.loads(zoo(*evaluate, "--skip-bad-rows").out)["forms"] == 2


def test_a_found_net_reads_later_files_as_it_read_its_training_files(zoo, refused, tmp_path):
    prices = ["329", "1.877", "682", "2.455", "955"]
    rows = [
        f"{prices[n % 5]};{n % 7},5;{'sSé'[n % 3]};{'dear' if '.' in prices[n % 5] else 'cheap'}\n"
        for n in range(90)
    ]
    rows += ["329;1,5;É;odd\n", "329;1,5\n"]
    for name, part in ("a.csv", rows[:40]), ("b.csv", rows[40:]):
        (tmp_path / name).write_bytes("".join(["price;size;phone;y\n", *part]).encode("cp1252"))
    files = "--data.path=a.csv", "--data.path=b.csv", "--encoding=cp1252", "--data.target=y"
    small = "--search.generations=1", "--search.population=4", "--data.features=price,size,phone"
    code, _, notes = zoo("search", "--config=nas-table", *files, *small, "--output=net")
    assert code == 0 and "'É' as 'é'" in notes and "1 of the 92 rows" in notes and "'odd'" in notes
    phone = load("net").hparams["vocabulary"]["columns"][2]
    assert phone["values"] == ["S", "s", "é"]

    row = {"price": 1877, "size": 2.5, "phone": "s"}
    wanted = zoo("run", "net", json.dumps(row)).out
    for text in 'price,size,phone\n1.877,"2,5",s', "price,size,phone\n1877.0,2.5,s":
        (tmp_path / "new.csv").write_text(text)
        assert zoo("run", "net", "--input", "new.csv").out == wanted
    assert zoo("run", "net", json.dumps(row | {"price": "1.877"})).out == wanted
    (tmp_path / "new.csv").write_text(
        "Prices\n\nprice;size;phone;y\n1.877;2;s;DEAR\ninf;2;s;dear\n"
    )
    assert "new.csv, line 5" in refused("evaluate", "net", "new.csv")
    scores = zoo("evaluate", "net", "new.csv", "--skip-bad-rows", "--json").out
    assert json.loads(scores)["rows"] == 1


def test_reading_plain_text_leaves_the_host_alone_and_opens_no_library_for_workbooks():
    program = (
        "import csv, sys; limit = csv.field_size_limit(); "
        "from datamodules.tables.streaming import TableStream; "
        "rows = [*TableStream('-', {'columns': {'b': 'category'}})]; "
        "print(rows[0], csv.field_size_limit() == limit, 'python_calamine' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], input=b'a,b\n1,"x"', capture_output=True)
    assert done.stdout.split() == b"[{'b': 'x'}] True False".split()
