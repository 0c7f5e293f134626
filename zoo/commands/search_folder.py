"""The output folder of `zoo search`: the best net, the front, the history, and where to resume."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pandas import DataFrame

from zoo.io.errors import ZooError
from zoo.io.files import Inputs, csv_bytes
from zoo.nas.module import FoundNet
from zoo.nas.search import SIZE_COST, Search, SearchState
from zoo.pretrained.folder import FILES, FORMAT_VERSION
from zoo.tasks.scores import explain
from zoo.training.run_folder import RunOutput

EARLIER_SIZE_COST = 0.25
_TABLES = ("front.csv", "history.csv", "candidates.csv")


def saved_identity(output: str) -> dict[str, Any]:
    """Returns the settings of the search in a folder. `restore` reports a damaged one."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return {
            **json.loads(Path(output, "search/state.json").expanduser().read_bytes())["identity"]
        }
    return {}


class SearchFolder(RunOutput):
    def __init__(self, output: str, overwrite: bool, resume: bool, inputs: Inputs = ()) -> None:
        super().__init__(output, "search", overwrite, resume, inputs)
        self.state = self.records / "state.json"

    def check_start(self) -> None:
        self.check_run(self.state.exists(), [*_TABLES, "search/state.json", *self._front_files()])

    def _front_files(self) -> list[str]:
        return [name for file in FILES for name in self.matching(f"front/*-weights/{file}")]

    def remember(self, search: Search, identity: dict[str, Any]) -> None:
        state = {"format_version": FORMAT_VERSION, "identity": identity}
        with self.writing(self.state) as partial:
            partial.write_text(json.dumps(state | search.progress.to_plain()), encoding="utf-8")

    def restore(self, search: Search, identity: dict[str, Any]) -> None:
        if not self.state.exists():
            return
        try:
            state = json.loads(self.state.read_bytes())
            version, old = state["format_version"], state["identity"]
        except (ValueError, LookupError, TypeError):
            raise ZooError(f"{self.state} is damaged, so the search cannot be resumed.") from None
        if version > FORMAT_VERSION:
            raise ZooError(f"{self.state} is of a newer format. Upgrade connectionist-zoo.")
        for key in (key for key in old if old[key] != identity.get(key)):
            change = "other rows or another split" if key == "data" else f"{key} {old[key]}"
            raise ZooError(f"The search in {self.path} ran with {change}. Resume it as it began.")
        if "encoding" not in old:  # 0.3 saved it, which the next resumption must see too
            del identity["encoding"]
            if old.get("size_cost") is None:
                search.size_cost *= EARLIER_SIZE_COST / SIZE_COST
        search.progress = SearchState.from_plain(state)

    def write_results(self, search: Search, card: dict[str, Any]) -> FoundNet:
        best, front, candidates = search.best(), search.front(), search.progress.candidates
        models = search.finished(list(dict.fromkeys([best, *front])))
        front = [genome for genome in front if genome in models]
        models[best].card |= card
        files = self.model_files(models[best])
        score = search.outcome.main_score
        lines, names = [], {genome: f"{candidates[genome].parameters}-weights" for genome in front}
        for genome, name in names.items():
            model, candidate = models[genome], candidates[genome]
            model.card = card | model.card | {"name": name} if genome != best else model.card
            model.history = {}  # the best net's folder has it
            for file, content in model.folder_files(model.card.get("name") or name).items():
                files[f"front/{name}/{file}"] = content
            tests = {f"test_{s.name}": s.value for s in explain(model.card.get("metrics", {}))}
            validation = {"validation_loss": candidate.loss, f"validation_{score}": candidate.score}
            lines.append(
                {
                    "folder": f"front/{name}",
                    "parameters": candidate.parameters,
                    **validation,
                    **tests,
                    "genome": str(genome),
                }
            )
        tried = [
            {
                **{score if k == "score" else k: v for k, v in candidate._asdict().items()},
                "lr": genome.lr,
                "weight_decay": genome.weight_decay,
                "genome": str(genome),
            }
            for genome, candidate in candidates.items()
        ]
        for name, rows in zip(_TABLES, (lines, search.progress.history, tried), strict=True):
            files[name] = csv_bytes(DataFrame(rows))
        self.write(files, stale=self._front_files())
        return models[best]
