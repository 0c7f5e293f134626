"""The rule for every output folder: replace only what we wrote and is unchanged, and no input.

Before the work starts, `check` refuses a folder where any other file is in the way. If one turns up
later, it is moved to `kept/`, so that neither the file nor the work is lost.

A record gives the checksums that each of our files may have. A file's new checksum joins its old
one before the file is replaced, so the record is true wherever a kill falls. An empty list marks a
file from a release that kept no record: it may have been edited, so it also goes to `kept/`.
"""

import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Self

from zoo.io.checksums import checksum, file_checksum, saved_checksums
from zoo.io.errors import ZooError
from zoo.io.files import Inputs, check_not_input, input_files, is_among, replacing

log = logging.getLogger(__name__)

LOCK, RECORD, KEPT = ".zoo-lock", ".zoo-written.json", "kept"
SCRATCH, PENDING = ".saving", ".saved"


class OutputFolder:
    """Entering it takes its lock and runs `check_start`. Files are named relative to the folder.

    The record is stored as the file `record`. A model or a corpus that is saved alone needs none,
    since it holds its own checksums. `config` is the file where a run keeps its settings.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        inputs: Inputs = (),
        record: str | None = None,
        config: str = "config.yaml",
    ) -> None:
        self.path, self.inputs = Path(path).expanduser(), input_files(inputs)
        self._record_name = record
        self.configs = config, config.replace(".yaml", "-latest.yaml")
        self._accepted: dict[str, list[str]] = {}  # stored with the record's next change

    def __enter__(self) -> Self:
        from filelock import FileLock, Timeout

        if self.path.exists() and not self.path.is_dir():
            raise ZooError(f"{self.path} is a file, not a folder.")
        folders = self.path, *self.path.parents
        self._created = list(takewhile(lambda folder: not folder.exists(), folders))
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.path / LOCK, timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise ZooError(
                f"Another run is writing to {self.path}. Wait for it, or choose another folder."
            ) from None
        try:
            self._finish_pending()
            self.check_start()
        except BaseException:
            self._unlock()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._unlock()

    def __getstate__(self) -> dict[str, Any]:
        """Spawned DDP processes write under the lock of their parent."""
        return {**vars(self), "_lock": None}

    def _unlock(self) -> None:
        with suppress(OSError):  # filelock never accepts a lock on a file that has been removed
            (self.path / LOCK).unlink()
        self._lock.release()
        _remove_if_empty(self._created)

    # What is ours.

    def check_start(self) -> None:
        """A subclass refuses here what its job cannot write."""

    def record(self) -> dict[str, list[str]]:
        stored = {}
        if self._record_name:
            with suppress(OSError, ValueError, TypeError):  # without it, nothing counts as ours
                stored = dict(json.loads((self.path / self._record_name).read_bytes()))
        return stored | self._accepted

    def accept(self, checksums: Mapping[str, str]) -> None:
        """Counts these files as ours, for as long as they have these checksums."""
        record = self.record()
        self._accepted |= {name: [*record.get(name, ()), checksums[name]] for name in checksums}

    def accept_unrecorded(self, names: Iterable[str]) -> None:
        """Lets these files of an older release make way, though they may have been edited."""
        self._accepted |= {name: [] for name in self.existing(names)}

    def accept_saved(self, name: str, manifest: Mapping[str, Any], files: Iterable[str]) -> None:
        """Lets the files of a model or a corpus be replaced, if its manifest shows no change."""
        if (sums := saved_checksums(name, manifest)) is None:
            self.accept_unrecorded(files)
        else:
            self.accept({file: sums.get(file, "unknown") for file in files})

    def existing(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if os.path.lexists(self.path / name)]

    def matching(self, pattern: str) -> list[str]:
        return sorted(file.relative_to(self.path).as_posix() for file in self.path.glob(pattern))

    def replaceable(self, names: Iterable[str]) -> list[str]:
        """Returns those of the files that we wrote, that are unchanged, and that are no input."""
        record = self.record()
        return [
            name
            for name in names
            if record.get(name)
            and file_checksum(self.path / name) in record[name]
            and not is_among(self.path / name, self.inputs)
        ]

    def check(self, names: Iterable[str]) -> None:
        """Refuses if writing these files would replace any that is not ours to replace."""
        names, record = list(names), self.record()
        for folder in {self.path / parent for name in names for parent in Path(name).parents}:
            if os.path.lexists(folder) and not folder.is_dir():
                raise ZooError(f"{folder} is a file, not a folder.")
        for name in self.existing(names):
            check_not_input(self.path / name, self.inputs)
            if record.get(name) != [] and not self.replaceable([name]):
                cause = "has changed since it was saved" if name in record else "is not ours"
                raise ZooError(
                    f"{self.path / name} {cause}, and saving would replace it. Move it, or "
                    "choose another folder."
                )

    # Writing.

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives a file to write, which then takes the place of `path` in one step."""
        name = path.relative_to(self.path).as_posix()
        with replacing(path) as partial:
            yield partial
            self._keep_others([name])
            sums = {name: checksum(partial.read_bytes())}
            self.accept(sums)
            self._store({})
        self._store(sums)

    def write(self, files: Mapping[str, bytes], stale: Iterable[str] = ()) -> None:
        """Writes several files, all or nothing, and removes the `stale` ones that they outdate.

        They go to SCRATCH, which is committed by renaming it to PENDING. Whoever enters the folder
        next finishes moving them into place, if this process cannot.
        """
        scratch = self.path / SCRATCH
        sums = {name: checksum(content) for name, content in files.items()}
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            for name, content in files.items():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                with (scratch / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            self.accept(sums)
            self._store({})
            self.remove(name for name in stale if name not in files)
            scratch.rename(self.path / PENDING)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        self._finish_pending()
        self._store(sums)

    def config_name(self) -> str:
        """A run may start from its saved config. Its settings then go in a file beside that."""
        usual, latest = self.configs
        return latest if is_among(self.path / usual, self.inputs) else usual

    def write_config(self, text: str) -> None:
        name, content = self.config_name(), text.encode()
        is_unchanged = file_checksum(self.path / self.configs[0]) == checksum(content)
        if (is_unchanged or name == self.configs[0]) and self.replaceable(self.configs[1:]):
            self.remove(self.configs[1:])
        if file_checksum(self.path / name) != checksum(content) and not is_unchanged:
            if name != self.configs[0]:
                log.info("The config stays as it is. This run's is %s", self.path / name)
            with self.writing(self.path / name) as partial:
                partial.write_bytes(content)

    def move(self, name: str, target: str) -> None:
        """Renames one of our files."""
        self.remove([target])
        self._store({target: file_checksum(self.path / name)})
        (self.path / target).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).replace(self.path / target)
        self.remove([name])

    def claim(self, names: Iterable[str]) -> None:
        """Records files that a library has written for us."""
        if sums := {name: file_checksum(self.path / name) for name in names}:
            self._store(sums)

    def remove(self, names: Iterable[str]) -> None:
        """Removes files, and the folders that this leaves empty."""
        names = list(names)
        self._clear(names)
        self._store(dict.fromkeys(names))
        for name in names:
            _remove_if_empty(self.path / parent for parent in Path(name).parents[:-1])

    def _store(self, changes: Mapping[str, str | None]) -> None:
        """Gives each of these files one checksum in the record, or with None forgets the file."""
        if self._record_name:
            record = {name: sums for name, sums in self.record().items() if name not in changes}
            record |= {name: [value] for name, value in changes.items() if value}
            with replacing(self.path / self._record_name) as partial:
                partial.write_text(json.dumps(record, indent=1))
            self._accepted = {}

    def _finish_pending(self) -> None:
        pending = self.path / PENDING
        if pending.is_dir():
            files = sorted(filter(Path.is_file, pending.rglob("*")))
            names = [file.relative_to(pending).as_posix() for file in files]
            self._clear(names)  # first, so that old and new files never stand side by side
            for name in names:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(pending / name, self.path / name)
            shutil.rmtree(pending)

    def _clear(self, names: list[str]) -> None:
        self._keep_others(names)
        for name in self.existing(names):
            (self.path / name).unlink()

    def _keep_others(self, names: list[str]) -> None:
        ours = self.replaceable(names)
        if others := [name for name in self.existing(names) if name not in ours]:
            folders = (self.path / KEPT / str(number) for number in count(1))
            kept = next(
                folder
                for folder in folders
                if not any(os.path.lexists(folder / name) for name in others)
            )
            for name in others:
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.path / name, kept / name)
            log.warning("Moved to %s, as they may hold your changes: %s", kept, ", ".join(others))


def _remove_if_empty(folders: Iterable[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
