"""parser-en beside spaCy on one thread: in batches, and word by word.

python benchmarks/parser_speed.py DEV.conllu [MODEL]
"""

import gc
import sys
from functools import partial
from itertools import chain
from typing import Any

import spacy_roles
import torch
from timing import seconds

from datamodules.treebank.conversion import read_treebank
from zoo import load

ROUNDS = 5


def stream(model: Any, texts: list[list[str]], read: bool) -> None:
    for words in texts:
        sentence = model.stream()
        for word in words:
            parse = sentence.feed(word)
            if read:
                _ = parse.clauses


def reparse(texts: list[list[str]]) -> None:
    for words in texts:
        for end in range(len(words)):
            spacy_roles.parse_one(words[: end + 1])


def main(path: str, name: str = "parser-en") -> None:
    torch.set_num_threads(1)
    model: Any = load(name)
    sentences = [row["words"] for row in read_treebank(path).rows]
    count = sum(map(len, sentences))
    gc.freeze()
    # Fresh copies, so that no round finds its words already looked up.
    copies = [load(name) for _ in range(ROUNDS)]
    peers = (partial(spacy_roles.parse, sentences, size) for size in (32, 128, 512))
    ours, *theirs = seconds(lambda: copies.pop().predict(sentences), *peers)
    print(
        f"Words a second: {count / ours:,.0f}, spaCy {count / min(theirs):,.0f}, "
        f"ratio {min(theirs) / ours:.2f}\n"
    )

    print("| Words | ms a word | Also reading the parse | spaCy | Ratios |\n" + "| --- " * 5 + "|")
    running = list(chain.from_iterable(sentences))
    for length in (10, 40, 200, 1000, 5000):
        texts = [words[:length] for words in sentences if length <= len(words) <= 1.2 * length]
        texts = texts[: 800 // length] or [running[:length]]
        contestants = [partial(stream, model, texts, False)]
        if length <= 200:
            contestants += [partial(stream, model, texts, True), partial(reparse, texts)]
        times = [1000 * time / (len(texts) * length) for time in seconds(*contestants)]
        ratios = ", ".join(f"{times[-1] / time:.1f}" for time in times[:-1])
        cells = [f"{time:.2f}" for time in times] + [""] * (3 - len(times))
        print(f"| {length:,} | {' | '.join(cells)} | {ratios} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
