"""Reads UTF-8 text line by line, from a file or from standard input."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datamodules.errors import DataError

MAX_LINE_LENGTH = 1_000_000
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
            raise DataError(f"{path} is not a whole gzip file: {error}") from None


def _checked(line: str, path: str, number: int) -> str:
    if _NOT_TEXT.search(line):
        raise DataError(f"{path}, line {number}: this is not UTF-8 text. Save it as UTF-8.")
    if len(line) > MAX_LINE_LENGTH:
        raise DataError(f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long.")
    return line
