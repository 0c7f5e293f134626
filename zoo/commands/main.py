"""Parses the command line and runs a command. Heavy imports wait until one needs them."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from datamodules.errors import DataError
from zoo.errors import ZooError, did_you_mean
from zoo.garbage import collector_paused

# Commands that parse their own arguments, with their module and purpose.
CONFIGURED_COMMANDS = {
    "fit": ("lightning", "train a model from a config"),
    "validate": ("lightning", "score a trained model on a config's validation rows"),
    "test": ("lightning", "score a trained model on a config's test rows"),
    "predict": ("lightning", "run a trained model over a config's rows"),
    "search": ("search", "evolve a net for a labelled table"),
    "reproduce": ("reproduce", "rerun a paper's experiment"),
    "data": ("data", "list, build, fetch or push a corpus"),
}
MODEL_HELP = "a bundled name, a model folder, a .ckpt file, or owner/repo[@revision] on the hub"


def build_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(prog="zoo", description="Small modular models of language.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    listing = commands.add_parser("list", help="show the bundled models")
    listing.set_defaults(module="listing")

    run = commands.add_parser("run", help="predict")
    run.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    run.add_argument("text", metavar="TEXT", nargs="*", help="inputs")
    run.add_argument(
        "--input", metavar="FILE", help="one input a line, or a table; - is standard input"
    )
    run.add_argument("--incremental", action="store_true", help="show a parse after each word")
    run.set_defaults(module="run")

    evaluate = commands.add_parser("evaluate", help="score a model on a labelled file")
    evaluate.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    evaluate.add_argument("file", metavar="FILE")
    evaluate.set_defaults(module="evaluate")

    assemble = commands.add_parser("assemble", help="join a parser's subnets, or swap one")
    assemble.add_argument(
        "parts", metavar="MODEL", nargs="+", help="subnets or parsers; the last of each level wins"
    )
    assemble.add_argument("--output", metavar="DIR", required=True, help="the model folder")
    assemble.add_argument("--overwrite", action="store_true", help="replace the model in DIR")
    assemble.add_argument(
        "--word",
        metavar="NEW=KNOWN",
        action="append",
        default=[],
        help="add a word with a known word's features to the paper's parser",
    )
    assemble.set_defaults(module="assemble")

    push = commands.add_parser("push", help="upload a model to the Hugging Face hub")
    push.add_argument("names", metavar="MODEL owner/repo", nargs="*")
    push.add_argument("--all", metavar="OWNER", help="upload every bundled model as OWNER/NAME")
    push.add_argument("--public", action="store_true", help="make new repos public")
    push.set_defaults(module="push")

    export = commands.add_parser("export", help="write a feed-forward found net as ONNX")
    export.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    export.add_argument("--output", metavar="FILE", required=True)
    export.add_argument("--overwrite", action="store_true", help="replace FILE")
    export.set_defaults(module="export")

    for command in (run, evaluate, push, export):
        command.add_argument("--revision", help="a branch, tag or commit of MODEL on the hub")
    for command in (listing, run, evaluate):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
    for name, (_, purpose) in CONFIGURED_COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser, list(commands.choices)


def _dispatch(arguments: list[str]) -> int:
    parser, names = build_parser()
    command = arguments[0] if arguments else "-"
    if command in CONFIGURED_COMMANDS:
        with collector_paused():
            module = import_module(f"zoo.commands.{CONFIGURED_COMMANDS[command][0]}")
        return module.main(arguments)
    if command not in names and not command.startswith("-"):
        raise ZooError(f"There is no command {command!r}.{did_you_mean(command, names)}")
    options, rest = parser.parse_known_args(arguments)
    # argparse stops collecting TEXT at the first option: `zoo run MODEL --json WORD`.
    if command == "run" and (rest[:1] == ["--"] or not any(w[:1] == "-" != w for w in rest)):
        options.text += rest[1:] if rest[:1] == ["--"] else rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return import_module(f"zoo.commands.{options.module}").main(options)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    for package in ("zoo", "datamodules"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        # Lightning starts this command once for each process, and one of them speaks for all.
        logger.setLevel(logging.INFO if os.environ.get("LOCAL_RANK", "0") == "0" else logging.ERROR)
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ZooError, DataError) as error:
        print(f"zoo: {error}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"zoo: {place}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
