"""`zoo assemble`"""

import logging
from argparse import Namespace
from pathlib import Path
from shlex import join

from zoo.io.errors import ZooError
from zoo.parser import PaperParser, assemble
from zoo.pretrained import folder

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    output = Path(options.output).expanduser()
    folder.check_writable(output)
    if folder.holds_model(output) and not options.overwrite:
        raise ZooError(f"{output} already holds a model. Add --overwrite to replace it.")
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
    parser.card["command"] = join(["zoo", "assemble", *parts, *words, "--output", output.name])
    parser.save_pretrained(output)
    log.info("Saved the model in %s", output)
    return 0
