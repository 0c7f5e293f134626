"""`zoo demo`"""

import logging
from argparse import Namespace
from pathlib import Path

from zoo import ZooError, list_models, load
from zoo.plots.demo.page import launch
from zoo.plots.demo.space import write_space

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    given = list(dict.fromkeys(options.models or list_models()))
    # Visitors see the names, so they leave out this machine's folders.
    names = [Path(own).resolve().name if Path(own).exists() else own for own in given]
    if len(set(names)) < len(names):
        raise ZooError("Two of the models have the same name. Rename a folder.")
    models = dict(zip(names, map(load, given), strict=True))
    if options.space is not None:
        write_space(models, Path(options.space).expanduser())
        log.info(
            "Wrote %s. Upload it with: hf upload OWNER/NAME DIR --repo-type space", options.space
        )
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
