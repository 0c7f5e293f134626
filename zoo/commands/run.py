"""`zoo run`"""

import sys
from argparse import Namespace
from collections.abc import Iterable
from itertools import chain
from typing import Any

from datamodules.tables.streaming import TableStream, Unreadable
from zoo.commands.opening import open_model
from zoo.commands.printing import json_lines
from zoo.io.errors import ZooError
from zoo.io.lines import line_batches
from zoo.io.text import typed_row
from zoo.io.workbooks import local_file


def main(options: Namespace) -> int:
    texts, path = options.text, options.input
    if texts == ["-"] and path is None:
        texts, path = [], "-"
    if not texts and path is None:
        raise ZooError("Give some input: text, or --input FILE, or - for standard input.")
    if path not in (None, "-") and not local_file(path).exists():
        raise ZooError(f"There is no file {path!r}.")
    model = open_model(options)
    is_table = model.task == "table"
    batches: Iterable[list[Any]] = [list(map(typed_row, texts)) if is_table else texts]
    if path is not None:
        encoding = options.encoding
        rest = _table(model, path, encoding) if is_table else line_batches(path, encoding)
        batches = chain(batches, rest)
    if options.incremental and not hasattr(model, "stream"):
        raise ZooError(f"--incremental is for assembled parsers, and {options.model} is none.")
    show = _show_growing if options.incremental else _show
    refused = sum(show(model, batch, options.json) for batch in batches if batch)
    if refused:
        print(f"zoo: {refused} of the inputs had to be refused.", file=sys.stderr)
    return 1 if refused else 0


def _table(model: Any, path: str, encoding: str | None) -> TableStream:
    def is_pattern(line: str) -> bool:
        (result,) = model.predict([line])
        return result.error is None and len(result.unknown) < len(line.split())

    return TableStream(path, model.data_facts(), encoding, is_pattern)


def _show(model: Any, texts: list[Any], as_json: bool) -> int:
    """Prints a result for each input, and returns how many were refused."""
    results = model.predict(texts)
    if model.task == "table":
        for number, row in enumerate(texts):
            if isinstance(row, Unreadable):
                results[number] = model.codec.outcome.refusal(row.reason)
    lines = [json_lines(result.to_dict() for result in results)] if as_json else map(str, results)
    print("\n".join(lines), flush=True)
    return sum(result.error is not None for result in results)


def _show_growing(model: Any, texts: list[str], as_json: bool) -> int:
    def show(stream: Any, is_final: bool) -> None:
        expected = stream.expectations()
        if as_json:
            extras = {
                "expects": [expectation._asdict() for expectation in expected],
                "final": is_final,
            }
            print(json_lines([stream.parse.to_dict() | extras]), flush=True)
        elif is_final:
            print(f"Finished: {stream.parse}\n", flush=True)
        else:
            waiting = f"\n  expects {', '.join(map(str, expected))}" if expected else ""
            print(f"{stream.parse}{waiting}", flush=True)

    refused = 0
    for text in texts:
        stream = model.stream()
        for word in model.tokenise(text):
            if stream.feed(word).error is None:
                show(stream, is_final=False)
        refused += stream.finish().error is not None
        show(stream, is_final=True)
    return refused
