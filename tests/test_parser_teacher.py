"""Training a parser on text that a teacher labels, here from a tiny encoder of random weights."""

import re
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies
from hypothesis.extra.numpy import arrays
from parses import NOUNS, VERBS, assert_well_formed, conllu, roles
from test_corpora import archive

from datamodules.catalogue import corpora
from datamodules.teacher.datamodule import TaughtDataModule
from datamodules.teacher.examples import Example, Tree
from datamodules.teacher.frames import read_frames
from datamodules.teacher.recombination import Recombiner
from datamodules.upstream.fetching import fetch
from zoo import ZooError, load

ACTIVE = (
    "The/DET/2/det {}/NOUN/3/nsubj {}/VERB/0/root/PbArgs=ARG0:1-2,V:3-3,ARG1:4-5 "
    "a/DET/5/det {}/NOUN/3/obj"
)
PASSIVE = (
    "A/DET/2/det {}/NOUN/4/nsubj:pass was/AUX/4/aux:pass {}/VERB/0/root/PbArgs=ARG1:1-2,ARG0:5-7 "
    "by/ADP/7/case the/DET/7/det {}/NOUN/4/obl:agent"
)
FRAME = """<frameset><roleset id="help.01">
<example><text>The horse helped a child</text><propbank><rel relloc="2">helped</rel>
  <arg type="ARG1" start="0" end="1">The horse</arg>
  <arg type="ARGM-TMP" start="3" end="4">a child</arg>
</propbank></example>
<example><text>`` Birds help ''</text><propbank><rel relloc="2">help</rel>
  <arg type="ARG0" start="0" end="0">Birds</arg></propbank></example>
<example><text>*trace* help me</text><propbank><rel relloc="1">help</rel></propbank></example>
</roleset></frameset>"""


def treebank(path, triples):
    shapes = (ACTIVE, PASSIVE)
    texts = (shape.format(*triple) for triple in triples for shape in shapes)
    Path(path).write_text("".join(map(conllu, texts)), encoding="utf-8")
    return path


@pytest.fixture
def frames(hub):
    ((repo, commit),) = corpora()["propbank-frames"].repos.items()
    files = {"top/frames/help.xml": FRAME, "top/frames/broken.xml": "<a>", "top/frames/x.dtd": ""}
    hub.github[f"{repo}/archive/{commit}.zip"] = archive(files)
    return str(fetch("propbank-frames")["train"])


@pytest.fixture
def encoder(zoo):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "a", "was", "by", *NOUNS, *VERBS]
    sizes = {"hidden_size": 48, "intermediate_size": 48, "num_attention_heads": 2}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=2, **sizes))
    model.save_pretrained("encoder")
    BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained("encoder")
    return "encoder"


@pytest.mark.slow
def test_the_recipe_teaches_from_text_and_holds_the_test_rows_out(
    zoo, refused, encoder, frames, monkeypatch
):
    rng = Random(0)
    monkeypatch.setattr("datamodules.teacher.training.PIECES_IN_A_BATCH", 100)
    triples = {(rng.choice(NOUNS[:6]), rng.choice(VERBS), rng.choice(NOUNS)) for _ in range(150)}
    train = treebank("train.conllu", sorted(triples))
    test = treebank("test.conllu", [("doctor", "called", "cat")])
    lines = ["The doctor chased a bird", "A doctor was pushed by the dog", "", "the " * 200]
    Path("text.txt").write_text("\n".join([*lines, "the Doctor called a cat!", lines[0]]))
    data = f"--data.path={train} --data.test_path={test} --data.texts=[text.txt,propbank-frames]"
    data += " --data.layers=1 --data.tuned_layers=1 --data.teacher_epochs=15 --data.generated=0"
    fit = ["fit", "--config=parser-en", *data.split(), '--model.word_level={"vectors": null}']
    fit += ["--trainer.max_epochs=1", "--output=m"]
    assert "BERT-like" in refused(*fit, "--data.encoder=.")
    assert zoo(*fit, f"--data.encoder={encoder}").code == 0
    card = load("m").card
    assert re.search("4 sentences of text.txt, propbank-frames, .* model-labelled", card["data"])
    assert card["metrics"]["sentences"] == 2 and "propbank-frames, commit" in card["source"]

    # The labels are in the cache now, so the teacher is not needed again.
    monkeypatch.setitem(sys.modules, "datamodules.teacher.teaching", None)
    options = {"layers": 1, "tuned_layers": 1, "teacher_epochs": 15, "test_path": test}
    taught = TaughtDataModule(train, ["text.txt", "propbank-frames"], encoder, **options)
    rows = [row for row in taught.dataset["train"] if row["constructions"] == ["model_labelled"]]
    found = {" ".join(row["words"]): roles(row) for row in rows}
    assert found[lines[0]] == {"chased": {"AGENT": "doctor", "PATIENT": "bird"}}
    assert found[lines[1]] == {"pushed": {"PATIENT": "doctor", "AGENT": "dog"}}
    # People's labels stand, however odd.
    assert found["The horse helped a child"] == {"helped": {"PATIENT": "horse", "TIME": "child"}}
    drawn = taught.draw(list(taught.dataset["train"]), rng)
    assert len(drawn) == 2 * len(triples) + round(taught.drawn * len(rows))
    assert "[teacher]" in refused(*fit, "--overwrite", f"--data.encoder={encoder}", "--data.seed=1")


