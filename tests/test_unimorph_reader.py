import csv
import io
import random
from unicodedata import normalize

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from datamodules.table import Row
from datamodules.unimorph.reader import read_unimorph
from datamodules.unimorph.resemblance import is_transposed
from datamodules.unimorph.splitting import split_rows
from zoo.io.errors import ZooError

ROWS = [
    *toy.rows(toy.lemmas(6)),
    ("null", "NA", "N;NOM;SG"),
    ("bád", "leis an mbád", "N;DAT;SG"),
    ("yicha", "yishcha", "V;SG/DU/PL;LGSPEC1;NOM(3,SG)"),
    ("צהל", 'צה"ל', "V;V.PTCP;ACC(PL;PSS(1,SG))"),
]
CLEAN = "".join("\t".join(row) + "\n" for row in ROWS)
HEADER = "Lemma\tForm\tFeatures\n"


def spreadsheet(table, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(table)
    return text.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("reader") / "language.tsv"

    def run(text):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        columns = read_unimorph(str(path))
        return [(a, b, frozenset(c)) for a, b, c in zip(*columns.values(), strict=True)]

    return run


def test_every_row_is_read_as_written(read):
    rows = read(CLEAN)
    assert len(rows) == len(ROWS)
    assert ("null", "NA", {"N", "NOM", "SG"}) in rows
    assert ("bád", "leis an mbád", {"N", "DAT", "SG"}) in rows
    assert ("yicha", "yishcha", {"V", "SG/DU/PL", "LGSPEC1", "NOM(3,SG)"}) in rows
    assert ("צהל", 'צה"ל', {"V", "V.PTCP", "ACC(PL;PSS(1,SG))"}) in rows


VARIANTS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n\t\t\n"),
    "duplicates": CLEAN + CLEAN,
    "NFD": normalize("NFD", CLEAN),
    "padded cells": CLEAN.replace("\t", " \t "),
    "fourth column": CLEAN.replace("\n", "\t12\n"),
    "header": HEADER + CLEAN,
    "title": "My field notes\nExported\t2020\n\n" + HEADER + CLEAN,
    "comment": "# a comment\n" + CLEAN,
    "joined files": f"\ufeff{HEADER}{CLEAN}" * 2,
    "commented row": CLEAN + "#ka\tkaz\tV;2;SG\n",
    "gaps": CLEAN + "ka\t--\tV;2;SG\n",
    "direction marks": CLEAN.replace("\t", "\u200f\t").replace("SG\n", "SG\u200e\n"),
    "tag case": CLEAN.replace("LOC;PL", "loc;pl", 1),
    "tag order": CLEAN.replace("N;DAT;SG", "SG;N;DAT"),
    "features second": "".join(f"{a}\t{c}\t{b}\n" for a, b, c in ROWS),
    "named columns": "id\ttags\tword\tlemma\n" + "".join(f"7\t{c}\t{b}\t{a}\n" for a, b, c in ROWS),
    "commas": spreadsheet(ROWS, ","),
    "semicolons": spreadsheet([HEADER.split(), *ROWS], ";"),
    "quoted tabs": spreadsheet(ROWS, "\t"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, name):
    assert read(VARIANTS[name]) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (CLEAN + "talo\ttalossa\n", f"line {len(ROWS) + 1}: column 3"),
        ("talo talossa N;SG\n" + CLEAN, "line 1: column 2"),
        ("\n\ntalo\t\tN;SG\n" + CLEAN, "line 3: column 2"),
        ("talo\ttalo\tN;NOM(3\n" + CLEAN, "line 1: cannot read the features"),
        (f"a\t{'a' * 201}\tN;SG\n" + CLEAN, "line 1: a word is over 200"),
        ("lema\tforma\trasgos\n" + CLEAN, "line 1: is this a header"),
        ("V1\tV2\tV3\n" + CLEAN, "line 1: is this a header"),
        (CLEAN + "tu\tV;1;SG\ttun\n", "seem to have changed places"),
        (HEADER + CLEAN + "lemma\tfeatures\tform\n", "orders the columns differently"),
        ("lemma\tinflected word\tfeatures\nka\tkan\tsg\n", "needs both 'form' and 'features'"),
        ("lemma\tforma\ttratti\n" + CLEAN, "'tratti' does not look like forms"),
        ("lemma\tform\tgloss\nka\tkan\tto go\n", "needs both"),
        ("English\tSG\tPL\nchild\tmtoto\twatoto\n", "name one column 'lemma'"),
        ("\tPresent\t\tPast\nlemma\t1SG\t2SG\t1SG\nka\ta\tb\tc\n", "one heading of its own"),
        ("\tSG\tPL\nlemma\tNOM\tGEN\nka\ta\tb\n", "one heading of its own"),
        ("lemma\t1SG\t2SG\nka\tkan\tkas\nlemma\tSG\tPL\nmi\tmi\tmit\n", "line 3: .* second header"),
        ("lemma\tSG\tPL\nmi\tmi\tmit (rare, old)\n", "line 2: .* without brackets"),
        ("lemma\t1.A.3.P\t3.A.1.P\nka\tkan\tkas\n", "have the same tags"),
        ("".join(f"{b}\t{a}\t{c}\n" for a, b, c in ROWS), "looks like forms"),
        ("".join(f"{c}\t{a}\t{b}\n" for a, b, c in ROWS), "not in columns 2 and 3"),
        ("ka,kan,V;1\nka,kas,V;2\nka,kat,V;3,rare\n", "line 3: 4 columns"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        ("talo\ttalo\tN\nää\tää\tN\n".encode("latin-1"), "line 2: this is not UTF-8"),
        ("lemma\t1SG\t2SG\tSpanish\nka\tkan\tkas\tir\n", "'Spanish' a paradigm cell"),
        ("lemma\t1SG\t2SG\nka\tkan\tkas\tkat\n", "line 2: column 4 has no heading"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ZooError, match=f"language.tsv.*{message}"):
        read(text)


@pytest.mark.parametrize("first", ["lemma", "Verb", ""])
@pytest.mark.parametrize("separator", "\t,;")
def test_a_wide_table_gives_a_row_for_each_cell(read, first, separator):
    table = [
        ["Verbs of the valley"],
        [first, "gloss", "1SG.PST", "2SG.PST", "1SG.FUT"],
        ["ka", "to go", "kan", "kas, kaz", "—"],
        ["mi", "to see", "min", "", "mil"],
    ]
    assert read(spreadsheet(table, separator)) == [
        ("ka", "kan", {"1SG", "PST"}),
        ("ka", "kas", {"2SG", "PST"}),
        ("ka", "kaz", {"2SG", "PST"}),
        ("mi", "mil", {"1SG", "FUT"}),
        ("mi", "min", {"1SG", "PST"}),
    ]


def test_a_wide_table_may_have_plain_headings_or_a_word_class(read):
    assert read("lemma\tsingular\tplural\ncat\tcat\tcats\n")[1] == ("cat", "cats", {"plural"})
    assert read("lemma\tPOS\tSG\tPL\ncat\tN\tcat\tcats\n")[1] == ("cat", "cats", {"N", "PL"})


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("lemma\tPFV\tPOT\nka3\tkan1\tka.s2\nmi7\tmin1\tmi.s2\n", ("mi7", "min1", {"PFV"})),
        ("lemma\tPOS\tsingular\tplural\nka\tN\tka\tkat\n", ("ka", "kat", {"N", "plural"})),
        ("word\tPOS\tPL\nka\tN\tkat\nmi\tN\tmit\n", ("mi", "mit", {"N", "PL"})),
        ('lemma\tnotes\tSG\tPL\nka\t"one\ntwo"\tka\t"kas\nkat"\n', ("ka", "kat", {"PL"})),
        ("lemma,SG,DU,PL\nsu,su~su,NA,#N/A\n", ("su", "su~su", {"SG"})),
        (
            "lemma\tform\tPOS\tfeats\nka\tkat\tN\tNum=Pl|Def=No\n",
            ("ka", "kat", {"N", "Num=Pl", "Def=No"}),
        ),
        ("lemma\tform\tgloss\nka\tkan\t1sg.pst\n", ("ka", "kan", {"1sg", "pst"})),
        ('"ka\t"kan\tV;1\n"ka\t"kas\tV;2\n', ('"ka', '"kas', {"V", "2"})),
        ("stem\tstems\tN;PL\ncat\tcats\tN;PL\n", ("stem", "stems", {"N", "PL"})),
        ("base\tform\tN;SG\ncat\tcats\tN;PL\n", ("cat", "cats", {"N", "PL"})),
    ],
)
def test_field_data_is_read_as_meant(read, text, last):
    assert read(text)[-1] == last


