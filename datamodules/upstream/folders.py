"""Gathers the files of an upstream folder into one file."""

import tarfile
from fnmatch import fnmatch
from importlib.resources.abc import Traversable
from io import BytesIO

from zoo.io.errors import ZooError


def distinct_lines(folder: Traversable, pattern: str) -> bytes:
    contents = _matching(folder, pattern).values()
    return b"\n".join(sorted({line for content in contents for line in content.splitlines()}))


def as_tar(folder: Traversable, pattern: str) -> bytes:
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in _matching(folder, pattern).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, BytesIO(content))
    return packed.getvalue()


def _matching(folder: Traversable, pattern: str) -> dict[str, bytes]:
    files = {file.name: file for file in folder.iterdir()} if folder.is_dir() else {}
    if not (names := sorted(name for name in files if fnmatch(name, pattern))):
        raise ZooError(f"{folder} holds no files like {pattern}.")
    return {name: files[name].read_bytes() for name in names}
