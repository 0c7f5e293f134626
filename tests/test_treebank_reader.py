import gzip
import json
from random import Random

import pytest
from hypothesis import given, strategies
from parses import assert_well_formed, attachments, conllu, roles, texts

from datamodules.parses.reader import read_json_parses
from datamodules.treebank.conversion import read_treebank
from datamodules.treebank.speech import as_speech, contracted
from datamodules.upstream.propbank import join_propbank
from zoo.io.errors import ZooError

RELATIVE = conllu(
    "The/DET/2/det dog/NOUN/7/nsubj:pass who/PRON/4/nsubj ate/VERB/2/acl:relcl it/PRON/4/obj "
    "was/AUX/7/aux:pass seen/VERB/0/root by/ADP/9/case Mary/PROPN/7/obl:agent in/ADP/11/case "
    "Paris/PROPN/7/obl ./PUNCT/7/punct"
)
COPULA = conllu("We/PRON/4/nsubj are/AUX/4/cop very/ADV/4/advmod happy/ADJ/0/root")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def run(content, name="file.conllu", **options):
        path = tmp_path_factory.mktemp("treebank") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_treebank(str(path), **options)

    return run


def test_dependencies_become_phrases_clauses_and_roles(read):
    relative, copula = read(RELATIVE + COPULA).rows
    assert texts(relative) == ["The dog", "who", "ate", "it", "was seen", "by Mary", "in Paris"]
    assert roles(relative) == {
        "seen": {"PATIENT": "dog", "AGENT": "Mary"},
        "ate": {"AGENT": "who", "PATIENT": "it"},
    }
    assert attachments(relative) == {"Paris": "seen"}
    assert relative["clauses"][1].items() >= {"relation": "RELATIVE", "antecedent": 0}.items()
    assert texts(copula) == ["We", "are", "very happy"]
    assert roles(copula) == {"are": {"PATIENT": "We", "ATTRIBUTE": "happy"}}


def test_passives_that_share_an_auxiliary_or_keep_a_clause(read):
    joined = conllu(
        "He/PRON/3/nsubj:pass was/AUX/3/aux:pass seen/VERB/0/root and/CCONJ/5/cc fined/VERB/3/conj"
    ).replace("VERB\t_\t_", "VERB\t_\tVerbForm=Part")
    told = conllu(
        "He/PRON/3/nsubj:pass was/AUX/3/aux:pass told/VERB/0/root I/PRON/5/nsubj left/VERB/3/ccomp"
    )
    first, second = map(roles, read(joined + told).rows)
    assert first["fined"] == {"PATIENT": "He"}
    assert second["told"] == {"RECIPIENT": "He", "PATIENT": "left"}


def test_propbank_labels_win_and_only_transfer_has_recipients(read):
    spans = "PbArgs=ARG0:1-1,V:2-2,ARG1:3-3,ARG2:4-5|PbRoleset="
    shape = "I/PRON/2/nsubj {0}/VERB/0/root/{1}{0}.01 it/PRON/2/obj to/ADP/5/case Bo/PROPN/2/obl"
    treebank = read(
        conllu(shape.format("give", spans))
        + conllu(shape.format("add", spans))
        + conllu(
            "give/VERB/0/root/PbArgs=V:1-1,ARG2:2-2,ARGM-TMP:3-3|PbRoleset=give.01 "
            "me/PRON/1/iobj now/ADV/1/advmod"
        )
        + conllu("It/PRON/2/nsubj broke/VERB/0/root/PbArgs=ARG1:1-1,V:2-2|PbRoleset=break.01")
    )
    assert treebank.transfer == {"give.01"} and list(map(roles, treebank.rows)) == [
        {"give": {"AGENT": "I", "PATIENT": "it", "RECIPIENT": "Bo"}},
        {"add": {"AGENT": "I", "PATIENT": "it", "OTHER": "Bo"}},
        {"give": {"RECIPIENT": "me", "TIME": "now"}},
        {"broke": {"PATIENT": "It"}},
    ]
    assert [role["label"] for role in treebank.rows[2]["clauses"][0]["roles"]] == [
        "ARG2",
        "ARGM-TMP",
    ]