words = st.text("abcäöשלוםごはん'ʼ", min_size=1, max_size=8)
bundles = st.lists(
    st.sampled_from(["SG", "PL", "1", "IN+ESS", "NOM(3,SG)"]), min_size=1, unique=True
)


@given(st.lists(st.tuples(words, words, bundles), min_size=1, max_size=9), st.sampled_from("\t,;"))
def test_rows_survive_any_separator(read, rows, separator):
    table = [HEADER.split(), *((a, b, ";".join(["N", *c])) for a, b, c in rows)]
    assert set(read(spreadsheet(table, separator))) == {
        (a, b, frozenset(["N", *c])) for a, b, c in rows
    }


@given(st.text('ab\t\n,;"#(1N. ', max_size=60))
def test_any_text_is_read_or_refused_with_a_message(read, text):
    try:
        rows = read(text)
    except ZooError as error:
        assert "language.tsv" in str(error)
    else:
        assert rows and all(all(row) for row in rows)


@given(st.integers(0, 10_000))
def test_splits_share_no_form_and_hold_both_kinds(seed):
    rng = random.Random(seed)
    rows = [
        (f"l{n}", f"f{rng.randrange(2000)}") for n in range(80) for _ in range(rng.randint(1, 6))
    ]
    rows += [(lemma, form.upper()) for lemma, form in rows[::7]]
    splits = split_rows(*zip(*rows, strict=True), {"test": 0.1, "validation": 0.1}, seed)
    of_form = {}
    for (_, form), split in zip(rows, splits, strict=True):
        assert of_form.setdefault(form.lower(), split) == split
    lemmas = {name: set() for name in ("train", "validation", "test")}
    for (lemma, _), split in zip(rows, splits, strict=True):
        lemmas[split].add(lemma)
    for name in ("validation", "test"):
        assert lemmas[name] & lemmas["train"] and lemmas[name] - lemmas["train"]


