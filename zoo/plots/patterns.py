"""Which orders of phrases are grammatical."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure


def grammaticality(title: str, labels: Mapping[str, int], categories: tuple[str, ...]) -> Figure:
    """Draws a panel for each fourth phrase, with the first two down and the third across."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    figure.suptitle(title)
    pairs = [f"{a} {b}" for a in categories for b in categories]
    for axis, last in zip(
        figure.subplots(1, len(categories), sharey=True), categories, strict=True
    ):
        cells = np.array(
            [[labels[f"{pair} {third} {last}"] for third in categories] for pair in pairs]
        )
        axis.pcolormesh(cells, cmap="Blues", vmin=-0.08, vmax=1.2, ec="white", lw=0.5)
        axis.set_title(f"... {last}", size="medium")
        axis.set_xticks(np.arange(len(categories)) + 0.5, categories, rotation=90, size="small")
        axis.set_yticks(np.arange(len(pairs)) + 0.5, pairs, size="x-small")
        axis.set_ylim(len(pairs), 0)
    figure.supxlabel("Third phrase")
    figure.supylabel("First and second phrase")
    return figure
