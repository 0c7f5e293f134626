"""The output folder of a run that can be resumed: the model, and the records of how it was made."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Self

from pytorch_lightning.utilities import rank_zero_only

from zoo.io.checksums import KEY
from zoo.io.errors import ZooError
from zoo.io.files import Inputs, is_among
from zoo.io.output_folder import RECORD
from zoo.pretrained.folder import FILES, WEIGHTS, ModelFolder, holds_model, read_config

SPLIT, ALL_ROWS = "split", "all-rows"  # the phases of training
_CHECKPOINTS = [f"training/{phase}.ckpt" for phase in (ALL_ROWS, SPLIT)]
_REPLACED = "training/replaced"
_DEFAULT_FOLDER = "ZOO_RUN_FOLDER"  # tells the processes that Lightning starts which one was chosen


class RunOutput(ModelFolder):
    """What the folders of `zoo fit` and `zoo search` share. The records lie in the folder `job`."""

    def __init__(
        self, path: str | os.PathLike[str], job: str, overwrite: bool, resume: bool, inputs: Inputs
    ) -> None:
        if overwrite and resume:
            raise ZooError("Give either --overwrite or --resume, not both.")
        super().__init__(path, inputs, record=f"{job}/{RECORD}", config=f"{job}/config.yaml")
        self.job, self.overwrite, self.resume = job, overwrite, resume

    @property
    def records(self) -> Path:
        return self.path / self.job

    def check_run(self, can_resume: bool, names: list[str]) -> None:
        """Checks that the run may write its model, its config and the files `names`."""
        has_model, record = holds_model(self.path), self.record()
        if (has_model or can_resume) and not (self.overwrite or self.resume):
            raise ZooError(
                f"{self.path} already holds {'a model' if has_model else 'an unfinished run'}. "
                "Add --overwrite to replace it, or --resume to carry on."
            )
        is_old = has_model and not record and KEY not in read_config(self.path)
        if self.resume and has_model:
            if not can_resume:
                raise ZooError(f"{self.path} has a model, but no {self.job} to resume.")
            if not (is_old or record.get(WEIGHTS) == [] or self.replaceable([WEIGHTS])):
                raise ZooError(
                    f"The model in {self.path} is not the {self.job}'s own any more. Move it."
                )
        if is_old or not self.resume:
            self.accept_model()
        if is_old or (can_resume and not record):
            self.accept_unrecorded([*names, *self.configs])
        self.check([*FILES, *names, self.config_name()])


class RunFolder(RunOutput):
    """The folder of `zoo fit`. Only the first DDP process checks, locks and writes."""

    def __init__(
        self,
        output: str | os.PathLike[str] | None,
        overwrite: bool = False,
        resume: bool = False,
        inputs: Inputs = (),
    ) -> None:
        if resume and not output:
            raise ZooError("--resume needs the --output folder of the run.")
        self._is_default = not output
        super().__init__(output or _default_folder(), "training", overwrite, resume, inputs)
        if resume:  # a run moves its own checkpoints on, also one that --ckpt_path names
            self.inputs = [file for file in self.inputs if not is_among(file, self.checkpoints())]

    def __enter__(self) -> Self:
        self._holds_lock = _is_first()
        if self._holds_lock:
            super().__enter__()
            self._older_logs = self._logs()
            if self._is_default:
                self._created.insert(0, self.path)
                os.environ[_DEFAULT_FOLDER] = str(self.path)
        return self

    def __exit__(self, *error: object) -> None:
        if self._holds_lock:
            if self._is_default:
                os.environ.pop(_DEFAULT_FOLDER, None)
            with suppress(OSError):  # on a full disk, the logs just stay for good
                self.claim({*self._logs()} - {*self._older_logs})
            super().__exit__(*error)

    def check_start(self) -> None:
        self.check_run(bool(self.checkpoints()), _CHECKPOINTS)

    def checkpoint(self, phase: str) -> Path:
        return self.records / f"{phase}.ckpt"

    def checkpoints(self) -> list[Path]:
        """Returns those that exist, the latest first."""
        return [self.path / name for name in self.existing(_CHECKPOINTS)]

    def begin(self, config: str | None, phase: str, is_fresh: bool) -> None:
        """Readies the records for training in `phase`. A fresh run starts from no checkpoint."""
        if not _is_first():
            return
        if self.overwrite and is_fresh:
            self._set_records_aside()
        if config is not None:
            self.write_config(config)
        self.remove([f"training/{ALL_ROWS}.ckpt"] if phase == SPLIT else [])

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        if _is_first():
            with super().writing(path) as partial:
                yield partial
        else:
            yield path.with_name(f"{path.name}.partial")

    def save_model(self, model: Any) -> None:
        if _is_first():
            super().save_model(model)
            self.remove(self.replaceable(self.matching(f"{_REPLACED}/**/*")))

    def _logs(self) -> list[str]:
        """Lightning writes these itself, each run's in a new folder."""
        return [
            name
            for phase in (SPLIT, ALL_ROWS)
            for file in ("metrics.csv", "hparams.yaml")
            for name in self.matching(f"training/{phase}/version_*/{file}")
        ]

    def _set_records_aside(self) -> None:
        """The old model's records stay, as it does, until the new model is saved."""
        names = self.replaceable([*self.configs, *_CHECKPOINTS, *self._logs()])
        # If some are already aside, those in place are from a failed attempt to replace the model.
        if not self.replaceable(self.matching(f"{_REPLACED}/**/*")):
            for name in names:
                self.move(name, name.replace("training", _REPLACED, 1))
        self.remove([*names, *_CHECKPOINTS])
        self._older_logs = self._logs()


def _is_first() -> bool:
    rank = getattr(rank_zero_only, "rank", 0)
    return rank == 0 and os.environ.get("NODE_RANK", "0") == "0"


def _default_folder() -> Path:
    """Making a folder either works or fails in one step, so no two runs get the same one."""
    if not _is_first():  # under another launcher, such a process has no use for the folder
        return Path(os.environ.get(_DEFAULT_FOLDER, "lightning_logs"))
    Path("lightning_logs").mkdir(exist_ok=True)
    for number in count():
        with suppress(FileExistsError):
            (path := Path("lightning_logs", f"version_{number}")).mkdir()
            break
    return path
