"""`zoo run`"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Thread

from datamodules.text import read_lines
from zoo import ZooError, load

BATCH = 16_384


def main(options: Namespace) -> int:
    texts, path = options.text, options.input
    if texts == ["-"] and path is None:
        texts, path = [], "-"
    if not texts and path is None:
        raise ZooError("Give some input: words, or --input FILE, or - for standard input.")
    if path not in (None, "-") and not Path(path).expanduser().exists():
        raise ZooError(f"There is no file {path!r}.")
    model = load(options.model)
    batches: Iterable[list[str]] = [texts] if texts else []
    if path is not None:
        batches = chain(batches, _as_they_arrive(read_lines(path)))
    encode = json.JSONEncoder(ensure_ascii=False).encode
    refused = 0
    for batch in batches:
        results = model.predict(batch)
        lines = (
            [encode(result.to_dict()) for result in results] if options.json else map(str, results)
        )
        print("\n".join(lines), flush=True)
        refused += sum(result.error is not None for result in results)
    if refused:
        print(f"zoo: {refused} of the inputs had to be refused.", file=sys.stderr)
    return 1 if refused else 0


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
