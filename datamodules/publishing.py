"""A corpus as a dataset that stands alone: Parquet files, a card, and corpus.json."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Any

import yaml
from datasets import DatasetDict, load_dataset
from huggingface_hub import DatasetCardData, metadata_load, snapshot_download
from pyarrow import parquet

from zoo.io import hub
from zoo.io.checksums import edited_file, with_manifest
from zoo.io.errors import ZooError
from zoo.io.files import Inputs
from zoo.io.output_folder import PENDING, OutputFolder
from zoo.io.repos import CARD, card_text, hub_facts
from zoo.tasks.corpus import SPLITS

FORMAT_VERSION = 1
MANIFEST = "corpus.json"
_FILES = {split: f"data/{split}.parquet" for split in SPLITS}
_ALL_FILES = MANIFEST, CARD, *_FILES.values()


def serialise(name: str, dataset: DatasetDict, manifest: dict[str, Any]) -> dict[str, bytes]:
    """`datasets` cannot open an empty split, so only the manifest names those."""
    files, sizes = {}, {split: len(rows) for split, rows in dataset.items()}
    for split in filter(sizes.get, sizes):
        parquet.write_table(dataset[split].with_format("arrow")[:], content := BytesIO())
        files[_FILES[split]] = content.getvalue()
    manifest = {"format_version": FORMAT_VERSION, "splits": sizes, **manifest}
    return with_manifest(files | {CARD: _card(name, manifest).encode()}, MANIFEST, manifest)


def _card(name: str, manifest: Mapping[str, Any]) -> str:
    def block(content: Any) -> str:  # as code, so that a user's words stay text
        text = yaml.safe_dump(content, allow_unicode=True, sort_keys=False, width=96)
        return "\n".join(indent(line, "    ") for line in text.splitlines())

    card, sizes = manifest["card"], manifest["splits"]
    files = [{"split": split, "path": _FILES[split]} for split in sizes if sizes[split]]
    configs = [{"config_name": "default", "data_files": files}]
    header = DatasetCardData(**hub_facts(card), tags=["connectionist-zoo"], configs=configs)
    sections = [
        "# A corpus from connectionist-zoo",
        block({"rows": manifest["description"], "splits": sizes}),
        "It opens without that package:",
        f"    from datasets import load_dataset\n\n    load_dataset({name!r})",
        "## Source, licence and credit",
        block(card) if card else "None were given.",
        "## Settings",
        block(manifest["settings"]),
    ]
    return card_text(header, sections)


class CorpusFolder(OutputFolder):
    def __init__(self, path: str | os.PathLike[str], overwrite: bool, inputs: Inputs) -> None:
        super().__init__(path, inputs)
        self.overwrite = overwrite

    def check_start(self) -> None:
        if self.existing([MANIFEST]):
            manifest = _read_manifest(self.path)
            if not self.overwrite:
                raise ZooError(
                    f"{self.path} already holds a corpus. Add --overwrite to replace it."
                )
            self.accept_saved(MANIFEST, manifest, _ALL_FILES)
        self.check(_ALL_FILES)

    def save(self, dataset: DatasetDict, manifest: dict[str, Any]) -> None:
        self.write(serialise(self.path.resolve().name, dataset, manifest), stale=_ALL_FILES)


def _read_manifest(directory: Path, shown: str | None = None) -> dict[str, Any]:
    path = directory / MANIFEST
    name = f"The {MANIFEST} of {shown}" if shown else path
    kinds = {"splits": dict, "description": str, "card": dict, "settings": dict, "facts": dict}
    try:
        manifest = json.loads(path.read_bytes())
        is_newer = manifest["format_version"] > FORMAT_VERSION
        is_whole = is_newer or all(isinstance(manifest[key], kind) for key, kind in kinds.items())
    except (ValueError, LookupError, TypeError, RecursionError):
        is_whole = False
    if not is_whole:
        raise ZooError(f"{name} is damaged, or is not from connectionist-zoo.")
    if is_newer:
        raise ZooError(f"{name} is of a newer format. Upgrade connectionist-zoo.")
    return manifest


def read(directory: Path, shown: str) -> tuple[DatasetDict, dict[str, Any]]:
    """Reads any folder that `datasets` opens. The manifest is empty unless we wrote it."""
    if (directory / PENDING).exists():
        raise ZooError(f"The saving of {shown} was cut off. Build it again.")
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
    """Returns the licence and the language in the card of a dataset from elsewhere."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        header = metadata_load(directory / CARD) or {}
        found = {key: header[key] for key in ("language", "license") if header.get(key)}
        return {k: "; ".join(map(str, v if isinstance(v, list) else [v])) for k, v in found.items()}
    return {}


def download(repo: str, revision: str | None) -> Path:
    with hub.explained(repo, "dataset", revision):
        return Path(snapshot_download(repo, repo_type="dataset", revision=revision))


def upload(
    dataset: DatasetDict,
    manifest: dict[str, Any],
    source: Path | None,
    repo: str,
    private: bool,
    token: str | None,
    force: bool,
) -> str:
    """Pushes a corpus. If it was read from a folder of ours, edits to the card there go along."""
    is_ours = source and (source / MANIFEST).is_file()
    card = edited_file(source / CARD, _read_manifest(source)) if source and is_ours else None
    layout = hub.Layout("dataset", MANIFEST, _ALL_FILES, _read_manifest)
    return hub.upload(layout, serialise(repo, dataset, manifest), card, repo, private, token, force)
