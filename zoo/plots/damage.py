"""What a sweep of lesions broke."""

from collections.abc import Sequence

from pandas import DataFrame

from zoo.io.errors import ZooError
from zoo.plots.style import as_label, legend_below, panels, series
from zoo.plots.view import View

# A sweep shows the first of these groups of which it has anything.
MEASURES = [
    ("root_accuracy", "inflection_accuracy"),
    ("phrase_f1", "clause_f1", "role_f1", "interclause_f1"),
    ("mcc", "accuracy"),
    ("r2",),
]
SEVERITIES = {"share": "Share of units silenced", "noise": "Noise on the weights"}


def lesions(sweep: DataFrame, measures: Sequence[str] | str | None = None) -> View:
    """The table from `zoo.lesions.sweep`: means, with a band over all repeats."""
    found = ([name for name in group if name in sweep] for group in MEASURES)
    measures = [measures] if isinstance(measures, str) else measures or next(filter(None, found))
    for missing in (name for name in measures if name not in sweep):
        raise ZooError(f"The sweep has no {missing!r}. It has {', '.join(sweep.columns[3:])}.")
    severity, size = (
        next(column for column in SEVERITIES if column in sweep),
        max(7, 3.2 * len(measures)),
    )
    figure, (axes,) = panels("Scores after lesions", 1, len(measures), (size, 4), sharey=True)
    for axis, measure in zip(axes, measures, strict=True):
        for part, style in series(sweep.part.unique()).items():
            scores = sweep[sweep.part == part].groupby(severity)[measure]
            mean = scores.mean()
            axis.plot(mean, label=part, **style)
            axis.fill_between(mean.index, scores.min(), scores.max(), fc=style["color"], alpha=0.2)
        axis.set(title=as_label(measure), xlabel=SEVERITIES[severity])
    scores = sweep[list(measures)].to_numpy()
    axis.set_ylim(min(0, scores.min()) - 0.03, max(1, scores.max()) + 0.03)
    return View(legend_below(figure), sweep)