def test_the_teacher_needs_labelled_roles(treebank_file):
    with pytest.raises(ZooError, match="needs PropBank's labels"):
        TaughtDataModule(str(treebank_file), ["tatoeba-en"]).rows("train")
    with pytest.raises(ZooError, match="tuned_layers"):
        TaughtDataModule(str(treebank_file), layers=2)


def test_frames_keep_only_the_roles_that_match_their_words(frames):
    labelled, misplaced = read_frames(frames, ())
    assert labelled.roles == {2: {"PATIENT ARG1": (0, 1), "TIME ARGM-TMP": (3, 4)}}
    assert misplaced == Example(['"', "Birds", "help", '"'])


def test_text_is_gathered_from_upstream_and_is_no_corpus_of_parses(hub, refused):
    ((repo, commit),) = corpora()["tatoeba-en"].repos.items()
    files = {"a.eng": "Go.\nCome.\n", "b.eng": "Go.\n", "b.fra": "Va.\n"}
    hub.github[f"{repo}/archive/{commit}.zip"] = archive(
        {f"top/data/tatoeba/v1/{name}": text for name, text in files.items()}
    )
    assert fetch("tatoeba-en")["train"].read_text() == "Come.\nGo."
    assert "--data.texts" in refused("data", "build", "tatoeba-en", "--output=rows")


@pytest.mark.slow
@settings(deadline=None)
@given(strategies.integers(1, 8).flatmap(lambda n: arrays(np.int8, (n, n))))
def test_any_scores_of_heads_give_a_forest(scores):
    from datamodules.teacher.labelling import best_heads

    heads = best_heads(scores.astype(float))
    tops = list(range(len(heads)))
    for _ in heads:
        tops = [heads[word] for word in tops]
    assert all(heads[top] == top for top in tops)


def example(text, **verbs):
    """From "form/UPOS/head/relation[/feature]" for each word, and each verb's agent and patient."""
    forms, classes, heads, relations, features = zip(
        *([*word.split("/"), ""][:5] for word in text.split()), strict=True
    )
    heads = [int(head) - 1 if int(head) else index for index, head in enumerate(heads)]
    tree = Tree(list(classes), [[feature] for feature in features], heads, list(relations))
    fillers = {
        forms.index(verb): {
            role: (forms.index(word),) * 2
            for role, word in zip(("AGENT ARG0", "PATIENT ARG1"), words, strict=True)
            if word
        }
        for verb, words in verbs.items()
    }
    return Example(list(forms), tree, fillers)


FIN = "VerbForm=Fin"
REPORT = f"She/PRON/2/nsubj knew/VERB/0/root/{FIN} it/PRON/4/nsubj rang/VERB/2/ccomp/{FIN}"
SOURCES = [
    example(
        f"The/DET/2/det cook/NOUN/3/nsubj cut/VERB/0/root/{FIN} a/DET/5/det pie/NOUN/3/obj "
        "of/ADP/7/case figs/NOUN/5/nmod ./PUNCT/3/punct",
        cut=("cook", "pie"),
    ),
    example(
        f"A/DET/2/det thief/NOUN/4/nsubj:pass was/AUX/4/aux:pass/{FIN} seen/VERB/0/root "
        "by/ADP/6/case Ann/PROPN/4/obl:agent",
        seen=("Ann", "thief"),
    ),
    example(
        f"What/PRON/4/obj did/AUX/4/aux/{FIN} he/PRON/4/nsubj buy/VERB/0/root ?/PUNCT/4/punct",
        buy=("he", "What"),
    ),
    example(
        f"Humming/VERB/3/advcl he/PRON/3/nsubj tried/VERB/0/root/{FIN} to/PART/5/mark "
        "lift/VERB/3/xcomp/VerbForm=Inf it/PRON/5/obj",
        Humming=("he", None),
        tried=("he", "lift"),
        lift=("he", "it"),
    ),
    *[example(REPORT, knew=("She", "rang"), rang=(None, "it"))] * 2,
]


def test_recombined_sentences_keep_their_roles():
    rows = list(Recombiner(SOURCES, Random(0)).rows(3000))
    for row in rows:
        assert_well_formed(row)
    found = {" ".join(row["words"]): roles(row) for row in rows}
    cut, seen = {"AGENT": "cook", "PATIENT": "pie"}, {"PATIENT": "thief", "AGENT": "Ann"}
    rang = {"PATIENT": "it"}
    wanted = {
        "A thief was seen by Ann and it rang .": {"rang": rang, "seen": seen},
        "She knew it rang .": {"knew": {"AGENT": "She", "PATIENT": "rang"}, "rang": rang},
        "The cook seen by Ann cut a pie of figs .": {
            "cut": cut,
            "seen": seen | {"PATIENT": "cook"},
        },
        "Who did the cook buy ?": {"buy": {"PATIENT": "Who", "AGENT": "cook"}},
        "Humming , the cook cut a pie of figs .": {"Humming": {"AGENT": "cook"}, "cut": cut},
        "Lift it .": {"Lift": {"PATIENT": "it"}},
        "Cook cut pie of figs": {"cut": cut | {"AGENT": "Cook"}},
        "the cook cut like a pie of figs": {"cut": cut},
    }
    assert {text: found.get(text) for text in wanted} == wanted
    assert not list(Recombiner([], Random(0)).rows(50))