def test_multiword_tokens_empty_nodes_and_spaces_in_forms(read):
    lines = conllu("va/VERB/0/root à/ADP/4/case le/DET/4/det NY/PROPN/1/obl").splitlines(True)
    lines[1:1] = ["1.1\tva" + "\t_" * 8 + "\n", "2-3\tau" + "\t_" * 8 + "\n"]
    treebank = read("".join(lines).replace("NY", "New  York"))
    assert treebank.rows[0]["words"] == ["va", "à", "le", "New  York"]
    assert treebank.contractions == {"au": ["à", "le"]}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n\n", "\n" + "\t" * 9 + "\n\n\n# text = x\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("NOUN", "noun").replace("nsubj", "NSUBJ"),
    ],
)
def test_files_as_people_save_them(read, saved):
    assert read(saved(RELATIVE + COPULA)) == read(RELATIVE + COPULA)


def test_gzip(read):
    packed = gzip.compress(RELATIVE.encode())
    assert read(packed, "file.conllu.gz") == read(RELATIVE)
    with pytest.raises(ZooError, match=r"not a whole \.gz file"):
        read(packed[:-20], "file.conllu.gz")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3\tvery", "3 very", "line 16: CoNLL-U has 10 columns"),
        ("3\tvery", "5\tvery", "line 16: expected word 3"),
        ("4\tadvmod", "9\tadvmod", "line 16: .*HEAD"),
        ("4\tadvmod", "x\tadvmod", "line 16: 'x'"),
        ("4\tadvmod", "4\t_", "line 16: .*DEPREL"),
        ("0\troot", "3\troot", "line 17: .*cycle"),
        ("root\t_\t_", "root\t_\tPbArgs=ARG0:1-9", "line 17: .*outside"),
    ],
)
def test_a_broken_sentence_is_named_by_file_and_line(read, old, new, message):
    with pytest.raises(ZooError, match=rf"file\.conllu, {message}"):
        read(RELATIVE + COPULA.replace(old, new))


@given(strategies.integers(0, 2**32))
def test_any_tree_gives_a_well_formed_parse_with_or_without_noise(read, seed):
    rng = Random(seed)
    relations = "nsubj obj det case aux cop conj acl:relcl xcomp punct mark flat obl reparandum"
    classes = ["NOUN", "VERB", "AUX", "ADJ", "PUNCT", "ADP"]
    order = rng.sample(range(1, 10), 9)
    parents = {word: rng.choice(order[:place] or [0]) for place, word in enumerate(order)}
    words = (
        f"{rng.choice('ab')}/{rng.choice(classes)}/{parents[n]}/{rng.choice(relations.split())}"
        for n in range(1, 10)
    )
    (row,) = read(conllu(" ".join(words))).rows
    for variant in row, as_speech(row, rng, 0.5), contracted(row, {("a", "b"): "ab"}):
        assert_well_formed(variant)


def test_parses_in_their_dict_form(read, tmp_path):
    (row,) = read(RELATIVE).rows
    line = json.dumps({name: row[name] for name in ("words", "phrases", "clauses")})
    (path := tmp_path / "gold.jsonl").write_text(f"\ufeff{line}\r\n\r\n", encoding="utf-8")
    assert [roles(parse) for parse in read_json_parses(str(path))] == [roles(row)]
    for broken in (
        line[:-1],
        line.replace('"head": 1', '"head": 7'),
        line.replace("AGENT", "AGENT."),
        '{"words": ["a"]}',
        "[]",
    ):
        path.write_text(f"{line}\n{broken}\n", encoding="utf-8")
        with pytest.raises(ZooError, match="line 2"):
            read_json_parses(str(path))


def test_broken_sentences_are_counted_and_can_be_skipped(read):
    text = (RELATIVE + COPULA.replace("4\tadvmod", "9\tadvmod")) * 2
    with pytest.raises(ZooError, match=r"(?s)line 16.*line 34.*2 sentences"):
        read(text)
    assert read(text, skip_bad_rows=True) == read(RELATIVE * 2)


def test_version_1_of_ud_reads_like_version_2(read):
    old = RELATIVE.replace(":pass", "pass").replace("\tobj", "\tdobj").replace("obl", "nmod")
    assert read(old) == read(RELATIVE)


