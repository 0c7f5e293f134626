"""Parses the command line and runs a command. Heavy imports wait until one needs them."""

import csv
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from zoo.commands.arguments import CONFIGURED_COMMANDS, build_parser
from zoo.io.errors import ZooError, did_you_mean
from zoo.io.lines import MAX_LINE_LENGTH


def _import_for_user(module: str) -> None:
    """Runs a module that registers the user's own kinds. It may lie in the current folder."""
    sys.path.append(os.getcwd())
    try:
        import_module(module.removesuffix(".py"))
    except (ModuleNotFoundError, TypeError, ValueError) as error:
        raise ZooError(f"--import {module} failed: {error}") from None


def _dispatch(arguments: list[str]) -> int:
    parser, names = build_parser()
    while arguments[1:] and arguments[0].partition("=")[0] == "--import":
        arguments[:1] = arguments[0].split("=", 1)
        _import_for_user(arguments[1])
        del arguments[:2]
    command = arguments[0] if arguments else "-"
    if command in CONFIGURED_COMMANDS:
        return import_module(f"zoo.commands.{CONFIGURED_COMMANDS[command][0]}").main(arguments)
    if command not in names and not command.startswith("-"):
        raise ZooError(f"There is no command {command!r}.{did_you_mean(command, names)}")
    options, rest = parser.parse_known_args(arguments)
    # argparse stops collecting TEXT at the first option: `zoo run MODEL --json WORD`.
    if "text" in options and (rest[:1] == ["--"] or not any(w[:1] == "-" != w for w in rest)):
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
    except ZooError as error:
        print(f"zoo: {error}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"zoo: {place}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def launch() -> int:
    """`main`, for a process that does nothing else."""
    # Each pass of the collector walks the million objects of torch and Lightning. So passes are
    # made rare, and the last ones, which would take half of a short command's time, are skipped.
    gc.set_threshold(100_000)
    # Unwinding lets a command say how to carry on, and remove its partial files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        return main()
    finally:
        gc.freeze()
