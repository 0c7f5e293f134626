"""`zoo export`"""

import logging
from argparse import Namespace

from zoo import ZooError, load
from zoo.io.files import output_file

log = logging.getLogger(__name__)


def main(options: Namespace) -> int:
    output = output_file(options.output, options.overwrite, [options.model])
    model = load(options.model, options.revision)
    if not hasattr(model, "export_onnx"):
        raise ZooError(f"Only found nets can be exported, and {options.model} is a {model.kind}.")
    model.export_onnx(output)  # type: ignore[operator]
    log.info("Wrote %s. onnxruntime gives the model's answers.", output)
    return 0
