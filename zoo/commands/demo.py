"""`zoo demo`"""

import logging
import shlex
from argparse import Namespace
from pathlib import Path

from zoo import ZooError, list_models, load
from zoo.plots.demo.page import launch
from zoo.plots.demo.space import write_space

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    given = list(dict.fromkeys(options.models or list_models()))
    # Visitors see the names, so they leave out this machine's folders.
    names = [Path(name).resolve().name if Path(name).exists() else name for name in given]
    if len(set(names)) < len(names):
        raise ZooError("Two of the models have the same name. Rename a folder.")
    models = dict(zip(names, map(load, given), strict=True))
    if options.space is not None:
        write_space(models, folder := Path(options.space).expanduser())
        place = shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
        log.info(
            "Wrote %s. Upload it under a new name, as a public Space would stay public:", folder
        )
        log.info("hf upload OWNER/NAME %s --repo-type space --private", place)
        return 0
    page = launch(
        models,
        server_name="127.0.0.1",
        server_port=options.port,
        inbrowser=not options.no_browser,
        prevent_thread_lock=True,
    )
    print(page.local_url, flush=True)
    log.info("Ctrl-C stops the page.")
    page.block_thread()
    return 0
