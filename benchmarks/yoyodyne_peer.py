"""The Analyser beside yoyodyne's attentive LSTM, which spells out a lemma and its tags.

python benchmarks/yoyodyne_peer.py LANGUAGE.tsv [TIMES]

Both get the rows of accuracy.py. yoyodyne trains for TIMES as long as our whole `zoo fit` takes,
and keeps its best epoch on a twentieth of those rows. Set OMP_NUM_THREADS to choose the cores.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from accuracy import fit, split
from timing import cost

from datamodules.unimorph.reader import read_unimorph
from zoo.mcnam import Analysis, Word
from zoo.tasks.morphology.scores import gold_analyses, score_words

UNITS, EMBEDDING, TIMED_WORDS = 128, 64, 20_000
YOYODYNE = [Path(sys.executable).with_name("yoyodyne")]


def spaced(word: str) -> str:
    return " ".join(word.replace(" ", "_"))


def config(seconds: float) -> dict[str, Any]:
    sizes = {"embedding_size": EMBEDDING, "hidden_size": UNITS}
    encoder = {"class_path": "yoyodyne.models.modules.LSTMEncoder", "init_args": sizes}
    model = {"source_encoder": encoder, "embedding_size": EMBEDDING, "decoder_hidden_size": UNITS}
    model["optimizer"] = {"class_path": "yoyodyne.optimizers.Adam", "init_args": {"lr": 0.003}}
    logger = {"class_path": "lightning.pytorch.loggers.CSVLogger"}
    return {
        "seed_everything": 0,
        "model": {"class_path": "yoyodyne.models.SoftAttentionLSTMModel", "init_args": model},
        "data": {"model_dir": "peer", "source_sep": " ", "target_sep": " ", "batch_size": 64},
        "checkpoint": {"monitor": "val_accuracy", "mode": "max", "dirpath": "peer/best"},
        "trainer": {
            "max_time": {"seconds": int(seconds)},
            "gradient_clip_val": 3,
            "logger": logger,
        },
    }


def read(line: str) -> list[Analysis]:
    symbols = line.split()
    lemma = "".join(symbol for symbol in symbols if len(symbol) == 1).replace("_", " ")
    return [Analysis(lemma, [symbol[1:] for symbol in symbols if len(symbol) > 1], 1.0, True)]


def main(path: str, times: float, folder: Path) -> None:
    train, test = split(read_unimorph(path))
    start = time.perf_counter()
    model = fit(train, folder, seed=0)
    ours = time.perf_counter() - start
    lines = [
        f"{spaced(form)}\t{spaced(lemma)} {' '.join(f'+{tag}' for tag in sorted(tags))}\n"
        for lemma, form, tags in zip(train["lemma"], train["form"], train["features"], strict=True)
    ]
    asked = gold_analyses(test)
    forms = list(asked) * (TIMED_WORDS // len(asked) + 1)
    files = {
        "train.tsv": "".join(line for number, line in enumerate(lines) if number % 20),
        "val.tsv": "".join(lines[::20]),
        "asked.tsv": "\n".join(map(spaced, forms)),
        "asked.txt": "\n".join(forms),
        "peer.yaml": json.dumps(config(times * ours)),
    }
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    data = "--data.train=train.tsv", "--data.val=val.tsv"
    theirs = cost([*YOYODYNE, "fit", "--config=peer.yaml", *data], folder).seconds
    (best,) = folder.glob("peer/best/*.ckpt")
    data = "--data.predict=asked.tsv", "--data.target_col=0", "--data.batch_size=256"
    options = f"--ckpt_path={best}", "--prediction.path=answers.txt", *data
    peer_run = cost([*YOYODYNE, "predict", "--config=peer.yaml", *options], folder)
    our_run = cost([sys.executable, "-m", "zoo", "run", "model", "--input=asked.txt"], folder)
    answers = (folder / "answers.txt").read_text("utf-8").splitlines()
    words = [Word(form, read(line)) for form, line in zip(asked, answers, strict=False)]
    print(f"| | Known lemmas | New lemmas | Training | {len(forms):,} words, by command |")
    print("| --- " * 5 + "|")
    for name, scores, training, run in [
        ("Analyser", model.evaluate(test), ours, our_run),
        ("yoyodyne", score_words(words, asked, model.knows), theirs, peer_run),
    ]:
        known, new = (float(scores[f"{kind}_lemma_accuracy"]) for kind in ("known", "new"))
        print(f"| {name} | {known:.1%} | {new:.1%} | {training:.0f} s | {run.seconds:.1f} s |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 5, Path(scratch))
