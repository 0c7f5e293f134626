"""Reads text line by line: from a file, a compressed file, a workbook or standard input."""

import codecs
import io
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from zoo.io.errors import ZooError
from zoo.io.workbooks import is_workbook, local_file, sheet_lines

MAX_LINE_LENGTH = 1_000_000
BATCH_LINES, BATCH_CHARACTERS = 16_384, 1_000_000
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")
_UNPACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}


def list_paths(path: Any) -> list[str]:
    """Turns one path, or several, into a list that has each once."""
    if not (paths := path if isinstance(path, list | tuple) else [path]):
        raise ZooError("The list of files is empty.")
    return list(dict.fromkeys(map(str, paths)))


def read_lines(path: str, encoding: str | None = None) -> Iterator[str]:
    """Yields the lines without their ends, as they arrive. The path "-" is standard input.

    Without an encoding, the text is UTF-8, or UTF-16 if it starts with that BOM. A workbook
    gives a line for each row, with tabs between the cells.
    """
    if is_workbook(path):
        yield from sheet_lines(path)
        return
    ending = Path(path).suffix.lower()
    with ExitStack() as opened:
        source = sys.stdin.fileno() if path == "-" else local_file(path)
        file = opened.enter_context(open(source, "rb", closefd=path != "-"))
        if ending not in _UNPACKERS:
            yield from _decoded(file, path, encoding)
            return
        library = import_module(_UNPACKERS[ending])
        damage = [getattr(library, name, OSError) for name in ("LZMAError", "BadZipFile")]
        try:
            unpacked = _only_member(file, path) if ending == ".zip" else library.open(file)
            yield from _decoded(opened.enter_context(unpacked), path, encoding)
        except (OSError, EOFError, RuntimeError, zlib.error, *damage) as error:
            raise ZooError(f"{path} is not a whole {ending} file: {error}") from None


def _only_member(file: Any, path: str) -> Any:
    from zipfile import ZipFile

    archive = ZipFile(file)
    names = [name for name in archive.namelist() if not re.search(r"^__MACOSX|/$|\.DS_Store", name)]
    if len(names) != 1:
        raise ZooError(f"{path} holds {len(names)} files. Unpack it, and give the one to read.")
    return archive.open(names[0])


def _decoded(file: Any, path: str, encoding: str | None) -> Iterator[str]:
    if encoding is None:
        has_bom = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        encoding = "UTF-16" if has_bom else "UTF-8"
    try:
        # Escaping bad bytes, rather than raising on a block of them, lets us name their line.
        text = io.TextIOWrapper(file, encoding, "surrogateescape")
    except LookupError:
        raise ZooError(f"There is no text encoding {encoding!r}. Try one like cp1252.") from None
    number = 1
    with text, suppress(UnicodeError):
        line = text.readline(MAX_LINE_LENGTH + 1).removeprefix("\ufeff")
        while line and not _NOT_TEXT.search(line):
            if len(line) > MAX_LINE_LENGTH:
                raise ZooError(f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long.")
            yield line.removesuffix("\n")
            number += 1
            line = text.readline(MAX_LINE_LENGTH + 1)
        if not line:
            return
    raise ZooError(
        f"{path}, line {number}: this is not {encoding} text. Save it as UTF-8, or name its "
        "encoding, as in --encoding cp1252."
    )


def line_batches(path: str, encoding: str | None = None) -> Iterator[list[str]]:
    """A file comes in full batches, and a pipe in batches of whatever has arrived."""
    lines, is_waiting = read_lines(path, encoding), lambda: True
    if path == "-" or not local_file(path).is_file():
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
    """Returns the same lines, and a function that tells whether another has arrived."""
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
