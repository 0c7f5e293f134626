"""The commands and their arguments, but for those that take configs."""

import argparse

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


VIEWS = {
    "recognition": "an MCNAM's roots and inflections, phone by phone, for a WORD",
    "clusters": "a cluster tree of each module's states, for WORDs or a sample",
    "projection": "the same states, on their first two principal components",
    "weights": "an MCNAM's weights",
    "gates": "an adaptive MCNAM's gates over training",
    "parse": "a SENTENCE as nested phrases and clauses",
    "activity": "the labelling units of a parser's --level, word by word, for a SENTENCE",
    "hidden": "the same for each subnet's hidden units",
    "genome": "a found net's layers and links",
    "history": "its search's loss and chromosomes by generation",
    "front": "its search's Pareto front",
    "importance": "the columns that matter to it, in its test rows or in --input",
    "lesions": "any model's scores on --input, as its PARTs are damaged",
}


def _add_plot(commands: "argparse._SubParsersAction") -> argparse.ArgumentParser:
    plot = commands.add_parser(
        "plot",
        help="draw what happens inside a model",
        epilog="views:\n" + "\n".join(f"  {name:<13}{purpose}" for name, purpose in VIEWS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = plot.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("view", metavar="VIEW", choices=VIEWS, help="one of those below")
    add("text", metavar="TEXT", nargs="*", help="what the view takes")
    add(
        "--input",
        metavar="FILE",
        help="texts, one a line; or labelled rows, where a view needs them",
    )
    add(
        "--output",
        metavar="FILE",
        action="append",
        required=True,
        help="a .png, .svg or .pdf, or a .csv for the numbers; may be repeated",
    )
    add("--overwrite", action="store_true", help="replace FILE")
    add("--level", default="roles", help="phrase, structure, roles or interclause")
    add("--severities", type=float, nargs="+", help="for lesions; default: 0 0.25 0.5 0.75 1")
    add("--repeats", type=int, default=5, help="random lesions of each severity")
    add("--noisy", action="store_true", help="sweep the noise on all units, not the share silenced")
    plot.set_defaults(module="plot")
    return plot


def build_parser() -> tuple[argparse.ArgumentParser, list[str]]:
    purpose = "Small modular models of language."
    parser = argparse.ArgumentParser(prog="zoo", description=purpose, allow_abbrev=False)
    parser.add_argument("--import", metavar="MODULE", help="first import your own model classes")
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
    push.add_argument(
        "--public", action="store_true", help="make new repos public, or push to public ones"
    )
    push.add_argument("--force", action="store_true", help="replace files edited on the hub")
    push.set_defaults(module="push")

    export = commands.add_parser("export", help="write a feed-forward found net as ONNX")
    export.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    export.add_argument("--output", metavar="FILE", required=True)
    export.add_argument("--overwrite", action="store_true", help="replace FILE")
    export.set_defaults(module="export")

    plot = _add_plot(commands)

    demo = commands.add_parser("demo", help="open a playground in the browser")
    demo.add_argument("models", metavar="MODEL", nargs="*", help="default: the bundled models")
    demo.add_argument("--port", type=int, help="default: the first free one from 7860")
    demo.add_argument("--no-browser", action="store_true", help="only print the address")
    demo.add_argument("--space", metavar="DIR", help="write a hub Space instead of serving")
    demo.set_defaults(module="demo")

    for command in (run, evaluate, plot):
        add = command.add_argument
        add(
            "--lesion",
            metavar="PART[=SHARE]",
            action="append",
            default=[],
            help="silence a module, subnet or layer, or a share of its units",
        )
        add("--noise", type=float, help="disturb those units' weights instead; 1 is their own size")
        add("--seed", type=int, default=0, help="seeds the lesions")
        add("--encoding", help="of the file, such as cp1252; default: UTF-8, or UTF-16 with a BOM")
    for command in (evaluate, plot):
        command.add_argument(
            "--skip-bad-rows",
            action="store_true",
            help="leave out labelled rows that cannot be read",
        )
    for command in (run, evaluate, push, export, plot):
        command.add_argument("--revision", help="a branch, tag or commit of MODEL on the hub")
    for command in (listing, run, evaluate):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
    for name, (_, purpose) in CONFIGURED_COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser, list(commands.choices)
