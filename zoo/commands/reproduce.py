"""`zoo reproduce`"""

import logging
from collections.abc import Sequence
from importlib import import_module
from inspect import signature

from zoo.commands import configs
from zoo.commands.stopping import stoppable
from zoo.io.errors import ZooError, did_you_mean
from zoo.studies import FIGURES, STUDIES

log = logging.getLogger(__name__)

MAX_NETWORKS = 1000


def main(arguments: Sequence[str]) -> int:
    _, name, *rest = [*arguments, ""][: max(2, len(arguments))]
    usage = f"zoo reproduce STUDY --output DIR [--help]. The studies are {', '.join(STUDIES)}."
    if name in ("-h", "--help"):
        print(f"usage: {usage}")
        return 0
    if name not in STUDIES:
        if not name or name.startswith("-"):
            raise ZooError(f"Name a study first: {usage}")
        raise ZooError(
            f"There is no study {name!r}.{did_you_mean(name, STUDIES) or f' Use {usage}'}"
        )
    _run(name, rest)
    return 0


def _run(name: str, arguments: Sequence[str]) -> None:
    from zoo.commands.config_parser import ConfigParser, placed
    from zoo.runtime.threads import one_core_each
    from zoo.studies.study import REPORT, StudyFolder
    from zoo.training.quiet import quiet_lightning

    study = import_module(STUDIES[name]).STUDY
    parser = ConfigParser(prog=f"zoo reproduce {name}", description=study.title)
    add = parser.add_argument
    add("--config", action="config", help="A YAML file with any of these settings.")
    add("--output", type=str, required=True, help="The folder for the results, figures and report.")
    add("--overwrite", action="store_true", help="Replace the results in --output.")
    add("--seed", type=int, default=0, help="Each value gives other data and networks.")
    for option, (default, purpose) in study.options.items():
        add(f"--{option}", type=type(default), default=default, help=purpose)
    if study.model:
        add("--networks", type=int, help="Networks for each condition.")
        add("--epochs", type=int, help="Epochs of training.")
        set_by_study = {"networks", "languages", "seed", "vocabulary", "path", *study.fixed}
        for key, kind in ("model", study.model), ("data", study.data):
            parser.add_class_arguments(kind, key, skip=set_by_study & {*signature(kind).parameters})
    parser.add_placement_arguments()
    parser.set_defaults(study.defaults)
    given = configs.ConfigArguments(arguments)
    settings = parser.parse_args(given.expanded())

    if study.model and (not 1 <= settings.networks <= MAX_NETWORKS or settings.epochs < 1):
        raise ZooError(f"Give from 1 to {MAX_NETWORKS} --networks, and 1 or more --epochs.")
    config, inputs = parser.reusable(settings), given.input_paths(settings)
    command = configs.command_line(["reproduce", name], arguments)
    folder = StudyFolder(settings.output, study, FIGURES[name], settings.overwrite, inputs)
    with stoppable("A study keeps no partial results, so run it again from the start."), folder:
        with quiet_lightning(), placed(settings) as device, one_core_each():
            findings = study.run(type(settings)(**vars(settings.clone()), device=device))
        print(folder.save(study, findings, command, config))
    log.info("Wrote %s", folder.path / REPORT)