STEMS = ["talo", "kivi", "mesa", "puku", "rede", "sola", "vinu", "hyppy", "jaffa", "gobi"]
ENDINGS = {("NOM", "SG"): "", ("NOM", "PL"): "t", ("GEN", "SG"): "n", ("GEN", "PL"): "jen"}
NOUNS = [(stem, stem + end, *tags) for stem in STEMS for tags, end in ENDINGS.items()]
MEANINGS = ["house", "stone", "table", "dress", "net", "pass", "wine", "jump", "orange", "desert"]


def nouns(line, header=""):
    return header + "".join(line.format(*row) + "\n" for row in NOUNS)


@pytest.mark.parametrize(
    "text",
    [
        nouns("{}\t{}\tN\t{}\t{}"),
        nouns("{0}\t{1}\tN\t{2}\t{3}\t{0} thing\t731"),
        nouns("{}\t{}\tN\t{};{}"),
        nouns("{};{};N;{};{}"),
        nouns("{},{},{},{},N,AB", "lemma,form,case,number,pos,speaker\n"),
        nouns("{}\t{}\tN\t{}\t{}", "lemma\tform\tfeatures\n"),
        nouns("{}\t{}\tN;{}\t{}\tNORTH", "lemma\tform\ttags\tnumber\tvalley\n"),
        nouns("{0}\t{1}\tN|{2};{3}\t{0}|x"),
        nouns("f,{0},N.{2}.{3},{1}", "form_id,lexeme,cell,orth_form\n") + "f,talo,N.DU,#DEF#\n",
        nouns("{},{},N;{};{}", "sep=,\n") + "talo,#MISSING#,N;DU\n",
        nouns("{}\t{}\tＮ；{};{}", "```\n") + "```\n",
    ],
    ids=lambda text: text[:40],
)
def test_all_columns_of_tags_are_read_and_no_others(read, text):
    assert read(text) == read(nouns("{}\t{}\tN;{};{}"))


def test_columns_with_the_same_values_keep_their_names(read):
    rows = read("lemma,form,subject,object,polarity\nka,kan,1,3,no\nka,kas,3,1,yes\n")
    assert rows[0] == ("ka", "kan", {"subject=1", "object=3", "polarity=no"})


