"""Corpora as datasets: built, pushed, fetched from upstream, and trained on."""

import json
import re
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import pytest
import toy
from datasets import load_dataset
from huggingface_hub import DatasetCard

from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.catalogue import corpora
from datamodules.tables.datamodule import TableDataModule
from datamodules.unimorph.datamodule import UniMorphDataModule
from datamodules.upstream.fetching import fetch
from zoo import load

ONE_EPOCH = "--trainer.max_epochs", 1
FEW_SENTENCES = "--data.sentences", 30, "--data.held_out", 5
ONE_GENERATION = "--search.generations", 0, "--search.population", 2, "--search.steps", 20


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


def archive(files):
    with zipfile.ZipFile(content := BytesIO(), "w") as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)
    return content.getvalue()


def test_list(zoo):
    listed = [json.loads(line) for line in zoo("data", "list", "--json").out.splitlines()]
    generated = {corpus["name"]: corpus["generated"] for corpus in listed}
    assert generated["morphology-suffix"] and generated["parser-grammar"]
    assert generated["word-order-korean"] and not generated["unimorph-fin"]


@pytest.mark.parametrize(
    ("name", "options", "training"),
    [
        ("morphology-infix", (), ("fit", "--config=mcnam-paper", "--data.rules=infix", *ONE_EPOCH)),
        ("parser-grammar", FEW_SENTENCES, ("fit", "--config", "parser-paper-roles", *ONE_EPOCH)),
        ("word-order-korean", (), ("search", "--config", "nas-korean", *ONE_GENERATION)),
    ],
)
def test_a_stored_corpus_trains_the_same_model(zoo, hub, name, options, training):
    assert zoo("data", "build", name, *options, "--output", "rows").code == 0
    assert zoo("data", "push", name, f"me/{name}", *options).code == 0
    assert hub.repos["dataset", f"me/{name}"].private
    assert (
        len(load_dataset("rows")["test"]) and "seed: 0" in DatasetCard.load("rows/README.md").text
    )
    assert zoo(*training, *options, "--output", "direct").code == 0
    for number, path in enumerate(["rows", f"me/{name}"]):
        assert zoo(*training, "--data.path", path, "--output", f"m{number}").code == 0
        assert weights(f"m{number}") == weights("direct")


@pytest.mark.slow
def test_every_generated_corpus_opens_without_this_package(zoo):
    names = [name for name, corpus in corpora().items() if corpus.is_generated]
    for name in names:
        options = FEW_SENTENCES if name == "parser-grammar" else ()
        assert zoo("data", "build", name, *options, "--output", name).code == 0
    ArtificialDataModule().push_to_hub("me/words")
    code = """
import sys, datasets
sys.modules["zoo"] = sys.modules["datamodules"] = None
datasets.config.USE_PARQUET_EXPORT = False  # that would ask another host
for name in sys.argv[1:]:
    rows = datasets.load_dataset(name)
    assert len(rows["train"]) and len(rows["test"]) and "null" not in str(rows["train"].features)
"""
    subprocess.run([sys.executable, "-c", code, *names, "me/words"], check=True)


def test_a_users_rows_keep_their_split_and_values(toy_file, table_file, tmp_path):
    for data in UniMorphDataModule(toy_file, seed=3), TableDataModule(table_file, "outcome"):
        data.save_dataset(tmp_path / "rows", overwrite=True)
        assert type(data)(str(tmp_path / "rows")).fingerprint == data.fingerprint


def test_a_format_1_corpus_still_opens():
    data = ArtificialDataModule(path=str(Path(__file__).parent / "data/format-1/corpus"))
    assert (data.size("train"), data.size("test")) == (40, 20) and data.facts()["phones"]


def test_mistakes_are_named(zoo, refused, hub, fit_toy):
    build = "data", "build", "word-order-korean", "--output", "rows"
    assert zoo(*build).code == 0 and "--overwrite" in refused(*build)
    assert "another task" in refused(*fit_toy[:-1], "rows")
    for config in "mcnam-paper", "parser-paper":
        assert "generates its rows" in refused("fit", "--config", config, *fit_toy[-2:])
    assert "no such dataset" in refused(*fit_toy[:-1], "them/nothing")
    assert "Did you mean 'unimorph-fin'" in refused("data", "fetch", "unimorph-finn")
    assert "give --data.path" in refused("fit", "--config", "mcnam-nav")
    hub.add("me/theirs", {"train.csv": b"a"}, "dataset")
    assert "would replace" in refused("data", "push", "word-order-korean", "me/theirs")


