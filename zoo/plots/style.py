"""The colours and frames that all figures share."""

from itertools import cycle
from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#E69F00", "#0072B2", "#009E73", "#999999", "#CC79A7", "#D55E00", "#56B4E9", "#000000"]
MARKERS = "os^DvPX*<>"
LONGEST_LABEL = 40


def panels(title: str, rows: int, columns: int, size: Any, **options: Any) -> tuple[Figure, Any]:
    """A figure with a grid of axes. `size` is in inches."""
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for axis in axes.flat:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def heatmap(axis: Any, values: Any, limit: float, extent: tuple[float, ...]) -> None:
    """From blue at -`limit` to red at `limit`, with its scale beside it."""
    style = {"aspect": "auto", "interpolation": "nearest", "extent": extent}
    shown = axis.imshow(values, "RdBu_r", vmin=-(limit or 1), vmax=limit or 1, **style)
    axis.figure.colorbar(shown, cax=axis.inset_axes((1.02, 0, 0.02, 1)))


def series(names: Any) -> dict[Any, dict[str, Any]]:
    """A colour and a marker for each, so that neither alone has to tell them apart."""
    styles = zip(names, cycle(COLOURS), cycle(MARKERS), strict=False)
    return {name: {"color": colour, "marker": marker} for name, colour, marker in styles}


def legend_below(figure: Figure) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if labels:
        columns = min(len(labels), 6)
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def short(text: object, most: int = LONGEST_LABEL) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def as_label(measure: str) -> str:
    label = measure.replace("_", " ").capitalize()
    return label.replace("f1", "F1").replace("Mcc", "MCC").replace("R2", "R²")