def test_ud_features_in_a_table_and_in_a_treebank(read):
    words = [("ku", "kun", "PRON", "Case=Acc,Nom|PronType=Int"), ("ja", "ja", "CCONJ", "_")]
    wanted = [("ja", "ja", {"CCONJ"}), ("ku", "kun", {"PRON", "Case=Acc,Nom", "PronType=Int"})]
    assert read(spreadsheet([("lemma", "form", "upos", "feats"), *words], "\t")) == wanted
    assert read("lemma,form,upos,feats\nja,ja,CCONJ,\nku,kun,PRON,Case=Acc\n")[0] == wanted[0]
    assert read("lemma,form,feats\nja,ja,_\nku,kun,Case=Acc\n")[0] == ("ja", "ja", set())
    line = "{0}\t{2}\t{1}\t{3}\t_\t{4}\t0\troot\t_\t_\n".format
    contraction = "# text = kunja\n1-2\tkunja" + "\t_" * 8 + "\n"
    assert read(contraction + line(1, *words[0]) + line(2, *words[1])) == wanted


@pytest.mark.parametrize(
    ("row", "forms"),
    [
        ("zu\tzut, zet", ["zet", "zut"]),
        ("zu\tzut/zet", ["zet", "zut"]),
        ("zu/zo\tzu/zot", ["zu/zot"]),
        ("zu\the/she zut", ["he/she zut"]),
    ],
)
def test_variants_in_a_long_table_are_forms_of_their_own(read, row, forms):
    rows = read(nouns("{}\t{}\tN;{};{}") + f"{row}\tN;DU\n")
    assert [form for _, form, tags in rows if "DU" in tags] == forms


@pytest.mark.parametrize("heading", ["gloss_en", "gloss.en", "Bedeutung", "EN"])
def test_a_column_of_translations_is_left_out_whatever_its_name(read, heading):
    body = [
        (stem, meaning, stem, stem + "t") for stem, meaning in zip(STEMS, MEANINGS, strict=True)
    ]
    rows = read(spreadsheet([("lemma", heading, "singular", "plural"), *body], ","))
    assert {form for _, form, _ in rows} == {stem + end for stem in STEMS for end in ("", "t")}
    rows = read(spreadsheet([("lemma", "PST!", "SG", "PL"), *body], ","))
    assert ("talo", "house", {"PST"}) in rows
    with pytest.raises(ZooError, match="hardly resemble"):
        read(spreadsheet([("lemma", "Bedeutung"), *(row[:2] for row in body)], ","))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("\\lx talo\n\\ge house\n\n\\lx kivi\n\\ge stone\n", "Toolbox"),
        ("\\tx\ttalot\tja\n\\ge\thouse-PL\tAND\n", "Toolbox"),
        ('<?xml version="1.0"?>\n<lift version="0.13">\n</lift>\n', "LIFT"),
        ("lemma\ttalo\tkivi\tmesa\nSG\ttalo\tkivi\tmesa\nPL\ttalot\tkivit\tmesat\n", "transposed"),
        (",talo,puku\ndual,taloj,pukuj\nmany,talot,pukut\n", "transposed"),
    ],
)
def test_another_format_is_refused_by_name(read, text, name):
    with pytest.raises(ZooError, match=name):
        read(text)


@given(st.lists(st.text("ptkmaiu", min_size=2, max_size=5), min_size=3, max_size=20, unique=True))
def test_forms_that_share_a_long_affix_are_not_taken_for_a_transposed_table(lemmas):
    for template in "{}llarningdagi", "hawatakaposhe{}":
        rows = [Row(1, [lemma, template.format(lemma), "N;PL;LOC"]) for lemma in lemmas]
        assert not is_transposed(rows)


def test_bad_rows_of_all_files_are_counted_and_can_be_skipped(tmp_path):
    text = nouns("{}\t{}\tN;{};{}")
    (whole := tmp_path / "whole").write_text(text)
    (first := tmp_path / "a").write_text(text[: text.index("rede")] + "x\ty\n" * 4)
    (second := tmp_path / "b").write_text(text[text.index("rede") :] + "x\ty\tN;(\n" * 3)
    with pytest.raises(ZooError, match=r"(?s)a, line 17.*b, line 25[^\n]*\n7 rows.*skip_bad_rows"):
        read_unimorph([first, second])
    assert read_unimorph([first, second], skip_bad_rows=True) == read_unimorph(whole)
    first.write_text(text + "x\ty\n" * 50)
    with pytest.raises(ZooError, match="too many to skip"):
        read_unimorph(first, skip_bad_rows=True)
