"""`zoo data`"""

import json
import logging
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datamodules.catalogue import corpora
from zoo import configs
from zoo.commands.configs import ConfigArguments
from zoo.io.errors import ZooError, did_you_mean

log = logging.getLogger(__name__)

USAGE = {
    "list": "[--json]",
    "build": "NAME --output DIR [--data.path FILE_OR_CLONES] [--seed N] [--overwrite]",
    "push": "NAME_OR_DIR owner/repo [--data.path FILE_OR_CLONES] [--seed N] [--public] [--force]",
    "fetch": "NAME",
}
_PUBLIC = "Make a new repo public, or push to one that is."
_FORCE = "Replace files that were written or edited on the hub."


def main(arguments: Sequence[str]) -> int:
    _, action, name, *rest = [*arguments, "", ""][: max(3, len(arguments))]
    usage = "\n".join(f"  zoo data {verb} {options}" for verb, options in USAGE.items())
    if action in ("-h", "--help") or (action != "list" and name in ("-h", "--help")):
        print(f"usage:\n{usage}")
    elif action not in USAGE or (action != "list" and name[:1] in ("", "-")):
        raise ZooError(f"Use one of these:\n{usage}")
    elif action == "list":
        _list(arguments[2:])
    elif action == "push" and name not in corpora() and Path(name).expanduser().is_dir():
        _push_folder(name, rest)
    elif name not in corpora() and (action == "fetch" or not configs.exists(name)):
        hint = did_you_mean(name, corpora()) or " `zoo data list` shows them."
        raise ZooError(f"There is no corpus {name!r}.{hint}")
    elif action == "fetch":
        _fetch(name, rest)
    else:
        _publish(action, name, rest)
    return 0


def _list(arguments: Sequence[str]) -> None:
    parser = ArgumentParser(prog="zoo data list")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    as_json = parser.parse_args(arguments).json
    for name, corpus in corpora().items():
        facts = {"name": name, "generated": corpus.is_generated, "summary": corpus.summary}
        line = f"{name:<28}{'generated' if corpus.is_generated else 'fetched':<11}{corpus.summary}"
        print(json.dumps(facts | {"license": corpus.card["license"]}) if as_json else line)


def _fetch(name: str, arguments: Sequence[str]) -> None:
    from datamodules.upstream.fetching import fetch

    ArgumentParser(prog=f"zoo data fetch {name}").parse_args(arguments)
    if corpora()[name].is_generated:
        raise ZooError(f"{name} is generated, so there is nothing to fetch. Use zoo data build.")
    print(*fetch(name).values(), sep="\n")


def _push_folder(name: str, arguments: Sequence[str]) -> None:
    from datamodules import publishing

    parser = ArgumentParser(prog=f"zoo data push {name}")
    parser.add_argument("repo", metavar="owner/repo")
    parser.add_argument("--public", action="store_true", help=_PUBLIC)
    parser.add_argument("--force", action="store_true", help=_FORCE)
    options = parser.parse_args(arguments)
    folder, repo, private = Path(name).expanduser(), options.repo, not options.public
    dataset, manifest = publishing.read(folder, name)
    if not manifest:
        raise ZooError(f"{name} was not written by zoo data build.")
    commit = publishing.upload(dataset, manifest, folder, repo, private, None, options.force)
    print(f"{repo}@{commit}")


def _publish(action: str, name: str, arguments: Sequence[str]) -> None:
    from datasets import disable_progress_bars

    from datamodules.base import CorpusDataModule
    from datamodules.origins import fetched
    from datamodules.publishing import CorpusFolder
    from datamodules.upstream.fetching import convert
    from zoo.commands.config_parser import ConfigParser

    disable_progress_bars()
    parser, corpus = ConfigParser(prog=f"zoo data {action} {name}"), corpora().get(name)
    add = parser.add_argument
    if action == "build":
        add("--output", type=str, required=True, help="The dataset folder.")
        add("--overwrite", action="store_true", help="Replace the corpus in --output.")
    else:
        add("repo", type=str, help="owner/repo")
        add("--public", action="store_true", help=_PUBLIC)
        add("--force", action="store_true", help=_FORCE)
    add("--seed", type=int, default=0, help="Seeds the generator or the split.")
    parser.add_subclass_arguments(CorpusDataModule, "data", required=True)
    given = ConfigArguments(arguments)
    config = (
        configs.corpus_config(name) if corpus else configs.read_config(name, given.has_other_rows)
    )
    options = parser.parse_args(["--data", json.dumps(config.get("data")), *given.options])
    data: Any = parser.instantiate_data(options)
    if action == "build":
        with CorpusFolder(options.output, options.overwrite, data.input_files):
            pass  # a refusal comes before any download or conversion
    with TemporaryDirectory() as scratch:
        if corpus and not corpus.is_generated and data.path != name:
            if (local := Path(data.path).expanduser()).is_dir():
                data.origin = fetched(name, convert(name, Path(scratch), local))
            source = f"{corpus.card['source']} Made from a local copy, which may be a sample."
            data.origin = data.origin._replace(card=corpus.card | {"source": source})
        elif not corpus and not data.card:
            keys = ("language", "license", "source", "credit")
            card = {key: fact for key, fact in config.get("card", {}).items() if key in keys}
            data.origin = data.origin._replace(card=card)
        if action == "push":
            commit = data.push_to_hub(options.repo, private=not options.public, force=options.force)
            print(f"{options.repo}@{commit}")
        else:
            data.save_dataset(options.output, options.overwrite)
            log.info("Saved %s in %s", data.manifest()["description"], options.output)
