"""Accuracy of what `zoo fit --config mcnam-unimorph` saves, beside a BiGRU classifier.

python benchmarks/accuracy.py UNIMORPH_FOLDER [LANGUAGE ...]

A tenth of the lemmas and a tenth of the forms, picked by a hash, never reach either model. Our
figures are means over SEEDS.
"""

import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from bigru import BiGRU, Rows

from datamodules.unimorph.reader import read_unimorph
from zoo import load
from zoo.tasks.morphology.scores import gold_analyses, score_words

SEEDS = (0, 1, 2)


def split(rows: Rows) -> tuple[Rows, Rows]:
    def is_picked(key: str) -> bool:
        return zlib.crc32(key.lower().encode()) % 10 == 0

    pairs = zip(rows["lemma"], rows["form"], strict=True)
    held_out = {f.lower() for lemma, f in pairs if is_picked(f"l{lemma}") or is_picked(f"f{f}")}
    flags = [form.lower() in held_out for form in rows["form"]]

    def select(wanted: bool) -> Rows:
        return {
            name: [value for value, flag in zip(column, flags, strict=True) if flag == wanted]
            for name, column in rows.items()
        }

    return select(False), select(True)


def fit(rows: Rows, folder: Path, seed: int) -> Any:
    lines = map(
        "\t".join, zip(rows["lemma"], rows["form"], map(";".join, rows["features"]), strict=True)
    )
    (folder / "rows.tsv").write_text("\n".join(lines), encoding="utf-8")
    command = "-m zoo fit --config mcnam-unimorph --data.path rows.tsv --output model"
    command += f" --seed_everything {seed}"
    subprocess.run([sys.executable, *command.split()], cwd=folder, check=True, capture_output=True)
    return load(folder / "model")


def peer_accuracy(train: Rows, test: Rows) -> float:
    torch.manual_seed(0)
    peer, gold = BiGRU(train).fit(train), gold_analyses(test)
    scores = score_words(peer.predict(list(gold)), gold, set(peer.lemmas).__contains__)
    return scores["known_lemma_accuracy"]


def forced_share(model: Any, test: Rows) -> float:
    """The forms of new lemmas that are given a known lemma with probability 0.9 or more."""
    asked = gold_analyses(test).items()
    new = [form for form, gold in asked if not any(model.knows(lemma) for lemma, _ in gold)]
    firsts = [word.analyses[0] for word in model.predict(new) if word.analyses]
    return sum(first.known_lemma and first.probability >= 0.9 for first in firsts) / len(new)


def measure(train: Rows, test: Rows, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        model = fit(train, Path(scratch), seed)
    trained = model.evaluate(train)["accuracy"]
    return model.evaluate(test) | {"forced": forced_share(model, test), "trained": trained}


def main(folder: Path, languages: list[str]) -> None:
    print("| Language | Known lemmas | BiGRU | New lemmas | Forced | ECE | Own rows |")
    print("| --- " * 7 + "|")
    for language in languages or sorted(path.stem for path in folder.glob("*.tsv")):
        train, test = split(read_unimorph(str(folder / f"{language}.tsv")))
        runs = [measure(train, test, seed) for seed in SEEDS]
        scores = {name: fmean(run[name] for run in runs) for name in runs[0]}
        known, new = (
            f"{scores[f'{kind}_lemma_accuracy']:.1%} of {scores[f'{kind}_lemma_forms']:,.0f}"
            for kind in ("known", "new")
        )
        print(
            f"| {language} | {known} | {peer_accuracy(train, test):.1%} | {new} "
            f"| {scores['forced']:.1%} | {scores['calibration_error']:.3f} "
            f"| {scores['trained']:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
