"""`zoo assemble`"""

import logging
from argparse import Namespace
from pathlib import Path
from shlex import join

from zoo.io.errors import ZooError
from zoo.parser import PaperParser, assemble
from zoo.pretrained.folder import ModelFolder, holds_model

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    parser = assemble(*options.parts)
    for entry in options.word:
        word, _, like = entry.partition("=")
        if not isinstance(parser, PaperParser):
            raise ZooError("--word is for the paper's parser. This one reads any word.")
        if not like:
            raise ZooError(f"--word takes NEW=KNOWN, such as wolf=dog, not {entry!r}.")
        parser.add_word(word, like=like)
    words = [f"--word={entry}" for entry in options.word]
    parts = [Path(part).name for part in options.parts]
    name = Path(options.output).name
    parser.card["command"] = join(["zoo", "assemble", *parts, *words, "--output", name])
    with ModelFolder(options.output, inputs=options.parts) as output:
        if holds_model(output.path) and not options.overwrite:
            raise ZooError(f"{output.path} already holds a model. Add --overwrite to replace it.")
        output.save_model(parser)
    log.info("Saved the model in %s", output.path)
    return 0