def test_a_recipe_fetches_its_pinned_files_once(zoo, hub, toy_file):
    ((repo, commit),) = corpora()["unimorph-tgl"].repos.items()
    hub.github[f"{repo}/raw/{commit}/tgl"] = toy_file.read_bytes()
    assert zoo("fit", "--config", "mcnam-tgl", *ONE_EPOCH, "--output", "m").code == 0
    assert load("m").knows(toy.lemmas(60)[0]) and commit in load("m").card["source"]
    assert Path(zoo("data", "fetch", "unimorph-tgl").out.strip()).exists()
    assert "has seen all test rows" in zoo("evaluate", "m", "unimorph-tgl").err
    assert zoo("evaluate", "mcnam-tgl", "unimorph-tgl").code == 0 and len(hub.requests) == 1


def test_licence_and_credit_follow_the_rows(zoo, toy_file):
    def card(*arguments):
        assert zoo("fit", *arguments, *ONE_EPOCH, "--output=m", "--overwrite").code == 0
        return load("m").card

    Path("mine.yaml").write_text(f"extends: mcnam-fin\ndata: {{path: {toy_file}}}")
    for options in [
        ("--config=mcnam-fin", "--data.path", toy_file),
        ("--config=mcnam-fin", "--data", json.dumps({"path": str(toy_file)})),
        ("--config=mine.yaml",),
    ]:
        facts = card(*options)
        assert not facts.keys() & {"name", "license", "credit", "language", "source"}
        assert "Finnish" not in str(facts) and str(toy_file.parent) not in str(facts)
    assert zoo("data", "build", "unimorph-swc", "--data.path", toy_file, "--output=rows").code == 0
    assert zoo("data", "push", "rows", "me/rows.sw").code == 0
    assert card("--config=mcnam-fin", "--data.path=me/rows.sw")["language"] == "swc"
    Path("rows/corpus.json").unlink()
    assert card("--config=mcnam-fin", "--data.path=rows")["license"] == "cc-by-sa-3.0"


def test_propbank_is_joined_by_document_and_position(zoo, hub):
    words = [("Dogs", "NOUN", "NNS", 2, "nsubj"), ("bark", "VERB", "VBP", 0, "root")]
    line = "{}\t{}\t_\t{}\t{}\t_\t{}\t{}\t_\t_\n".format
    sentence = "".join(line(number, *word) for number, word in enumerate(words, 1))
    labels = "d 0 0 [WORD] NNS * - - (ARG0*)\nd 0 1 [WORD] VBP * bark bark.01 (V*)\n"
    extras, skeletons = "top/not-to-release", "top/data/google/ewt/a/00"
    contents = [
        {
            f"{extras}/sources/a/one.xml.conllu": f"{sentence}\n{sentence}",
            f"{extras}/sources/a/two.xml.conllu": sentence.replace("Dogs", "Seals"),
            f"{extras}/file-lists/files.train": "a/one.xml.conllu",
            f"{extras}/file-lists/files.dev": "a/two.xml.conllu",
        },
        {
            f"{skeletons}/one.xml.gold_skel": f"{labels}\n{labels.splitlines()[0]}",
            f"{skeletons}/two.xml.gold_skel": labels,
        },
    ]
    for (repo, commit), files in zip(corpora()["propbank-en"].repos.items(), contents, strict=True):
        hub.github[f"{repo}/archive/{commit}.zip"] = archive(files)
    train, dev = (fetch("propbank-en")[split].read_text() for split in ("train", "dev"))
    assert re.findall("Pb.*", train) == ["PbArgs=ARG0:1-1,V:2-2|PbRoleset=bark.01"]
    assert train.count("Dogs") == 1 and "Seals" in dev and "Seals" not in train


def test_ratings_are_averaged_over_native_speakers(hub):
    corpus = corpora()["mega-acceptability"]
    ((repo, commit),) = corpus.repos.items()
    rows = "participant,verb,frame,sentence,response,nativeenglish\n"
    rows += "7,say,F,S,4,True\n8,say,F,S,5,True\n9,say,F,S,1,False\n7,eat,F,S,4,True\n"
    hub.github[f"{repo}/raw/{commit}/{corpus.files['train'][0]}"] = archive({"a/b.csv": rows})
    lines = fetch("mega-acceptability")["train"].read_text().splitlines()
    assert lines[1:] == ["eat\tF\tS\t4\t1\t0", "say\tF\tS\t4.5\t2\t1"]
