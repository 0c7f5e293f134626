"""The output folder of `zoo search`: the best net, the front, the history, and where to resume."""

import json
import shutil
from pathlib import Path
from typing import Any

from pandas import DataFrame

from zoo.io.errors import ZooError
from zoo.io.files import replacing, write_csv
from zoo.nas.model import FoundNet
from zoo.nas.search import Progress, Search
from zoo.pretrained import folder

_TABLES = ("front.csv", "history.csv", "candidates.csv")


class SearchFolder:
    def __init__(self, output: str, overwrite: bool, resume: bool) -> None:
        """Refuses a folder whose content would be replaced unasked."""
        self.path = Path(output).expanduser()
        self.state, self.front = self.path / "search" / "state.json", self.path / "front"
        if overwrite and resume:
            raise ZooError("Give either --overwrite or --resume, not both.")
        folder.check_writable(self.path)
        is_used = folder.holds_model(self.path) or self.state.exists()
        if is_used and not (overwrite or resume):
            raise ZooError(
                f"{self.path} already holds a model or a search. Add --overwrite to replace it, "
                "or --resume to carry on."
            )
        if resume and is_used and not self.state.exists():
            raise ZooError(f"{self.path} has a model, but no search to resume.")
        if resume and folder.holds_model(self.path):
            command = folder.read_config(self.path)["card"].get("command", "")
            if not str(command).startswith("zoo search"):
                raise ZooError(
                    f"The model in {self.path} is not the search's own any more. Move it."
                )
        others = (self.path / name for name in (*_TABLES, "front", "search/config.yaml"))
        if (
            not self.state.exists()
            and not overwrite
            and (clash := next(filter(Path.exists, others), None))
        ):
            raise ZooError(f"The search would replace {clash}. Choose another folder.")

    def remember(self, search: Search, identity: dict[str, Any], config: str) -> None:
        state = {"format_version": folder.FORMAT_VERSION, "identity": identity}
        contents = {
            "state.json": json.dumps(state | search.progress.to_plain()),
            "config.yaml": config,
        }
        for name, content in contents.items():
            with replacing(self.state.with_name(name)) as partial:
                partial.write_text(content, encoding="utf-8")

    def restore(self, search: Search, identity: dict[str, Any]) -> None:
        if not self.state.exists():
            return
        try:
            state = json.loads(self.state.read_bytes())
            version, old = state["format_version"], state["identity"]
        except (ValueError, LookupError, TypeError):
            raise ZooError(f"{self.state} is damaged, so the search cannot be resumed.") from None
        if version > folder.FORMAT_VERSION:
            raise ZooError(f"{self.state} is of a newer format. Upgrade connectionist-zoo.")
        for key in (key for key in old if old[key] != identity.get(key)):
            change = "other rows or another split" if key == "data" else f"{key} {old[key]}"
            raise ZooError(f"The search in {self.path} ran with {change}. Resume it as it began.")
        search.progress = Progress.from_plain(state)

    def write_results(self, search: Search, card: dict[str, Any]) -> FoundNet:
        best, front, candidates = search.best(), search.front(), search.progress.candidates
        models = search.finished(list(dict.fromkeys([best, *front])))
        front = [genome for genome in front if genome in models]
        models[best].card |= card
        models[best].save_pretrained(self.path)
        lines, names = [], {genome: f"{candidates[genome].parameters}-weights" for genome in front}
        for genome, name in names.items():
            model, own = models[genome], candidates[genome]
            model.card = card | model.card | {"name": name} if genome != best else model.card
            model.history = {}  # the best net's folder has it
            model.save_pretrained(self.front / name)
            tests = {
                f"test_{k}": v for k, v in model.card.get("metrics", {}).items() if k != "rows"
            }
            validation = {"validation_loss": own.loss, "validation_mcc": own.mcc}
            lines.append(
                {
                    "folder": f"front/{name}",
                    "parameters": own.parameters,
                    **validation,
                    **tests,
                    "genome": str(genome),
                }
            )
        for stale in self.front.glob("*-weights"):
            if stale.name not in names.values() and folder.holds_model(stale):
                shutil.rmtree(stale)
        tried = [
            {
                **own._asdict(),
                "lr": genome.lr,
                "weight_decay": genome.weight_decay,
                "genome": str(genome),
            }
            for genome, own in candidates.items()
        ]
        for name, rows in zip(_TABLES, (lines, search.progress.history, tried), strict=True):
            write_csv(DataFrame(rows), self.path / name)
        return models[best]
