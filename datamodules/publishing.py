"""A corpus as a dataset that stands alone: Parquet files, a card, and corpus.json."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Any

import yaml
from datasets import DatasetDict, load_dataset
from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    errors,
    metadata_load,
    snapshot_download,
)
from pyarrow import parquet

from zoo.io.errors import ZooError
from zoo.tasks.corpus import SPLITS

FORMAT_VERSION = 1
MANIFEST, CARD, _SCRATCH = "corpus.json", "README.md", ".saving"
_FILES = {split: f"data/{split}.parquet" for split in SPLITS}


def serialise(name: str, dataset: DatasetDict, manifest: dict[str, Any]) -> dict[str, bytes]:
    """`datasets` cannot open an empty split, so only the manifest names those."""
    files, sizes = {}, {split: len(rows) for split, rows in dataset.items()}
    for split in filter(sizes.get, sizes):
        parquet.write_table(dataset[split].with_format("arrow")[:], content := BytesIO())
        files[_FILES[split]] = content.getvalue()
    manifest = {"format_version": FORMAT_VERSION, "splits": sizes, **manifest}
    files[MANIFEST] = json.dumps(manifest, ensure_ascii=False).encode()
    return files | {CARD: _card(name, manifest).encode()}


def _card(name: str, manifest: Mapping[str, Any]) -> str:
    def dumped(content: Any) -> str:
        return yaml.safe_dump(content, allow_unicode=True, sort_keys=False, width=96)

    def block(content: Any) -> str:  # as code, so that a user's words stay text
        return "\n".join(indent(line, "    ") for line in dumped(content).splitlines())

    card, sizes = manifest["card"], manifest["splits"]
    files = [{"split": split, "path": _FILES[split]} for split in sizes if sizes[split]]
    header = {key: card[key] for key in ("language", "license") if key in card}
    header |= {
        "tags": ["connectionist-zoo"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    sections = [
        f"---\n{dumped(header)}---",
        "# A corpus from connectionist-zoo",
        block({"rows": manifest["description"], "splits": sizes}),
        "It opens without that package:",
        f"    from datasets import load_dataset\n\n    load_dataset({name!r})",
        "## Source, licence and credit",
        block(card) if card else "None were given.",
        "## Settings",
        block(manifest["settings"]),
    ]
    return "\n\n".join(sections) + "\n"


def check_writable(directory: Path, overwrite: bool) -> None:
    clashes = [own for own in (CARD, *_FILES.values()) if (directory / own).exists()]
    if (directory / MANIFEST).exists():
        _read_manifest(directory)
        if not overwrite:
            raise ZooError(f"{directory} already holds a corpus. Add --overwrite to replace it.")
    elif clashes:
        raise ZooError(f"Saving would replace {directory / clashes[0]}. Choose another folder.")


def write(directory: Path, files: Mapping[str, bytes]) -> None:
    """The old corpus stays until all of the new one is on disk, and the two never mix."""
    scratch = directory / _SCRATCH
    try:
        for parent in scratch, directory:
            (parent / "data").mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (scratch / name).write_bytes(content)
        for name in CARD, *_FILES.values():
            (directory / name).unlink(missing_ok=True)
        for name in MANIFEST, *(own for own in files if own != MANIFEST):
            (scratch / name).replace(directory / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _read_manifest(directory: Path) -> dict[str, Any]:
    path = directory / MANIFEST
    kinds = {"splits": dict, "description": str, "card": dict, "settings": dict, "facts": dict}
    try:
        manifest = json.loads(path.read_bytes())
        is_newer = manifest["format_version"] > FORMAT_VERSION
        is_whole = is_newer or all(isinstance(manifest[key], kind) for key, kind in kinds.items())
    except (ValueError, LookupError, TypeError, RecursionError):
        is_whole = False
    if not is_whole:
        raise ZooError(f"{path} is damaged, or is not from connectionist-zoo.")
    if is_newer:
        raise ZooError(f"{path} is of a newer format. Upgrade connectionist-zoo.")
    return manifest


def read(directory: Path, shown: str) -> tuple[DatasetDict, dict[str, Any]]:
    """Any folder that `datasets` opens. The manifest is empty unless this package wrote it."""
    manifest = _read_manifest(directory) if (directory / MANIFEST).exists() else {}
    try:
        with TemporaryDirectory() as cache:  # no copy of a user's rows is left behind
            found = load_dataset(os.path.abspath(directory), cache_dir=cache, keep_in_memory=True)
    except Exception as error:  # its errors have no common base
        cause = re.sub(
            r"<.*? object at 0x\w+>", "it", " ".join(str(error.__cause__ or error).split())
        )[:300]
        raise ZooError(f"{shown} does not open as a dataset: {cause}") from None
    if "train" not in found or found.keys() - {*SPLITS}:
        raise ZooError(
            f"{shown} has the splits {', '.join(found)}. It needs train, and may have validation "
            "and test."
        )
    names = [name for name in SPLITS if name in found or name in manifest.get("splits", ())]
    return DatasetDict(
        {name: found.get(name, found["train"].select([])) for name in names}
    ), manifest


def header_facts(directory: Path) -> dict[str, str]:
    """The licence and the language in the card of a dataset from elsewhere."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        header = metadata_load(directory / CARD) or {}
        found = {key: header[key] for key in ("language", "license") if header.get(key)}
        return {k: "; ".join(map(str, v if isinstance(v, list) else [v])) for k, v in found.items()}
    return {}


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.RepositoryNotFoundError:
        raise ZooError(
            f"There is no file or folder {repo!r} here, and no such dataset on the hub. If it is "
            "private or gated, log in with `hf auth login`, or set HF_TOKEN."
        ) from None
    except (errors.HTTPError, OSError, errors.HFValidationError) as error:
        raise ZooError(f"The transfer of {repo} failed: {' '.join(str(error).split())}") from None


def download(repo: str, revision: str | None) -> Path:
    with _explained(repo):
        return Path(snapshot_download(repo, repo_type="dataset", revision=revision))


def upload(files: Mapping[str, bytes], repo: str, private: bool, token: str | None) -> str:
    api = HfApi(token=token)
    if repo.count("/") != 1:
        raise ZooError(f"A repo is named owner/repo, not {repo!r}.")
    with _explained(repo):
        repo = api.create_repo(repo, repo_type="dataset", private=private, exist_ok=True).repo_id
        present = {*api.list_repo_files(repo, repo_type="dataset")}
        if MANIFEST not in present and present - {".gitattributes", CARD}:
            raise ZooError(f"{repo} holds another dataset, which pushing would replace.")
        changes: list[Any] = [CommitOperationAdd(*file) for file in files.items()]
        changes += map(CommitOperationDelete, present & {*_FILES.values()} - files.keys())
        message = "Upload the corpus"
        return api.create_commit(repo, changes, repo_type="dataset", commit_message=message).oid
