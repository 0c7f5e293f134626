"""`zoo plot`"""

import logging
from argparse import Namespace
from inspect import signature
from itertools import islice
from typing import Any

from zoo import lesions, plots
from zoo.commands.labelled import read_labelled
from zoo.commands.opening import open_model
from zoo.io.errors import ZooError
from zoo.io.files import output_file
from zoo.io.lines import read_lines
from zoo.plots.similarity import MAX_POINTS
from zoo.plots.view import format_of

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    inputs = options.model, options.input
    outputs = [output_file(name, options.overwrite, inputs) for name in options.output]
    list(map(format_of, outputs))
    model = open_model(options)
    view = _sweep(model, options) if options.view == "lesions" else _view(model, options)
    for path in outputs:
        view.save(path)
        log.info("Wrote %s", path)
    return 0


def _view(model: Any, options: Namespace) -> plots.View:
    draw, texts = getattr(plots, options.view), list(options.text)
    takes = [name for name in signature(draw).parameters if name != "rows"]
    if options.view == "importance" and options.input is not None:
        rows = read_labelled(model, options.input, options.encoding, options.skip_bad_rows)
        return draw(model, rows)
    if options.input is not None:
        lines = read_lines(options.input, options.encoding)
        texts += islice(filter(None, map(str.strip, lines)), 100 * MAX_POINTS)
    if "words" in takes:
        return draw(model, texts if texts or options.input else None)
    if len(takes) == 1:
        if texts:
            raise ZooError(f"The view {options.view} takes no text.")
        return draw(model)
    if len(texts) != 1:
        raise ZooError(f"The view {options.view} takes one {takes[1]}, in quotes if need be.")
    return draw(model, texts[0], **({"level": options.level} if "level" in takes else {}))


def _sweep(model: Any, options: Namespace) -> plots.View:
    if options.input is None:
        raise ZooError("The view lesions needs labelled rows: give --input FILE_OR_CORPUS.")
    rows = read_labelled(model, options.input, options.encoding, options.skip_bad_rows)
    severities = options.severities or lesions.SEVERITIES
    settings = severities, options.repeats, options.noisy, options.seed
    return plots.lesions(lesions.sweep(model, rows, options.text or None, *settings))
