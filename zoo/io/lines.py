"""Reads UTF-8 text line by line, from a file or from standard input."""

import gzip
import re
import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from zoo.io.errors import ZooError

MAX_LINE_LENGTH = 1_000_000
BATCH_LINES, BATCH_CHARACTERS = 16_384, 1_000_000
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")


def read_lines(path: str) -> Iterator[str]:
    """The lines without their ends, as they arrive. "-" is standard input; ".gz" is unpacked."""
    # Escaping bad bytes, rather than raising on a block of them, lets us name their line.
    text: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "surrogateescape"}
    source = sys.stdin.fileno() if path == "-" else Path(path).expanduser()
    with (
        gzip.open(str(source), "rt", **text)
        if path.lower().endswith(".gz")
        else open(source, closefd=path != "-", **text)
    ) as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                yield _checked(line, path, number).removesuffix("\n")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ZooError(f"{path} is not a whole gzip file: {error}") from None


def line_batches(path: str) -> Iterator[list[str]]:
    """A file comes in full batches, and a pipe in batches of whatever has arrived."""
    lines, is_waiting = read_lines(path), lambda: True
    if path == "-" or not Path(path).expanduser().is_file():
        lines, is_waiting = _read_ahead(lines)
    batch, size = [], 0
    try:
        for line in lines:
            batch.append(line)
            size += len(line)
            if len(batch) == BATCH_LINES or size > BATCH_CHARACTERS or not is_waiting():
                yield batch
                batch, size = [], 0
    except ZooError:
        yield from [batch] if batch else []  # the lines before a bad one are still answered
        raise
    yield from [batch] if batch else []


def _read_ahead(lines: Iterator[str]) -> tuple[Iterator[str], Any]:
    """The same lines, and a function that tells whether another has arrived."""
    waiting: SimpleQueue[Any] = SimpleQueue()

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
                while waiting.qsize() > BATCH_LINES * 1000 // (1000 + len(line)):
                    time.sleep(0.002)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    def arrived() -> Iterator[str]:
        Thread(target=read, daemon=True).start()
        for item in iter(waiting.get, None):
            if isinstance(item, Exception):
                raise item
            yield item

    return arrived(), waiting.qsize


def _checked(line: str, path: str, number: int) -> str:
    if _NOT_TEXT.search(line):
        raise ZooError(f"{path}, line {number}: this is not UTF-8 text. Save it as UTF-8.")
    if len(line) > MAX_LINE_LENGTH:
        raise ZooError(f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long.")
    return line
