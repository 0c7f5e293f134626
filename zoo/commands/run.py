"""`zoo run`"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any

from datamodules.text import read_lines
from zoo import ZooError, load
from zoo.commands.tables import table_inputs

BATCH = 16_384
_encode = json.JSONEncoder(ensure_ascii=False).encode


def main(options: Namespace) -> int:
    texts, path = options.text, options.input
    if texts == ["-"] and path is None:
        texts, path = [], "-"
    if not texts and path is None:
        raise ZooError("Give some input: text, or --input FILE, or - for standard input.")
    if path not in (None, "-") and not Path(path).expanduser().exists():
        raise ZooError(f"There is no file {path!r}.")
    model = load(options.model)
    batches: Iterable[list[Any]] = [texts] if texts else []
    if model.task == "table":
        batches = table_inputs(model, texts, path)
    elif path is not None:
        batches = chain(batches, _as_they_arrive(read_lines(path)))
    if options.incremental and not hasattr(model, "stream"):
        raise ZooError(f"--incremental is for assembled parsers, and {options.model} is none.")
    show = _show_growing if options.incremental else _show
    refused = sum(show(model, batch, options.json) for batch in batches)
    if refused:
        print(f"zoo: {refused} of the inputs had to be refused.", file=sys.stderr)
    return 1 if refused else 0


def _show(model: Any, texts: list[Any], as_json: bool) -> int:
    """Returns how many were refused."""
    results = model.predict(texts)
    lines = [_encode(result.to_dict()) for result in results] if as_json else map(str, results)
    print("\n".join(lines), flush=True)
    return sum(result.error is not None for result in results)


def _show_growing(model: Any, texts: list[str], as_json: bool) -> int:
    def show(stream: Any, is_final: bool) -> None:
        expected = stream.expectations()
        if as_json:
            extras = {"expects": [own._asdict() for own in expected], "final": is_final}
            print(_encode(stream.parse.to_dict() | extras), flush=True)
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


def _as_they_arrive(lines: Iterator[str]) -> Iterator[list[str]]:
    """Batches of whatever has come in, so that a file runs in bulk and a pipe line by line."""
    waiting: Queue[str | Exception | None] = Queue(BATCH)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        items = [waiting.get() for _ in range(max(1, waiting.qsize()))]
        batch, last = [item for item in items if isinstance(item, str)], items[-1]
        if batch:
            yield batch
        if isinstance(last, Exception):
            raise last
        if last is None:
            return
