"""Turns upstream files, at pinned commits, into the plain files that the readers take."""

import logging
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from datamodules.catalogue import NamedCorpus, corpora
from datamodules.upstream.folders import as_tar, distinct_lines
from datamodules.upstream.propbank import join_propbank
from datamodules.upstream.ratings import mean_ratings
from zoo.io.errors import ZooError

log = logging.getLogger(__name__)

TIMEOUT = 60  # seconds of silence
_ENDINGS: dict[str | None, str] = {"lines": "txt", "tar": "tar"}


def cache_home() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "connectionist-zoo"
    return Path(os.environ.get("ZOO_CACHE") or home).expanduser()


def cache_folder(name: str) -> Path:
    commits = "-".join(commit[:12] for commit in corpora()[name].repos.values())
    return cache_home() / f"{name}-{commits}"


def fetch(name: str) -> dict[str, Path]:
    """Returns the file of each split, in the cache."""
    folder = cache_folder(name)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            convert(name, made := Path(scratch, name))
            if not folder.is_dir():  # another process may have been quicker
                made.rename(folder)
    return {file.stem: file for file in sorted(folder.iterdir())}


def convert(name: str, folder: Path, clones: Path | None = None) -> dict[str, Path]:
    """Writes a file for each split, from downloads or from the local repositories in `clones`."""
    corpus = corpora()[name]
    ending = "conllu" if corpus.package == "treebank" else _ENDINGS.get(corpus.conversion, "tsv")
    with TemporaryDirectory() as scratch:
        try:
            contents = _contents(corpus, clones, Path(scratch))
        except (zipfile.BadZipFile, UnicodeDecodeError) as error:
            raise ZooError(f"The upstream files of {name} are damaged: {error}") from None
    folder.mkdir(parents=True, exist_ok=True)
    files = {split: folder / f"{split}.{ending}" for split in contents}
    for split, file in files.items():
        file.write_bytes(contents[split])
    return files


def _contents(corpus: NamedCorpus, clones: Path | None, scratch: Path) -> dict[str, bytes]:
    def clone(repo: str) -> Path:
        assert clones is not None
        folder = clones / repo.partition("/")[2]
        return folder if folder.is_dir() else clones

    if corpus.conversion == "propbank":  # of over 2,000 small files
        if clones is not None:
            return join_propbank(*map(clone, corpus.repos))
        archives = (
            _download(f"{repo}/archive/{commit}.zip", scratch / commit)
            for repo, commit in corpus.repos.items()
        )
        with _opened(next(archives)) as treebank, _opened(next(archives)) as propbank:
            return join_propbank(treebank, propbank)

    first, *_ = corpus.repos

    if corpus.conversion in _ENDINGS:  # of all the files in a folder that match a pattern
        folder, _, pattern = corpus.files["train"][0].rpartition("/")
        gather = distinct_lines if corpus.conversion == "lines" else as_tar
        if clones is not None:
            return {"train": gather(clone(first) / folder, pattern)}
        archive = _download(f"{first}/archive/{corpus.repos[first]}.zip", scratch / "archive")
        with _opened(archive) as top:
            return {"train": gather(top / folder, pattern)}

    def read(place: str) -> bytes:
        """A file of another repository than the first is written as repository:path."""
        repo, _, path = place.rpartition(":")
        repo = repo or first
        if clones is not None:
            return (clone(repo) / path).read_bytes()
        return _download(f"{repo}/raw/{corpus.repos[repo]}/{path}", scratch / "file").read_bytes()

    if corpus.conversion == "ratings":
        return {"train": mean_ratings(read(corpus.files["train"][0]))}
    return {split: b"\n".join(map(read, paths)) for split, paths in corpus.files.items()}


@contextmanager
def _opened(archive: Path) -> Iterator[zipfile.Path]:
    with zipfile.ZipFile(archive) as content:
        yield next(zipfile.Path(content).iterdir())


def _download(path: str, target: Path) -> Path:
    url = f"{os.environ.get('ZOO_GITHUB', 'https://github.com').rstrip('/')}/{path}"
    log.info("Fetching %s", url)
    try:
        with urlopen(url, timeout=TIMEOUT) as response, target.open("wb") as file:
            shutil.copyfileobj(response, file)
            if getattr(response, "length", None):
                raise OSError("it was cut short")
    except (OSError, HTTPException) as error:
        raise ZooError(
            f"Could not fetch {url}: {error}. If you have the data, give --data.path."
        ) from None
    return target
