"""Finds what a DataModule's `path` names: files, a corpus, a dataset folder or a hub id."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from datasets import DatasetDict, Features

from datamodules import catalogue, publishing
from datamodules.upstream.fetching import fetch
from zoo.io.errors import ZooError
from zoo.io.repos import is_local, match_repo
from zoo.io.workbooks import local_file

_FILE_ENDINGS = r"[ct]sv|txt|tab|conllu?|jsonl?|parquet|gz|bz2|xz|zip|xls[xmb]?|ods|trn|dev|tst"


class Origin(NamedTuple):
    name: str  # for cards, so without this machine's folders
    card: dict[str, Any]  # the language, licence, source and credit, if they are known
    manifest: dict[str, Any]
    files: Sequence[str] = ()
    test_file: str | None = None
    dataset: DatasetDict | None = None

    @property
    def splits(self) -> DatasetDict | None:
        """The splits, if the origin is a dataset that has been split."""
        return self.dataset if self.manifest or len(self.dataset or ()) > 1 else None

    def rows(self) -> dict[str, list[Any]] | None:
        """Returns the training rows of a dataset, or None if the origin is files."""
        return None if self.dataset is None else self.dataset["train"].to_dict()


def find_origin(paths: Sequence[str], features: Features | None) -> Origin:
    if len(paths) != 1:
        for path in paths:
            if not local_file(path).exists() or local_file(path).is_dir():
                raise ZooError(f"There is no file {path!r}. Only files can be read together.")
        return Origin(", ".join(Path(path).name for path in paths), {}, {}, paths)
    (path,) = paths
    place, corpora = Path(path).expanduser(), catalogue.corpora()
    if path in corpora and not place.exists():
        if corpora[path].is_generated:
            made = corpora[path].datamodule()
            return _stored(path, made.dataset, made.manifest(), features)
        return fetched(path, fetch(path))
    repo = match_repo(path, _FILE_ENDINGS)
    if repo and not is_local(repo):
        return _in_folder(path, publishing.download(*repo.groups()), path, features)
    if place.is_dir():
        return _in_folder(place.resolve().name, place, path, features)
    return Origin(place.name, {}, {}, paths)


def fetched(name: str, files: dict[str, Path]) -> Origin:
    corpus = catalogue.corpora()[name]
    test_file = str(files[corpus.tested_on]) if corpus.tested_on in files else None
    return Origin(name, corpus.card, {}, [str(files["train"])], test_file)


def _in_folder(name: str, folder: Path, shown: str, features: Features | None) -> Origin:
    origin = _stored(name, *publishing.read(folder, shown), features)
    return origin if origin.manifest else origin._replace(card=publishing.header_facts(folder))


def _stored(
    name: str, dataset: DatasetDict, manifest: dict[str, Any], features: Features | None
) -> Origin:
    if features is not None:
        for split, rows in dataset.items():
            if missing := [column for column in features if column not in rows.features]:
                raise ZooError(f"{name} has no column {missing[0]!r}, so it is for another task.")
            if any(rows.data.column(column).null_count for column in features):
                raise ZooError(f"{name} has rows with missing values in its {split} split.")
            dataset[split] = rows = rows.select_columns(list(features))
            try:
                dataset[split] = rows if rows.features == features else rows.cast(features)
            except (TypeError, ValueError, NotImplementedError):
                raise ZooError(f"The columns of {name} must have the types {features}.") from None
    return Origin(name, manifest.get("card", {}), manifest, dataset=dataset)
