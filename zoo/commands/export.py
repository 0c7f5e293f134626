"""`zoo export`"""

import logging
from argparse import Namespace
from pathlib import Path

from zoo import ZooError, load

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    output = Path(options.output).expanduser()
    if output.exists() and not options.overwrite:
        raise ZooError(f"{output} exists. Add --overwrite to replace it.")
    model = load(options.model, options.revision)
    if not hasattr(model, "export_onnx"):
        raise ZooError(f"Only found nets can be exported, and {options.model} is a {model.kind}.")
    model.export_onnx(output)  # type: ignore[operator]
    log.info("Wrote %s. onnxruntime gives the model's answers.", output)
    return 0
