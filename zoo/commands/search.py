"""`zoo search`"""

import logging
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from jsonargparse import Namespace
from tqdm import tqdm

from datamodules.base import CorpusDataModule
from zoo.commands import configs
from zoo.commands.config_parser import ConfigParser, placed
from zoo.commands.printing import format_scores
from zoo.commands.search_folder import SearchFolder, saved_identity
from zoo.commands.stopping import stoppable
from zoo.io.errors import ZooError
from zoo.io.files import Inputs
from zoo.nas import Search, Settings
from zoo.pretrained.folder import given_card

log = logging.getLogger(__name__)


def _parser() -> ConfigParser:
    parser = ConfigParser(
        prog="zoo search", description="Finds a small, accurate net for a labelled table."
    )
    add = parser.add_argument
    add("-c", "--config", action="config", help="A bundled config, such as nas-table, or a file.")
    add("--output", type=str, required=True, help="The folder for the best model and the rest.")
    add("--overwrite", action="store_true", help="Replace the model or the search in --output.")
    add("--resume", action="store_true", help="Carry on the search in --output.")
    add("--seed", type=int, default=0, help="Seeds the search, and the data unless it has a seed.")
    add("--card", type=dict[str, str | list[Any]], default={}, help="Facts for the model card.")
    parser.add_class_arguments(Settings, "search", skip={"seed"})
    parser.add_subclass_arguments(CorpusDataModule, "data", required=True)
    parser.add_placement_arguments()
    return parser


def main(arguments: Sequence[str]) -> int:
    if not arguments[1:]:
        raise ZooError("Give a config, as in: zoo search --config nas-table --data.path FILE ...")
    parser = _parser()
    given = configs.ConfigArguments(arguments[1:])
    options = parser.parse_args(given.expanded())
    if options.resume and (saved := saved_identity(options.output)) and "encoding" not in saved:
        _restore_earlier_defaults(options, saved)
    settings = Settings(**options.search.as_dict(), seed=options.seed)
    data = parser.instantiate_data(options)
    card = data.card | given_card(options.card)
    card["command"] = configs.command_line(["search"], arguments[1:])
    inputs: Inputs = [*given.input_paths(options), *data.input_files, *data.origin.files]
    folder = SearchFolder(options.output, options.overwrite, options.resume, inputs)
    again = "with --resume in place of --overwrite" if options.overwrite else "with --resume"
    with stoppable(f"To carry on from the last generation, repeat the command {again}."), folder:
        card["split"] = data.fingerprint
        with placed(options) as device:
            search = Search(data, settings, device, follow_global_seed=False)
            _evolve(search, folder, parser.reusable(options), data.fingerprint)
            best = folder.write_results(search, card)
    log.info("Saved the best net in %s", folder.path)
    print(f"{best.genome}\n{format_scores(best.card.get('metrics', {}))}".strip())
    return 0


def _restore_earlier_defaults(options: Any, saved: dict[str, Any]) -> None:
    """A search that 0.3 saved goes on as it began: with its sizes, encoding, task and split."""
    for name, value in {"population": 40, "generations": 15}.items():
        if options.search[name] == getattr(Settings, name):
            options.search[name] = saved.get(name, value)
    options.search.update(Namespace(screening=1, encoding="standard", calibrated=False))
    if "group" in options.data.init_args:
        options.data.init_args.group, options.data.init_args.task = "none", "classification"


def _evolve(search: Search, folder: SearchFolder, config: str, data: str) -> None:
    settings = search.settings
    identity = asdict(settings) | {"data": data}
    del identity["generations"], identity["seconds"]
    if folder.resume:
        folder.restore(search, identity)
    shown = "loss", search.outcome.main_score, "parameters", "trained"
    with tqdm(
        desc="Generation",
        total=settings.generations,
        initial=max(0, len(search.progress.history) - 1),
        bar_format="{desc} {n}/{total} |{bar}| [{elapsed}<{remaining}{postfix}]",
        mininterval=0.2 if sys.stderr.isatty() else 5,
    ) as bar:
        for line in search.generations():
            folder.remember(search, identity)
            folder.write_config(config)
            bar.set_postfix({name: line[name] for name in shown}, refresh=False)
            bar.update(line["generation"] - bar.n)
