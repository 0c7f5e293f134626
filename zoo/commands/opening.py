"""Opens the model that a command names, with the lesions that it asks for."""

from argparse import Namespace
from typing import Any

from zoo import ZooError, load


def open_model(options: Namespace) -> Any:
    model = load(options.model, options.revision)
    for entry in options.lesion:
        from zoo.lesions import lesion

        part, _, text = entry.partition("=")
        try:
            share = float(text or 1)
        except ValueError:
            raise ZooError(f"--lesion takes PART or PART=SHARE, not {entry!r}.") from None
        model = lesion(model, part, share, options.noise, options.seed)
    if options.noise is not None and not options.lesion:
        raise ZooError("--noise needs a --lesion to apply to.")
    return model
