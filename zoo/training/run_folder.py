"""The output folder of `zoo fit`: the model, and the records of its training."""

import shutil
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from zoo.io.errors import ZooError
from zoo.pretrained import folder

SPLIT, ALL_ROWS = "split", "all-rows"  # the phases of training


class RunFolder:
    def __init__(self, output: str | None, overwrite: bool, resume: bool) -> None:
        """Refuses a folder whose content would be replaced unasked."""
        if overwrite and resume:
            raise ZooError("Give either --overwrite or --resume, not both.")
        if resume and not output:
            raise ZooError("--resume needs the --output folder of the run.")
        self.path = Path(output).expanduser() if output else _unused_folder()
        self.records = self.path / "training"
        self.config, self._replaced = self.records / "config.yaml", self.records / "replaced"
        folder.check_writable(self.path)
        has_model = folder.holds_model(self.path)
        if (has_model or self.checkpoints()) and not (overwrite or resume):
            raise ZooError(
                f"{self.path} already holds {'a model' if has_model else 'an unfinished run'}. "
                "Add --overwrite to replace it, or --resume to carry on."
            )
        if resume and has_model and not self.checkpoints():
            raise ZooError(f"{self.path} has a model, but no checkpoint to resume from.")

    def check_start(self, start: str | None) -> None:
        """For a run that replaces the records."""
        if start and self.records.resolve() in Path(start).expanduser().resolve().parents:
            raise ZooError(f"--overwrite would remove {start}. Choose another --output.")

    def checkpoint(self, phase: str) -> Path:
        return self.records / f"{phase}.ckpt"

    def checkpoints(self) -> list[Path]:
        """Those that exist, the latest first."""
        return [path for path in map(self.checkpoint, (ALL_ROWS, SPLIT)) if path.exists()]

    def set_records_aside(self) -> None:
        """The old model's records stay, as it does, until the new model is saved."""
        logs = (self.records / phase for phase in (SPLIT, ALL_ROWS))
        # If some are already aside, those in place are from a failed attempt to replace the model.
        with TemporaryDirectory() as discarded:
            target = Path(discarded) if self._replaced.exists() else self._replaced
            for path in filter(Path.exists, (self.config, *logs, *self.checkpoints())):
                target.mkdir(exist_ok=True)
                shutil.move(path, target)

    def drop_replaced_records(self) -> None:
        shutil.rmtree(self._replaced, ignore_errors=True)


def _unused_folder() -> Path:
    folders = (Path("lightning_logs", f"version_{number}") for number in count())
    return next(path for path in folders if not path.exists())
