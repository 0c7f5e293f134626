"""An MCNAM's weights, and its gates over training."""

from typing import Any

import numpy as np
import torch
from pandas import DataFrame, concat
from scipy.linalg import block_diag

from zoo.io.errors import ZooError, at_most
from zoo.mcnam.cells import Recurrent
from zoo.mcnam.module import MCNAM
from zoo.plots.similarity import MAX_MODULES
from zoo.plots.style import heatmap, legend_below, panels, series, short
from zoo.plots.view import View, opened

NAMED_ROWS = 50


@torch.no_grad()
def _matrices(model: MCNAM) -> dict[str, tuple[list[str] | None, np.ndarray]]:
    """Returns matrices with a column for each hidden unit. A gated cell shows its content's."""
    inputs, contexts, core = [], [], model.core
    for number, (layer, width) in enumerate(zip(core.layers, core.widths, strict=True)):
        if isinstance(layer, Recurrent):
            rows = slice(2 * width, 3 * width) if layer.weight_sets > 2 else slice(width)
            links = layer.recurrent * getattr(layer, "connected", 1)
            incoming, context = layer.input[0, rows], links[0, rows]
        else:
            incoming = torch.cat(list(core.layer_units(number).incoming), -1)[0]
            context = torch.zeros(width, width)
        inputs.append(incoming.numpy(force=True).T)
        contexts.append(context.numpy(force=True).T)
    most = max(map(len, inputs))
    roots, tags = model.output_units()
    return {
        "from input": (
            None,
            np.hstack([np.pad(matrix, ((0, most - len(matrix)), (0, 0))) for matrix in inputs]),
        ),
        "from context": (None, block_diag(*contexts)),
        "to roots": (roots.names, roots.weights.numpy(force=True)),
        "to inflections": (tags.names, tags.weights.numpy(force=True)),
    }


def weights(model: Any) -> View:
    """Shows the weights to and from each hidden unit, with the gates applied."""
    model = opened(model, MCNAM, "an MCNAM")
    matrices, spans = _matrices(model), model.core.spans
    at_most(5_000_000, sum(matrix.size for _, matrix in matrices.values()), "weights to show")
    heights = [
        0.4 + 0.135 * len(matrix) if names and len(matrix) <= NAMED_ROWS else 1.8
        for names, matrix in matrices.values()
    ]
    options = {"sharex": True, "height_ratios": heights}
    figure, axes = panels("Weights", len(matrices), 1, (8, 1.2 + sum(heights)), **options)
    modules = np.repeat(list(spans), [span.stop - span.start for span in spans.values()])
    tables = []
    for axis, (title, (names, matrix)) in zip(axes[:, 0], matrices.items(), strict=True):
        extent = -0.5, matrix.shape[1] - 0.5, len(matrix) + 0.5, 0.5
        heatmap(axis, matrix, float(np.quantile(abs(matrix), 0.995)), extent)
        for span in list(spans.values())[1:]:
            axis.axvline(span.start - 0.5, color="black", lw=1)
        if names and len(names) <= NAMED_ROWS:
            axis.set_yticks(
                range(1, 1 + len(names)), [short(name, 20) for name in names], size="x-small"
            )
        else:
            axis.locator_params(axis="y", integer=True)
        axis.set_ylabel(title.capitalize().replace(" ", "\n"))
        row, unit = np.indices(matrix.shape).reshape(2, -1)
        other = row + 1 if names is None else np.array(names)[row]
        columns = {"matrix": title, "module": modules[unit], "unit": unit + 1, "other": other}
        tables.append(DataFrame(columns | {"weight": matrix.ravel()}))
    axis.set_xticks([(span.start + span.stop - 1) / 2 for span in spans.values()], list(spans))
    axis.set_xlabel("Hidden units, by module")
    figure.align_ylabels()
    return View(figure, concat(tables, ignore_index=True))


def gates(model: Any) -> View:
    """Shows how far each task read each module, after each epoch."""
    model = opened(model, MCNAM, "an MCNAM")
    if not model.history.get("gates"):
        raise ZooError("This model has no record of learned gates. Try mcnam-adaptive-two-suffix.")
    at_most(MAX_MODULES, len(modules := model.core.spans), "modules to show")
    rows = [
        (epoch, module, task, gate)
        for epoch, tasks in enumerate(model.history["gates"], 1)
        for task, task_gates in tasks.items()
        for module, gate in zip(modules, task_gates, strict=True)
    ]
    table = DataFrame(rows, columns=["epoch", "module", "task", "gate"])
    size = max(7, 4 * len(modules)), 3.8 + 0.25 * (table.task.nunique() // 4)
    figure, (axes,) = panels("Gates during training", 1, len(modules), size, sharey=True)
    for axis, (module, records) in zip(axes, table.groupby("module", sort=False), strict=True):
        for number, (task, style) in enumerate(series(table.task.unique()).items()):
            line, marked = records[records.task == task], (number % 4 / 40, 0.1)
            axis.plot(line.epoch, line.gate, label=short(task, 14), markevery=marked, **style)
        axis.set(title=module, xlabel="Epoch", ylim=(-0.04, 1.04))
    axes[0].set_ylabel("Gate")
    return View(legend_below(figure), table)
