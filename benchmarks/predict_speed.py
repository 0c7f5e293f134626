"""Batched `predict` beside a BiGRU classifier, in words a second on one thread.

python benchmarks/predict_speed.py UNIMORPH_FOLDER
"""

import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import torch
from bigru import BiGRU
from timing import seconds

from datamodules.unimorph.reader import read_unimorph
from zoo import load

ROUNDS = 7


def main(folder: Path) -> None:
    torch.set_num_threads(1)
    print("| Language | Analyser | BiGRU | Ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for path in sorted(folder.glob("*.tsv")):
        rows = read_unimorph(str(path))
        forms = sorted(set(rows["form"]), key=hash)
        peer = BiGRU(rows).eval()  # its speed does not depend on its weights
        rivals = [partial(peer.predict, batch_size=size) for size in (128, 256, 1024)]
        contestants = [load(f"mcnam-{path.stem}").predict, *rivals]
        times = seconds(*(partial(predict, forms) for predict in contestants), rounds=ROUNDS)
        ours, *theirs = (len(forms) / duration for duration in times)
        ratios.append(ours / max(theirs))
        print(f"| {path.stem} | {ours:,.0f} | {max(theirs):,.0f} | {ratios[-1]:.2f} |", flush=True)
    print(f"| geometric mean | | | {geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
