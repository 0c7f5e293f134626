"""Role F1 beside UDPipe, trained on the same file, on gold tokens.

python benchmarks/udpipe_roles.py MODEL TRAIN.conllu DEV.conllu UDPIPE_FILE

UDPipe is trained with its default settings if UDPIPE_FILE is not there. Its trees get their roles
by the very rules that give the gold ones.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ufal import udpipe

from datamodules.parses.rows import as_columns
from datamodules.treebank.conversion import read_treebank
from zoo import load
from zoo.io.lines import read_lines
from zoo.tasks.parsing.scores import score


def sentences(path: str) -> udpipe.Sentences:
    reader, result = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText("\n".join(read_lines(path)) + "\n")
    while reader.nextSentence(sentence := udpipe.Sentence()):
        result.append(sentence)
    return result


def train(path: str, output: Path) -> None:
    error, default = udpipe.ProcessingError(), udpipe.Trainer.DEFAULT
    model = udpipe.Trainer.train(
        "morphodita_parsito", sentences(path), udpipe.Sentences(), "none", default, default, error
    )
    if error.occurred():
        sys.exit(error.message)
    output.write_bytes(
        model if isinstance(model, bytes) else model.encode("utf-8", "surrogateescape")
    )


def main(name: str, train_path: str, dev_path: str, peer_path: str) -> None:
    if not Path(peer_path).exists():
        train(train_path, Path(peer_path))
    peer, writer = udpipe.Model.load(peer_path), udpipe.OutputFormat.newConlluOutputFormat()
    blocks = []
    for gold in sentences(dev_path):
        sentence = udpipe.Sentence()
        for word in list(gold.words)[1:]:
            sentence.addWord(word.form)
        peer.tag(sentence, peer.DEFAULT)
        peer.parse(sentence, peer.DEFAULT)
        blocks.append(writer.writeSentence(sentence))
    with TemporaryDirectory() as folder:
        (path := Path(folder, "parsed.conllu")).write_text("".join(blocks), encoding="utf-8")
        parses = read_treebank(str(path)).rows
    golds = read_treebank(dev_path).rows
    theirs, ours = score(parses, golds), load(name).evaluate(as_columns(golds))
    print(f"| F1 | {name} | UDPipe |\n| --- | --- | --- |")
    for measure in (name for name in ours if name.endswith("_f1")):
        print(f"| {measure} | {100 * ours[measure]:.1f} | {100 * theirs[measure]:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