def test_relations_that_yield_no_roles_are_refused(read):
    with pytest.raises(ZooError, match="SUD"):
        read(conllu("We/PRON/2/subj like/VERB/0/root tea/NOUN/2/comp:obj"))
    with pytest.raises(ZooError, match=r"0 of its 10 .* sb, root, oa"):
        read(conllu("We/PRON/2/SB like/VERB/0/root tea/NOUN/2/OA") * 10)


def test_a_bare_dative_is_a_recipient(read):
    bare = conllu("Er/PRON/2/nsubj gibt/VERB/0/root dem/DET/4/det Kind/NOUN/2/obl:arg")
    marked = conllu("Er/PRON/2/nsubj redet/VERB/0/root mit/ADP/4/case ihm/PRON/2/obl:arg")
    text = bare.replace("DET\t_\t_", "DET\t_\tCase=Dat")
    text += marked.replace("PRON\t_\t_", "PRON\t_\tCase=Dat")
    assert list(map(roles, read(text).rows)) == [
        {"gibt": {"AGENT": "Er", "RECIPIENT": "Kind"}},
        {"redet": {"AGENT": "Er"}},
    ]


def test_conllu_plus_is_read_by_its_columns(read):
    rows = [line.split("\t") for line in RELATIVE.strip().split("\n")]
    text = "".join(f"{c[0]}\t{c[7]}\t*\t{c[1]}\t{c[6]}\t{c[3]}\n" for c in rows)
    assert read(f"# global.columns = ID DEPREL MY:TAG FORM HEAD UPOS\n{text}") == read(RELATIVE)
    with pytest.raises(ZooError, match="lacks UPOS"):
        read(f"# global.columns = ID DEPREL MY:TAG FORM HEAD XPOS\n{text}")


def test_a_token_of_white_space_is_skipped(read):
    text = "We/PRON/{0}/nsubj {1}left/VERB/0/root/PbArgs=ARG0:1-{2},V:{0}-{0}|PbRoleset=leave.01"
    spaced = conllu(text.format(3, "§/SPACE/1/dep ", 2)).replace("§", " ")
    assert read(spaced) == read(conllu(text.format(2, "", 1)))


@pytest.mark.parametrize(
    ("labelled_tags", "is_kept"),
    [
        ("DT JJ NN VBZ IN DT JJ NN CC NN RB .", True),
        ("DT NN NN VBD IN DT JJ NNS CC NN RB .", True),
        ("DT HYPH JJ NN VBZ DT JJ NN CC NN RB .", False),
    ],
    ids=["the same", "corrected", "shifted"],
)
def test_propbank_is_not_joined_to_shifted_words(tmp_path, labelled_tags, is_kept):
    tags = ["DT", "JJ", "NN", "VBZ", "IN", "DT", "JJ", "NN", "CC", "NN", "RB", "."]
    files = {
        "not-to-release/sources/a.xml.conllu": [
            f"{number}\tw\t_\tX\t{tag}\t_\t0\troot\t_\t_" for number, tag in enumerate(tags, 1)
        ],
        "data/google/ewt/a.xml.gold_skel": [
            f"d 0 0 [WORD] {tag} * " + ("go go.01 (V*)" if tag.startswith("V") else "- - *")
            for tag in labelled_tags.split()
        ],
    }
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("\n".join(lines))
    assert (b"go.01" in join_propbank(tmp_path, tmp_path)["train"]) == is_kept


def test_agents_are_found_where_a_file_marks_only_some(read):
    def passive(relation, auxiliary="aux:pass"):
        text = f"Il/PRON/3/nsubj est/AUX/3/{auxiliary} vu/VERB/0/root par/ADP/5/case Ève/PROPN/3/"
        return conllu(text + relation).replace("VERB\t_\t_", "VERB\t_\tVerbForm=Part")

    def agents(content):
        return [roles(row)["vu"].get("AGENT") for row in read(content).rows]

    joined = passive("obl:agent") + passive("obl") + passive("obl:mod") + passive("obl", "aux")
    assert agents(joined) == ["Ève", "Ève", None, "Il"]
    assert agents(passive("obl:agent") * 3 + passive("obl")) == ["Ève"] * 3 + [None]
