"""What a parser gains and loses when it is fine-tuned on a sample of another treebank.

python benchmarks/parser_fine_tuning.py MODEL NEW_SAMPLE.conllu OLD_DEV.conllu NEW_DEV.conllu
"""

import sys
from tempfile import TemporaryDirectory

from datamodules.treebank.conversion import read_treebank
from zoo import load
from zoo.commands.main import main as zoo
from zoo.tasks import to_columns


def main(name: str, sample: str, old_path: str, new_path: str) -> None:
    with TemporaryDirectory() as folder:
        if zoo(["fit", "--start", name, "--data.path", sample, "--output", folder]):
            sys.exit(1)
        models = load(name), load(folder)
    for domain, path in ("Old", old_path), ("New", new_path):
        rows = to_columns(read_treebank(path).rows)
        before, after = (100 * model.evaluate(rows)["role_f1"] for model in models)
        print(f"{domain} domain: role F1 {before:.1f} before, and {after:.1f} after")


if __name__ == "__main__":
    main(*sys.argv[1:])
