"""Reads UTF-8 text line by line, from a file or from standard input."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from datamodules.errors import DataError

MAX_LINE_LENGTH = 1_000_000
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")


def read_lines(path: str) -> Iterator[str]:
    """The lines without their ends, as they arrive. "-" is standard input."""
    source = sys.stdin.fileno() if path == "-" else Path(path).expanduser()
    # Escaping bad bytes, rather than raising on a block of them, lets us name their line.
    with open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if _NOT_TEXT.search(line):
                raise DataError(f"{path}, line {number}: this is not UTF-8 text. Save it as UTF-8.")
            if len(line) > MAX_LINE_LENGTH:
                raise DataError(f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long.")
            yield line.removesuffix("\n")
