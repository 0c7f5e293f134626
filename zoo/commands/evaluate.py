"""`zoo evaluate`"""

import json
from argparse import Namespace

from zoo.commands.labelled import read_labelled
from zoo.commands.opening import open_model
from zoo.commands.printing import format_scores


def main(options: Namespace) -> int:
    model = open_model(options)
    rows = read_labelled(model, options.file, options.encoding, options.skip_bad_rows)
    scores = model.evaluate(rows)
    print(json.dumps(scores) if options.json else format_scores(scores))
    return 0
