"""A model's config.json and a corpus's corpus.json hold the checksums of their folder's files.

They show whether a file is as it was saved, wherever the folder has been copied or uploaded.
"""

import json
from collections.abc import Mapping
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

KEY = "sha256"


def checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def file_checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def with_manifest(
    files: Mapping[str, bytes], name: str, manifest: Mapping[str, Any]
) -> dict[str, bytes]:
    """Adds the manifest to the files. Its checksum of itself is that of all its other content."""
    sums = {file: checksum(content) for file, content in files.items()}
    plain = json.loads(_encoded({key: value for key, value in manifest.items() if key != KEY}))
    sums[name] = checksum(_encoded(plain | {KEY: sums}))
    return {**files, name: _encoded(plain | {KEY: sums})}


def saved_checksums(name: str, manifest: Mapping[str, Any]) -> dict[str, str] | None:
    """Returns the checksum that each file had when saved, or None for a folder of release 0.3.

    The manifest is listed too, unless it has been edited.
    """
    if not isinstance(stored := manifest.get(KEY), dict):
        return None
    sums = {file: value for file, value in stored.items() if file != name}
    if stored.get(name) == checksum(_encoded({**manifest, KEY: sums})):
        sums[name] = checksum(_encoded(manifest))
    return sums


def edited_file(path: Path, manifest: Mapping[str, Any]) -> bytes | None:
    """Returns the file's content, unless it is missing or known to be as it was saved."""
    sums = manifest.get(KEY)
    saved = sums.get(path.name) if isinstance(sums, dict) else None
    return None if file_checksum(path) in (None, saved) else path.read_bytes()


def _encoded(manifest: Mapping[str, Any]) -> bytes:
    text = json.dumps(manifest, ensure_ascii=False, separators=(",", ":"))
    return f"{text}\n".encode(errors="backslashreplace")
